#!/usr/bin/env python3
"""Times `rulecov measure` beside DuckDB on one core, checks their counts, and prints a table row.

rulecov's time is the median of fresh processes, so nothing is cached. DuckDB runs one query per
rule over integer-coded tables, on a random sample of the rules if time runs out, and is given its
CPU time. Loading is timed for neither. Needs the Python packages duckdb and rulecov.
"""

import argparse
from pathlib import Path

import harness
import peers
import scoring
from harness import figure, print_header, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("triples", type=Path)
    add("rules", type=Path)
    add("--object-identity", action="store_true")
    add("--duckdb-seconds", type=float, default=30, help="its limit")
    scoring.add_options(parser)
    harness.add_page_option(parser)
    options = harness.parse_options(parser)
    harness.pin(1)

    task = ["measure", f"--triples={options.triples}", f"--rules={options.rules}"]
    task += ["--object-identity"] * options.object_identity
    runs = [scoring.time_rulecov(*task, served=served, options=options) for served in (False, True)]
    scoring.require_finished((options.rules.name, run) for run in runs)
    peer = peers.sample((*peers.DUCKDB, *task), runs[0].rules, options.duckdb_seconds)
    cells = [options.rules.name, peer.cell]
    for run in runs:
        scoring.check(options.rules.name, run, {"DuckDB": peer.counts})
        speedup = peer.microseconds_per_rule / run.microseconds_per_rule
        cells += [figure(run.microseconds_per_rule), f"{'≥ ' * peer.interrupted}{figure(speedup)}×"]
    ours = ("In process µs/rule", "Speed-up", "Server µs/rule", "Speed-up")
    with harness.written_to(options.page, options.triples.parent.name):
        print_header("Rules", "DuckDB µs/rule (sample)", *ours)
        print_row(*cells)


if __name__ == "__main__":
    harness.run_main(main)

#!/usr/bin/env python3
"""Times how rulecov scales: with a second core, or with ten times the input."""

import argparse
import statistics
from pathlib import Path

import harness
import peers
import scoring
import workloads
from harness import BenchmarkError, duration, print_header, print_row
from scoring import Run

import generate

GROWING_KINDS = ("machines", "graph", "cycles", "chains", "negation")


def time_on(cores: int, workload: Path, options: argparse.Namespace, served: bool = True) -> Run:
    harness.pin(cores)
    run = scoring.time_rulecov("score", workload, served=served, options=options)
    scoring.require_finished([(workload.name, run)])
    return run


def compare_cores(options: argparse.Namespace, scratch: Path) -> None:
    chosen = workloads.choose(options, scratch)
    print_header("Workload", "One core", "Two cores", "Speed-up", "Speed-up of loading")
    speedups = []
    for workload in chosen:
        one = time_on(1, workload, options, served=not options.in_process)
        if one.seconds < options.least_seconds:
            continue
        two = time_on(2, workload, options, served=not options.in_process)
        oracles = {"one core": one.counts, **scoring.recorded_counts(workload)}
        scoring.check(workload.name, two, oracles)
        speedups.append(one.seconds / two.seconds)
        ratios = (f"{ratio:.2f}×" for ratio in (speedups[-1], one.load_seconds / two.load_seconds))
        print_row(workload.name, duration(one.seconds), duration(two.seconds), *ratios)
    if not speedups:
        raise BenchmarkError(f"no workload takes {options.least_seconds} s on one core")
    print_row("**Geometric mean**", "", "", f"{statistics.geometric_mean(speedups):.2f}×", "")
    print_row("**Minimum**", "", "", f"{min(speedups):.2f}×", "")


def thinned(source: Path, folder: Path, *names: str) -> Path:
    """The same workload with every tenth line of the named files."""
    folder.mkdir()
    for name in ("bk.pl", "exs.pl", "rules.pl"):
        if name in names:
            lines = (source / name).read_text().splitlines(keepends=True)
            (folder / name).write_text("".join(lines[::10]))
        else:
            (folder / name).symlink_to(source / name)
    return folder


def compare_sizes(kind: str, options: argparse.Namespace, scratch: Path) -> None:
    small, large = (
        generate.write_workload(
            scratch / str(factor), kind, factor * options.scale, options.rules, options.seed
        )
        for factor in (1, 10)
    )
    base = thinned(small, scratch / f"{kind}-base", "rules.pl")
    more_facts = thinned(large, scratch / f"{kind}-facts", "rules.pl", "exs.pl")
    more_of_both = thinned(large, scratch / f"{kind}-both", "rules.pl")
    runs, checked = {}, {}
    for workload in (base, small, more_facts, more_of_both):
        run = runs[workload] = time_on(1, workload, options)
        sample = peers.sample_workload("duckdb", workload, run.rules, options.peer_seconds)
        scoring.check(workload.name, run, {"DuckDB": sample.counts})
        checked[workload] = len(sample.counts)
    steps = {
        "Patterns": (base, small),
        "Facts": (base, more_facts),
        "Examples": (more_facts, more_of_both),
        "Facts and examples": (base, more_of_both),
    }
    for what, pair in steps.items():
        before, after = (runs[workload] for workload in pair)
        print_row(
            kind,
            what,
            str(sum(checked[workload] for workload in pair)),
            duration(after.seconds),
            f"{after.seconds / before.seconds:.1f}×",
            f"{after.load_seconds / before.load_seconds:.1f}×",
            f"{after.server_bytes / 2**20:,.0f} MiB",
            f"{after.server_bytes / before.server_bytes:.1f}×",
        )


def compare_growth(options: argparse.Namespace, scratch: Path) -> None:
    print("Through gRPC on one core. Memory is the server's peak, less its size when idle.")
    figures = ("Checked", "Scoring", "Ratio", "Ratio of loading", "Memory", "Ratio")
    print_header("Workload", "Ten times the", *figures, labels=2)
    for kind in options.only or GROWING_KINDS:
        compare_sizes(kind, options, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    scoring.add_options(parser)
    commands = parser.add_subparsers(required=True, metavar="cores|growth")
    cores = commands.add_parser("cores", help="two cores against one, through gRPC")
    cores.set_defaults(compare=compare_cores)
    workloads.add_options(cores)
    cores.add_argument("--least-seconds", type=float, default=0.1, help="skip quicker workloads")
    cores.add_argument("--in-process", action="store_true", help="use no server")
    growth = commands.add_parser("growth", help="ten times the patterns, facts or examples")
    growth.set_defaults(compare=compare_growth)
    generate.add_options(growth)
    growth.add_argument("--only", nargs="+", action="extend", choices=generate.KINDS)
    growth.add_argument("--peer-seconds", type=float, default=0.5, help="of checking by DuckDB")
    options = harness.parse_options(parser, runs=3)
    with harness.scratch_folder() as scratch:
        options.compare(options, scratch)


if __name__ == "__main__":
    harness.run_main(main)

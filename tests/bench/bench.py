#!/usr/bin/env python3
"""Times rulecov beside its peers on one core, checks their counts, and prints Markdown tables.

rulecov's time is the median `score_seconds` of fresh processes, so nothing is cached. A peer's is
its CPU time on a random sample of the rules. Only the table of whole processes includes loading.
"""

import argparse
import itertools
import shutil
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import chart
import harness
import peers
import scoring
import workloads
from harness import BenchmarkError, duration, figure, print_header, print_row
from peers import Sample
from scoring import Run

# The flat walk is our own, so beating it is no claim.
RIVALS = ("prolog", "duckdb")


class Speedup(NamedTuple):
    value: float
    is_lower_bound: bool


@dataclass(frozen=True)
class Comparison:
    workload: Path
    samples: dict[str, Sample]
    in_process: Run
    served: Run
    checked: int

    def speedup(self, rivals: Iterable[str]) -> Speedup | None:
        """Through gRPC, against the fastest of `rivals`. None if rules are unfinished."""
        best = min((self.samples[name] for name in rivals), key=lambda s: s.microseconds_per_rule)
        ratio = best.microseconds_per_rule / self.served.microseconds_per_rule
        return None if self.served.unfinished else Speedup(ratio, best.interrupted)

    @property
    def prolog_process_seconds(self) -> float:
        prolog = self.samples["prolog"]
        return prolog.load_seconds + 1e-6 * prolog.microseconds_per_rule * self.served.rules

    def process_speedup(self) -> Speedup | None:
        ratio = self.prolog_process_seconds / self.in_process.process_seconds
        bounded = self.samples["prolog"].interrupted
        return None if self.in_process.unfinished else Speedup(ratio, bounded)


def compare(workload: Path, options: argparse.Namespace) -> Comparison:
    in_process, served = (
        scoring.time_rulecov("score", workload, served=served, options=options)
        for served in (False, True)
    )
    samples = {
        peer: peers.sample_workload(peer, workload, served.rules, options.peer_seconds)
        for peer in options.peers
    }
    oracles = {peers.TITLES[peer]: sample.counts for peer, sample in samples.items()}
    oracles |= scoring.recorded_counts(workload)
    scoring.check(workload.name, in_process, oracles)
    scoring.check(workload.name, served, oracles | {"a run in process": in_process.counts})
    return Comparison(workload, samples, in_process, served, scoring.checked_rules(served, oracles))


def speedup_cell(speedup: Speedup | None) -> str:
    if speedup is None:
        return "unfinished"
    return f"{'≥ ' * speedup.is_lower_bound}{figure(speedup.value)}×"


def run_cell(run: Run) -> str:
    time = figure(run.microseconds_per_rule)
    return f"≥ {time} ({run.unfinished:,} unfinished)" if run.unfinished else time


def geometric_mean(speedups: Sequence[Speedup]) -> Speedup:
    values, bounds = zip(*speedups, strict=True)
    return Speedup(statistics.geometric_mean(values), any(bounds))


def print_summary(columns: Sequence[Sequence[Speedup | None]], blanks: int) -> None:
    """A column with an unfinished workload has none, since leaving that out would flatter it."""
    summaries: dict[str, Callable[[Sequence[Speedup]], Speedup]] = {
        "Geometric mean": geometric_mean,
        "Minimum": min,
    }
    for title, summarise in summaries.items():
        cells = (
            speedup_cell(summarise([each for each in column if each]) if all(column) else None)
            for column in columns
        )
        print_row(f"**{title}**", *[""] * blanks, *cells)


def print_per_rule(group: Iterable[Path], options: argparse.Namespace) -> list[Comparison]:
    rivals = [peer for peer in RIVALS if peer in options.peers]
    against = {f"Against {peers.TITLES[peer]}": [peer] for peer in rivals[:1]}
    if len(rivals) > 1:
        against["Against the faster"] = rivals
    titles = [
        "Rules",
        "Checked",
        *(f"{peers.TITLES[peer]} (sample)" for peer in options.peers),
        "In process",
        "gRPC (runs)",
    ]
    print_header("Workload", *titles, *against)
    results = []
    for workload in group:
        result = compare(workload, options)
        results.append(result)
        print_row(
            workload.name,
            f"{result.served.rules:,}",
            f"{result.checked:,}",
            *(sample.cell for sample in result.samples.values()),
            run_cell(result.in_process),
            f"{run_cell(result.served)} ({result.served.repeats})",
            *(speedup_cell(result.speedup(names)) for names in against.values()),
        )
    if against:
        columns = [[result.speedup(names) for result in results] for names in against.values()]
        print_summary(columns, len(titles))
    return results


def print_per_process(results: Sequence[Comparison]) -> None:
    has_prolog = "prolog" in results[0].samples
    prolog_titles = ("swipl, loading", "swipl, extrapolated", "Speed-up") if has_prolog else ()
    print_header("Whole process", "rulecov, loading", "rulecov", *prolog_titles)
    for result in results:
        run = result.in_process
        cells = [duration(run.load_seconds), duration(run.process_seconds)]
        if prolog := result.samples.get("prolog"):
            cells += [
                duration(prolog.load_seconds),
                "≥ " * prolog.interrupted + duration(result.prolog_process_seconds),
                speedup_cell(result.process_speedup()),
            ]
        print_row(result.workload.name, *cells)
    if has_prolog:
        print_summary([[result.process_speedup() for result in results]], blanks=4)


def write_chart(path: Path, results: Sequence[Comparison]) -> None:
    rows = []
    for result in results:
        rivals = [peer for peer in RIVALS if peer in result.samples]
        points = {"rulecov": chart.Point(result.served.microseconds_per_rule, False)}
        for peer in rivals:
            sample = result.samples[peer]
            points[peers.TITLES[peer]] = chart.Point(
                sample.microseconds_per_rule, sample.interrupted
            )
        note = speedup_cell(result.speedup(rivals))
        rows.append(chart.Row(result.workload.name, str(result.workload.parent), points, note))
    path.write_text(chart.draw(rows), encoding="utf-8")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    workloads.add_options(parser)
    scoring.add_options(parser)
    add("--peers", nargs="+", choices=peers.COMMANDS, default=list(peers.COMMANDS))
    add("--alone", dest="peers", action="store_const", const=[], help="run no peer")
    add("--peer-seconds", type=float, default=3, help="per peer and workload; more on large tasks")
    add("--chart", type=Path, metavar="SVG", help="also draw the times per rule")
    harness.add_page_option(parser)
    options = harness.parse_options(parser)
    options.peers = [peer for peer in peers.COMMANDS if peer in options.peers]
    if options.peer_seconds <= 0:
        parser.error("--peer-seconds must be positive")
    if options.chart and not set(RIVALS) & set(options.peers):
        parser.error("--chart needs the peer prolog or duckdb")
    return options


def main() -> None:
    options = parse_options()
    for peer in options.peers:
        if shutil.which(program := peers.COMMANDS[peer][0]) is None:
            raise BenchmarkError(f"{program} is missing; `make bench` provides it")
    harness.pin(1)
    results = []
    with harness.scratch_folder() as scratch:
        chosen = workloads.choose(options, scratch)
        print("Times are in µs per rule, with the size of a peer's sample in parentheses.")
        print("≥ marks a lower bound: a rule was stopped, and counts as taking the time limit.")
        print("Checked rules agree with a peer or expected.tsv. Speed-ups per rule are via gRPC.")
        for folder, group in itertools.groupby(chosen, lambda workload: workload.parent):
            with harness.written_to(options.page, folder.name):
                compared = print_per_rule(group, options)
                print_per_process(compared)
            results += compared
    if options.chart:
        write_chart(options.chart, results)
    scoring.require_finished(
        (each.workload.name, run) for each in results for run in (each.in_process, each.served)
    )


if __name__ == "__main__":
    harness.run_main(main)

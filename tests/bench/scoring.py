"""Times `rulecov score` and `rulecov measure` from nothing, and checks what they count."""

import argparse
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import EXIT_UNFINISHED, BenchmarkError, Word, repeat, run_cli

# Of each finished rule, by its position from 0.
Counts = dict[int, tuple[int, ...]]
# By who says so.
Oracles = Mapping[str, Counts]

COLUMNS = {
    "score": ("positives", "negatives"),
    "measure": ("support", "body_size", "pca_body_size"),
}


@dataclass(frozen=True)
class Run:
    counts: Counts
    rules: int
    seconds: float
    load_seconds: float
    process_seconds: float
    server_bytes: float  # 0 in process.
    repeats: int = 1

    @property
    def unfinished(self) -> int:
        return self.rules - len(self.counts)

    @property
    def microseconds_per_rule(self) -> float:
        return 1e6 * self.seconds / self.rules


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deadline", type=float, default=60, help="seconds for a run of rulecov")


def counts_in(rows: Iterable[Sequence[str]]) -> Counts:
    return {rule: tuple(map(int, row)) for rule, row in enumerate(rows) if row[0] != "unfinished"}


def recorded_counts(workload: Path) -> Oracles:
    path = workload / "expected.tsv"
    if not path.exists():
        return {}
    return {path.name: counts_in(row.split()[:2] for row in path.read_text().splitlines())}


def check(subject: str, run: Run, oracles: Oracles) -> None:
    for name, counts in oracles.items():
        for rule, right in counts.items():
            found = run.counts.get(rule)
            if found != right and (found is not None or rule >= run.rules):
                raise BenchmarkError(
                    f"{subject}, rule {rule + 1}: rulecov says {found}, but {name} says {right}"
                )


def checked_rules(run: Run, oracles: Oracles) -> int:
    return len(run.counts.keys() & set().union(*oracles.values()))


def time_rulecov(command: str, *words: Word, served: bool, options: argparse.Namespace) -> Run:
    """The median of each figure over runs that must agree, with the fewest counts of any."""

    def once() -> Run:
        flags = (*words, f"--deadline={options.deadline}")
        output, grown = run_cli(command, *flags, served=served, may_exit_with=EXIT_UNFINISHED)
        stats = output.stats
        counts = counts_in(output.columns(COLUMNS[command]))
        times = (stats["score_seconds"], stats["load_seconds"], output.seconds)
        return Run(counts, stats["rules"], *times, grown or 0)

    runs = repeat(options.runs, once)
    for run in runs[1:]:
        check(" ".join(map(str, words)), run, {"its first run": runs[0].counts})
    figures = (
        (run.seconds, run.load_seconds, run.process_seconds, run.server_bytes) for run in runs
    )
    worst = max(runs, key=lambda run: run.unfinished)
    seconds, loading, process, grown = map(statistics.median, zip(*figures, strict=True))
    return Run(worst.counts, worst.rules, seconds, loading, process, grown, len(runs))


def require_finished(runs: Iterable[tuple[str, Run]]) -> None:
    if late := [f"{run.unfinished:,} of {name}" for name, run in runs if run.unfinished]:
        raise BenchmarkError(f"rulecov left rules unfinished: {', '.join(late)}")

#!/usr/bin/env python3
"""Times rulecov beside SWI-Prolog on one core, checks their counts, and prints a Markdown table.

rulecov's time is the median `score_seconds` of fresh processes, so nothing is cached. SWI-Prolog's
is its CPU time on a random sample of the rules. Loading is timed for neither.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import generate

ONE_CPU_THREAD = ("--threads", "1", "--backend", "cpu")
MAX_SECONDS_PER_RUN = 600

# Positives and negatives covered, by the rule's number from 1.
Counts = dict[int, tuple[int, int]]


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    counts: Counts
    seconds: float

    @property
    def microseconds_per_rule(self) -> float:
        return 1e6 * self.seconds / len(self.counts)


@dataclass(frozen=True)
class Comparison:
    name: str
    prolog: Run
    in_process: Run
    served: Run

    def speedup(self, run: Run) -> float:
        return self.prolog.microseconds_per_rule / run.microseconds_per_rule


def execute(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", check=False, timeout=MAX_SECONDS_PER_RUN
    )
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done


def run_prolog(workload: Path, seconds: float) -> Run:
    script = Path(__file__).with_name("score.pl")
    *rows, total = execute("swipl", "-O", script, "--", workload, str(seconds)).stdout.splitlines()
    counts = {int(rule): (int(pos), int(neg)) for rule, pos, neg in map(str.split, rows)}
    return Run(counts, float(total.split()[1]))


def counts_in(rows: Sequence[str]) -> Counts:
    cells = (row.split("\t") for row in rows)
    return {number: (int(row[0]), int(row[1])) for number, row in enumerate(cells, start=1)}


def run_rulecov(programs: Path, workload: Path, *flags: str) -> Run:
    done = execute(programs / "rulecov", "score", workload, "--stats", "--format", "tsv", *flags)
    stats = json.loads(done.stderr.splitlines()[-1])
    return Run(counts_in(done.stdout.split("\n")[1:-1]), stats["score_seconds"])


@contextmanager
def fresh_server(programs: Path) -> Iterator[str]:
    """Yields the address of a server on loopback, which exits when its input is closed."""
    flags = ("--listen", "127.0.0.1:0", "--exit-with-stdin", "--log-level", "error")
    with subprocess.Popen(
        (programs / "rulecov-server", *flags, *ONE_CPU_THREAD),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        greeting = server.stdout.readline() if server.stdout else ""
        if not greeting.startswith("listening on "):
            raise BenchmarkError("rulecov-server did not start")
        yield greeting.split()[-1]


def run_served(programs: Path, workload: Path) -> Run:
    with fresh_server(programs) as address:
        return run_rulecov(programs, workload, "--server", address)


def median_run(workload: Path, run: Callable[[], Run], times: int, oracles: list[Counts]) -> Run:
    runs = sorted((run() for _ in range(times)), key=lambda each: each.seconds)
    for each in runs:
        for rule, right in (entry for oracle in oracles for entry in oracle.items()):
            if each.counts.get(rule) != right:
                found = each.counts.get(rule)
                raise BenchmarkError(f"{workload}, rule {rule}: rulecov says {found}, not {right}")
    return runs[len(runs) // 2]


def compare(workload: Path, options: argparse.Namespace) -> Comparison:
    prolog = run_prolog(workload, options.prolog_seconds)
    oracles = [prolog.counts]
    if (expected := workload / "expected.tsv").exists():
        oracles.append(counts_in(expected.read_text().splitlines()))
    in_process = median_run(
        workload, lambda: run_rulecov(options.bin, workload, *ONE_CPU_THREAD), options.runs, oracles
    )
    served = median_run(
        workload, lambda: run_served(options.bin, workload), options.runs, [in_process.counts]
    )
    return Comparison(workload.name, prolog, in_process, served)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(workloads: list[Path], options: argparse.Namespace) -> None:
    print_row(
        "Workload",
        "Rules",
        "Prolog's sample",
        "SWI-Prolog µs/rule",
        "In process µs/rule",
        "Speed-up",
        "Server µs/rule",
        "Speed-up",
    )
    print("|---|" + "--:|" * 7)
    results = []
    for workload in workloads:
        result = compare(workload, options)
        results.append(result)
        print_row(
            result.name,
            f"{len(result.in_process.counts):,}",
            f"{len(result.prolog.counts):,}",
            f"{result.prolog.microseconds_per_rule:,.0f}",
            f"{result.in_process.microseconds_per_rule:,.1f}",
            f"{result.speedup(result.in_process):,.0f}×",
            f"{result.served.microseconds_per_rule:,.1f}",
            f"{result.speedup(result.served):,.0f}×",
        )
    in_process = statistics.geometric_mean(each.speedup(each.in_process) for each in results)
    served = statistics.geometric_mean(each.speedup(each.served) for each in results)
    print_row("Geometric mean", "", "", "", "", f"{in_process:,.0f}×", "", f"{served:,.0f}×")


def find_workloads(folder: Path) -> list[Path]:
    found = [rules.parent for rules in (*folder.glob("rules.pl"), *folder.glob("*/rules.pl"))]
    if not found:
        raise BenchmarkError(f"neither {folder} nor a folder in it holds a rules.pl")
    return sorted(workload.resolve() for workload in found)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="?", type=Path, help="a workload or a folder of them; default: generate")
    add("--bin", type=Path, default=Path("build/bin"), help="holds rulecov and rulecov-server")
    add("--runs", type=int, default=5, help="of rulecov, per workload and mode")
    add("--prolog-seconds", type=float, default=5, help="limit per workload")
    add("--core", type=int, default=max(os.sched_getaffinity(0)), help="to pin everything to")
    add("--scale", type=float, default=1, help="of generated workloads")
    add("--rules", type=int, default=generate.DEFAULT_RULES, help="per generated workload")
    options = parser.parse_args()
    if min(options.runs, options.rules) < 1:
        parser.error("--runs and --rules must be at least 1")
    options.bin = options.bin.resolve()
    return options


def main() -> None:
    options = parse_options()
    if shutil.which("swipl") is None:
        raise BenchmarkError("the benchmark needs SWI-Prolog (Debian: swi-prolog-nox)")
    os.sched_setaffinity(0, {options.core})  # Children inherit it, a server and its client alike.
    with tempfile.TemporaryDirectory(prefix="rulecov-bench-") as scratch:
        if options.workloads is None:
            for name in generate.KINDS:
                generate.write_workload(Path(scratch), name, options.scale, options.rules)
        print_table(find_workloads(options.workloads or Path(scratch)), options)


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"bench.py: {error}")

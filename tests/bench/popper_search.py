#!/usr/bin/env python3
"""Runs Popper with its own tester and with rulecov, compares their rules, and prints a table.

Run it with a Python that has Popper and rulecov installed, and rulecov's programs on PATH. The
search phase lasts from the first generated rule to the last, or to the one given by --rules.
Figures are medians of --runs runs, in which the testers take turns.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import harness
from harness import print_header, print_row

import rulecov
from rulecov.popper import testing_with

TESTERS = ("prolog", "rulecov", "server")


@dataclass
class Search:
    rules: list[str] = field(default_factory=list)
    seconds: float = 0
    testing_seconds: float = 0
    round_trips: int = 0


class SearchEndedError(Exception):
    """Leaves Popper's loop before it combines its rules."""


class TimedTester:
    """Adds up the time that Popper spends in a tester."""

    def __init__(self, tester: Any, search: Search) -> None:
        self.tester = tester
        self._search = search

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.tester, name)
        setattr(self, name, self._timed(member) if callable(member) else member)
        return getattr(self, name)

    def _timed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = method(*arguments)
            self._search.testing_seconds += time.perf_counter() - start
            return result

        return timed


def run_here(task: Path, most_rules: int) -> Search:
    loop: Any = import_module("popper.loop")
    load_generator, make_tester = loop.load_generator, loop.Tester
    search = Search()
    testers = []

    def recorded(programs: Iterator[Any]) -> Iterator[Any]:
        start, search.testing_seconds = time.perf_counter(), 0
        try:
            for program in programs:
                if len(search.rules) == most_rules:
                    break
                search.rules.append(str([sorted(map(tuple, body)) for _, body in program]))
                yield program
        finally:
            search.seconds = time.perf_counter() - start
        raise SearchEndedError

    def load_recorded_generator(*arguments: Any) -> Any:
        generator = load_generator(*arguments)
        programs = generator.get_prog()
        generator.get_prog = lambda: recorded(programs)
        return generator

    def make_noted_tester(*arguments: Any) -> Any:
        testers.append(TimedTester(make_tester(*arguments), search))
        return testers[-1]

    loop.load_generator, loop.Tester = load_recorded_generator, make_noted_tester
    files = {
        f"{key}_file": str(task / f"{name}.pl")
        for key, name in [("bk", "bk"), ("ex", "exs"), ("bias", "bias")]
    }
    with contextlib.suppress(SearchEndedError):
        loop.popper(
            import_module("popper.util").Settings(**files, noisy=task.name.startswith("noisy"))
        )
    if lookahead := getattr(testers[0], "lookahead", None):
        search.round_trips = lookahead.round_trips
    return search


def run_child(task: Path, most_rules: int, tester: str) -> Search:
    command = [sys.executable, __file__, str(task), f"--rules={most_rules}", f"--only={tester}"]
    # Popper iterates over sets of strings, so its search depends on their hashes.
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{task.name} failed with {tester}:\n{done.stderr}")
    return Search(**json.loads(done.stdout.splitlines()[-1]))


def compare(task: Path, most_rules: int, runs: int) -> bool:
    rounds = [[run_child(task, most_rules, tester) for tester in TESTERS] for _ in range(runs)]
    first = rounds[0][TESTERS.index("rulecov")]
    same = all(search.rules == first.rules for searches in rounds for search in searches)
    by_tester = list(zip(*rounds, strict=True))
    prolog, ours, served = (statistics.median(s.seconds for s in each) for each in by_tester)
    testing = [statistics.median(s.testing_seconds for s in each) for each in by_tester]
    print_row(
        task.name,
        "yes" if same else "NO",
        f"{len(first.rules):,}",
        f"{first.round_trips / len(first.rules):.2f}",
        f"{prolog:.2f}",
        f"{ours:.2f}",
        f"{prolog / ours:.2f}×",
        f"{testing[0] / testing[1]:.1f}×",
        f"{prolog / served:.2f}×",
    )
    return same


def run_one(task: Path, most_rules: int, tester: str) -> Search:
    with contextlib.ExitStack() as opened:
        if tester == "rulecov":
            opened.enter_context(testing_with())
        elif tester == "server":
            client = opened.enter_context(rulecov.connect(server_flags=["--backend=cpu"]))
            opened.enter_context(testing_with(client))
        return run_here(task, most_rules)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tasks", nargs="+", type=Path, help="folders; those named noisy* are run so"
    )
    parser.add_argument("--rules", type=int, default=2000, help="stop after this many")
    parser.add_argument("--runs", type=harness.positive, default=5)
    parser.add_argument("--only", choices=TESTERS, help="run one, and print JSON")
    flags = parser.parse_args()
    if flags.only:
        print(json.dumps(asdict(run_one(flags.tasks[0], flags.rules, flags.only))))
        return
    figures = ("Rules", "Trips a rule", "Prolog, s", "rulecov, s", "Speed-up", "Testing alone")
    print_header("Task", "Same", *figures, "Through a server", labels=2)
    results = [compare(task, flags.rules, flags.runs) for task in flags.tasks]
    sys.exit(0 if all(results) else "the testers led to different rules")


if __name__ == "__main__":
    main()

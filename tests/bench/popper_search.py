#!/usr/bin/env python3
"""Runs Popper with its own tester and with rulecov, compares their rules, and prints a table.

Run it with a Python that has Popper and rulecov installed, and rulecov's programs on PATH. The
search phase lasts from the first generated rule to the last, or to the one given by --rules. CPU
time includes rulecov's server.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import harness
from harness import print_header, print_row

import rulecov
from rulecov.popper import testing_with


@dataclass
class Search:
    rules: list[str] = field(default_factory=list)
    seconds: float = 0
    cpu_seconds: float = 0
    round_trips: int = 0


class SearchEndedError(Exception):
    """Leaves Popper's loop before it combines its rules."""


def cpu_seconds(client: rulecov.Client | None) -> float:
    if client is None or client.transport.server is None:
        return time.process_time()
    return time.process_time() + harness.cpu_seconds(client.transport.server.pid)


def run_here(task: Path, most_rules: int, client: rulecov.Client | None) -> Search:
    loop: Any = import_module("popper.loop")
    load_generator, make_tester = loop.load_generator, loop.Tester
    search = Search()
    testers = []

    def recorded(programs: Iterator[Any]) -> Iterator[Any]:
        start, cpu_start = time.perf_counter(), cpu_seconds(client)
        try:
            for program in programs:
                if len(search.rules) == most_rules:
                    break
                search.rules.append(str([sorted(map(tuple, body)) for _, body in program]))
                yield program
        finally:
            search.seconds = time.perf_counter() - start
            search.cpu_seconds = cpu_seconds(client) - cpu_start
        raise SearchEndedError

    def load_recorded_generator(*arguments: Any) -> Any:
        generator = load_generator(*arguments)
        programs = generator.get_prog()
        generator.get_prog = lambda: recorded(programs)
        return generator

    def make_noted_tester(*arguments: Any) -> Any:
        testers.append(make_tester(*arguments))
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
    search.round_trips = testers[0].lookahead.round_trips if client else 0
    return search


def run_child(task: Path, most_rules: int, tester: str) -> Search:
    command = [sys.executable, __file__, str(task), f"--rules={most_rules}", f"--only={tester}"]
    # Popper iterates over sets of strings, so its search depends on their hashes.
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{task.name} failed with {tester}:\n{done.stderr}")
    return Search(**json.loads(done.stdout.splitlines()[-1]))


def compare(task: Path, most_rules: int) -> bool:
    prolog, ours = (run_child(task, most_rules, tester) for tester in ("prolog", "rulecov"))
    same = prolog.rules == ours.rules
    print_row(
        task.name,
        "yes" if same else "NO",
        f"{len(ours.rules):,}",
        f"{ours.round_trips / len(ours.rules):.2f}",
        f"{prolog.seconds:.2f}",
        f"{ours.seconds:.2f}",
        f"{prolog.seconds / ours.seconds:.1f}",
        f"{prolog.cpu_seconds / ours.cpu_seconds:.1f}",
    )
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tasks", nargs="+", type=Path, help="folders; those named noisy* are run so"
    )
    parser.add_argument("--rules", type=int, default=2000, help="stop after this many")
    parser.add_argument("--only", choices=["prolog", "rulecov"], help="run one, and print JSON")
    flags = parser.parse_args()
    if flags.only == "prolog":
        print(json.dumps(asdict(run_here(flags.tasks[0], flags.rules, None))))
    elif flags.only == "rulecov":
        with (
            rulecov.connect(server_flags=["--threads=1", "--backend=cpu"]) as client,
            testing_with(client),
        ):
            print(json.dumps(asdict(run_here(flags.tasks[0], flags.rules, client))))
    else:
        figures = ("Rules", "Trips a rule", "Prolog, s", "rulecov, s", "Ratio", "CPU ratio")
        print_header("Task", "Same", *figures, labels=2)
        results = [compare(task, flags.rules) for task in flags.tasks]
        sys.exit(0 if all(results) else "the two testers led to different rules")


if __name__ == "__main__":
    main()

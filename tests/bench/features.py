#!/usr/bin/env python3
"""Times each feature through each interface on one core, on a small and a large generated graph.

"Call" is the feature alone. "Whole" runs from the files to the last result, but does not start a
server. Every run starts with nothing cached, and all interfaces must give the same answer.
"""

import argparse
import re
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import harness
from harness import BenchmarkError, Word, duration, print_header, print_row
from scoring import COLUMNS

import generate
import rulecov

T = TypeVar("T")
# For each row of the command's TSV, the cells of the feature's columns.
Answer = list[tuple[str, ...]]

# The scale of the graph, and the number of rules.
SIZES = {"small": (0.1, 100), "large": (25, 1000)}
SEARCH = {"max_body": 3, "max_vars": 4, "top": 10}


class Timed(NamedTuple):
    answer: Answer
    call_seconds: float
    whole_seconds: float


def write_task(parent: Path, scale: float, rules: int, seed: int) -> Path:
    """Adds one.pl with a single rule, and short.pl and triples.tsv to measure."""
    task = generate.write_workload(parent, "graph", scale, rules, seed)
    lines = (task / "rules.pl").read_text().splitlines(keepends=True)
    (task / "one.pl").write_text(lines[0])
    (task / "short.pl").write_text("".join(lines[: len(lines) // 10]))
    clauses = (task / "bk.pl").read_text() + (task / "exs.pl").read_text()
    triples = re.findall(r"^(?:pos\()?(\w+)\((\w+),(\w+)\)", clauses, re.MULTILINE)
    (task / "triples.tsv").write_text("".join(f"{s}\t{name}\t{o}\n" for name, s, o in triples))
    return task


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


# Each of the next functions returns its rows, formatted only once the clock has stopped, and the
# seconds of its call.
Rows = tuple[Iterable[Sequence[object]], float]


def load(client: rulecov.Client, task: Path) -> Rows:
    data, seconds = timed(lambda: client.load(task))
    results = data.score(rulecov.read_rules(task / "one.pl"))
    return ((each.positives, each.negatives) for each in results), seconds


def score(client: rulecov.Client, task: Path) -> Rows:
    data, rules = client.load(task), rulecov.read_rules(task / "rules.pl")
    results, seconds = timed(lambda: data.score(rules))
    return zip(results.positives, results.negatives, strict=True), seconds


def bitsets(client: rulecov.Client, task: Path) -> Rows:
    data, rules = client.load(task), rulecov.read_rules(task / "rules.pl")
    results, seconds = timed(lambda: data.score(rules, bitsets=True))
    columns = (results.positives, results.negatives, results.positive_bits, results.negative_bits)
    rows = zip(*columns, strict=True)
    return ((*row[:2], row[2].tobytes().hex(), row[3].tobytes().hex()) for row in rows), seconds


def questions(client: rulecov.Client, task: Path) -> Rows:
    """One round trip per rule."""
    rules, covered = (task / "rules.pl").read_text().splitlines(), rulecov.Question.covered
    with client.load(task).questions() as stream:
        return timed(lambda: [stream.ask(covered(r), covered(r, negatives=True)) for r in rules])


def measure(client: rulecov.Client, task: Path) -> Rows:
    graph = client.load_triples(task / "triples.tsv")
    rules = rulecov.read_graph_rules(task / "short.pl")
    results, seconds = timed(lambda: graph.measure(rules))
    return ((each.support, each.body_size, each.pca_body_size) for each in results), seconds


def search(client: rulecov.Client, task: Path) -> Rows:
    data = client.load(task)
    found, seconds = timed(lambda: data.search(bias=task / "bias.pl", **SEARCH))
    return ((each.positives, each.negatives) for each in found.rules), seconds


@dataclass(frozen=True)
class Feature:
    in_python: Callable[[rulecov.Client, Path], Rows]
    command: Callable[[Path], Sequence[Word]]
    columns: Sequence[str] = COLUMNS["score"]
    statistic: str = "score_seconds"
    # If not, the command only gives the answer to check against.
    has_command: bool = True


SEARCH_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SEARCH.items()]
FEATURES = {
    "load": Feature(
        load, lambda task: ("score", task, "--rules", task / "one.pl"), statistic="load_seconds"
    ),
    "score": Feature(score, lambda task: ("score", task)),
    "bitsets": Feature(
        bitsets,
        lambda task: ("score", task, "--bitsets"),
        columns=(*COLUMNS["score"], "positive_bits", "negative_bits"),
    ),
    "questions": Feature(questions, lambda task: ("score", task), has_command=False),
    "measure": Feature(
        measure,
        lambda task: ("measure", "--triples", task / "triples.tsv", "--rules", task / "short.pl"),
        columns=COLUMNS["measure"],
    ),
    "search": Feature(search, lambda task: ("search", task, *SEARCH_FLAGS)),
}


def through_cli(feature: Feature, task: Path, served: bool) -> Timed:
    output, _ = harness.run_cli(*feature.command(task), served=served)
    answer = list(output.columns(feature.columns))
    return Timed(answer, output.stats[feature.statistic], output.seconds)


def through_python(feature: Feature, task: Path) -> Timed:
    with harness.fresh_server() as server, rulecov.connect(server.address) as client:
        (rows, seconds), whole = timed(lambda: feature.in_python(client, task))
        return Timed([tuple(map(str, row)) for row in rows], seconds, whole)


INTERFACES: dict[str, Callable[[Feature, Path], Timed]] = {
    "RPC": partial(through_cli, served=True),
    "CLI": partial(through_cli, served=False),
    "Python": through_python,
}


def compare(name: str, tasks: Sequence[Path], times: int) -> None:
    feature = FEATURES[name]
    answers = {task: through_cli(feature, task, served=False).answer for task in tasks}
    if not all(answers.values()):
        raise BenchmarkError(f"{name} gave no rows")
    for interface in INTERFACES if feature.has_command else ["Python"]:
        cells = []
        for task in tasks:
            runs = harness.repeat(times, partial(INTERFACES[interface], feature, task))
            if any(run.answer != answers[task] for run in runs):
                size = task.parent.name
                raise BenchmarkError(f"{name} on the {size} input: {interface} and the CLI differ")
            cells.append(duration(statistics.median(run.call_seconds for run in runs)))
            cells.append(duration(statistics.median(run.whole_seconds for run in runs)))
        print_row(name, interface, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", action="extend", choices=FEATURES, help="default: all")
    add("--scale", type=float, default=1, help="of both graphs")
    add("--seed", type=int, default=1)
    options = harness.parse_options(parser, runs=3)
    harness.pin(1)
    with harness.scratch_folder() as scratch:
        tasks = []
        for size, (scale, rules) in SIZES.items():
            task = write_task(scratch / size, scale * options.scale, rules, options.seed)
            tasks.append(task)
            examples = (task / "exs.pl").read_text().count("\n")
            print(
                f"The {size} graph has {examples:,} examples, ten facts each, and {rules:,} rules."
            )
        print(
            "RPC is the command against a server. `measure` takes the shortest tenth of the rules."
        )
        titles = (f"{size.capitalize()}, {span}" for size in SIZES for span in ("call", "whole"))
        print_header("Feature", "Interface", *titles, labels=2)
        for name in options.only or FEATURES:
            compare(name, tasks, options.runs)


if __name__ == "__main__":
    harness.run_main(main)

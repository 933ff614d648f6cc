#!/usr/bin/env python3
"""Times `rulecov measure` beside DuckDB on one core, checks their counts, and prints a table row.

rulecov's time is the median of fresh processes, so nothing is cached. DuckDB runs one query per
rule over integer-coded tables, on a random sample of the rules if time runs out, and is given its
CPU time. Loading is timed for neither. Needs the Python packages duckdb and rulecov.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
from bench import ONE_CPU_THREAD, execute, fresh_server, print_row

import rulecov

# Support, body size and PCA body size.
Counts = tuple[int, ...]
# A variable is its binding code, and a constant its text.
Term = int | str
Atom = tuple[str, Term, Term]


def rules_of(batch: rulecov.FlatBatch) -> Iterator[tuple[Atom, list[Atom]]]:
    """Yields each rule's head and body."""

    def array(name: str) -> list[int]:
        return list(np.asarray(getattr(batch, name)).tolist())

    terms: list[Term] = list(array("binding_codes"))
    for position, slot in zip(array("constant_positions"), array("constant_slots"), strict=True):
        terms[position] = str(batch.constants[slot])
    if array("negated_atoms") or 0 in array("comparison_kinds"):
        raise SystemExit("the DuckDB queries have no negation or inequality")
    heads: list[list[Term]] = [[0, 1] for _ in range(len(batch))]
    for rule, offset in zip(array("comparison_patterns"), array("comparison_offsets"), strict=True):
        heads[rule][int(terms[offset])] = terms[offset + 1]
    atoms = [
        (batch.relations[slot][0], terms[offset], terms[offset + 1])
        for slot, offset in zip(array("atom_slots"), array("binding_offsets"), strict=True)
    ]
    shapes = zip(array("head_slots"), array("body_offsets"), array("body_lengths"), strict=True)
    for (subject, object_), (slot, start, length) in zip(heads, shapes, strict=True):
        yield (batch.head_names[slot], subject, object_), atoms[start : start + length]


class Peer:
    """DuckDB, with a table (s, o) per relation."""

    def __init__(self, triples: Path) -> None:
        self.database = duckdb.connect(config={"threads": 1})
        self.entities: dict[str, int] = {}
        pairs: dict[str, set[tuple[int, int]]] = {}
        for line in triples.read_text(encoding="utf-8").splitlines():
            subject, relation, object_ = line.split("\t")
            pairs.setdefault(relation, set()).add((self.code(subject), self.code(object_)))
        self.tables = {relation: f"r{number}" for number, relation in enumerate(pairs)}
        self.functional = {}
        for relation, rows in pairs.items():
            subjects, objects = np.array(sorted(rows), np.int32).T.copy()
            self.database.register("loaded", {"s": subjects, "o": objects})
            self.database.execute(f"CREATE TABLE {self.tables[relation]} AS FROM loaded")
            self.functional[relation] = "s" if len(set(subjects)) >= len(set(objects)) else "o"

    def code(self, entity: str) -> int:
        return self.entities.setdefault(entity, len(self.entities))

    def query(self, head: Atom, body: list[Atom], object_identity: bool) -> str:
        relation, subject, object_ = head
        table = self.tables[relation]
        fresh = -1
        body = body or [
            (relation, fresh, object_) if isinstance(subject, str) else (relation, subject, fresh)
        ]
        constants = {term for atom in (head, *body) for term in atom[1:] if isinstance(term, str)}
        values: dict[Term, str] = {each: str(self.code(each)) for each in constants}
        conditions = ["true"]
        for number, (_, *terms) in enumerate(body):
            for term, column in zip(terms, (f"t{number}.s", f"t{number}.o"), strict=True):
                if values.setdefault(term, column) != column:
                    conditions.append(f"{column} = {values[term]}")
        if object_identity:
            named = (value for term, value in values.items() if term != fresh)
            conditions += map(" <> ".join, itertools.combinations(named, 2))
        sources = ", ".join(f"{self.tables[atom[0]]} t{number}" for number, atom in enumerate(body))
        known = (
            "o"
            if isinstance(subject, str)
            else "s"
            if isinstance(object_, str) or subject == object_
            else self.functional[relation]
        )
        return f"""
            SELECT count(h.s), count(*),
                   count(*) FILTER (p.{known} IN (SELECT {known} FROM {table}))
            FROM (SELECT DISTINCT {values[subject]} AS s, {values[object_]} AS o
                  FROM {sources} WHERE {" AND ".join(conditions)}) p
            LEFT JOIN {table} h ON h.s = p.s AND h.o = p.o"""


def run_duckdb(options: argparse.Namespace) -> tuple[dict[int, Counts], float]:
    peer = Peer(options.triples)
    rules = list(enumerate(rules_of(rulecov.read_graph_rules(options.rules))))
    random.Random(0).shuffle(rules)
    queries = [(number, peer.query(*rule, options.object_identity)) for number, rule in rules]
    counts = {}
    start = time.process_time()
    for number, query in queries:
        (counts[number],) = peer.database.execute(query).fetchall()
        if time.process_time() - start > options.duckdb_seconds:
            break
    return counts, time.process_time() - start


def run_rulecov(options: argparse.Namespace, right: dict[int, Counts], *flags: str) -> float:
    """Returns microseconds per rule."""
    files = ("--triples", options.triples, "--rules", options.rules)
    identity = ["--object-identity"] if options.object_identity else []
    done = execute(
        options.bin / "rulecov", "measure", *files, *identity, "--stats", "--format=tsv", *flags
    )
    counts = [tuple(map(int, row.split("\t")[:3])) for row in done.stdout.split("\n")[1:-1]]
    for number, expected in right.items():
        if counts[number] != expected:
            raise SystemExit(f"rule {number}: rulecov says {counts[number]}, DuckDB {expected}")
    return 1e6 * float(json.loads(done.stderr.splitlines()[-1])["score_seconds"]) / len(counts)


def run_served(options: argparse.Namespace, right: dict[int, Counts]) -> float:
    with fresh_server(options.bin) as address:
        return run_rulecov(options, right, "--server", address)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("triples", type=Path)
    add("rules", type=Path)
    add("--object-identity", action="store_true")
    add("--bin", type=Path, default=Path("build/bin"), help="holds rulecov and rulecov-server")
    add("--runs", type=int, default=5, help="of rulecov, per mode")
    add("--duckdb-seconds", type=float, default=30, help="its limit")
    options = parser.parse_args()
    options.bin = options.bin.resolve()
    os.environ["PATH"] = f"{options.bin}{os.pathsep}{os.environ['PATH']}"
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    right, seconds = run_duckdb(options)
    peer = 1e6 * seconds / len(right)
    runs = range(options.runs)
    in_process = statistics.median(run_rulecov(options, right, *ONE_CPU_THREAD) for _ in runs)
    served = statistics.median(run_served(options, right) for _ in runs)
    print_row(
        "Rules",
        "DuckDB's sample",
        "DuckDB µs/rule",
        "In process µs/rule",
        "Speed-up",
        "Server µs/rule",
        "Speed-up",
    )
    print("|---|" + "--:|" * 6)
    ours = (f"{each:,.1f} | {peer / each:,.0f}×" for each in (in_process, served))
    print_row(options.rules.name, f"{len(right):,}", f"{peer:,.0f}", *ours)


if __name__ == "__main__":
    main()

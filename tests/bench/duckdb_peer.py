"""A peer, as peers.py describes: DuckDB on one thread, with one query per rule.

Files are read by rulecov's readers, so its tables hold integers and it compares no strings.
"""

import argparse
import functools
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np
from numpy.typing import NDArray
from sql import Signature, Translator, rules_of

import rulecov
from rulecov._core import decode_values
from rulecov.v1.data_pb2 import Rows, UploadPart
from rulecov.values import Value

# Coded values, as [columns, rows].
Block = NDArray[np.int32]


def packed(*flags: str | Path) -> Iterator[UploadPart]:
    """Reads files as rulecov does."""
    output = subprocess.run(["rulecov", "pack", *flags], capture_output=True, check=True).stdout
    end = 0
    while end < len(output):
        start = end + 8
        end = start + int.from_bytes(output[end:start], "little")
        yield UploadPart.FromString(output[start:end])


class Database:
    def __init__(self, parts: Iterable[UploadPart]) -> None:
        self.connection = duckdb.connect(
            config={"threads": 1, "memory_limit": "4GB", "temp_directory": tempfile.mkdtemp()}
        )
        self.connection.execute("SET enable_progress_bar = false")
        self.codes: dict[Value, int] = {}
        uploaded: list[int] = []
        facts: dict[Signature, list[Block]] = {}
        examples: dict[Signature, list[Block]] = {}
        tables = []
        for part in parts:
            uploaded += map(self.code, decode_values(part.values.SerializeToString()))
            if part.HasField("rows"):
                tables.append(part.rows)
        codes = np.array(uploaded, np.int32)
        for rows in tables:
            block = codes[np.frombuffer(rows.cells, "<u4")].reshape(rows.arity, rows.row_count)
            # A last column for the sign also gives a relation of arity 0 somewhere to keep its row.
            sign = np.full(rows.row_count, rows.role == Rows.ROLE_POSITIVES, np.int32)
            side = facts if rows.role == Rows.ROLE_FACTS else examples
            side.setdefault((rows.name, rows.arity), []).append(np.vstack([block, sign]))
        self.translator = Translator(
            self._create("r", "DISTINCT *", facts), self._create("x", "*", examples), self.code
        )

    def code(self, value: Value) -> int:
        return self.codes.setdefault(value, len(self.codes))

    def row(self, query: str) -> Sequence[int]:
        (row,) = self.connection.execute(query).fetchall()
        return row

    def functional_column(self, relation: Signature) -> int:
        table = self.translator.relations[relation]
        return int(self.row(f"SELECT count(DISTINCT c0) < count(DISTINCT c1) FROM {table}")[0])

    def _create(
        self, prefix: str, selection: str, tables: dict[Signature, list[Block]]
    ) -> dict[Signature, str]:
        names = {signature: f"{prefix}{number}" for number, signature in enumerate(tables)}
        for signature, blocks in tables.items():
            *columns, signs = np.hstack(blocks)
            named = {f"c{place}": column for place, column in enumerate(columns)}
            self.connection.register("loaded", named | {"positive": signs.astype(bool)})
            self.connection.execute(
                f"CREATE TABLE {names[signature]} AS SELECT {selection} FROM loaded"
            )
        return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    score, measure = commands.add_parser("score"), commands.add_parser("measure")
    score.add_argument("folder", type=Path)
    measure.add_argument("--triples", type=Path, required=True)
    measure.add_argument("--rules", type=Path, required=True)
    measure.add_argument("--object-identity", action="store_true")
    for command in (score, measure):
        command.add_argument("positions", type=Path)
    options = parser.parse_args()
    positions = list(map(int, options.positions.read_text().split()))

    if options.command == "score":
        folder = options.folder
        database = Database(packed(folder))
        rules = rules_of(rulecov.read_rules(folder / "rules.pl"), positions)
        queries = list(map(database.translator.coverage, rules))
    else:
        database = Database(packed("--triples", options.triples))
        functional = functools.cache(database.functional_column)
        queries = [
            database.translator.measures(rule, functional(rule.head), options.object_identity)
            for rule in rules_of(rulecov.read_graph_rules(options.rules), positions)
        ]
    print(time.process_time(), flush=True)
    for query in queries:
        print(*database.row(query), time.process_time(), flush=True)


if __name__ == "__main__":
    main()

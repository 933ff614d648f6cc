"""Files of rules and data, which mean the same here as on the command line."""

from __future__ import annotations

import os
from collections.abc import Sequence

from rulecov import _core
from rulecov.batch import FlatBatch
from rulecov.errors import DataError, as_data_error

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


def read_rules(path: PathLike) -> FlatBatch:
    """Reads a file of Prolog rules."""
    return FlatBatch.decode(*_core.read_rules(path, False))


def read_graph_rules(path: PathLike) -> FlatBatch:
    """Reads AMIE's output, an AnyBURL rule file, or Prolog rules whose constants are entities."""
    return FlatBatch.decode(*_core.read_rules(path, True))


def read_data(
    facts: Paths = (),
    examples: Paths = (),
    triples: Paths = (),
    header: bool | None = None,
    separator: str | None = None,
) -> _core.Source:
    paths = [
        [each] if isinstance(each, str | os.PathLike) else list(each)
        for each in (facts, examples, triples)
    ]
    if not any(paths):
        raise DataError("no file or folder was named", "UNREADABLE_FILE")
    separator = "\t" if separator in ("tab", "\\t") else separator
    if separator is not None and not (len(separator) == 1 and separator.isascii()):
        raise DataError("separator is one ASCII character", "UNREADABLE_FILE")
    with as_data_error():
        return _core.read_data(
            paths[0], paths[1], paths[2], None if header is None else bool(header), separator
        )

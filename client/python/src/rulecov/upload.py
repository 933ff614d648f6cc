"""Tables, frozen into what an upload sends."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulecov._core import Source
from rulecov.columns import Column, check_arity, is_sparse, read_column, split_columns
from rulecov.errors import DataError, as_data_error
from rulecov.tensor import EncodedTensor, Tensor, encode_tensor
from rulecov.v1.data_pb2 import UploadPart
from rulecov.v1.tensor_pb2 import TensorChunk, TensorTable

Table = Any
"""Tuples, an array, a sparse array, a pandas or Arrow table, or a `Tensor`."""
Name = str | tuple[str, int]
"""A name, or a name and an arity. The second form is needed for an empty list."""
Examples = Table | Mapping[Name, Table]
"""One table for every head of its arity, or a table for each head."""

_MAX_ROWS = 1 << 30
_LABELS = {
    TensorTable.ROLE_FACTS: "relation",
    TensorTable.ROLE_POSITIVES: "positives",
    TensorTable.ROLE_NEGATIVES: "negatives",
}


def snapshot(relations: Mapping[Name, Table], positives: Examples, negatives: Examples) -> Source:
    """A private copy, so that a later upload sends the same data whatever became of the tables."""
    if not isinstance(relations, Mapping):
        raise DataError("relations are a mapping from names to tables", "INVALID_VALUE")
    source = Source()
    unnamed: dict[str, EncodedTensor] = {}
    for role, tables in zip(_LABELS, (relations, positives, negatives), strict=True):
        for name, arity, table in _named_tables(tables):
            header = TensorTable(name=name, role=role)
            with as_data_error(f"{_LABELS[role]} {name}".strip()):
                tensor = _encode(table, header, arity, source)
            if tensor:
                chunks = [TensorChunk(tensor=message) for message in tensor.messages]
                chunks[0].table.CopyFrom(header)
                heads = [UploadPart(tensor=chunk).SerializeToString() for chunk in chunks]
                source.add_tensor(heads, tensor.buffers)
                if table is tables and not isinstance(table, Tensor):
                    unnamed[_LABELS[role]] = tensor
    _check_one_arity(unnamed)
    return source


def _check_one_arity(tables: Mapping[str, EncodedTensor]) -> None:
    """Examples of two arities would be two sets, and each rule would count only one sign."""
    heads = {label: tensor.messages[0] for label, tensor in tables.items()}
    arities = {
        label: len(head.record.types) or math.prod(head.shape[1:])
        for label, head in heads.items()
        if head.shape[0]
    }
    if len(set(arities.values())) > 1:
        cause = " but ".join(f"the {label} have arity {arity}" for label, arity in arities.items())
        raise DataError(cause, "ARITY_MISMATCH")


def _named_tables(tables: Examples) -> Iterator[tuple[str, int | None, Table]]:
    # SciPy's DOK arrays are dicts too.
    if isinstance(tables, Mapping) and not is_sparse(tables):
        for key, table in tables.items():
            match key:
                case str(name):
                    yield name, None, table
                case (str(name), int(arity)) if arity >= 0:
                    yield name, arity, table
                case _:
                    cause = f"{key!r:.60} is neither a name nor a name and an arity"
                    raise DataError(cause, "INVALID_VALUE")
    elif tables is not None:
        yield "", None, tables


def _encode(
    table: Table, header: TensorTable, arity: int | None, source: Source
) -> EncodedTensor | None:
    """Also fills in the header's coded columns. Returns None for no examples of no known arity."""
    check_arity(arity or 0)
    if isinstance(table, Tensor):
        return encode_tensor(table, copy=True)
    rows, given = split_columns(table)
    if given is None and arity is None:
        if header.role != TensorTable.ROLE_FACTS:
            return None
        raise DataError(
            f"it is empty, so name its arity too, as in ({header.name!r}, 2)", "INVALID_VALUE"
        )
    if rows == 0 and arity is not None:
        given = [[]] * arity
    assert given is not None
    check_arity(len(given))
    if arity not in (None, len(given)):
        raise DataError(f"it has {len(given)} columns, not {arity}", "ARITY_MISMATCH")
    if rows > _MAX_ROWS:
        raise DataError(f"it has {rows} rows, and may have {_MAX_ROWS}", "TABLE_TOO_LARGE")
    if type(table) is np.ndarray and table.dtype.kind in "iu" and table.flags.c_contiguous and rows:
        # Whole rows at a time are several times faster to copy than one column at a time.
        narrow = table.astype(_narrowest_type(table))
        return encode_tensor(Tensor(table.shape, "row_major", [narrow]), copy=False)
    columns = []
    for position, column in enumerate(given):
        with as_data_error(f"column {position}"):
            columns.append(read_column(column, source))
    header.coded_columns.extend(k for k, column in enumerate(columns) if column.is_coded)
    return encode_tensor(_as_records(rows, columns), copy=False)


def _narrowest_type(numbers: NDArray[Any]) -> np.dtype[Any]:
    least, most = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    return np.min_scalar_type(most if least == 0 else min(least, -most - 1))


def _as_records(rows: int, columns: list[Column]) -> Tensor:
    if not columns:
        return Tensor((rows, 0), "row_major", [np.empty(0, np.uint8)])
    fields = {str(k): column.numbers for k, column in enumerate(columns)}
    records = np.empty(rows, [(name, _narrowest_type(numbers)) for name, numbers in fields.items()])
    for name, numbers in fields.items():
        records[name] = numbers
    return Tensor((rows,), "row_major", [records])

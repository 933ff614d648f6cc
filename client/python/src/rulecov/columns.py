"""Turns the tables that users hold into columns of integers.

SciPy, pandas and Arrow are never imported: whoever passes their objects has done so.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulecov._core import Source
from rulecov.errors import DataError
from rulecov.values import check_values, is_integer_type

MAX_ARITY = 16

_ROW_TYPES = (tuple, list, np.ndarray)


@dataclass(frozen=True)
class Column:
    numbers: NDArray[Any]
    is_coded: bool = False
    """Whether the numbers are positions among the upload's values."""


def _is_instance(value: object, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in names))


def is_sparse(table: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(table))


def _refuse(cause: str) -> DataError:
    return DataError(cause, "INVALID_VALUE")


def check_arity(columns: int, hint: str = "") -> None:
    if columns > MAX_ARITY:
        cause = f"it has {columns} columns, and may have {MAX_ARITY}{hint}"
        raise DataError(cause, "TABLE_TOO_LARGE")


def split_columns(table: Any) -> tuple[int, list[Any] | None]:
    """The number of rows, and each column in its library's form, or None for an unknown arity."""
    if _is_instance(table, "pandas", "DataFrame"):
        return len(table), [column for _, column in table.items()] or (
            None if len(table) == 0 else []
        )
    if _is_instance(table, "pyarrow", "Table", "RecordBatch"):
        return len(table), list(table.columns)
    if _is_instance(table, "pandas", "Series") or _is_instance(
        table, "pyarrow", "Array", "ChunkedArray"
    ):
        return len(table), [table]
    if is_sparse(table):
        coordinates = _nonzero_coordinates(table)
        return len(coordinates[0]), coordinates
    if hasattr(table, "__array__"):
        return _split_array(np.asanyarray(table))
    if isinstance(table, str | bytes | Mapping) or not isinstance(table, Iterable):
        raise _refuse(f"a {type(table).__name__} is not a table of rows")
    return _split_rows(table if isinstance(table, list) else list(table))


def _split_array(array: NDArray[Any]) -> tuple[int, list[Any] | None]:
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    names = array.dtype.names
    if array.ndim == 1 and names:
        return len(array), [array[name] for name in names]
    if array.ndim == 1:
        # np.array([]) is what an empty list of tuples becomes.
        return len(array), None if len(array) == 0 and array.dtype.kind == "f" else [array]
    hint = "; for the coordinates of its nonzero cells, pass rulecov.mask(array)"
    if array.ndim != 2:
        raise _refuse(f"shape {array.shape} is not [rows, arity]{hint}")
    check_arity(array.shape[1], hint)
    return len(array), list(array.T)


def _split_rows(rows: list[Any]) -> tuple[int, list[Any] | None]:
    if not rows:
        return 0, None
    are_rows = {issubclass(kind, _ROW_TYPES) for kind in set(map(type, rows))}
    if are_rows == {False}:
        return len(rows), [rows]
    if are_rows == {True} and len(set(map(len, rows))) == 1:
        return len(rows), [list(map(itemgetter(k), rows)) for k in range(len(rows[0]))]
    shapes = [
        f"{len(row)} values" if isinstance(row, _ROW_TYPES) else "a bare value" for row in rows
    ]
    odd = next(row for row, shape in enumerate(shapes) if shape != shapes[0])
    raise _refuse(f"row {odd} has {shapes[odd]}, and row 0 has {shapes[0]}")


def _nonzero_coordinates(matrix: Any) -> list[NDArray[Any]]:
    """Where `matrix.toarray()` would be nonzero, in lexicographic order."""
    # Compressing rows is the quick way to sort, but takes memory for every row, empty or not.
    by_rows = matrix.ndim == 2 and matrix.shape[0] <= 8 * matrix.nnz
    canonical = matrix.tocsr(copy=True) if by_rows else matrix.tocoo(copy=True)
    canonical.sum_duplicates()
    entries = canonical.tocoo(copy=False)
    if np.isnan(entries.data).any():
        raise _refuse("a sparse array stores NaN")
    is_nonzero = entries.data != 0
    axes = (entries.row, entries.col) if matrix.ndim == 2 else entries.coords
    coordinates = [axis[is_nonzero] for axis in axes]
    order = slice(None) if by_rows else np.lexsort(coordinates[::-1])
    return [axis[order] for axis in coordinates]


def read_column(column: Any, source: Source) -> Column:
    if len(column) == 0:
        return Column(np.empty(0, np.uint8))
    if isinstance(column, list):
        return _read_objects(column, source)
    if isinstance(column, np.ndarray):
        return _read_array(column, source)
    if _is_instance(column, "pandas", "Series"):
        return _read_series(column, source)
    return _read_arrow(column, source)


def _check_present(is_missing: Any) -> None:
    if is_missing.any():
        raise _refuse(f"row {is_missing.argmax()} is missing a value")


def _code(source: Source, values: list[Any]) -> NDArray[np.uint32]:
    return np.frombuffer(source.code(values), np.uint32)


def _read_objects(values: list[Any], source: Source) -> Column:
    if all(map(is_integer_type, check_values(values))):
        with contextlib.suppress(OverflowError):
            return Column(np.fromiter(map(int, values), np.int64, len(values)))
    return Column(_code(source, values), is_coded=True)


def _read_array(array: NDArray[Any], source: Source) -> Column:
    if array.ndim != 1 or array.dtype.names:
        raise _refuse("a field holds several values")
    if isinstance(array, np.ma.MaskedArray):
        _check_present(array.mask)
        array = array.data
    kind = array.dtype.kind
    if kind in "iu":
        return Column(array)
    if kind in "US":
        return _read_fixed_width(array, source)
    if kind in "OT":
        return _read_objects(array.tolist(), source)
    hint = (
        "; for the coordinates of its true cells, pass rulecov.mask(array)" if kind == "b" else ""
    )
    raise _refuse(f"its type, {array.dtype}, is neither integers nor strings{hint}")


def _read_fixed_width(strings: NDArray[Any], source: Source) -> Column:
    """Groups strings by a hash, since sorting numbers is several times faster than sorting them."""
    strings = np.ascontiguousarray(strings)
    units: NDArray[Any] = strings.view(
        np.uint32 if strings.itemsize % 4 == 0 else np.uint8
    ).reshape(len(strings), -1)
    weights = np.random.default_rng(0).integers(2**64, size=units.shape[1], dtype=np.uint64)
    hashes, groups = np.unique(np.einsum("ij,j", units, weights), return_inverse=True)
    samples = np.empty(len(hashes), np.intp)
    samples[groups] = np.arange(len(strings))
    distinct = strings[samples]
    codes = _code(source, distinct.tolist())[groups]
    collided = np.flatnonzero(distinct[groups] != strings)
    codes[collided] = _code(source, strings[collided].tolist())
    return Column(codes, is_coded=True)


def _look_up(distinct: Column, positions: Any) -> Column:
    return Column(distinct.numbers[positions], distinct.is_coded)


def _read_series(series: Any, source: Source) -> Column:
    _check_present(series.isna().to_numpy())
    if series.dtype.name == "category":
        distinct = _read_array(series.cat.categories.to_numpy(), source)
        return _look_up(distinct, series.cat.codes.to_numpy())
    if getattr(series.dtype, "storage", "").startswith("pyarrow"):
        return _read_arrow(sys.modules["pyarrow"].array(series), source)
    return _read_array(series.to_numpy(), source)


def _read_arrow(column: Any, source: Source) -> Column:
    arrow = sys.modules["pyarrow"]
    if not isinstance(column, arrow.ChunkedArray):
        column = arrow.chunked_array([column])
    if column.null_count:
        _check_present(column.is_null().to_numpy())
    if arrow.types.is_integer(column.type):
        return Column(column.to_numpy())
    if not arrow.types.is_dictionary(column.type):
        if not str(column.type).removeprefix("large_").startswith(("string", "binary")):
            raise _refuse(f"its type, {column.type}, is neither integers nor strings")
        column = column.dictionary_encode()
    chunks = column.unify_dictionaries().chunks
    distinct = _read_objects(chunks[0].dictionary.to_pylist(), source)
    return _look_up(distinct, np.concatenate([chunk.indices.to_numpy() for chunk in chunks]))

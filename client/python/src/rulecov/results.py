"""The coverage of a batch of rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from rulecov.display import Tabular
from rulecov.errors import InvalidArgumentError, UnfinishedError

T = TypeVar("T")

_UNFINISHED = "ran past the work budget or time limit, and has no coverage; see `finished`"


def _asked_for(bitsets: T | None) -> T:
    if bitsets is None:
        raise InvalidArgumentError("bitsets come only with score(..., bitsets=True)", "NO_BITSETS")
    return bitsets


@dataclass(frozen=True, slots=True, repr=False)
class Result:
    """The coverage of one rule. Asking it of an unfinished rule raises `UnfinishedError`."""

    finished: bool
    _positives: int
    _negatives: int
    _bitsets: tuple[bytes, bytes] | None

    @property
    def positives(self) -> int:
        self._check_finished()
        return self._positives

    @property
    def negatives(self) -> int:
        self._check_finished()
        return self._negatives

    @property
    def positive_bits(self) -> int:
        """Bit i is set if positive example i, as uploaded, is covered."""
        return self._bits(0)

    @property
    def negative_bits(self) -> int:
        return self._bits(1)

    def __repr__(self) -> str:
        counts = f"positives={self._positives}, negatives={self._negatives}"
        return f"Result({counts if self.finished else 'unfinished'})"

    def _check_finished(self) -> None:
        if not self.finished:
            raise UnfinishedError(f"the rule {_UNFINISHED}", "UNFINISHED")

    def _bits(self, side: int) -> int:
        self._check_finished()
        return int.from_bytes(_asked_for(self._bitsets)[side], "little")


@dataclass(frozen=True, eq=False, repr=False)
class Results(Sequence[Result], Tabular):
    """One `Result` per rule, in input order.

    The arrays raise `UnfinishedError` if any rule is unfinished; `results[results.finished]`
    selects the others.
    """

    finished: NDArray[np.bool_]
    _counts: NDArray[np.int64]
    """Positives and negatives: [2, rules]."""
    _bitsets: NDArray[np.object_] | None
    """Their bytes: [2, rules]."""
    backends: frozenset[str]
    """Where the rules ran: "cpu", "cuda" or both."""
    _texts: NDArray[np.object_]

    _COLUMNS: ClassVar = {
        "rule": "string",
        "positives": "Int64",
        "negatives": "Int64",
        "finished": "bool",
    }

    @property
    def positives(self) -> NDArray[np.int64]:
        self._check_finished()
        return self._counts[0, :]

    @property
    def negatives(self) -> NDArray[np.int64]:
        self._check_finished()
        return self._counts[1, :]

    @property
    def positive_bits(self) -> NDArray[np.uint8]:
        """A row per rule, as `np.packbits(..., bitorder="little")` packs it, padded with zeros."""
        return self._packed(0)

    @property
    def negative_bits(self) -> NDArray[np.uint8]:
        return self._packed(1)

    def __len__(self) -> int:
        return len(self.finished)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> Results: ...
    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> Result | Results:
        counts = self._counts[:, index]
        bitsets = None if self._bitsets is None else self._bitsets[:, index]
        if counts.ndim == 2:
            finished, texts = np.asarray(self.finished[index]), np.asarray(self._texts[index])
            return Results(finished, counts, bitsets, self.backends, texts)
        pair = None if bitsets is None else (bitsets[0], bitsets[1])
        return Result(bool(self.finished[index]), int(counts[0]), int(counts[1]), pair)

    def __iter__(self) -> Iterator[Result]:
        pairs = [None] * len(self) if self._bitsets is None else zip(*self._bitsets, strict=True)
        return map(Result, self.finished.tolist(), *self._counts.tolist(), pairs)

    def __repr__(self) -> str:
        return f"Results({len(self)} rules, {np.count_nonzero(~self.finished)} unfinished)"

    def _rows(self) -> tuple[int, Iterator[tuple[object, ...]]]:
        counts = self._counts.astype(object)
        counts[:, ~self.finished] = None
        return len(self), zip(self._texts, *counts, self.finished, strict=True)

    def _check_finished(self) -> None:
        if not self.finished.all():
            raise UnfinishedError(f"rule {self.finished.argmin()} {_UNFINISHED}", "UNFINISHED")

    def _packed(self, side: int) -> NDArray[np.uint8]:
        self._check_finished()
        rows = _asked_for(self._bitsets)[side].tolist()
        width = max(map(len, rows), default=0)
        padded = bytearray().join(row.ljust(width, b"\0") for row in rows)
        return np.frombuffer(padded, np.uint8).reshape(len(rows), width)

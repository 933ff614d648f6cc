"""Rules as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulecov.errors import InvalidArgumentError
from rulecov.v1 import score_pb2
from rulecov.values import Value, decode_values, encode_values

Indices = NDArray[np.intp]
Arrays = dict[str, NDArray[Any]]

_PER_PATTERN = ("head_arities", "join_counts", "body_offsets", "body_lengths")
_PARALLEL = (
    _PER_PATTERN,
    ("atom_slots", "atom_arities", "binding_offsets"),
    ("constant_positions", "constant_slots"),
    ("comparison_patterns", "comparison_kinds", "comparison_offsets"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class FlatBatch:
    """Patterns as parallel arrays, which the `FlatBatch` message of the API explains.

    The arrays are copied. The server checks them, and names the rule and atom that it refuses.
    """

    JOIN: ClassVar[int] = 1 << 31
    """The binding code `JOIN | n` is join variable n, and the code `n` is head position n."""

    relations: Sequence[tuple[str, int]]
    head_arities: ArrayLike
    join_counts: ArrayLike
    body_offsets: ArrayLike
    body_lengths: ArrayLike
    atom_slots: ArrayLike
    atom_arities: ArrayLike
    binding_offsets: ArrayLike
    binding_codes: ArrayLike
    head_names: Sequence[str] = ()
    head_slots: ArrayLike = ()
    constants: Sequence[Value] = ()
    constant_positions: ArrayLike = ()
    constant_slots: ArrayLike = ()
    negated_atoms: ArrayLike = ()
    comparison_patterns: ArrayLike = ()
    comparison_kinds: ArrayLike = ()
    comparison_offsets: ArrayLike = ()
    texts: Sequence[str] = ()
    """Each rule as it was written, if the batch was read from a file."""

    _arrays: Arrays = field(init=False, repr=False)
    _names: score_pb2.FlatBatch = field(init=False, repr=False)

    def __post_init__(self) -> None:
        arrays = {name: _as_u32(name, getattr(self, name)) for name in _ARRAY_NAMES}
        names = score_pb2.FlatBatch(
            relation_names=encode_values([name for name, _ in self.relations]),
            relation_arities=_as_u32("relations", [arity for _, arity in self.relations]).tobytes(),
            head_names=encode_values(self.head_names),
            constants=encode_values(self.constants),
        )
        for name, value in {**arrays, "_arrays": arrays, "_names": names}.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_message(cls, message: score_pb2.FlatBatch, texts: Sequence[str] = ()) -> FlatBatch:
        arities = np.frombuffer(message.relation_arities, "<u4").tolist()
        return cls(
            relations=list(zip(decode_values(message.relation_names), arities, strict=True)),
            head_names=decode_values(message.head_names),
            constants=decode_values(message.constants),
            texts=texts,
            **{name: np.frombuffer(getattr(message, name), "<u4") for name in _ARRAY_NAMES},
        )

    def __len__(self) -> int:
        return len(self._arrays["head_arities"])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays.values()) + self._names.ByteSize()

    def write(self, message: score_pb2.FlatBatch, patterns: Indices | None = None) -> None:
        """Writes the batch, or those of its patterns, ascending, if it `is_divisible`."""
        is_whole = patterns is None or len(patterns) == len(self)
        arrays = self._arrays if patterns is None or is_whole else _select(self._arrays, patterns)
        message.CopyFrom(self._names)
        for name, array in arrays.items():
            setattr(message, name, array.astype("<u4", copy=False).tobytes())

    @cached_property
    def is_divisible(self) -> bool:
        """Whether its offsets can be followed. If not, it goes whole, to be refused."""
        a = self._arrays
        if any(len({len(a[name]) for name in names}) > 1 for names in _PARALLEL):
            return False
        atoms, codes = len(a["atom_slots"]), len(a["binding_codes"])
        ends: list[tuple[NDArray[Any], Any, int]] = [
            (a["body_offsets"], a["body_lengths"], atoms),
            (a["binding_offsets"], a["atom_arities"], codes),
            (a["comparison_offsets"], 2, codes),
            (a["constant_positions"], 1, codes),
            (a["negated_atoms"], 1, atoms),
            (a["comparison_patterns"], 1, len(self)),
        ]
        return len(a["head_slots"]) in (0, len(self)) and all(
            np.all(starts.astype(np.int64) + lengths <= end) for starts, lengths, end in ends
        )


_ARRAY_NAMES = [each.name for each in fields(FlatBatch) if str(each.type) == "ArrayLike"]


def _as_u32(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    fits = array.size == 0 or (
        array.dtype.kind in "iu" and array.min() >= 0 and array.max() < 2**32
    )
    if array.ndim != 1 or not fits:
        raise InvalidArgumentError(
            f"{name} must be a list of 32-bit unsigned integers", "MALFORMED_MESSAGE"
        )
    copy = array.astype("<u4")
    copy.flags.writeable = False
    return copy


def _gather_ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> tuple[Indices, Indices]:
    """The indices in the ranges, end to end, and where each range starts among them."""
    counts = lengths.astype(np.intp)
    offsets = np.cumsum(counts) - counts
    return np.repeat(starts - offsets, counts) + np.arange(counts.sum()), offsets


def _select(whole: Arrays, patterns: Indices) -> Arrays:
    part = {name: whole[name][patterns] for name in _PER_PATTERN}
    if len(whole["head_slots"]):
        part["head_slots"] = whole["head_slots"][patterns]
    atoms, part["body_offsets"] = _gather_ranges(part["body_offsets"], part["body_lengths"])
    part["atom_slots"] = whole["atom_slots"][atoms]
    part["atom_arities"] = whole["atom_arities"][atoms]
    part["negated_atoms"] = np.flatnonzero(np.isin(atoms, whole["negated_atoms"]))

    comparisons = np.flatnonzero(np.isin(whole["comparison_patterns"], patterns))
    part["comparison_patterns"] = np.searchsorted(
        patterns, whole["comparison_patterns"][comparisons]
    )
    part["comparison_kinds"] = whole["comparison_kinds"][comparisons]

    codes, offsets = _gather_ranges(
        np.concatenate([whole["binding_offsets"][atoms], whole["comparison_offsets"][comparisons]]),
        np.concatenate([part["atom_arities"], np.full(len(comparisons), 2)]),
    )
    part["binding_offsets"], part["comparison_offsets"] = np.split(offsets, [len(atoms)])
    part["binding_codes"] = whole["binding_codes"][codes]
    slots = np.full(len(whole["binding_codes"]), -1)
    slots[whole["constant_positions"]] = whole["constant_slots"]
    slots = slots[codes]
    part["constant_positions"] = np.flatnonzero(slots >= 0)
    part["constant_slots"] = slots[slots >= 0]
    return part

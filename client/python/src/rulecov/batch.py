"""Batches of rules, as text or as flat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from rulecov import _core
from rulecov.errors import InvalidArgumentError, RuleError
from rulecov.v1 import data_pb2, score_pb2
from rulecov.values import Value, check_values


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

    _encoded: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        message = score_pb2.FlatBatch(
            relation_names=_as_values([name for name, _ in self.relations]),
            relation_arities=_as_u32("relations", [arity for _, arity in self.relations]),
            head_names=_as_values(list(self.head_names)),
            constants=_as_values(list(self.constants)),
        )
        for name in _ARRAY_NAMES:
            setattr(message, name, cells := _as_u32(name, getattr(self, name)))
            object.__setattr__(self, name, np.frombuffer(cells, "<u4"))
        object.__setattr__(self, "_encoded", message.SerializeToString())

    @classmethod
    def decode(cls, encoded: bytes, texts: Sequence[str] = ()) -> FlatBatch:
        message = score_pb2.FlatBatch.FromString(encoded)
        names, head_names, constants = (
            _core.decode_values(values.SerializeToString())
            for values in (message.relation_names, message.head_names, message.constants)
        )
        arities = np.frombuffer(message.relation_arities, "<u4").tolist()
        return cls(
            relations=list(zip(names, arities, strict=True)),
            head_names=head_names,
            constants=constants,
            texts=texts,
            **{name: np.frombuffer(getattr(message, name), "<u4") for name in _ARRAY_NAMES},
        )

    def __len__(self) -> int:
        return np.size(self.head_arities)


Rules = str | Iterable[str] | FlatBatch
"""One Prolog rule, any number of them, or a flat batch."""

_ARRAY_NAMES = [each.name for each in fields(FlatBatch) if str(each.type) == "ArrayLike"]


def _as_u32(name: str, values: ArrayLike) -> bytes:
    array = np.asarray(values)
    fits = array.size == 0 or (
        array.dtype.kind in "iu" and array.min() >= 0 and array.max() < 2**32
    )
    if array.ndim != 1 or not fits:
        raise InvalidArgumentError(
            f"{name} must be a list of 32-bit unsigned integers", "MALFORMED_MESSAGE"
        )
    return array.astype("<u4", copy=False).tobytes()


def _as_values(values: list[Any]) -> data_pb2.Values:
    check_values(values)
    return data_pb2.Values.FromString(_core.encode_values(values))


def list_rules(rules: str | Iterable[str]) -> list[Any]:
    """Whatever is not a collection counts as one rule, for `check_texts` to judge."""
    return [rules] if isinstance(rules, (str, bytes)) or not np.iterable(rules) else list(rules)


def check_texts(rules: Sequence[Any]) -> None:
    """Names the first rule that cannot be sent as a string."""
    for position, rule in enumerate(rules):
        try:
            str.encode(rule)
        except (TypeError, UnicodeEncodeError):
            cause = f"a rule is a string of valid Unicode, not {rule!r:.60}"
            raise RuleError(cause, "NOT_A_RULE", position) from None


def encode_rules(rules: Rules) -> tuple[bytes | list[str], Sequence[str]]:
    """The rules as the C++ client takes them, and the text of each if that is known."""
    if isinstance(rules, FlatBatch):
        return rules._encoded, rules.texts if len(rules.texts) == len(rules) else ()
    texts = list_rules(rules)
    check_texts(texts)
    return texts, texts

"""Rules in order of merit."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulecov.errors import InvalidArgumentError
from rulecov.v1 import search_pb2

Order = Literal["coverage", "length"]

_REASON = "INVALID_SEARCH"


class Merit(NamedTuple):
    positives: int
    negatives: int
    length: int
    """The rule's literals with its head, plus the positives it misses, plus `negatives`."""


class Ranked(NamedTuple):
    """One of the best rules of a batch."""

    rank: int
    position: int
    """In the batch."""
    positives: int
    negatives: int
    length: int
    runner_up: Merit | None
    """That of the next rule in the ranking, if there is one."""
    ties: int
    """The rules that tie with this one, itself included."""


def checked_count(name: str, value: int | None, least: int = 0, bits: int = 64) -> int | None:
    """Refuses what an unsigned field cannot hold. Protobuf's own error would not name it."""
    if value is not None and not (least <= value < 2**bits and value == int(value)):
        message = f"{name} is a {bits}-bit integer of at least {least}, not {value!r}"
        raise InvalidArgumentError(message, _REASON)
    return None if value is None else int(value)


def encode_ranking(
    top: int, rank: Order, min_positives: int, max_negatives: int | None
) -> search_pb2.Ranking:
    if rank not in ("coverage", "length"):
        raise InvalidArgumentError(f'rank is "coverage" or "length", not {rank!r}', _REASON)
    return search_pb2.Ranking(
        order=f"ORDER_{rank.upper()}",
        top=checked_count("top", top, least=1, bits=32),
        min_positives=checked_count("min_positives", min_positives),
        max_negatives=checked_count("max_negatives", max_negatives),
    )


def best_of(merits: NDArray[np.int64], ranking: search_pb2.Ranking) -> list[Ranked]:
    """`merits` has a row per field of Merit, and a column per rule."""
    positives, negatives, lengths = merits
    admitted = positives >= ranking.min_positives
    if ranking.HasField("max_negatives"):
        admitted &= negatives <= ranking.max_negatives
    by_length = ranking.order == search_pb2.Ranking.ORDER_LENGTH
    keys = lengths if by_length else negatives - (positives << 32)
    order = np.flatnonzero(admitted)[np.argsort(keys[admitted], kind="stable")]
    ordered = keys[order]
    best = ordered[: ranking.top]
    ties = np.searchsorted(ordered, best, "right") - np.searchsorted(ordered, best, "left")
    shown = [*map(Merit._make, merits[:, order[: ranking.top + 1]].T.tolist()), None]
    return [
        Ranked(i + 1, int(order[i]), *merit, shown[i + 1], int(ties[i]))
        for i, merit in enumerate(shown[: len(best)])
        if merit
    ]

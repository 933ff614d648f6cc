"""Rules in order of merit."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulecov.errors import InvalidArgumentError
from rulecov.options import checked_bound, checked_count
from rulecov.v1 import search_pb2

Order = Literal["coverage", "length"]

INVALID_SEARCH = "INVALID_SEARCH"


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


def encode_ranking(
    top: int, rank: Order, min_positives: int, max_negatives: int | None
) -> search_pb2.Ranking:
    if rank not in ("coverage", "length"):
        raise InvalidArgumentError(f'rank is "coverage" or "length", not {rank!r}', INVALID_SEARCH)
    return search_pb2.Ranking(
        order=f"ORDER_{rank.upper()}",
        top=checked_count("top", top, INVALID_SEARCH, least=1, bits=32),
        min_positives=checked_count("min_positives", min_positives, INVALID_SEARCH),
        max_negatives=checked_bound("max_negatives", max_negatives, INVALID_SEARCH),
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

"""Rules in order of merit."""

from __future__ import annotations

from typing import ClassVar, Literal, NamedTuple

from rulecov.display import RuleList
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


class RankedList(RuleList[Ranked]):
    _COLUMNS: ClassVar = {
        "rank": "Int64",
        "rule": "string",
        **dict.fromkeys(["position", *Merit._fields, "ties"], "Int64"),
    }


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

"""The best single rules of a space."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import ClassVar, NamedTuple

from rulecov.display import Tabular
from rulecov.ranking import Merit
from rulecov.v1 import search_pb2
from rulecov.v1.search_pb2 import SearchResponse


class FoundRule(NamedTuple):
    rank: int
    rule: str
    positives: int
    negatives: int
    length: int
    runner_up: Merit | None
    """That of the next rule in the ranking, if there is one."""
    ties: int | None
    """The rules of the space that tie with this one, itself included; None if not known."""


@dataclass(frozen=True)
class Search(Tabular):
    """What a search has found."""

    rules: list[FoundRule]
    end: str | None
    """"proven_best", "deadline", "cap" or "unfinished"; None while it runs."""
    body_size: int
    """The size of the bodies that it has reached."""
    scored: int
    pruned: int
    unfinished: int
    missing_relations: list[str]
    not_applied: list[str]
    """The statements of the bias file that it does not apply."""

    _COLUMNS: ClassVar = {"rank": "Int64", "rule": "string"} | dict.fromkeys(
        [*Merit._fields, "ties"], "Int64"
    )

    @property
    def is_proven_best(self) -> bool:
        return self.end == "proven_best"

    def _rows(self) -> tuple[int, Iterator[tuple[object, ...]]]:
        return len(self.rules), map(attrgetter(*self._COLUMNS), self.rules)

    def _repr_html_(self) -> str:
        return f"{super()._repr_html_()}<p>End: {self.end}; {self.scored} rules scored</p>"


def decode_search(encoded: bytes, not_applied: list[str]) -> Search:
    state = SearchResponse.FromString(encoded)
    rules = [
        FoundRule(
            each.rank,
            each.rule,
            *_merit(each.merit),
            _merit(each.runner_up) if each.HasField("runner_up") else None,
            each.ties if each.HasField("ties") else None,
        )
        for each in state.best
    ]
    end = SearchResponse.End.Name(state.end).removeprefix("END_").lower() if state.end else None
    counts = state.body_size, state.scored, state.pruned, state.unfinished
    return Search(rules, end, *counts, list(state.missing_relations), not_applied)


def _merit(message: search_pb2.Merit) -> Merit:
    return Merit(message.positives, message.negatives, message.length)

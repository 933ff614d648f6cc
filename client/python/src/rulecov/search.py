"""The Search call: the best single rules of a space."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from rulecov.errors import RulecovError
from rulecov.ranking import Merit
from rulecov.transport import Attempt, Operation, OutOfTimeError, UploadParts
from rulecov.v1 import search_pb2
from rulecov.v1.search_pb2 import SearchRequest, SearchResponse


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
class Search:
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

    @property
    def is_proven_best(self) -> bool:
        return self.end == "proven_best"


def search(
    operation: Operation,
    request: SearchRequest,
    parts: UploadParts | None,
    not_applied: list[str],
    on_progress: Callable[[Search], object] | None,
) -> Search:
    furthest = SearchResponse()

    def send(attempt: Attempt) -> None:
        request.time_limit_micros = attempt.time_limit.micros_left()
        request.can_upload = False
        for state in attempt.stream_on_dataset("Search", request, SearchResponse, parts):
            # A search that is tried again starts over, and is heard of once it has caught up.
            if state.scored >= furthest.scored:
                furthest.CopyFrom(state)
                if on_progress and not state.end:
                    on_progress(_decode(state, not_applied))
            furthest.end = state.end

    try:
        operation.retry(send)
    except OutOfTimeError:
        furthest.end = SearchResponse.END_DEADLINE
    if not furthest.end:
        raise RulecovError("the server ended the search without an answer", "DATA_LOSS")
    return _decode(furthest, not_applied)


def _decode(state: SearchResponse, not_applied: list[str]) -> Search:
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

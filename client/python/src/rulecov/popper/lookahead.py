"""Asks ahead, because a round trip costs more than dozens of questions."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rulecov.errors import UnfinishedError
from rulecov.options import ALL_WORK
from rulecov.popper.rules import Literal, Rule, spell_rule
from rulecov.questions import QuestionStream
from rulecov.v1.ask_pb2 import Answer, AskRequest, Question

# A guess that is hard to answer is dropped; Popper may never ask it.
_GUESS_WORK = 50_000_000


class Asked(NamedTuple):
    kind: Question.Kind
    of_negatives: bool = False
    k: int = 0


Query = tuple[Asked, Rule, Literal | None]
"""What is asked, of which rule, and a literal that must not hold."""


@lru_cache(4096)
def _message(asked: Asked) -> Question:
    return Question(kind=asked.kind, of_negatives=asked.of_negatives, k=asked.k)


class Lookahead:
    """Holds the answers about the rule that Popper is working on."""

    def __init__(self, stream: QuestionStream) -> None:
        self.stream = stream
        self.round_trips = 0
        self._answers: dict[Query, Answer] = {}

    def start_over(self, guesses: Iterable[Query]) -> None:
        self._answers.clear()
        self._fetch(list(guesses), _GUESS_WORK)

    def answer(self, query: Query, guesses: Iterable[Query] = ()) -> Answer:
        """If that takes a round trip, `guesses` go along."""
        if query not in self._answers:
            unknown = dict.fromkeys(each for each in guesses if each not in self._answers)
            self._fetch(list({query: None} | unknown), _GUESS_WORK)
        if self._answers[query].HasField("unfinished"):
            self._fetch([query], ALL_WORK)  # Prolog has no limit either.
            if self._answers[query].HasField("unfinished"):
                raise UnfinishedError(
                    f"the server gave up on {spell_rule(*query[1:])}", "UNFINISHED"
                )
        return self._answers[query]

    def _fetch(self, queries: list[Query], work: int) -> None:
        request = AskRequest(
            rules=[spell_rule(rule, denied) for _, rule, denied in queries],
            questions=[_message(query[0]) for query in queries],
            work_budget=work,
        )
        self.round_trips += 1
        self._answers.update(zip(queries, self.stream.exchange(request).answers, strict=True))

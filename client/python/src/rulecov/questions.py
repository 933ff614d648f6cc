"""The Ask stream: a few small questions a round trip."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple, NoReturn

from rulecov import _core, errors
from rulecov.batch import check_texts, list_rules
from rulecov.options import checked_budget, checked_count, checked_seconds
from rulecov.v1 import ask_pb2
from rulecov.v1.ask_pb2 import AskRequest, AskResponse
from rulecov.values import is_integer_type

Program = str | Sequence[str]
"""One Prolog rule or query, or several rules that cover what any of them covers."""

_REASON = "INVALID_QUESTION"


class Unfinished:
    """Stands for an answer that ran past the work budget or time limit. Using it raises."""

    def __repr__(self) -> str:
        return "UNFINISHED"

    def _refuse(self, *other: object) -> NoReturn:
        raise errors.UnfinishedError(
            "the question ran past the work budget or time limit", "UNFINISHED"
        )

    __bool__ = __index__ = __eq__ = __ne__ = _refuse


UNFINISHED: Final = Unfinished()


class Question(NamedTuple):
    """Made by the static methods.

    Each asks about the positives, or with `negatives` about those, and with `subset` only about the
    examples in that bitset. A bitset is an int whose bit i is example i, as uploaded.
    """

    rules: Sequence[str]
    message: ask_pb2.Question

    @staticmethod
    def covered(rules: Program, *, negatives: bool = False, subset: int | None = None) -> Question:
        """How many examples are covered."""
        return _question(ask_pb2.Question.KIND_COUNT, rules, 0, negatives, subset)

    @staticmethod
    def bitset(rules: Program, *, negatives: bool = False, subset: int | None = None) -> Question:
        """Which are."""
        return _question(ask_pb2.Question.KIND_BITSET, rules, 0, negatives, subset)

    @staticmethod
    def any(rules: Program, *, negatives: bool = False, subset: int | None = None) -> Question:
        """Whether one is, or whether a query has a solution."""
        return _question(ask_pb2.Question.KIND_ANY, rules, 0, negatives, subset)

    @staticmethod
    def at_least(
        k: int, rules: Program, *, negatives: bool = False, subset: int | None = None
    ) -> Question:
        """Whether `k` are."""
        return _question(ask_pb2.Question.KIND_AT_LEAST, rules, k, negatives, subset)

    @staticmethod
    def first(
        k: int, rules: Program, *, negatives: bool = False, subset: int | None = None
    ) -> Question:
        """The bitset of the first `k` that are covered."""
        return _question(ask_pb2.Question.KIND_FIRST, rules, k, negatives, subset)


def _question(
    kind: ask_pb2.Question.Kind, program: Program, k: int, negatives: bool, subset: int | None
) -> Question:
    rules = tuple(list_rules(program))
    if not rules:
        raise errors.InvalidArgumentError("a question needs a rule", _REASON)
    k = checked_count("k", k, _REASON)
    message = ask_pb2.Question(kind=kind, k=k, of_negatives=negatives, pattern_count=len(rules))
    if subset is not None:
        if not is_integer_type(type(subset)) or (bits := int(subset)) < 0:
            raise errors.InvalidArgumentError("subset is an integer of at least 0", _REASON)
        message.subset = bits.to_bytes((bits.bit_length() + 7) // 8, "little")
    return Question(rules, message)


def _value_of(answer: ask_pb2.Answer) -> int | Unfinished:
    match answer.WhichOneof("answer"):
        case "holds":
            return answer.holds
        case "count":
            return answer.count
        case "bitset":
            return int.from_bytes(answer.bitset, "little")
    return UNFINISHED


class QuestionStream:
    """Made by `Dataset.questions`. One thread at a time may use it.

    It opens with the first question, and again after a refusal, an interrupt or a lost server.
    """

    def __init__(self, dataset: _core.Dataset, aliases: Mapping[str, str]) -> None:
        self._dataset = dataset
        self._aliases = dict(aliases)
        self._idle: list[_core.Questions] = []

    def __enter__(self) -> QuestionStream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._idle.clear()

    def ask(
        self,
        *questions: Question,
        work_budget: float | None = None,
        time_limit: float | None = None,
    ) -> list[int | Unfinished]:
        """Answers the questions in one round trip: each with a bool, an int or `UNFINISHED`.

        The limits are those of `Dataset.score`. A `RuleError` counts rules across the questions.
        """
        request = AskRequest(work_budget=checked_budget(work_budget))
        if time_limit is not None:
            micros = checked_seconds("time_limit", time_limit) * 1e6
            request.time_limit_micros = 0 if micros >= 2**63 else max(int(micros), 1)  # 0 is none.
        rules: list[str] = []
        for position, question in enumerate(questions):
            if not isinstance(question, Question):
                message = f"question {position} is a {type(question).__name__}, not a Question"
                raise errors.InvalidArgumentError(message, _REASON)
            rules += question.rules
            request.questions.append(question.message)
        check_texts(rules)
        request.rules.extend(rules)
        return list(map(_value_of, self.exchange(request).answers)) if questions else []

    def exchange(self, request: AskRequest) -> AskResponse:
        """Sends one of the API's own messages, which may hold a flat batch."""
        # While it is in use, no other thread or signal handler can reach it.
        try:
            stream = self._idle.pop()
        except IndexError:
            stream = _core.Questions(self._dataset, self._aliases)
        try:
            return AskResponse.FromString(stream.ask(request.SerializeToString()))
        finally:
            self._idle.append(stream)
            del stream  # A traceback must not keep it open.

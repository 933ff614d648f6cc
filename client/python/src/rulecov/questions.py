"""The Ask stream: a few small questions a round trip."""

from __future__ import annotations

import copy
import time
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple, NoReturn, cast

from rulecov import errors
from rulecov.in_process import InProcessChannel, RelayedCall
from rulecov.open_call import OpenCall
from rulecov.options import checked_budget, checked_count
from rulecov.pieces import check_texts, list_rules
from rulecov.transport import Attempt, Operation, OutOfTimeError, TimeLimit, Transport, UploadParts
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


def _limit_of(request: AskRequest, began: float) -> TimeLimit:
    micros = request.time_limit_micros
    return TimeLimit(micros / 1e6 - (time.monotonic() - began) if micros else None)


class QuestionStream:
    """Made by `Dataset.questions`. One thread at a time may use it.

    It opens with the first question, and again after a refusal, an interrupt or a lost server.
    """

    def __init__(
        self,
        transport: Transport,
        dataset_id: str,
        parts: UploadParts | None,
        aliases: Mapping[str, str],
    ) -> None:
        self._transport = transport
        self._parts = parts
        self._opening = AskRequest(
            dataset_id=dataset_id, can_upload=parts is not None, aliases=aliases
        ).SerializeToString()
        self._call: OpenCall | RelayedCall | None = None

    def __enter__(self) -> QuestionStream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        call, self._call = self._call, None
        if call is not None:
            call.finish()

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
            request.time_limit_micros = TimeLimit(time_limit).micros_left()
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
        encoded = request.SerializeToString()
        began = time.monotonic()
        # Unless its answer is read, the call is out of step and must not be used again.
        call, self._call = self._call, None
        if call is not None:
            try:
                reply = call.exchange(encoded)
                self._call = call
                return AskResponse.FromString(reply)
            except errors.InvalidArgumentError:
                raise
            except errors.RulecovError:
                pass  # A new call shows whether the fault lasts.
        operation = Operation(self._transport, None, _limit_of(request, began))
        try:
            return operation.retry(lambda attempt: self._open(attempt, encoded))
        except OutOfTimeError:
            return AskResponse(answers=[{"unfinished": {}}] * len(request.questions))

    def _open(self, attempt: Attempt, request: bytes) -> AskResponse:
        call = attempt.open("Ask")
        left = AskRequest(time_limit_micros=attempt.time_limit.micros_left()).SerializeToString()
        # Encoded messages, end to end, are their merger.
        response = AskResponse.FromString(call.exchange(request + self._opening + left))
        self._transport.has_answered = True
        for part in self._parts() if response.dataset_needed and self._parts else ():
            message = AskRequest(upload=part).SerializeToString()
            if part.HasField("end"):
                response = AskResponse.FromString(call.exchange(message))
            else:
                call.send(message)
        self._call = call
        return response


class InProcessQuestionStream(QuestionStream):
    """Tries each message on the caller's thread first, and keeps no call open between them."""

    def exchange(self, request: AskRequest) -> AskResponse:
        channel = cast(InProcessChannel, self._transport.channels[0])
        began = time.monotonic()
        if (reply := channel.ask_briefly(request.SerializeToString() + self._opening)) is not None:
            return AskResponse.FromString(reply)
        if request.time_limit_micros:
            request = copy.deepcopy(request)
            request.time_limit_micros = _limit_of(request, began).micros_left()
        # An open call has a thread, which would outlive the client.
        with self:
            return super().exchange(request)

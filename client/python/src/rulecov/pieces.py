"""Sends a batch of rules in pieces, and resumes each until every rule is answered once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rulecov.batch import FlatBatch, Indices
from rulecov.errors import RulecovError, RuleError
from rulecov.transport import Attempt, Operation, OutOfTimeError
from rulecov.values import CHUNK_BYTES

Rules = str | Iterable[str] | FlatBatch
"""One Prolog rule, any number of them, or a flat batch."""

# Smaller pieces cost more in calls, and in work that rules no longer share, than they gain.
_LEAST_SPREAD_RULES = 256
# Below this, and below CHUNK_BYTES, a batch is sent without asking for the server's limits.
_FEW_RULES = 1 << 15


def list_rules(rules: str | Iterable[str]) -> list[Any]:
    """Whatever is not a collection counts as one rule, for `check_texts` to judge."""
    return [rules] if isinstance(rules, (str, bytes)) or not np.iterable(rules) else list(rules)


def check_texts(rules: Sequence[Any]) -> None:
    """Names the first rule that protobuf cannot send as a string."""
    for position, rule in enumerate(rules):
        try:
            str.encode(rule)
        except (TypeError, UnicodeEncodeError):
            cause = f"a rule is a string of valid Unicode, not {rule!r:.60}"
            raise RuleError(cause, "NOT_A_RULE", position) from None


class Batch:
    """Rules in either form, for a request with the fields `rules` and `batch`."""

    def __init__(self, rules: Rules) -> None:
        self._rules: FlatBatch | list[str]
        if isinstance(rules, FlatBatch):
            self._rules = rules
        else:
            self._rules = list_rules(rules)
            check_texts(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def write(self, request: Any, patterns: Indices) -> None:
        if isinstance(self._rules, FlatBatch):
            self._rules.write(request.batch, patterns)
        elif len(patterns) == len(self):
            request.rules.extend(self._rules)
        else:
            request.rules.extend(map(self._rules.__getitem__, patterns.tolist()))

    def answer(
        self, operation: Operation, send: Callable[[Attempt, Indices], Iterable[Indices]]
    ) -> None:
        """Calls `send` with rules to ask for; it yields those that each reply has answered.

        Rules that wait for a busy server until the time limit get no reply.
        """
        is_answered = np.zeros(len(self), bool)

        def resume(attempt: Attempt, piece: Indices) -> None:
            pending = piece[~is_answered[piece]]
            try:
                for answered in send(attempt, pending) if len(pending) else ():
                    is_answered[answered] = True
            except RuleError as error:
                raise RuleError(
                    error.cause, error.reason, int(pending[error.rule]), error.atom
                ) from None

        def finish(piece: Indices) -> None:
            try:
                operation.retry(lambda attempt: resume(attempt, piece))
            except OutOfTimeError:
                is_answered[piece] = True  # Other pieces may be running, and still bring results.

        try:
            pieces = self._pieces(operation)
        except OutOfTimeError:
            return
        operation.run_all(finish, pieces)
        if not is_answered.all():
            raise RulecovError(f"the server did not answer rule {is_answered.argmin()}", "INTERNAL")

    def _pieces(self, operation: Operation) -> list[Indices]:
        rules = self._rules
        is_flat = isinstance(rules, FlatBatch)
        size = rules.nbytes if isinstance(rules, FlatBatch) else sum(map(len, rules))
        count = min(operation.transport.spread, len(self) // _LEAST_SPREAD_RULES)
        if size > CHUNK_BYTES or len(self) > _FEW_RULES:
            limits = operation.limits()
            # Half of a message leaves room for uneven pieces, UTF-8 and the request's examples.
            count = max(count, math.ceil(2 * size / limits.max_message_bytes))
            count = max(count, 1 if is_flat else math.ceil(len(self) / limits.max_text_rules))
        if count <= 1 or (isinstance(rules, FlatBatch) and not rules.is_divisible):
            return [np.arange(len(self))]
        return np.array_split(np.arange(len(self)), count)

"""The Score call."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from rulecov.batch import Indices
from rulecov.pieces import Batch
from rulecov.results import Results
from rulecov.transport import Attempt, Operation, UploadParts
from rulecov.v1.score_pb2 import ScoreRequest, ScoreResponse


class Scoring:
    """Gathers the replies to one batch. `options` is a request with all but the rules."""

    def __init__(self, batch: Batch, options: ScoreRequest, parts: UploadParts | None) -> None:
        self._batch = batch
        self._options = options
        self._parts = parts
        self._finished = np.zeros(len(batch), bool)
        self._counts = np.zeros((2, len(batch)), np.int64)
        self._bitsets = np.empty((2, len(batch)), object) if options.want_bitsets else None
        self.lengths = np.zeros(len(batch), np.int64)
        """Description lengths, if the options ask for them."""
        self._backends: set[str] = set()

    def run(self, operation: Operation) -> Results:
        self._batch.answer(operation, self._send)
        return Results(
            self._finished, self._counts, self._bitsets, frozenset(self._backends - {""})
        )

    def _send(self, attempt: Attempt, pending: Indices) -> Iterator[Indices]:
        request = ScoreRequest()
        request.CopyFrom(self._options)
        self._batch.write(request, pending)
        request.time_limit_micros = attempt.time_limit.micros_left()
        for reply in attempt.stream_on_dataset("Score", request, ScoreResponse, self._parts):
            rules = pending[np.asarray(reply.patterns, np.intp)]
            self._store(rules, reply)
            yield rules
            yield pending[np.asarray(reply.unfinished, np.intp)]

    def _store(self, rules: Indices, reply: ScoreResponse) -> None:
        self._finished[rules] = True
        self._counts[0, rules] = np.asarray(reply.positives, np.int64)
        self._counts[1, rules] = np.asarray(reply.negatives, np.int64)
        if self._options.want_lengths:
            self.lengths[rules] = np.asarray(reply.lengths, np.int64)
        self._backends.add(reply.backend)
        if self._bitsets is not None:
            bits = reply.bits
            bounds = itertools.pairwise(itertools.accumulate(reply.bit_lengths, initial=0))
            bitsets = np.array([bits[start:end] for start, end in bounds], object)
            self._bitsets[:, rules] = bitsets.reshape(-1, 2).T

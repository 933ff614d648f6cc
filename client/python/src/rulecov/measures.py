"""The Measure call: what rules predict on a knowledge graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from rulecov.batch import Indices
from rulecov.pieces import Batch
from rulecov.transport import Attempt, Operation, UploadParts
from rulecov.v1.measure_pb2 import MeasureRequest, MeasureResponse


class Measures(NamedTuple):
    """The measures of one rule. All are None unless `state` is "exact". A ratio over 0 is 0."""

    state: Literal["exact", "stopped", "unfinished"]
    """A stopped rule passed the cap; an unfinished one, the work budget or the time limit."""
    support: int | None = None
    body_size: int | None = None
    pca_body_size: int | None = None
    head_size: int | None = None

    @property
    def head_coverage(self) -> float | None:
        return self._support_over(self.head_size)

    @property
    def confidence(self) -> float | None:
        return self._support_over(self.body_size)

    @property
    def pca_confidence(self) -> float | None:
        return self._support_over(self.pca_body_size)

    def _support_over(self, size: int | None) -> float | None:
        return None if self.support is None or size is None else self.support / max(size, 1)


def measure(
    operation: Operation, batch: Batch, options: MeasureRequest, parts: UploadParts | None
) -> list[Measures]:
    """`options` is a request with all but the rules."""
    results = [Measures("unfinished")] * len(batch)

    def send(attempt: Attempt, pending: Indices) -> Iterator[Indices]:
        request = MeasureRequest()
        request.CopyFrom(options)
        batch.write(request, pending)
        request.time_limit_micros = attempt.time_limit.micros_left()
        for reply in attempt.stream_on_dataset("Measure", request, MeasureResponse, parts):
            exact, stopped, unfinished = (
                pending[np.asarray(each, np.intp)]
                for each in (reply.patterns, reply.stopped, reply.unfinished)
            )
            counts = reply.supports, reply.body_sizes, reply.pca_body_sizes, reply.head_sizes
            for rule, *row in zip(exact.tolist(), *counts, strict=True):
                results[rule] = Measures("exact", *row)
            for rule in stopped.tolist():
                results[rule] = Measures("stopped")
            yield from (exact, stopped, unfinished)

    batch.answer(operation, send)
    return results

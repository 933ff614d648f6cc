"""What rules predict on a knowledge graph."""

from __future__ import annotations

from typing import ClassVar, Literal, NamedTuple

from rulecov.display import RuleList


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


class MeasureList(RuleList[Measures]):
    _COLUMNS: ClassVar = {
        **dict.fromkeys(["rule", "state"], "string"),
        **dict.fromkeys(Measures._fields[1:], "UInt64"),
        **dict.fromkeys(["head_coverage", "confidence", "pca_confidence"], "Float64"),
    }

"""What can be asked of a dataset."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from rulecov import _core
from rulecov.batch import Rules, encode_rules
from rulecov.files import PathLike
from rulecov.measures import MeasureList, Measures
from rulecov.options import Limits, checked_bound, checked_budget, checked_seconds
from rulecov.questions import QuestionStream
from rulecov.ranking import INVALID_SEARCH, Order, Ranked, RankedList, encode_ranking
from rulecov.results import Results
from rulecov.search import Search, decode_search
from rulecov.upload import Examples, snapshot
from rulecov.v1 import data_pb2, search_pb2

if TYPE_CHECKING:
    from rulecov.client import Client


class Dataset:
    """Facts and examples that rules can be scored on."""

    def __init__(self, client: Client, handle: _core.Dataset) -> None:
        description = data_pb2.Dataset.FromString(handle.description())
        self.client = client
        self._handle = handle
        self.id = description.id
        """A hash of the content, the same on every server."""
        self.fact_count = description.fact_count
        self.memory_bytes = description.memory_bytes
        self.relations = {
            (each.name, each.arity): each.fact_count for each in description.relations
        }
        """The number of facts, by name and arity."""
        self.examples = {
            (each.name, each.arity): (each.positive_count, each.negative_count)
            for each in description.example_sets
        }
        """The numbers of positives and negatives, by head name and arity."""

    def __repr__(self) -> str:
        return (
            f"Dataset({self.id[:12]}, {self.fact_count} facts in {len(self.relations)} relations)"
        )

    def score(
        self,
        rules: Rules,
        *,
        bitsets: bool = False,
        positives: Examples = None,
        negatives: Examples = None,
        work_budget: float | None = None,
        time_limit: float | None = None,
        timeout: float | None = None,
    ) -> Results:
        """Counts the examples that each rule covers.

        Args:
            bitsets: Also return which examples those are.
            positives, negatives: Examples that take the place of the dataset's.
            work_budget: Work per rule, in about nanoseconds; a rule that needs more is unfinished.
            time_limit: Seconds after which the remaining rules are unfinished.
            timeout: Seconds after which the whole request fails.
        """
        limits = self._limits(work_budget, time_limit, timeout)
        has_examples = positives is not None or negatives is not None
        examples = snapshot({}, positives, negatives) if has_examples else None
        batch, texts = encode_rules(rules)
        cells, bits, backends = self._handle.score(batch, bool(bitsets), examples, limits)
        table = np.frombuffer(cells, np.int64).reshape(3, -1)
        return Results(
            table[0].astype(bool),
            table[1:],
            np.array(bits, object).reshape(2, -1) if bitsets else None,
            frozenset(backends),
            np.array(texts, object) if len(texts) else np.full(table.shape[1], None),
        )

    def top(
        self,
        rules: Rules,
        top: int = 10,
        *,
        rank: Order = "coverage",
        min_positives: int = 1,
        max_negatives: int | None = None,
        work_budget: float | None = None,
        timeout: float | None = None,
    ) -> RankedList:
        """Scores the rules, and returns the best as `search` ranks them. All must finish."""
        ranking = encode_ranking(top, rank, min_positives, max_negatives)
        limits = self._limits(work_budget, None, timeout)
        batch, texts = encode_rules(rules)
        found, positions = self._handle.top(batch, ranking.SerializeToString(), limits)
        best = zip(decode_search(found, []).rules, positions, strict=True)
        return RankedList(
            (Ranked._make((each.rank, position, *each[2:])) for each, position in best),
            [texts[position] for position in positions] if len(texts) else (),
        )

    def search(
        self,
        bias: PathLike | search_pb2.SearchSpace | None = None,
        *,
        max_body: int | None = None,
        max_vars: int | None = None,
        top: int = 10,
        rank: Order = "coverage",
        min_positives: int = 1,
        max_negatives: int | None = None,
        max_patterns: int | None = None,
        time_limit: float | None = 60,
        on_progress: Callable[[Search], object] | None = None,
        work_budget: float | None = None,
        timeout: float | None = None,
    ) -> Search:
        """Finds the best single rules.

        Args:
            bias: Popper's bias file, or a `SearchSpace`. Without one, it tries every relation.
            max_body, max_vars: Body atoms, and variables with the head's. The bias file's, or 6.
            rank: Most positives and then fewest negatives, or shortest description length.
            min_positives, max_negatives: Rules outside these limits are not ranked.
            max_patterns, time_limit: Either cuts the search short, and the answer says so.
            on_progress: Is given the best so far, about four times a second.
        """
        not_applied: list[str] = []
        if bias is not None and not isinstance(bias, search_pb2.SearchSpace):
            space, not_applied = _core.read_bias(bias)
            bias = search_pb2.SearchSpace.FromString(space)
        request = search_pb2.SearchRequest(
            space=bias,
            ranking=encode_ranking(top, rank, min_positives, max_negatives),
            max_patterns=checked_bound("max_patterns", max_patterns, INVALID_SEARCH),
        )
        bounds = search_pb2.SearchSpace(
            max_body=checked_bound("max_body", max_body, INVALID_SEARCH, bits=32),
            max_variables=checked_bound("max_vars", max_vars, INVALID_SEARCH, bits=32),
        )
        request.space.MergeFrom(bounds)
        answer = self._handle.search(
            request.SerializeToString(),
            lambda state: on_progress and on_progress(decode_search(state, not_applied)),
            self._limits(work_budget, time_limit, timeout),
        )
        return decode_search(answer, not_applied)

    def questions(self, aliases: Mapping[str, str] | None = None) -> QuestionStream:
        """A stream for small questions. `aliases` names relations, as {"neg_fact": "neg(f)"}."""
        stream = QuestionStream(self._handle, aliases or {})
        self.client.streams.add(stream)
        return stream

    def measure(
        self,
        rules: Rules,
        *,
        object_identity: bool = False,
        cap: int | None = None,
        work_budget: float | None = None,
        time_limit: float | None = None,
        timeout: float | None = None,
    ) -> MeasureList:
        """Counts what each rule predicts, with its head unbound. The limits are those of `score`.

        Args:
            object_identity: Variables differ from each other and from the rule's constants.
            cap: A rule with more predictions than this is stopped.
        """
        cap, limits = checked_bound("cap", cap), self._limits(work_budget, time_limit, timeout)
        batch, texts = encode_rules(rules)
        rows = self._handle.measure(batch, bool(object_identity), cap, limits)
        return MeasureList((Measures(*row) for row in rows), texts)

    def delete(self) -> None:
        """Frees it on each address. Scoring it again uploads it again."""
        self._handle.delete(self.client.timeout_or_default(None))

    def _limits(
        self, work_budget: float | None, time_limit: float | None, timeout: float | None
    ) -> Limits:
        return Limits(
            checked_budget(work_budget),
            checked_seconds("time_limit", time_limit),
            self.client.timeout_or_default(timeout),
            self.client.spread,
        )

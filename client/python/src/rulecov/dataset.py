"""What can be asked of a dataset."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from rulecov import errors
from rulecov.files import read_bias
from rulecov.grpc_channel import PathLike
from rulecov.in_process import InProcessChannel
from rulecov.measures import Measures, measure
from rulecov.options import checked_bound, checked_budget
from rulecov.pieces import Batch, Rules
from rulecov.questions import InProcessQuestionStream, QuestionStream
from rulecov.ranking import INVALID_SEARCH, Order, Ranked, best_of, encode_ranking
from rulecov.results import Results
from rulecov.scoring import Scoring
from rulecov.search import Search, search
from rulecov.transport import Attempt, UploadParts
from rulecov.upload import Examples, Snapshot
from rulecov.v1 import data_pb2, measure_pb2, score_pb2, search_pb2

if TYPE_CHECKING:
    from rulecov.client import Client


class Dataset:
    """Facts and examples that rules can be scored on."""

    def __init__(
        self, client: Client, description: data_pb2.Dataset, parts: UploadParts | None
    ) -> None:
        self.client = client
        self.parts = parts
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
        options = score_pb2.ScoreRequest(
            dataset_id=self.id, want_bitsets=bitsets, work_budget=checked_budget(work_budget)
        )
        if positives is not None or negatives is not None:
            options.examples.extend(Snapshot({}, positives, negatives).parts())
        scoring = Scoring(Batch(rules), options, self.parts)
        with self.client.operation(timeout, time_limit) as operation:
            return scoring.run(operation)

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
    ) -> list[Ranked]:
        """Scores the rules, and returns the best as `search` ranks them. All must finish."""
        ranking = encode_ranking(top, rank, min_positives, max_negatives)
        options = score_pb2.ScoreRequest(
            dataset_id=self.id, want_lengths=True, work_budget=checked_budget(work_budget)
        )
        scoring = Scoring(Batch(rules), options, self.parts)
        with self.client.operation(timeout) as operation:
            results = scoring.run(operation)
        if not results.finished.all():
            message = f"rule {results.finished.argmin()} cannot be ranked: raise work_budget"
            raise errors.UnfinishedError(message, "UNFINISHED")
        return best_of(np.stack([results.positives, results.negatives, scoring.lengths]), ranking)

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
        space, not_applied = (
            (bias, [])
            if bias is None or isinstance(bias, search_pb2.SearchSpace)
            else read_bias(bias)
        )
        request = search_pb2.SearchRequest(
            dataset_id=self.id,
            space=space,
            ranking=encode_ranking(top, rank, min_positives, max_negatives),
            max_patterns=checked_bound("max_patterns", max_patterns, INVALID_SEARCH),
            work_budget=checked_budget(work_budget),
        )
        bounds = search_pb2.SearchSpace(
            max_body=checked_bound("max_body", max_body, INVALID_SEARCH, bits=32),
            max_variables=checked_bound("max_vars", max_vars, INVALID_SEARCH, bits=32),
        )
        request.space.MergeFrom(bounds)
        with self.client.operation(timeout, time_limit) as operation:
            return search(operation, request, self.parts, not_applied, on_progress)

    def questions(self, aliases: Mapping[str, str] | None = None) -> QuestionStream:
        """A stream for small questions. `aliases` names relations, as {"neg_fact": "neg(f)"}."""
        transport = self.client.transport
        is_in_process = isinstance(transport.channels[0], InProcessChannel)
        stream = InProcessQuestionStream if is_in_process else QuestionStream
        return stream(transport, self.id, self.parts, aliases or {})

    def measure(
        self,
        rules: Rules,
        *,
        object_identity: bool = False,
        cap: int | None = None,
        work_budget: float | None = None,
        time_limit: float | None = None,
        timeout: float | None = None,
    ) -> list[Measures]:
        """Counts what each rule predicts, with its head unbound. The limits are those of `score`.

        Args:
            object_identity: Variables differ from each other and from the rule's constants.
            cap: A rule with more predictions than this is stopped.
        """
        options = measure_pb2.MeasureRequest(
            dataset_id=self.id,
            object_identity=object_identity,
            cap=checked_bound("cap", cap),
            work_budget=checked_budget(work_budget),
        )
        batch = Batch(rules)
        with self.client.operation(timeout, time_limit) as operation:
            return measure(operation, batch, options, self.parts)

    def delete(self) -> None:
        """Frees it on each address. Scoring it again uploads it again."""
        request = data_pb2.DeleteDatasetRequest(id=self.id)
        with self.client.operation() as operation:
            for channel in self.client.transport.channels:
                with contextlib.suppress(errors.NotFoundError):
                    Attempt(operation, channel).call(
                        "DeleteDataset", request, data_pb2.DeleteDatasetResponse
                    )

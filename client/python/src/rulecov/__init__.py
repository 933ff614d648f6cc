"""Tells rule learners which examples each rule covers. Start with `connect`."""

from rulecov import linkage  # noqa: F401
from rulecov.batch import FlatBatch
from rulecov.client import Client, Tls, connect
from rulecov.dataset import Dataset
from rulecov.errors import (
    DataError,
    DeadlineExceededError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    RulecovError,
    RuleError,
    UnauthenticatedError,
    UnavailableError,
    UnfinishedError,
)
from rulecov.files import read_graph_rules, read_rules
from rulecov.measures import Measures
from rulecov.questions import UNFINISHED, Question, QuestionStream
from rulecov.ranking import Merit, Ranked
from rulecov.results import Result, Results
from rulecov.search import FoundRule, Search
from rulecov.tensor import Tensor, mask
from rulecov.v1.search_pb2 import SearchSpace

__all__ = [
    "UNFINISHED",
    "Client",
    "DataError",
    "Dataset",
    "DeadlineExceededError",
    "FlatBatch",
    "FoundRule",
    "InvalidArgumentError",
    "Measures",
    "Merit",
    "NotFoundError",
    "Question",
    "QuestionStream",
    "Ranked",
    "ResourceExhaustedError",
    "Result",
    "Results",
    "RuleError",
    "RulecovError",
    "Search",
    "SearchSpace",
    "Tensor",
    "Tls",
    "UnauthenticatedError",
    "UnavailableError",
    "UnfinishedError",
    "connect",
    "mask",
    "read_graph_rules",
    "read_rules",
]

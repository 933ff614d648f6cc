"""Tells rule learners which examples each rule covers. Start with `connect`."""

from rulecov.batch import FlatBatch
from rulecov.client import Client, Dataset, connect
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
from rulecov.results import Result, Results
from rulecov.tensor import Tensor, mask
from rulecov.transport import Tls

__all__ = [
    "UNFINISHED",
    "Client",
    "DataError",
    "Dataset",
    "DeadlineExceededError",
    "FlatBatch",
    "InvalidArgumentError",
    "Measures",
    "NotFoundError",
    "Question",
    "QuestionStream",
    "ResourceExhaustedError",
    "Result",
    "Results",
    "RuleError",
    "RulecovError",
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

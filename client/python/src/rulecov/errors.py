"""Refusals, as exceptions."""

from __future__ import annotations

import grpc
from google.rpc import error_details_pb2, status_pb2


class RulecovError(Exception):
    """`reason` is a stable name such as "UNKNOWN_RELATION"."""

    def __init__(self, message: str, reason: str = "", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.retry_after = retry_after
        """Seconds after which the same request may succeed, if the server said so."""


class InvalidArgumentError(RulecovError, ValueError):
    """The request is wrong, and repeating it will not help."""


class DataError(InvalidArgumentError):
    """Facts or examples cannot be read."""


class RuleError(InvalidArgumentError):
    """One rule is wrong. `rule` is its index in the batch, and `atom` its body atom, from 0."""

    def __init__(self, cause: str, reason: str, rule: int, atom: int | None = None) -> None:
        super().__init__(cause, reason)
        self.args = (cause, reason, rule, atom)
        self.cause = cause
        self.rule = rule
        self.atom = atom

    def __str__(self) -> str:
        atom = "" if self.atom is None else f", atom {self.atom}"
        return f"rule {self.rule}{atom}: {self.cause}"


class NotFoundError(RulecovError):
    """The server lacks the dataset, and this client has no copy to upload."""


class ResourceExhaustedError(RulecovError):
    """The request is too large for the server, or the server stayed too busy."""


class UnavailableError(RulecovError):
    """No server could be started or reached."""


class UnauthenticatedError(RulecovError):
    """The token is missing or wrong."""


class DeadlineExceededError(RulecovError):
    """The call ran past its timeout."""


class UnfinishedError(RulecovError):
    """A count was asked of a rule that ran past its work budget or time limit."""


_TYPES: dict[grpc.StatusCode, type[RulecovError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: ResourceExhaustedError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.UNAUTHENTICATED: UnauthenticatedError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
}


def from_rpc_error(error: grpc.RpcError) -> RulecovError:
    info = error_details_pb2.ErrorInfo(reason=error.code().name)
    retry = error_details_pb2.RetryInfo()
    for entry in error.trailing_metadata() or ():
        if entry.key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(entry.value).details:
                detail.Unpack(info)
                detail.Unpack(retry)
    place = info.metadata
    if "pattern" in place:
        atom = int(place["atom"]) if "atom" in place else None
        return RuleError(place["cause"], info.reason, int(place["pattern"]), atom)
    delay = retry.retry_delay.ToMicroseconds() / 1e6 if retry.HasField("retry_delay") else None
    return _TYPES.get(error.code(), RulecovError)(
        error.details() or info.reason, info.reason, delay
    )

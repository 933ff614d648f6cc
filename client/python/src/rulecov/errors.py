"""Refusals, as exceptions."""

from __future__ import annotations

from typing import Any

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


_CODES = {code.value[0]: code for code in grpc.StatusCode}
_TYPES: dict[grpc.StatusCode, type[RulecovError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidArgumentError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: ResourceExhaustedError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.UNAUTHENTICATED: UnauthenticatedError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
}


def from_rpc_error(error: grpc.RpcError) -> RulecovError:
    return from_trailers(error.code().value[0], error.details(), error.trailing_metadata())


def from_trailers(code: int, message: str | None, trailers: Any) -> RulecovError:
    return _from_parts(code, message, dict(trailers or ()).get("grpc-status-details-bin", b""))


def from_status(encoded: bytes) -> RulecovError:
    status = status_pb2.Status.FromString(encoded)
    return _from_parts(status.code, status.message, encoded)


def _from_parts(number: int, message: str | None, encoded_status: bytes) -> RulecovError:
    code = _CODES.get(number, grpc.StatusCode.UNKNOWN)
    info = error_details_pb2.ErrorInfo(reason=code.name)
    retry = error_details_pb2.RetryInfo()
    for detail in status_pb2.Status.FromString(encoded_status).details:
        detail.Unpack(info)
        detail.Unpack(retry)
    place = info.metadata
    if "pattern" in place:
        atom = int(place["atom"]) if "atom" in place else None
        return RuleError(place["cause"], info.reason, int(place["pattern"]), atom)
    delay = retry.retry_delay.ToMicroseconds() / 1e6 if retry.HasField("retry_delay") else None
    return _TYPES.get(code, RulecovError)(message or info.reason, info.reason, delay)

"""Refusals, as exceptions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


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


# By reason, or else by gRPC's code.
_TYPES: dict[str, type[RulecovError]] = {
    "INVALID_VALUE": DataError,
    "UNFINISHED": UnfinishedError,
    "INVALID_ARGUMENT": InvalidArgumentError,
    "NOT_FOUND": NotFoundError,
    "RESOURCE_EXHAUSTED": ResourceExhaustedError,
    "UNAVAILABLE": UnavailableError,
    "UNAUTHENTICATED": UnauthenticatedError,
    "DEADLINE_EXCEEDED": DeadlineExceededError,
}


def from_status(
    code: str,
    message: str,
    reason: str,
    retry_after: float | None,
    cause: str,
    rule: int | None,
    atom: int | None,
) -> RulecovError:
    """The C++ module raises what this returns."""
    if rule is not None:
        return RuleError(cause, reason, rule, atom)
    kind = _TYPES.get(reason) or _TYPES.get(code, RulecovError)
    return kind(message or reason, reason, retry_after)


@contextmanager
def as_data_error(place: str = "") -> Iterator[None]:
    """Blames the data, at `place`, for whatever is wrong with a request."""
    try:
        yield
    except InvalidArgumentError as error:
        if error.reason == "INVALID_ARGUMENT":  # A wrong address, which the first request finds.
            raise
        raise DataError(f"{place}: {error}" if place else str(error), error.reason) from None

"""Deadlines, cancellation and retries: what every kind of call shares."""

from __future__ import annotations

import itertools
import math
import queue
import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from rulecov import errors
from rulecov.grpc_channel import GrpcChannel
from rulecov.in_process import InProcessChannel, RelayedCall
from rulecov.local import LocalServer
from rulecov.open_call import OpenCall
from rulecov.options import checked_seconds
from rulecov.v1 import data_pb2, service_pb2

T = TypeVar("T")
Reply = TypeVar("Reply", bound=Message)
Channel = GrpcChannel | InProcessChannel
UploadParts = Callable[[], Iterable[data_pb2.UploadPart]]

_FIRST_DELAY = 0.02
_LONGEST_DELAY = 1.0
# A wrong address or certificate should not take as long to report as a restart may.
_FIRST_CONTACT_SECONDS = 3.0
# gRPC takes a deadline that overflows for one that has passed.
_ENDLESS_SECONDS = 1e9
_SERVICE = "/rulecov.v1.RuleCoverage/"


class Transport:
    """One channel per address. Any number of threads may use it."""

    def __init__(
        self,
        channels: Sequence[Channel],
        retry_for: float,
        spread: int,
        server: LocalServer | None = None,
    ) -> None:
        self.channels = channels
        self.retry_for = retry_for
        self.spread = spread
        """The number of calls over which one batch is spread."""
        self.server = server
        self.has_answered = False
        self.is_closed = False
        self.turns = itertools.count(random.randrange(len(channels)))
        self.limits: service_pb2.ServerInfo.Limits | None = None

    def close(self) -> None:
        self.is_closed = True
        for channel in self.channels:
            channel.close()
        if self.server:
            self.server.close()


class TimeLimit:
    """Seconds from now, which all the calls of a request share. None or infinity is no limit."""

    def __init__(self, seconds: float | None) -> None:
        self._end = time.monotonic() + checked_seconds("time_limit", seconds)

    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def micros_left(self) -> int:
        """As a request's `time_limit_micros`, where 0 is no limit."""
        micros = self.seconds_left() * 1e6
        return 0 if micros >= 2**63 else int(max(micros, 1))


class OutOfTimeError(Exception):
    """The time limit passed while the server was busy. What it has not answered is unfinished."""


class Operation:
    """One request of the user's: any number of calls under one deadline.

    Leaving its `with` block, by Ctrl-C too, cancels the calls that still run.
    """

    def __init__(
        self, transport: Transport, timeout: float | None, time_limit: TimeLimit | None = None
    ) -> None:
        if transport.is_closed:
            raise errors.RulecovError("the client is closed", "CLOSED")
        self.transport = transport
        self.time_limit = time_limit or TimeLimit(None)
        self._deadline = None
        if (seconds := checked_seconds("timeout", timeout)) < _ENDLESS_SECONDS:
            self._deadline = time.monotonic() + seconds
        self._cancelled = threading.Event()
        self._calls: set[Any] = set()

    def __enter__(self) -> Operation:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        self._cancelled.set()
        for call in self._calls.copy():
            call.cancel()

    def seconds_left(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def limits(self) -> service_pb2.ServerInfo.Limits:
        if self.transport.limits is None:
            request = service_pb2.GetServerInfoRequest()
            self.transport.limits = self.ask(
                "GetServerInfo", request, service_pb2.ServerInfo
            ).limits
        return self.transport.limits

    def ask(self, method: str, request: Message, reply_type: type[Reply]) -> Reply:
        """Calls a method that has one request and one reply."""
        return self.retry(lambda attempt: attempt.call(method, request, reply_type))

    def retry(self, work: Callable[[Attempt], T]) -> T:
        """Runs `work` on one channel after another, until it succeeds or is refused for good.

        Raises `OutOfTimeError` if the operation has a time limit, and a busy server outlasts it.
        """
        channels = self.transport.channels
        turn = next(self.transport.turns)
        failing_since = 0.0
        failures = 0
        busy: dict[Channel, bool] = {}
        while True:
            channel = channels[turn % len(channels)]
            attempt = Attempt(self, channel)
            try:
                return work(attempt)
            except errors.RulecovError as error:
                if failures == 0 or attempt.has_replied:
                    failing_since, failures = time.monotonic(), 0
                busy[channel] = isinstance(error, errors.ResourceExhaustedError)
                turn += 1
                failures += 1
                if failures >= len(channels) or not _is_transient(error):
                    self._back_off(
                        error, failures // len(channels), failing_since, any(busy.values())
                    )

    def run_all(self, work: Callable[[T], None], pieces: Sequence[T]) -> None:
        """Runs `work` on each piece, as many at once as the batch is spread over."""
        if len(pieces) == 1 or self.transport.spread == 1:
            for piece in pieces:
                work(piece)
            return
        with ThreadPoolExecutor(self.transport.spread) as pool:
            try:
                for future in as_completed([pool.submit(work, piece) for piece in pieces]):
                    future.result()
            except BaseException:
                self.cancel()  # Or the pool would wait for the other calls.
                raise

    def _back_off(
        self, error: errors.RulecovError, rounds: int, failing_since: float, is_busy: bool
    ) -> None:
        transport = self.transport
        if not _is_transient(error) or transport.is_closed:
            raise error
        if transport.server:
            transport.server.check_running()
        patience = transport.retry_for
        if not transport.has_answered and error.retry_after is None:
            patience = min(patience, _FIRST_CONTACT_SECONDS)
        # A server that cannot be reached is an error, whatever the time limit.
        until_limit = self.time_limit.seconds_left() if is_busy else math.inf
        if until_limit > 0 and time.monotonic() - failing_since >= patience:
            raise error
        delay = min(_FIRST_DELAY * 2 ** min(rounds, 10), _LONGEST_DELAY) * random.uniform(0.5, 1)
        delay = min(max(delay, error.retry_after or 0), until_limit)
        if (left := self.seconds_left()) is not None and left <= delay:
            message = f"the timeout leaves no time to try again after: {error}"
            raise errors.DeadlineExceededError(message, "DEADLINE_EXCEEDED") from error
        if self._cancelled.wait(delay):
            raise error
        if delay == until_limit:
            raise OutOfTimeError from error


def _is_transient(error: errors.RulecovError) -> bool:
    return isinstance(error, errors.UnavailableError) or error.retry_after is not None


class Attempt:
    """Calls on one channel, on behalf of an operation."""

    def __init__(self, operation: Operation, channel: Channel) -> None:
        self._operation = operation
        self._channel = channel
        self.time_limit = operation.time_limit
        self.has_replied = False

    def call(
        self, method: str, sent: Message | Iterator[Message], reply_type: type[Reply]
    ) -> Reply:
        (reply,) = self.stream(method, sent, reply_type)
        return reply

    def stream(
        self, method: str, sent: Message | Iterator[Message], reply_type: type[Reply]
    ) -> Iterator[Reply]:
        """Sends one message or many, and yields the replies. Abandoning it cancels the call."""
        operation = self._operation
        call = self._channel.start(_SERVICE + method, sent, reply_type, operation.seconds_left())
        operation._calls.add(call)
        try:
            if operation._cancelled.is_set():
                call.cancel()
            for reply in call:
                operation.transport.has_answered = True
                self.has_replied |= not getattr(reply, "dataset_needed", False)
                yield reply
        except grpc.RpcError as error:
            raise errors.from_rpc_error(error) from None
        finally:
            call.cancel()
            operation._calls.discard(call)

    def open(self, method: str) -> OpenCall | RelayedCall:
        """Starts a call that outlives the operation, and has no deadline."""
        return self._channel.open(_SERVICE + method)

    def stream_on_dataset(
        self, method: str, request: Any, reply_type: type[Reply], parts: UploadParts | None
    ) -> Iterator[Reply]:
        """Sends a request that names a dataset, and uploads `parts` if the server lacks it.

        The request needs the fields `can_upload` and `upload`, and the reply `dataset_needed`.
        """
        try:
            yield from self.stream(method, request, reply_type)
            return
        except errors.NotFoundError:
            if parts is None:
                raise
        # Only an upload on the same call is sure to reach the replica that lacks the dataset.
        request.can_upload = True
        is_needed: queue.SimpleQueue[bool] = queue.SimpleQueue()

        def messages() -> Iterator[Message]:
            yield request
            if is_needed.get():
                yield from (type(request)(upload=part) for part in parts())

        try:
            for reply in self.stream(method, messages(), reply_type):
                is_needed.put(asks := getattr(reply, "dataset_needed", False))
                if not asks:
                    yield reply
        finally:
            is_needed.put(False)

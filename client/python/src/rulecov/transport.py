"""Channels, deadlines, cancellation and retries: what every kind of call shares."""

from __future__ import annotations

import ipaddress
import itertools
import math
import os
import queue
import random
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from rulecov import errors
from rulecov.local import LocalServer
from rulecov.open_call import OpenCall
from rulecov.v1 import data_pb2, service_pb2

T = TypeVar("T")
Reply = TypeVar("Reply", bound=Message)
PathLike = str | os.PathLike[str]
Options = list[tuple[str, int | str]]
UploadParts = Callable[[], Iterable[data_pb2.UploadPart]]

_FIRST_DELAY = 0.02
_LONGEST_DELAY = 1.0
# A wrong address or certificate should not take as long to report as a restart may.
_FIRST_CONTACT_SECONDS = 3.0
_CHANNEL_OPTIONS: Options = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own retries would keep a copy of every message sent.
    ("grpc.enable_retries", 0),
    # Otherwise each call starts a thread to receive its replies.
    ("SingleThreadedUnaryStream", 1),
]


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca` the system's roots are used; `cert` and `key` are for mutual TLS."""

    ca: PathLike | None = None
    cert: PathLike | None = None
    key: PathLike | None = None
    server_name: str | None = None

    def open_channel(self, address: str, options: Options) -> grpc.Channel:
        if (self.cert is None) != (self.key is None):
            raise errors.InvalidArgumentError("mutual TLS needs both cert and key")
        files = [path and Path(path).read_bytes() for path in (self.ca, self.key, self.cert)]
        credentials = grpc.ssl_channel_credentials(*(file or None for file in files))
        name = [("grpc.ssl_target_name_override", self.server_name)] if self.server_name else []
        return grpc.secure_channel(address, credentials, [*options, *name])


def _resolve(address: str) -> set[str]:
    """The hosts behind a name, in one address family. gRPC looks it up for itself too."""
    if address.startswith("unix:"):
        return set()
    host = address.removeprefix("dns:///").rsplit(":", 1)[0].strip("[]")
    try:
        found = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return set()  # The first call reports it.
    return {str(place[0]) for family, *_, place in found if family == found[0][0]}


class Transport:
    """One channel per address. Any number of threads may use it."""

    def __init__(
        self,
        addresses: Sequence[str],
        tls: Tls | None,
        token: str | None,
        retry_for: float,
        spread: int | None,
        server: LocalServer | None,
    ) -> None:
        self.channels: list[grpc.Channel] = []
        replicas = 0
        for address in addresses:
            hosts = _resolve(address)
            is_local = bool(hosts) and all(ipaddress.ip_address(host).is_loopback for host in hosts)
            replicas += max(len(hosts), 1)
            options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local))]
            open_channel = tls.open_channel if tls else grpc.insecure_channel
            self.channels.append(open_channel(address, options))
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self.retry_for = retry_for
        self.spread = spread or replicas
        """The number of calls over which one batch is spread."""
        self.server = server
        self.has_answered = False
        self.is_closed = False
        self.turns = itertools.count(random.randrange(len(addresses)))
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
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def micros_left(self) -> int:
        """As a request's `time_limit_micros`, where 0 is no limit."""
        micros = (self._end - time.monotonic()) * 1e6
        return 0 if micros >= 2**63 else int(max(micros, 1))


class Operation:
    """One request of the user's: any number of calls under one deadline.

    Leaving its `with` block, by Ctrl-C too, cancels the calls that still run.
    """

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        if transport.is_closed:
            raise errors.RulecovError("the client is closed", "CLOSED")
        self.transport = transport
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._cancelled = threading.Event()
        self._calls: set[grpc.Call] = set()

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
        """Runs `work` on one channel after another, until it succeeds or is refused for good."""
        channels = self.transport.channels
        turn = next(self.transport.turns)
        failing_since = 0.0
        failures = 0
        while True:
            attempt = Attempt(self, channels[turn % len(channels)])
            try:
                return work(attempt)
            except errors.RulecovError as error:
                if failures == 0 or attempt.has_replied:
                    failing_since, failures = time.monotonic(), 0
                turn += 1
                failures += 1
                if failures >= len(channels) or not _is_transient(error):
                    self._back_off(error, failures // len(channels), failing_since)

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

    def _back_off(self, error: errors.RulecovError, rounds: int, failing_since: float) -> None:
        transport = self.transport
        if not _is_transient(error) or transport.is_closed:
            raise error
        if transport.server:
            transport.server.check_running()
        patience = transport.retry_for
        if not transport.has_answered and error.retry_after is None:
            patience = min(patience, _FIRST_CONTACT_SECONDS)
        if time.monotonic() - failing_since >= patience:
            raise error
        delay = min(_FIRST_DELAY * 2 ** min(rounds, 10), _LONGEST_DELAY) * random.uniform(0.5, 1)
        delay = max(delay, error.retry_after or 0)
        if (left := self.seconds_left()) is not None and left <= delay:
            message = f"the timeout leaves no time to try again after: {error}"
            raise errors.DeadlineExceededError(message, "DEADLINE_EXCEEDED") from error
        if self._cancelled.wait(delay):
            raise error


def _is_transient(error: errors.RulecovError) -> bool:
    return isinstance(error, errors.UnavailableError) or error.retry_after is not None


class Attempt:
    """Calls on one channel, on behalf of an operation."""

    def __init__(self, operation: Operation, channel: grpc.Channel) -> None:
        self._operation = operation
        self._channel = channel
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
        # A single message needs no thread to send it.
        bind: Any = (
            self._channel.unary_stream if isinstance(sent, Message) else self._channel.stream_stream
        )
        start = bind(f"/rulecov.v1.RuleCoverage/{method}", _serialize, reply_type.FromString)
        call = start(sent, timeout=operation.seconds_left(), metadata=operation.transport.metadata)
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

    def open(self, method: str) -> OpenCall:
        """Starts a call that outlives the operation, and has no deadline."""
        metadata = self._operation.transport.metadata
        return OpenCall(self._channel, f"/rulecov.v1.RuleCoverage/{method}", metadata)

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


def _serialize(message: Message) -> bytes:
    return message.SerializeToString()

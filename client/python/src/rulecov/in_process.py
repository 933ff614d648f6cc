"""The service inside this process, behind the methods of a gRPC channel."""

from __future__ import annotations

import ctypes
import math
import os
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from google.protobuf.message import Message

from rulecov import errors, library

Reply = TypeVar("Reply", bound=Message)

# Signals and cancellations are noticed this often.
_POLL_SECONDS = 0.02


class _Handle:
    """Frees an object of the library once nothing can use it any more."""

    def __init__(self, address: int, free: Callable[[int], None]) -> None:
        self.address = address
        self.free = weakref.finalize(self, _free_if_ours, free, address, os.getpid())
        self.free.atexit = False  # A daemon thread may still use it.


def _free_if_ours(free: Callable[[int], None], address: int, owner: int) -> None:
    # A forked child would wait for threads that it does not have.
    if os.getpid() == owner:
        free(address)


class InProcessChannel:
    def __init__(self, flags: Sequence[str]) -> None:
        self.library = library.load()
        error = library.Bytes()
        arguments = (ctypes.c_char_p * len(flags))(*map(os.fsencode, flags))
        address = self.library.RulecovStartService(arguments, len(flags), error)
        if not address:
            refusal = errors.from_status(error.copy())
            if isinstance(refusal, errors.InvalidArgumentError):
                raise refusal
            raise errors.UnavailableError(str(refusal), refusal.reason)
        self._service: _Handle | None = _Handle(address, self.library.RulecovReleaseService)

    def close(self) -> None:
        self._service = None

    def service(self) -> _Handle:
        if (service := self._service) is None:
            raise errors.RulecovError("the client is closed", "CLOSED")
        return service

    def ask_briefly(self, request: bytes) -> bytes | None:
        """Answers an AskRequest on this thread, unless it is refused or takes long."""
        service = self.service()
        reply = self.library.RulecovAskBriefly(service.address, request, len(request))
        return reply.copy() if reply.data else None

    def start(
        self,
        path: str,
        sent: Message | Iterator[Message],
        reply_type: type[Reply],
        timeout: float | None,
    ) -> Replies[Reply]:
        return Replies(RelayedCall(self, path, timeout), sent, reply_type)

    def open(self, path: str) -> RelayedCall:
        return RelayedCall(self, path, None)


class RelayedCall:
    """A call on a thread of the library's. It has the methods of an `OpenCall`."""

    def __init__(self, channel: InProcessChannel, path: str, timeout: float | None) -> None:
        self._channel = channel
        self._library = channel.library
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        service = channel.service()
        address = self._library.RulecovStartCall(service.address, path.encode())
        if not address:
            raise errors.RulecovError(f"rulecov's library has no {path}", "UNIMPLEMENTED")
        self._call = _Handle(address, self._library.RulecovEndCall)
        self.received = library.Bytes()
        self.is_cancelled = False
        """Any thread may set it."""

    def send(self, message: bytes) -> None:
        self._expect(library.WANTS_REQUEST)
        self.offer(message)

    def exchange(self, message: bytes) -> bytes:
        self.send(message)
        self._expect(library.RESPONSE)
        return self.received.copy()

    def finish(self) -> None:
        self._call.free()

    def offer(self, message: bytes | None) -> None:
        """Sends without waiting. None says that no more will come."""
        self._library.RulecovSend(self._call.address, message, len(message or b""))

    def wait(self) -> int:
        """Returns the next event. If it raises, the call is finished."""
        try:
            while True:
                self._channel.service()
                if self.is_cancelled:
                    raise errors.RulecovError("the call was cancelled", "CANCELLED")
                if (left := self._deadline - time.monotonic()) <= 0:
                    raise errors.DeadlineExceededError("Deadline Exceeded", "DEADLINE_EXCEEDED")
                seconds = min(left, _POLL_SECONDS)
                event: int = self._library.RulecovWait(self._call.address, seconds, self.received)
                if event == library.FAILED:
                    raise errors.from_status(self.received.copy())
                if event != library.STILL_WORKING:
                    return event
        except BaseException:
            self.finish()
            raise

    def _expect(self, event: int) -> None:
        if self.wait() != event:
            raise errors.UnavailableError("the service ended the stream", "ENDED")


class Replies(Generic[Reply]):
    """Sends requests as the service wants them, and yields its replies."""

    def __init__(
        self, call: RelayedCall, sent: Message | Iterator[Message], reply_type: type[Reply]
    ) -> None:
        self._call = call
        self._reply_type = reply_type
        if isinstance(sent, Message):
            call.offer(sent.SerializeToString())
            sent = iter(())
        self._requests = (message.SerializeToString() for message in sent)

    def __iter__(self) -> Iterator[Reply]:
        try:
            while (event := self._call.wait()) != library.SUCCEEDED:
                if event == library.RESPONSE:
                    yield self._reply_type.FromString(self._call.received.copy())
                else:
                    self._call.offer(next(self._requests, None))
        finally:
            self._call.finish()

    def cancel(self) -> None:
        self._call.is_cancelled = True

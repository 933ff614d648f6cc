"""A bidirectional call that runs on its caller's thread.

grpcio's own bidirectional calls pass each message through two more threads, which costs four times
the CPU of the round trip itself. So this uses the layer below, as its blocking unary calls do. That
layer is not a public interface, and no other file touches it.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from rulecov import errors

_core: Any = import_module("grpc._cython.cygrpc")
_NO_FLAGS = 0


class OpenCall:
    """Each method blocks, and raises a `RulecovError` once the call has ended."""

    def __init__(self, channel: Any, path: str, metadata: Sequence[tuple[str, str]]) -> None:
        self._status = _core.ReceiveStatusOnClientOperation(_NO_FLAGS)
        batches = [
            ([_core.SendInitialMetadataOperation(metadata, _NO_FLAGS)], None),
            ([_core.ReceiveInitialMetadataOperation(_NO_FLAGS)], None),
            ([self._status], None),
        ]
        self._pending = 0  # Batches whose event has not been taken.
        self._call = channel._channel.segregated_call(
            _NO_FLAGS, path.encode(), None, None, metadata, None, batches
        )
        self._pending = len(batches)

    def __del__(self) -> None:
        self.cancel()

    def send(self, message: bytes) -> None:
        if not self._run(_core.SendMessageOperation(message, _NO_FLAGS)):
            raise self._error()

    def exchange(self, message: bytes) -> bytes:
        """Sends a message, and returns the next that arrives."""
        receive = _core.ReceiveMessageOperation(_NO_FLAGS)
        if not self._run(_core.SendMessageOperation(message, _NO_FLAGS), receive):
            raise self._error()
        reply: bytes | None = receive.message()
        if reply is None:
            raise self._error()
        return reply

    def finish(self) -> None:
        """Tells the server that nothing more will come, and waits for it to end the call."""
        self._run(_core.SendCloseFromClientOperation(_NO_FLAGS))
        self._drain()

    def cancel(self) -> None:
        if self._pending:
            self._call.cancel(_core.StatusCode.cancelled, "the call was cancelled")
            self._drain()

    def _run(self, *operations: Any) -> bool:
        if not self._call.operate(operations, operations):
            return False
        self._pending += 1
        while (event := self._next_event()).tag is not operations:
            pass
        return bool(event.success)

    def _next_event(self) -> Any:
        # If waiting is interrupted, gRPC drops the call and its events.
        pending, self._pending = self._pending, 0
        event = self._call.next_event()
        self._pending = pending - 1
        return event

    def _drain(self) -> None:
        while self._pending:
            self._next_event()

    def _error(self) -> errors.RulecovError:
        self._drain()
        if self._status.code() == _core.StatusCode.ok:
            return errors.UnavailableError("the server ended the stream", "ENDED")
        status = self._status
        return errors.from_trailers(status.code(), status.details(), status.trailing_metadata())

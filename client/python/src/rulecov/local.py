"""A private server, which ends with its client."""

from __future__ import annotations

import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from rulecov.errors import UnavailableError

_EXIT_SECONDS = 2
_LOG_TAIL_BYTES = 1000
_PROGRAM = Path(__file__).parent / "bin" / "rulecov-server"


class LocalServer:
    """Listens on a socket that only this user can reach.

    It exits when its standard input closes, which the kernel does however this process ends. Once
    it listens, neither its socket nor its log has a name, so SIGKILL leaves no file behind.
    """

    def __init__(self, flags: Sequence[str]) -> None:
        if not _PROGRAM.exists():
            raise UnavailableError(f"this installation lacks {_PROGRAM}", "NO_PROGRAM")
        kept = ExitStack()
        self.close = weakref.finalize(self, kept.close)
        try:
            self._start(flags, kept)
        except BaseException:
            self.close()
            raise

    def _start(self, flags: Sequence[str], kept: ExitStack) -> None:
        with ExitStack() as starting:
            self._log = kept.enter_context(tempfile.TemporaryFile())
            path = starting.enter_context(tempfile.TemporaryDirectory(prefix="rulecov-"))
            folder = _hold(path, starting)
            # A socket's path holds about a hundred bytes, which TMPDIR may exceed.
            socket = f"/proc/self/fd/{folder}/socket"
            self._process = subprocess.Popen(
                [_PROGRAM, "--listen", f"unix:{socket}", "--exit-with-stdin", *flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                pass_fds=[folder],
                # Huge pages take a fifth off a large upload.
                env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ},
                # Ctrl-C at a terminal cancels a call, and leaves the server for the next one.
                start_new_session=True,
            )
            kept.callback(_stop, self._process)
            _SERVERS.add(self)
            assert self._process.stdout is not None
            if not self._process.stdout.readline():
                self._process.wait()
                self.check_running()
            # Linux lets only this user's processes follow such a link.
            self.address = f"unix:{Path('/proc/self/fd').resolve()}/{_hold(socket, kept)}"

    @property
    def pid(self) -> int:
        return self._process.pid

    def check_running(self) -> None:
        if (status := self._process.poll()) is not None:
            file = self._log.fileno()  # Threads share its position, so they must not seek.
            tail = os.pread(file, _LOG_TAIL_BYTES, max(os.fstat(file).st_size - _LOG_TAIL_BYTES, 0))
            log = tail.decode(errors="replace").strip()
            raise UnavailableError(f"rulecov-server ended with status {status}: {log}", "ENDED")

    def _disown(self) -> None:
        self.close.detach()
        assert self._process.stdin is not None
        self._process.stdin.close()


def _hold(path: str, stack: ExitStack) -> int:
    """A descriptor through which the file can be reached even after it is removed."""
    descriptor = os.open(path, os.O_PATH)
    stack.callback(os.close, descriptor)
    return descriptor


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()


def _disown_all() -> None:
    """A forked child must neither stop its parent's servers nor keep them alive."""
    for server in _SERVERS:
        server._disown()


_SERVERS: weakref.WeakSet[LocalServer] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)

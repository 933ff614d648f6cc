"""A private server, started from PATH."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

from rulecov.errors import UnavailableError

_EXIT_SECONDS = 2
# A socket's path holds about a hundred bytes.
_MAX_FOLDER_BYTES = 70


def find_program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise UnavailableError(f"{name} is not on PATH: install it, or add build/bin", "NO_PROGRAM")
    return path


class LocalServer:
    """Listens in a folder that only this user can enter.

    It exits when its standard input closes, which the kernel does however this process ends.
    """

    def __init__(self, flags: Sequence[str]) -> None:
        program = find_program("rulecov-server")
        fits = len(os.fsencode(tempfile.gettempdir())) <= _MAX_FOLDER_BYTES
        folder = Path(tempfile.mkdtemp(prefix="rulecov-", dir=None if fits else "/tmp"))
        self.address = f"unix:{folder / 'socket'}"
        self._log = folder / "log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [program, "--listen", self.address, "--exit-with-stdin", *flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # Huge pages take a fifth off a large upload.
                env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ},
                # Ctrl-C at a terminal cancels a call, and leaves the server for the next one.
                start_new_session=True,
            )
        self.close = weakref.finalize(self, _stop, self._process, folder)
        _SERVERS.add(self)
        try:
            assert self._process.stdout is not None
            if not self._process.stdout.readline():
                self._process.wait()
                self.check_running()
        except BaseException:
            self.close()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    def check_running(self) -> None:
        if (status := self._process.poll()) is not None:
            log = self._log.read_text(errors="replace")[-1000:].strip()
            raise UnavailableError(f"rulecov-server ended with status {status}: {log}", "ENDED")

    def _disown(self) -> None:
        self.close.detach()
        assert self._process.stdin is not None
        self._process.stdin.close()


def _stop(process: subprocess.Popen[bytes], folder: Path) -> None:
    try:
        process.communicate(timeout=_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()
    shutil.rmtree(folder, ignore_errors=True)


def _disown_all() -> None:
    """A forked child must neither stop its parent's servers nor keep them alive."""
    for server in _SERVERS:
        server._disown()


_SERVERS: weakref.WeakSet[LocalServer] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)

"""Task files, read by `rulecov pack` so that they mean the same here as on the command line."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Sequence

from rulecov.batch import FlatBatch
from rulecov.errors import DataError, InvalidArgumentError
from rulecov.grpc_channel import PathLike
from rulecov.local import find_program
from rulecov.v1.data_pb2 import UploadPart
from rulecov.v1.score_pb2 import ScoreRequest
from rulecov.v1.search_pb2 import SearchSpace

Paths = PathLike | Sequence[PathLike]


def read_rules(path: PathLike) -> FlatBatch:
    """Reads a file of Prolog rules."""
    return _read_batch("--rules", path)


def read_graph_rules(path: PathLike) -> FlatBatch:
    """Reads AMIE's output, an AnyBURL rule file, or Prolog rules whose constants are entities."""
    return _read_batch("--graph-rules", path)


def read_triples(paths: Paths) -> list[UploadPart]:
    return list(map(UploadPart.FromString, _pack(_flags("--triples", paths), DataError)))


def read_bias(path: PathLike) -> tuple[SearchSpace, list[str]]:
    """Returns the space that a bias file declares, and its statements that are not applied."""
    space, statements = _pack(_flags("--bias", path), InvalidArgumentError)
    return SearchSpace.FromString(space), list(ScoreRequest.FromString(statements).rules)


def _read_batch(flag: str, path: PathLike) -> FlatBatch:
    (message,) = _pack(_flags(flag, path), InvalidArgumentError)
    request = ScoreRequest.FromString(message)
    return FlatBatch.from_message(request.batch, list(request.rules))


def read_task(
    facts: Paths, examples: Paths, header: bool | None, separator: str | None
) -> list[UploadPart]:
    flags = _flags("--facts", facts) + _flags("--examples", examples)
    if header is not None:
        flags.append("--header" if header else "--no-header")
    if separator is not None:
        flags += ["--separator", separator]
    return list(map(UploadPart.FromString, _pack(flags, DataError)))


def _flags(flag: str, paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [f"{flag}={os.fspath(path)}" for path in several]


def _pack(flags: list[str], refusal: type[InvalidArgumentError]) -> Iterator[bytes]:
    """Yields the messages that the command writes, each after its size as a u64."""
    command = [find_program("rulecov"), "pack", *flags]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        cause = done.stderr.decode(errors="replace").strip()
        raise refusal(
            cause or f"rulecov pack ended with status {done.returncode}", "UNREADABLE_FILE"
        )
    end = 0
    while end < len(done.stdout):
        start = end + 8
        end = start + int.from_bytes(done.stdout[end:start], "little")
        yield done.stdout[start:end]

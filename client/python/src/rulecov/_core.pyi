"""The C++ client, from client/python/binding. A `bytes` is an encoded message of the API."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rulecov.options import Limits

_Path: TypeAlias = str | PathLike[str]
_Rules: TypeAlias = bytes | Sequence[str]

class Source:
    """What an upload sends."""

    def code(self, values: list[Any], /) -> bytearray:
        """Numbers integers and strings, as u32, in order of first appearance."""

    def add_tensor(self, heads: Sequence[bytes], buffers: Sequence[NDArray[np.uint8]], /) -> None:
        """Takes `UploadPart`s and the buffers that follow them, which it keeps without a copy."""

class Connection:
    @staticmethod
    def to_server(
        address: str,
        token: str,
        tls: bool,
        ca_path: bytes,
        cert_path: bytes,
        key_path: bytes,
        server_name: str,
        retry_for: float,
        check_server: Callable[[], None] | None,
        /,
    ) -> Connection: ...
    @staticmethod
    def in_process(flags: Sequence[str], retry_for: float, /) -> Connection: ...
    def close(self) -> None: ...
    def upload(self, source: Source, timeout: float, /) -> Dataset: ...
    def dataset(self, id: str, timeout: float, /) -> Dataset: ...
    def datasets(self, timeout: float, /) -> list[bytes]: ...
    def info(self, timeout: float, /) -> bytes: ...
    def describe_layout(self, request: bytes, timeout: float, /) -> bytes: ...

class Dataset:
    def description(self) -> bytes: ...
    def score(
        self, rules: _Rules, bitsets: bool, examples: Source | None, limits: Limits, /
    ) -> tuple[bytearray, list[bytes], list[str]]:
        """Finished, positives and negatives, as i64[3, rules]; bitsets as [2, rules]; back ends."""

    def top(self, rules: _Rules, ranking: bytes, limits: Limits, /) -> tuple[bytes, list[int]]:
        """A `SearchResponse` whose rules have no text, and their positions."""

    def measure(
        self, rules: _Rules, object_identity: bool, cap: int | None, limits: Limits, /
    ) -> list[tuple[Any, ...]]: ...
    def search(
        self, request: bytes, on_progress: Callable[[bytes], object], limits: Limits, /
    ) -> bytes: ...
    def delete(self, timeout: float, /) -> None: ...

class Questions:
    """A stream, which ends when it is dropped. One thread at a time may use it."""

    def __init__(self, dataset: Dataset, aliases: Mapping[str, str], /) -> None: ...
    def ask(self, request: bytes, /) -> bytes: ...

def encode_values(values: list[Any], /) -> bytes: ...
def decode_values(message: bytes, /) -> list[Any]: ...
def read_data(
    facts: Sequence[_Path],
    examples: Sequence[_Path],
    triples: Sequence[_Path],
    header: bool | None,
    separator: str | None,
    /,
) -> Source: ...
def read_rules(path: _Path, of_graph: bool, /) -> tuple[bytes, list[str]]: ...
def read_bias(path: _Path, /) -> tuple[bytes, list[str]]: ...
def read_token(path: _Path, /) -> str: ...

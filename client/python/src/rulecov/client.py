"""Connections and uploads."""

from __future__ import annotations

import contextlib
import os
import re
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rulecov import _core, errors
from rulecov.dataset import Dataset
from rulecov.files import PathLike, Paths, read_data
from rulecov.local import LocalServer
from rulecov.options import checked_bound, checked_seconds
from rulecov.questions import QuestionStream
from rulecov.tensor import Layout, checked_sizes, encode_layout
from rulecov.upload import Examples, Name, Table, snapshot
from rulecov.v1 import data_pb2, service_pb2, tensor_pb2


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca` the system's roots are used; `cert` and `key` are for mutual TLS."""

    ca: PathLike | None = None
    cert: PathLike | None = None
    key: PathLike | None = None
    server_name: str | None = None


def connect(
    address: str | Sequence[str] | None = None,
    *,
    tls: Tls | bool = False,
    token: str | None = None,
    token_file: PathLike | None = None,
    timeout: float | None = None,
    retry_for: float = 60,
    spread: int | None = None,
    server_flags: Sequence[str] = (),
    in_process: bool = False,
) -> Client:
    """Connects to a server, or to several replicas.

    Args:
        address: "HOST:PORT" or "unix:PATH"; several as a list or with commas. Without one, a server
            is started on a private socket, with `server_flags`, and ends with the client.
        timeout: Seconds after which a request fails, unless it has a timeout of its own.
        retry_for: Seconds for which a request that makes no progress is tried again.
        spread: The number of calls that share a large batch; two per replica if left out.
        in_process: Run the service in this process, with `server_flags`, rather than in a server.
    """
    timeout = None if timeout is None else checked_seconds("timeout", timeout)
    retry_for = checked_seconds("retry_for", retry_for)
    spread = checked_bound("spread", spread) or 0
    if isinstance(server_flags, str):
        raise errors.InvalidArgumentError("server_flags is a list of strings, not one string")
    if in_process:
        if address is not None or tls or token is not None or token_file is not None:
            raise errors.InvalidArgumentError("in_process takes no address, TLS or token")
        return Client(_core.Connection.in_process(list(server_flags), retry_for), timeout, spread)
    token = _checked_token(token, token_file)
    pem = tls if isinstance(tls, Tls) else Tls()
    if (pem.cert is None) != (pem.key is None):
        raise errors.InvalidArgumentError("mutual TLS needs both cert and key")
    ca, cert, key = (
        os.fsencode(_readable(path) if path else "") for path in (pem.ca, pem.cert, pem.key)
    )
    if address is None:
        server = LocalServer(server_flags)
        address, check = server.address, server.check_running
    elif server_flags:
        raise errors.InvalidArgumentError("server_flags need a server that connect() starts")
    else:
        server, check = None, None
    connection = _core.Connection.to_server(
        _joined(address), token, bool(tls), ca, cert, key, pem.server_name or "", retry_for, check
    )
    return Client(connection, timeout, spread, server)


def _readable(path: PathLike) -> PathLike:
    """Raises Python's own error otherwise. It opens no pipe, which can be read only once."""
    if not Path(path).is_fifo():
        Path(path).open("rb").close()
    return path


def _checked_token(token: str | None, path: PathLike | None) -> str:
    if token is None:
        try:
            return "" if path is None else _core.read_token(_readable(path))
        except errors.InvalidArgumentError as error:
            raise errors.InvalidArgumentError(str(error), "BAD_TOKEN") from None
    if not re.fullmatch("[!-~]+", token):
        raise errors.InvalidArgumentError("a token is printable ASCII, without spaces", "BAD_TOKEN")
    return token


def _joined(address: str | Sequence[str]) -> str:
    listed = address.split(",") if isinstance(address, str) else address
    addresses = [each.strip() for each in listed]
    if not addresses or not all(addresses):
        raise errors.InvalidArgumentError("an address is empty")
    return ",".join(addresses)


class Client:
    """Made by `connect`. Any number of threads may share it."""

    def __init__(
        self,
        connection: _core.Connection,
        timeout: float | None,
        spread: int,
        server: LocalServer | None = None,
    ) -> None:
        self._connection = connection
        self.timeout = timeout
        self.spread = spread
        self.server = server
        """The one that `connect` started, if any."""
        self.streams: weakref.WeakSet[QuestionStream] = weakref.WeakSet()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Also cancels the requests of other threads."""
        self._connection.close()
        with contextlib.suppress(KeyError):  # Other threads may add or drop one meanwhile.
            while True:
                self.streams.pop().close()
        if self.server:
            self.server.close()

    def timeout_or_default(self, timeout: float | None) -> float:
        return checked_seconds("timeout", self.timeout if timeout is None else timeout)

    def upload(
        self,
        relations: Mapping[Name, Table],
        positives: Examples = None,
        negatives: Examples = None,
        *,
        timeout: float | None = None,
    ) -> Dataset:
        """Uploads facts and examples. It keeps a compact copy, for a server that loses them."""
        return self._upload(snapshot(relations, positives, negatives), timeout)

    def load(
        self,
        folder: PathLike | None = None,
        *,
        facts: Paths = (),
        examples: Paths = (),
        header: bool | None = None,
        separator: str | None = None,
        timeout: float | None = None,
    ) -> Dataset:
        """Uploads `bk.pl` and `exs.pl` in a folder, or any files that `rulecov score` takes."""
        if folder is not None:
            facts = facts or Path(folder, "bk.pl")
            examples = examples or Path(folder, "exs.pl")
        return self._upload(read_data(facts, examples, (), header, separator), timeout)

    def load_triples(self, paths: Paths, *, timeout: float | None = None) -> Dataset:
        """Uploads a knowledge graph: lines of subject, relation and object, separated by tabs."""
        return self._upload(read_data(triples=paths), timeout)

    def _upload(self, source: _core.Source, timeout: float | None) -> Dataset:
        timeout = self.timeout_or_default(timeout)
        with errors.as_data_error():
            return Dataset(self, self._connection.upload(source, timeout))

    def dataset(self, id: str) -> Dataset:
        """A dataset that is already on the server. This client cannot upload it again."""
        return Dataset(self, self._connection.dataset(id, self.timeout_or_default(None)))

    def datasets(self) -> list[data_pb2.Dataset]:
        """Summaries of what one server holds."""
        summaries = self._connection.datasets(self.timeout_or_default(None))
        return list(map(data_pb2.Dataset.FromString, summaries))

    def info(self) -> service_pb2.ServerInfo:
        """The version, limits and devices of one server."""
        info = self._connection.info(self.timeout_or_default(None))
        return service_pb2.ServerInfo.FromString(info)

    def describe_layout(
        self,
        layout: Layout,
        shape: Sequence[int] | None = None,
        index: Sequence[int] | None = None,
        *,
        permissive: bool = False,
    ) -> tensor_pb2.DescribeLayoutResponse:
        """Validates a layout, against `shape` if given, and finds the offset of `index`."""
        request = tensor_pb2.DescribeLayoutRequest(
            layout=encode_layout(layout),
            permissive=permissive,
            shape=None if shape is None else {"values": checked_sizes("shape", shape)},
            index=None if index is None else {"values": checked_sizes("index", index)},
        )
        timeout = self.timeout_or_default(None)
        response = self._connection.describe_layout(request.SerializeToString(), timeout)
        return tensor_pb2.DescribeLayoutResponse.FromString(response)

"""Connections and uploads."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rulecov import errors
from rulecov.dataset import Dataset
from rulecov.files import Paths, read_task, read_triples
from rulecov.grpc_channel import GrpcChannel, PathLike, Tls
from rulecov.in_process import InProcessChannel
from rulecov.local import LocalServer
from rulecov.options import checked_bound, checked_seconds
from rulecov.tensor import Layout, checked_sizes, encode_layout
from rulecov.transport import Operation, TimeLimit, Transport, UploadParts
from rulecov.upload import Examples, Name, Snapshot, Table
from rulecov.v1 import data_pb2, service_pb2, tensor_pb2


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
        address: gRPC targets, as a list or separated by commas. Without one, `rulecov-server` is
            started from PATH on a private socket, with `server_flags`, and ends with the client.
        timeout: Seconds after which a request fails, unless it has a timeout of its own.
        retry_for: Seconds for which a request that makes no progress is tried again.
        spread: The number of calls that share a large batch; one per replica if left out.
        in_process: Run the service in this process, with `server_flags`, rather than in a server.
    """
    timeout = None if timeout is None else checked_seconds("timeout", timeout)
    retry_for = checked_seconds("retry_for", retry_for)
    spread = checked_bound("spread", spread)
    if isinstance(server_flags, str):
        raise errors.InvalidArgumentError("server_flags is a list of strings, not one string")
    if in_process:
        if address is not None or tls or token is not None or token_file is not None:
            raise errors.InvalidArgumentError("in_process takes no address, TLS or token")
        return Client(Transport([InProcessChannel(server_flags)], retry_for, spread or 1), timeout)
    if token is None and token_file is not None:
        token = _first_token(token_file)
    elif token is not None:
        _check_token(token)
    credentials = Tls() if tls is True else tls or None
    server = None
    if address is None:
        server = LocalServer(server_flags)
        addresses = [server.address]
    else:
        addresses = _split_addresses(address)
        if server_flags:
            raise errors.InvalidArgumentError("server_flags need a server that connect() starts")
    channels = [GrpcChannel(each, credentials, token) for each in addresses]
    spread = spread or sum(channel.replicas for channel in channels)
    return Client(Transport(channels, retry_for, spread, server), timeout)


def _first_token(path: PathLike) -> str:
    """Reads the server's format: one token a line, among blank lines and `#` comments."""
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line and not line.startswith("#"):
            _check_token(line, place=f"{path}:{number}: ")
            return line
    raise errors.InvalidArgumentError(f"{path}: the file holds no token", "BAD_TOKEN")


def _check_token(token: str, place: str = "") -> None:
    if not re.fullmatch("[!-~]+", token):
        message = f"{place}a token is printable ASCII, without spaces"
        raise errors.InvalidArgumentError(message, "BAD_TOKEN")


def _split_addresses(address: str | Sequence[str]) -> list[str]:
    listed = address.split(",") if isinstance(address, str) else address
    addresses = [each.strip() for each in listed]
    if not addresses or not all(addresses):
        raise errors.InvalidArgumentError("an address is empty")
    return addresses


class Client:
    """Made by `connect`. Any number of threads may share it."""

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        self.transport = transport
        self.timeout = timeout

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.transport.close()

    def operation(self, timeout: float | None = None, time_limit: float | None = None) -> Operation:
        timeout = self.timeout if timeout is None else timeout
        return Operation(self.transport, timeout, TimeLimit(time_limit))

    def upload(
        self,
        relations: Mapping[Name, Table],
        positives: Examples = None,
        negatives: Examples = None,
        *,
        timeout: float | None = None,
    ) -> Dataset:
        """Uploads facts and examples. It keeps a compact copy, for a server that loses them."""
        return self.upload_parts(Snapshot(relations, positives, negatives).parts, timeout)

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
        parts = read_task(facts, examples, header, separator)
        return self.upload_parts(lambda: parts, timeout)

    def load_triples(self, paths: Paths, *, timeout: float | None = None) -> Dataset:
        """Uploads a knowledge graph: lines of subject, relation and object, separated by tabs."""
        parts = read_triples(paths)
        return self.upload_parts(lambda: parts, timeout)

    def upload_parts(self, parts: UploadParts, timeout: float | None = None) -> Dataset:
        """Uploads the messages that `parts` returns, now and whenever a server lacks them."""
        with self.operation(timeout) as operation:
            try:
                description = operation.retry(
                    lambda attempt: attempt.call("UploadDataset", iter(parts()), data_pb2.Dataset)
                )
            except errors.InvalidArgumentError as error:
                raise errors.DataError(str(error), error.reason) from None
        return Dataset(self, description, parts)

    def dataset(self, id: str) -> Dataset:
        """A dataset that is already on the server. This client cannot upload it again."""
        with self.operation() as operation:
            request = data_pb2.GetDatasetRequest(id=id)
            return Dataset(self, operation.ask("GetDataset", request, data_pb2.Dataset), None)

    def datasets(self) -> list[data_pb2.Dataset]:
        """Summaries of what one server holds."""
        found: list[data_pb2.Dataset] = []
        request = data_pb2.ListDatasetsRequest(page_size=1000)
        with self.operation() as operation:
            while True:
                page = operation.ask("ListDatasets", request, data_pb2.ListDatasetsResponse)
                found += page.datasets
                if not page.next_page_token:
                    return found
                request.page_token = page.next_page_token

    def info(self) -> service_pb2.ServerInfo:
        """The version, limits and devices of one server."""
        with self.operation() as operation:
            request = service_pb2.GetServerInfoRequest()
            return operation.ask("GetServerInfo", request, service_pb2.ServerInfo)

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
        with self.operation() as operation:
            return operation.ask("DescribeLayout", request, tensor_pb2.DescribeLayoutResponse)

"""A gRPC channel to one address."""

from __future__ import annotations

import ipaddress
import os
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.message import Message

from rulecov import errors
from rulecov.open_call import OpenCall

PathLike = str | os.PathLike[str]
Options = list[tuple[str, int | str]]

_CHANNEL_OPTIONS: Options = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A private server's address may be that of an earlier one, whose connection must not be shared.
    ("grpc.use_local_subchannel_pool", 1),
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


class GrpcChannel:
    def __init__(self, address: str, tls: Tls | None, token: str | None) -> None:
        hosts = _resolve(address)
        self.replicas = max(len(hosts), 1)
        is_local = bool(hosts) and all(ipaddress.ip_address(host).is_loopback for host in hosts)
        options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local))]
        open_channel = tls.open_channel if tls else grpc.insecure_channel
        self._channel = open_channel(address, options)
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()

    def close(self) -> None:
        self._channel.close()

    def start(
        self,
        path: str,
        sent: Message | Iterator[Message],
        reply_type: type[Message],
        timeout: float | None,
    ) -> Any:
        """Returns an iterator over the replies, with a method `cancel`."""
        # A single message needs no thread to send it.
        bind: Any = (
            self._channel.unary_stream if isinstance(sent, Message) else self._channel.stream_stream
        )
        start = bind(path, _serialize, reply_type.FromString)
        return start(sent, timeout=timeout, metadata=self._metadata)

    def open(self, path: str) -> OpenCall:
        return OpenCall(self._channel, path, self._metadata)


def _serialize(message: Message) -> bytes:
    return message.SerializeToString()

"""Lists of integers and symbols, as they travel."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulecov.errors import DataError
from rulecov.v1 import data_pb2

Value = int | str | bytes

# Small enough to stay in cache through the copies that protobuf and gRPC make.
CHUNK_BYTES = 1 << 19

_SIGNED, _UNSIGNED, _SYMBOL = range(3)
_VALUES_PER_CHUNK = 1 << 14


def is_integer_type(kind: type) -> bool:
    return issubclass(kind, int | np.integer) and not issubclass(kind, bool | np.timedelta64)


def check_values(values: Sequence[Any]) -> set[type]:
    """Returns their types. True and 1.0 equal 1 in Python, so they must not reach a dict."""
    kinds = set(map(type, values))
    wrong = {kind for kind in kinds if not (is_integer_type(kind) or issubclass(kind, str | bytes))}
    if wrong:
        row, value = next(item for item in enumerate(values) if type(item[1]) in wrong)
        raise DataError(
            f"row {row} holds {value!r:.60}, which is neither an integer nor a string",
            "INVALID_VALUE",
        )
    return kinds


class ValueCoder:
    """Numbers the distinct values of an upload, in order of first appearance."""

    def __init__(self) -> None:
        self._codes: defaultdict[Value, int] = defaultdict(itertools.count().__next__)
        self._sent = 0

    def code(self, values: Sequence[Value]) -> NDArray[np.uint32]:
        """Requires checked values. No Python code runs per value."""
        return np.fromiter(map(self._codes.__getitem__, values), np.uint32, len(values))

    def new_values(self) -> Iterator[data_pb2.Values]:
        """The values that were first seen since the last call, in the order of their codes."""
        values = list(itertools.islice(reversed(self._codes), len(self._codes) - self._sent))[::-1]
        self._sent = len(self._codes)
        for first in range(0, len(values), _VALUES_PER_CHUNK):
            yield from _halve_until_small(values[first : first + _VALUES_PER_CHUNK])


def _halve_until_small(values: list[Value]) -> Iterator[data_pb2.Values]:
    message = encode_values(values)
    if message.ByteSize() <= CHUNK_BYTES or len(values) == 1:
        yield message
    else:
        yield from _halve_until_small(values[: len(values) // 2])
        yield from _halve_until_small(values[len(values) // 2 :])


def encode_values(values: Sequence[Any]) -> data_pb2.Values:
    try:
        if check_values(values) == {str}:
            texts = list(map(str.encode, values))
            kinds = bytes([_SYMBOL]) * len(texts)
            numbers = list(map(len, texts))
        else:
            described = [_describe(value) for value in values]
            kinds = bytes(kind for kind, _, _ in described)
            numbers = [number for _, number, _ in described]
            texts = [text for _, _, text in described]
    except UnicodeEncodeError as error:
        raise DataError(
            f"the string {error.object!r:.60} is not valid Unicode", "INVALID_VALUE"
        ) from None
    return data_pb2.Values(
        kinds=kinds, numbers=np.array(numbers, "<u8").tobytes(), text=b"".join(texts)
    )


def _describe(value: Value) -> tuple[int, int, bytes]:
    if isinstance(value, str):
        value = value.encode()
    if isinstance(value, bytes):
        return _SYMBOL, len(value), value
    number = int(value)
    if not -(2**63) <= number < 2**64:
        raise DataError(
            f"an integer of {number.bit_length()} bits does not fit in 64", "INVALID_VALUE"
        )
    return _SIGNED if number < 2**63 else _UNSIGNED, number % 2**64, b""


def decode_values(message: data_pb2.Values) -> list[Any]:
    numbers = np.frombuffer(message.numbers, "<u8").tolist()
    text = message.text
    start = 0
    values: list[Value] = []
    for kind, number in itertools.zip_longest(message.kinds, numbers, fillvalue=_SIGNED):
        if kind == _SYMBOL:
            values.append(text[start : start + number].decode())
            start += number
        else:
            values.append(number - 2**64 if kind == _SIGNED and number >= 2**63 else number)
    return values

"""Tensors in any layout. docs/layouts.md describes the layouts."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulecov.errors import DataError
from rulecov.v1 import tensor_pb2

Layout = str | Mapping[str, Mapping[str, Any]] | tensor_pb2.Layout
"""The fields of the `Layout` message: `{"morton": {"morton_bits": [3, 1]}}`, or `"row_major"`."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """Buffers in a stated layout.

    Each buffer is an array whose elements are sent in C order. The first gives the element type,
    and the second the type of the indices. A composite has `members` in place of buffers.
    """

    shape: Sequence[int]
    layout: Layout
    buffers: Sequence[ArrayLike] = ()
    byte_offset: int = 0
    as_mask: bool = False
    sequence_lengths: Sequence[int] = ()
    members: Sequence[Tensor] = ()
    shard_offset: Sequence[int] | None = None
    """Where a member lies in its partition or overlay; the origin if left out."""
    name: str = ""
    """The relation that a member of a group belongs to."""


def mask(array: ArrayLike) -> Tensor:
    """The relation whose tuples are the coordinates at which `array` is true, or nonzero."""
    if np.ma.is_masked(array):
        raise DataError("a mask has missing values", "INVALID_VALUE")
    cells = np.asarray(array)
    if cells.dtype.kind not in "biuf" or (cells.dtype.kind == "f" and np.isnan(cells).any()):
        raise DataError("a mask needs booleans or numbers, without NaN", "INVALID_VALUE")
    return Tensor(cells.shape, "row_major", [cells.astype(bool, copy=False)], as_mask=True)


def encode_layout(layout: Layout) -> tensor_pb2.Layout:
    if isinstance(layout, tensor_pb2.Layout):
        return layout
    fields: Any = {layout: {}} if isinstance(layout, str) else layout
    try:
        return tensor_pb2.Layout(**fields)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"the layout cannot be encoded: {error}", "INVALID_LAYOUT") from None


def checked_sizes(name: str, values: Sequence[int]) -> list[int]:
    with contextlib.suppress(TypeError):
        sizes = list(map(operator.index, values))
        if all(0 <= size < 2**64 for size in sizes):
            return sizes
    raise DataError(f"{name} needs 64-bit unsigned integers", "INVALID_TENSOR")


@dataclass(frozen=True)
class EncodedTensor:
    """A tensor and its members in the order in which they travel, and the bytes of each buffer."""

    messages: list[tensor_pb2.Tensor]
    buffers: list[NDArray[np.uint8]]


def encode_tensor(tensor: Tensor, *, copy: bool) -> EncodedTensor:
    arrays = [np.asarray(buffer) for buffer in tensor.buffers]
    message = tensor_pb2.Tensor(
        shape=checked_sizes("shape", tensor.shape),
        layout=encode_layout(tensor.layout),
        byte_offset=checked_sizes("byte_offset", [tensor.byte_offset])[0],
        as_mask=tensor.as_mask,
        sequence_lengths=checked_sizes("sequence_lengths", tensor.sequence_lengths),
        name=tensor.name,
    )
    if arrays:
        _set_types(message, [array.dtype for array in arrays])
    encoded = EncodedTensor([message], [_bytes_of(array, copy) for array in arrays])
    message.buffer_sizes.extend(map(len, encoded.buffers))
    if tensor.members:
        _add_members(tensor, encoded, copy)
    return encoded


def _element_type(dtype: np.dtype[Any]) -> Any:
    if dtype.kind not in "biu":
        raise DataError(
            f"a buffer of {dtype} holds neither integers nor booleans", "INVALID_TENSOR"
        )
    return tensor_pb2.ElementType.Value(f"ELEMENT_TYPE_{dtype.name.upper()}")


def _set_types(message: tensor_pb2.Tensor, dtypes: list[np.dtype[Any]]) -> None:
    if fields := dtypes[0].fields:
        message.record.stride = dtypes[0].itemsize
        message.record.types.extend(_element_type(field[0]) for field in fields.values())
        message.record.offsets.extend(field[1] for field in fields.values())
    else:
        message.element_type = _element_type(dtypes[0])
    index_types = set(map(_element_type, dtypes[1:]))
    if len(index_types) > 1:
        raise DataError("the index buffers of a tensor need one type", "INVALID_TENSOR")
    if index_types and message.layout.HasField("block_paged"):
        if dtypes[1].itemsize < 4:
            raise DataError("paged rows need indices of 32 or 64 bits", "INVALID_TENSOR")
        message.layout.block_paged.block_table_index_type = int(dtypes[1].itemsize == 8)
    elif index_types:
        message.index_type = index_types.pop()


def _bytes_of(array: NDArray[Any], copy: bool) -> NDArray[np.uint8]:
    if array.dtype == bool:
        return np.packbits(array, axis=None, bitorder="little")
    little_endian = array.astype(array.dtype.newbyteorder("<"), order="C", copy=copy)
    return little_endian.reshape(-1).view(np.uint8)


def _add_members(head: Tensor, encoded: EncodedTensor, copy: bool) -> None:
    message = encoded.messages[0]
    if not message.layout.HasField("composite"):
        raise DataError("only a composite has members", "INVALID_COMPOSITE")
    composite = message.layout.composite
    composite.member_count = len(head.members)
    for position, member in enumerate(head.members):
        part = encode_tensor(member, copy=copy)
        first = part.messages[0]
        if composite.composition_rule != composite.RULE_GROUP:
            first.shard.parent_shape.extend(head.shape)
            offset = [0] * len(head.shape) if member.shard_offset is None else member.shard_offset
            first.shard.shard_offset.extend(checked_sizes("shard_offset", offset))
        if position == 0:
            message.element_type = first.element_type
            if composite.composition_rule == composite.RULE_OVERLAY:
                first.member_role = first.MEMBER_ROLE_BASE
        encoded.messages.extend(part.messages)
        encoded.buffers.extend(part.buffers)

"""Every layout, through the API."""

import numpy as np
import pytest

import rulecov
from rulecov import Tensor
from rulecov.v1.data_pb2 import UploadPart

EDGES = [(0, 1), (0, 3), (2, 1), (3, 2)]
ROWS = np.array(EDGES, np.int16)
GRID = np.zeros((4, 4), bool)
GRID[tuple(ROWS.T)] = True
ONES = np.ones(4, np.uint8)


def composite(shape, rule, members, op=None):
    fields = {"composition_rule": f"RULE_{rule}", "combine_op": op and f"COMBINE_OP_{op}"}
    return Tensor(shape, {"composite": fields}, members=members)


def table(rows, **fields):
    return Tensor(rows.shape, "row_major", [rows], **fields)


def slots(*positions):
    return np.isin(np.arange(16), positions)


def tiles(shape, inner):
    return {"tiled": {"tile_shape": shape, "outer": {"row_major": {}}, "inner": inner}}


LAYOUTS = {
    "row-major": table(ROWS.astype(">i8")),
    "column-major": Tensor((4, 2), "column_major", [ROWS.T]),
    "strided": Tensor((4, 2), {"strided": {"strides": [-2, 1]}}, [ROWS[::-1]], byte_offset=12),
    "tiled": Tensor(
        (4, 2),
        tiles([4, 2], tiles([2, 2], {"column_major": {}})),
        [ROWS.reshape(2, 2, 2).transpose(0, 2, 1)],
    ),
    "mask": rulecov.mask(GRID),
    "Morton": Tensor(
        (4, 4), {"morton": {"morton_bits": [2, 2]}}, [slots(2, 10, 6, 13)], as_mask=True
    ),
    "Hilbert": Tensor(
        (4, 4),
        {"hilbert": {"hilbert_order": 2, "hilbert_rank": 2}},
        [slots(3, 5, 13, 11)],
        as_mask=True,
    ),
    "COO": Tensor((4, 4), {"coo": {"nnz": 4}}, [ONES, ROWS[::-1]]),
    "CSR": Tensor((4, 4), {"csr": {"nnz": 4}}, [ONES, [1, 3, 1, 2], [0, 2, 2, 3, 4]]),
    "CSC": Tensor((4, 4), {"csc": {"nnz": 4}}, [ONES, [0, 2, 3, 0], [0, 0, 2, 3, 4]]),
    "block-paged": Tensor(
        (4, 1, 2),
        {"block_paged": {"page_size": 2, "num_pages": 3, "num_seqs": 2}},
        [ROWS[[3, 0, 1, 2, 0, 3]], np.uint32([2, 1, 0]), np.uint32([0, 1, 3])],
        sequence_lengths=[1, 3],
    ),
    "records": Tensor((4,), "row_major", [np.array(EDGES, [("a", "u1"), ("b", ">i8")])]),
    "partition": composite(
        (4, 2), "PARTITION", [table(ROWS[1:], shard_offset=(1, 0)), table(ROWS[:1])]
    ),
    "overlay": composite((4, 2), "OVERLAY", [table(ROWS - 5), table(ROWS * 0 + 5)], "ADD"),
    "group": composite(
        (), "GROUP", [composite((1, 2), "PARTITION", [table(ROWS[:1])]), table(ROWS[1:])]
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_dataset(client, name):
    data = client.upload({"e": LAYOUTS[name]}, LAYOUTS[name], [(1, 1)])
    assert data.id == client.upload({"e": EDGES}, EDGES, [(1, 1)]).id
    assert data.score("f(X,Y):-e(X,Y),e(Y,_).", bitsets=True)[0].positive_bits == 0b1010


def test_csf(client):
    buffers = [ONES[:2], [0, 1], [4], [0, 2], [0, 1], [0, 1, 2], [3, 2]]
    tensor = Tensor((2, 4, 5), {"csf": {"nnz": 2, "mode_order": [2, 0, 1]}}, buffers)
    assert client.upload({"t": tensor}).id == client.upload({"t": [(0, 3, 4), (1, 2, 4)]}).id


@pytest.mark.parametrize(
    ("tensor", "reason"),
    [
        (Tensor((10**9, 2), {"strided": {"strides": [0, 1]}}, [[1, 2]]), "TENSOR_TOO_LARGE"),
        (Tensor((5, 2), "row_major", [ROWS]), "BUFFER_SIZE_MISMATCH"),
        (Tensor((1,), {"unknown": {"tag": 0x20}}, [[1]]), "OPAQUE_LAYOUT"),
        (Tensor((1,), {"private_extension": {"tag": 0xF0}}, [[1]]), "OPAQUE_LAYOUT"),
        (Tensor((1,), "zigzag", [[1]]), "INVALID_LAYOUT"),
        (Tensor((1,), "row_major", [[1.5]]), "INVALID_TENSOR"),
        (Tensor((4,), {"coo": {"nnz": 1}}, [[1], [-1]]), "INVALID_TENSOR_DATA"),
        (Tensor((), {"composite": {"composition_rule": 3, "member_count": 1}}), "INVALID_TENSOR"),
    ],
)
def test_refusals_are_typed_and_name_the_relation(client, tensor, reason):
    with pytest.raises(rulecov.DataError, match=r"^relation e: ") as refusal:
        client.upload({"e": tensor})
    assert refusal.value.reason == reason


def upload_announced(client, size, *tables):
    """Each table is a head that announces `size` bytes, and then the buffers of those sizes."""
    tensor = {"shape": [4], "layout": {"row_major": {}}, "buffer_sizes": [size]}
    head = UploadPart(
        tensor={
            "table": {"name": "e", "role": "ROLE_FACTS"},
            "tensor": tensor | {"element_type": "ELEMENT_TYPE_UINT8"},
        }
    )
    source = rulecov._core.Source()
    for sizes in tables:
        source.add_tensor([head.SerializeToString()], [np.zeros(n, np.uint8) for n in sizes])
    return client._upload(source, None)


@pytest.mark.parametrize(
    ("tables", "words"), [([[]], "0 came"), ([[], [4]], "0 came"), ([[4, 4]], "no table")]
)
def test_a_table_must_arrive_whole(client, tables, words):
    assert upload_announced(client, 4, [4]).fact_count == 1
    with pytest.raises(rulecov.DataError, match=words):
        upload_announced(client, 4, *tables)


def test_a_table_past_the_memory_budget_is_refused_before_its_data(client):
    with pytest.raises(rulecov.ResourceExhaustedError):
        upload_announced(client, 2**60, [])


def test_describing_layouts(client):
    strided = client.describe_layout({"strided": {"strides": [-4, 1]}}, (3, 4), (2, 3))
    assert (strided.tag, strided.buffer_count, strided.element_offset) == (3, 1, -5)
    assert client.describe_layout({"composite": {"composition_rule": 3}}).is_virtual
    unknown = {"unknown": {"tag": 0x41}}
    assert client.describe_layout(unknown, permissive=True).tag == 0x41
    for arguments, reason in [
        ((unknown,), "OPAQUE_LAYOUT"),
        (("csr", (2,)), "LAYOUT_SHAPE_MISMATCH"),
        (("csr", (2, 2), (0, 0)), "LAYOUT_REQUIRES_MULTI_BUFFER"),
    ]:
        with pytest.raises(rulecov.InvalidArgumentError) as refusal:
            client.describe_layout(*arguments)
        assert refusal.value.reason == reason

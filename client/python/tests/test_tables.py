"""The same tuples give the same dataset, whatever holds them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import rulecov

EDGES = [(0, 1), (0, 300), (1, 2), (2, 0), (70000, 2)]
ARRAY = np.array(EDGES)
PEOPLE = [("ann", 1), ("bø", -2), ("ann", 3), ("1", 1), ("", 2**40)]
NAMES, NUMBERS = map(list, zip(*PEOPLE, strict=True))
MATRIX = sparse.coo_array((np.ones(5), ARRAY.T))


def id_of(client, table):
    """As positives too, where the order of the rows counts."""
    return client.upload({"r": table}, positives=table).id


@pytest.mark.parametrize(
    "table",
    [
        [list(edge) for edge in EDGES],
        list(ARRAY),
        [tuple(row) for row in ARRAY],
        ARRAY,
        ARRAY.astype(">u4"),
        ARRAY.astype(object),
        np.asfortranarray(ARRAY),
        ARRAY[::-1, ::-1].copy()[::-1, ::-1],
        ARRAY.repeat(3, axis=0).repeat(2, axis=1)[::3, ::2],
        ARRAY.view(np.matrix),
        np.ma.array(ARRAY, mask=False),
        np.array(EDGES, [("a", ">i4"), ("b", "u2")]),
        np.array(EDGES, np.dtype([("a", "i8"), ("b", "i2")], align=True)).view(np.recarray),
        pd.DataFrame(EDGES, columns=["same", "same"]),
        pd.DataFrame(EDGES).astype("Int32"),
        pd.DataFrame(EDGES).astype("category"),
        pd.DataFrame(EDGES).astype("int64[pyarrow]"),
        pa.table(list(ARRAY.T), names=["a", "b"]),
        pa.record_batch(list(ARRAY.T), names=["a", "b"]),
        *(MATRIX.asformat(name) for name in ("coo", "csr", "csc", "dok", "lil", "bsr")),
        sparse.csr_matrix(MATRIX),
        sparse.coo_array((np.ones(5, bool), ARRAY[::-1].T), shape=(2**50, 2**50)),
    ],
)
def test_integer_tables(client, table):
    assert id_of(client, table) == id_of(client, EDGES)


@pytest.mark.parametrize(
    "table",
    [
        np.array(PEOPLE, object),
        np.array(PEOPLE, [("name", "U5"), ("number", "i8")]),
        np.array([(name.encode(), n) for name, n in PEOPLE], [("name", "S5"), ("number", "i8")]),
        pd.DataFrame(PEOPLE),
        *(
            pd.DataFrame(PEOPLE).astype({0: kind})
            for kind in (object, "category", "string[python]")
        ),
        pd.DataFrame(PEOPLE).astype({0: pd.ArrowDtype(pa.string())}),
        pa.table({"name": pa.array(NAMES, pa.large_string()), "number": NUMBERS}),
        pa.table({"name": pa.array(NAMES, pa.string_view()), "number": NUMBERS}),
        pa.table({"name": pa.array(["x", *NAMES]), "number": [0, *NUMBERS]}).slice(1),
        pa.table(
            {
                "name": pa.chunked_array(
                    [pa.array(part).dictionary_encode() for part in (NAMES[:2], NAMES[2:])]
                ),
                "number": NUMBERS,
            }
        ),
    ],
)
def test_string_tables(client, table):
    assert id_of(client, table) == id_of(client, PEOPLE)


@pytest.mark.parametrize(
    "table",
    [NAMES, np.array(NAMES, ">U9"), np.array(NAMES, "T"), pd.Series(NAMES), pa.array(NAMES)],
)
def test_a_flat_list_is_a_unary_relation(client, table):
    assert id_of(client, table) == id_of(client, [(name,) for name in NAMES])


def test_strings_whose_hashes_collide_stay_apart(client, monkeypatch):
    monkeypatch.setattr(np, "einsum", lambda _, units, weights: np.zeros(len(units)))
    assert id_of(client, np.array(NAMES)) == id_of(client, NAMES)


def test_values_keep_their_kind_and_size(client):
    values = [1, "1", -1, 2**64 - 1, 2**63, -(2**63), "a\0b", "a\0c"]
    data = client.upload({"p": values, "u": np.array([1, 2**64 - 1], np.uint64)}, values)
    rules = ["f(X):-p(X).", "f(X):-u(X).", "f('1'):-p(1).", "f(X):-p(X),X\\=18446744073709551615."]
    covered = [result.positive_bits for result in data.score(rules, bitsets=True)]
    assert covered == [0xFF, 0b1001, 0b10, 0b11110111]


@pytest.mark.parametrize("edge", [127, 128, 255, 256, 2**15, 2**16, 2**31, 2**32, 2**63 - 1])
def test_narrowing_loses_nothing(client, edge):
    for low in (0, -1, -edge - 1):
        data = client.upload({"p": np.array([low, edge])}, [edge, low, "other"])
        assert data.score(f"f({edge}):-p({edge}),p({low}).")[0].positives == 1


def test_large_tables_travel_in_chunks(client):
    numbers = np.arange(200_000)
    names = np.char.add("n" * 40, (numbers % 40_000).astype(str))
    data = client.upload({"e": np.stack([numbers, -numbers], 1), "s": names}, names[-3:])
    assert data.relations == {("e", 2): 200_000, ("s", 1): 40_000}
    assert data.score("f(X):-s(X),e(199999,-199999).")[0].positives == 3


def test_a_sparse_array_means_what_its_dense_form_does(client):
    rows, columns = [2, 0, 0, 1, 1, 2], [2, 1, 1, 0, 0, 0]
    for height in (3, 1000):
        matrix = sparse.coo_array(([0, 1, 1, 5, -5, 7], (rows, columns)), shape=(height, 3))
        assert id_of(client, matrix) == id_of(client, [(0, 1), (2, 0)])
        assert id_of(client, matrix) == id_of(client, rulecov.mask(matrix.toarray()))
        assert matrix.nnz == 6


def test_empty_tables(client):
    empties = [np.empty((0, 2)), pd.DataFrame(columns=["a", "b"]), sparse.csr_array((3, 3))]
    expected = client.upload({("r", 2): []}, [(1, 2)], [])
    assert expected.score("f(X,Y):-r(X,Y).")[0].positives == 0
    for table in empties:
        assert client.upload({"r": table}, [(1, 2)]).id == expected.id


def test_relations_without_arguments_and_repeated_rows(client):
    repeated = np.broadcast_to(np.array([1, 2]), (1000, 2))
    data = client.upload({"yes": [()], ("no", 0): [], "r": repeated}, repeated)
    assert data.relations == {("yes", 0): 1, ("no", 0): 0, ("r", 2): 1}
    assert data.score(["f(X,Y):-r(X,Y),yes.", "f(X,Y):-r(X,Y),no."]).positives.tolist() == [1000, 0]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ([], "name its arity"),
        ([(1, 2), (3,)], "row 1 has 1 values, and row 0 has 2"),
        ([(1, 2), "ab"], "row 1 has a bare value"),
        ([(1, 1), (2, True)], "column 1: row 1 holds True"),
        (["a", 1, 1.0], "row 2 holds 1.0"),
        ([1, None], "row 1 holds None"),
        ([2**64], "an integer of 65 bits"),
        (["a", "\ud800"], "not valid Unicode"),
        ("abc", "not a table"),
        ({"a": [1], "b": [2]}, "not a table"),
        (np.ones((2, 2)), "float64"),
        (np.ones((2, 2), bool), "rulecov.mask"),
        (np.ones((20, 20), int), "rulecov.mask"),
        (np.zeros(1, [("pair", "i4", 2)]), "several values"),
        (np.ma.array(ARRAY, mask=ARRAY == 300), "column 1: row 1 is missing"),
        (np.broadcast_to(1, (10**12, 2)), "1000000000000 rows"),
        (pd.DataFrame({"a": [1, None]}), "row 1 is missing"),
        (pd.Series(["a", None], dtype="category"), "row 1 is missing"),
        (pd.Series([1, True], dtype=object), "holds True"),
        (pd.Series(pd.to_datetime(["2020-01-01"])), "datetime64"),
        (pa.table({"a": ["x", None]}), "row 1 is missing"),
        (pa.array([1.5]), "double"),
        (sparse.csr_array([[np.nan]]), "NaN"),
    ],
)
def test_unclear_tables_are_refused_with_their_place(client, table, words):
    with pytest.raises(rulecov.DataError, match=f"^relation r: .*{words}"):
        client.upload({"r": table})


@pytest.mark.parametrize("negatives", [[1, 2], np.array([1, 2]), np.array([[1]]), ["a"]])
def test_positives_and_negatives_need_one_arity(client, negatives):
    data = client.upload({"r": EDGES}, EDGES, np.empty(0, int))
    words = "positives have arity 2 but the negatives have arity 1"
    with pytest.raises(rulecov.DataError, match=words):
        client.upload({"r": EDGES}, ARRAY, negatives)
    with pytest.raises(rulecov.DataError, match=words):
        data.score("f(X,Y):-r(X,Y).", positives=EDGES, negatives=negatives)


def test_optional_libraries_are_not_imported():
    program = """
import sys, rulecov
with rulecov.connect() as client:
    client.upload({"p": ["a"]}, ["a"]).score("f(X):-p(X).")
sys.exit(", ".join({"pandas", "pyarrow", "scipy"} & set(sys.modules)) or None)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "make",
    [
        lambda cells: list(map(tuple, cells.tolist())),
        lambda cells: cells.astype(str).tolist(),
        np.asarray,
        lambda cells: cells[:0],
        lambda cells: np.rec.fromarrays(cells.T),
        pd.DataFrame,
        lambda cells: pa.table({str(k): column for k, column in enumerate(cells.T)}),
    ],
)
def test_a_table_has_at_most_16_columns(client, make):
    data = client.upload({"r": make(np.ones((2, 16), int))})
    assert list(data.relations) == [("r", 16)]
    wide = make(np.ones((2, 17), int))
    for label, call in [
        ("relation r", lambda: client.upload({"r": wide})),
        ("relation r", lambda: client.upload({("r", 17): []})),
        ("positives", lambda: client.upload({}, wide)),
        ("negatives f", lambda: data.score([], negatives={"f": wide})),
    ]:
        with pytest.raises(rulecov.DataError, match=f"^{label}: it has 17 columns, .* 16") as error:
            call()
        assert error.value.reason == "TABLE_TOO_LARGE"

import dataclasses
import os
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import rulecov

JOIN = rulecov.FlatBatch.JOIN
PATH_RULE = rulecov.FlatBatch(
    relations=[("e", 2)],
    head_arities=[2],
    join_counts=[1],
    body_offsets=[0],
    body_lengths=[2],
    atom_slots=[0, 0],
    atom_arities=[2, 2],
    binding_offsets=[0, 2],
    binding_codes=[0, JOIN, JOIN, 1],
)


@pytest.fixture
def data(client):
    return client.upload({"e": [(0, 1), (1, 2)]}, [(0, 1), (0, 2), (0, 2)], [(2, 0), (1, 2)])


def test_results_come_as_objects_arrays_and_bitsets(data):
    results = data.score(["f(X,Y):-e(X,Z),e(Z,Y).", "f(X,Y):-e(X,Y).", "e(_,2)"], bitsets=True)
    assert [(each.positives, each.negatives) for each in results] == [(2, 0), (1, 1), (1, 0)]
    assert [(each.positive_bits, each.negative_bits) for each in results] == [
        (6, 0),
        (1, 2),
        (1, 0),
    ]
    assert results.positives.tolist() == [2, 1, 1]
    assert results[1:].negatives.tolist() == [1, 0]
    assert results.positive_bits.tolist() == [[6], [1], [1]]
    assert results.negative_bits.tolist() == [[0], [2], [0]]
    assert results[-2] == list(results)[1]
    assert len(data.score([])) == 0
    with pytest.raises(rulecov.InvalidArgumentError, match="bitsets=True"):
        _ = data.score(PATH_RULE)[0].positive_bits


def test_named_heads_and_a_requests_own_examples(client):
    data = client.upload({"p": ["a"]}, {"f": ["a", "a"], "g": ["a"]}, {"g": ["a", "b"]})
    assert data.examples == {("f", 1): (2, 0), ("g", 1): (1, 2)}
    assert data.score(["f(X):-p(X).", "g(X):-p(X)."]).positives.tolist() == [2, 1]
    (result,) = data.score("h(X):-p(X).", positives=["z"], negatives=np.array(["a"] * 4))
    assert (result.positives, result.negatives) == (0, 4)


def test_an_unfinished_rule_has_no_count(hard_task, client):
    data = client.upload(hard_task.relations, [0])
    results = data.score([hard_task.rule, "f(X):-e(X,_)."], work_budget=1e7, bitsets=True)
    assert results.finished.tolist() == [False, True]
    assert results[results.finished].positives.tolist() == [1]
    assert repr(results[0]) == "Result(unfinished)"
    for holder in (results, results[0]):
        for name in ("positives", "negatives", "positive_bits", "negative_bits"):
            with pytest.raises(rulecov.UnfinishedError):
                getattr(holder, name)
    assert not data.score(hard_task.rule, work_budget=10**15, time_limit=0.05)[0].finished
    with pytest.raises(rulecov.DeadlineExceededError):
        data.score(hard_task.rule, work_budget=10**15, timeout=0.05)


def test_a_refusal_names_the_rule_even_in_a_later_piece(data):
    rules = ["f(X,Y):-e(X,Y)."] * 70_000 + ["f(X,Y):-e(X,Y),ee(X)."]
    with pytest.raises(rulecov.RuleError, match=r"^rule 70000, atom 1: .*ee/1") as refusal:
        data.score(rules)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.reason, copy.rule, copy.atom) == ("UNKNOWN_RELATION", 70_000, 1)


def test_flat_batches(data):
    assert data.score(PATH_RULE).positives.tolist() == [2]
    past_the_end = dataclasses.replace(PATH_RULE, body_offsets=[1])
    with pytest.raises(rulecov.RuleError) as refusal:
        data.score(past_the_end)
    assert refusal.value.reason == "OFFSET_OUT_OF_RANGE"
    with pytest.raises(rulecov.InvalidArgumentError, match="join_counts"):
        dataclasses.replace(PATH_RULE, join_counts=[-1])


@pytest.mark.parametrize("spread", [1, 3])
def test_a_flat_batch_scores_as_its_text_does_whole_or_in_pieces(spread, tmp_path):
    client = rulecov.connect(in_process=True, spread=spread)
    chance = random.Random(1)
    pairs = [(a, b) for a in (0, 1, 2, "k") for b in (0, 1, 2, "k")]
    data = client.upload({"e": chance.sample(pairs, 7), "g": chance.sample(pairs, 7)}, pairs)

    def atom(names):
        return "{}({},{})".format(chance.choice(names), *chance.choices("XXYYZ1k", k=2))

    extras = [lambda: "", lambda: ",\\+" + atom("eg"), lambda: ",X\\=Z", lambda: ",Z\\=2"]
    rules = [f"{atom('fh')}:-e(X,Z),{atom('eg')}{chance.choice(extras)()}." for _ in range(200)]
    (tmp_path / "rules.pl").write_text("\n".join(rules))
    batch = rulecov.read_rules(tmp_path / "rules.pl")
    assert batch.texts == rules
    expected = list(data.score(rules, bitsets=True))
    assert list(data.score(batch, bitsets=True)) == expected
    assert list(data.score(pickle.loads(pickle.dumps(batch)), bitsets=True)) == expected
    client.close()


def test_files_give_the_dataset_that_arrays_do(client, tmp_path):
    (tmp_path / "bk.pl").write_text("e(a,1). e('B c',-2).\n")
    (tmp_path / "exs.pl").write_text("pos(f(a)). neg(f('1')).\n")
    (tmp_path / "e.csv").write_text("from;to\na;1\nB c;-2\n")
    expected = client.upload({"e": [("a", 1), ("B c", -2)]}, {"f": ["a"]}, {"f": ["1"]})
    assert client.load(tmp_path).id == expected.id
    assert (
        client.load(tmp_path, facts=tmp_path / "e.csv", header=True, separator=";").id
        == expected.id
    )
    (tmp_path / "bk.pl").write_text("e(a,1).\ne(X,2).\n")
    with pytest.raises(rulecov.DataError, match=r"bk\.pl:2"):
        client.load(tmp_path)


def test_a_real_workload(client):
    if "RULECOV_SHARED" not in os.environ:
        pytest.skip("RULECOV_SHARED is not set")
    folder = Path(os.environ["RULECOV_SHARED"], "workloads", "trains1")
    if not folder.is_dir():
        pytest.skip(f"there is no {folder}")
    results = client.load(folder).score(rulecov.read_rules(folder / "rules.pl"))
    expected = np.loadtxt(folder / "expected.tsv", int)
    assert np.array_equal(np.stack([results.positives, results.negatives], 1), expected)

import csv
import os
import random
import signal
import threading
from pathlib import Path

import pytest

import rulecov
from rulecov import UNFINISHED, Question
from rulecov.v1 import ask_pb2


@pytest.fixture(scope="module")
def numbers(client):
    multiples = {f"by{n}": [(i,) for i in range(0, 100, n)] for n in (2, 3, 5)}
    return client.upload(multiples, {"f": [(i,) for i in range(20)]}, {"f": [(50,), (51,), (53,)]})


def ones(bits):
    return [i for i in range(bits.bit_length()) if bits >> i & 1]


def test_each_kind(numbers):
    rule = "f(X) :- by3(X)."
    with numbers.questions() as stream:
        count, bits, first, enough, too_many, any_negative, in_subset = stream.ask(
            Question.covered(rule),
            Question.bitset(rule, negatives=True),
            Question.first(3, rule),
            Question.at_least(7, rule),
            Question.at_least(8, rule),
            Question.any("f(X) :- by2(X), by3(X).", negatives=True),
            Question.covered(rule, subset=0b1111),
        )
    assert (count, ones(bits), ones(first), in_subset) == (7, [1], [0, 3, 6], 2)
    assert enough is True and too_many is False and any_negative is False


def test_random_questions_agree_with_whole_bitsets(client):
    rng = random.Random(1)
    pairs = lambda count: [(rng.randrange(25), rng.randrange(25)) for _ in range(count)]  # noqa: E731
    data = client.upload({name: pairs(70) for name in "pqr"}, {"f": pairs(150)}, {"f": pairs(67)})
    rules = [f"f(X,Y) :- {a}(X,Z), {b}(Z,Y)." for a in "pqr" for b in "pqr"]
    rules += [f"f(X,Y) :- {a}(X,Z), \\+ {b}(Y,Z)." for a in "pqr" for b in "pqr"]
    whole = dict(zip(rules, data.score(rules, bitsets=True), strict=True))

    def draw():
        program = rng.sample(rules, rng.choice([1, 1, 2, 4]))
        negatives, k = rng.random() < 0.5, rng.choice([0, 1, 2, 9, 40, 1000])
        subset = rng.choice([None, 0, rng.getrandbits(20), rng.getrandbits(200)])
        bits = 0
        for rule in program:
            bits |= whole[rule].negative_bits if negatives else whole[rule].positive_bits
        covered = ones(bits if subset is None else bits & subset)
        where = {"negatives": negatives, "subset": subset}
        return rng.choice(
            [
                (Question.covered(program, **where), len(covered)),
                (Question.bitset(program, **where), sum(1 << i for i in covered)),
                (Question.any(program, **where), bool(covered)),
                (Question.at_least(k, program, **where), len(covered) >= k),
                (Question.first(k, program, **where), sum(1 << i for i in covered[:k])),
            ]
        )

    with data.questions() as stream:
        for _ in range(200):
            questions, right = zip(*(draw() for _ in range(rng.randint(1, 6))), strict=True)
            assert stream.ask(*questions) == list(right), questions


def test_examples_are_relations(numbers):
    with numbers.questions({"neg_fact": "neg(f)"}) as stream:
        assert stream.ask(
            Question.any("neg_fact(X), by5(X)"),
            Question.any("neg_fact(X), by5(X), \\+ by2(X)"),
            Question.any("'pos(f)'(X), by5(X), \\+ by2(X)"),
        ) == [True, False, True]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        (Question.any("f(X) :- by7(X)."), "UNKNOWN_RELATION"),
        (Question.any("by2(X), by3(X)", negatives=True), "INVALID_QUESTION"),
        (Question.any(["f(X) :- by2(X).", "by3(X)"]), "INVALID_QUESTION"),
        (Question(["f(X) :- by2(X)."], ask_pb2.Question()), "INVALID_QUESTION"),
        (Question(["by2(X)"], ask_pb2.Question(kind=1, pattern_count=2)), "INVALID_QUESTION"),
        (Question(["by2(X)", "by3(X)"], ask_pb2.Question(kind=1)), "INVALID_QUESTION"),
    ],
)
def test_the_stream_goes_on_after_a_refusal(numbers, question, reason):
    sound = Question.covered("f(X) :- by5(X).")
    with numbers.questions() as stream:
        assert stream.ask(sound) == [4]
        with pytest.raises(rulecov.InvalidArgumentError) as refusal:
            stream.ask(sound, question)
        assert refusal.value.reason == reason
        assert stream.ask(sound) == [4]


def test_an_unfinished_answer_cannot_be_mistaken(client, hard_task):
    data = client.upload(hard_task.relations, {"f": [(0,)]})
    easy = "f(X) :- e(X,Y)."
    with data.questions() as stream:
        hard, count, settled, open_union = stream.ask(
            Question.any(hard_task.rule),
            Question.covered(easy),
            Question.any([hard_task.rule, easy]),
            Question.covered([hard_task.rule, easy]),
            work_budget=10**7,
        )
        (late,) = stream.ask(Question.any(hard_task.rule), time_limit=0.02)
    assert hard is UNFINISHED and open_union is UNFINISHED and late is UNFINISHED
    assert (count, settled) == (1, True)
    for use in (bool, int, lambda answer: answer == 0):
        with pytest.raises(rulecov.UnfinishedError):
            use(hard)


def test_the_stream_outlives_its_server(start_server):
    server = start_server()
    with rulecov.connect(server.address) as client:
        data = client.upload({"p": [(1,), (2,)]}, {"f": [(1,), (3,)]}, {"f": [(2,)]})
        question = Question.any("wrong(X), p(X)")
        with data.questions({"wrong": "neg(f)"}) as stream:
            assert stream.ask(question) == [True]
            server.kill()
            server.start()
            assert stream.ask(question) == [True]


def test_ctrl_c_leaves_the_stream_usable(client, hard_task):
    data = client.upload(hard_task.relations, {"f": [(0,)]})
    with data.questions() as stream:
        assert stream.ask(Question.any("e(0,1)")) == [True]
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            stream.ask(Question.any(hard_task.rule), work_budget=10**15)
        assert stream.ask(Question.any("e(0,7)")) == [False]


def test_a_stream_sends_the_token_and_ends_with_its_client(start_server, tmp_path):
    (tmp_path / "tokens").write_text("sesame\n")
    server = start_server("--token-file", tmp_path / "tokens")
    with rulecov.connect(server.address, token="sesame") as client:
        stream = client.upload({"p": [(1,)]}).questions()
        assert stream.ask(Question.any("p(1)")) == [True]
    with pytest.raises(rulecov.RulecovError, match="closed"):
        stream.ask(Question.any("p(1)"))


def recorded_question(kind, k, query):
    match kind:
        case "pos_bits":
            return Question.bitset(query)
        case "neg_firstk":
            return Question.first(int(k), query, negatives=True)
        case "pos_atleastk":
            return Question.at_least(int(k), query)
    return Question.any(query, negatives=kind == "neg_any")


@pytest.mark.parametrize("task", ["iggp-coins-next-cell", "imdb3", "noisy-drugdrug", "trains1"])
def test_replays_what_popper_asked_prolog(client, task):
    if "RULECOV_SHARED" not in os.environ:
        pytest.skip("RULECOV_SHARED is not set")
    folder = Path(os.environ["RULECOV_SHARED"], "workloads", task)
    _, *rows = csv.reader((folder / "questions.tsv").read_text().splitlines(), delimiter="\t")
    assert len(rows) > 1000
    data = client.load(folder)
    ((head, _),) = data.examples
    with data.questions({"neg_fact": f"neg({head})"}) as stream:
        for start in range(0, len(rows), 8):
            group = rows[start : start + 8]
            answers = stream.ask(*(recorded_question(kind, k, text) for kind, k, _, text in group))
            for (_, _, recorded, query), answer in zip(group, answers, strict=True):
                found = answer if isinstance(answer, bool) else answer.bit_count()
                assert str(found) == recorded, query

"""The tester, driven as Popper drives it. tests/bench/popper_search.py runs Popper itself."""

import subprocess
import sys
import types

import pytest
from bitarray import bitarray

from rulecov import popper
from rulecov.popper.__main__ import main
from rulecov.popper.rules import has_redundant_literal

HEAD = ("f", (0,))
EVEN, SMALL, ODD = ("even", (0,)), ("small", (0,)), ("odd", (0,))
FACTS = {
    "even": [(i,) for i in range(0, 30, 2)],
    "twin": [(i,) for i in range(0, 30, 2)],
    "odd": [(i,) for i in range(1, 30, 2)],
    "small": [(i,) for i in range(10)],
    "tiny": [(0,), (1,)],
}


def program(*bodies):
    return frozenset((HEAD, frozenset(body)) for body in bodies)


def make_settings(**changes):
    defaults = {"head_literal": HEAD, "noisy": False, "non_datalog_flag": False, "max_body": 3}
    defaults |= {"recursion_enabled": False, "pi_enabled": False, "max_vars": 4}
    return types.SimpleNamespace(**{**defaults, "body_types": {}, "body_preds": set(), **changes})


@pytest.fixture
def make_tester(client):
    def make(best_mdl=12, min_pos_coverage=1, negatives=range(20, 29), **settings):
        data = client.upload(
            FACTS,
            {"f": [(i,) for i in range(12)]},
            {"f": [(i,) for i in negatives]} if negatives else None,
        )
        state = types.SimpleNamespace(
            min_pos_coverage=min_pos_coverage, max_literals=1000, best_hypothesis_mdl=best_mdl
        )
        return popper.Tester(make_settings(**settings), state, data, frozenset)

    return make


def test_a_rule_and_its_checks_take_one_round_trip(make_tester):
    tester = make_tester()
    tiny = ("tiny", (0,))
    outcome = tester.test_prog(program([EVEN, SMALL, tiny]))
    assert outcome.conf_matrix == (1, 11, None, None) and not outcome.inconsistent
    assert outcome.pos_covered & tester.pos_examples_ == bitarray("100000000000")
    assert tester.is_literal_redundant(frozenset([EVEN, tiny]), SMALL)
    assert not tester.is_literal_redundant(frozenset([EVEN, SMALL]), tiny)
    assert tester.is_neg_reducible(frozenset([SMALL, tiny]), EVEN)
    assert tester.lookahead.round_trips == 1
    assert tester.test_prog(program([EVEN])).inconsistent
    assert not tester.diff_subs_single(EVEN)


def test_negatives_are_numbered_backwards(make_tester):
    assert make_tester(negatives=[20, 22, 21, 23]).test_prog_neg(program([EVEN])) == bitarray(
        "1001"
    )


def test_a_noisy_test_stops_counting_negatives(make_tester):
    outcome = make_tester(noisy=True).test_prog_noisy(program([EVEN]), 2)
    assert (outcome.conf_matrix, outcome.mdl, outcome.too_many_fp) == ((6, 6, 5, 4), 12, True)
    assert outcome.neg_covered == bitarray("100101010")
    outcome = make_tester(noisy=True).test_prog_noisy(program([("tiny", (0,))]), 2)
    assert outcome.too_few_tp and outcome.mdl is None


def test_a_program_is_the_union_of_its_rules(make_tester):
    positives, negatives = make_tester().test_prog_all(program([ODD], [SMALL]))
    assert (positives, negatives.count()) == (bitarray("111111111101"), 4)


def test_satisfiability(make_tester):
    tester = make_tester(min_pos_coverage=2)
    once = program([EVEN, ("tiny", (0,))])
    assert not tester.is_sat(once) and tester.is_sat(program([EVEN, SMALL]))
    tester.test_prog(once)
    assert tester.is_sat(once)
    assert tester.is_body_sat(frozenset([ODD, SMALL])) and not tester.is_body_sat(
        frozenset([ODD, EVEN])
    )


def test_a_task_may_have_no_negatives(make_tester):
    tester = make_tester(negatives=[], noisy=True)
    assert not tester.test_prog(program([EVEN])).inconsistent
    assert tester.test_prog_noisy(program([ODD]), 2).conf_matrix == (6, 6, 0, 0)


def test_pointless_relations(make_tester):
    names = [("even", 1), ("odd", 1), ("twin", 1), ("absent", 2)]
    assert make_tester(body_preds=names).find_pointless_relations() == {("twin", 1), ("absent", 2)}
    types = {"even": ["a"], "odd": ["a"], "twin": ["b"]}
    assert make_tester(body_preds=names[:3], body_types=types).find_pointless_relations() == set()


@pytest.mark.parametrize(
    ("head", "edges", "redundant"),
    [
        (HEAD, [(0, 1), (0, 2)], True),
        (("f", (0, 1, 2)), [(0, 1), (0, 2)], False),
        (HEAD, [(0, 1), (1, 2)], False),
        (HEAD, [(0, 1), (1, 0), (1, 2), (2, 3)], True),
        (HEAD, [(0, 1), (2, 1), (1, 3)], True),
        (None, [(0, 1), (1, 2), (2, 0)], False),
    ],
)
def test_redundant_literals(head, edges, redundant):
    assert has_redundant_literal((head, frozenset(("e", edge) for edge in edges))) == redundant


PRINTERS = ["popper.state", "popper.combiner_size", "popper.combiner_mdl"]


def print_hypothesis(prog, size, score, settings, noisy):
    print("hypothesis", *score, size, noisy)


def pretend_popper(monkeypatch):
    modules = {
        "popper.loop": {"Tester": "Popper's own"},
        "popper.logger": {"out": print},
        "popper.util": {
            "canonicalise_prog_hash": lambda prog, max_vars: prog,
            "calc_prog_size": lambda prog: sum(1 + len(body) for _, body in prog),
            "print_incomplete_solution": print_hypothesis,
            "print_prog_score": lambda prog, score, settings, noisy: print("solution", *score),
        },
        **{name: {"print_incomplete_solution": print_hypothesis} for name in PRINTERS},
        "janus_swi": {"query_once": lambda goal, names: {"truth": names["N"] == "succ"}},
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(**members, __spec__=None))


def write_task(folder, facts, examples="pos(f(a)).", **settings):
    (folder / "bk.pl").write_text(facts)
    (folder / "exs.pl").write_text(examples)
    return make_settings(bk_file=folder / "bk.pl", ex_file=folder / "exs.pl", **settings)


@pytest.mark.parametrize(
    ("facts", "settings", "cause"),
    [
        ("p(a).", {"recursion_enabled": True}, "recursion"),
        ("p(a).", {"pi_enabled": True}, "invents predicates"),
        ("p(a).\nq(X) :- p(X).", {}, r"only ground facts: .*bk\.pl:2"),
        ("p(a).", {"body_preds": {("p", 1), ("succ", 2)}}, "succ/2, which is built into Prolog"),
        ("p(a).", {"head_literal": ("g", (0,))}, "examples of f/1"),
    ],
)
def test_a_task_that_needs_prolog_is_refused(client, monkeypatch, tmp_path, facts, settings, cause):
    pretend_popper(monkeypatch)
    task = write_task(tmp_path, facts, **settings)
    with pytest.raises(popper.UnsupportedTaskError, match=cause), popper.testing_with(client):
        sys.modules["popper.loop"].Tester(task, None)
    assert sys.modules["popper.loop"].Tester == "Popper's own"


def test_without_a_client_it_runs_in_process(monkeypatch, tmp_path):
    pretend_popper(monkeypatch)
    monkeypatch.delattr(subprocess, "Popen")
    with popper.testing_with():
        tester = sys.modules["popper.loop"].Tester(write_task(tmp_path, "even(a)."), None)
        assert tester.test_prog(program([EVEN])).tp == 1


P, Q, R = ((name, (0,)) for name in "pqr")
# As the joiner makes them: 40 atoms and 20 join variables, in parts that are each small.
JOINED = [Q, *((name, (0, n)) for n in range(1, 21) for name in ("e", "g"))]
SMALL_TASK = (
    "p(a). q(a). q(b). q(c). r(a). r(b). r(d). e(a,x). e(b,x). e(d,x). g(a,x). g(b,y). g(d,x).",
    "pos(f(a)). pos(f(b)). neg(f(c)). neg(f(d)).",
)


@pytest.mark.parametrize("printer", PRINTERS)
@pytest.mark.parametrize(
    ("bodies", "noisy", "claim", "truth"),
    [
        ([[P]], False, (2, 0, 2, 0), (1, 1, 2, 0)),
        ([[Q, R]], False, (2, 0, 2, 0), (2, 0, 2, 0)),
        ([[P]], False, (1, 1, 2, 0), (1, 1, 2, 0)),
        ([[P], [Q], [R]], True, (2, 0, 1, 1), (2, 0, 0, 2)),
        ([JOINED], False, (2, 0, 2, 0), (1, 1, 2, 0)),
    ],
)
def test_the_printed_counts_are_true(
    monkeypatch, tmp_path, capsys, printer, bodies, noisy, claim, truth
):
    found = list(program(*bodies))

    def search(settings):
        tester = sys.modules["popper.loop"].Tester(settings, None)
        sys.modules[printer].print_incomplete_solution(found, 99, claim, settings, noisy)
        # What the tester has been asked changes its later answers, and so the search.
        assert tester.lookahead.round_trips == 0
        return found, claim

    pretend_popper(monkeypatch)
    task = write_task(tmp_path, *SMALL_TASK, noisy=noisy, show_stats=False)
    sys.modules["popper.util"].Settings = types.SimpleNamespace(from_args=lambda: task)
    sys.modules["popper.loop"].popper = search
    monkeypatch.setattr(sys, "argv", ["rulecov-popper", str(tmp_path)])
    with pytest.raises(SystemExit) as ending:
        main()

    printed = capsys.readouterr()
    counts, size = " ".join(map(str, truth)), sum(1 + len(body) for body in bodies)
    first, *notes, last = printed.out.splitlines()
    assert (first, last) == (f"hypothesis {counts} {size} {noisy}", f"solution {counts}")
    claimed = "Popper claimed TP:{} FN:{} TN:{} FP:{}".format(*claim)
    if claim == truth:
        assert (ending.value.code, notes, printed.err) == (0, [], "")
    else:
        assert ending.value.code == 3 and claimed in notes[0] and claimed in printed.err
    assert sys.modules[printer].print_incomplete_solution is print_hypothesis


def test_a_script_can_recount(client, monkeypatch, tmp_path):
    pretend_popper(monkeypatch)
    with popper.testing_with(client) as recount:
        sys.modules["popper.loop"].Tester(write_task(tmp_path, *SMALL_TASK), None)
        assert recount(program([P], [R])) == popper.Score(tp=2, fn=0, tn=1, fp=1)
        assert recount(program()) == (0, 2, 2, 0)
        # Each atom alone covers b too.
        linked = [("e", (0, 1)), ("g", (2, 3)), ("g", (0, 1)), ("e", (2, 1))]
        assert recount(program(linked)) == (1, 1, 1, 1)


def test_credentials_need_a_server():
    command = [sys.executable, "-m", "rulecov.popper", "--tls", "task"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "need --server" in done.stderr

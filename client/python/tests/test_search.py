"""Searches and rankings, against brute force on a small graph."""

import itertools
import math
import os
import random
import re
import signal

import pytest

import rulecov
from rulecov import Merit, Ranked

NODES = range(6)
PAIRS = list(itertools.product(NODES, repeat=2))
_random = random.Random(5)
RELATIONS = {
    "e": set(_random.sample(PAIRS, 13)),
    "g": set(_random.sample(PAIRS, 9)),
    "p": {(0,), (2,), (3,)},
}
POSITIVES = _random.sample(PAIRS, 14)
NEGATIVES = [pair for pair in PAIRS if pair not in POSITIVES]
# With the head's 0 and 1, there is one join variable, so no body is a renaming of another.
BOUNDS = {"max_body": 3, "max_vars": 3}
ENDLESS = {"max_body": 20, "max_vars": 10}
RANKINGS = [
    {},
    {"rank": "length"},
    {"min_positives": 5},
    {"max_negatives": 0},
    {"rank": "length", "min_positives": 2, "max_negatives": 3},
]


def merit_of(body):
    def covers(example):
        return any(
            all(tuple(values[v] for v in atom[1:]) in RELATIONS[atom[0]] for atom in body)
            for values in ((*example, node) for node in NODES)
        )

    positives, negatives = sum(map(covers, POSITIVES)), sum(map(covers, NEGATIVES))
    return Merit(positives, negatives, 1 + len(body) + len(POSITIVES) - positives + negatives)


def is_in_space(body):
    mentioned = {variable for atom in body for variable in atom[1:]}
    join_is_linked = any(2 in atom[1:] and set(atom[1:]) != {2} for atom in body)
    return mentioned == {0, 1} or (mentioned == {0, 1, 2} and join_is_linked)


def text_of(body):
    atoms = (f"{name}({','.join(f'V{v}' for v in variables)})" for name, *variables in body)
    return f"f(V0,V1):- {','.join(atoms)}."


def body_of(rule):
    head, *atoms = re.findall(r"(\w+)\((.*?)\)", rule)
    assert head == ("f", "V0,V1")
    return frozenset((name, *map(int, re.findall(r"\d", terms))) for name, terms in atoms)


def key_of(merit, ranking):
    return merit.length if ranking.get("rank") == "length" else (-merit.positives, merit.negatives)


def ranked(space, ranking):
    admitted = [
        body
        for body, merit in space.items()
        if merit.positives >= ranking.get("min_positives", 1)
        and merit.negatives <= ranking.get("max_negatives", math.inf)
    ]
    return sorted(admitted, key=lambda body: key_of(space[body], ranking))


@pytest.fixture(scope="module")
def space():
    """The merit of each body within BOUNDS, shortest first."""
    atoms = [
        (name, *variables)
        for name, rows in RELATIONS.items()
        for variables in itertools.product(range(3), repeat=len(min(rows)))
    ]
    bodies = (body for size in (1, 2, 3) for body in itertools.combinations(atoms, size))
    return {frozenset(body): merit_of(body) for body in bodies if is_in_space(body)}


@pytest.fixture
def data(client):
    return client.upload(RELATIONS, POSITIVES, NEGATIVES)


def upload_endless(client):
    """Every rule covers both examples, so no bound prunes any."""
    full = list(itertools.product((0, 1), repeat=2))
    return client.upload({"e": full, "g": full}, [0], [1])


@pytest.mark.parametrize("ranking", RANKINGS, ids=str)
def test_search_equals_brute_force(data, space, ranking):
    found = data.search(top=12, **BOUNDS, **ranking)
    assert found.is_proven_best
    assert 0 < found.scored < len(space)
    assert found.pruned > 0
    best = ranked(space, ranking)
    keys = [key_of(space[body], ranking) for body in best]
    assert [each.rank for each in found.rules] == list(range(1, 13))
    assert len({body_of(each.rule) for each in found.rules}) == 12
    for i, each in enumerate(found.rules):
        body = body_of(each.rule)
        assert (each.positives, each.negatives, each.length) == space[body]
        assert (key_of(space[body], ranking), len(body)) == (keys[i], len(best[i]))
        assert key_of(each.runner_up, ranking) == keys[i + 1]
        assert each.ties in (None, keys.count(keys[i]))


def test_a_large_top_lists_each_rule_of_the_space_once(data, space):
    found = data.search(top=10_000, **BOUNDS)
    best = ranked(space, {})
    assert len(found.rules) == len(best)
    assert {body_of(each.rule) for each in found.rules} == set(best)
    keys = [key_of(space[body], {}) for body in best]
    assert [each.ties for each in found.rules] == [keys.count(key) for key in keys]
    assert found.rules[-1].runner_up is None


def test_no_rule_may_qualify(data):
    found = data.search(min_positives=len(POSITIVES) + 1)
    assert (found.rules, found.end) == ([], "proven_best")


def test_a_bias_file_narrows_the_space_and_arguments_replace_its_bounds(data, space, tmp_path):
    bias = tmp_path / "bias.pl"
    bias.write_text(
        "head_pred(f,2). type(f,(a,b)). body_pred(e,2). type(e,(a,b)). body_pred(absent,1).\n"
        "max_body(1). max_vars(3).\n"
        ":- body_literal(_,e,_,(0,1)).\n"
    )
    found = data.search(bias)
    assert [each.rule for each in found.rules] == ["f(V0,V1):- e(V0,V1)."]
    assert found.missing_relations == ["absent/1"]
    assert found.not_applied == [f"{bias}:3: :- body_literal(_,e,_,(0,1))."]
    assert {body_of(each.rule) for each in data.search(bias, max_body=2).rules} == {
        frozenset({("e", 0, 1), *more}) for more in ([], [("e", 0, 2)], [("e", 2, 1)])
    }
    assert len(data.search(bias, max_body=2, max_vars=2).rules) == 1


def test_a_space_may_be_a_message_which_stays_as_it_was(client):
    data = client.upload({"p": [1], "q": [2]}, {"f": [1], "g": [2]})
    with pytest.raises(rulecov.InvalidArgumentError, match="needs a head_pred"):
        data.search()
    space = rulecov.SearchSpace(head={"name": "g", "arity": 1})
    assert [each.rule for each in data.search(space, max_body=1).rules] == ["g(V0):- q(V0)."]
    assert not space.HasField("max_body")


@pytest.mark.parametrize("cap", [0, 1, 100])
def test_a_cap_cuts_the_search_short(data, cap):
    found = data.search(max_patterns=cap, **BOUNDS)
    assert (found.end, found.is_proven_best, found.scored) == ("cap", False, cap)
    assert all(each.ties is None for each in found.rules)


def test_a_time_limit_gives_an_answer_and_a_timeout_an_error(client):
    data = upload_endless(client)
    assert data.search(time_limit=0.02, **ENDLESS).end == "deadline"
    with pytest.raises(rulecov.DeadlineExceededError):
        data.search(time_limit=None, timeout=0.05, **ENDLESS)


def test_an_infinite_time_limit_is_none(data):
    assert data.search(time_limit=math.inf, **BOUNDS).is_proven_best
    assert data.score("f(X,Y):-e(X,Y).", time_limit=math.inf)[0].finished


def test_patterns_past_the_work_budget_leave_the_answer_unproven(client):
    edges = [(a, b) for a in range(300) for b in range(300) if (a * b + a + b) % 7 == 1]
    found = client.upload({"e": edges}, range(150), range(150, 300)).search(work_budget=1, **BOUNDS)
    assert found.end == "unfinished"
    assert found.unfinished > 0


def test_ctrl_c_cancels_the_servers_work(start_server):
    states = []

    def interrupt(state):
        states.append(state)
        os.kill(os.getpid(), signal.SIGINT)

    with rulecov.connect(start_server("--max-calls=1").address) as client:
        data = upload_endless(client)
        with pytest.raises(KeyboardInterrupt):
            data.search(time_limit=None, on_progress=interrupt, **ENDLESS)
        assert [state.end for state in states] == [None]
        # The server admits this call only if that one has ended.
        assert data.search(max_body=1, timeout=20).is_proven_best


def test_a_search_starts_over_after_a_crash_and_never_goes_back(start_server):
    server = start_server()
    scored = []

    class CaughtUpError(Exception):
        pass

    def crash_once(state):
        scored.append(state.scored)
        if len(scored) == 1:
            server.kill()
            server.start()
        elif client.datasets():
            raise CaughtUpError

    with rulecov.connect(server.address) as client, pytest.raises(CaughtUpError):
        upload_endless(client).search(time_limit=None, on_progress=crash_once, **ENDLESS)
    assert scored == sorted(scored)


def test_a_lost_dataset_is_uploaded_again(client, data):
    expected = data.search(**BOUNDS)
    borrowed = client.dataset(data.id)
    data.delete()
    with pytest.raises(rulecov.NotFoundError):
        borrowed.search(**BOUNDS)
    assert data.search(**BOUNDS) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"rank": "best"},
        {"top": 0},
        {"top": 10_001},
        {"top": 2**32},
        {"top": 2.5},
        {"min_positives": 0},
        {"max_negatives": -1},
        {"max_body": 0},
        {"max_body": -1},
        {"max_body": 33},
        {"max_vars": 1},
        {"max_vars": 33},
        {"max_patterns": -1},
    ],
    ids=str,
)
def test_a_wrong_search_is_refused(data, arguments):
    with pytest.raises(rulecov.InvalidArgumentError) as refusal:
        data.search(**arguments)
    assert refusal.value.reason == "INVALID_SEARCH"


@pytest.mark.parametrize(
    ("text", "reason", "message"),
    [
        ("max_body(2).\nmax_body(3).", "UNREADABLE_FILE", "bias.pl:2: "),
        ("head_pred(f,1).", "UNKNOWN_EXAMPLE_SET", "no examples of f/1"),
    ],
)
def test_a_wrong_bias_is_refused(data, tmp_path, text, reason, message):
    (tmp_path / "bias.pl").write_text(text)
    with pytest.raises(rulecov.InvalidArgumentError, match=message) as refusal:
        data.search(tmp_path / "bias.pl")
    assert refusal.value.reason == reason


@pytest.mark.parametrize("ranking", [*RANKINGS, {"min_positives": 0}], ids=str)
@pytest.mark.parametrize("top", [7, 10_000])
def test_top_equals_sorting(data, space, ranking, top):
    position = {body: i for i, body in enumerate(space)}
    best = ranked(space, ranking)
    merits = [*(space[body] for body in best), None]
    keys = [key_of(merit, ranking) for merit in merits[:-1]]
    assert data.top(map(text_of, space), top, **ranking) == [
        Ranked(i + 1, position[body], *merits[i], merits[i + 1], keys.count(keys[i]))
        for i, body in enumerate(best[:top])
    ]


def test_a_length_counts_negations_and_inequalities(client):
    data = client.upload({"p": [1, 2, 3], "q": [3]}, [1, 4], [2, 3])
    rules = ["f(X):-p(X),\\+q(X),X\\=2.", "f(1):-p(1)."]
    assert [(each.position, each.length) for each in data.top(rules, rank="length")] == [
        (1, 2 + 1),
        (0, 4 + 1),
    ]


def test_top_of_nothing_is_empty(data):
    assert data.top([]) == []
    assert data.top("f(X,Y):-p(9).") == []


def test_top_refuses_what_it_cannot_rank(client, hard_task):
    data = client.upload(hard_task.relations, [0])
    with pytest.raises(rulecov.RuleError, match="rule 1"):
        data.top(["f(X):-e(X,1).", "f(X):-absent(X)."])
    with pytest.raises(rulecov.UnfinishedError, match=r"rule 1 .*work_budget"):
        data.top(["f(X):-e(X,1).", hard_task.rule], work_budget=1e6)
    with pytest.raises(rulecov.InvalidArgumentError, match="top"):
        data.top("f(X):-e(X,1).", 0)

"""Arguments that their fields of the API cannot hold."""

import math
from fractions import Fraction

import numpy as np
import pytest

import rulecov
from rulecov import Question

RULE = "f(X):-p(X)."
GRAPH_RULE = "e(X,Y):-p(X),p(Y)."
HUGE = [math.inf, 1e300, 2**63, 2**64 - 1, 2**64, pytest.param(10**5000, id="10**5000")]
NOT_NUMBERS = [math.nan, "1", b"1", [1], 1j, True, np.array([1, 2]), np.timedelta64(1, "ms")]
NEGATIVE = [-1, -math.inf, -(10**5000)]

LIMITS = ["work_budget", "time_limit", "timeout"]
RANKING = ["top", "min_positives", "max_negatives"]
OPTIONS = {
    "score": LIMITS,
    "measure": [*LIMITS, "cap"],
    "top": ["work_budget", "timeout", *RANKING],
    "search": [*LIMITS, *RANKING, "max_patterns", "max_body", "max_vars"],
    "ask": ["work_budget", "time_limit"],
    "first": ["k"],
    "at_least": ["k"],
    "upload": ["timeout"],
    "connect": ["timeout", "retry_for", "spread"],
}


@pytest.fixture(scope="module")
def data(client):
    return client.upload({"p": [1, 2, 3], "e": [(1, 2), (1, 9)]}, {"f": [1, 2, 4]}, {"f": [3]})


def ask(data, *questions, **limits):
    with data.questions() as stream:
        return stream.ask(*questions, **limits)


@pytest.mark.parametrize(
    ("method", "option"), [(method, each) for method in OPTIONS for each in OPTIONS[method]]
)
def test_a_wrong_value_is_refused_by_the_options_name(data, method, option):
    call = {
        "search": data.search,
        "ask": lambda **options: ask(data, Question.any(RULE), **options),
        "first": lambda k: Question.first(k, RULE),
        "at_least": lambda k: Question.at_least(k, RULE),
        "upload": lambda **options: data.client.upload({"p": [1]}, **options),
        "connect": rulecov.connect,
    }.get(method, lambda **options: getattr(data, method)(RULE, **options))
    wrong = list(NOT_NUMBERS)
    if option not in ("time_limit", "timeout", "retry_for"):
        wrong += NEGATIVE if option == "work_budget" else [*NEGATIVE, 1.5]
    for value in wrong:
        with pytest.raises(rulecov.InvalidArgumentError, match=f"^{option} is ") as refusal:
            call(**{option: value})
        assert not isinstance(refusal.value, rulecov.DataError)


@pytest.mark.parametrize("huge", HUGE)
def test_a_huge_limit_is_none(data, huge):
    limits = dict.fromkeys(LIMITS, huge)
    assert data.score(RULE, **limits)[0].positives == 2
    assert data.measure(GRAPH_RULE, cap=huge, **limits)[0][:3] == ("exact", 1, 9)
    (best,) = data.top(RULE, huge, max_negatives=huge, work_budget=huge, timeout=huge)
    assert (best.positives, best.negatives) == (2, 1)
    found = data.search(max_patterns=huge, max_negatives=huge, max_body=1, **limits)
    assert found.is_proven_best and found.rules[0].positives == 2
    questions = Question.first(huge, RULE), Question.at_least(huge, RULE)
    assert ask(data, *questions, work_budget=huge, time_limit=huge) == [0b11, False]
    assert (
        data.top(RULE, min_positives=huge)
        == data.search(min_positives=huge, max_body=1).rules
        == []
    )
    for option in ("top", "max_body", "max_vars"):
        with pytest.raises(rulecov.InvalidArgumentError) as refusal:
            data.search(**{option: huge})
        assert refusal.value.reason == "INVALID_SEARCH"


def test_a_connection_takes_huge_limits():
    with rulecov.connect(timeout=10**400, retry_for=10**400, spread=math.inf) as client:
        assert client.upload({"p": [1]}, [1]).score([RULE] * 600).positives.sum() == 600


def test_any_kind_of_number_will_do(data):
    for two in (2.0, np.int8(2), np.float32(2), np.array(2), Fraction(2)):
        assert data.measure(GRAPH_RULE, cap=two, timeout=two * 30)[0].state == "stopped"
        assert ask(data, Question.at_least(two, RULE, subset=np.uint8(0b101))) == [False]


def test_the_least_limits_are_still_limits(client, hard_task):
    data = client.upload(hard_task.relations, [0])
    assert not data.score(hard_task.rule, work_budget=math.inf, time_limit=-1)[0].finished
    with pytest.raises(rulecov.DeadlineExceededError):
        data.score(hard_task.rule, work_budget=math.inf, timeout=-math.inf)
    assert rulecov.options.checked_budget(0.5) == 1


@pytest.mark.parametrize("wrong", [-1, 1.5, math.nan, "1"])
def test_a_subset_is_a_bitset(wrong):
    with pytest.raises(rulecov.InvalidArgumentError, match="subset"):
        Question.any(RULE, subset=wrong)


@pytest.mark.parametrize("wrong", [-1, 2**64, 1.5, math.inf, "1"])
def test_the_sizes_of_a_tensor_are_checked(client, wrong):
    tensor = {"shape": [1], "layout": "row_major", "buffers": [[1]]}
    for field, value in {
        "shape": [wrong],
        "byte_offset": wrong,
        "sequence_lengths": [wrong],
    }.items():
        with pytest.raises(rulecov.DataError, match=f"relation p: {field}"):
            client.upload({"p": rulecov.Tensor(**tensor | {field: value})})
    with pytest.raises(rulecov.InvalidArgumentError, match="index"):
        client.describe_layout("row_major", [1], [wrong])


@pytest.mark.parametrize(
    "wrong", [[RULE], (RULE,), None, 7, RULE.encode(), "f('\ud800')."], ids=ascii
)
def test_what_is_not_a_rule_is_refused_with_its_position(data, wrong):
    def ask_all(rules):
        return ask(data, Question.any(rules[0]), Question.any(rules[1:]))

    for call in (data.score, data.top, data.measure, ask_all):
        with pytest.raises(rulecov.RuleError, match="rule 2: a rule is a string") as refusal:
            call([RULE, RULE, wrong, RULE])
        assert (refusal.value.rule, refusal.value.reason) == (2, "NOT_A_RULE")


@pytest.mark.parametrize("wrong", [None, 7, RULE.encode()])
def test_what_is_neither_rules_nor_a_question_is_refused(data, wrong):
    for call in (data.score, lambda rules: ask(data, Question.any(rules))):
        with pytest.raises(rulecov.RuleError, match=r"rule 0: .* not (None|7|b'f)"):
            call(wrong)
    with pytest.raises(rulecov.InvalidArgumentError, match="question 1 is a list"):
        ask(data, Question.any(RULE), [Question.any(RULE)])

"""Results as DataFrames, and in a notebook."""

import dataclasses
import pickle

import pandas as pd
import pytest

import rulecov

RULES = ["f(X):-p(X).", "f(X):-e(X,'<b>&')."]
GRAPH_RULES = ["e(X,Y):-p(X),p(Y).", "e(X,Y):-e(X,Y)."]


@pytest.fixture(scope="module")
def data(client):
    return client.upload({"p": [1, 2, 3], "e": [(1, 2), (4, "<b>&")]}, {"f": [1, 2, 4]}, {"f": [3]})


def rows(results):
    return [tuple(row.values()) for row in results.to_dataframe().to_dict("records")]


def test_scores_keep_their_rules_when_selected(data):
    results = data.score(iter(RULES))
    assert list(results.to_dataframe()) == ["rule", "positives", "negatives", "finished"]
    assert rows(results) == [(RULES[0], 2, 1, True), (RULES[1], 1, 0, True)]
    assert rows(results[results.negatives == 0]) == [(RULES[1], 1, 0, True)]


def test_a_flat_batch_has_text_if_it_was_read(data, tmp_path):
    (tmp_path / "rules.pl").write_text("\n".join(RULES))
    batch = rulecov.read_rules(tmp_path / "rules.pl")
    for call in (data.score, data.top):
        assert call(batch).to_dataframe().rule.tolist() == RULES
        assert call(dataclasses.replace(batch, texts=())).to_dataframe().rule.isna().sum() == 2


def test_an_unfinished_rule_has_no_count(client, hard_task):
    data = client.upload(hard_task.relations, [0])
    results = data.score([hard_task.rule, "f(X):-e(X,_)."], work_budget=1e7)
    assert results.to_dataframe().positives.tolist() == [pd.NA, 1]
    assert "<td></td><td></td><td>False</td>" in results._repr_html_()


def test_a_ranking_and_a_search(data):
    best = data.top(RULES, max_negatives=0)
    assert isinstance(best, list) and rows(best) == [(1, RULES[1], 1, 1, 0, 4, 1)]
    found = data.search(max_body=1, top=1)
    assert rows(found)[0][:5] == (1, "f(V0):- e(V0,V1).", 2, 0, 3)
    assert "f(V0):- e(V0,V1)." in found._repr_html_() and "proven_best" in found._repr_html_()


def test_measures_keep_their_rules_when_sorted_and_pickled(data):
    measures = data.measure(GRAPH_RULES, cap=5)
    measures.sort(key=lambda each: each.state)
    assert rows(pickle.loads(pickle.dumps(measures))) == [
        (GRAPH_RULES[1], "exact", 2, 2, 2, 2, 1, 1, 1),
        (GRAPH_RULES[0], "stopped", *[None] * 7),
    ]


def test_no_rules_give_an_empty_frame(data):
    for results in (data.score([], bitsets=True), data.top([]), data.measure([])):
        frame = results.to_dataframe()
        assert len(frame) == 0 and "rule" in frame


def test_a_notebook_gets_escaped_text_of_bounded_size(data):
    shown = data.score([RULES[1] + " " * 10_000] * 100)._repr_html_()
    assert "&lt;b&gt;&amp;" in shown and "<b>" not in shown
    assert shown.count("<tr>") == 31 and "of 100 rules" in shown and len(shown) < 20_000

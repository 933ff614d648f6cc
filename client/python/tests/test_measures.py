import gzip
import json
import os
import subprocess
from pathlib import Path

import pytest

import rulecov

CAST = "ann acts film\nbob acts film\ncat acts play\nann with bob\ncat with cat\n"
CO_STARS = "with(X,Y) <= acts(X,A), acts(Y,A)"


@pytest.fixture
def write(tmp_path):
    def write_files(triples, *rules):
        (tmp_path / "triples.tsv").write_bytes(triples.replace(" ", "\t").encode())
        (tmp_path / "rules.txt").write_text("".join(f"1\t1\t1.0\t{rule}\n" for rule in rules))
        return tmp_path / "triples.tsv", tmp_path / "rules.txt"

    return write_files


def command(triples, rules, *flags):
    words = ["rulecov", "measure", "--triples", triples, "--rules", rules, *flags]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def tsv_rows(done):
    header, *lines = (line.split("\t") for line in done.stdout.splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def tsv_counts(done):
    assert done.returncode == 0, done.stderr
    columns = ("support", "body_size", "pca_body_size")
    return [tuple(int(row[column]) for column in columns) for row in tsv_rows(done)]


# Support, body size and PCA body size: without object identity, and with it.
@pytest.mark.parametrize(
    ("triples", "rule", "plain", "distinct"),
    [
        (CAST, CO_STARS, (2, 5, 3), (1, 2, 1)),
        (
            "eve mum tom\ntom likes tea\n",
            "likes(X,Y) <= mum(A,X), mum(A,B), likes(B,Y)",
            (1, 1, 1),
            (0, 0, 0),
        ),
        (
            "ann saw rome\nann saw oslo\nbob saw lima\nann home oslo\n",
            "home(X,Y) <= saw(X,Y)",
            (1, 3, 2),
            (1, 3, 2),
        ),
        # More objects than subjects, so the object is the functional argument.
        (
            "ann owns car\nann owns van\nbob uses car\nann uses car\nann uses bus\n",
            "owns(X,Y) <= uses(X,Y)",
            (1, 3, 2),
            (1, 3, 2),
        ),
        (
            "01 to 1\r\n1 to 1.0\r\n01 far 1.0\r\n",
            "far(X,Y) <= to(X,A), to(A,Y)",
            (1, 1, 1),
            (1, 1, 1),
        ),
        (CAST, "with(X,bob) <= acts(X,film)", (1, 2, 1), (1, 1, 1)),
        (CAST, "with(ann,Y) <= acts(Y,A)", (1, 3, 2), (1, 2, 2)),
        (CAST, "with(X,me_myself_i) <= acts(X,A)", (1, 3, 2), (1, 3, 2)),
        (CAST, "acts(X,film) <=", (2, 3, 3), (2, 3, 3)),
        ("aa h cc\naa h dd\ncc h dd\n", "h(X,cc) <=", (1, 3, 3), (1, 3, 3)),
    ],
)
def test_small_graphs(client, write, triples, rule, plain, distinct):
    files = write(triples, rule)
    graph, rules = client.load_triples(files[0]), rulecov.read_graph_rules(files[1])
    assert graph.measure(rules)[0][:4] == ("exact", *plain)
    assert graph.measure(rules, object_identity=True)[0][:4] == ("exact", *distinct)
    assert tsv_counts(command(*files, "--format=tsv", "--object-identity")) == [distinct]


def test_ratios(client, write):
    files = write(CAST, CO_STARS, "with(X,Y) <= acts(X,A), acts(A,Y)")
    some, none = client.load_triples(files[0]).measure(rulecov.read_graph_rules(files[1]))
    assert (some.head_coverage, some.confidence, some.pca_confidence) == (1, 2 / 5, 2 / 3)
    assert (none.head_coverage, none.confidence, none.pca_confidence) == (0, 0, 0)
    rows = json.loads(command(*files, "--format=json").stdout)
    for row, measures in zip(rows, (some, none), strict=True):
        for name in ("head_coverage", "confidence", "pca_confidence"):
            assert row[name] == pytest.approx(getattr(measures, name), rel=1e-5)


def test_a_product_is_counted_without_listing_it(client):
    graph = client.upload(
        {
            "u": [(i, -1) for i in range(70_000)],
            "v": [(i, -2) for i in range(90_000)],
            "h": [(1, 2)],
        }
    )
    (measures,) = graph.measure("h(X,Y) :- u(X,A), v(Y,B).", work_budget=10**8)
    assert measures == ("exact", 1, 6_300_000_000, 90_000, 1)


def test_constants_in_text_follow_the_graph(client, write):
    symbols = client.load_triples(write("a p 007\nb p 7\na h 007\n")[0])
    assert symbols.measure("h(X,007) :- p(X,007).")[0][1:3] == (1, 1)
    integers = client.upload({"p": [(1, 7), (2, "7")], "h": [(1, 7)]})
    assert integers.measure("h(X,7) :- p(X,7).")[0][1:3] == (1, 1)


def test_a_stopped_rule_has_no_counts_in_any_format(client, write):
    files = write(CAST, CO_STARS, "with(X,Y) <= with(Y,X)")
    graph, rules = client.load_triples(files[0]), rulecov.read_graph_rules(files[1])
    stopped, exact = graph.measure(rules, cap=2)
    assert stopped == ("stopped", None, None, None, None) and stopped.confidence is None
    assert exact[:3] == ("exact", 1, 2)

    row, _ = tsv_rows(command(*files, "--cap=2", "--format=tsv"))
    assert (row["support"], row["body_size"], row["confidence"]) == ("stopped", ">2", "stopped")
    row, _ = json.loads(command(*files, "--cap=2", "--format=json").stdout)
    assert (row["state"], row["support"], row["body_size"]) == ("stopped", None, None)
    done = command(*files, "--cap=2", "--format=anyburl")
    assert done.stdout == "2\t1\t0.5\twith(X,Y) <= with(Y,X)\n"
    assert done.returncode == 3 and "1 of 2 rules have no exact counts" in done.stderr
    assert "rules.txt:1\n" in done.stderr


def test_an_unfinished_rule_has_no_counts(client, hard_task):
    hard = hard_task.rule.replace("f(V0)", "e(V0,V1)")
    results = client.upload(hard_task.relations).measure(
        [hard, "e(X,Y) :- e(Y,X)."], work_budget=10**7
    )
    assert results[0] == ("unfinished", None, None, None, None)
    assert results[1].confidence == 1


def test_written_rules_read_back_the_same(write, start_server):
    triples, rules = write(CAST, CO_STARS, "with(X,bob) <= acts(X,film)", "acts(X,film) <=")
    written = command(triples, rules, "--format=anyburl", "--object-identity").stdout
    assert written.splitlines()[0] == f"2\t1\t0.5\t{CO_STARS}"
    rules.write_text(written)
    flags = ("--format=anyburl", "--object-identity", "--server", start_server().address)
    assert command(triples, rules, *flags).stdout == written


def test_a_repeated_head_variable_is_written_for_both_queries(write):
    done = command(*write(CAST, "with(X,X) <= acts(X,A)"), "--format=anyburl")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "3\t1\t0.333333333333333\twith(X,me_myself_i) <= acts(X,A)",
        "3\t1\t0.333333333333333\twith(me_myself_i,Y) <= acts(Y,A)",
    ]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("with(X,Y) <= with(X,Y), with(Y,X)", "have a shape or a name that PyClause would"),
        ("with(X,dan) <= acts(X,A)", "name an entity that the graph lacks"),
        ("with(X,bob) <= acts(X,opera)", "name an entity that the graph lacks"),
    ],
)
def test_rules_that_pyclause_cannot_read_are_left_out(write, rule, cause):
    triples, rules = write(CAST, CO_STARS, rule, rule)
    done = command(triples, rules, "--format=anyburl")
    assert (done.returncode, done.stdout) == (3, f"5\t2\t0.4\t{CO_STARS}\n")
    (message,) = done.stderr.splitlines()
    assert message.startswith(f"rulecov: 2 of 3 rules {cause}")
    assert message.endswith(f"are left out; the first is at {rules}:2")
    assert len(tsv_counts(command(triples, rules, "--format=tsv"))) == 3


def test_a_count_beyond_32_bits_is_left_out(write):
    crowd = "".join(f"fan{i} acts film\n" for i in range(46_341))  # The root of 2**31, rounded up.
    done = command(*write(crowd + "ann with bob\n", CO_STARS), "--format=anyburl")
    assert (done.returncode, done.stdout) == (3, "")
    assert "1 of 1 rules have more predictions than PyClause can count" in done.stderr


def test_refusals_name_the_line(client, write):
    done = command(*write("a p b\nc p\n", "p(X,Y) <= p(Y,X)"))
    assert done.returncode == 1 and "triples.tsv:2:" in done.stderr and not done.stdout
    files = write(CAST, CO_STARS, "with(X,Y) <= sings(X,Y)")
    assert "rules.txt:2: unknown relation sings/2" in command(*files).stderr
    with pytest.raises(rulecov.RuleError, match=r"rule 1.*sings/2"):
        client.load_triples(files[0]).measure(rulecov.read_graph_rules(files[1]))
    files[1].write_text("with(X,Y) :- acts(X,A), acts(Y,A), \\+ with(Y,X).\n")
    done = command(*files, "--format=anyburl")
    assert done.returncode == 1 and "rules.txt:1:" in done.stderr and not done.stdout


def shared_graph(name):
    if "RULECOV_SHARED" not in os.environ:
        pytest.skip("RULECOV_SHARED is not set")
    return Path(os.environ["RULECOV_SHARED"], "graphs", name)


def unpacked(path, folder):
    """The text of a shared file, which may be stored with gzip, as a file in `folder`."""
    if path.exists():
        return path
    (folder / path.name).write_bytes(gzip.decompress(Path(f"{path}.gz").read_bytes()))
    return folder / path.name


def mined_by_anyburl(name, folder):
    """A graph's triples, and the rules that AnyBURL mined from them in a minute."""
    graph = shared_graph(name)
    return unpacked(graph / "train.tsv", folder), unpacked(graph / "anyburl-60s.txt", folder)


def columns(text):
    return [line.split("\t") for line in text.splitlines()]


@pytest.mark.parametrize(("name", "count"), [("wn18rr", 19_688), ("fb15k-237", 48_543)])
def test_anyburls_rules_are_written_back_with_the_same_text(tmp_path, name, count):
    triples, rules = mined_by_anyburl(name, tmp_path)
    mined = [row[3] for row in columns(rules.read_text())]
    assert len(mined) == count
    done = command(triples, rules, "--format=anyburl", "--object-identity")
    assert done.returncode == 0, done.stderr
    assert [row[3] for row in columns(done.stdout)] == mined


@pytest.mark.parametrize("flags", [(), ("--object-identity",)])
@pytest.mark.parametrize(("name", "count"), [("wn18rr", 30), ("fb15k-237", 328)])
def test_empty_bodies_have_anyburls_counts(tmp_path, name, count, flags):
    triples, mined = mined_by_anyburl(name, tmp_path)
    rows = [row for row in columns(mined.read_text()) if row[3].endswith("<= ")]
    assert len(rows) == count
    rules = tmp_path / "empty-bodies.txt"
    rules.write_text("".join(f"{row[3]}\n" for row in rows))
    right = [(int(support), int(size), int(size)) for size, support, *_ in rows]
    assert tsv_counts(command(triples, rules, "--format=tsv", *flags)) == right


def test_agrees_with_amie():
    folder = shared_graph("wn18")
    lines = (folder / "amie-rules.txt").read_text().splitlines()
    right = [
        tuple(int(float(cell)) for cell in line.split("\t")[4:7]) for line in lines if "=>" in line
    ]
    assert len(right) == 140
    assert (
        tsv_counts(command(folder / "train.tsv", folder / "amie-rules.txt", "--format=tsv"))
        == right
    )


def test_agrees_with_pyclause(client):
    folder = shared_graph("wn18rr")
    lines = (folder / "anyburl-rules.txt").read_text().splitlines()
    right = [tuple(map(int, line.split("\t")[:2])) for line in lines]
    assert len(right) == 3000
    rules = rulecov.read_graph_rules(folder / "anyburl-rules.txt")
    found = client.load_triples(folder / "train.tsv").measure(rules, object_identity=True)
    assert [(each.body_size, each.support) for each in found] == right

"""The commands that rank and explain rules. The counts follow from the examples' few facts."""

import json
import re
import signal
import subprocess

from harness import CLI, DEMO, ROOT, Server, TestCase, eventually, rulecov

AUNTS = ROOT / "examples/aunts"
# Of the 3 positives and 2 negatives, p covers 3 and 2, q 2 and 0, and r 0 and 1.
FACTS = "p(a). p(b). p(c). p(x). p(y). q(a). q(b). r(x)."
EXAMPLES = "pos(f(a)). pos(f(b)). pos(f(c)). neg(f(x)). neg(f(y))."
ENDLESS = ("--max-body=20", "--max-vars=10")


def column(result, key):
    return [row[key] for row in json.loads(result.stdout)]


def stats_of(result):
    return json.loads(result.stderr.splitlines()[-1])


class SearchTest(TestCase):
    def setUp(self):
        super().setUp()
        self.where = ()

    def search(self, *arguments):
        return rulecov("search", "--format=json", "--stats", *self.where, *arguments)

    def endless_task(self):
        """Every rule covers both examples, so no bound prunes any."""
        facts = (f"{name}({a},{b})." for name in "eg" for a in (0, 1) for b in (0, 1))
        return self.task(" ".join(facts), "pos(f(0)). neg(f(1)).", "")

    def test_it_finds_what_an_aunt_is(self):
        result = self.search(AUNTS, "--top=1")
        self.assertEqual((result.returncode, stats_of(result)["end"]), (0, "proven_best"))
        (best,) = json.loads(result.stdout)
        self.assertEqual((best["positives"], best["negatives"], best["length"]), (4, 0, 4))
        head, *body = re.findall(r"\w+\(.*?\)", best["rule"])
        self.assertEqual(head, "aunt(V0,V1)")
        self.assertEqual(sorted(body)[:2], ["female(V0)", "parent(V2,V1)"])
        self.assertIn(sorted(body)[2:], (["sibling(V0,V2)"], ["sibling(V2,V0)"]))

    def test_a_relation_that_rule_text_cannot_name_is_refused(self):
        task = self.task(FACTS, EXAMPLES, "")
        (task / "dif.csv").write_text("a,b\n")
        result = self.search(task, "--facts", task / "dif.csv", "--no-header")
        self.assert_fails(result, "dif/2 is an inequality; rename")

    def test_each_column_and_count(self):
        result = self.search(self.task(FACTS, EXAMPLES, ""), "--max-body=2")
        rows = json.loads(result.stdout)
        self.assertEqual(
            " ".join(rows[0]),
            "rank positives negatives length ties next_positives next_negatives rule",
        )
        self.assertEqual(
            [tuple(row.values()) for row in rows],
            [
                (1, 3, 2, 4, 1, 2, 0, "f(V0):- p(V0)."),
                (2, 2, 0, 3, 2, 2, 0, "f(V0):- q(V0)."),
                (3, 2, 0, 4, 2, None, None, "f(V0):- p(V0),q(V0)."),
            ],
        )
        self.assertIn("proven best among bodies of up to 2 atoms and 6 variables", result.stderr)
        # The three atoms, and p with q. The rest hold r, which covers no positive.
        self.assertEqual(stats_of(result)["scored"], 4)
        self.assertGreater(stats_of(result)["pruned"], 0)

    def test_rankings_and_limits(self):
        task = self.task(FACTS, EXAMPLES, "")
        for flag, bodies in (
            ("--rank=length", ["q(V0)", "p(V0)", "p(V0),q(V0)"]),
            ("--max-negatives=1", ["q(V0)", "p(V0),q(V0)"]),
            ("--min-positives=3", ["p(V0)"]),
            ("--max-body=1", ["p(V0)", "q(V0)"]),
            ("--top=1", ["p(V0)"]),
        ):
            rules = [f"f(V0):- {body}." for body in bodies]
            self.assertEqual(column(self.search(task, flag), "rule"), rules, flag)
        result = self.search(task, "--min-positives=4")
        self.assertEqual((result.returncode, json.loads(result.stdout)), (0, []))
        self.assertIn("no rule qualifies", result.stderr)

    def test_its_tsv_is_what_score_prints_for_the_same_rules(self):
        found = self.output("search", AUNTS, "--top=40", "--format=tsv", *self.where)
        rules = [line.split("\t")[2] for line in found.splitlines()[1:]]
        self.assertEqual(len(set(rules)), 40)
        path = self.write("found.pl", "\n".join(rules))
        self.assertEqual(self.output("score", AUNTS, "--rules", path, "--format=tsv"), found)

    def test_a_bias_file_sets_the_space_and_flags_replace_it(self):
        task = self.task(FACTS, EXAMPLES, "")
        bias = self.write(
            "bias.pl",
            "head_pred(f,1). usable(p;q;absent). body_pred(P,1) :- usable(P).\n"
            "type(f,(a,)). type(p,(b,)). max_body(1).\n"
            "enable_recursion.\n",
        )
        result = self.search(task)
        self.assertEqual(column(result, "rule"), ["f(V0):- q(V0)."])
        self.assertIn(f"not applied: {bias}:3: enable_recursion.", result.stderr)
        self.assertIn("absent/1 has no facts", result.stderr)
        self.assertIn("up to 1 atom", result.stderr)
        self.assertIn("up to 3 atoms", self.search(task, "--max-body=3").stderr)
        self.assertEqual(column(self.search(task, "--no-bias"), "positives"), [3, 2, 2])
        other = self.write("other.pl", "body_pred(p,1).")
        self.assertEqual(column(self.search(task, "--bias", other), "rule"), ["f(V0):- p(V0)."])

    def test_an_answer_that_is_cut_short_says_so(self):
        task = self.endless_task()
        for flag, end in (("--deadline=0.02", "deadline"), ("--max-patterns=25", "cap")):
            result = self.search(task, *ENDLESS, flag)
            self.assertEqual((result.returncode, stats_of(result)["end"]), (3, end))
            self.assertIn(f"not proven best: cut short by {flag.split('=')[0]}", result.stderr)
        self.assertEqual(stats_of(result)["scored"], 25)
        self.assertEqual(column(result, "ties"), [None] * 10)

    def test_refusals(self):
        task = self.task(FACTS, EXAMPLES + " pos(g(a,b)).", "")
        self.assert_fails(self.search(task), "needs a head_pred")
        for bias, flags, message in (
            ("head_pred(h,1).", (), "there are no examples of h/1"),
            ("head_pred(f,1).\nhead_pred(g,2).", (), "bias.pl:2: "),
            ("head_pred(f,1). max_body(33).", (), "1 to 32 atoms"),
            ("head_pred(g,2).", ("--max-vars=1",), "2 to 32 variables"),
            ("", ("--bias", task / "absent.pl"), "absent.pl"),
        ):
            self.write("bias.pl", bias)
            self.assert_fails(self.search(task, *flags), message)
        for flag in ("--top=0", "--max-body=0", "--max-patterns=-1", "--rank=best"):
            self.assert_fails(self.search(task, flag), flag.split("=")[0], code=2)


class ServerSearchTest(SearchTest):
    """All of the above through a server, and what needs one."""

    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server())

    def setUp(self):
        super().setUp()
        self.where = ("--server", self.server.address)

    def test_a_stored_dataset_gives_the_same_answer(self):
        dataset = self.output("upload", AUNTS, *self.where).strip()
        stored = ("search", "--dataset", dataset, "--bias", AUNTS / "bias.pl", *self.where)
        self.assertEqual(self.output(*stored), self.output("search", AUNTS))
        self.output("delete", dataset, *self.where)
        self.assert_fails(rulecov(*stored), "no dataset with that id")

    def test_ctrl_c_prints_the_best_so_far_and_frees_the_server(self):
        server = self.enterContext(Server("--max-calls=1"))
        command = [CLI, "search", self.endless_task(), *ENDLESS, "--server", server.address]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--format=tsv", "--top=1"], **pipes) as search:
            eventually(
                lambda: any(
                    series.startswith("rulecov_patterns") and value > 0
                    for series, value in server.metrics().items()
                )
            )
            search.send_signal(signal.SIGINT)
            printed, notes = search.communicate()
        self.assertEqual(search.returncode, 3, notes)
        self.assertIn("not proven best: interrupted", notes)
        self.assertEqual(printed.splitlines()[1:], ["1\t1\tf(V0):- e(V0,V0)."])
        self.output("search", AUNTS, "--server", server.address)


class TopTest(TestCase):
    """The demo's rules cover 3/2, 2/1, 3/3, 1/3, 3/1 and 3/0 of 3 positives and 5 negatives."""

    def test_rankings_in_process_and_through_a_server(self):
        rules = column(rulecov("score", DEMO, "--format=json"), "rule")
        for where in ((), ("--server", self.enterContext(Server()).address)):
            for flags, numbers, lengths, ties in (
                (["--top=4"], [6, 5, 1, 3], [5, 5, 4, 6], [1, 1, 1, 1]),
                (["--rank=length"], [1, 2, 5, 6, 3, 4], [4, 4, 5, 5, 6, 10], [2, 2, 2, 2, 1, 1]),
                (["--rank=length", "--top=1"], [1], [4], [2]),
                (["--max-negatives=1"], [6, 5, 2], [5, 5, 4], [1, 1, 1]),
                (["--min-positives=4"], [], [], []),
            ):
                result = rulecov("score", DEMO, "--format=json", *flags, *where)
                self.assertEqual(column(result, "rule"), [rules[n - 1] for n in numbers], flags)
                self.assertEqual(column(result, "length"), lengths, flags)
                self.assertEqual(column(result, "ties"), ties, flags)

    def test_the_last_row_has_a_runner_up_if_any_rule_is_left(self):
        task = self.task(FACTS, EXAMPLES, "f(X):-r(X). f(X):-q(X). f(X):-p(X).")
        for flag, last in (
            ("--top=1", "1 3 2 4 1 2 0 f(X):-p(X)."),
            ("--top=3", "2 2 0 3 1 - - f(X):-q(X)."),
            ("--min-positives=0", "3 0 1 6 1 - - f(X):-r(X)."),
        ):
            self.assertEqual(
                self.output("score", task, flag).splitlines()[-1].split(), last.split()
            )

    def test_an_unfinished_rule_is_not_ranked_and_leaves_ties_unknown(self):
        result = rulecov("score", self.hard_task(), "--top=2", "--work-budget=1e7", "--format=json")
        self.assertEqual((result.returncode, column(result, "ties")), (3, [None]))
        self.assertIn("1 of 2 rules are unfinished", result.stderr)

    def test_mistakes(self):
        self.assert_fails(rulecov("score", DEMO, "--top=0"), "--top", code=2)
        self.assert_fails(rulecov("score", DEMO, "--top=1", "--bitsets"), "excludes", code=2)


class ExplainTest(TestCase):
    def explained(self, *arguments):
        """Maps the number of each rule that is shown to the lines after its text."""
        _, *rules = self.output("explain", *arguments).split("\n\n")
        return {int(re.match(r"rule (\d+): ", rule)[1]): rule.partition("\n")[2] for rule in rules}

    def test_it_shows_the_chosen_rules_with_their_counts(self):
        shown = self.explained(DEMO, "--slowest=100")
        self.assertEqual(list(shown), [1, 2, 3, 4, 5, 6])
        self.assertEqual(
            [
                re.search(r"(\d) positives?, (\d) negative", text).groups()
                for text in shown.values()
            ],
            [("3", "2"), ("2", "1"), ("3", "3"), ("1", "3"), ("3", "1"), ("3", "0")],
        )
        self.assertEqual(len(self.explained(DEMO)), 5)
        self.assertEqual(self.explained(DEMO, "--slowest=0"), {})
        self.assertEqual(list(self.explained(DEMO, "--rule=4", "--rule=2", "--rule=4")), [2, 4])

    def test_a_shared_bitmap_names_the_rule_that_made_it(self):
        task = self.task(FACTS, EXAMPLES, "f(X):-q(X). f(Y):-q(Y).")
        first, second = self.explained(task).values()
        bitmap = re.search(r"(b\d+)\[\d+\] = scan q/1; 2 tuples", first)[1]
        self.assertIn(f"count {bitmap} (rule 1)", second)
        self.assertNotIn("scan", second)

    def test_an_unfinished_rule_has_no_counts(self):
        result = rulecov("explain", self.hard_task(), "--work-budget=1e7", "--rule=2")
        self.assertIn("\n  unfinished in ", result.stdout)
        self.assertIn("gave up", result.stdout)
        self.assertNotIn("positive", result.stdout)

    def test_mistakes(self):
        self.assert_fails(rulecov("explain", DEMO, "--rule=7"), "numbered 1 to 6")
        self.assert_fails(rulecov("explain", DEMO, "--rule=1", "--slowest=1"), "excludes", code=2)
        task = self.task(FACTS, EXAMPLES, "f(X):-p(X).\nf(X):-s(X).")
        self.assert_fails(rulecov("explain", task), "rules.pl:2: unknown relation s/1")

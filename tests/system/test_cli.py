import json
import os
import pty
import subprocess
from pathlib import Path

from harness import CLI, DEMO, Server, TestCase, rulecov

FACTS = "p(a). q(b)."
EXAMPLES = "pos(f(a)). neg(f(b)). neg(f(b))."
RULES = "f(X):-p(X).\n% a comment\nf(X):-\n  q(X).\n"


class ScoreTest(TestCase):
    def test_formats(self):
        task = self.task(FACTS, EXAMPLES, "f(X):-p(X). f(X):-q(X).")
        self.assertEqual(
            self.output("score", task, "--format=tsv"),
            "positives\tnegatives\trule\n1\t0\tf(X):-p(X).\n0\t2\tf(X):-q(X).\n",
        )
        self.assertEqual(
            self.output("score", task).splitlines()[:2],
            ["positives  negatives  rule", "        1          0  f(X):-p(X)."],
        )
        self.assertEqual(
            json.loads(self.output("score", task, "--format=json", "--bitsets"))[1],
            {
                "positives": 0,
                "negatives": 2,
                "rule": "f(X):-q(X).",
                "positive_bits": "00",
                "negative_bits": "03",
                "unfinished": False,
            },
        )

    def test_examples_that_no_rule_uses_are_named(self):
        result = rulecov("score", self.task(FACTS, EXAMPLES + " neg(ff(a)).", RULES))
        self.assertEqual(result.returncode, 0)
        self.assertIn("no rule has the head ff/1", result.stderr)
        self.assertNotIn("head f/1", result.stderr)

    def test_a_mistyped_command_is_named(self):
        self.assert_fails(rulecov("scroe"), "scroe", code=2)
        self.assert_fails(rulecov(), "subcommand is required", code=2)

    def test_a_server_on_either_kind_of_socket_prints_the_same(self):
        expected = self.output("score", DEMO, "--bitsets")
        for listen in ("localhost:0", f"unix:{self.folder}/socket"):
            with Server(listen=listen) as server:
                actual = self.output("score", DEMO, "--bitsets", "--server", server.address)
                self.assertEqual(actual, expected)

    def test_named_files_and_tables(self):
        result = rulecov(
            "score",
            *("--facts", self.write("p.csv", "a\n"), "--facts", self.write("more.pl", "q(b).")),
            *("--examples", self.write("e.pl", EXAMPLES), "--rules", self.write("r.pl", RULES)),
            *("--no-header", "--format=json", "--stats", "--threads=1", "--backend=cpu"),
        )
        counts = [(row["positives"], row["negatives"]) for row in json.loads(result.stdout)]
        self.assertEqual(counts, [(1, 0), (0, 2)])
        stats = json.loads(result.stderr.splitlines()[-1])
        self.assertEqual(stats["backend"], "cpu")
        self.assertGreater(min(stats["load_seconds"], stats["score_seconds"]), 0)

    def test_refusals_name_the_file_and_line(self):
        server = self.enterContext(Server())
        long_rule = "f(X):-" + ",".join(["p(X)"] * 33) + "."
        for facts, rules, message in (
            (FACTS, RULES + "f(X):-pp(X).", "rules.pl:5: unknown relation pp/1"),
            (FACTS, RULES + "f(X):-p(X,X).", "rules.pl:5: unknown relation p/2; the dataset has"),
            (FACTS, RULES + "g(X):-p(X).", "rules.pl:5: there are no examples of g/1"),
            (FACTS, RULES + long_rule, "rules.pl:5: "),
            (FACTS + "\np(X):-q(X).", RULES, "bk.pl:2: "),
            (FACTS + "\n\np(_).", RULES, "bk.pl:3: "),
        ):
            task = self.task(facts, EXAMPLES, rules)
            self.assert_fails(rulecov("score", task), f"{task}/{message}")
            self.assert_fails(rulecov("score", task, "--server", server.address), message)

    def test_unfinished_rules_are_marked_in_every_format(self):
        task = self.hard_task()
        for name, mark in (
            ("table", "unfinished  unfinished  f(V0)"),
            ("tsv", "unfinished\tunfinished\tf(V0)"),
            ("json", '"positives": null, "negatives": null'),
        ):
            result = rulecov("score", task, "--work-budget=1e7", "--format", name, "--stats")
            self.assertEqual(result.returncode, 3)
            self.assertEqual(result.stdout.count(mark), 1)
            self.assertEqual(json.loads(result.stderr.splitlines()[-1])["unfinished"], 1)

    def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(self):
        command = [CLI, "score", self.hard_task(), "--work-budget=1e15", "--deadline=0.9"]
        screen, terminal = pty.openpty()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=False)
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as shown:
            self.assertRegex(shown.read(4096).decode(), r"scoring \[.*\] \d/2")
        self.assertNotIn("scoring", rulecov(*command[1:]).stderr)

    def test_users_text_stays_text(self):
        task = self.task("p('\x1b[2J'). -(a).", "pos(-(a)).", "-(X):-p('\x1b[2J').")
        row = self.output("score", task, "--format=tsv").splitlines()[1]
        self.assertNotIn("\x1b", row)
        self.assertTrue(row.startswith("1\t0\t -(X)"), row)
        self.write("rules.pl", "-(X):-'\x1b[2J'(X).")
        self.assertNotIn("\x1b", rulecov("score", task).stderr)

    def test_mistakes(self):
        self.assert_fails(rulecov("score"), "DIR or --facts is required", code=2)
        self.assert_fails(rulecov("score", DEMO, "--threads=0"), "--threads", code=2)
        self.assert_fails(rulecov("score", self.folder), "bk.pl")
        self.assert_fails(rulecov("score", DEMO, "--server=localhost"), "is not HOST:PORT")
        absent = f"unix:{self.folder}/absent"
        self.assert_fails(rulecov("score", DEMO, "--server", absent), "cannot reach a server")

    def test_a_server_that_starts_late_is_waited_for(self):
        address = f"unix:{self.folder}/late"
        command = [CLI, "info", "--server", address, "--connect-for=60"]
        client = self.enterContext(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        with self.assertRaises(subprocess.TimeoutExpired):
            client.wait(timeout=4)  # Longer than it waits without the flag.
        self.enterContext(Server(listen=address))
        self.assertEqual(client.wait(), 0)

    def test_output_that_cannot_be_written_is_an_error(self):
        with Path("/dev/full").open("w") as full:
            result = subprocess.run(
                [CLI, "score", DEMO], stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(result.returncode, 1)

    def test_a_message_that_cannot_be_written_changes_nothing(self):
        full = self.enterContext(Path("/dev/full").open("w"))
        for arguments in (("score", DEMO, "--stats"), ("score", self.folder)):
            heard = rulecov(*arguments)
            self.assertTrue(heard.stderr)
            lost = subprocess.run(
                [CLI, *arguments], stdout=subprocess.PIPE, stderr=full, text=True, check=False
            )
            self.assertEqual((lost.returncode, lost.stdout), (heard.returncode, heard.stdout))


class DatasetTest(TestCase):
    def test_upload_list_score_and_delete(self):
        server = "--server=" + self.enterContext(Server("--threads=3")).address
        task = self.task(FACTS, EXAMPLES, RULES)
        dataset = self.output("upload", task, server).strip()
        listed = json.loads(self.output("datasets", server, "--format=json"))
        self.assertEqual([(row["id"], row["facts"]) for row in listed], [(dataset, 2)])
        self.assertIn(
            "negatives\tf\t1\t2", self.output("datasets", dataset, server, "--format=tsv")
        )

        score = ("score", "--dataset", dataset, "--rules", task / "rules.pl", server)
        self.assertEqual(self.output(*score), self.output("score", task))
        fold = self.write("fold.pl", "pos(f(b)).")
        self.assertEqual(
            self.output(*score, "--examples", fold), self.output("score", task, "--examples", fold)
        )
        self.output("delete", dataset, server)
        self.assert_fails(rulecov(*score), "no dataset with that id")
        self.assertEqual(json.loads(self.output("info", server))["threads"], 3)

import os
import unittest
from pathlib import Path

from harness import Server, TestCase

WORKLOADS = Path(os.environ.get("RULECOV_SHARED", "/nonexistent")) / "workloads"


@unittest.skipUnless(WORKLOADS.is_dir(), "RULECOV_SHARED names no folder with workloads")
class WorkloadTest(TestCase):
    def test_a_real_server_gives_the_expected_counts(self):
        server = self.enterContext(Server())
        answers = sorted(WORKLOADS.glob("*/expected.tsv"))
        self.assertTrue(answers)
        for expected in answers:
            with self.subTest(expected.parent.name):
                tsv = self.output(
                    "score", expected.parent, "--format=tsv", "--server", server.address
                )
                counts = [line.rsplit("\t", 1)[0] for line in tsv.splitlines()[1:]]
                self.assertTrue(counts == expected.read_text().splitlines())

"""What becomes of a test whose programs are missing."""

import sys
from pathlib import Path

import support


class MissingProgramTest(support.TestCase):
    def run_without_programs(self, **variables):
        command = (sys.executable, "-B", Path(__file__).with_name("run.py"))
        bare = {"PATH": str(self.folder), "RULECOV_BUILD": str(self.folder)}
        return support.run(*command, "test_monitoring.AlertsTest", env=bare | variables)

    def test_is_skipped_by_default(self):
        self.assertEqual(self.run_without_programs().returncode, 77)

    def test_fails_on_request(self):
        result = self.run_without_programs(RULECOV_NO_SKIPS="1")
        self.assertEqual(result.returncode, 1)
        self.assertIn("not installed: promtool", result.stderr)

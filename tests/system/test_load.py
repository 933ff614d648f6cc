"""Short versions of load_runs.py. They assert that answers are right, and nothing about time."""

import tempfile
import unittest

import load_runs


class LoadTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.task = load_runs.generate_task(folder)

    def test_many_clients(self):
        figures, _ = load_runs.soak(self.task, seconds=1)
        self.assertEqual(figures["exact"], figures["sent"])
        self.assertLessEqual(max(figures["peak_mib_by_fifth"]), figures["budget_mib"])

    def test_overload(self):
        figures, _ = load_runs.overload(self.task, seconds=0.5)
        self.assertGreater(min(figures["exact"], figures["refused"]), 0)

    def test_small_requests_beside_a_large_batch(self):
        figures, _ = load_runs.fairness(self.task, seconds=0.5, size=10_000)
        self.assertEqual(figures["exact"], figures["sent"])

    def test_a_replica_is_killed(self):
        figures, _ = load_runs.restarts(self.task, seconds=3, kills=3)
        self.assertGreater(figures["kills"], 0)
        self.assertEqual(figures["exact"], figures["sent"])

"""Runs the built programs, on loopback only."""

import os
import subprocess
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RULECOV_BUILD", ROOT / "build"))
CLI = BUILD / "bin/rulecov"
SERVER = BUILD / "bin/rulecov-server"
DEMO = ROOT / "examples/greenhouse"


def run(*command, **options):
    arguments = [str(word) for word in command]
    return subprocess.run(
        arguments, capture_output=True, text=True, timeout=300, check=False, **options
    )


def rulecov(*arguments):
    return run(CLI, *arguments)


def eventually(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.01)


class Server:
    """A rulecov-server with metrics. It ends with this process, at the latest."""

    def __init__(self, *flags, listen="127.0.0.1:0", prefix=()):
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        command = [SERVER, "--listen", listen, "--metrics-listen=127.0.0.1:0", "--exit-with-stdin"]
        self.process = subprocess.Popen(
            [str(word) for word in (*prefix, *command, *flags)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.address = self.announced("listening on ")
        self._metrics_address = self.announced("metrics on ")

    def announced(self, prefix):
        line = self.process.stdout.readline()
        assert line.startswith(prefix), self.log()
        return line.removeprefix(prefix).strip()

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def metrics(self):
        """Maps each series, such as `name{label="value"}`, to its value."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self._metrics_address}/metrics") as response:
            lines = response.read().decode().splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {series: float(value) for series, value in pairs}

    def close(self):
        self.process.stdin.close()
        self.process.wait(timeout=60)
        self.process.stdout.close()
        self._log.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class TestCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def task(self, facts, examples, rules):
        for name, text in (("bk.pl", facts), ("exs.pl", examples), ("rules.pl", rules)):
            self.write(name, text)
        return self.folder

    def hard_task(self):
        """Its second rule looks for an 8-clique in a 7-partite graph, which takes for ever."""
        edges = (f"e({a},{b})." for a in range(280) for b in range(280) if a % 7 != b % 7)
        clique = ",".join(f"e(V{a},V{b})" for b in range(8) for a in range(b))
        return self.task("\n".join(edges), "pos(f(0)).", f"f(X):-e(X,1).\nf(V0):-{clique}.\n")

    def output(self, *arguments):
        result = rulecov(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_fails(self, result, message, code=1):
        self.assertEqual((result.returncode, result.stdout), (code, ""), result.stderr)
        self.assertIn(message, result.stderr)

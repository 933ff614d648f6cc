"""The tests run against the real `rulecov-server` and `rulecov`, which must be on PATH."""

import itertools
import os
import signal
import subprocess
import types

import pytest

import rulecov

# A background job inherits an ignored SIGINT, and the tests of Ctrl-C would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip((yield))


def forbid_skip(report):
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and os.environ.get("RULECOV_NO_SKIPS") == "1":
        report.outcome = "failed"
        report.longrepr = f"RULECOV_NO_SKIPS=1 forbids this: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", params=["server", "in_process"])
def client(request):
    in_process = request.param == "in_process"
    with rulecov.connect(server_flags=["--backend=cpu"], in_process=in_process) as connection:
        yield connection


class Server:
    def __init__(self, *flags):
        self.flags = flags
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        command = ["rulecov-server", "--listen", self.address, "--exit-with-stdin", "--backend=cpu"]
        command += ["--log-level=error", *self.flags]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.address = self.process.stdout.readline().split()[-1]

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def start_server():
    servers = []

    def start(*flags):
        servers.append(Server(*flags))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def hard_task():
    """Looks for 8 mutual neighbours in a 7-partite graph, which takes all but forever."""
    nodes = range(7 * 40)
    edges = [(a, b) for a in nodes for b in nodes if a % 7 != b % 7]
    body = ",".join(f"e(V{a},V{b})" for a, b in itertools.combinations(range(8), 2))
    return types.SimpleNamespace(relations={"e": edges}, rule=f"f(V0):-{body}.")

"""Faults, replicas, security, and the life of a started server."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import rulecov
from rulecov import Measures, Question

RULE = "f(X):-p(X)."


def test_a_lost_dataset_is_uploaded_again_as_it_was(client):
    facts = np.array([1, 2], np.uint8)
    data = client.upload({"p": facts, "q": rulecov.Tensor((2,), "row_major", [facts])}, facts)
    borrowed = client.dataset(data.id)
    facts[:] = 9
    data.delete()
    assert data.id not in [each.id for each in client.datasets()]
    with pytest.raises(rulecov.NotFoundError):
        borrowed.score(RULE)
    assert data.score("f(X):-p(X),q(2).")[0].positives == 2
    assert borrowed.score(RULE)[0].positives == 2


def test_a_dataset_is_deleted_on_each_address(start_server):
    addresses = [start_server().address for _ in range(3)]
    with rulecov.connect(addresses) as client, ExitStack() as opened:
        data = client.upload({"p": [1]}, [1])
        singles = [opened.enter_context(rulecov.connect(address)) for address in addresses]
        for single in singles[1:]:
            assert single.upload({"p": [1]}, [1]).id == data.id
        data.delete()
        assert [single.datasets() for single in singles] == [[], [], []]


def test_several_sockets_may_be_listed():
    with rulecov.connect() as first, rulecov.connect() as second:
        for each in (first, second):
            data = each.upload({"p": [1]}, [1])
        with rulecov.connect([first.server.address, second.server.address]) as both:
            both.dataset(data.id).delete()
        assert first.datasets() == second.datasets() == []


def test_a_wrong_address_is_not_blamed_on_the_data():
    wrong = pytest.raises(rulecov.InvalidArgumentError, match="not HOST:PORT")
    with rulecov.connect("127.0.0.1") as client, wrong as refusal:
        client.upload({"p": [1]})
    assert not isinstance(refusal.value, rulecov.DataError)


def test_replicas_share_a_batch_and_stand_in_for_each_other(start_server):
    servers = [start_server() for _ in range(3)]
    rules = [f"f(X):-p(X),X\\={n}." for n in range(1000)]
    expected = [9] * 10 + [10] * 990
    with rulecov.connect(",".join(server.address for server in servers)) as client:
        data = client.upload({"p": range(10)}, range(10))
        assert data.score(rules).positives.tolist() == expected
        for server in servers:
            with rulecov.connect(server.address) as single:
                assert single.dataset(data.id).fact_count == 10
        servers[0].kill()
        assert data.score(rules).positives.tolist() == expected
        with pytest.raises(rulecov.RuleError, match="rule 1000"):
            data.score([*rules, "f(X):-"])


@pytest.mark.parametrize("timeout", [1e8, 1e18, float("inf")])
def test_a_timeout_may_be_endless(client, timeout):
    assert client.upload({"p": [1]}, [1]).score(RULE, timeout=timeout)[0].positives == 1


def test_retries_end(start_server):
    server = start_server()
    with rulecov.connect(server.address, retry_for=0.2) as client:
        client.info()
        server.kill()
        with pytest.raises(rulecov.UnavailableError):
            client.info()
        with pytest.raises(rulecov.DeadlineExceededError):
            client.upload({"p": [1]}, timeout=0.01)


@pytest.fixture
def busy_server(start_server, request):
    """Its one call is taken until `holder` is closed."""
    server = start_server("--max-calls=1")
    with rulecov.connect(server.address, retry_for=getattr(request, "param", 60)) as client:
        server.data = client.upload({"p": [1], "e": [(1, 1)]}, [1])
        with server.data.questions() as server.holder:
            server.holder.ask(Question.any(RULE))
            yield server


@pytest.mark.parametrize("time_limit", [0, 0.15])
def test_a_time_limit_holds_while_the_server_is_busy(busy_server, time_limit):
    data = busy_server.data
    for count in (1, 70_000):  # A large batch goes in pieces.
        results = data.score([RULE] * count, bitsets=True, time_limit=time_limit, timeout=20)
        assert [each.finished for each in results] == [False] * count
    assert data.measure("e(X,Y):-e(Y,X).", time_limit=time_limit) == [Measures("unfinished")]
    found = data.search(time_limit=time_limit)
    assert (found.end, found.rules) == ("deadline", [])
    with data.questions() as stream:
        answers = stream.ask(Question.any(RULE), Question.covered(RULE), time_limit=time_limit)
        assert [each is rulecov.UNFINISHED for each in answers] == [True, True]
        threading.Timer(0.1, busy_server.holder.close).start()
        assert stream.ask(Question.covered(RULE), time_limit=50) == [1]


@pytest.mark.parametrize("busy_server", [0.5], indirect=True)
def test_a_time_limit_hides_no_error(busy_server):
    data = busy_server.data
    with pytest.raises(rulecov.DeadlineExceededError):
        data.score(RULE, time_limit=50, timeout=0.1)
    with pytest.raises(rulecov.ResourceExhaustedError):
        data.score(RULE, time_limit=50)
    busy_server.kill()
    with pytest.raises(rulecov.UnavailableError):
        data.score(RULE, time_limit=0.01)
    with pytest.raises(rulecov.UnavailableError):
        busy_server.holder.ask(Question.any(RULE), time_limit=0.01)


def test_a_time_limit_holds_with_one_replica_busy_and_one_lost(busy_server, start_server):
    other = start_server()
    with rulecov.connect([busy_server.address, other.address], retry_for=0) as client:
        data = client.upload({"p": [1]}, [1])
        other.kill()
        # The replicas take turns to be first.
        assert [data.score(RULE, time_limit=0)[0].finished for _ in range(2)] == [False, False]


def test_a_batch_larger_than_a_message_is_divided(start_server):
    with rulecov.connect(start_server("--max-message=2MiB").address) as client:
        data = client.upload({"p": [1]}, [1])
        assert data.score([RULE + " " * 1000] * 3000).positives.tolist() == [1] * 3000


def test_a_token_file_is_read_as_the_server_reads_it(start_server, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_bytes(b"\xef\xbb\xbf#team\r\n# Ren\xe9's\r\n\r\n sesame \r\nother\r\n")
    with rulecov.connect(start_server("--token-file", tokens).address, token_file=tokens) as client:
        assert client.datasets() == []
    for text, words in [("# none\n", "tokens: .* no token"), ("\nopen sesame", "tokens:2: ")]:
        tokens.write_text(text)
        with pytest.raises(rulecov.InvalidArgumentError, match=words):
            rulecov.connect(token_file=tokens)


def test_mutual_tls_and_tokens(start_server, tmp_path):
    cert, key, tokens = (tmp_path / name for name in ("cert.pem", "key.pem", "tokens"))
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=DNS:rulecov.test"]
    subprocess.run([*request.split(), *names, "-keyout", key, "-out", cert], check=True)
    tokens.write_text("a-token-that-is-long-enough\r\n")
    server = start_server(
        "--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert, "--token-file", tokens
    )
    tls = rulecov.Tls(ca=cert, cert=cert, key=key, server_name="rulecov.test")
    with rulecov.connect(server.address, tls=tls, token_file=tokens) as client:
        assert client.upload({"p": [1]}, [1]).score(RULE)[0].positives == 1
    for settings, error in [
        ({"tls": tls}, rulecov.UnauthenticatedError),
        ({"tls": tls, "token": "wrong"}, rulecov.UnauthenticatedError),
        ({"tls": rulecov.Tls(ca=cert, server_name="rulecov.test")}, rulecov.UnavailableError),
        ({"tls": rulecov.Tls(ca=cert, cert=cert, key=key)}, rulecov.UnavailableError),
        ({}, rulecov.UnavailableError),
    ]:
        with (
            rulecov.connect(server.address, retry_for=0, **settings) as client,
            pytest.raises(error),
        ):
            client.info()


@pytest.mark.parametrize("rule_count", [1, 600])
def test_ctrl_c_cancels_the_servers_work(start_server, hard_task, rule_count):
    calls = 1 if rule_count == 1 else 2
    with rulecov.connect(start_server(f"--max-calls={calls}").address, spread=calls) as client:
        data = client.upload(hard_task.relations, [0])
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            data.score([hard_task.rule] * rule_count, work_budget=10**15)
        # The server admits this call only if one of those has ended.
        assert data.score("f(X):-e(X,_).", timeout=20)[0].positives == 1


def test_a_started_server_ends_with_its_client():
    with rulecov.connect() as client:
        server = client.server
        socket = Path(server.address.removeprefix("unix:"))
        assert socket.is_socket() and socket.parent.stat().st_mode & 0o077 == 0
    assert not socket.exists()
    with pytest.raises(ProcessLookupError):
        os.kill(server.pid, 0)
    with pytest.raises(rulecov.RulecovError, match="closed"):
        client.info()


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_started_server_does_not_outlive_a_killed_parent_through_its_forks():
    program = """
import os, sys, rulecov
client = rulecov.connect()
if os.fork():
    print(client.server.pid, flush=True)
sys.stdin.read()
os._exit(0)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        pid = int(parent.stdout.readline())
        assert is_running(pid)
        parent.kill()
        deadline = time.monotonic() + 20
        while is_running(pid):
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.mark.parametrize("server_too", [False, True])
def test_sigkill_leaves_no_file(tmp_path, server_too):
    folder = tmp_path / ("longer than the path of a socket may be " * 3)
    folder.mkdir()
    program = """
import sys, rulecov
client = rulecov.connect()
client.info()
print(client.server.pid, flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen([sys.executable, "-c", program], env=environment, **pipes) as parent:
        pid = int(parent.stdout.readline())
        assert Path(f"/proc/{pid}/fd/2").readlink().parent == folder
        if server_too:
            os.kill(pid, signal.SIGKILL)
        parent.kill()
    assert list(folder.iterdir()) == []


def test_a_started_server_takes_new_connections_and_its_end_is_reported():
    with rulecov.connect() as client:
        data = client.upload({"p": [1]}, [1])
        with rulecov.connect(client.server.address) as second:
            assert second.dataset(data.id).score(RULE)[0].positives == 1
        os.kill(client.server.pid, signal.SIGKILL)
        with pytest.raises(rulecov.UnavailableError, match=r"status -9: .+"):
            client.info()


def test_a_server_that_cannot_start_says_why(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(rulecov.UnavailableError, match="--no-such-flag"):
        rulecov.connect(server_flags=["--no-such-flag"])
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(rulecov.InvalidArgumentError, match="not one string"):
        rulecov.connect(server_flags="--threads=2")


def test_a_started_server_needs_nothing_on_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with rulecov.connect() as client:
        assert client.datasets() == []

"""What is particular to the service in process. The `client` fixture runs the rest on it too."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import rulecov
from rulecov import Question

FOREVER = 10**15


def connect(*flags, **settings):
    return rulecov.connect(server_flags=["--backend=cpu", *flags], in_process=True, **settings)


def assert_idle():
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1


def test_it_takes_the_services_flags():
    with connect("--threads", "3", "--memory=128MiB") as client:
        info = client.info()
    assert (info.threads, info.limits.memory_bytes) == (3, 128 << 20)


@pytest.mark.parametrize(
    ("flags", "settings", "cause"),
    [
        (["--listen=127.0.0.1:0"], {}, "--listen"),
        (["--help"], {}, "--help"),
        (["--threads=0"], {}, "--threads"),
        (["--memory=1MiB"], {}, "at least 64MiB"),
        ([], {"address": "127.0.0.1:1"}, "no address"),
        ([], {"token": "sesame"}, "token"),
    ],
)
def test_wrong_settings_are_refused(flags, settings, cause):
    with pytest.raises(rulecov.InvalidArgumentError, match=cause):
        connect(*flags, **settings)


def test_ctrl_c_and_a_timeout_stop_the_work(hard_task):
    with connect() as client:
        data = client.upload(hard_task.relations, [0])
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            data.score(hard_task.rule, work_budget=FOREVER)
        with pytest.raises(rulecov.DeadlineExceededError):
            data.score(hard_task.rule, work_budget=FOREVER, timeout=0.05)
        assert_idle()
        assert data.score("f(X):-e(X,_).")[0].positives == 1


def test_closing_ends_the_calls_of_other_threads(hard_task):
    with ThreadPoolExecutor() as pool, connect() as client:
        data = client.upload(hard_task.relations, {"f": [0]})
        stream = data.questions()
        calls = [
            pool.submit(data.score, hard_task.rule, work_budget=FOREVER),
            pool.submit(stream.ask, Question.any(hard_task.rule), work_budget=FOREVER),
        ]
        time.sleep(0.2)
    assert [call.exception().reason for call in calls] == ["CLOSED", "CLOSED"]
    assert_idle()


def test_a_question_is_not_cut_short_before_its_own_limit(hard_task):
    with connect() as client, client.upload(hard_task.relations, {"f": [0]}).questions() as stream:
        start = time.monotonic()
        (answer,) = stream.ask(Question.any(hard_task.rule), work_budget=FOREVER, time_limit=0.3)
    assert answer is rulecov.UNFINISHED and time.monotonic() - start >= 0.29


def test_a_stream_uploads_a_lost_dataset_again():
    with connect() as client:
        data = client.upload({"p": [1, 2]}, {"f": [1, 3]})
        with data.questions() as stream:
            assert stream.ask(Question.bitset("f(X):-p(X).")) == [1]
            data.delete()
            assert stream.ask(Question.bitset("f(X):- \\+ p(X).")) == [2]
            assert [each.id for each in client.datasets()] == [data.id]


def test_threads_share_it():
    def count(least):
        with data.questions() as stream:
            rules = (f"f(X):-step(X,{least + n})." for n in range(200))
            return [stream.ask(Question.covered(rule))[0] for rule in rules]

    with connect() as client, ThreadPoolExecutor(4) as pool:
        steps = [(x, n) for n in range(204) for x in range(n)]
        data = client.upload({"step": steps}, {"f": range(204)})
        assert list(pool.map(count, range(4))) == [list(range(n, n + 200)) for n in range(4)]


def test_a_message_past_the_limit_is_refused():
    with connect("--memory=64MiB") as client, client.upload({"p": [1]}).questions() as stream:
        with pytest.raises(rulecov.ResourceExhaustedError, match="the limit is 4194304"):
            stream.ask(*[Question.any("p(1)" + " " * 60_000)] * 100)
        assert stream.ask(Question.any("p(1)")) == [True]


@pytest.mark.parametrize(
    "ending",
    [
        "threading.Thread(target=ask_forever, daemon=True).start(); time.sleep(0.1)",
        "sys.exit(os.wait()[1] != 0) if os.fork() else data.client.close()",
    ],
)
def test_a_program_exits_with_its_client_open(ending):
    program = f"""
import os, sys, threading, time, rulecov
data = rulecov.connect(in_process=True).upload({{"p": [1]}}, {{"f": [1]}})
stream = data.questions()
def ask_forever():
    while True:
        stream.ask(rulecov.Question.any("p(1)"))
        data.score("f(X):-p(X).")
{ending}
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_it_is_not_loaded_beside_a_global_protobuf():
    # Our module's own dependency stands in for another module's.
    program = f"""
import ctypes
ctypes.CDLL({rulecov._core.__file__!r}, ctypes.RTLD_GLOBAL)
import rulecov
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert done.returncode == 1 and b"its own Protobuf" in done.stderr

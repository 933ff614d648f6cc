"""The C++ client in a Python process: the GIL, signals, forks and exits."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import rulecov
from rulecov import Question

FOREVER = 10**15
RULE = "f(X):-p(X)."
BOTH_WAYS = pytest.mark.parametrize("in_process", [False, True], ids=["server", "in_process"])
ENDLESS_CALLS = {
    "score": lambda data, rule: data.score(rule, work_budget=FOREVER),
    "top": lambda data, rule: data.top(rule, work_budget=FOREVER),
    "measure": lambda data, rule: data.measure(
        rule.replace("f(V0)", "e(V0,V1)"), work_budget=FOREVER
    ),
    "search": lambda data, rule: data.search(max_body=20, max_vars=10, time_limit=None),
    "ask": lambda data, rule: data.questions().ask(Question.any(rule), work_budget=FOREVER),
}


def interrupt_soon():
    """The timer's thread needs the GIL, so an endless call that held it would never be ended."""
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()


def assert_interruptible(call):
    interrupt_soon()
    with pytest.raises(KeyboardInterrupt):
        call()


def run(program):
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, timeout=60, check=False
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().split()


@pytest.mark.parametrize("name", ENDLESS_CALLS)
def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(client, hard_task, name):
    data = client.upload(hard_task.relations, [0], [1])
    assert_interruptible(lambda: ENDLESS_CALLS[name](data, hard_task.rule))
    assert data.score("f(X):-e(X,_).")[0].positives == 1


def test_ctrl_c_ends_the_wait_for_a_server_that_is_silent_or_gone(start_server):
    server = start_server()
    with rulecov.connect(server.address, retry_for=10**6) as client:
        data = client.upload({"p": [1]}, [1])
        stream = data.questions()
        for _ in range(3):
            assert stream.ask(Question.any(RULE)) == [True]
        server.process.send_signal(signal.SIGSTOP)
        assert_interruptible(lambda: stream.ask(Question.any(RULE)))
        assert_interruptible(client.info)
        server.kill()
        assert_interruptible(client.info)


def test_ctrl_c_ends_the_wait_for_a_file():
    reading, writing = os.pipe()
    assert_interruptible(lambda: rulecov.read_rules(f"/dev/fd/{reading}"))
    os.close(writing)
    os.close(reading)


def test_a_signal_whose_handler_returns_leaves_the_call_running(client, hard_task):
    data = client.upload(hard_task.relations, [0])
    seen = []
    before = signal.signal(signal.SIGINT, lambda *_: seen.append(True))
    try:
        interrupt_soon()
        results = data.score(hard_task.rule, work_budget=FOREVER, time_limit=1)
    finally:
        signal.signal(signal.SIGINT, before)
    assert seen and not results[0].finished


def test_progress_arrives_on_the_calling_thread(client, hard_task):
    def leave(state):
        raise LookupError(threading.get_ident())

    data = client.upload(hard_task.relations, [0], [1])
    with pytest.raises(LookupError, match=str(threading.get_ident())):
        data.search(max_body=20, max_vars=10, time_limit=None, on_progress=leave)


@BOTH_WAYS
def test_threads_share_a_client_from_its_first_call(in_process):
    def count(size):
        return client.upload({"p": range(size)}, range(99)).score(RULE)[0].positives

    with rulecov.connect(in_process=in_process) as client, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count, range(1, 50))) == list(range(1, 50))


@BOTH_WAYS
def test_a_forked_child_is_refused_and_exits_and_the_parent_goes_on(in_process):
    program = f"""
import gc, os, sys, warnings, rulecov
warnings.simplefilter("ignore", DeprecationWarning)
client = rulecov.connect(in_process={in_process})
data = client.upload({{"p": [1]}}, [1])
stream = data.questions()
ask = lambda: stream.ask(rulecov.Question.covered({RULE!r}))[0]
ask()
for tidy in (False, True):
    if os.fork() == 0:
        connects = [lambda here=here: rulecov.connect(in_process=here) for here in (False, True)]
        for call in (ask, lambda: data.score({RULE!r}), client.info, *connects):
            try:
                call()
            except rulecov.RulecovError as error:
                print(error.reason)
        if tidy:
            client.close()
            del client, data, stream
            gc.collect()
        sys.exit()
    assert os.wait()[1] == 0
print(ask(), data.score({RULE!r})[0].positives)
"""
    assert run(program) == ["FORKED"] * 10 + ["1", "1"]


@BOTH_WAYS
def test_a_child_forked_before_the_first_connect_works(in_process):
    program = f"""
import os, rulecov
if os.fork():
    assert os.wait()[1] == 0
with rulecov.connect(in_process={in_process}) as client:
    print(client.upload({{"p": [1]}}, [1]).score({RULE!r})[0].positives)
"""
    assert run(program) == ["1", "1"]


def score_alone(in_process):
    with rulecov.connect(in_process=in_process) as client:
        return client.upload({"p": [1, 2]}, [1, 2, 3]).score(RULE)


def test_spawned_children_work_beside_a_connected_parent(client):
    client.info()
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert [each[0].positives for each in pool.map(score_alone, [False, True])] == [2, 2]


@BOTH_WAYS
def test_a_program_exits_while_daemon_threads_are_in_calls(in_process):
    program = f"""
import contextlib, threading, time, rulecov
edges = [(0, 0), (0, 1), (1, 0), (1, 1)]
data = rulecov.connect(in_process={in_process}).upload({{"e": edges}}, [0], [1])
stream = data.questions()
def repeat(call):
    with contextlib.suppress(rulecov.UnavailableError):
        while True:
            call()
dawdle = lambda state: repeat(lambda: time.sleep(0))
for call in (
    lambda: stream.ask(rulecov.Question.any("e(0,1)")),
    lambda: data.score("f(X):-e(X,X)."),
    lambda: data.search(max_body=20, max_vars=10, on_progress=dawdle),
):
    threading.Thread(target=repeat, args=[call], daemon=True).start()
time.sleep(0.5)
print("done")
"""
    assert run(program) == ["done"]


def test_grpcio_is_not_imported():
    program = """
import sys, rulecov
rulecov.connect().upload({"p": [1]}, [1]).score("p(1)")._repr_html_()
print("grpc" in sys.modules, "pandas" in sys.modules)
"""
    assert run(program) == ["False", "False"]

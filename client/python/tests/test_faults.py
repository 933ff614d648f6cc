"""One table of faults, through both languages, against real servers.

The client reaches each server through a relay. The relay holds the traffic while it causes the
fault, so the fault strikes at the same point of the exchange however fast either side is.
"""

import contextlib
import itertools
import json
import random
import socket
import socketserver
import subprocess
import threading
import time
import urllib.request
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest

import rulecov

PATIENCE = 20
POSITIVES, NEGATIVES = range(4000), range(4000, 6000)
FACTS = {f"p{seed}": set(random.Random(seed).sample(range(6000), 1500)) for seed in range(30)}
BODIES = list(itertools.combinations(FACTS, 2))
RULES = [f"f(X):-{a}(X),{b}(X)." for a, b in BODIES]
# More than all other replies together, and a tenth of the results.
INTO_THE_RESULTS = len(RULES) * len(POSITIVES) // 8 // 10
MISSES = 'dataset_lookups_total{result="miss"}'
HITS = 'dataset_lookups_total{result="hit"}'
REFUSALS = 'refusals_total{reason="OVERLOADED"}'
SCORED = 'patterns_scored_total{backend="cpu"}'


def true_result(a, b):
    covered = FACTS[a] & FACTS[b]
    positives = covered.intersection(POSITIVES)
    return len(positives), len(covered - positives), sum(1 << example for example in positives)


def write_task(folder, facts, positives, negatives, rules):
    folder.mkdir()
    examples = [f"pos(f({x}))." for x in positives] + [f"neg(f({x}))." for x in negatives]
    for name, lines in (("bk.pl", facts), ("exs.pl", examples), ("rules.pl", rules)):
        (folder / name).write_text("\n".join(lines))
    return folder


def through_python(address, _folder):
    with rulecov.connect(address, timeout=PATIENCE) as client:
        tables = {name: sorted(members) for name, members in FACTS.items()}
        data = client.upload(tables, positives=list(POSITIVES), negatives=list(NEGATIVES))
        return [
            (r.positives, r.negatives, r.positive_bits) for r in data.score(RULES, bitsets=True)
        ]


def through_cpp(address, folder):
    facts = [f"{name}({x})." for name, members in FACTS.items() for x in members]
    task = write_task(folder / "task", facts, POSITIVES, NEGATIVES, RULES)
    command = ["rulecov", "score", task, "--server", address, "--bitsets", "--format=json"]
    return [
        (
            r["positives"],
            r["negatives"],
            int.from_bytes(bytes.fromhex(r["positive_bits"]), "little"),
        )
        for r in json.loads(subprocess.check_output(command, timeout=PATIENCE))
    ]


def wait_until(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


class Replica(socketserver.ThreadingTCPServer):
    """A server behind a relay, which calls `on_traffic(self)` before it passes data on."""

    def __init__(self, server, on_traffic):
        super().__init__(("127.0.0.1", 0), None)
        self.server, self.on_traffic = server, on_traffic
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.replied_bytes = 0
        self.find_metrics()
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def find_metrics(self):
        self.metrics = self.server.process.stdout.readline().split()[-1]

    def metric(self, name):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics}/metrics", timeout=PATIENCE) as page:
            values = dict(line.rsplit(maxsplit=1) for line in page.read().decode().splitlines())
        return float(values.get(f"rulecov_{name}", 0))

    def finish_request(self, client, _address):
        host, port = self.server.address.split(":")
        with contextlib.suppress(OSError), socket.create_connection((host, port)) as server:
            requests = threading.Thread(target=self.pump, args=[client, server, False])
            requests.start()
            self.pump(server, client, True)
            requests.join()

    def pump(self, source, sink, is_reply):
        process = self.server.process
        with contextlib.suppress(OSError):
            while data := source.recv(4096):
                self.replied_bytes += is_reply * len(data)
                self.on_traffic(self)
                if process.poll() is not None:
                    break  # What it had sent is lost with it.
                sink.sendall(data)
        for end in (source, sink):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Fault:
    """Strikes once, as soon as it is due."""

    replicas, flags = 1, ()

    def __init__(self, stack, folder, hard_task):
        self.stack, self.folder, self.hard_task = stack, folder, hard_task
        self.lock = threading.Lock()
        self.struck = Future()

    def on_traffic(self, replica):
        with self.lock:
            try:
                if not self.struck.done() and self.is_due(replica):
                    self.strike(replica)
                    self.struck.set_result(replica)
            except Exception as error:
                self.struck.set_exception(error)


class DuringTheResults(Fault):
    def is_due(self, replica):
        return replica.replied_bytes > INTO_THE_RESULTS


class AfterTheUpload(Fault):
    def is_due(self, replica):
        return replica.metric("datasets") > 0


class Restart(DuringTheResults):
    def strike(self, replica):
        replica.server.kill()
        replica.server.address = "127.0.0.1:0"
        replica.server.start()
        replica.find_metrics()

    def check(self, struck, _others):
        assert struck.metric(MISSES) > 0
        wait_until(lambda: struck.metric(SCORED) > 0)


class KilledReplica(DuringTheResults):
    replicas = 3

    def strike(self, replica):
        replica.server.kill()

    def check(self, struck, others):
        assert struck.server.process.returncode == -9
        wait_until(lambda: sum(other.metric(SCORED) for other in others) > 0)


class Eviction(AfterTheUpload):
    flags = ("--memory=64MiB",)

    def strike(self, replica):
        with rulecov.connect(replica.server.address) as other:
            # The least recently used goes first, once its upload has let go of it.
            wait_until(lambda: replica.metric("calls_in_flight") == 0)
            fillers = (np.arange(start, start + 100_000) for start in range(100))
            while replica.metric("dataset_evictions_total") == 0:
                other.upload({"filler": next(fillers)})
        self.misses = replica.metric(MISSES)

    def check(self, struck, _others):
        assert struck.metric(MISSES) > self.misses


class Overload(AfterTheUpload):
    """An endless call takes the only place, until the client has been refused three times."""

    flags = ("--max-calls=1",)

    def strike(self, replica):
        edges = [f"e({a},{b})." for a, b in self.hard_task.relations["e"]]
        task = write_task(self.folder / "hard", edges, [0], [], [self.hard_task.rule])
        hits = replica.metric(HITS)
        command = ["rulecov", "score", task, "--server", replica.server.address]
        hog = self.stack.enter_context(subprocess.Popen([*command, "--work-budget=1e15"]))
        self.stack.callback(hog.kill)
        wait_until(lambda: replica.metric(HITS) > hits)
        refusals = replica.metric(REFUSALS)

        def relent():
            wait_until(lambda: replica.metric(REFUSALS) >= refusals + 3)
            hog.kill()

        self.relented = self.stack.enter_context(ThreadPoolExecutor()).submit(relent)

    def check(self, _struck, _others):
        self.relented.result()


@pytest.mark.parametrize("score", [through_python, through_cpp])
@pytest.mark.parametrize("kind", [Restart, Overload, Eviction, KilledReplica])
def test_every_result_is_exact(kind, score, start_server, hard_task, tmp_path):
    with contextlib.ExitStack() as stack:
        fault = kind(stack, tmp_path, hard_task)
        replicas = []
        for _ in range(kind.replicas):
            server = start_server("--metrics-listen=127.0.0.1:0", *kind.flags)
            replicas.append(stack.enter_context(Replica(server, fault.on_traffic)))
            stack.callback(replicas[-1].shutdown)

        results = score(",".join(replica.address for replica in replicas), tmp_path)

        struck = fault.struck.result(timeout=0)
        fault.check(struck, [replica for replica in replicas if replica is not struck])
        assert results == [true_result(*body) for body in BODIES]

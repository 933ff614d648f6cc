#!/usr/bin/env python3
"""Repeats the load runs that docs/operating.md reports, on loopback, and prints their figures.

Exits with 1 if a run misses its target. The times need two quiet cores: the server is pinned to
one, and the load to the other.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, CLI, ROOT, Server, eventually, run

CORES = sorted(os.sched_getaffinity(0))
ON_SERVER_CORE = ("taskset", "-c", CORES[0])
ON_LOAD_CORE = ("taskset", "-c", CORES[-1])
MIB = 1 << 20
# Keeps a batch that is sent again from being answered from memory.
SMALL_CACHE = "--cache=1MiB"


def generate_task(folder, scale=1):
    script = ROOT / "tests/bench/generate.py"
    run(
        sys.executable, "-B", script, folder, "--kind=machines", f"--scale={scale}"
    ).check_returncode()
    return Path(folder) / "machines"


class Load:
    """A running `rulecov load`."""

    def __init__(self, task, address, **flags):
        command = [*ON_LOAD_CORE, CLI, "load", task, "--server", address, "--format=json"]
        command += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        self.process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE)

    def figures(self):
        """Waits for the end. No run may have a wrong or failed batch."""
        output, _ = self.process.communicate()
        assert self.process.returncode == 0, output
        return json.loads(output)[0]


def pinned_server(*flags, **options):
    return Server("--backend=cpu", "--log-level=warn", *flags, prefix=ON_SERVER_CORE, **options)


def await_scoring(server):
    eventually(lambda: server.metrics()['rulecov_patterns_scored_total{backend="cpu"}'] > 0)


def soak(task, seconds=600, clients=256):
    """Many clients: nothing wrong or lost, and memory flat and within the budget."""
    budget_mib = 512
    with pinned_server(f"--memory={budget_mib}MiB") as server:
        load = Load(task, server.address, clients=clients, batch_size=200, duration=seconds)
        await_scoring(server)
        resident = []
        while not resident or load.process.poll() is None:
            resident.append(round(server.metrics()["rulecov_memory_resident_bytes"] / MIB))
            time.sleep(min(1, seconds / 20))
        figures = load.figures()
    steps = range(5)
    peaks = [
        max(resident[len(resident) * i // 5 : len(resident) * (i + 1) // 5 + 1]) for i in steps
    ]
    figures |= {"budget_mib": budget_mib, "peak_mib_by_fifth": peaks}
    flat = peaks[-1] <= 1.1 * peaks[1]
    return figures, figures["refused"] == 0 and max(peaks) <= budget_mib and flat


def overload(task, seconds=10):
    """Ten times the capacity: 90% of the peak goodput, and the rest refused."""
    # One batch and no cache, so that every request costs the same.
    with (
        tempfile.NamedTemporaryFile("w", suffix=".pl") as batch,
        pinned_server("--cache=0", "--max-calls=16") as server,
    ):
        rules = (Path(task) / "rules.pl").read_text().splitlines()
        print(*rules[:: max(1, len(rules) // 100)], sep="\n", file=batch, flush=True)
        common = {"rules": batch.name, "duration": seconds}
        closed = (Load(task, server.address, clients=n, **common).figures() for n in (1, 4))
        peak = max(figures["batches_per_second"] for figures in closed)
        figures = Load(task, server.address, clients=64, rate=10 * peak, **common).figures()
    kept = figures["batches_per_second"] / peak
    offered = figures["sent"] / seconds / peak
    figures |= {"peak_per_second": peak, "offered": round(offered, 1), "kept": round(kept, 3)}
    return figures, kept >= 0.9 and offered >= 9.9


def fairness(task, seconds=10, size=100_000):
    """Small requests beside a saturating batch: p99 under 20 ms."""
    with pinned_server(SMALL_CACHE) as server:
        large = Load(task, server.address, clients=2, batch_size=size, duration=seconds + 2)
        await_scoring(server)
        small = Load(task, server.address, clients=8, batch_size=10, rate=100, duration=seconds)
        figures = small.figures() | {"large_rules_per_second": large.figures()["rules_per_second"]}
    return figures, figures["p99_ms"] < 20 and figures["refused"] == 0


def restarts(task, seconds=60, kills=20):
    """Three replicas, one killed again and again: every batch complete and exact."""
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(pinned_server(SMALL_CACHE)) for _ in range(3)]
        addresses = ",".join(server.address for server in servers)
        load = Load(task, addresses, clients=2, batch_size=2000, duration=seconds)
        victim, killed = servers[0], 0
        while killed < kills and load.process.poll() is None:
            # Only a kill that interrupts a call counts.
            if victim.metrics()['rulecov_memory_reserved_bytes{use="replies"}'] > 0:
                victim.process.kill()
                victim.process.wait()
                killed += 1
                victim = stack.enter_context(pinned_server(SMALL_CACHE, listen=victim.address))
            time.sleep(0.02)
        figures = load.figures() | {"kills": killed}
    return figures, killed == kills and figures["refused"] == 0


def hostile(_task):
    """Oversized, compressed, truncated and amplifying requests under a memory cap."""
    with tempfile.NamedTemporaryFile("r") as report:
        tests = ("--gtest_filter=MemoryCapTest.*", f"--gtest_output=json:{report.name}")
        result = run(BUILD / "tests/service_test", *tests)
        cases = json.load(report)["testsuites"][0]["testsuite"]
    return {f"{case['name']}_peak_mib": case["peak_mib"] for case in cases}, result.returncode == 0


def main():
    runs = {each.__name__: each for each in (overload, fairness, restarts, hostile, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="append", choices=runs, help="may be repeated [all]")
    parser.add_argument("--task", help="a task folder [a generated one]")
    arguments = parser.parse_args()
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        task = arguments.task or generate_task(folder)
        for name in arguments.run or runs:
            figures, met = runs[name](task)
            all_met &= met
            print(f"{name}: {'met' if met else 'MISSED'}. {runs[name].__doc__}")
            print(f"  {json.dumps(figures)}", flush=True)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())

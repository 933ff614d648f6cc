#!/usr/bin/env python3
"""Times uploads from NumPy beside DuckDB, and a flat batch from Python beside the C++ client.

Every figure is a median over fresh servers and databases. CPU time is the one to read on a busy
machine. It needs the packages `rulecov` and `duckdb`.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import harness
import numpy as np
from harness import print_header, print_row
from numpy.typing import NDArray

import rulecov

Edges = NDArray[np.int64]
FACTS_PER_NODE = 10
CLOCKS = ("wall", "CPU")


def random_edges(facts: int, *, wide: bool) -> Edges:
    """Nodes are numbered from 0, or with `wide` by scattered 63-bit keys."""
    chance = np.random.default_rng(facts)
    nodes = facts // FACTS_PER_NODE
    edges = chance.integers(nodes, size=(facts, 2))
    return chance.integers(2**63, size=nodes)[edges] if wide else edges


def resident_bytes(client: rulecov.Client) -> int:
    assert client.server is not None
    return harness.memory_bytes(client.server.pid, "VmRSS")


def start_server() -> rulecov.Client:
    client = rulecov.connect(server_flags=["--backend=cpu"])
    client.info()
    return client


def read_clocks(client: rulecov.Client | None = None) -> NDArray[np.float64]:
    """Wall time, and the CPU time of this process and of the client's server."""
    cpu = time.process_time()
    if client and client.server:
        cpu += harness.cpu_seconds(client.server.pid)
    return np.array([time.perf_counter(), cpu])


def by_clock(name: str, seconds: NDArray[np.float64]) -> dict[str, float]:
    return {f"{name} {clock}": each for clock, each in zip(CLOCKS, seconds, strict=True)}


def time_upload(name: str, edges: Edges) -> dict[str, float]:
    """Until a first rule has been answered."""
    with start_server() as client:
        idle = resident_bytes(client)
        start = read_clocks(client)
        data = client.upload({"e": edges}, edges[:10])
        covered = data.score("f(X,Y):-e(X,Y).")[0].positives
        took = by_clock(name, read_clocks(client) - start)
        if covered != 10:
            raise harness.BenchmarkError(f"{covered} of 10 facts were found")
        return took | {f"{name} bytes": (resident_bytes(client) - idle) / len(edges)}


def time_duckdb(edges: Edges) -> dict[str, float]:
    """One index, where rulecov builds two; and columns that are contiguous beforehand."""
    columns = {"a": edges[:, 0].copy(), "b": edges[:, 1].copy()}
    with duckdb.connect(config={"threads": len(os.sched_getaffinity(0))}) as database:
        database.register("columns", columns)
        start = read_clocks()
        database.execute("CREATE TABLE e AS SELECT * FROM columns")
        database.execute("CREATE INDEX by_a_b ON e (a, b)")
        return by_clock("duckdb", read_clocks() - start)


def time_python_client(workload: Path) -> dict[str, float]:
    batch = rulecov.read_rules(workload / "rules.pl")
    with start_server() as client:
        data = client.load(workload)
        start = time.perf_counter()
        positives = data.score(batch).positives
        return {"python": time.perf_counter() - start, "rules": len(positives)}


def time_cpp_client(workload: Path) -> dict[str, float]:
    with start_server() as client:
        assert client.server is not None
        flags = ["--server", client.server.address, "--stats", "--format", "tsv"]
        output = harness.execute("rulecov", "score", workload, *flags)
    return {"c++": output.stats["score_seconds"]}


def medians(runs: int, measure: Callable[[], dict[str, float]]) -> dict[str, float]:
    samples = [measure() for _ in range(runs)]
    return {name: statistics.median(sample[name] for sample in samples) for name in samples[0]}


def compare_uploads(facts: int, runs: int, *, wide: bool) -> None:
    edges = random_edges(facts, wide=wide)
    tenth = random_edges(facts // 10, wide=wide)
    # One after another, because a virtual machine's host takes back memory that has lain free, and
    # only the larger cases would pay to get it again.
    took = medians(runs, lambda: time_upload("all", edges))
    took |= medians(runs, lambda: time_upload("tenth", tenth))
    took |= medians(runs, lambda: time_duckdb(edges))
    for clock in CLOCKS:
        ours, theirs, small = (took[f"{name} {clock}"] for name in ("all", "duckdb", "tenth"))
        labels = ["63-bit keys" if wide else "From 0", clock]
        ratios = [f"{theirs / ours:.1f}×", f"{ours / small:.1f}×"]
        print_row(*labels, f"{ours:.2f} s", f"{theirs:.2f} s", *ratios, f"{took['all bytes']:.0f}")


def compare_clients(workload: Path, runs: int) -> None:
    took = medians(runs, lambda: time_python_client(workload) | time_cpp_client(workload))
    times = [f"{1000 * took[client]:.1f} ms" for client in ("python", "c++")]
    print_row(workload.name, f"{took['rules']:,.0f}", *times, f"{took['python'] / took['c++']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=Path, help="folders for the client comparison")
    parser.add_argument("--facts", type=int, default=10_000_000, help="0 skips the uploads")
    options = harness.parse_options(parser)
    if options.facts:
        print_header(
            "Nodes", "Clock", "rulecov", "DuckDB", "Speed-up", "Against a tenth", "Bytes per fact"
        )
        for wide in (False, True):
            compare_uploads(options.facts, options.runs, wide=wide)
    if options.workloads:
        print_header("Workload", "Rules", "Python", "C++", "Ratio")
        for workload in options.workloads:
            compare_clients(workload, options.runs)


if __name__ == "__main__":
    harness.run_main(main)

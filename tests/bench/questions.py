#!/usr/bin/env python3
"""Times a cheap question on the Ask stream beside an empty gRPC echo, from C++ and from Python.

Echoes and questions alternate, over loopback, so both meet the same load. The echo's server is in
C++: build it with `cmake --build build --target question-latency`.
"""

import argparse
import statistics
import time

import grpc
import harness
from harness import execute, print_header, print_row

import rulecov
from rulecov.open_call import OpenCall

PROGRAM = "question-latency"
RULE = "f(X) :- edge(X,Y), marked(Y)."

# Microseconds of an echo, and of the question after it.
Rounds = list[tuple[float, ...]]


def time_python(echo_address: str, data: rulecov.Dataset, count: int) -> Rounds:
    rounds: Rounds = []
    options = [("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0)]
    with grpc.insecure_channel(echo_address, options) as channel, data.questions() as stream:
        echo = OpenCall(channel, "/bench.Echo/Echo", ())
        for _ in range(count):
            start = time.perf_counter()
            echo.exchange(b"")
            middle = time.perf_counter()
            stream.ask(rulecov.Question.any(RULE))
            rounds.append((1e6 * (middle - start), 1e6 * (time.perf_counter() - middle)))
    return rounds


def report(name: str, rounds: Rounds) -> None:
    echo, question = (statistics.median(times) for times in zip(*rounds, strict=True))
    print_row(name, f"{echo:.0f}", f"{question:.0f}", f"{question / echo:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10_000)
    options = harness.parse_options(parser, runs=None)
    with (
        harness.serving(PROGRAM) as echo,
        harness.fresh_server(threads=1) as server,
        rulecov.connect(server.address) as client,
        rulecov.connect(in_process=True, server_flags=harness.service_flags(1)) as here,
    ):
        edges = [(node, node * 7 % 1000) for node in range(1000)]
        tables = {"edge": edges, "marked": range(0, 1000, 3)}, {"f": range(1000)}
        data = client.upload(*tables)
        print_header("Client", "Empty echo, median µs", "Question, median µs", "Ratio")
        lines = execute(
            PROGRAM, echo.address, server.address, data.id, RULE, str(options.rounds)
        ).text
        report("C++", [tuple(map(float, line.split())) for line in lines.splitlines()])
        report("Python", time_python(echo.address, data, options.rounds))
        report(
            "Python, in process", time_python(echo.address, here.upload(*tables), options.rounds)
        )


if __name__ == "__main__":
    harness.run_main(main)

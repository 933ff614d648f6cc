#!/usr/bin/env python3
"""Times a cheap question on the Ask stream, from C++ and from Python, beside an empty gRPC echo.

The echo is in C++, where it alternates with the questions over loopback: build it with
`cmake --build build --target question-latency`.
"""

import argparse
import statistics
import time

import harness
from harness import execute, print_header, print_row

import rulecov

PROGRAM = "question-latency"
RULE = "f(X) :- edge(X,Y), marked(Y)."


def time_python(data: rulecov.Dataset, count: int) -> float:
    """The median, in microseconds."""
    times = []
    with data.questions() as stream:
        for _ in range(count):
            start = time.perf_counter()
            stream.ask(rulecov.Question.any(RULE))
            times.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times)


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
        rounds = (map(float, line.split()) for line in lines.splitlines())
        empty, from_cpp = map(statistics.median, zip(*rounds, strict=True))
        for name, question in {
            "C++": from_cpp,
            "Python": time_python(data, options.rounds),
            "Python, in process": time_python(here.upload(*tables), options.rounds),
        }.items():
            print_row(name, f"{empty:.0f}", f"{question:.0f}", f"{question / empty:.2f}")


if __name__ == "__main__":
    harness.run_main(main)

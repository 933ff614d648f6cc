#!/usr/bin/env python3
"""Checks and times this bundle of rulecov on the machine's GPUs, and prints one table.

It needs Python 3.10 and an NVIDIA driver; with `--backend cpu`, only Python. The exit status is 1
if any check failed or did not fit in the time allowed. Speed is reported, not judged.
"""

import argparse
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
GENERATED_KINDS = ("machines", "graph", "people")
GENERATED_RULES = 1000
GPU_TESTS = "*/cuda:*/auto"


class CheckError(Exception):
    pass


@dataclass
class Session:
    backend: str
    scratch: Path
    deadline: float

    @property
    def environment(self) -> dict[str, str]:
        folders = (str(BUNDLE / "lib"), os.environ.get("LD_LIBRARY_PATH", ""))
        return os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}

    def seconds_left(self, most: float) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise CheckError("not run: out of time")
        return min(left, most)

    def run(self, *command: object, most: float, also_fine: int = 0) -> tuple[str, str]:
        """Returns stdout and stderr. At the time limit it ends the program and its children."""
        limit = self.seconds_left(most)
        with subprocess.Popen(
            [str(word) for word in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self.environment,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                raise CheckError(f"stopped after {limit:.0f} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode not in (0, also_fine):
            print(out[-4000:], err[-4000:], sep="\n", file=sys.stderr)
            last = (err.strip() or out.strip()).splitlines()[-1:]
            raise CheckError(": ".join([f"exit status {process.returncode}", *last]))
        return out, err


def describe_devices(session: Session) -> str:
    out, _ = session.run(BUNDLE / "bin/rulecov", "info", "--backend", session.backend, most=60)
    devices = json.loads(out)["devices"]
    if faults := [device["fault"] for device in devices if device.get("fault")]:
        raise CheckError("; ".join(faults))
    return "; ".join(device["name"] for device in devices)


def run_tests(session: Session, *wrapper: str) -> str:
    on_gpu = session.backend == "cuda"
    report = session.scratch / "tests.json"
    chosen = f"--gtest_filter={GPU_TESTS if on_gpu else '-' + GPU_TESTS}"
    session.run(*wrapper, BUNDLE / "bin/gpu_test", chosen, f"--gtest_output=json:{report}", most=90)
    suites = json.loads(report.read_text())["testsuites"]
    results = [test["result"] for suite in suites for test in suite["testsuite"]]
    if set(results) != {"COMPLETED"}:
        raise CheckError(f"{results.count('SKIPPED')} of {len(results)} tests were skipped")
    return f"{len(results)} tests " + ("on the GPU" if on_gpu else "on the CPU and in emulation")


@contextmanager
def server(session: Session) -> Iterator[str]:
    command = [str(BUNDLE / "bin/rulecov-server"), "--listen", "127.0.0.1:0", "--exit-with-stdin"]
    command += ["--backend", session.backend, "--log-level", "warn"]
    limit = session.seconds_left(60)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=session.environment
    ) as process:
        try:
            ready = select.select([process.stdout], [], [], limit)[0]
            line = ready[0].readline() if ready else ""
            if not line.startswith("listening on "):
                raise CheckError("the server did not start")
            yield line.split()[-1]
        finally:
            process.kill()


def score_through_server(session: Session, address: str, workload: Path) -> str:
    """Compares with expected.tsv or, where there is none, with the CPU back end."""

    def score(*flags: str) -> tuple[list[list[str]], str]:
        command = (BUNDLE / "bin/rulecov", "score", workload, "--format", "tsv", "--stats")
        out, err = session.run(*command, *flags, most=60)
        counts = [line.split("\t")[:2] for line in out.splitlines()[1:]]
        return counts, json.loads(err.splitlines()[-1])["backend"]

    found, backend = score("--server", address)
    answers = workload / "expected.tsv"
    if answers.exists():
        expected = [line.split("\t")[:2] for line in answers.read_text().splitlines()]
    else:
        expected = score("--backend", "cpu")[0]
    if found != expected:
        raise CheckError("the counts differ")
    if session.backend not in backend:
        raise CheckError(f"it ran on {backend}")
    return f"{len(found)} rules right, on {backend}"


def benchmark(session: Session, workload: Path) -> str:
    threads = len(os.sched_getaffinity(0))
    command = (BUNDLE / "bin/gpu_bench", session.backend, threads, workload)
    out, _ = session.run(*command, most=120, also_fine=-signal.SIGALRM)
    figure = {name: float(value) for name, value in map(str.split, out.splitlines())}
    cpu, auto = figure["cpu_seconds"], figure["auto_seconds"]
    text = f"{figure['facts']:,.0f} facts; cpu ({threads} threads) {cpu * 1e3:.1f} ms"
    if session.backend == "cpu":
        return f"{text}; auto {auto * 1e3:.1f} ms"
    cuda = figure["cuda_seconds"]
    scan = figure.get("scan_seconds", figure["scan_seconds_if_stopped"])
    return (
        f"{text}; cuda {cuda * 1e3:.1f} ms ({figure['cuda_share_on_gpu']:.0%} on the GPU), "
        f"{cpu / cuda:.1f}x cpu, {'about' if 'scan_seconds' in figure else 'over'} "
        f"{scan / cuda:,.0f}x flat scan; auto {auto / min(cpu, cuda) - 1:+.0%} against the better"
    )


def generate(session: Session, kind: str, scale: float) -> str:
    script = BUNDLE / "generator/generate.py"
    flags = ("--kind", kind, "--scale", scale, "--rules", GENERATED_RULES)
    session.run(sys.executable, "-B", script, session.scratch, *flags, most=180)
    return f"scale {scale:g}"


class Table:
    def __init__(self) -> None:
        self.rows: list[tuple[str, str, str]] = []

    def check(self, name: str, action: Callable[[], str]) -> bool:
        print(f"{name} ...", file=sys.stderr, flush=True)
        try:
            detail = action()
        except CheckError as error:
            self.rows.append((name, "FAILED", str(error)))
            return False
        self.rows.append((name, "ok", detail))
        return True

    def show(self) -> None:
        width = max(len(name) for name, _, _ in self.rows)
        for name, verdict, detail in self.rows:
            print(f"{name:{width}}  {verdict:7}  {detail}")


def check_sanitizers(session: Session, table: Table) -> None:
    sanitizer = shutil.which("compute-sanitizer")
    for tool in ("memcheck", "racecheck"):
        if session.backend == "cpu" or sanitizer is None:
            why = "needs a GPU" if session.backend == "cpu" else "no compute-sanitizer on the PATH"
            table.rows.append((tool, "skipped", why))
        else:
            wrapper = (sanitizer, "--tool", tool, "--error-exitcode", "1")
            table.check(tool, partial(run_tests, session, *wrapper))


def check_server(session: Session, table: Table, workloads: list[Path]) -> str:
    with server(session) as address:
        for workload in workloads:
            score = partial(score_through_server, session, address, workload)
            table.check(f"server {workload.name}", score)
    return f"--backend {session.backend}"


def check_all(session: Session, table: Table, workloads: list[Path], scale: float) -> None:
    # Generating shares the machine only with checks that are not timed.
    with ThreadPoolExecutor() as pool:
        jobs = {kind: pool.submit(generate, session, kind, scale) for kind in GENERATED_KINDS}
        table.check("contract suite", partial(run_tests, session))
        check_sanitizers(session, table)
        made = [kind for kind, job in jobs.items() if table.check(f"generate {kind}", job.result)]
    generated = [session.scratch / kind for kind in made]
    table.check("server", partial(check_server, session, table, workloads or generated[:1]))
    for workload in generated + workloads:
        table.check(f"bench {workload.name}", partial(benchmark, session, workload))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="?", type=Path, help="a folder of folders with bk.pl, exs.pl, rules.pl"
    )
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument(
        "--scale", type=float, help="of the generated workloads [250: 10 million facts; cpu: 1]"
    )
    parser.add_argument("--seconds", type=float, default=460, help="the time allowed [460]")
    options = parser.parse_args()
    workloads = []
    if options.workloads:
        workloads = sorted(rules.parent for rules in options.workloads.glob("*/rules.pl"))
        if not workloads:
            parser.error(f"no folder in {options.workloads} has a rules.pl")

    table = Table()
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(options.backend, Path(scratch), time.monotonic() + options.seconds)
        if table.check("devices", partial(describe_devices, session)):
            scale = options.scale or (250 if options.backend == "cuda" else 1)
            check_all(session, table, workloads, scale)
    table.show()
    return int(any(verdict == "FAILED" for _, verdict, _ in table.rows))


if __name__ == "__main__":
    sys.exit(main())

"""What the benchmarks share: running programs and servers, and printing Markdown tables."""

import argparse
import json
import operator
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Word = str | Path

CORES = sorted(os.sched_getaffinity(0))
MAX_SECONDS_PER_RUN = 600
# A slow case is repeated less often, since noise matters less to it.
MAX_SECONDS_OF_REPEATS = 4
EXIT_UNFINISHED = 3


class BenchmarkError(Exception):
    pass


def run_main(main: Callable[[], None]) -> None:
    try:
        main()
    except (BenchmarkError, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options(parser: argparse.ArgumentParser, runs: int | None = 5) -> argparse.Namespace:
    """Adds --bin and --runs. The programs go first on PATH, where the Python package looks too."""
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="holds the programs")
    if runs:
        parser.add_argument("--runs", type=positive, default=runs, help="of rulecov, at most")
    options = parser.parse_args()
    if not (options.bin / "rulecov").is_file():
        parser.error(f"{options.bin} does not hold rulecov; build it, or give --bin")
    os.environ["PATH"] = f"{options.bin.resolve()}{os.pathsep}{os.environ['PATH']}"
    return options


def pin(cores: int) -> None:
    """Children inherit it, a server and its client alike."""
    if cores > len(CORES):
        raise BenchmarkError(f"this needs {cores} cores, and has {len(CORES)}")
    os.sched_setaffinity(0, CORES[-cores:])


def service_flags(threads: int | None = None) -> tuple[str, ...]:
    """By default, one worker for each core that this process may use."""
    return (f"--threads={threads or len(os.sched_getaffinity(0))}", "--backend=cpu")


def cpu_seconds(pid: int) -> float:
    # What clock_getcpuclockid(3) returns on Linux; Python does not wrap it.
    return time.clock_gettime(~pid << 3 | 2)


def memory_bytes(pid: int, field: str) -> int:
    """`field` is VmRSS for the resident size, or VmHWM for its peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="rulecov-bench-") as name:
        yield Path(name)


@dataclass(frozen=True)
class Output:
    text: str
    errors: str
    seconds: float  # Of the whole process.

    @property
    def stats(self) -> Any:
        return json.loads(self.errors.splitlines()[-1])

    def columns(self, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """Those cells of each row of TSV. There must be at least two names."""
        header, *rows = self.text.split("\n")[:-1]
        pick = operator.itemgetter(*map(header.split("\t").index, names))
        return (pick(row.split("\t")) for row in rows)


def execute(*command: Word, may_exit_with: int = 0) -> Output:
    # A file, because reading a pipe would take turns with the program on its core.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out:
        start = time.perf_counter()
        done = subprocess.run(
            command,
            stdout=out,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            check=False,
            timeout=MAX_SECONDS_PER_RUN,
        )
        seconds = time.perf_counter() - start
        if done.returncode not in (0, may_exit_with):
            raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        out.seek(0)
        return Output(out.read(), done.stderr, seconds)


@dataclass(frozen=True)
class Server:
    address: str
    pid: int


@contextmanager
def serving(*command: Word) -> Iterator[Server]:
    """Runs a server whose first line ends in its address, and which exits when its input ends."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        greeting = process.stdout.readline().split() if process.stdout else []
        if not greeting:
            raise BenchmarkError(f"{command[0]} did not start")
        yield Server(greeting[-1], process.pid)


@contextmanager
def fresh_server(threads: int | None = None) -> Iterator[Server]:
    flags = ("--listen=127.0.0.1:0", "--exit-with-stdin", "--log-level=error")
    with serving("rulecov-server", *flags, *service_flags(threads)) as server:
        yield server


def run_cli(*words: Word, served: bool, may_exit_with: int = 0) -> tuple[Output, int | None]:
    """Runs a command of rulecov for TSV, from nothing: in process, or against a fresh server.

    Also returns by how many bytes that server's peak memory rose.
    """
    command = ("rulecov", *words, "--stats", "--format=tsv")
    if not served:
        return execute(*command, *service_flags(), may_exit_with=may_exit_with), None
    with fresh_server() as server:
        idle = memory_bytes(server.pid, "VmHWM")
        output = execute(*command, "--server", server.address, may_exit_with=may_exit_with)
        return output, memory_bytes(server.pid, "VmHWM") - idle


def repeat(times: int, run: Callable[[], T]) -> list[T]:
    end = time.monotonic() + MAX_SECONDS_OF_REPEATS
    results = [run()]
    while len(results) < times and time.monotonic() < end:
        results.append(run())
    return results


_printed_lines: list[str] = []


def _print_table_line(line: str) -> None:
    _printed_lines.append(line)
    print(line, flush=True)


def print_row(*cells: str) -> None:
    _print_table_line(f"| {' | '.join(cells)} |")


def print_header(*names: str, labels: int = 1) -> None:
    """The columns after the first `labels` hold figures."""
    _print_table_line("")
    print_row(*names)
    _print_table_line("|" + "---|" * labels + "--:|" * (len(names) - labels))


def add_page_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--page", type=Path, metavar="MD", help="also write the tables into this")


@contextmanager
def written_to(page: Path | None, name: str) -> Iterator[None]:
    """The tables printed within replace those between `<!-- NAME -->` and `<!-- end -->`."""
    if page is None:
        yield
        return
    place = re.compile(rf"(?s)(?<=<!-- {re.escape(name)} -->\n).*?(?=<!-- end -->)")
    if not place.search(page.read_text(encoding="utf-8")):
        raise BenchmarkError(f"{page} has no <!-- {name} --> followed by <!-- end -->")
    _printed_lines.clear()
    yield
    tables = "\n".join(_printed_lines) + "\n\n"
    text = place.sub(lambda _: tables, page.read_text(encoding="utf-8"), count=1)
    page.write_text(text, encoding="utf-8")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"

"""Runs the programs that rulecov is compared with, on a random sample of the rules.

A peer's last argument is a file of rule positions, from 0. It loads its task and prints its CPU
time so far. Then, for each of those rules, it prints a line of its counts and its CPU time so far.
It needs no timer, since it is killed when its time is up.
"""

import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import MAX_SECONDS_PER_RUN, BenchmarkError, Word, cpu_seconds, figure, scratch_folder
from scoring import Counts

HERE = Path(__file__).resolve().parent
DUCKDB: tuple[Word, ...] = (sys.executable, HERE / "duckdb_peer.py")
COMMANDS: dict[str, tuple[Word, ...]] = {
    "prolog": ("swipl", "-O", HERE / "score.pl", "--"),
    "duckdb": (*DUCKDB, "score"),
    "flat": ("flat-walk",),
}
TITLES = {"prolog": "SWI-Prolog", "duckdb": "DuckDB", "flat": "Flat walk"}

MAX_SAMPLE = 50_000
POLL_SECONDS = 0.1
# A peer gets its time limit once for each this many bytes of facts. Otherwise its sample of a large
# task would be a rule or two, which would also bear all the cost of its lazily built indexes.
FACT_BYTES_PER_LIMIT = 32 << 20


@dataclass(frozen=True)
class Sample:
    counts: Counts
    load_seconds: float
    seconds: float
    # Whether one more rule was stopped. Its time until then counts, so `seconds` is a lower bound.
    interrupted: bool

    @property
    def microseconds_per_rule(self) -> float:
        return 1e6 * self.seconds / (len(self.counts) + self.interrupted)

    @property
    def cell(self) -> str:
        size = len(self.counts) + self.interrupted
        return f"{'≥ ' * self.interrupted}{figure(self.microseconds_per_rule)} ({size:,})"


def read_lines(path: Path) -> list[str]:
    """Only the whole ones."""
    return path.read_text().split("\n")[:-1]


def stamp(line: str) -> float:
    return float(line.split()[-1])


def watch(process: subprocess.Popen[bytes], output: Path, seconds: float) -> bool:
    """Waits until the peer is done or out of time, and returns whether it is stuck in a rule."""
    give_up = time.monotonic() + MAX_SECONDS_PER_RUN + 2 * seconds
    while process.poll() is None:
        # Read first, so that a rule which ends in between is not taken for stuck.
        now = cpu_seconds(process.pid)
        if lines := read_lines(output):
            if stamp(lines[-1]) - stamp(lines[0]) >= seconds:
                return False
            if now - stamp(lines[-1]) >= seconds:
                return True
        if time.monotonic() > give_up:
            raise BenchmarkError(f"{process.args!r} makes no progress")
        time.sleep(POLL_SECONDS)
    if process.returncode != 0:
        raise BenchmarkError(f"{process.args!r} failed with status {process.returncode}")
    return False


def sample(command: Sequence[Word], rules: int, seconds: float) -> Sample:
    """Starts rules for `seconds` of CPU time, and gives none of them longer than that."""
    order = random.Random(0).sample(range(rules), min(rules, MAX_SAMPLE))
    with scratch_folder() as scratch:
        positions, output = scratch / "positions", scratch / "output"
        positions.write_text("".join(f"{rule}\n" for rule in order))
        # What a killed peer leaves behind goes with the folder.
        environment = os.environ | {"TMPDIR": str(scratch)}
        with (
            output.open("w") as out,
            subprocess.Popen((*command, positions), stdout=out, env=environment) as process,
        ):
            try:
                stuck = watch(process, output, seconds)
                lines = read_lines(output)
            finally:
                process.kill()
    loaded, spent = stamp(lines[0]), 0.0
    counts: Counts = {}
    for rule, line in zip(order, lines[1:], strict=False):
        counts[rule] = tuple(map(int, line.split()[:-1]))
        spent = stamp(line) - loaded
        if spent >= seconds:
            return Sample(counts, loaded, spent, interrupted=False)
    return Sample(counts, loaded, spent + seconds * stuck, stuck)


def sample_workload(peer: str, workload: Path, rules: int, seconds: float) -> Sample:
    # The flat walk has no indexes, and more time would not see it through a rule of a large task.
    if peer != "flat":
        seconds *= max(1, (workload / "bk.pl").stat().st_size / FACT_BYTES_PER_LIMIT)
    return sample((*COMMANDS[peer], workload), rules, seconds)

"""What a row of the benchmark is made from."""

import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.conda import conda_prefix
from harness.paths import XTRACE
from harness.processes import Argument, Processes


@dataclass
class Figure:
    work: str
    ours: str
    theirs: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        if self.at_least is not None:
            return self.value >= self.at_least
        return self.at_most is None or self.value <= self.at_most

    @property
    def target(self) -> str:
        bound = f"≥ {self.at_least:,g}" if self.at_least is not None else f"≤ {self.at_most:,g}"
        return bound + self.unit


@dataclass
class Job:
    """A command that does `units` of work. A run counts only if its trace matches `proof` and has
    `lines` lines or more, and if it prints `output`."""

    name: str
    command: list[Argument]
    units: int = 1
    proof: str = ""
    lines: int = 0
    output: bytes | None = None
    writes: tuple[str, ...] = ()  # files besides its trace


def xtrace(*arguments: Argument) -> list[Argument]:
    return [XTRACE, "-o", "trace", *arguments]


def duration(seconds: float) -> str:
    for unit, scale in ("s", 1), ("ms", 1e3), ("µs", 1e6):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


class Bench:
    """Commands run in `folder`, and write their traces to the file "trace" there."""

    def __init__(self, folder: Path, runs: int) -> None:
        self.folder = folder
        self.runs = runs
        self.processes = Processes(folder)

    @cached_property
    def strace(self) -> Path:
        """The newest to be had: conda-forge's, or else the system's."""
        prefix = conda_prefix("strace=7.2")
        return prefix / "bin/strace" if prefix else Path("/usr/bin/strace")

    def output_of(self, command: list[Argument]) -> bytes:
        words = [str(word) for word in command]
        return subprocess.check_output(words, cwd=self.folder, stdin=subprocess.DEVNULL)

    def run(self, job: Job) -> float:
        """Seconds for one unit of work, start-up and exit included."""
        trace = self.folder / "trace"
        # To free the file of the run before is no part of this one.
        for old in trace, *(self.folder / name for name in job.writes):
            shutil.rmtree(old) if old.is_dir() else old.unlink(missing_ok=True)
        command = [str(word) for word in job.command]
        output = Path(os.devnull) if job.output is None else self.folder / "output"
        with output.open("wb") as stdout:
            start = time.perf_counter()
            result = subprocess.run(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
            )
            seconds = time.perf_counter() - start
        assert result.returncode == 0, f"{' '.join(command)}: {result.stderr.decode()}"
        if job.output is not None:
            assert output.read_bytes() == job.output, f"the output differs under {job.name}"
        if job.proof or job.lines:
            text = trace.read_bytes()
            assert re.search(job.proof.encode(), text), f"{job.name} did not report {job.proof}"
            assert text.count(b"\n") >= job.lines, f"{job.name} wrote under {job.lines} lines"
        return seconds / job.units

    def times(self, *jobs: Job, repeat: int = 1) -> list[float]:
        """The median of each job. They take turns, so a busy spell slows all of them."""
        turns = [[self.run(job) for job in jobs] for _ in range(self.runs * repeat)]
        return [statistics.median(times) for times in zip(*turns)]

    def speedup(self, work: str, ours: Job, peer: Job, at_least: float) -> Figure:
        mine, theirs = self.times(ours, peer)
        described = f"{peer.name} {duration(theirs)}"
        return Figure(work, duration(mine), described, theirs / mine, "×", at_least=at_least)

    def slowdown(self, work: str, ours: Job, peer: Job, at_most: float, repeat: int = 1) -> Figure:
        mine, theirs = self.times(ours, peer, repeat=repeat)
        described = f"{peer.name} {duration(theirs)}"
        return Figure(work, duration(mine), described, mine / theirs, "×", at_most=at_most)

    def peak_megabytes(self, command: list[Argument]) -> float:
        """The peak resident size of the largest process: the front, the engine or the command."""
        self.run(Job("xtrace", ["/usr/bin/time", "-f", "%M", "-o", "peak", *command]))
        return int((self.folder / "peak").read_text()) / 1024

    def peak(self, work: str, command: list[Argument]) -> Figure:
        size = self.peak_megabytes(command)
        return Figure(f"{work}: peak memory", f"{size:.1f} MB", "", size, " MB", at_most=64)

    def growth(self, work: str, small: list[Argument], large: list[Argument]) -> Figure:
        """`large` makes ten times the calls of `small`."""
        less, more = self.peak_megabytes(small), self.peak_megabytes(large)
        work += ": memory at 10× the calls"
        return Figure(work, f"{more:.1f} MB", f"{less:.1f} MB", more / less, "×", at_most=1.1)


Row = Callable[[Bench], Iterator[Figure]]
ROWS: dict[str, Row] = {}


def row(function: Row) -> Row:
    """Adds a row, named after the function. It may yield several figures."""
    ROWS[function.__name__.replace("_", "-")] = function
    return function

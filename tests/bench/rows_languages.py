"""Stacks and profiles of Python and Go."""

import signal
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.conda import conda_prefix
from harness.paths import PROGRAM_SOURCES
from harness.processes import Argument, Process
from harness.profiles import start_sampling
from harness.programs import build
from harness.xtrace import Xtrace

from .measure import Bench, Figure, Job, duration, row, xtrace
from .rows_profiles import seconds_of_work

FIXED_WORK = PROGRAM_SOURCES / "bench" / "fixed_work.py"

# Begins to profile a process, and returns how to end it.
Profiler = Callable[[Process], Callable[[], object]]


def py_spy() -> Path:
    prefix = conda_prefix("py-spy")
    assert prefix, "it needs micromamba, to install py-spy"
    return prefix / "bin" / "py-spy"


@row
def python_stack(bench: Bench) -> Iterator[Figure]:
    pid = bench.processes.start_ready(sys.executable, FIXED_WORK, 20).pid
    ours = Job("xtrace", xtrace("--stack", pid), proof="idle at .*fixed_work.py", lines=120)
    for options in "", " --native":
        command = f"exec {py_spy()} dump{options} -p {pid} >trace"
        peer = Job(f"py-spy dump{options}", ["sh", "-c", command], lines=600)
        yield bench.speedup("`--stack` on 20 Python threads, 30 frames deep", ours, peer, 1)


def slowdowns(bench: Bench, target: Process, *profilers: Profiler) -> list[float]:
    """In percent. They take turns, each beside a run with no profiler."""
    ratios: list[list[float]] = [[] for _ in profilers]
    for _ in range(3 * bench.runs):
        for found, profiler in zip(ratios, profilers):
            untraced = seconds_of_work(target)
            end = profiler(target)
            found.append(seconds_of_work(target) / untraced)
            end()
    return [100 * (statistics.median(found) - 1) for found in ratios]


def our_profiler(bench: Bench, function: str) -> Profiler:
    def begin(target: Process) -> Callable[[], object]:
        tracing = start_sampling(Xtrace(bench.processes), target.pid, "--profile")

        def end() -> None:
            assert function in tracing.detach().text, f"--profile did not name {function}"

        return end

    return begin


@row
def python_profile(bench: Bench) -> Iterator[Figure]:
    def begin_py_spy(target: Process) -> Callable[[], object]:
        options = "--native", "-f", "raw", "-o", bench.folder / "spied", "-p", target.pid
        spy = bench.processes.start(py_spy(), "record", *options)
        spy.wait_for_output("Sampling")

        def end() -> None:
            spy.signal(signal.SIGINT)
            spy.wait()

        return end

    target = bench.processes.start_ready(sys.executable, FIXED_WORK, 0)
    ours, theirs = slowdowns(bench, target, our_profiler(bench, "compute"), begin_py_spy)
    work, peer = "`--profile` on busy Python: slowdown", f"py-spy record --native {theirs:.1f}%"
    yield Figure(work, f"{ours:.1f}%", peer, ours, "%", at_most=min(2, round(theirs, 1)))


@row
def python_memory(bench: Bench) -> Iterator[Figure]:
    command: list[Argument] = [sys.executable, FIXED_WORK, "allocate"]
    ours = Job("xtrace", xtrace("--memory", *command), proof=r"\.py:\d")
    work = "`--memory` on Python that encodes and decodes JSON, 30 frames deep"
    yield bench.slowdown(work, ours, Job("untraced", command), 3)


@row
def go_stack(bench: Bench) -> Iterator[Figure]:
    program = build("languages/stuck_goroutines", "-ldflags=-s -w")
    pid = bench.processes.start_ready(program, 10_000).pid
    (seconds,) = bench.times(Job("xtrace", xtrace("--stack", "--group", pid), proof="10,?000 gor"))
    yield Figure(
        "`--stack --group` on 10,000 goroutines", duration(seconds), "", seconds, " s", at_most=1
    )

"""Stacks and profiles."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import replace

from harness.processes import Process
from harness.profiles import WAITS, share_errors, start_sampling
from harness.programs import build
from harness.xtrace import Xtrace

from .measure import Bench, Figure, Job, duration, row, xtrace

CROWD = 200


@row
def stack(bench: Bench) -> Iterator[Figure]:
    pid = bench.processes.start_ready(build("bench/fixed_work"), CROWD).pid
    ours = Job("xtrace", xtrace("--stack", pid), proof=r"#32 .* idle.*\.c:\d", lines=CROWD * 6)
    peer = Job("eu-stack", ["sh", "-c", f"exec eu-stack -s -i -p {pid} >trace"], lines=CROWD * 30)
    yield bench.speedup(f"`--stack` on {CROWD} threads, 30 frames deep", ours, peer, 6)


def seconds_of_work(target: Process) -> float:
    rounds = target.stdout.count("ready\n")
    target.send()
    target.wait_for(lambda: target.stdout.count("ready\n") > rounds, "the work to end")
    return int(re.findall(r"\d+", target.stdout)[-1]) / 1e9


def overhead(bench: Bench, option: str, threads: int) -> Figure:
    target = bench.processes.start_ready(build("bench/fixed_work"), threads)
    untraced, traced = [], []
    for _ in range(3 * bench.runs):
        untraced.append(seconds_of_work(target))
        tracing = start_sampling(Xtrace(bench.processes), target.pid, option, "--duration=60")
        traced.append(seconds_of_work(target))
        assert "compute" in tracing.detach().text, f"{option} did not name the busy function"
    target.wait()
    percent = 100 * (statistics.median(a / b for a, b in zip(traced, untraced)) - 1)
    work = f"`{option}` on a busy thread" + f" among {threads} idle ones" * bool(threads)
    ours, theirs = (duration(statistics.median(times)) for times in (traced, untraced))
    return Figure(f"{work}: slowdown", ours, f"untraced {theirs}", percent, "%", at_most=3)


@row
def profile_overhead(bench: Bench) -> Iterator[Figure]:
    for option in "--profile=cpu", "--explain":
        for threads in 0, CROWD:
            yield overhead(bench, option, threads)


def known_split(rounds: int) -> list[str]:
    """A round takes about half a second."""
    work = [f"{kind}=70" for kind in ["compute", "kernel", *WAITS]]
    return [str(build("known_split")), *work, f"rounds={rounds}"]


@row
def profile_shares(bench: Bench) -> Iterator[Figure]:
    errors: list[float] = []
    for _ in range(bench.runs):
        trace = Xtrace(bench.processes).json("--explain", *known_split(6))
        errors += share_errors(trace.records("explanation")[0], trace.stdout).values()
    work = "`--explain`: worst error in any share, in any run"
    yield Figure(work, f"{max(errors):.1f} points", "", max(errors), " points", at_most=5)


@row
def profile_memory(bench: Bench) -> Iterator[Figure]:
    for option in "--profile=wall", "--explain":
        short, long = (xtrace(option, "--rate=999", *known_split(rounds)) for rounds in (2, 20))
        figure = bench.growth(option, short, long)
        yield replace(figure, work=f"`{option}`: memory at 10× the time")

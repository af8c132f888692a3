"""Stacks and profiles of Java and Node."""

from collections.abc import Iterator

from harness.paths import PROGRAM_SOURCES
from harness.processes import Process
from harness.programs import build
from harness.virtual_machines import java_of, node_of

from .measure import Bench, Figure, Job, row, xtrace
from .rows_languages import our_profiler, slowdowns


def start_java(bench: Bench, threads: int) -> Process:
    classes = build("bench/FixedWork", "--release", "17")
    return bench.processes.start_ready(java_of(17), "-cp", classes, "FixedWork", threads)


@row
def java_stack(bench: Bench) -> Iterator[Figure]:
    for threads in 20, 200:
        pid = start_java(bench, threads).pid
        ours = Job("xtrace", xtrace("--stack", pid), proof="FixedWork.idle at", lines=threads * 6)
        command = f"exec {java_of(17).with_name('jstack')} {pid} >trace"
        peer = Job("jstack", ["sh", "-c", command], lines=threads * 30)
        yield bench.speedup(f"`--stack` on {threads} Java threads, 30 frames deep", ours, peer, 5)


def profile_slowdown(bench: Bench, name: str, target: Process) -> Figure:
    (percent,) = slowdowns(bench, target, our_profiler(bench, "compute"))
    work = f"`--profile` on busy {name}: slowdown"
    return Figure(work, f"{percent:.1f}%", "", percent, "%", at_most=2)


@row
def java_profile(bench: Bench) -> Iterator[Figure]:
    yield profile_slowdown(bench, "Java", start_java(bench, 0))


@row
def node_profile(bench: Bench) -> Iterator[Figure]:
    program = PROGRAM_SOURCES / "bench" / "fixed_work.js"
    yield profile_slowdown(bench, "Node", bench.processes.start_ready(node_of(20), program))

"""Kernel events, for a command. Only root can run these."""

from collections.abc import Iterator

from harness.kernel_events import MOUNT, in_private_mounts
from harness.processes import Argument
from harness.programs import build

from .measure import Bench, Figure, Job, row, xtrace

EVENT = "syscalls:sys_enter_getppid"
CALLS_A_ROUND = 6


def watch(tool: list[Argument], calls: int) -> list[Argument]:
    work = build("kernel_work", "-pthread")
    return [*in_private_mounts(MOUNT), *tool, work, calls // CALLS_A_ROUND]


@row
def event_count(bench: Bench) -> Iterator[Figure]:
    calls = 3_000_000
    proof = rf"\b{calls} +{EVENT}"
    ours = Job("xtrace", watch(xtrace("-cf", "--event", EVENT), calls), calls, proof)
    perf: list[Argument] = ["perf", "stat", "--no-big-num", "-o", "trace", "-e", EVENT]
    peer = Job("perf stat", watch(perf, calls), calls, proof)
    yield bench.slowdown("`-c --event`, a syscall's tracepoint", ours, peer, 1.1, repeat=2)


@row
def event_memory(bench: Bench) -> Iterator[Figure]:
    for work, options in ("live `--event`", ["-f"]), ("`-c --event --by`", ["-cf", "--by=thread"]):
        tool = xtrace(*options, "--event", EVENT)
        small, large = watch(tool, 120_000), watch(tool, 1_200_000)
        yield bench.peak(work, large)
        yield bench.growth(work, small, large)

"""--io and --stats."""

from collections.abc import Iterator

from harness.processes import Argument
from harness.programs import build
from harness.workloads import dd

from .measure import Bench, Figure, Job, row, xtrace

CALLS = 2_000_000
VISITORS = 36_000  # ten times this is a hundred new files and sockets a second, for an hour


@row
def io_cost(bench: Bench) -> Iterator[Figure]:
    peer = Job("`-c`", xtrace("-c", "-e", "trace=all", *dd(CALLS)), CALLS)
    for view, proof in ("--io", r" 1,000,000 .* /dev/zero"), ("--stats", r"syscalls +2,000,"):
        ours = Job("xtrace", xtrace(view, *dd(CALLS)), CALLS, proof)
        yield bench.slowdown(f"`{view}` on `dd`, per syscall", ours, peer, 1.5)


@row
def io_memory(bench: Bench) -> Iterator[Figure]:
    def crowd(view: str, count: int) -> list[Argument]:
        return xtrace(view, build("known_io"), "crowd", count)

    for view in "--io", "--stats":
        work = f"`{view}` on {10 * VISITORS:,} short-lived files and sockets"
        yield bench.growth(work, crowd(view, VISITORS), crowd(view, 10 * VISITORS))

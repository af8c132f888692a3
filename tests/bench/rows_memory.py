"""Allocations."""

from collections.abc import Iterator

from harness.programs import build

from .measure import Bench, Figure, Job, row, xtrace

ALLOCATIONS = 5_000_000


def profile(count: int) -> list[str]:
    return ["--profile=alloc", str(build("bench/allocations")), str(count)]


@row
def alloc(bench: Bench) -> Iterator[Figure]:
    ours = Job("xtrace", xtrace(*profile(ALLOCATIONS)), ALLOCATIONS, proof=f" {ALLOCATIONS:,} ")
    program = profile(ALLOCATIONS)[1:]
    peer = Job("heaptrack", ["heaptrack", "-o", "heaptrack", *program], ALLOCATIONS)
    yield bench.slowdown("`--profile=alloc`, a `malloc` and a `free`", ours, peer, at_most=1)
    small, large = (xtrace(*profile(count)) for count in (ALLOCATIONS // 10, ALLOCATIONS))
    yield bench.growth("`--profile=alloc`", small, large)

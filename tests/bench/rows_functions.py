"""Every function of a program, as a call tree."""

from collections.abc import Iterator

from harness.programs import build

from .measure import Bench, Figure, Job, duration, row, xtrace

CALLS = 11_405_773


def fibonacci(n: int) -> list[str]:
    return [str(build("bench/fibonacci", "-O1")), str(n)]


@row
def tree(bench: Bench) -> Iterator[Figure]:
    ours = Job("xtrace", xtrace("--tree", *fibonacci(33)), CALLS, proof="fibonacci")
    uftrace = ["uftrace", "record", "-d", "trace", "-P", "."]
    callgrind = ["valgrind", "--tool=callgrind", "--callgrind-out-file=trace"]
    for name, tracer, target in ("uftrace", uftrace, 1.5), ("callgrind", callgrind, 2):
        peer = Job(name, [*tracer, *fibonacci(33)], CALLS)
        yield bench.speedup("`--tree` on 11 million calls, per call", ours, peer, target)


@row
def tree_memory(bench: Bench) -> Iterator[Figure]:
    small, large = (xtrace("--tree", *fibonacci(n)) for n in (28, 33))
    yield bench.peak("`--tree`", large)
    yield bench.growth("`--tree`", small, large)


@row
def arm_python(bench: Bench) -> Iterator[Figure]:
    python = bench.processes.start_ready("/usr/bin/python3", "-uc", "print('ready'); input()")
    visit = xtrace("--engine=agent", "--tree", "--duration", "1ms", "-p", python.pid)
    (seconds,) = bench.times(Job("xtrace", visit))
    work = "arm all of stripped `python3`, and leave"
    yield Figure(work, duration(seconds), "", seconds, " s", at_most=2)


@row
def locks(bench: Bench) -> Iterator[Figure]:
    acquisitions = 1_000_000
    command = xtrace("--locks", build("bench/mutex"), acquisitions)
    (seconds,) = bench.times(Job("xtrace", command, acquisitions, proof=f"{acquisitions:,}"))
    work = "`--locks`, per lock and unlock"
    yield Figure(work, duration(seconds), "", seconds * 1e6, " µs", at_most=5)

"""Library calls, on `last` reading a file of logins."""

from collections.abc import Iterator

from harness.processes import Argument
from harness.workloads import dd, write_wtmp

from .measure import Bench, Figure, Job, row, xtrace


def last(bench: Bench, name: str, tracer: list[Argument], logins: int) -> Job:
    """The unit is a call to strncmp. A slower tracer gets a smaller file."""
    calls = write_wtmp(bench.folder / f"wtmp-{logins}", logins)
    job = Job(name, [*tracer, "last", "-f", f"wtmp-{logins}"], calls)
    if "-c" in tracer:
        job.proof = rf"\b{calls} +strncmp"
    elif name != "uftrace":
        job.lines = calls
    return job


def ltrace(bench: Bench, *options: str) -> Job:
    return last(bench, "ltrace", ["ltrace", "-o", "trace", *options], 200)


@row
def libcall_summary(bench: Bench) -> Iterator[Figure]:
    ours = last(bench, "xtrace", xtrace("-c"), 4000)
    uftrace = last(bench, "uftrace", ["uftrace", "record", "--force", "-d", "trace"], 4000)
    yield bench.speedup("`-c` on `last`, per call", ours, ltrace(bench, "-c"), 1000)
    yield bench.speedup("`-c` on `last`, per call", ours, uftrace, 6)


@row
def libcall_live(bench: Bench) -> Iterator[Figure]:
    ours = last(bench, "xtrace", xtrace("-l", "*"), 2000)
    yield bench.speedup("library calls to a file, per call", ours, ltrace(bench), 100)


@row
def libcall_ptrace(bench: Bench) -> Iterator[Figure]:
    ours = last(bench, "xtrace", xtrace("--engine=ptrace", "-c", "-l", "*"), 200)
    yield bench.speedup("`--engine=ptrace`, per library call", ours, ltrace(bench, "-c"), 2)


@row
def libcall_memory(bench: Bench) -> Iterator[Figure]:
    """`last` itself grows with its input, so the growth of xtrace is measured on `dd`."""
    views: list[tuple[str, list[str], int]] = [("`-c`", ["-c"], 4000), ("live", [], 2000)]
    for view, options, logins in views:
        yield bench.peak(
            f"{view} on `last`", last(bench, "xtrace", xtrace(*options), logins).command
        )
        small, large = (xtrace(*options, "-l", "*", *dd(calls)) for calls in (200_000, 2_000_000))
        yield bench.growth(f"{view} library calls of `dd`", small, large)

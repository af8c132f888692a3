"""What each view adds to a trace, and how that grows with the job."""

from collections.abc import Iterator

from harness.paths import XTRACE
from harness.programs import build
from harness.workloads import dd

from .measure import Bench, Figure, Job, row, xtrace

DD_CALLS = 500_000


@row
def descriptors(bench: Bench) -> Iterator[Figure]:
    link = bench.folder / "strace"
    link.unlink(missing_ok=True)
    link.symlink_to(XTRACE)
    proofs = {
        "-y": r"write\(1</dev/null>",
        "-yy": r"write\(1</dev/null<char 1:3>>",
        "-P/dev/null": r"write\(1,",
        "-c": r"write\n",
    }
    for option, proof in proofs.items():
        ours, peer = (
            Job("strace", [tracer, "-o", "trace", option, *dd(calls)], calls, proof)
            for tracer, calls in ((link, DD_CALLS), (bench.strace, DD_CALLS // 20))
        )
        yield bench.speedup(f"`strace {option}` on `dd`, per syscall", ours, peer, 5)


@row
def scaling(bench: Bench) -> Iterator[Figure]:
    for option, kind, unit, usual in (
        ("--memory", "threads", "threads", 100),
        ("--memory", "depth", "frames", 2000),
        ("--locks", "threads", "threads", 100),
        ("--locks", "convoy", "threads in a convoy", 100),
        ("--locks", "depth", "frames", 2000),
        ("--trace-fds=1", "select", "bits in a `select`", 100_000_000),
    ):
        large, small = (
            Job(f"{size:,}:", xtrace(option, build("bench/scaled"), kind, size), lines=1)
            for size in (10 * usual, usual)
        )
        work = f"`{option}` on {10 * usual:,} {unit}"
        yield bench.slowdown(f"{work}: time", large, small, 12)
        more, less = (bench.peak_megabytes(job.command) for job in (large, small))
        theirs = f"{small.name} {less:.1f} MB"
        yield Figure(f"{work}: peak memory", f"{more:.1f} MB", theirs, more / less, "×", at_most=10)

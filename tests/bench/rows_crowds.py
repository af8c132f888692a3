"""Processes with many threads, children or libraries."""

import re
import shutil
import statistics
from collections.abc import Iterator

from harness.programs import build
from harness.xtrace import Xtrace

from .measure import Bench, Figure, Job, row, xtrace


def longest_pauses(bench: Bench) -> dict[str, float]:
    """In milliseconds, as the target's own threads saw them."""
    target = bench.processes.start_ready(build("bench/pauses"))

    def run_round(number: int) -> list[float]:
        target.send("+")
        target.wait_for(lambda: target.stdout.count("done\n") == number, "the round to end")
        return [int(us) / 1000 for us in re.findall(r"\d+", target.stdout)[-2:]]

    run_round(1)
    tracing = Xtrace(bench.processes).attach(target.pid, "-c")
    attach, arming = run_round(2)
    tracing.detach()
    detach, _ = run_round(3)
    target.wait()
    return {"attach": attach, "arming": arming, "detach": detach}


@row
def pauses(bench: Bench) -> Iterator[Figure]:
    runs = [longest_pauses(bench) for _ in range(bench.runs)]
    for phase in runs[0]:
        pause = statistics.median(run[phase] for run in runs)
        work = f"{phase}: longest pause of 200 threads"
        yield Figure(work, f"{pause:.1f} ms", "", pause, " ms", at_most=50)


@row
def crowds(bench: Bench) -> Iterator[Figure]:
    for kind, most in ("threads", 4000), ("children", 10_000):
        large, small = (
            Job(f"of {n:,}:", xtrace("-f", "-c", build("hazards/crowd"), kind, n), n)
            for n in (most, most // 10)
        )
        yield bench.slowdown(f"time for each of {most:,} {kind}", large, small, 1.5)
        more, less = (bench.peak_megabytes(job.command) for job in (large, small))
        work, theirs = f"memory for {most:,} {kind}", f"{small.name} {less:.1f} MB"
        yield Figure(work, f"{more:.1f} MB", theirs, more / less, "×", at_most=10)


@row
def libraries(bench: Bench) -> Iterator[Figure]:
    library = build("bench/libraries", "-shared", "-fPIC")
    copies = [shutil.copy(library, bench.folder / f"{number}.so") for number in range(1000)]
    large, small = (
        Job(f"of {n:,}:", xtrace("-c", build("bench/libraries"), *copies[:n]), n, proof="dlopen")
        for n in (1000, 100)
    )
    yield bench.slowdown("time for each of 1,000 libraries", large, small, 1.5)

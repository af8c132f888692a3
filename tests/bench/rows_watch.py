"""--watch. Its text form arms and computes all that its first screen does."""

import re
import statistics
from collections.abc import Iterator

from harness.servers import Redis
from harness.workloads import dd
from harness.xtrace import Xtrace

from .measure import Bench, Figure, row, xtrace
from .rows_syscalls import redis_throughput


@row
def watch_redis(bench: Bench) -> Iterator[Figure]:
    untraced, watched = [], []
    with Redis() as server:
        for _ in range(2 * bench.runs):
            untraced.append(redis_throughput(bench, server))
            tracing = Xtrace(bench.processes).attach(server.process.pid, "--watch")
            watched.append(redis_throughput(bench, server))
            text = tracing.detach().text
            assert re.search(r"write +\d+,\d+/s", text) and "probes: none" not in text, text
    percent = 100 * statistics.median(a / b for a, b in zip(watched, untraced))
    ours, theirs = statistics.median(watched), statistics.median(untraced)
    work = "Redis throughput under `--watch`'s first screen"
    yield Figure(work, f"{ours:,.0f}/s", f"untraced {theirs:,.0f}/s", percent, "%", 90)


@row
def watch_memory(bench: Bench) -> Iterator[Figure]:
    """The longer run has about as many refreshes as an hour does."""
    script = "for i in $(seq $0); do cat /proc/self/stat >file$i; sleep 0.02; done"
    short, long = (
        xtrace("--watch", "--interval=5ms", "-f", "sh", "-c", script, rounds)
        for rounds in (80, 800)
    )
    yield bench.growth("`--watch` on new processes and files", short, long)
    few, many = (xtrace("--watch", "--interval=0.1", *dd(calls)) for calls in (10**6, 10**7))
    yield bench.growth("`--watch` on `dd`", few, many)

"""Takes profiles of busy processes, and reads their stacks."""

from collections.abc import Iterator

from .processes import Process
from .profiles import start_sampling
from .xtrace import JSON, Record, Trace, Xtrace


def cpu_seconds(pid: int) -> float:
    with open(f"/proc/{pid}/stat") as stat:
        fields = stat.read().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def sample_for(xtrace: Xtrace, target: Process, seconds: float, *options: str) -> Trace:
    """For that much of the target's CPU time, however busy the machine is."""
    tracing = start_sampling(xtrace, target.pid, JSON, *options)
    end = cpu_seconds(target.pid) + seconds
    target.wait_for(lambda: cpu_seconds(target.pid) >= end, "it to work")
    return tracing.detach()


def sampled_stacks(trace: Trace) -> Iterator[tuple[list[Record], int]]:
    """Each path that has time of its own, outermost first, with that time."""
    paths: dict[int, list[Record]] = {0: []}
    for record in trace.records("profile"):
        paths[record["id"]] = [*paths[record["parent"]], record]
        if record["self_time_ns"]:
            yield paths[record["id"]], record["self_time_ns"]

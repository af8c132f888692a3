"""Reads profiles, and what tests/programs/known_split.c measured of itself."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import procfs
from .processes import Argument
from .xtrace import Record, Tracing, Xtrace

WAITS = ["sleep", "network", "pipe", "lock", "child"]


class Spent(NamedTuple):
    """In microseconds."""

    on_cpu: float
    queued: float
    blocked: float


def start_sampling(xtrace: Xtrace, pid: int, *arguments: Argument) -> Tracing:
    """Returns once the sampler has begun. It stops no thread, so `Xtrace.attach` cannot tell."""
    tracing = xtrace.start("-p", pid, *arguments)

    def has_begun() -> bool:
        with suppress(OSError, ValueError):
            [engine] = procfs.children(tracing.process.pid)
            descriptors = Path(f"/proc/{engine}/fd").iterdir()
            is_open = any(each.readlink().match(f"{pid}/schedstat") for each in descriptors)
            # It reads the thread's starting times after opening the file, and before it sleeps.
            return is_open and procfs.state(engine) == "S"
        return False

    tracing.process.wait_for(has_begun, "the sampling to begin")
    return tracing


def measured(output: str) -> dict[str, Spent]:
    rows = [line.split() for line in output.splitlines() if " " in line]
    return {kind: Spent(*(int(ns) / 1000 for ns in times)) for kind, *times in rows}


def weight(folded: str, *frames: str) -> int:
    """Of the stacks that have all these frames, in this order."""
    total = 0
    for line in folded.splitlines():
        stack, count = line.rsplit(" ", 1)
        rest = iter(stack.split(";"))
        total += int(count) if all(frame in rest for frame in frames) else 0
    return total


def share_errors(explanation: Record, output: str) -> dict[str, float]:
    """How far each share is from the program's own measure, in points of a percentage."""
    spent = measured(output)
    expected = {kind: spent[kind].blocked for kind in WAITS if kind in spent}
    expected["user_cpu"] = spent["compute"].on_cpu
    expected["kernel_cpu"] = spent["kernel"].on_cpu
    expected["run_queue"] = sum(each.queued for each in spent.values())
    whole = sum(time for each in spent.values() for time in each)
    found = Counter({share["reason"]: share["time_ns"] / 1000 for share in explanation["shares"]})
    return {reason: 100 * abs(found[reason] - time) / whole for reason, time in expected.items()}


def lost_time(folded: str, notices: str) -> int:
    """Of the samples that xtrace says were lost, as they are when a busy machine keeps it waiting."""
    return weight(folded, "[CPU, not sampled]") if "were lost" in notices else 0

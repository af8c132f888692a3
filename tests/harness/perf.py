"""Which perf events this machine allows. The kernel is asked, as xtrace's answer is under test."""

import subprocess

from .paths import Unavailable
from .programs import build

HARDWARE, SOFTWARE = 0, 1
EVENTS = {"instructions": (HARDWARE, 1), "cache-misses": (HARDWARE, 3), "task-clock": (SOFTWARE, 1)}


def has_event(name: str, where: str = "user") -> bool:
    status = subprocess.run([build("perf_probe"), *map(str, EVENTS[name]), where]).returncode
    assert status in (0, 1)
    return status == 0


def need_perf(where: str = "user") -> None:
    if not has_event("task-clock", where):
        raise Unavailable(f"perf events are forbidden here, in {where} mode")

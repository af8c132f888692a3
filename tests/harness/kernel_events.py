"""Running xtrace on the kernel's events, with no change to the machine's mounts."""

import os
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from . import procfs
from .guest import TRACEFS
from .paths import Unavailable
from .processes import Argument, wait_until
from .xtrace import JSON, Trace, Tracing, Xtrace

MOUNT = f"{{ mountpoint -q {TRACEFS} || mount -t tracefs tracefs {TRACEFS}; }}"
UNMOUNT = "umount --all --lazy --types tracefs,debugfs"
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]


@cache
def in_private_mounts(change: str) -> list[str]:
    """The words to put before a command, to run it after `change` in a namespace of its own."""
    words = ["unshare", "--mount", "--propagation=private", "sh", "-c"]
    words += [f'{change} && exec "$@"', "sh"]
    if subprocess.run([*words, "true"], capture_output=True).returncode:
        raise Unavailable("only root can mount and unmount tracefs")
    return words


@dataclass
class XtraceInNamespace(Xtrace):
    change: str = MOUNT

    def command(self, *arguments: Argument) -> list[Argument]:
        return [*in_private_mounts(self.change), *super().command(*arguments)]


def start_watching(xtrace: Xtrace, *arguments: Argument, **options: Any) -> Tracing:
    """Returns once no kernel event can pass unseen. The trace is JSON."""
    tracing = xtrace.start(JSON, *arguments, **options)
    tracing.wait_for_trace('"header"')
    return tracing


@contextmanager
def engine_stopped(tracing: Tracing) -> Iterator[None]:
    """Keeps xtrace from reading the kernel's buffers."""
    children = procfs.children(tracing.process.pid)
    [engine] = [pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == "xt-engine\n"]
    os.kill(engine, signal.SIGSTOP)
    try:
        wait_until(lambda: procfs.state(engine) == "T", "the engine to stop")
        yield
    finally:
        os.kill(engine, signal.SIGCONT)


def counts_by(trace: Trace, key: str, name: str) -> Counter[Any]:
    """One name's rows of the summary, by what --by tells apart."""
    counts: Counter[Any] = Counter()
    for row in trace.records("summary", name=name):
        counts[row.get(key)] += row["calls"]
    return counts


def lost(trace: Trace) -> int:
    return sum(int(notice.split()[0]) for notice in trace.notices if "were lost" in notice)

"""Cores that the kernel writes."""

import resource
import signal
from pathlib import Path

from .paths import Unavailable
from .processes import Argument, Processes


def allow_cores() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)


def need_cores() -> None:
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    if "/" in pattern or "|" in pattern or not resource.getrlimit(resource.RLIMIT_CORE)[1]:
        raise Unavailable("the kernel writes no core into the working directory")


def dump_core(processes: Processes, *command: Argument) -> Path:
    """Runs a command that dies of SIGSEGV."""
    need_cores()
    assert processes.run(*command, preexec_fn=allow_cores).status == -signal.SIGSEGV
    return next(processes.folder.glob("core*"))

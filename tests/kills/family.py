"""The descendants of this process, and how to kill those that are xtrace's."""

import ctypes
import os
import select
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import procfs
from harness.paths import XTRACE
from harness.processes import TIMEOUT, Process

PR_SET_CHILD_SUBREAPER = 36


def descendants(pid: int) -> list[int]:
    """Parents come before their children."""
    children: list[int] = []
    with suppress(*procfs.GONE):
        for tid in os.listdir(f"/proc/{pid}/task"):
            with suppress(*procfs.GONE):
                children += map(int, Path(f"/proc/{pid}/task/{tid}/children").read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def running(executable: Path) -> list[int]:
    """The descendants of this process that run that file."""
    found = []
    for pid in descendants(os.getpid()):
        with suppress(*procfs.GONE, PermissionError):
            if executable.samefile(f"/proc/{pid}/exe"):
                found.append(pid)
    return found


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """No process started in the block can leave the family, or outlive the block."""
    earlier = set(descendants(os.getpid()))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    try:
        yield
    finally:
        while left := [pid for pid in descendants(os.getpid()) if pid not in earlier]:
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            for pid in left:
                with suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)
        prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


class XtraceProcesses:
    """The front, the engine and any helper. Found ahead of time, they can be killed on cue."""

    def __init__(self, front: Process) -> None:
        self._front = front
        self._pidfds: dict[int, int] = {}
        self._find_more()

    def kill(self) -> None:
        """All are stopped first, so that none can act on another's death, as in a cgroup's kill."""
        self._signal(signal.SIGSTOP)
        while self._find_more():
            self._signal(signal.SIGSTOP)
        self._signal(signal.SIGKILL)
        while self._find_more():  # born of a fork that was under way
            self._signal(signal.SIGKILL)
        for pidfd in self._pidfds.values():
            assert select.select([pidfd], [], [], TIMEOUT)[0], "a process outlived SIGKILL"
        self._front.popen.wait()
        for pidfd in self._pidfds.values():
            with suppress(ChildProcessError):
                os.waitid(os.P_PIDFD, pidfd, os.WEXITED)
            os.close(pidfd)

    def _find_more(self) -> bool:
        new = [pid for pid in running(XTRACE) if pid not in self._pidfds]
        for pid in new:
            with suppress(ProcessLookupError):
                self._pidfds[pid] = os.pidfd_open(pid)
        return bool(new)

    def _signal(self, number: int) -> None:
        for pidfd in self._pidfds.values():
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(pidfd, number)

"""Runs xtrace, and reads what it wrote."""

import signal
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from . import procfs
from .paths import XTRACE
from .processes import TIMEOUT, Argument, Process, Processes, Result, read_text, wait_until
from .schema import read_records

ENGINES = ["auto", "ptrace", "agent"]
JSON = "--format=json"
FRAME_KINDS = {"function": "user", "libcall": "library"}

Record = dict[str, Any]


@dataclass
class Trace(Result):
    """A finished run. `text` is the trace; all but `lines` need it to be JSON."""

    text: str

    @property
    def lines(self) -> list[str]:
        return self.text.splitlines()

    @cached_property
    def _records(self) -> list[Record]:
        return read_records(self.text)

    def records(self, type: str | None = None, **fields: Any) -> list[Record]:
        """The records of one type that have these values."""
        wanted = (fields | {"type": type} if type else fields).items()
        return [r for r in self._records if all(r.get(key) == value for key, value in wanted)]

    def calls(self, name: str | None = None, **fields: Any) -> list[Record]:
        return self.records("call", **(fields | {"name": name} if name else fields))

    def counts(self, kind: str) -> Counter[str]:
        """Calls by name: from the summary or the call tree, else from the calls themselves."""
        counts: Counter[str] = Counter()
        totals = self.records("summary", kind=kind)
        nodes = self.records("tree", kind=FRAME_KINDS.get(kind, kind))
        for record in totals or nodes or self.calls(kind=kind):
            counts[record["name"]] += record.get("calls", 1)
        return counts

    @property
    def notices(self) -> list[str]:
        return [record["message"] for record in self.records("notice")]


@dataclass
class Tracing:
    """A running xtrace whose trace goes to a file."""

    process: Process
    path: Path

    @property
    def text(self) -> str:
        return read_text(self.path)

    def wait_for_trace(self, text: str) -> None:
        self.process.wait_for(lambda: text in self.text, f"{text!r} in {self.path}")

    def wait(self, timeout: float = TIMEOUT) -> Trace:
        result = self.process.wait(timeout)
        return Trace(result.status, result.stdout, result.stderr, self.text)

    def detach(self, how: int = signal.SIGINT) -> Trace:
        """Signals xtrace, and waits for its engine too, which outlives a SIGKILL."""
        engines = [pid for pid in procfs.children(self.process.pid) if not procfs.tracer(pid)]
        self.process.signal(how)
        wait_until(lambda: not any(map(procfs.is_alive, engines)), "the engine to end")
        return self.wait()


@dataclass
class Xtrace:
    """Every method takes xtrace's arguments, and the keyword arguments of subprocess.Popen."""

    processes: Processes
    engine: str | None = None
    executable: Path = XTRACE

    def named(self, personality: str) -> "Xtrace":
        """The same xtrace, started through a link called strace, ltrace or pstack."""
        link = self.processes.new_path("personality") / personality
        link.parent.mkdir()
        link.symlink_to(self.executable)
        return replace(self, executable=link)

    def command(self, *arguments: Argument) -> list[Argument]:
        return [self.executable, *([f"--engine={self.engine}"] if self.engine else []), *arguments]

    def run(self, *arguments: Argument, **options: Any) -> Result:
        """Runs to the end. The trace is wherever the arguments send it."""
        return self.processes.run(*self.command(*arguments), **options)

    def start(self, *arguments: Argument, **options: Any) -> Tracing:
        path = self.processes.new_path("trace")
        return Tracing(self.processes.start(*self.command("-o", path, *arguments), **options), path)

    def trace(self, *arguments: Argument, timeout: float = TIMEOUT, **options: Any) -> Trace:
        """Runs to the end, and keeps the trace apart from the command's standard error."""
        return self.start(*arguments, **options).wait(timeout)

    def json(self, *arguments: Argument, **options: Any) -> Trace:
        return self.trace(JSON, *arguments, **options)

    def attach(self, pid: int | list[int], *arguments: Argument, **options: Any) -> Tracing:
        """Returns once a process that is blocked cannot make a call unseen.

        Being traced is not enough, as a thread runs on until the tracer first stops it. That stop
        shows as one more context switch.
        """
        pids = pid if isinstance(pid, list) else [pid]
        with suppress(TimeoutError):  # it may be on its way to a checkpoint, or simply busy
            wait_until(lambda: "R" not in map(procfs.state, pids), "the target to block", 0.3)
        before = {tid: procfs.times_blocked(tid) for each in pids for tid in procfs.threads(each)}

        def has_stopped(tid: int) -> bool:
            return bool(procfs.tracer(tid)) and procfs.times_blocked(tid) > before[tid]

        tracing = self.start("-p", ",".join(map(str, pids)), *arguments, **options)
        tracing.process.wait_for(
            lambda: all(has_stopped(tid) or not procfs.is_alive(tid) for tid in before),
            f"the attach to {pid}",
        )
        return tracing


def unexpected_of_sampling(notices: list[str]) -> list[str]:
    """A busy machine loses samples, and an ordinary user gets none of the kernel."""
    return [n for n in notices if "could not keep up" not in n and "paranoid forbids" not in n]

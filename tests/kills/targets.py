"""What xtrace is killed on: programs that check their own results, and busy servers."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import procfs
from harness.footprint import footprint
from harness.processes import Argument, Process, Processes, wait_until
from harness.programs import build
from harness.servers import SERVERS, Server
from soak.load import Load

PROGRAMS = ["threads", "forks", "execs", "blocked", "handlers"]
TARGETS = [*PROGRAMS, *SERVERS]


class Target(ABC):
    processes: Processes
    pids: list[int]
    # Of each process, before any xtrace came. One that changes by itself has none.
    footprints: dict[int, set[str]]

    @property
    def last_words(self) -> str:
        """What it has logged that may explain a harm, if `check` does not say."""
        return ""

    @abstractmethod
    def set_to_work(self) -> None:
        """It is busy from now until the next `check`."""

    @abstractmethod
    def check(self) -> None:
        """Raises unless it, and a child or a thread that it starts now, do their work rightly."""


class Program(Target):
    """tests/programs/survivor.c. `process` has its streams: it is the program, or xtrace."""

    process: Process

    def __init__(self, processes: Processes, mode: str) -> None:
        self.processes = processes
        self.executable = build("survivor", "-fno-builtin")
        self.command: list[Argument] = [self.executable, mode]
        self.footprints = {}
        self._spells = 0

    def start(self) -> None:
        self.process = self.processes.start_ready(*self.command)
        self.pids = [self.process.pid]
        self.set_to_work()
        self.check()
        if "execs" not in self.command:
            self.footprints = {self.process.pid: footprint(self.process.pid, busy=True)}

    def set_to_work(self) -> None:
        self._spells += 1
        self._send("+")

    def check(self) -> None:
        def has_finished() -> bool:
            self._assert_alive()
            return self.process.stdout.count("done\n") == self._spells

        self._send(".")
        wait_until(has_finished, "the program to finish its work")

    def _send(self, text: str) -> None:
        with suppress(BrokenPipeError):  # `check` says how it ended
            self.process.send(text)

    def _assert_alive(self) -> None:
        if ending := os.waitid(os.P_PID, self.pids[0], os.WEXITED | os.WNOHANG | os.WNOWAIT):
            how = "exited with" if ending.si_code == os.CLD_EXITED else "died of signal"
            raise AssertionError(f"it {how} {ending.si_status} {self.process.stderr[-200:]}")


class BusyServer(Target):
    def __init__(self, server: Server, load: Load) -> None:
        self._server = server
        self._load = load
        self.processes = server.processes
        self.pids = load.lasting_pids()
        self.footprints = {pid: footprint(pid, busy=True) for pid in self.pids}

    @property
    def last_words(self) -> str:
        return self._server.process.stderr[-400:]

    def set_to_work(self) -> None:
        """Its clients never pause."""

    def check(self) -> None:
        self._load.check()
        with self._server.connect() as client:
            client.request(1)
        dead = [pid for pid in self.pids if not procfs.is_alive(pid)]
        assert not dead, f"{len(dead)} of its processes died"


@contextmanager
def unstarted_program(mode: str) -> Iterator[Program]:
    with TemporaryDirectory(prefix="xtrace-") as folder:
        with closing(Processes(Path(folder))) as processes:
            yield Program(processes, mode)


@contextmanager
def _started_program(mode: str) -> Iterator[Target]:
    with unstarted_program(mode) as program:
        program.start()
        yield program


@contextmanager
def _busy_server(name: str) -> Iterator[Target]:
    with SERVERS[name]() as server, Load(server) as load:
        yield BusyServer(server, load)


def started(name: str) -> AbstractContextManager[Target]:
    return _busy_server(name) if name in SERVERS else _started_program(name)

"""Starts processes, waits for conditions with a deadline, and leaves nothing running."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .guest import IN_GUEST
from .paths import Unavailable

# Emulation is this much slower, at least.
SLOWDOWN = 10 if IN_GUEST else 1
TIMEOUT = 30.0 * SLOWDOWN
NOBODY = 65534

Argument = str | int | Path
T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = TIMEOUT) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + timeout
    pause = 0.0005 * SLOWDOWN
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.02 * SLOWDOWN)
    return value


def clean_up_on_termination() -> None:
    """Makes these signals unwind as Ctrl-C does, since they do not reach the groups started here.

    Children also get their default actions this way, which `nohup` or a shell's `&` took away.
    """
    # execnet starts a worker in another thread if its main one is still busy, as in a slow guest.
    if threading.current_thread() is not threading.main_thread():
        return
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:
        signal.signal(number, signal.default_int_handler)


def read_text(path: Path) -> str:
    """Invalid UTF-8 and carriage returns survive. A file not yet made is empty."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


@dataclass
class Result:
    status: int  # -N for death by signal N
    stdout: str
    stderr: str


class Process:
    """A command in a process group of its own. Its input is a pipe, and its output goes to files,
    so it never blocks on the test. `options` are those of subprocess.Popen."""

    def __init__(self, command: list[str], files: Path, **options: Any) -> None:
        self.command = command
        self._stdout = files.with_suffix(".stdout")
        self._stderr = files.with_suffix(".stderr")
        with self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            defaults: dict[str, Any] = dict(stdin=subprocess.PIPE, stdout=stdout, stderr=stderr)
            if not options.get("start_new_session"):
                defaults["process_group"] = 0
            self.popen = subprocess.Popen(command, bufsize=0, **(defaults | options))
        self.pid = self.popen.pid

    @property
    def stdout(self) -> str:
        return read_text(self._stdout)

    @property
    def stderr(self) -> str:
        return read_text(self._stderr)

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def send(self, text: str = "\n") -> None:
        """With no text, lets the program past one checkpoint (tests/programs/checkpoint.h)."""
        assert self.popen.stdin
        self.popen.stdin.write(text.encode(errors="surrogateescape"))

    def signal(self, number: int) -> None:
        self.popen.send_signal(number)

    def wait_for(self, condition: Callable[[], T | None], what: str, timeout: float = TIMEOUT) -> T:
        """As wait_until, but fails at once if the process ends first."""

        def check() -> T | None:
            ended = not self.running
            value = condition()
            assert value or not ended, f"ended before {what}: {self}"
            return value

        try:
            return wait_until(check, what, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}: {self}") from None

    def wait_for_output(self, text: str, timeout: float = TIMEOUT) -> None:
        self.wait_for(lambda: text in self.stdout, f"the output {text!r}", timeout)

    def wait(self, timeout: float = TIMEOUT) -> Result:
        """Closes the input, which opens every checkpoint, and waits for the end."""
        if self.popen.stdin:
            self.popen.stdin.close()
        if self.running:
            with open(os.pidfd_open(self.pid), "rb") as pidfd:
                if not select.select([pidfd], [], [], timeout)[0]:
                    self.kill()
                    raise TimeoutError(f"killed after {timeout} s: {self}")
        return Result(self.popen.wait(), self.stdout, self.stderr)

    def kill(self) -> None:
        # Once it has been reaped and its group has emptied, a stranger may be given its id.
        is_reused = self.popen.returncode is not None and Path(f"/proc/{self.pid}").exists()
        if not is_reused:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        if self.popen.stdin:
            self.popen.stdin.close()

    def __str__(self) -> str:
        return (
            f"{' '.join(self.command)}\nstatus: {self.popen.returncode}\n"
            f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-2000:]}"
        )


class Processes:
    """Owns the processes that it starts. They run in `folder`, and `close` kills them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started: list[Process] = []
        self._names = 0

    def new_path(self, stem: str) -> Path:
        self._names += 1
        return self.folder / f"{stem}-{self._names}"

    def start(self, *command: Argument, **options: Any) -> Process:
        options.setdefault("cwd", self.folder)
        process = Process([str(word) for word in command], self.new_path("process"), **options)
        self._started.append(process)
        return process

    def start_ready(self, *command: Argument, **options: Any) -> Process:
        """Starts a program, and waits until it reaches checkpoint("ready")."""
        process = self.start(*command, **options)
        process.wait_for_output("ready\n")
        return process

    def run(
        self, *command: Argument, input: str = "", timeout: float = TIMEOUT, **options: Any
    ) -> Result:
        process = self.start(*command, **options)
        if input:
            process.send(input)
        return process.wait(timeout)

    def close(self) -> None:
        for process in self._started:
            process.kill()
        for process in self._started:
            process.popen.wait(TIMEOUT)
        self._started.clear()


def in_time_namespace(processes: Processes) -> list[Argument]:
    """What to put before a command, to run it with clocks that are far ahead."""
    prefix: list[Argument] = ["unshare", *(["-Ur"] if os.geteuid() else []), "-T", "--fork"]
    prefix += ["--monotonic=100000", "--boottime=200000"]
    if processes.run(*prefix, "true").status != 0:
        raise Unavailable("time namespaces are forbidden here")
    return prefix

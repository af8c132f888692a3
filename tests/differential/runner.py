"""Runs calls under a tracer, each with an injected result."""

import os
import re
import resource
import shlex
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from harness.paths import XTRACE
from harness.programs import build

from .descriptions import Descriptions
from .memory import END, SET_UP_CALLS, Call

FIRST_NETLINK_FD = 20  # and then one for each protocol
NETLINK_PROTOCOLS = range(23)
TIMEOUT = 120
LONGEST_AVERAGE_LINE = 5000  # strace never ends some lines


class TracerFailed(Exception):
    """Its status, its last words, and the index of the call that it had come to."""


class Runner(ExitStack):
    """Holds the descriptors that both tracers' targets inherit.

    3 is /dev/null, 4 a unix socket and 5 a folder. Nothing is ever sent on the sockets.
    """

    def __init__(self, strace: Path):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.strace, self.link = strace, self.folder / "strace"
        self.link.symlink_to(XTRACE)
        (self.folder / "calls").touch()
        opened = {3: os.open("/dev/null", os.O_RDONLY), 5: os.open(self.folder, os.O_RDONLY)}
        for fd in opened.values():
            self.callback(os.close, fd)
        opened[4] = self.enter_context(socket.socket(socket.AF_UNIX)).fileno()
        self.netlink_protocols = []
        for protocol in NETLINK_PROTOCOLS:
            with suppress(OSError):  # the kernel lacks it
                made = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)
                self.enter_context(made).bind((0, 0))
                opened[FIRST_NETLINK_FD + protocol] = made.fileno()
                self.netlink_protocols.append(protocol)
        self.descriptors = opened

    def _prepare_child(self) -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.size_limit, self.size_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        spare = 100 + max(self.descriptors.values())
        for number, fd in self.descriptors.items():
            os.dup2(fd, spare + number, inheritable=False)
        for number in self.descriptors:
            os.dup2(spare + number, number)

    def load(self, described: Descriptions, calls: list[Call]) -> None:
        encoded = (call.encode(described.numbers[call.name]) for call in calls)
        (self.folder / "calls").write_bytes(b"".join(encoded) + END)
        self.size_limit = 2**20 + LONGEST_AVERAGE_LINE * len(calls)
        self.names = {call.name for call in calls}
        self.set_up_calls = SET_UP_CALLS.keys() - {"mmap" if described.word == 4 else "mmap2"}
        flags = ["-static", "-nostdlib", "-fno-stack-protector"]
        self.player = build("play_calls", *flags, *(["-m32"] if described.word == 4 else []))

    def trace(self, tracer: Path, options: str, outcome: str) -> list[str]:
        """One line for each call, with any dump that follows it."""
        words = ["-a0", "-qq", "-e", "trace=" + ",".join(self.names), *shlex.split(options)]
        if plain := self.names - self.set_up_calls:
            words += ["-e", f"inject={','.join(plain)}:{outcome}"]
        for name in self.names & self.set_up_calls:
            first = 1 if name == "execve" else SET_UP_CALLS[name] + 1  # the first is not counted
            words += ["-e", f"inject={name}:{outcome}:when={first}+"]
        output, errors = self.folder / "trace", self.folder / "errors"
        with (self.folder / "calls").open() as calls, errors.open("w") as stderr:
            run = subprocess.run(
                [tracer, "-o", output, *words, self.player],
                stdin=calls,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd=self.folder,
                env=os.environ | {"TZ": "UTC"},
                close_fds=False,
                preexec_fn=self._prepare_child,
                timeout=TIMEOUT,
            )
        text = output.read_text(errors="replace") if output.exists() else ""
        lines = re.sub(r"\n(?= [|*=])", "", text).splitlines()
        set_up = sum(SET_UP_CALLS[name] for name in self.names & self.set_up_calls)
        if run.returncode:
            raise TracerFailed(run.returncode, errors.read_text()[-300:], len(lines) - set_up - 1)
        return lines[set_up:]

"""Plays calls under a tracer."""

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

from .memory import END

FIRST_NETLINK_FD = 20  # and then one for each protocol
NETLINK_PROTOCOLS = range(23)
TIMEOUT = 600
LONGEST_AVERAGE_LINE = 10000  # strace never ends some lines
# With this the process that answers is traced too, and so cuts each call's line in two. The trace
# then goes to standard error, which also shows where the tracer's messages fall.
IN_HALVES = "-f"
COLOUR = r"(?:\x1b\[\d+m)?"


class TracerFailed(Exception):
    def __init__(self, status: int, errors: str, lines: list[str]):
        super().__init__(status, errors[-300:], lines[-3:])
        self.lines = lines


def joined_halves(text: str) -> str:
    """The player's lines alone, each with its resumption and any message that broke into it."""
    parts = re.split(r"(?m)^\[pid +(\d+)\] ", text)
    lines = list(zip(parts[1::2], parts[2::2]))
    marks = ("seccomp(", "exit_group(")
    player = next((pid for pid, line in lines if line.startswith(marks)), None)
    own = (line[:-1].replace("\n", "\\n") + "\n" for pid, line in lines if pid == player)
    # Lines have no prefix until the other process has first stopped, which may be late.
    text = re.sub(r"\n<\.\.\. [\w#]+ resumed>", "", parts[0] + "".join(own))
    return re.sub(r"/[\w/.-]*/strace: ", "strace: ", text)


class Runner(ExitStack):
    """Holds the descriptors that both tracers' targets inherit.

    3 is /dev/null, 4 a unix socket and 5 a folder. Nothing is ever sent on the sockets.
    """

    def __init__(self, strace: Path, word: int = 8):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.strace, self.link = strace, self.folder / "strace"
        self.link.symlink_to(XTRACE)
        flags = ["-static", "-nostdlib", "-fno-stack-protector", *(["-m32"] if word == 4 else [])]
        self.player = build("play_calls", *flags)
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
        self.notices = ""  # of xtrace's last run

    def _prepare_child(self) -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.size_limit, self.size_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Processes that take turns are several times as fast on one processor.
        processors = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [processors[os.getpid() % len(processors)]])
        spare = 100 + max(self.descriptors.values())
        for number, fd in self.descriptors.items():
            os.dup2(fd, spare + number, inheritable=False)
        for number in self.descriptors:
            os.dup2(spare + number, number)

    def trace(self, tracer: Path, options: str, calls: list[bytes]) -> list[str]:
        """One line for each of the encoded calls, with any dump that follows it."""
        script, output, errors = (self.folder / name for name in ("calls", "trace", "errors"))
        script.write_bytes(b"".join(calls) + END)
        self.size_limit = 2**22 + LONGEST_AVERAGE_LINE * len(calls)
        words = shlex.split(options)
        if IN_HALVES in words:
            output = errors
        else:
            words += ["-o", str(output)]
        with script.open() as stdin, errors.open("w") as stderr:
            run = subprocess.run(
                [tracer, "-a0", "-qq", *words, self.player],
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                cwd=self.folder,
                env=os.environ | {"TZ": "UTC"},
                close_fds=False,
                preexec_fn=self._prepare_child,
                timeout=TIMEOUT,
            )
        text = output.read_text(errors="replace") if output.exists() else ""
        if IN_HALVES in words:
            text = joined_halves(text)
        for spelling in str(self.folder), "".join(f"\\x{byte:02x}" for byte in bytes(self.folder)):
            text = text.replace(spelling, "/folder")
        # The player's own calls end with that of seccomp. A filter may have left it out.
        text = re.split(rf"(?m)^{COLOUR}seccomp\b.*\n", text, maxsplit=1)[-1]
        lines = re.sub(r"\n(?= [|*=])", "", text).split("\n")[:-1]
        if run.returncode:
            raise TracerFailed(run.returncode, errors.read_text(), lines)
        return [line for line in lines if not re.match(rf"{COLOUR}exit_group\b", line)]

    def own(self, options: str, calls: list[bytes], engine: str = "ptrace") -> list[str]:
        lines = self.trace(self.link, f"--engine={engine} {options}", calls)
        self.notices = (self.folder / "errors").read_text()
        return lines

    def reference(self, options: str, calls: list[bytes]) -> list[str]:
        """strace's lines. It gives up on a few calls, whose lines are empty."""
        lines: list[str] = []
        while len(lines) < len(calls):
            try:
                return lines + self.trace(self.strace, options, calls[len(lines) :])
            except TracerFailed as failure:
                lines += [*(each for each in failure.lines if "<detached" not in each), ""]
        return lines

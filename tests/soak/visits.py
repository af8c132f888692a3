"""One visit: xtrace attaches in some mode, and some time later is made to leave."""

import os
import random
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from typing import IO

from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.processes import TIMEOUT, wait_until
from harness.servers import SERVERS, Server
from harness.xtrace import ENGINES, Xtrace

from .load import Load

LIVE_VIEWS = [
    "",
    "-e trace=all",
    "-l *",
    "--format=json",
    "-k -e trace=/write|send",
    "-g *alloc,free",
]
REPORT_VIEWS = ["-c", "-c -e trace=all", "-c -l * --from *", "-c -g *@PROGRAM", "--tree"]
SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"]
BROKEN_OUTPUTS = ["closed pipe", "full disk"]


@dataclass
class Visit:
    options: list[str]
    ending: str
    # From the start of xtrace or, if `waits_for_attach`, from when it has attached.
    seconds: float
    waits_for_attach: bool

    @staticmethod
    def choose(chance: random.Random) -> "Visit":
        ending = chance.choice(SIGNALS + BROKEN_OUTPUTS)
        view = chance.choice(LIVE_VIEWS + REPORT_VIEWS * (ending in SIGNALS))
        options = f"--engine={chance.choice(ENGINES)} {view} {chance.choice(['', '-f'])}".split()
        return Visit(options, ending, chance.uniform(0, 0.6) ** 2, chance.random() < 0.8)

    def make(self, server: Server, pids: list[int]) -> None:
        program = os.path.basename(os.readlink(f"/proc/{pids[0]}/exe"))
        options = [option.replace("PROGRAM", program) for option in self.options]
        output = {"full disk": "/dev/full", "closed pipe": "/dev/stdout"}.get(self.ending)
        options += ["-o", output or "/dev/null", "-p", ",".join(map(str, pids))]
        # The engine outlives a SIGKILL of xtrace. The end of its standard error shows when it goes.
        streams = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        tracer = server.processes.start(*Xtrace(server.processes).command(*options), **streams)
        assert tracer.popen.stdout and tracer.popen.stderr
        if self.waits_for_attach and self.ending != "full disk":
            wait_until(lambda: procfs.tracer(pids[0]) or not tracer.running, "the attach")
        with tracer.popen.stdout as trace:
            read_for(trace, self.seconds)
        if self.ending in SIGNALS:
            tracer.signal(signal.Signals[self.ending])
        with tracer.popen.stderr as errors:
            messages, ended = read_for(errors, TIMEOUT)
        assert ended, f"xtrace did not end: {messages!r}"
        status = tracer.wait().status
        assert status in self.right_statuses(), f"xtrace's status is {status}: {messages!r}"

    def right_statuses(self) -> list[int]:
        if self.ending in BROKEN_OUTPUTS:
            return [1]
        # A signal may come before xtrace has begun to handle it.
        killed = self.ending == "SIGKILL" or not self.waits_for_attach
        return [0, -signal.Signals[self.ending]] if killed else [0]


def read_for(pipe: IO[bytes], seconds: float) -> tuple[bytes, bool]:
    """Returns the last of what came in that time, and whether the pipe ended."""
    tail = b""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0 and select.select([pipe], [], [], left)[0]:
        if not (more := pipe.read(1 << 16)):
            return tail, True
        tail = (tail + more)[-2000:]
    return tail, False


def soak(name: str, visits: int, seed: int) -> int:
    """Returns how many requests were answered. Raises at the first sign of harm."""
    chance = random.Random(f"{name} {seed}")
    with SERVERS[name]() as server, Load(server) as load:
        pids = load.lasting_pids()
        before = {pid: footprint(pid, busy=True) for pid in pids}
        for number in range(1, visits + 1):
            visit = Visit.choose(chance)
            try:
                visit.make(server, pids)
                load.check()
                for pid in pids:
                    wait_for_footprint(pid, before[pid], busy=True)
            except Exception as failure:
                failure.add_note(f"{name}, seed {seed}, visit {number}: {visit}")
                failure.add_note(f"the server: {server.process}")
                raise
        return load.answers

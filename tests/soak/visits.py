"""One visit: xtrace attaches in some mode, and some time later is made to leave."""

import os
import random
import select
import signal
import subprocess
import time
from dataclasses import dataclass

from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.processes import TIMEOUT, Process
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
REPORT_VIEWS = ["-c", "-c -e trace=all", "-c -l * --from *", "-c -g *@PROGRAM"]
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
        command = Xtrace(server.processes).command(*options, "-p", ",".join(map(str, pids)))
        tracer = server.processes.start(
            *command, "-o", output or "/dev/null", stdout=subprocess.PIPE
        )
        if self.waits_for_attach and self.ending != "full disk":
            tracer.wait_for(lambda: procfs.tracer(pids[0]), "the attach")
        assert tracer.popen.stdout
        with tracer.popen.stdout:
            drain(tracer, self.seconds)
            if self.ending in SIGNALS:
                tracer.signal(signal.Signals[self.ending])
                assert drain(tracer, TIMEOUT), f"xtrace did not end: {tracer}"
        assert tracer.wait().status in self.right_statuses(), str(tracer)

    def right_statuses(self) -> list[int]:
        if self.ending in BROKEN_OUTPUTS:
            return [1]
        # A signal may come before xtrace has begun to handle it.
        killed = self.ending == "SIGKILL" or not self.waits_for_attach
        return [0, -signal.Signals[self.ending]] if killed else [0]


def drain(tracer: Process, seconds: float) -> bool:
    """Discards the output for a while. Returns true if it ended: the engine holds it open too."""
    pipe = tracer.popen.stdout
    assert pipe
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if select.select([pipe], [], [], left)[0] and not pipe.read(1 << 16):
            return True
    return False


def soak(name: str, visits: int, seed: int) -> int:
    """Returns how many requests were answered. Raises at the first sign of harm."""
    chance = random.Random(f"{name} {seed}")
    with SERVERS[name]() as server, Load(server) as load:
        load.check(requests=10)
        earlier = server.pids
        load.check(requests=300)
        pids = [pid for pid in server.pids if pid in earlier]  # all but passing workers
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

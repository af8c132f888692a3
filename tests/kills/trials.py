"""One trial: xtrace is killed at a chosen moment, and the target is examined."""

import math
import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from harness import procfs
from harness.footprint import wait_for_footprint
from harness.processes import TIMEOUT, Process
from harness.xtrace import JSON, Xtrace

from .family import XtraceProcesses, adopting_orphans, running
from .targets import PROGRAMS, Program, Target, started, unstarted_program

VIEWS = ["", "-c", "-c", "-e trace=all", "-k -e write", "--tree", "--memory", "--locks"]
# The longest delay before the kill, in seconds from the start of each phase.
PHASES = {"launch": 0.05, "attach": 0.05, "tracing": 0.3, "detach": 0.02}
SHORTEST_DELAY = 20e-6
# What must hold after a kill, in the order that it is checked.
STAGES = ["survived", "traced again", "left clean"]


@dataclass
class Trial:
    engine: str
    options: list[str]
    phase: str
    tracing_seconds: float  # before a detach
    delay: float

    @staticmethod
    def choose(chance: random.Random, engine: str, phases: list[str]) -> "Trial":
        options = chance.choice(VIEWS).split() + ["-f"] * (chance.random() < 0.6)
        phase = chance.choice(phases)
        # Short steps come early in a phase, so there each tenfold range of delays is as likely.
        delay = math.exp(chance.uniform(math.log(SHORTEST_DELAY), math.log(PHASES[phase])))
        if phase == "tracing":
            delay = chance.uniform(0, PHASES[phase])
        return Trial(engine, options, phase, chance.uniform(0, 0.1), delay)

    def __str__(self) -> str:
        options = " ".join([f"--engine={self.engine}", *self.options])
        return f"{options}, {self.delay * 1000:.2f} ms into {self.phase}"

    def launch_and_kill(self, program: Program) -> bool:
        front = program.process = self._start(program, *map(str, program.command))
        program.set_to_work()
        _spin_until(front, lambda: bool(running(program.executable)))
        program.pids = running(program.executable)[:1]
        return self._kill(front, program)

    def attach_and_kill(self, target: Target) -> bool:
        target.set_to_work()
        front = self._start(target, "-p", ",".join(map(str, target.pids)))
        _spin_until(front, lambda: any(map(procfs.tracer, target.pids)))
        return self._kill(front, target)

    def _start(self, target: Target, *arguments: str) -> Process:
        xtrace = Xtrace(target.processes, self.engine)
        return target.processes.start(*xtrace.command("-o", "/dev/null", *self.options, *arguments))

    def _kill(self, front: Process, target: Target) -> bool:
        """Returns false if it came too late to count, as xtrace had let go."""
        if self.phase == "detach":
            time.sleep(self.tracing_seconds)
        victims = XtraceProcesses(front)
        if self.phase == "detach":
            front.signal(signal.SIGINT)
        time.sleep(self.delay)
        in_time = any(map(procfs.tracer, target.pids))
        victims.kill()
        if not in_time and self.phase != "detach":
            target.check()  # which may say why
            raise AssertionError(f"xtrace had let go unasked: {front.stderr}")
        return in_time


def _spin_until(front: Process, has_begun: Callable[[], bool]) -> None:
    """Sleeping between looks would miss the first steps."""
    deadline = time.monotonic() + TIMEOUT
    while not has_begun():
        assert front.running and time.monotonic() < deadline, f"xtrace did not begin: {front}"


def trace_again(target: Target, engine: str) -> None:
    tracing = Xtrace(target.processes, engine).attach(target.pids, JSON, "-c")
    for _ in range(2):  # a busy target may finish the first before it is armed
        target.set_to_work()
        target.check()
    trace = tracing.detach()
    assert trace.status == 0, f"a later xtrace failed: {trace.stderr}"
    assert trace.counts("syscall") and trace.counts("libcall"), f"no calls: {trace.notices}"
    target.set_to_work()
    target.check()


@dataclass
class Outcome:
    trial: Trial
    stages_passed: int = 0
    harm: str = ""


def run_trial(trial: Trial, target: Target) -> Outcome | None:
    outcome = Outcome(trial)
    try:
        if trial.phase == "launch":
            assert isinstance(target, Program)
            in_time = trial.launch_and_kill(target)
        else:
            in_time = trial.attach_and_kill(target)
        target.check()
        if not in_time:
            return None
        outcome.stages_passed += 1
        trace_again(target, trial.engine)
        outcome.stages_passed += 1
        for pid, before in target.footprints.items():
            wait_for_footprint(pid, before, busy=True)
        outcome.stages_passed += 1
    except (AssertionError, OSError) as harm:
        outcome.harm = f"{str(harm).strip() or repr(harm)} {target.last_words}".strip()
    return outcome


def kill_repeatedly(
    name: str, engine: str, kills: int, seed: int, phases: list[str] = list(PHASES)
) -> Iterator[Outcome]:
    """A program is new for each kill. A server is kept until it is harmed."""
    chance = random.Random(f"{name} {engine} {seed}")
    phases = [phase for phase in phases if phase != "launch" or name in PROGRAMS]
    too_late = 0
    while kills and phases:
        with adopting_orphans(), ExitStack() as stack:
            target: Target | None = None
            while kills:
                trial = Trial.choose(chance, engine, phases)
                start = unstarted_program if trial.phase == "launch" else started
                target = target or stack.enter_context(start(name))
                if outcome := run_trial(trial, target):
                    kills, too_late = kills - 1, 0
                    yield outcome
                else:
                    too_late += 1
                    assert too_late < 100, "xtrace always detaches before it can be killed"
                if name in PROGRAMS or (outcome and outcome.harm):
                    break

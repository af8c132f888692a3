"""Without the newer ways to set syscall user dispatch, the counts are still exact."""

import re
import signal

import pytest
from harness.footprint import footprint, wait_for_footprint
from harness.machine import only_on
from harness.paths import XTRACE
from harness.programs import build
from hazards import HOT, run_round, ticks_in

pytestmark = only_on("x86_64", "syscall user dispatch")


def calls_of(name, text):
    return [int(count) for count in re.findall(rf"(\d+) +{name}$", text, re.MULTILINE)]


@pytest.mark.parametrize("program", ["plain", "threads", "children vfork", "timer_signals"])
@pytest.mark.parametrize("kernel", ["5.10", "6.1"])
@pytest.mark.parametrize("selection, tables", [([], 2), (["-e", "trace=all"], 1)])
def test_a_command(processes, kernel, program, selection, tables):
    name, *arguments = program.split()
    command = [XTRACE, "--engine=agent", "-c", *selection, build(f"hazards/{name}"), *arguments]
    result = processes.run(build("old_kernel"), kernel, *command)
    assert result.status == 0, result.stderr
    assert calls_of("getppid", result.stderr) == [sum(ticks_in(result.stderr))] * tables
    assert ("lacks or forbids syscall user dispatch" in result.stderr) == (kernel == "5.10")


@pytest.mark.parametrize("program", ["own_dispatch", "children vfork", "exec thread"])
def test_the_tripwire_set_by_the_thread_itself(processes, program):
    name, *arguments = program.split()
    command = [build(f"hazards/{name}"), *arguments]
    traced = [XTRACE, "--engine=ptrace", "-c", *command]
    result = processes.run(build("old_kernel"), "6.1", *traced)
    assert result.status == processes.run(*command).status, result.stderr
    assert calls_of("getppid", result.stderr) == [sum(ticks_in(result.stderr))] * 2


def test_dispatch_set_by_the_thread_itself_is_cleared_at_detach(processes):
    target = processes.start_ready(build("hazards/plain"))
    run_round(target)
    before = footprint(target.pid, busy=False)
    tracer = processes.start(build("old_kernel"), "6.1", XTRACE, "-e", "getppid", "-p", target.pid)
    while tracer.stderr.count("getppid") < 2 * HOT:
        run_round(target)
    assert footprint(target.pid, busy=False) != before
    tracer.signal(signal.SIGINT)
    assert tracer.wait().status == 0
    wait_for_footprint(target.pid, before, busy=False)
    run_round(target)


@pytest.mark.parametrize("step", [150, 300, 450, 600])
def test_breakpoints_alone_outlive_the_engine(processes, step):
    """The program blocks every signal now and then, and would die at a breakpoint there."""
    target = processes.start_ready(build("habits", "-fno-builtin"), "toggles")
    cue = [f"LD_PRELOAD={build('die_after', '-shared', '-fPIC')}", f"DIE_AFTER={step}"]
    command = ["/usr/bin/env", *cue, XTRACE, "--engine=ptrace", "-l", "getppid", "-p", target.pid]
    assert "Killed" in processes.run(build("old_kernel"), "6.1", *command).stderr
    target.send("+")
    target.wait_for_output("fine\n")
    assert target.wait().status == 0

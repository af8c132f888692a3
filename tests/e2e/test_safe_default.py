"""Where changed code could not outlive the engine, the default does not leave it changed."""

import os
import signal

import pytest
from harness import procfs
from harness.machine import MACHINE, only_on
from harness.paths import XTRACE
from harness.processes import wait_until
from harness.programs import build
from hazards import ticks_in

RISK = "--engine=agent takes that risk"
SYSCALLS = {"x86_64": {"filter": 317, "exec": 59}, "aarch64": {"filter": 277, "exec": 221}}
needs_dispatch = only_on("x86_64", "syscall user dispatch")


@pytest.fixture
def flag(tmp_path):
    path = tmp_path / "flag"
    path.write_bytes(b"\0\0")
    return path


def raise_flag(flag):
    with flag.open("r+b") as file:
        file.write(b"\1")


def start_waiting(processes, flag, way, *kernel):
    """Returns the target, which makes no more syscalls, and the xtrace that has a probe in it."""
    target = processes.start_ready(build("exposed"), way, flag)
    pretence = [build("old_kernel"), *kernel] if kernel else []
    tracer = processes.start(*pretence, XTRACE, "-g", "cold", "-e", "read", "-p", target.pid)
    tracer.wait_for(lambda: "read(" in tracer.stderr, "the attach")
    target.send()
    target.wait_for_output("waiting\n")
    return target, tracer


def check_that_it_outlives(target, tracer, flag):
    os.kill(procfs.tracer(target.pid), signal.SIGKILL)
    tracer.wait()
    raise_flag(flag)
    result = target.wait()
    assert result.status == 0, result.stderr


def has_agent(pid):
    with open(f"/proc/{pid}/maps") as maps:
        return "/memfd:xtrace" in maps.read()


def blocks_trap(pid):
    with open(f"/proc/{pid}/status") as status:
        mask = next(line for line in status if line.startswith("SigBlk"))
    return int(mask.split()[1], 16) >> (signal.SIGTRAP - 1) & 1


def test_a_trap_signal_that_stays_pending(processes, flag):
    target, tracer = start_waiting(processes, flag, "pending")
    tracer.wait_for(lambda: "SIGTRAP blocked and pending" in tracer.stderr, "the notice")
    wait_until(lambda: not has_agent(target.pid), "the retreat")
    check_that_it_outlives(target, tracer, flag)


def test_a_filter_that_fails_a_call_by_leaving_it_to_a_tracer(processes, flag):
    target, tracer = start_waiting(processes, flag, "refusal")
    tracer.wait_for(lambda: RISK in tracer.stderr, "the notice")
    check_that_it_outlives(target, tracer, flag)


def test_a_trap_signal_that_was_taken_is_hidden_again(processes, flag):
    target, tracer = start_waiting(processes, flag, "taken")
    wait_until(lambda: not blocks_trap(target.pid), "the kernel to unblock it")
    check_that_it_outlives(target, tracer, flag)
    assert "not traced" not in tracer.stderr


@needs_dispatch
@pytest.mark.parametrize(
    "kernel", [pytest.param([], marks=pytest.mark.old_kernel), ["6.1"]], ids=["seen", "unseen"]
)
def test_a_program_with_its_own_dispatch(processes, flag, kernel):
    target, tracer = start_waiting(processes, flag, "dispatch", *kernel)
    check_that_it_outlives(target, tracer, flag)
    assert "syscall dispatch itself" in tracer.stderr and RISK in tracer.stderr


@needs_dispatch
@pytest.mark.parametrize("flags", [[], ["-m32"]], ids=["64-bit", "32-bit"])
def test_a_kernel_with_no_dispatch(processes, flags):
    output = processes.new_path("trace")
    program = build("hazards/plain", *flags)
    command = [XTRACE, "-l", "getppid", "-e", "getppid", "-o", output, program]
    result = processes.run(build("old_kernel"), "5.10", *command)
    assert result.status == 0, result.stderr
    assert "lacks or forbids syscall user dispatch" in result.stderr and RISK in result.stderr
    assert output.read_text().count("getppid(") == sum(ticks_in(result.stderr))


@needs_dispatch
def test_dispatch_that_cannot_be_seen_is_not_replaced(processes, flag):
    target = processes.start_ready(build("exposed"), "dispatch", flag)
    command = [XTRACE, "--engine=agent", "-g", "cold", "-e", "read", "-p", target.pid]
    tracer = processes.start(build("old_kernel"), "6.1", *command)
    tracer.wait_for(lambda: "read(" in tracer.stderr, "the attach")
    raise_flag(flag)
    assert target.wait().status == 0
    assert "cold(" in tracer.wait().stderr


@needs_dispatch
def test_nor_does_it_lose_its_handler_by_catching_a_call_of_xtraces(processes, flag):
    target = processes.start_ready(build("in_dispatch_handler"), flag)
    target.send()
    wait_until(lambda: flag.read_bytes()[1], "the handler")
    command = [XTRACE, "-c", "--duration=10ms", "-p", target.pid]
    assert processes.run(build("old_kernel"), "6.1", *command).status == 0
    raise_flag(flag)
    assert target.wait().status == 0


@pytest.mark.parametrize("way", ["filter", "exec"])
@pytest.mark.arch("auto")
def test_killed_as_a_call_begins_while_another_thread_traps(xtrace, processes, flag, way):
    cue = {
        "LD_PRELOAD": str(build("die_after", "-shared", "-fPIC")),
        "DIE_AFTER": "1",
        "ONLY_SYSCALL": str(SYSCALLS[MACHINE][way]),
    }
    target = processes.start_ready(build("exposed"), way, flag)
    tracing = xtrace.attach(target.pid, "-g", "busy", env=os.environ | cue)
    target.send()
    assert "Killed" in tracing.wait().stderr
    assert target.wait().status == 0


@pytest.mark.parametrize("way", ["blocked", "ignored"])
def test_a_trap_signal_from_a_perf_event_is_not_forced(xtrace, processes, way):
    if processes.run(build("perf_traps"), way).status == 77:
        pytest.skip("perf events cannot send signals here")
    trace = xtrace.trace("-c", build("perf_traps"), way)
    assert trace.status == 0, trace.stderr

"""A blocked call ends with the count, and at the time, that it would have had untraced."""

import os
import signal
import time

import pytest
from harness import procfs
from harness.guest import IN_GUEST
from harness.machine import MACHINE
from harness.processes import wait_until
from harness.programs import build

TRANSFERS = "write-pipe writev-pipe write-socket write-terminal sendmsg sendfile splice".split()
TRANSFERS += "write-tcp recv recvmsg recvmmsg least-socket least-tcp least-terminal".split()
TRANSFERS += ["write-pipe-sandboxed"]
WAITS = [f"timed-{call}" for call in "read send accept waitall epoll signal ring terminal".split()]
WAITS += [
    f"timed-{call}" for call in "terminal-interruptible connect splice sticky constant".split()
]
CONFINED = [f"timed-confined-{call}" for call in "sleep rest poll futex".split()]
# Only root can read a filter, and so know that the finisher may run under it.
WAITS += CONFINED if MACHINE == "x86_64" and os.geteuid() == 0 else []
BUILDS = pytest.mark.parametrize("flag", ["-m64", "-static", "-m32"])
TIMEOUT_MS = 2000
TIMED = pytest.mark.host("an emulated machine keeps no deadline")


def start(processes, calls, flag="-m64"):
    program = build("unfinished", flag)
    return {call: processes.start_ready(program, call) for call in calls}


def pids(targets):
    return [target.pid for target in targets.values()]


def settle(targets):
    for target in targets.values():
        target.wait_for(lambda: procfs.state(target.pid) == "S", "the call to block")


def block(targets):
    for target in targets.values():
        target.send()
    for target in targets.values():
        target.wait_for_output("calling\n")
    settle(targets)


def interrupt(targets, number):
    """Returns once each has taken the signal."""
    for target in targets.values():
        target.signal(number)
    for pid in pids(targets):
        wait_until(lambda: not int(procfs.status(pid).get("ShdPnd", "0"), 16), "the signal")


def endings(targets):
    results = {call: target.wait() for call, target in targets.items()}
    assert not {call: result for call, result in results.items() if result.status}
    return {call: result.stdout.split()[-1] for call, result in results.items()}


def assert_on_time(targets):
    """They were disturbed after half of their time, so one that started over is that much late."""
    times = {call: int(text) / TIMEOUT_MS for call, text in endings(targets).items()}
    assert not {call: share for call, share in times.items() if not 0.98 < share < 1.45}


def visit(xtrace, targets, may_end=False):
    for options in ["--stack"], ["--duration", "10ms"], ["--stack"]:
        trace = xtrace.trace(*options, "-p", ",".join(map(str, pids(targets))))
        assert trace.status == 0 or (may_end and "has exited" in trace.stderr), trace.stderr


@BUILDS
@pytest.mark.arch
@pytest.mark.old_kernel
def test_a_transfer_outlasts_stacks_and_attaches(plain_xtrace, processes, flag):
    targets = start(processes, TRANSFERS, flag)
    block(targets)
    visit(plain_xtrace, targets)
    assert not any(map(procfs.tracer, pids(targets)))
    assert endings(targets) == dict.fromkeys(TRANSFERS, "whole")


@BUILDS
@TIMED
def test_a_timeout_runs_on_through_stacks_and_attaches(plain_xtrace, processes, flag):
    targets = start(processes, WAITS, flag)
    block(targets)
    time.sleep(TIMEOUT_MS / 2000)
    visit(plain_xtrace, targets, may_end=True)
    assert_on_time(targets)


@pytest.mark.parametrize("selection", ["trace=all", "trace=getppid"])
def test_an_ignored_signal_changes_nothing(xtrace, processes, selection):
    transfers = start(processes, TRANSFERS)
    waits = start(processes, [] if IN_GUEST else [*WAITS, "timed-datagram"])  # see TIMED
    tracing = xtrace.attach(pids(transfers | waits), "--format=json", "-e", selection)
    block(transfers)
    block(waits)
    time.sleep(TIMEOUT_MS / 2000)
    for _ in range(5):
        interrupt(transfers | waits, signal.SIGWINCH)
    assert_on_time(waits)
    assert endings(transfers) == dict.fromkeys(TRANSFERS, "whole")
    trace = tracing.wait()
    assert not [call for call in trace.calls("ppoll") if call["args"]["nfds"]]
    if selection == "trace=all":
        writes = trace.calls("write", pid=transfers["write-pipe"].pid)
        assert [call["ret"] for call in writes if call["ret"] > 100] == [600000]


@pytest.mark.parametrize("leaves", [False, True], ids=["stays", "leaves"])
def test_a_handler_still_cuts_a_transfer_short(xtrace, processes, leaves):
    # With no engine, these go on after the handler, as if the signal had preceded their bytes.
    going_on = ["least-terminal", "write-pipe-sandboxed"] if leaves else []
    calls = [call for call in TRANSFERS if call not in going_on]
    targets = start(processes, calls)
    block(targets)
    tracing = xtrace.attach(pids(targets))
    if leaves:
        assert tracing.detach().status == 0
    settle(targets)
    interrupt(targets, signal.SIGUSR1)
    for target in targets.values():
        target.wait_for_output("short\n")
    assert endings(targets) == dict.fromkeys(calls, "short")


def test_a_transfer_is_finished_if_the_engine_is_killed(plain_xtrace, processes):
    targets = start(processes, TRANSFERS)
    block(targets)
    tracing = plain_xtrace.attach(pids(targets), "--engine=ptrace", "-e", "trace=all")
    settle(targets)
    tracing.process.kill()
    wait_until(lambda: not any(map(procfs.tracer, pids(targets))), "the engine to die")
    assert endings(targets) == dict.fromkeys(TRANSFERS, "whole")


def test_also_under_a_filter_that_both_have_from_one_ancestor(plain_xtrace, processes):
    flag = processes.new_path("attach")
    script = f"""
        program=$1; shift
        (until [ -e {flag} ]; do sleep 0.01; done; exec "$@" -p $$) >&2 &
        exec "$program" write-pipe
    """
    tracer = plain_xtrace.command("--engine=ptrace", "-e", "write")
    command = ["sh", "-c", script, "sh", build("unfinished"), *tracer]
    target = processes.start_ready(build("as_in_container"), *command)
    block({"write": target})
    flag.touch()
    target.wait_for(lambda: "write(" in target.stderr, "the attach")
    settle({"write": target})
    os.kill(int(procfs.status(procfs.tracer(target.pid))["PPid"]), signal.SIGKILL)
    wait_until(lambda: not procfs.tracer(target.pid), "the engine to leave")
    assert target.wait().stdout.endswith("whole\n")


@pytest.mark.parametrize("selection", ["trace=all", "trace=getppid"])
def test_a_thread_whose_signal_another_takes(xtrace, selection):
    trace = xtrace.trace("-e", selection, build("busy_neighbour"))
    assert trace.status == 0, trace.stderr


def test_calls_that_never_sleep(xtrace):
    trace = xtrace.trace("-c", build("sleepless_calls"))
    assert trace.status == 0, trace.stderr


@pytest.mark.arch
def test_a_wait_that_begins_as_the_stack_is_taken(plain_xtrace, processes):
    target = processes.start_ready(build("brief_waits"))
    target.send()
    for _ in range(4):
        assert plain_xtrace.trace("--stack", "-p", target.pid).status == 0, target.stderr
    assert target.wait().status == 0

"""With no syscall user dispatch, syscalls take no stops while every `svc` can be a site."""

import re
import signal
import time

import pytest
from harness import procfs
from harness.machine import only_on
from harness.processes import wait_until
from harness.programs import build
from harness.xtrace import JSON
from hazards import HOT, run_round

pytestmark = only_on("aarch64", "the lack of syscall user dispatch")
AGENT = "--engine=agent"
SYSCALLS = [AGENT, "-e", "trace=all"]


def stops_in_a_round(xtrace, processes, *command):
    """The third round, and the trace of all three."""
    target = processes.start_ready(*command)
    tracing = xtrace.attach(target.pid, JSON, "-c", *SYSCALLS)
    run_round(target)
    run_round(target)
    before = procfs.times_blocked(target.pid)
    run_round(target)
    return procfs.times_blocked(target.pid) - before, tracing.detach()


@pytest.mark.parametrize("selection", [[], ["-e", "trace=all"]], ids=["probes", "alone"])
def test_syscalls_are_patched_by_default(plain_xtrace, processes, selection):
    target = processes.start_ready(build("hazards/plain"))
    tracing = plain_xtrace.attach(target.pid, JSON, "-c", *selection)
    run_round(target)
    before = procfs.times_blocked(target.pid)
    run_round(target)
    assert procfs.times_blocked(target.pid) - before < 20
    assert tracing.detach().counts("syscall")["getppid"] == 2 * HOT


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_only_code_is_patched_and_all_of_it(plain_xtrace, processes, flags):
    program = build("hazards/aarch64_lookalikes", *flags)
    stops, trace = stops_in_a_round(plain_xtrace, processes, program)
    counts = trace.counts("syscall")
    assert (counts["getegid"], counts["clock_getres"]) == (6 * HOT, 3 * HOT)
    assert trace.notices == [] and stops < 20


@pytest.mark.parametrize(
    "program, flags, calls, reason",
    [
        ("aarch64_lookalikes", ["-DUNPROVABLE"], 2 * HOT, "may be either a syscall or data"),
        ("syscall_origins", [], 5 * HOT, "generated or writable code"),
    ],
)
def test_code_in_doubt_keeps_to_stops(plain_xtrace, processes, program, flags, calls, reason):
    stops, trace = stops_in_a_round(plain_xtrace, processes, build(f"hazards/{program}", *flags))
    (notice,) = trace.notices
    assert "syscalls are traced with stops" in notice and reason in notice
    assert trace.counts("syscall")["getegid"] == 3 * calls and stops >= 2 * calls


def test_stops_last_only_as_long_as_a_handler(plain_xtrace, processes):
    target = processes.start_ready(build("aarch64_handlers"))
    tracing = plain_xtrace.attach(target.pid, JSON, "-c", *SYSCALLS)
    result, trace = target.wait(), tracing.wait()
    assert result.status == 0, result.stderr
    sleeps = [int(count) for count in re.findall(r"(\d+) sleeps", result.stdout)]
    assert len(sleeps) == 5 and max(sleeps) < 20
    counts = trace.counts("syscall")
    assert (counts["rt_sigreturn"], counts["getppid"]) == (3, 6 * 300)


@pytest.mark.parametrize("selected", ["all", "none"])
@pytest.mark.parametrize("kind", ["sleep", "epoll"])
def test_a_wait_in_a_detour_keeps_its_deadline(plain_xtrace, processes, kind, selected):
    """It outlasts an ignored signal and then a detach. Starting over would add a second or two."""
    target = processes.start_ready(build("aarch64_waits"), kind, "3000")
    tracing = plain_xtrace.attach(target.pid, AGENT, "-e", f"trace={selected}")
    target.send()
    target.wait_for_output("waiting\n")
    time.sleep(1.5)
    if selected == "all" or kind == "epoll":
        target.signal(signal.SIGWINCH)
    tracing.detach()
    ending, waited = target.wait().stdout.splitlines()[-1].split(" after ")
    assert ending == "timeout" and 3000 <= int(waited) < 4500


@pytest.mark.parametrize("kind", ["sleep", "epoll"])
def test_a_handler_ends_a_wait_in_a_detour(plain_xtrace, processes, kind):
    target = processes.start_ready(build("aarch64_waits"), kind, "100000")
    tracing = plain_xtrace.attach(target.pid, JSON, *SYSCALLS)
    target.send()
    target.wait_for_output("waiting\n")
    wait_until(lambda: procfs.state(target.pid) == "S", "the wait")
    target.signal(signal.SIGUSR1)
    assert "Interrupted system call" in target.wait().stdout
    name = "clock_nanosleep" if kind == "sleep" else "epoll_pwait"
    assert tracing.wait().counts("syscall")[name] == 101

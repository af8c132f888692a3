"""Attaching and leaving, and each refusal."""

import os
import signal
from pathlib import Path

import pytest
from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.machine import IS_X86
from harness.processes import SLOWDOWN, wait_until
from harness.programs import build
from harness.xtrace import JSON
from hazards import HOT, run_round, ticks_in

pytestmark = pytest.mark.old_kernel("agent")


@pytest.fixture
def target(processes):
    target = processes.start_ready(build("hazards/plain"))
    run_round(target)
    return target


def assert_unharmed(target, before):
    wait_for_footprint(target.pid, before)
    run_round(target)
    assert target.wait().status == 0


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_detaches(xtrace, target, how):
    before = footprint(target.pid)
    tracing = xtrace.attach(target.pid, JSON, "-c")
    run_round(target)
    assert any("crc" in fact for fact in footprint(target.pid) - before), "no code has changed"
    trace = tracing.detach(signal.Signals[how])
    if how != "SIGKILL":
        assert (trace.status, trace.counts("syscall")["getppid"]) == (0, HOT)
    assert_unharmed(target, before)


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_to_the_whole_job_detaches(xtrace, target, how):
    before = footprint(target.pid)
    tracing = xtrace.attach(target.pid, "-c")
    run_round(target)
    os.killpg(tracing.process.pid, signal.Signals[how])
    assert tracing.wait().status == (-signal.SIGKILL if how == "SIGKILL" else 0)
    assert_unharmed(target, before)


def test_a_crash_of_the_engine_detaches(xtrace, target, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "handle_segv=0")
    before = footprint(target.pid)
    tracing = xtrace.attach(target.pid, "-c")
    run_round(target)
    os.kill(procfs.tracer(target.pid), signal.SIGSEGV)
    assert tracing.wait().status != 0
    assert_unharmed(target, before)


def test_duration_detaches(xtrace, target):
    before = footprint(target.pid)
    assert xtrace.trace("--duration", "50ms", "-p", target.pid).status == 0
    assert_unharmed(target, before)


@pytest.mark.arch
def test_attaching_again_and_again(xtrace, target):
    before = footprint(target.pid)
    for _ in range(3):
        tracing = xtrace.attach(target.pid, JSON, "-c")
        run_round(target)
        assert tracing.detach().counts("libcall")["getppid"] == HOT
    assert_unharmed(target, before)


def test_several_processes_at_once(xtrace, processes, target):
    other = processes.start_ready(build("hazards/plain", "-static"))
    tracing = xtrace.attach([target.pid, other.pid], JSON, "-e", "getppid")
    for process in target, other:
        run_round(process)
        assert process.wait().status == 0
    trace = tracing.wait()
    assert [len(trace.calls(pid=process.pid)) for process in (target, other)] == [HOT, HOT]


def test_the_parent_still_gets_the_status(xtrace, target):
    tracing = xtrace.attach(target.pid)
    target.signal(signal.SIGTERM)
    assert (target.wait().status, tracing.wait().status) == (-signal.SIGTERM, 0)


def test_a_process_whose_leader_has_exited(xtrace, processes):
    target = processes.start(build("hazards/leader_exits"))
    target.send()
    target.wait_for_output("alone\n")
    wait_until(lambda: procfs.state(target.pid) == "Z", "the leader to exit")
    tracing = xtrace.attach(target.pid, JSON)
    assert target.wait().status == 5
    assert len(tracing.wait().calls("exit_group")) == 1


@pytest.mark.parametrize("attached_first", [True, False])
def test_a_parent_waiting_in_vfork_does_not_hang_xtrace(xtrace, processes, attached_first):
    target = processes.start_ready(build("hazards/vfork_waits"))
    tracing = xtrace.attach(target.pid, "-c") if attached_first else None
    target.send()
    target.wait_for_output("in the child\n")
    trace = tracing.detach() if tracing else xtrace.trace("--duration", "50ms", "-p", target.pid)
    assert trace.status == 0
    result = target.wait()
    assert (result.status, ticks_in(result.stderr)) == (0, [2 * HOT])


# The number of each wait, and how it ends when its time is up.
WAITS = {
    "epoll_wait": (232, "0"),
    "epoll_pwait": (281, "0"),
    "rt_sigtimedwait": (128, "EAGAIN"),
    "clock_nanosleep": (230, "0"),
    "poll": (7, "0"),
    "pselect6": (270, "0"),
    "futex": (202, "ETIMEDOUT"),
    "recvfrom": (45, "EAGAIN"),
}
if not IS_X86:
    NUMBERS = dict(
        epoll_pwait=22,
        rt_sigtimedwait=137,
        clock_nanosleep=115,
        pselect6=72,
        futex=98,
        recvfrom=207,
    )
    WAITS = {call: (number, WAITS[call][1]) for call, number in NUMBERS.items()}


def start_wait(processes, call, milliseconds):
    target = processes.start_ready(build("timed_wait"), call, milliseconds)
    target.send()
    target.wait_for(lambda: procfs.blocked_in(target.pid) == WAITS[call][0], call)
    return target


@pytest.mark.parametrize("leaves", [False, True], ids=["stays", "leaves"])
@pytest.mark.arch
def test_waits_are_not_cut_short(xtrace, processes, leaves):
    """The waits must be under way when xtrace comes and goes, so they outlast a slow attach."""
    length = 3000 * min(SLOWDOWN, 3)
    targets = {call: start_wait(processes, call, length) for call in WAITS}
    tracing = xtrace.attach([target.pid for target in targets.values()], "-e", "trace=all")
    if leaves:
        tracing.detach()
    assert all(target.stdout == "ready\n" for target in targets.values()), "xtrace came too late"
    for call, target in targets.items():
        ending, milliseconds = target.wait().stdout.split()[1:]
        assert (call, ending) == (call, WAITS[call][1])
        assert int(milliseconds) >= length - 10, call
    trace = tracing.wait()
    assert trace.status == 0, trace.stderr
    assert trace.text.count("exit_group(") == (0 if leaves else len(WAITS))


@pytest.mark.parametrize("call", WAITS)
@pytest.mark.arch
def test_a_wait_in_progress_shows_under_its_own_name(xtrace, processes, call):
    target = start_wait(processes, call, 600_000)
    tracing = xtrace.attach(target.pid, "-e", "trace=all")
    tracing.wait_for_trace(call)
    assert "restart_syscall" not in tracing.detach().text
    assert target.running


def assert_refused(result, pid, *reasons):
    assert result.status == 1
    for words in "xtrace: ", str(pid), *reasons:
        assert words.lower() in result.stderr.lower()


def test_refusal_of_a_missing_process(plain_xtrace):
    pid = int(Path("/proc/sys/kernel/pid_max").read_text())  # one more than any pid
    assert_refused(plain_xtrace.run("-p", pid), pid, "no such process")


def test_refusal_of_a_zombie(plain_xtrace, processes):
    zombie = processes.start("true")
    wait_until(lambda: procfs.state(zombie.pid) == "Z", "its exit")
    assert_refused(plain_xtrace.run("-p", zombie.pid), zombie.pid, "exited")


def test_refusal_of_a_traced_process(plain_xtrace, target):
    first = plain_xtrace.attach(target.pid)
    result = plain_xtrace.run("-p", target.pid)
    assert_refused(result, target.pid, "(plain)", f"already traced by {procfs.tracer(target.pid)}")
    assert first.detach().status == 0


def test_refusal_without_permission(plain_xtrace, processes):
    target = processes.start_ready(build("hazards/restricted"), "undumpable")
    run_round(target)
    as_mortal = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"]
    command = as_mortal * (os.geteuid() == 0) + plain_xtrace.command("-p", target.pid)
    assert_refused(processes.run(*command), target.pid, "sudo")


def test_one_refusal_leaves_the_other_processes_unharmed(plain_xtrace, target):
    before = footprint(target.pid)
    missing = int(Path("/proc/sys/kernel/pid_max").read_text())
    result = plain_xtrace.run("--duration", "50ms", "-p", f"{target.pid},{missing}")
    assert str(missing) in result.stderr
    assert_unharmed(target, before)


def test_children_that_already_exist(xtrace, processes):
    script = "sh -c 'echo ready; read line; exec /bin/echo grandchild'; :"
    target = processes.start_ready("sh", "-c", f"({script}); :")
    (child,) = procfs.children(target.pid)
    (grandchild,) = procfs.children(child)
    tracing = xtrace.start("-p", str(target.pid), "--children", "-e", "read,execve")
    tracing.wait_for_trace("read(0")
    target.send()
    lines = tracing.wait().lines
    assert any(line.startswith(f"{grandchild} ") and "/bin/echo" in line for line in lines)
    assert sum("+++ exited with 0 +++" in line for line in lines) == 3


def test_memory_that_is_closed_to_tracers_is_explained_once(plain_xtrace):
    trace = plain_xtrace.trace("--engine=ptrace", "-e", "chdir", build("odd_calls"), "secret")
    if trace.status == 77:
        pytest.skip("the kernel lacks memfd_secret")
    assert trace.text.count("chdir(0x") == 2 and trace.stderr.count("/secretmem") == 1


def test_a_program_that_makes_itself_undumpable(plain_xtrace, processes):
    as_mortal = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    command = plain_xtrace.command("-f", "-e", "openat", build("odd_calls"), "undumpable")
    result = processes.run(*as_mortal, *command)
    assert result.status == 0 and '"/no/secret"' in result.stderr
    # Its child is born unreadable.
    assert result.stderr.count("not dumpable") == 1
    command = plain_xtrace.command("-y", "-e", "close", build("odd_calls"), "undumpable")
    assert processes.run(*as_mortal, *command).stderr.count("could not be named") == 1

"""What a kernel's settings forbid an ordinary user, and what xtrace then says."""

import re
from pathlib import Path

import pytest
from harness import procfs
from harness.guest import sysctl
from harness.processes import NOBODY
from harness.programs import build
from hazards import HOT, run_round, ticks_in

pytestmark = pytest.mark.guest

MORTAL = dict(user=NOBODY, group=NOBODY, extra_groups=[])
SCOPE = "kernel.yama.ptrace_scope"
BRIEFLY = ["--duration", "50ms"]


@pytest.fixture
def sleeper(processes):
    """Unlike the test programs, it has not told Yama that anybody may trace it."""
    sleeper = processes.start("sleep", "infinity", **MORTAL)
    sleeper.wait_for(lambda: procfs.blocked_in(sleeper.pid), "its sleep")
    return sleeper


def assert_refused(result, message):
    assert (result.status, result.stdout, result.stderr) == (1, "", f"xtrace: {message}\n")


def test_a_kernel_thread_is_refused(plain_xtrace):
    reason = "it is a kernel thread, which has no program to trace; name a process"
    assert_refused(plain_xtrace.run("-p", 2), f"cannot attach to 2 (kthreadd): {reason}")


def test_another_users_process_is_refused(plain_xtrace, processes):
    pid = processes.start_ready(build("hazards/plain")).pid
    reason = "permission denied: it belongs to user 0; run with sudo"
    result = plain_xtrace.run("-p", pid, **MORTAL)
    assert_refused(result, f"cannot attach to {pid} (plain): {reason}")


def test_scope_0_allows_attaching(plain_xtrace, sleeper):
    with sysctl(SCOPE, 0):
        result = plain_xtrace.run(*BRIEFLY, "-p", sleeper.pid, **MORTAL)
    assert result.status == 0 and "<detached ...>" in result.stderr


@pytest.mark.parametrize("scope, remedy", [(1, ", or start the program under xtrace"), (2, "")])
@pytest.mark.parametrize("view", [BRIEFLY, ["--stack"]], ids=["live", "stack"])
def test_only_root_may_attach(plain_xtrace, sleeper, scope, remedy, view):
    with sysctl(SCOPE, scope):
        refused = plain_xtrace.run(*view, "-p", sleeper.pid, **MORTAL)
        as_root = plain_xtrace.run(*view, "-p", sleeper.pid)
    reason = f"{SCOPE} is {scope}; run with sudo{remedy}"
    assert_refused(refused, f"cannot attach to {sleeper.pid} (sleep): {reason}")
    assert as_root.status == 0 and sleeper.running


@pytest.mark.parametrize("options", [["-f"], ["-fD"], ["-f", "--seccomp-bpf"]], ids=" ".join)
def test_scope_1_allows_a_command_though_the_engine_is_not_its_parent(xtrace, options):
    """The children have not named a tracer, and their strings must still be read."""
    script = "/bin/echo one; /bin/echo two | /bin/cat"
    with sysctl(SCOPE, 1):
        result = xtrace.run(*options, "-e", "execve", "sh", "-c", script, **MORTAL)
    assert (result.status, result.stdout) == (0, "one\ntwo\n")
    assert re.findall(r'execve\("/bin/(\w+)"', result.stderr).count("echo") == 2


@pytest.mark.parametrize("options", [[], ["-f"]], ids=["alone", "followed"])
def test_scope_1_allows_probes_in_a_command_that_forks(xtrace, options):
    command = [build("hazards/children"), "fork"]
    with sysctl(SCOPE, 1):
        result = xtrace.run("-c", *options, *command, input="+", **MORTAL)
    notices = re.findall(r"^xtrace: .*", result.stderr, re.MULTILINE)
    assert result.status == 0 and notices == []
    syscalls, library_calls = re.findall(r"(\d+) +getppid$", result.stderr, re.MULTILINE)
    assert syscalls == library_calls and int(syscalls) >= sum(ticks_in(result.stderr)) > 0


def test_scope_1_allows_attaching_to_a_process_that_consents(plain_xtrace, processes):
    with sysctl(SCOPE, 1):
        target = processes.start_ready(build("hazards/plain"), **MORTAL)
        command = plain_xtrace.command("-e", "getppid,read", "-p", target.pid)
        tracer = processes.start(*command, **MORTAL)
        tracer.wait_for(lambda: "read(0" in tracer.stderr, "the attach")
        run_round(target)
        assert target.wait().status == 0
        assert tracer.wait().stderr.count("getppid()") == HOT


def test_scope_2_refuses_a_command_and_does_not_run_it(plain_xtrace):
    with sysctl(SCOPE, 2):
        refused = plain_xtrace.run("echo", "ran", **MORTAL)
        assert plain_xtrace.run("echo", "ran").stdout == "ran\n"
    assert_refused(refused, f"cannot trace the command: {SCOPE} is 2; run with sudo")


@pytest.mark.guest(last=True)
def test_scope_3_refuses_even_root(plain_xtrace, sleeper):
    Path("/proc/sys/kernel/yama/ptrace_scope").write_text("3")
    reason = f"{SCOPE} is 3, which forbids all tracing until reboot"
    refused = plain_xtrace.run("-p", sleeper.pid)
    assert_refused(refused, f"cannot attach to {sleeper.pid} (sleep): {reason}")
    assert_refused(plain_xtrace.run("echo", "ran"), f"cannot trace the command: {reason}")


def profile(plain_xtrace, paranoia, **user):
    command = [build("known_split"), "compute=300"]
    with sysctl("kernel.perf_event_paranoid", paranoia):
        result = plain_xtrace.run("--profile", "--format=folded", *command, **user)
    assert result.status == 0 and re.search(r";main;(.*;)?compute\b", result.stderr), result.stderr
    return re.findall(r"^xtrace: (.*)", result.stderr, re.MULTILINE)


def test_paranoid_3_leaves_ptrace_to_sample_with(plain_xtrace):
    (notice,) = profile(plain_xtrace, 3, **MORTAL)
    assert re.search("perf_event_paranoid is 3.*sudo.*stopping them with ptrace", notice)


def test_paranoid_3_does_not_hinder_root(plain_xtrace):
    assert profile(plain_xtrace, 3) == []


def test_paranoid_2_hides_only_the_kernels_stacks(plain_xtrace):
    (notice,) = profile(plain_xtrace, 2, **MORTAL)
    assert "CPU time in the kernel is counted, but has no stacks" in notice

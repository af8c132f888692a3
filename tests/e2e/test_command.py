"""Starting a command: its status, its surroundings, its children and its signals."""

import os
import re
import signal

import pytest
from harness import procfs
from harness.processes import wait_until
from harness.programs import build
from hazards import HOT, ticks_in

pytestmark = pytest.mark.old_kernel("agent")


@pytest.mark.parametrize(
    "script, status",
    [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -15), ("kill -KILL $$", -9)]
    + [("ulimit -c 0; kill -TRAP $$", -5), ("ulimit -c 0; kill -SYS $$", -31)],
)
def test_the_status_is_the_commands(xtrace, script, status):
    assert xtrace.trace("sh", "-c", script).status == status


def test_a_command_that_cannot_be_run(plain_xtrace, tmp_path):
    result = plain_xtrace.run("no-such-command")
    assert result.status == 127 and "no-such-command" in result.stderr
    (tmp_path / "data").touch()
    result = plain_xtrace.run("./data")
    assert result.status == 126 and "Permission denied" in result.stderr


def without_standby(status):
    """/proc shows the standby's handlers, where sigaction shows the program's own."""
    traps = signal.SIGTRAP, signal.SIGBUS, signal.SIGSEGV, signal.SIGSYS
    mask = sum(1 << number - 1 for number in traps)
    return re.sub(r"(?<=SigCgt:\t)\w+", lambda bits: hex(int(bits[0], 16) & ~mask), status)


@pytest.mark.parametrize(
    "command",
    [
        ["env"],
        ["ls", "/proc/self/fd"],
        ["grep", "-E", "^(Sig(Blk|Ign|Cgt)|Seccomp|NoNewPrivs|Umask)", "/proc/self/status"],
        ["cat", "/proc/self/limits", "/proc/self/personality"],
    ],
    ids=["environment", "descriptors", "signals", "limits"],
)
def test_the_command_inherits_what_it_would_untraced(xtrace, processes, command):
    def be_unusual():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    expected = processes.run(*command, preexec_fn=be_unusual)
    trace = xtrace.trace(*command, preexec_fn=be_unusual)
    assert trace.status == 0
    assert without_standby(trace.stdout) == without_standby(expected.stdout)


def test_only_the_command_keeps_an_inherited_descriptor(plain_xtrace, processes):
    """The reader ends while the command, which has closed the pipe, still waits."""
    command = plain_xtrace.command("-o", "/dev/null", "sh", "-c", "exec 7>&-; read line")
    script = 'exec 7> >(cat; echo ended); exec "$@"'
    shell = processes.start("bash", "-c", script, "-", *command)
    shell.wait_for_output("ended\n")
    assert shell.running


def test_the_trace_begins_with_the_exec_and_ends_with_the_exit(xtrace):
    names = [call["name"] for call in xtrace.json("-e", "trace=all", "true").calls()]
    assert (names[0], names[-1]) == ("execve", "exit_group")


@pytest.mark.parametrize("options, processes_seen", [([], 1), (["-f"], 3)])
def test_children_are_followed_only_on_request(xtrace, options, processes_seen):
    trace = xtrace.json(*options, "-e", "execve", "sh", "-c", "/bin/true; /bin/true; exit")
    assert len({call["pid"] for call in trace.calls("execve")}) == processes_seen


def test_a_followed_child_may_outlive_the_command(xtrace):
    script = f"exec 3<&0; {build('hazards/plain')} <&3 & exit 3"
    tracing = xtrace.start("--format=json", "-f", "-c", "sh", "-c", script)
    tracing.process.wait_for_output("ready\n")
    trace = tracing.wait()
    assert trace.status == 3
    assert trace.counts("libcall")["getppid"] >= HOT and ticks_in(trace.stderr) == [HOT]


def test_each_thread_is_reported_under_its_own_id(xtrace):
    calls = xtrace.json("-e", "getppid", build("hazards/threads")).calls()
    tids = [call["tid"] for call in calls]
    assert [tids.count(tid) for tid in set(tids)] == [HOT // 2] * 8
    assert len({call["pid"] for call in calls}) == 1


def start_hot(xtrace, *options):
    """Returns xtrace and the pid of its command, which waits after one round."""
    tracing = xtrace.start(*options, build("hazards/plain"))
    tracing.process.send()
    tracing.process.wait_for_output("done\n")
    (command,) = filter(procfs.tracer, procfs.children(tracing.process.pid))
    return tracing, command


def test_a_signal_to_the_command_kills_it(xtrace):
    tracing, command = start_hot(xtrace)
    os.kill(command, signal.SIGUSR2)
    trace = tracing.wait()
    assert trace.status == -signal.SIGUSR2 and "SIGUSR2" in trace.text


def test_the_command_outlives_a_killed_xtrace(xtrace):
    tracing, command = start_hot(xtrace, "-c")
    tracing.process.signal(signal.SIGKILL)
    wait_until(lambda: not procfs.tracer(command), "the detach")
    tracing.process.send("+")
    wait_until(lambda: ticks_in(tracing.process.stderr) == [HOT, HOT], "another round")

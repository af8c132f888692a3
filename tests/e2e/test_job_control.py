"""Stopping and continuing: the target by signal, and a whole job from a terminal."""

import os
import select
import shlex
import signal

import pytest
from harness import procfs
from harness.processes import wait_until
from harness.programs import build
from harness.xtrace import JSON
from hazards import HOT, run_round, ticks_in

pytestmark = pytest.mark.old_kernel("auto")

CONTROL_C, CONTROL_Z = "\x03", "\x1a"


def wait_for_state(pid, letters):
    wait_until(lambda: procfs.state(pid) in letters, f"{pid} to be in state {letters}")


def test_a_stopped_target_stays_stopped(xtrace, processes):
    target = processes.start_ready(build("hazards/plain"))
    target.signal(signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    target.send()
    assert xtrace.trace("--duration", "50ms", "-p", target.pid).status == 0
    wait_for_state(target.pid, "T")
    assert target.stdout == "ready\n"
    target.signal(signal.SIGCONT)
    assert ticks_in(target.wait().stderr) == [HOT]


def test_a_target_attached_while_stopped_is_traced_once_continued(xtrace, processes):
    target = processes.start_ready(build("hazards/plain"))
    target.signal(signal.SIGSTOP)
    wait_for_state(target.pid, "T")
    tracing = xtrace.start(JSON, "-c", "-p", target.pid)
    tracing.process.wait_for(lambda: procfs.tracer(target.pid), "the attach")
    target.signal(signal.SIGCONT)
    assert target.wait().status == 0
    assert tracing.wait().counts("libcall")["getppid"] == HOT


@pytest.mark.parametrize("detaches", [False, True], ids=["stays", "leaves"])
def test_a_traced_target_stops_and_continues(xtrace, processes, detaches):
    target = processes.start_ready(build("hazards/threads"))
    tracing = xtrace.attach(target.pid, "-c")
    run_round(target)
    target.signal(signal.SIGSTOP)
    stop = wait_until(lambda: os.waitid(os.P_PID, target.pid, os.WSTOPPED | os.WNOHANG), "the stop")
    assert stop.si_status == signal.SIGSTOP
    target.send("+")
    if detaches:
        assert tracing.detach().status == 0
        wait_for_state(target.pid, "T")
    assert target.stdout == "ready\ndone\n"
    target.signal(signal.SIGCONT)
    result = target.wait()
    assert (result.status, result.stdout) == (0, "ready\ndone\ndone\n")


class Terminal:
    """An interactive shell with job control."""

    def __init__(self, processes):
        self.master, slave = os.openpty()
        self.unread = ""
        command = ["setsid", "--ctty", "bash", "--norc", "--noediting", "+o", "history", "-i"]
        streams = dict(stdin=slave, stdout=slave, stderr=slave)
        environment = os.environ | {"PS1": "prompt> ", "LC_ALL": "C"}
        self.shell = processes.start(*command, env=environment, process_group=None, **streams)
        os.close(slave)
        self.expect("prompt> ")

    def type(self, text):
        os.write(self.master, text.encode())

    def run(self, command):
        self.type(shlex.join(map(str, command)) + "\n")

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.master], [], [], 30)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode()
        self.unread = self.unread.partition(text)[2]

    def expect_status(self, status):
        self.expect("prompt> ")
        self.type("echo status=$?\n")
        self.expect(f"status={status}\r\n")


@pytest.fixture
def terminal(processes):
    terminal = Terminal(processes)
    yield terminal
    os.close(terminal.master)  # the hangup ends the shell's jobs


def test_control_z_and_fg_on_a_command(xtrace, terminal):
    terminal.run(xtrace.command("-c", "-o", "trace", build("hazards/plain")))
    terminal.expect("ready")
    terminal.type(CONTROL_Z)
    terminal.expect("Stopped")
    terminal.expect("prompt> ")
    terminal.type("fg\n")
    terminal.type("\n")
    terminal.expect(f"ticks {HOT}")
    terminal.expect("done")
    terminal.type("\n")
    terminal.expect_status(0)


def test_control_c_ends_a_command_and_prints_the_summary(xtrace, terminal):
    terminal.run(xtrace.command("-c", build("hazards/plain")))
    terminal.expect("ready")
    terminal.type(CONTROL_C)
    terminal.expect("usecs/call")
    terminal.expect_status(128 + signal.SIGINT)


def test_a_command_that_handles_control_c_goes_on(xtrace, terminal):
    script = "trap 'echo caught-$((1+1))' INT; echo armed-$((1+1)); read a; read b; exit 9"
    terminal.run(xtrace.command("-c", "-o", "trace", "bash", "-c", script))
    terminal.expect("armed-2")
    terminal.type(CONTROL_C)
    terminal.type("\n\n")
    terminal.expect("caught-2")
    terminal.expect_status(9)


def test_control_z_on_xtrace_does_not_hold_up_an_attached_target(xtrace, processes, terminal):
    target = processes.start_ready(build("hazards/plain"))
    terminal.run(xtrace.command("-c", "-p", target.pid))
    terminal.expect("attached")  # which it says once the probes are armed
    terminal.type(CONTROL_Z)
    terminal.expect("Stopped")
    run_round(target)
    terminal.type("fg\n")
    assert target.wait().status == 0
    terminal.expect("usecs/call")

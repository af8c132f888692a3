"""Hot sites really move into the process, and the trace is the same wherever they are."""

import re
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import pytest
from harness import procfs
from harness.machine import IS_X86, only_on
from harness.programs import build
from harness.xtrace import ENGINES, JSON
from hazards import HOT, assembly, run_round, ticks_in

SELECTORS = {"syscall": ["-e", "trace=all"], "libcall": ["-l", "*"], "function": ["-g", "*tick"]}


def stops_of(pid):
    return sum(map(procfs.times_blocked, procfs.threads(pid)))


@pytest.mark.parametrize("view", [["-c"], []], ids=["summary", "live"])
@pytest.mark.parametrize(
    "flags, kind", [([], kind) for kind in SELECTORS] + [(["-static"], "syscall")]
)
@pytest.mark.arch("agent")
def test_a_hot_site_stops_the_thread_only_under_ptrace(xtrace, processes, flags, kind, view):
    target = processes.start_ready(build("hazards/plain", *flags))
    tracing = xtrace.attach(target.pid, JSON, *view, *SELECTORS[kind])
    for _ in range(3):
        run_round(target)
    before = stops_of(target.pid)
    run_round(target)
    is_left_alone = not IS_X86 and (xtrace.engine, kind) == ("auto", "syscall")
    assert (stops_of(target.pid) - before >= HOT) == (xtrace.engine == "ptrace" or is_left_alone)
    assert tracing.detach().counts(kind)["tick" if kind == "function" else "getppid"] == 4 * HOT


@pytest.mark.arch
def test_forked_workers_do_not_stop_either(plain_xtrace):
    trace = plain_xtrace.json("-f", "-c", build("hazards/prefork"))
    assert trace.counts("syscall")["getppid"] == trace.counts("libcall")["getppid"] == 15_000
    switches = [int(count) for count in re.findall(r"(\d+) switches", trace.stdout)]
    assert len(switches) == 3 and max(switches) < 5000


@pytest.mark.parametrize("selector, name", [("-e", "read"), ("-l", "read")])
@pytest.mark.arch("agent")
def test_a_call_that_blocks_at_a_hot_site_shows(xtrace, processes, selector, name):
    """The program copies its input a byte at a time, and then waits for more."""
    target = processes.start("dd", "bs=1")
    target.send(".")
    target.wait_for_output(".")
    tracing = xtrace.attach(target.pid, selector, name)
    target.send("x" * HOT + "z")
    target.wait_for_output("z")
    wait = tracing.process.wait_for
    wait(lambda: re.search(r'"z".*\n.*read\(0', tracing.text), "the blocked read")


def test_a_call_that_is_not_selected_is_not_shown(xtrace):
    trace = xtrace.json("-e", "write", build("hazards/plain"))
    assert {call["name"] for call in trace.calls()} == {"write"}


def test_threads_are_merged_by_time(xtrace):
    """One thread runs at a time here, so there is one right order."""
    trace = xtrace.json("-l", "getppid", build("hazards/coroutines"), "migrate")
    times = [call["ts_ns"] for call in trace.calls()]
    assert len(times) == HOT and times == sorted(times)


def test_pure_ptrace_syscall_tracing_changes_nothing(plain_xtrace, processes):
    target = processes.start_ready(build("hazards/plain"))
    maps = Path(f"/proc/{target.pid}/maps")
    before = maps.read_text()
    plain_xtrace.attach(target.pid, "--engine=ptrace", "-e", "trace=all")
    run_round(target)
    assert maps.read_text() == before


@only_on("aarch64", "finding a thread's block by its thread pointer")
@pytest.mark.parametrize("way, is_said", [("inherited", True), ("changing", False)])
def test_a_shared_thread_pointer_is_reported(plain_xtrace, way, is_said):
    trace = plain_xtrace.json("-c", "-g", "busy", build("hazards/aarch64_thread_pointer"), way)
    assert any("share one thread pointer" in notice for notice in trace.notices) == is_said


@only_on("aarch64", "spilling registers")
def test_signals_inside_hooks_lose_no_register_and_no_call(plain_xtrace):
    program = build("hazards/aarch64_registers", *assembly("aarch64_registers_around")())
    trace = plain_xtrace.json("-c", "-g", "changes_nothing", program, "storm")
    assert trace.status == 0, trace.stderr
    assert trace.counts("function") == {"changes_nothing": sum(ticks_in(trace.stderr))}


def test_a_filter_that_keeps_the_agent_out_is_reported(plain_xtrace, processes):
    target = processes.start_ready(build("hazards/seccomp"))
    run_round(target)
    tracing = plain_xtrace.attach(target.pid, JSON, "-c")
    run_round(target)
    assert any("seccomp" in notice for notice in tracing.detach().notices)


COMMANDS = {
    "find": ["find", "tree", "-printf", "%s %p\n"],
    "tar": ["tar", "--numeric-owner", "-cf", "/dev/zero", "tree"],
    "grep": ["grep", "-r", "7", "tree"],
    "perl": ["perl", "-e", "for (<tree/*>) { open F, $_; print <F>; readlink; close F }"],
}
# Calls that describe the machine or the output's file, or that depend on where the heap starts.
VARYING = r"^brk|getrandom|sysinfo|statfs|stat\w*\([12],"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_engine_writes_the_same_text(plain_xtrace, tmp_path, name):
    (tmp_path / "tree").mkdir()
    for number in range(HOT):
        (tmp_path / "tree" / f"file-{number}").write_text(f"{number}\n" * (number % 40))

    def masked_trace(engine):
        trace = replace(plain_xtrace, engine=engine).trace("-e", "trace=all", *COMMANDS[name])
        # Start-up reads random bytes and the process's own maps.
        work = dropwhile(lambda line: '"tree' not in line, trace.lines[1:])
        lines = [line for line in work if not re.search(VARYING, line)]
        assert trace.status == 0 and len(lines) >= HOT
        return [re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", line) for line in lines]

    expected = masked_trace("ptrace")
    for engine in set(ENGINES) - {"ptrace"}:
        assert masked_trace(engine) == expected, engine


@pytest.mark.arch
def test_hot_socket_calls_are_decoded_without_stops(plain_xtrace):
    trace = plain_xtrace.json(
        "--engine=agent", "-e", "trace=%net,sched_yield", build("hot_sockets")
    )
    names = ["sendto", "recvfrom", "sendmsg", "recvmsg", "accept4", "setsockopt", "sched_yield"]
    assert trace.counts("syscall") == dict.fromkeys(names, 2000) | {"socketpair": 1}
    assert int(trace.stdout) < 1000

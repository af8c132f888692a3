"""--system with -c, live lines, --event and --profile. It watches every process, so all that runs
it is in a guest."""

import re
from collections import Counter

import pytest
from harness import procfs
from harness.kernel_events import counts_by, engine_stopped, start_watching
from harness.processes import wait_until
from harness.programs import build

pytestmark = pytest.mark.guest
GETPPID = "syscalls:sys_enter_getppid"
BY_COMM = {"kernel_work": 100, "worker": 200, "child": 300}


@pytest.fixture
def work():
    return build("kernel_work", "-pthread")


def test_counts_the_syscalls_of_a_process_that_it_never_touches(plain_xtrace, processes, work):
    target = processes.start_ready(work, 100, "held")
    tracing = start_watching(plain_xtrace, "--system", "-c", "--by=comm")
    assert not procfs.tracer(target.pid)
    target.send()
    target.wait_for_output("done\n")
    trace = tracing.detach()
    assert (trace.status, trace.notices) == (0, [])
    assert counts_by(trace, "comm", "getppid") == BY_COMM
    [close] = trace.records("summary", name="close", comm="kernel_work")
    assert (close["calls"], close["errors"]) == (1, 1)
    [wait] = trace.records("summary", name="wait4", comm="kernel_work")
    assert 0 < wait["total_ns"] < wait["ts_ns"]
    assert counts_by(trace, "comm", "exit_group")["child"] == 1
    assert not trace.records("summary", comm="xt-engine")


def test_syscalls_and_events_together_by_process(plain_xtrace, work):
    options = "--system", "-c", "--by=process", "-e", "getppid", "--event", GETPPID
    trace = plain_xtrace.json(*options, work, 100)
    assert list(trace.counts("syscall")) == ["getppid"]
    calls = counts_by(trace, "pid", "getppid")
    assert list(calls.values()) == [300, 300] and calls == counts_by(trace, "pid", GETPPID)


def test_a_32_bit_process_has_its_own_numbers(plain_xtrace):
    work = build("kernel_work", "-pthread", "-m32")
    trace = plain_xtrace.json("--system", "-c", "-e", "getppid,execve", work, 100)
    rows = {(r["name"], r.get("abi")): r["calls"] for r in trace.records("summary")}
    assert rows == {("getppid", "i386"): 600, ("execve", None): 1}


def test_live_lines_and_the_commands_status(plain_xtrace, work):
    trace = plain_xtrace.trace("--system", "-Z", "-e", "close", "sh", "-c", f"{work} 1; exit 4")
    assert trace.status == 4
    assert re.search(r"^\d+<kernel_work> close\(1234\) += -1 EBADF", trace.text, re.M)
    assert all("= -1 E" in line for line in trace.lines)


def test_events_live_and_counted_until_the_duration(plain_xtrace, work):
    trace = plain_xtrace.json("--system", "-C", "--event", GETPPID, work, 100)
    assert Counter(r["comm"] for r in trace.records("event")) == BY_COMM
    assert trace.counts("event") == {GETPPID: 600}
    trace = plain_xtrace.json("--system", "-c", "--event=sched_switch", "--duration=0.1")
    assert trace.status == 0 and trace.counts("event")["sched:sched_switch"] > 0


def stacks(trace, comm):
    return [line for line in trace.lines if line.startswith(comm + ";")]


def test_cpu_profile_names_frames_even_of_a_process_that_is_gone(plain_xtrace, processes):
    program = build("known_split")
    script = f"echo ready; read go; {program} compute=1000 kernel=1000; echo done; read go"
    # A buffer holds about 130 stacks, and must not fill while nothing reads it.
    options = "--system", "--profile", "--rate=19", "--format=folded"
    tracing = plain_xtrace.start(*options, "sh", "-c", script)
    tracing.process.wait_for_output("ready\n")
    with engine_stopped(tracing):
        tracing.process.send()
        tracing.process.wait_for_output("done\n")
    tracing.process.send()
    trace = tracing.wait()
    lines = stacks(trace, "known_split")
    assert "were lost" not in trace.stderr
    assert any(re.search(r";main;.*compute", line) for line in lines)
    assert any(re.search(r";main;.*;vfs_read;", line) for line in lines)
    assert not stacks(trace, "swapper")


def test_offcpu_profile_shows_a_wait_that_began_earlier(plain_xtrace, processes, work):
    target = processes.start_ready(work, 1, "held")
    wait_until(lambda: procfs.state(target.pid) == "S", "the target to block")
    switches = procfs.times_blocked(target.pid)
    trace = plain_xtrace.trace("--system", "--profile=offcpu", "--format=folded", "--duration=0.5")
    [line] = stacks(trace, "kernel_work")
    assert re.search(r";main;.*read;\[pipe\] \d+$", line) and int(line.split()[-1]) >= 500_000
    assert procfs.times_blocked(target.pid) == switches
    assert not stacks(trace, "kthreadd") and not stacks(trace, "xtrace")


@pytest.mark.parametrize(
    "options",
    ["-p 1", "-l '*'", "--tree", "--stack", "-k", "-P /etc", "-e fault=read", "--engine=agent"],
)
def test_what_needs_a_stop_is_a_usage_error(plain_xtrace, options):
    result = plain_xtrace.run("--system", *options.split())
    assert result.status == 2 and "--system" in result.stderr and "cannot be used" in result.stderr


@pytest.mark.parametrize("view", ["-c", "-c --by=process", "-e openat"])
def test_the_machines_syscalls_are_replayed(plain_xtrace, tmp_path, view):
    path = tmp_path / "machine.xtrace"
    live = plain_xtrace.trace("--record", path, "--system", *view.split(), "cat", "/dev/null")
    assert "openat" in live.text
    assert plain_xtrace.trace("--replay", path, *view.split()).text == live.text

"""--event, for a command and for -p. test_system.py has the whole machine."""

import os
import re
import shutil
import signal
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from harness import procfs
from harness.guest import sysctl
from harness.kernel_events import (
    AS_NOBODY,
    MOUNT,
    UNMOUNT,
    XtraceInNamespace,
    counts_by,
    engine_stopped,
    in_private_mounts,
    lost,
    start_watching,
)
from harness.paths import XTRACE
from harness.perf import has_event, need_perf
from harness.processes import wait_until
from harness.programs import build

GETPPID = "syscalls:sys_enter_getppid"
PAGES = 500


@pytest.fixture
def work():
    return build("kernel_work", "-pthread")


@pytest.fixture
def tracer(processes):
    return XtraceInNamespace(processes)


@pytest.fixture
def unprivileged(plain_xtrace):
    """For software counters, which need no tracefs."""
    need_perf()
    return plain_xtrace


def one_line(result, *parts):
    assert result.status == 1 and result.stderr.count("\n") == 1, result.stderr
    assert all(part in result.stderr for part in parts), result.stderr


@pytest.mark.parametrize("options, calls", [([], 300), (["-f"], 600)])
def test_counts_every_thread_and_with_f_every_child(tracer, work, options, calls):
    trace = tracer.json("-c", *options, "--event", GETPPID, work, 100)
    assert (trace.status, trace.notices) == (0, [])
    [row] = trace.records("summary")
    assert (row["kind"], row["name"], row["calls"]) == ("event", GETPPID, calls)
    assert (row["errors"], row["total_ns"]) == (0, 0) and "p50_ns" not in row


def test_the_table_shows_a_zero_only_for_an_event_that_was_named(tracer, work):
    trace = tracer.trace(
        "-c", "--event", "sys_enter_getpp*,sys_enter_getpg*,sys_enter_sync", work, 9
    )
    assert [line.split() for line in trace.lines if "--" not in line] == [
        ["count", "event"],
        ["27", GETPPID],
        ["0", "syscalls:sys_enter_sync"],
    ]


def test_splits_by_comm_thread_and_process(tracer, work):
    def split(by, key):
        trace = tracer.json("-cf", "--by", by, "--event", GETPPID, work, 100)
        return counts_by(trace, key, GETPPID)

    assert split("comm", "comm") == {"kernel_work": 100, "worker": 200, "child": 300}
    assert sorted(split("thread", "tid").values()) == [100, 200, 300]
    assert list(split("process", "pid").values()) == [300, 300]


def test_live_events_have_typed_fields_and_come_in_order(tracer, work):
    events = "sched:sched_process_exec,task:task_rename,sys_exit_close,raw_syscalls:sys_enter"
    trace = tracer.json("-f", "--event", events, work, 50)
    records = trace.records("event")
    assert [r["ts_ns"] for r in records] == sorted(r["ts_ns"] for r in records)
    [started] = trace.records("event", name="sched:sched_process_exec")
    assert started["fields"]["filename"] == str(work) and started["comm"] == "kernel_work"
    renames = trace.records("event", name="task:task_rename")
    assert [r["fields"]["newcomm"] for r in renames][-2:] == ["worker", "child"]
    assert [r["pid"] == r["tid"] for r in renames][-2:] == [False, True]
    assert trace.records("event", name="syscalls:sys_exit_close")[-1]["fields"]["ret"] == -9
    calls = trace.records("event", name="raw_syscalls:sys_enter")
    assert [len(r["fields"]["args"]) for r in calls if r["fields"]["args"][0] == 1234][:1] == [6]


def test_live_text_names_states_and_escapes_the_targets_text(tracer):
    script = r"printf 'a\033[31m\nb' > /proc/self/comm; sleep 0.05"
    trace = tracer.trace("--event", "sched_switch,task_rename", "sh", "-c", script + "; true")
    assert re.search(r"^\d+<.*> sched:sched_switch .* prev_state=S ", trace.text, re.M)
    assert r"newcomm=a\033[31m" in trace.text and "\033" not in trace.text
    assert all(re.match(r"\d+<", line) for line in trace.lines)


def test_events_fall_inside_the_calls_that_caused_them(processes, engine, work):
    tracer = XtraceInNamespace(processes, engine)
    trace = tracer.json("-C", "-e", "getppid", "--event", GETPPID, work, 100)
    assert trace.counts("syscall")["getppid"] == trace.counts("event")[GETPPID] == 300
    order = [r["type"] for r in trace.records() if r["type"] in ("call", "event")]
    assert Counter(order) == {"event": 300, "call": 300}
    assert order[:4] == ["event", "call"] * 2


def test_attaches_without_ptrace_and_ends_with_its_target(tracer, processes, work):
    target = processes.start_ready(work, 100, "held")
    tracing = start_watching(tracer, "-C", "--event", GETPPID, "-p", target.pid)
    assert not procfs.tracer(target.pid)
    target.send()
    target.wait_for_output("done\n")
    target.send()
    trace = tracing.wait()
    assert trace.status == 0 and trace.counts("event") == {GETPPID: 300}
    assert Counter(r["comm"] for r in trace.records("event")) == {"kernel_work": 100, "worker": 200}


def test_f_waits_for_children_that_outlive_the_command(tracer, work):
    script = f"(while kill -0 $$; do sleep 0.01; done 2>&-; exec {work} 10) & exit 3"
    trace = tracer.json("-cf", "--by=comm", "--event", GETPPID, "sh", "-c", script)
    assert trace.status == 3 and counts_by(trace, "comm", GETPPID)["child"] == 30


def test_intervals_add_up(tracer, processes, work):
    target = processes.start_ready(work, 100, "held")
    tracing = start_watching(tracer, "-c", "--interval=20ms", "--event", GETPPID, "-p", target.pid)
    tracing.wait_for_trace('"calls":0')
    target.send()
    target.wait_for_output("done\n")
    trace = tracing.detach()
    assert len(trace.records("summary")) > 1 and trace.counts("event") == {GETPPID: 300}


@pytest.mark.parametrize("options", [[], ["-c", "--by=comm"]])
def test_what_is_lost_is_counted(tracer, processes, work, options):
    calls = 60_000
    target = processes.start_ready(work, calls, "held")
    tracing = start_watching(tracer, *options, "--event", GETPPID, "-p", target.pid)
    os.sched_setaffinity(target.pid, [min(os.sched_getaffinity(0))])  # so it fills one ring
    with engine_stopped(tracing):
        target.send()
        target.wait_for_output("done\n")
    trace = tracing.detach()
    if options:
        counts = counts_by(trace, "comm", GETPPID)
        assert counts.total() == 3 * calls
        missing = counts[None]
    else:
        missing = 3 * calls - trace.text.count('"type":"event"')
        trace.text = "\n".join(line for line in trace.lines if '"notice"' in line)
    assert 0 < missing <= lost(trace) <= missing + 4  # the others told of threads


def test_many_tracepoints_leave_no_process_for_long(tracer, work):
    trace = tracer.json("-c", "--event", "sys_enter_getp*,sys_enter_gete*", work, 10)
    assert trace.status == 0 and trace.counts("event")[GETPPID] == 30
    marked = f"\0-o\0{tracer.processes.folder}".encode()

    def has_leftover():
        return any(marked in read_command(path) for path in Path("/proc").glob("[0-9]*/cmdline"))

    wait_until(lambda: not has_leftover(), "xt-closer to end")


def read_command(path):
    with suppress(OSError):
        return path.read_bytes()
    return b""


def test_a_setuid_program_gets_a_notice(tracer, work, tmp_path):
    if os.geteuid() != 0 or os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("it needs root, and a temporary folder that allows setuid")
    program = shutil.copy(work, tmp_path)
    shutil.chown(program, "nobody")
    os.chmod(program, 0o4755)
    tracing = tracer.start("-c", "--event", GETPPID, program, 1, "held")
    tracing.process.wait_for(lambda: "ran a setuid" in tracing.process.stderr, "the notice")
    tracing.process.send("\n\n")
    assert tracing.wait().status == 0


def test_sigusr1_still_shows_stacks(unprivileged, processes, work):
    target = processes.start_ready(work, 1, "held")
    tracing = start_watching(unprivileged, "-c", "--event=page-faults", "-p", target.pid)
    tracing.process.signal(signal.SIGUSR1)
    tracing.wait_for_trace('"function":"main"')
    wait_until(lambda: not procfs.tracer(target.pid), "the borrowed engine to let go")
    target.send()
    target.wait_for_output("done\n")
    assert tracing.detach().counts("event")["page-faults"] >= PAGES


def test_software_counters_live_and_counted(unprivileged, work):
    trace = unprivileged.json("-C", "--event", "page-faults,task-clock", work, 1)
    first, size = int(trace.stdout.split()[1], 16), os.sysconf("SC_PAGESIZE")
    faults = [
        int(r["fields"]["address"] or "0", 16) for r in trace.records("event", name="page-faults")
    ]
    pages = range(first, first + PAGES * size, size)
    assert [address for address in faults if address in pages] == list(pages)
    assert trace.counts("event")["page-faults"] == len(faults)
    assert trace.counts("event")["task-clock"] > 0


def test_a_counter_that_the_machine_lacks_is_an_error(unprivileged):
    if has_event("cache-misses"):
        pytest.skip("this machine has hardware counters")
    for options in ["-c"], ["-c", "--by=comm"], [], ["--list"]:
        result = unprivileged.run(*options, "--event", "cache-misses", "echo", "ran")
        one_line(result, "cache-misses", "this machine has no")
        assert not result.stdout
    trace = unprivileged.json("-c", "--event", "page-faults,cache-*", "true")
    assert list(trace.counts("event")) == ["page-faults"]
    assert any("no hardware counter for cache-references" in notice for notice in trace.notices)


def test_lists_what_the_patterns_match(tracer):
    result = tracer.run("--list", "--event", "sched:sched_process_e*,!*exit,m*-faults")
    assert result.stdout.split()[1::2] == [
        "minor-faults",
        "major-faults",
        "sched:sched_process_exec",
    ]
    trace = tracer.json("--list", "--event", "sched_switch")
    assert trace.records("probe") == [
        {"type": "probe", "kind": "event", "name": "sched:sched_switch"}
    ]


def test_a_pattern_that_matches_nothing(tracer):
    one_line(tracer.run("--event", "sched:sched_swich", "true"), "did you mean sched:sched_switch")
    trace = tracer.json("-c", "--event", "page-faults,page-falts", "true")
    assert trace.status == 0 and "did you mean page-faults" in trace.notices[0]


def test_tracefs_is_never_mounted_by_xtrace(processes):
    script = (
        f"{XTRACE} --event 'sched:*' echo ran; status=$?; grep tracefs /proc/mounts; exit $status"
    )
    result = processes.run(*in_private_mounts(UNMOUNT), "sh", "-c", script)
    one_line(result, "tracefs is not mounted", "mount -t tracefs")
    assert not result.stdout


def as_nobody(processes, *arguments):
    """By descriptor, as that user may be unable to reach the program's folder."""
    with open(XTRACE) as program:
        words = [*in_private_mounts(MOUNT), *AS_NOBODY, f"/proc/self/fd/{program.fileno()}"]
        return processes.run(*words, *arguments, pass_fds=[program.fileno()])


@pytest.mark.guest
def test_missing_privilege(processes):
    one_line(as_nobody(processes, "--event", "sched:*", "true"), "cannot read tracefs", "sudo")
    one_line(
        as_nobody(processes, "-c", "--event=context-switches", "true"), "paranoid is 2", "sudo"
    )
    one_line(as_nobody(processes, "--system", "--profile"), "paranoid is 2", "sudo")
    one_line(as_nobody(processes, "-c", "--event=page-faults", "-p", os.getpid()), "may not watch")
    result = as_nobody(processes, "-c", "--event=page-faults", "true")
    assert result.status == 0 and "in the kernel is left out" in result.stderr
    with sysctl("kernel.perf_event_paranoid", 3):
        one_line(as_nobody(processes, "-c", "--event=page-faults", "true"), "paranoid is 3", "sudo")


@pytest.mark.guest
def test_hardware_counters(plain_xtrace, work):
    """The arm64 guest has these two, when QEMU runs with -icount."""
    if not has_event("instructions"):
        pytest.skip("this guest has no hardware counters")
    assert "instructions" in plain_xtrace.run("--list", "--event", "instructions").stdout

    def instructions(calls):
        trace = plain_xtrace.json("-c", "--event=instructions,cycles", work, calls)
        assert trace.notices == [] and trace.counts("event")["cycles"] > 0
        return trace.counts("event")["instructions"]

    base, more, most = map(instructions, (0, 20_000, 40_000))
    assert most - base == pytest.approx(2 * (more - base), rel=0.05)
    trace = plain_xtrace.json("--system", "-c", "--by=comm", "--event=instructions", work, 40_000)
    counts = counts_by(trace, "comm", "instructions")
    assert counts["worker"] == pytest.approx((most - base) * 2 / 3, rel=0.15)
    assert counts["child"] == pytest.approx(most - base, rel=0.15)
    live = plain_xtrace.json("--event=instructions", work, 40_000).records("event")
    assert sum(record["fields"]["count"] for record in live) > 0


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--event page-faults --tree", "--event cannot be used with --tree"),
        ("--event page-faults -k", "-k applies to calls"),
        ("--event page-faults -c --by caller -e read", "has no caller"),
        ("--event page-faults@libc", "an event is in no object"),
    ],
)
def test_usage_errors(plain_xtrace, options, cause):
    result = plain_xtrace.run(*options.split(), "echo", "ran")
    assert (result.status, result.stdout) == (2, "") and cause in result.stderr

"""--profile. Times are compared with what the program itself measured."""

import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import procfs
from harness.guest import IN_GUEST
from harness.machine import syscall_for
from harness.paths import XTRACE, Unavailable
from harness.perf import need_perf
from harness.processes import NOBODY, in_time_namespace, wait_until
from harness.profiles import lost_time, measured, start_sampling, weight
from harness.programs import build
from harness.servers import SERVERS
from harness.workloads import dd
from harness.xtrace import JSON, Xtrace
from hazards import HAZARDS, TIMEOUT
from soak.load import Load

FOLDED = "--format=folded"
FAST = "--rate=999"
QUEUED = "[waiting for a CPU]"
# The share of samples that surely come: on a busy host, an emulated timer drops most.
SAMPLED = 0.15 if IN_GUEST else 1


@pytest.fixture
def program():
    return build("known_split")


def assert_near(found, expected, whole):
    assert abs(found - expected) <= 0.05 * whole, (found, expected, whole)


def stolen_microseconds():
    """perf's clock runs on while a hypervisor has the processor, and the program's does not."""
    ticks = int(Path("/proc/stat").read_text().split()[8])
    return ticks * 1_000_000 // os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("flags", [[], ["-m32"], ["-static"]], ids=" ".join)
@pytest.mark.alone
@pytest.mark.arch
def test_cpu_time_goes_to_whole_stacks(plain_xtrace, flags):
    need_perf()
    program = build("known_split", *flags, "-w")
    stolen_before = stolen_microseconds()
    trace = plain_xtrace.trace(
        "--profile", FOLDED, FAST, program, "compute=150", "compute_more=50", "sleep=50"
    )
    slack = 0.05 * 200_000 + stolen_microseconds() - stolen_before
    slack += lost_time(trace.text, trace.stderr)
    spent = measured(trace.stdout)
    whole = weight(trace.text)
    for name in "compute", "compute_more":
        found = weight(trace.text, "_start", "main", "run_round", name, "spin")
        on_cpu = spent[name].on_cpu
        assert SAMPLED * (on_cpu - slack) <= found <= on_cpu + slack, (name, trace.text)
    assert_near(weight(trace.text, "nap"), 0, whole)


def test_idle_threads_use_no_cpu(plain_xtrace, processes, program):
    target = processes.start_ready(program, "idle=20", "wait")
    trace = plain_xtrace.trace("--profile", FOLDED, "--duration=300ms", "-p", target.pid)
    assert trace.status == 0 and weight(trace.text) < 5000


@pytest.mark.alone
def test_new_threads_children_and_libraries_are_followed(plain_xtrace, program):
    work = [program, "plugin=60", "thread=60", "child=60"]
    alone = plain_xtrace.trace("--profile", "--by=thread", FOLDED, FAST, *work)
    assert weight(alone.text, "main", "use_plugin") > SAMPLED * 40_000
    assert re.search(r"use_plugin;[^;\n]*cos|use_plugin;libm", alone.text)
    assert re.search(r"^thread \d+ \(cruncher\);.*;cruncher;compute_more", alone.text, re.M)
    assert weight(alone.text, "wait_for_child", "compute_more") == 0

    followed = plain_xtrace.trace(
        "-f", "--profile", FOLDED, FAST, "sh", "-c", '"$@"; :', "sh", *work
    )
    assert weight(followed.text, "main", "wait_for_child", "compute_more") > SAMPLED * 40_000


@pytest.mark.alone
def test_kernel_frames_follow_the_user_stack(plain_xtrace, program):
    need_perf("kernel")
    if Path("/proc/kallsyms").read_text().startswith("0" * 16):
        raise Unavailable("the kernel's addresses are hidden from this user")
    trace = plain_xtrace.json("--profile", FAST, program, "kernel=100")
    assert trace.notices == []
    by_id = {record["id"]: record for record in trace.records("profile")}
    frame = max(
        trace.records("profile", name="vfs_read", kind="kernel"), key=lambda r: r["time_ns"]
    )
    assert frame["time_ns"] > SAMPLED * 70e6
    while frame["kind"] != "user":
        frame = by_id[frame["parent"]]
    assert frame["name"] == "work_in_kernel"


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to become another user")
@pytest.mark.alone
def test_an_ordinary_user_gets_the_kernels_share(processes, program):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = [shutil.copy(XTRACE, folder), "--profile", FOLDED, FAST, "-o", "|cat"]
        command += [shutil.copy(program, folder), "compute=150", "kernel=150"]
        result = processes.run(*command, user=NOBODY, group=NOBODY, extra_groups=[], cwd=folder)
    folded = "\n".join(re.findall(r"^[_\[].* \d+$", result.stdout, re.M))
    in_kernel = weight(folded, "[kernel CPU]") or weight(folded, "work_in_kernel")
    lost = lost_time(folded, result.stderr)
    assert weight(folded, "main", "compute") + lost > SAMPLED * 100_000, result
    assert in_kernel + lost > SAMPLED * 75_000, result
    assert not weight(folded, "[kernel CPU]") or result.stderr


@pytest.mark.alone
def test_without_perf_events_it_samples_by_ptrace_and_says_so(processes, program):
    command = [build("without_perf"), XTRACE, "--profile", FOLDED, "--rate=499", "-o", "folded"]
    result = processes.run(*command, program, "compute=600", "plugin=200", "sleep=100")
    assert result.status == 0
    assert re.search("perf events are not available: Permission denied.*ptrace", result.stderr)
    folded = (processes.folder / "folded").read_text()
    compute, plugin = (weight(folded, "main", name) for name in ("compute", "use_plugin"))
    assert compute > SAMPLED * 2 * plugin and plugin > SAMPLED * 50_000
    assert weight(folded, "nap") + weight(folded, "[truncated]") < 20_000 / SAMPLED


def test_lost_samples_are_reported_and_their_time_kept(plain_xtrace, processes, program):
    need_perf()
    # Without it, a stack at the very end of the address space makes small samples, and all fit.
    padding = "x" * (64 << 10)
    target = processes.start_ready(program, "wait", "compute=300", padding)
    tracing = start_sampling(plain_xtrace, target.pid, "--profile", "--rate=10000", JSON)
    [engine] = procfs.children(tracing.process.pid)
    os.kill(engine, signal.SIGSTOP)
    target.send()
    target.wait_for_output("done\n")
    os.kill(engine, signal.SIGCONT)
    trace = tracing.detach()
    assert any(re.match(r"\d+ .* were lost", notice) for notice in trace.notices), trace.notices
    assert trace.records("reason", reason="unsampled_cpu")[0]["time_ns"] > 150e6


REASONS = {
    "sleep": ("nap", "[sleep]"),
    "network": ("wait_for_network", syscall_for("epoll_wait"), "[network]"),
    "pipe": ("wait_for_pipe", syscall_for("poll"), "[pipe]"),
    "lock": ("wait_for_lock", "futex", "[lock]"),
    "child": ("wait_for_child", "wait4", "[child]"),
    "thread": ("wait_for_thread", "futex", "[another thread]"),
    "array": ("nap_under_array", "nap", "[sleep]"),
}


@pytest.mark.parametrize("optimization", ["-O2", "-O0"])
@pytest.mark.alone
def test_blocked_time_by_stack_and_reason(plain_xtrace, optimization):
    work = [f"{kind}=100" for kind in ["compute", *REASONS]]
    trace = plain_xtrace.trace(
        "--profile=offcpu", FOLDED, FAST, build("known_split", optimization), *work
    )
    spent = measured(trace.stdout)
    whole = sum(map(sum, spent.values()))
    # A busy machine may keep xtrace from looking at a wait, or from stopping the thread in time.
    unknown = weight(trace.text, "[off CPU, not sampled]") + weight(trace.text, "[truncated]")
    for kind, frames in REASONS.items():
        found = weight(trace.text, "main", "run_round", *frames)
        under_array = weight(trace.text, *REASONS["array"]) if kind == "sleep" else 0
        excess = found - under_array - spent[kind].blocked
        assert -unknown - 0.05 * whole <= excess <= 0.05 * whole, (kind, trace.text)
    assert weight(trace.text, "main", "run_round") > unknown / 4, trace.text
    assert weight(trace.text, "compute") == weight(trace.text, "compute", QUEUED)


@pytest.mark.host("emulation changes the shares of time")
@pytest.mark.alone
def test_waiting_for_a_cpu_goes_to_the_code_that_was_preempted(plain_xtrace, processes, program):
    need_perf()
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0)), program]
    processes.start(*pinned, "compute=30000")
    trace = plain_xtrace.trace("--profile=wall", FOLDED, FAST, *pinned, "compute=200", "sleep=100")
    spent = measured(trace.stdout)["compute"]
    assert spent.queued > 50_000
    assert weight(trace.text, "main", "compute", QUEUED) > 0.8 * spent.queued
    assert weight(trace.text, "main", "compute") == pytest.approx(sum(spent), rel=0.15)


def test_waiting_for_a_disk(plain_xtrace, program):
    trace = plain_xtrace.trace("--profile=offcpu", FOLDED, FAST, program, "disk=300")
    blocked = measured(trace.stdout)["disk"].blocked
    if blocked < 50_000:
        raise Unavailable("fsync hardly waits on this file system")
    assert weight(trace.text, "flush_to_disk", "[disk]") > blocked / 2


def test_a_blocked_write_is_not_cut_short(plain_xtrace, program):
    trace = plain_xtrace.trace("--profile=wall", FOLDED, FAST, program, "fill=150")
    assert trace.status == 0, trace.stderr
    assert weight(trace.text, "fill_pipe", "write", "[pipe]") > 75_000


def test_idle_threads_are_never_woken(plain_xtrace, processes):
    target = processes.start_ready(build("known_split", "-O0"), "idle=50", "wait")
    tracing = start_sampling(plain_xtrace, target.pid, "--profile=wall", "--interval=100ms", FOLDED)

    def switches_after_a_report():
        reports = tracing.text.count("idle_worker")
        wait_until(lambda: tracing.text.count("idle_worker") > reports + 2, "reports")
        return list(map(procfs.times_blocked, procfs.threads(target.pid)))

    assert switches_after_a_report() == switches_after_a_report()
    text = tracing.detach().text
    assert weight(text, "idle_worker", "[another thread]") > 0.9 * weight(text)


@pytest.mark.parametrize(
    "kind, frames",
    [("sleep", REASONS["sleep"]), ("pipe", REASONS["pipe"]), ("lock", REASONS["lock"])],
)
def test_a_wait_that_a_stop_restarted_keeps_its_reason(
    plain_xtrace, processes, program, kind, frames
):
    target = processes.start(program, f"{kind}=60000")
    target.wait_for(lambda: procfs.state(target.pid) == "S", "the wait")
    assert plain_xtrace.run("--stack", target.pid).status == 0
    trace = plain_xtrace.trace("--profile=offcpu", FOLDED, "--duration=100ms", "-p", target.pid)
    assert weight(trace.text, "main", *frames) > 50_000, trace.text


def test_the_histogram_has_every_wait(plain_xtrace, program):
    need_perf()
    trace = plain_xtrace.json("--profile=offcpu", "--histogram", program, "sleep=3", "rounds=40")
    bands = trace.records("pauses")[0]["blocked"]
    assert 40 <= sum(band["count"] for band in bands if band["to_ns"] > 3e6) <= 45


def test_the_text_report(plain_xtrace, program):
    need_perf()
    trace = plain_xtrace.trace("--profile=wall", "--histogram", program, "sleep=100")
    assert re.search(
        r"(?s)^Wall-clock time: .* nap\n.*\[sleep\]\n.*By reason\n.*Each wait", trace.text
    )


def test_io_is_exact(xtrace):
    trace = xtrace.json("--profile=io", *dd(6000))
    for name, direction in ("read", "read"), ("write", "written"):
        row = max(trace.records("profile", kind="syscall", name=name), key=lambda r: r["calls"])
        assert (row["calls"], row["bytes"], row[direction]) == (3000, 3000 * 64, 3000 * 64)


def test_io_by_stack(xtrace, program):
    trace = xtrace.trace("--profile=io", "-e", "write", FOLDED, program, "fill=1", "rounds=3")
    assert weight(trace.text, "main", "run_round", "fill_pipe", "write") == 3 << 18
    assert weight(trace.text, "read") == 0


def test_io_counts_the_bytes_of_batched_messages(xtrace):
    for flags in [], ["-m32"]:
        trace = xtrace.trace("--profile=io", FOLDED, build("message_batches", *flags))
        assert (
            weight(trace.text, "main", "sendmmsg") == weight(trace.text, "main", "recvmmsg") == 30
        )


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--profile=heap", "offcpu"),
        ("--profile --rate=0", "--rate"),
        ("--rate=99", "--rate needs"),
        ("--profile=io --rate=99", "--rate needs"),
        ("--profile -e read", "no selector"),
        ("--profile --histogram", "offcpu"),
        ("--profile=wall --histogram --format=svg", "text or json"),
        ("--profile=io -l malloc", "read or write"),
        ("--explain --top=3", "takes no"),
        ("--explain --format=folded", "cannot be written"),
    ],
)
def test_usage_errors(plain_xtrace, options, cause):
    result = plain_xtrace.run(*options.split(), "true")
    assert result.status == 2 and cause in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name, loop", [("redis", "aeMain"), ("mariadb", "do_command")])
def test_a_server_under_load(processes, name, loop):
    xtrace = Xtrace(processes)
    with SERVERS[name]() as server, Load(server) as load:
        attach = ["--duration=1.5s", "-p", server.process.pid]
        for kind in "cpu", "wall", "io":
            load.check()
            trace = xtrace.trace(f"--profile={kind}", FOLDED, *[FAST] * (kind != "io"), *attach)
            assert trace.status == 0 and weight(trace.text, loop) > 0
            assert weight(trace.text, "[truncated]") < 0.02 * weight(trace.text), trace.text
            assert not re.search(
                r"pthread_cond_\w*wait;(?!.*mutex).*abstimed.*\[lock\]", trace.text
            )
            assert kind != "wall" or weight(trace.text, loop, "[network]") > 0
        (explanation,) = xtrace.json("--explain", *attach).records("explanation")
        assert explanation["awaiting_work_ns"] > 0 and explanation["shares"], explanation
        assert explanation["idle_threads"] > 0
        load.check()


@pytest.mark.slow
@pytest.mark.parametrize("with_perf", [True, False], ids=["perf", "ptrace"])
@pytest.mark.parametrize("hazard", [h for h in HAZARDS if h.can_run], ids=lambda h: h.name)
def test_a_sampled_program_is_unharmed(processes, hazard, with_perf):
    prefix = [] if with_perf else [build("without_perf")]
    options = ["-f", "--profile=wall", "--rate=5000", FOLDED, "-o", "folded"]
    untraced = processes.run(*hazard.command(), input="+")
    result = processes.run(*prefix, XTRACE, *options, *hazard.command(), input="+", timeout=TIMEOUT)
    assert (result.status, result.stdout) == (hazard.status, untraced.stdout), result.stderr
    assert weight((processes.folder / "folded").read_text()) > 0


@pytest.mark.parametrize("scene", ["short-threads", "short-processes"])
@pytest.mark.alone
def test_what_ends_within_one_period_is_sampled(plain_xtrace, scene):
    need_perf()
    stolen_before = stolen_microseconds()
    trace = plain_xtrace.trace("-f", "--profile", FOLDED, build("odd_calls"), scene)
    slack = 90_000 + stolen_microseconds() - stolen_before
    assert SAMPLED * (600_000 - slack) <= weight(trace.text, "grind") <= 600_000 + slack


@pytest.mark.host("an emulated timer cannot keep up")
@pytest.mark.alone
def test_the_switches_between_short_bursts_are_kernel_time(plain_xtrace):
    trace = plain_xtrace.trace("--profile", FOLDED, FAST, build("odd_calls"), "bursts")
    if trace.stderr:
        raise Unavailable("the kernel may not be sampled here")
    assert weight(trace.text, "[CPU, not sampled]") < 0.05 * weight(trace.text), trace.text


def test_xtrace_itself_in_a_time_namespace(processes, program):
    command = [XTRACE, "--profile", FOLDED, FAST, "-o", "folded", program, "compute=60"]
    assert processes.run(*in_time_namespace(processes), *command).status == 0
    assert weight((processes.folder / "folded").read_text(), "main", "compute") > SAMPLED * 20_000


def test_a_kind_after_a_space_is_not_run_as_the_command(plain_xtrace):
    assert plain_xtrace.trace("--profile", "wall", "true").lines[0].startswith("Wall-clock time")
    assert "alloc" in plain_xtrace.run("--profile", "--", "alloc", "true").stderr

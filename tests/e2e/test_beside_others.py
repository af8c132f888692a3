"""A profile or --stats leaves ptrace to other tools, and stays right beside xtrace's own probes."""

import os
import shutil
import signal
import tempfile

import pytest
from harness import procfs
from harness.kernel_events import MOUNT, in_private_mounts, start_watching
from harness.paths import XTRACE
from harness.perf import need_perf
from harness.processes import NOBODY, wait_until
from harness.profiles import start_sampling, weight
from harness.programs import build
from harness.troubles import start_trouble

FOLDED = "--format=folded"


@pytest.mark.parametrize(
    "kind, language, function",
    [("cpu", "c", "checksum"), ("wall", "c", "checksum"), ("cpu", "python", "export_orders")],
)
def test_another_xtrace_can_attach_meanwhile(plain_xtrace, processes, kind, language, function):
    need_perf()
    target = start_trouble(processes, language, "compute")
    tracing = start_sampling(
        plain_xtrace, target.pid, f"--profile={kind}", "--interval=100ms", FOLDED
    )
    tracing.wait_for_trace(function)
    stacks = plain_xtrace.run("--stack", target.pid)
    assert stacks.status == 0 and function in stacks.stdout
    second = plain_xtrace.attach(target.pid, "-e", "getppid")
    assert second.detach().status == tracing.detach().status == 0


def test_counters_are_exact_beside_a_tracer(plain_xtrace, processes):
    in_private_mounts(MOUNT)
    target = processes.start_ready(build("last_moments"), "messages")
    wait_until(lambda: procfs.state(target.pid) == "S", "the program to block")
    counting = start_watching(plain_xtrace, "--stats", "-p", target.pid)
    assert plain_xtrace.run("--stack", target.pid).status == 0
    target.send()
    [stats] = counting.wait().records("stats")
    assert (stats["msgsnd"], stats["msgrcv"], stats["stops"]) == (200, 201, 0)
    assert stats["syscalls"] > 1200 and stats["minflt"] >= 500 and stats["rss_bytes"]


@pytest.mark.parametrize("view", ["--profile", "--stats"])
@pytest.mark.parametrize("end", ["store", "abort", "kill"])
def test_a_crash_has_its_place(plain_xtrace, processes, view, end):
    if view == "--profile" and end == "store":
        need_perf()
    else:
        in_private_mounts(MOUNT)
    target = processes.start_ready(build("last_moments"), end)
    tracing = start_watching(plain_xtrace, view, "-p", target.pid)
    target.send()
    [crash] = tracing.wait().records("crash")
    assert crash["signal"] == ("SIGABRT" if end == "abort" else "SIGSEGV")
    assert crash.get("address") == ("0x1230" if end == "store" else None)
    assert any("finish" in str(frame["function"]) for frame in crash["frames"])


def test_a_new_workers_crash_is_told_once(plain_xtrace, processes):
    in_private_mounts(MOUNT)
    target = processes.start_ready(build("last_moments"), "child")
    tracing = start_watching(plain_xtrace, "--profile", "-f", "-p", target.pid)
    target.send()
    [crash] = tracing.wait().records("crash")
    assert crash["pid"] != target.pid and crash["address"] == "0x1230"
    assert crash["frames"][0]["function"] == "finish"


def test_threads_shorter_than_a_period_are_sampled(plain_xtrace, processes):
    need_perf()
    target = start_trouble(processes, "c", "threads")
    options = "--profile", "--rate=49", "--interval=100ms", FOLDED
    tracing = plain_xtrace.start(*options, "-p", target.pid)
    tracing.process.wait_for(lambda: tracing.text.count("one_request;checksum") > 2, "samples")


def test_it_starts_beside_a_tracer_too(plain_xtrace, processes):
    need_perf()
    target = start_trouble(processes, "c", "compute")
    first = plain_xtrace.attach(target.pid, "-e", "getppid")
    plain_xtrace.start("--profile", "--interval=100ms", FOLDED, "-p", target.pid).wait_for_trace(
        "checksum"
    )
    assert first.detach().status == 0


def test_a_blocked_stack_that_needs_a_stop_gets_one(plain_xtrace, processes):
    target = processes.start_ready(build("troubles/troubles.c", "-O0"), "backend")
    tracing = plain_xtrace.start("--profile=offcpu", "--interval=100ms", FOLDED, "-p", target.pid)
    tracing.wait_for_trace("start_thread;ask_database")


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to become another user")
def test_an_ordinary_user_needs_no_ptrace_either(processes):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        nobody = dict(user=NOBODY, group=NOBODY, extra_groups=[], cwd=folder)
        program = shutil.copy(build("troubles/troubles.c"), folder)
        target = processes.start_ready(program, "compute", **nobody)
        options = ["--profile", "--interval=100ms", FOLDED, "-p", target.pid]
        profiler = processes.start(shutil.copy(XTRACE, folder), *options, **nobody)
        profiler.wait_for(lambda: "compute;checksum" in profiler.stderr, "a sample")
        assert not procfs.tracer(target.pid) or "not available" in profiler.stderr


def test_a_death_is_told_all_the_same(plain_xtrace, processes):
    target = start_trouble(processes, "c", "idle")
    tracing = start_sampling(plain_xtrace, target.pid, "--profile", "--format=json")
    target.signal(signal.SIGKILL)
    assert tracing.wait().records("crash")[0]["signal"] == "SIGKILL"


@pytest.mark.host("emulation changes the shares of time")
def test_samples_stay_whole_among_probes(xtrace, tmp_path):
    need_perf()
    xtrace.run(
        "-c",
        "--profile",
        "--rate=999",
        "-o",
        "calls",
        "-o",
        "p.folded",
        build("shop"),
        "import",
        150 if xtrace.engine == "ptrace" else 2500,
    )
    folded = (tmp_path / "p.folded").read_text()
    assert weight(folded, "[xtrace's probes]") or weight(folded, "[kernel CPU]"), folded
    assert weight(folded, "[truncated]") + weight(folded, "[unknown]") < 0.05 * weight(
        folded
    ), folded

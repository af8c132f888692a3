"""A profile leaves ptrace to other tools, and stays right beside xtrace's own probes."""

import os
import shutil
import signal
import tempfile

import pytest
from harness import procfs
from harness.paths import XTRACE
from harness.perf import need_perf
from harness.processes import NOBODY
from harness.profiles import start_sampling, weight
from harness.programs import build
from harness.troubles import start_trouble

FOLDED = "--format=folded"


@pytest.mark.parametrize("kind", ["cpu", "wall"])
def test_another_xtrace_can_attach_meanwhile(plain_xtrace, processes, kind):
    need_perf()
    target = start_trouble(processes, "c", "compute")
    tracing = start_sampling(
        plain_xtrace, target.pid, f"--profile={kind}", "--interval=100ms", FOLDED
    )
    tracing.wait_for_trace("compute;checksum")
    assert not procfs.tracer(target.pid)
    stacks = plain_xtrace.run("--stack", target.pid)
    assert stacks.status == 0 and "checksum" in stacks.stdout
    assert tracing.detach().status == 0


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

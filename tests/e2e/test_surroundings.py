"""Kernel workers, filters and namespaces, about which xtrace must not guess."""

import os
import time
from pathlib import Path

import hazards
import pytest
from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.programs import build
from harness.xtrace import JSON, Tracing

CALLS = 300


def start_under(xtrace, wrapper, *arguments):
    path = xtrace.processes.new_path("trace")
    command = xtrace.command("-o", path, JSON, *arguments)
    return Tracing(xtrace.processes.start(*wrapper, *command), path)


def attach_under(xtrace, kind, target):
    """Returns once the target is armed, and back in its read."""
    target.wait_for(lambda: procfs.state(target.pid) == "S", "its read")
    before = procfs.times_blocked(target.pid)
    tracing = start_under(xtrace, [build("surroundings"), kind], "-c", "-p", target.pid)
    tracing.process.wait_for(
        lambda: procfs.times_blocked(target.pid) > before and procfs.state(target.pid) == "S",
        "the attach",
    )
    return tracing


def run_round(target, tracing):
    target.send()
    target.wait_for_output("done\n")
    return tracing.detach()


def test_a_kernel_worker_is_left_alone(xtrace, processes):
    target = processes.start_ready(build("surroundings"), "kernel-worker")
    workers = procfs.threads(target.pid)[1:]
    if not workers:
        pytest.skip("io_uring is missing or forbidden")
    before = footprint(target.pid, busy=True)
    tracing = attach_under(xtrace, "none", target)
    assert not any(map(procfs.tracer, workers))
    assert run_round(target, tracing).counts("libcall")["getppid"] == CALLS
    wait_for_footprint(target.pid, before, busy=True)
    assert target.wait().status == 0


def test_as_many_filters_are_not_the_same_filters(xtrace, processes):
    target = processes.start_ready(build("surroundings"), "deadly-filter")
    trace = run_round(target, attach_under(xtrace, "harmless-filter", target))
    assert trace.counts("syscall")["getppid"] == CALLS
    assert target.wait().status == 0


def test_a_filter_that_xtrace_shares_may_kill(xtrace):
    program = build("surroundings")
    trace = start_under(xtrace, [program, "deadly-filter"], "-c", program, "none").wait()
    assert trace.status == 0, trace.stderr
    assert trace.counts("libcall")["getppid"] == CALLS


@pytest.mark.parametrize("kind, libcalls", [("deadly-filter", CALLS), ("no-madvise", 0)])
def test_a_filter_is_read_as_it_is_installed(plain_xtrace, kind, libcalls):
    """With a filter of its own, not even root's xtrace may ask the kernel for another's."""
    program = build("surroundings")
    wrapper = [program, "harmless-filter"]
    trace = start_under(plain_xtrace, wrapper, "-c", program, kind, program, "none").wait()
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == CALLS
    assert trace.counts("libcall")["getppid"] == libcalls


def test_a_sharer_is_found_without_kcmp(xtrace, processes):
    target = processes.start_ready(build("surroundings"), "sharer")
    tracing = attach_under(xtrace, "no-kcmp", target)
    assert sorted(bool(procfs.tracer(pid)) for pid in procfs.children(target.pid)) == [False, True]
    assert run_round(target, tracing).counts("libcall")["getppid"] == CALLS
    assert target.wait().status == 0


def test_code_is_patched_and_restored_where_procfs_may_not_write(xtrace, processes):
    """As under proc_mem.force_override=never."""
    target = processes.start_ready(build("surroundings"), "none")
    before = footprint(target.pid, busy=True)
    trace = run_round(target, attach_under(xtrace, "no-forced-writes", target))
    assert trace.counts("libcall")["getppid"] == CALLS
    wait_for_footprint(target.pid, before, busy=True)
    assert target.wait().status == 0


@pytest.fixture
def new_pid_namespace(processes):
    command = ["unshare", "--pid", "--fork", "--kill-child"]
    if processes.run(*command, "true").status != 0:
        pytest.skip("only root can make a pid namespace")
    return command


def test_the_procfs_of_another_pid_namespace_is_replaced(plain_xtrace, new_pid_namespace):
    mounts = Path("/proc/self/mountinfo").read_text()
    trace = start_under(plain_xtrace, new_pid_namespace, "-c", build("surroundings"), "none").wait()
    assert trace.status == 0, trace.stderr
    assert trace.counts("libcall")["getppid"] == CALLS
    assert Path("/proc/self/mountinfo").read_text().count(" - proc ") == mounts.count(" - proc ")


def test_the_first_process_of_a_namespace_dies_of_its_crash(xtrace, processes, new_pid_namespace):
    command = [*new_pid_namespace, build("hazards/sudden_end"), "crash"]
    trace = xtrace.json("-f", "-c", *command)
    assert trace.status == processes.run(*command).status != 0
    assert any("as process 1" in notice for notice in trace.notices)


def test_or_else_refused(plain_xtrace, processes, new_pid_namespace):
    powerless = ["setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin"]
    result = processes.run(*new_pid_namespace, *powerless, *plain_xtrace.command("echo", "ran"))
    assert (result.status, result.stdout) == (1, "")
    assert "another pid namespace" in result.stderr


@pytest.fixture(params=["cgroup2", "cgroup"])
def freezer(request, processes, tmp_path):
    """Gives a function that freezes or thaws a process."""
    is_old = request.param == "cgroup"
    root = tmp_path / "cgroups"
    root.mkdir()
    mount = ["mount", "-t", request.param, *["-o", "freezer"] * is_old, "none", root]
    if processes.run(*mount).status != 0:
        pytest.skip(f"this kernel has no freezer for {request.param}")
    group = root / "frozen"
    group.mkdir(exist_ok=True)

    def set_frozen(target, frozen):
        (group / "cgroup.procs").write_text(str(target.pid))
        if is_old:
            switch = state = group / "freezer.state"
            order = shown = "FROZEN" if frozen else "THAWED"
        else:
            switch, state = group / "cgroup.freeze", group / "cgroup.events"
            order, shown = str(int(frozen)), f"frozen {int(frozen)}"
        switch.write_text(order)
        target.wait_for(lambda: shown in state.read_text(), shown)

    yield set_frozen
    (group / ("freezer.state" if is_old else "cgroup.freeze")).write_text(
        "THAWED" if is_old else "0"
    )
    processes.run("umount", root)


@pytest.mark.guest
def test_a_visit_to_a_frozen_process(plain_xtrace, processes, freezer):
    target = processes.start_ready(build("surroundings"), "none")
    before = footprint(target.pid, busy=True)
    freezer(target, True)
    for view in ["--stack"], ["-c", "--duration", "10ms"]:
        assert plain_xtrace.run(*view, "-p", target.pid).status == 0
    freezer(target, False)
    wait_for_footprint(target.pid, before, busy=True)
    assert target.wait().status == 0


@pytest.mark.guest
def test_a_process_is_armed_once_it_is_thawed(plain_xtrace, processes, freezer):
    target = processes.start_ready(build("surroundings"), "none")
    freezer(target, True)
    tracing = plain_xtrace.start(JSON, "-c", "-p", target.pid)
    tracing.process.wait_for(lambda: procfs.tracer(target.pid), "the attach")
    time.sleep(1)  # nothing shows that xtrace has given up on arming it for now
    freezer(target, False)
    assert run_round(target, tracing).counts("libcall")["getppid"] == CALLS
    assert target.wait().status == 0


@pytest.mark.guest
def test_a_detach_from_a_frozen_process(plain_xtrace, processes, freezer):
    target = processes.start_ready(build("hazards/plain"))
    tracing = plain_xtrace.attach(target.pid, JSON, "-c")
    hazards.run_round(target)
    freezer(target, True)
    trace = tracing.detach()
    assert trace.status == 0 and any("stays in it" in notice for notice in trace.notices)
    freezer(target, False)
    hazards.run_round(target)
    assert target.wait().status == 0


@pytest.mark.guest
@pytest.mark.parametrize("freezer", ["cgroup2"], indirect=True)
def test_a_freeze_in_the_middle_of_an_attach(plain_xtrace, processes, freezer, tmp_path):
    target = processes.start_ready(*hazards.Hazard("tracer_signals", "handled").command())
    hazards.run_round(target)
    freezer(target, False)
    switch = tmp_path / "cgroups/frozen/cgroup.freeze"
    library = build("die_after", "-shared", "-fPIC")
    freezes = 0
    for step in range(15, 200, 23):
        cue = {"LD_PRELOAD": str(library), "DIE_AFTER": str(step), "FREEZE_BY": str(switch)}
        options = ["-c", "--duration=10ms", "-p", target.pid]
        assert plain_xtrace.run(*options, env=os.environ | cue).status == 0, step
        freezes += int(switch.read_text())
        freezer(target, False)
        hazards.run_round(target)
    assert freezes > 3
    assert target.wait().status == 0

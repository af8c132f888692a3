"""A target runs on correctly if xtrace's engine is killed, and a later xtrace clears up."""

import os
import random
import signal

import pytest
from harness import procfs
from harness.footprint import footprint
from harness.machine import only_on
from harness.processes import wait_until
from harness.programs import build
from hazards import Hazard, run_round

HABITS = [
    pytest.param(
        "blocked toggles", marks=[pytest.mark.arch("ptrace"), pytest.mark.old_kernel("ptrace")]
    ),
    pytest.param("handlers timer patched", marks=pytest.mark.arch("agent")),
    pytest.param("blocked threads", marks=pytest.mark.arch("auto")),
    "forks toggles",
]
KILLS = 8


def start(processes, habits, *flags):
    return processes.start_ready(build("habits", "-fno-builtin", *flags), *habits.split())


def check_that_it_works(target):
    answers = target.stdout.count("fine\n")
    target.send("+")
    target.wait_for(lambda: target.stdout.count("fine\n") > answers, "an answer")


def trace_until_step(xtrace, target, step):
    """Returns whether the engine got that far, and so was killed."""
    killer = build("die_after", "-shared", "-fPIC")
    environment = os.environ | {"LD_PRELOAD": str(killer), "DIE_AFTER": str(step)}
    trace = xtrace.trace("-c", "-f", "--duration=50ms", "-p", target.pid, env=environment)
    return "Killed" in trace.stderr


def kill_at_random_steps(xtrace, target, seed):
    chance = random.Random(seed)
    kills = 0
    for _ in range(KILLS):
        kills += trace_until_step(xtrace, target, round(2 ** chance.uniform(5, 10)))
        check_that_it_works(target)
    assert kills, "xtrace always ended before the step at which it was to die"
    assert target.wait().status == 0


@pytest.mark.parametrize("habits", HABITS)
def test_killed_at_random_steps(xtrace, processes, engine, habits):
    kill_at_random_steps(xtrace, start(processes, habits), f"{engine} {habits}")


@pytest.mark.parametrize("habits", ["blocked toggles", "handlers timer"])
def test_a_32_bit_target(plain_xtrace, processes, habits):
    kill_at_random_steps(plain_xtrace, start(processes, habits, "-m32"), habits)


@only_on("x86_64", "syscall user dispatch")
def test_a_trap_that_is_delivered_late_still_finds_the_standby(plain_xtrace, processes):
    killer = build("die_after", "-shared", "-fPIC")
    target = start(processes, "starved")
    for step in range(1, 5):
        cue = {"LD_PRELOAD": str(killer), "DIE_AFTER": str(step), "ONLY_DISPATCHED": "1"}
        trace = plain_xtrace.trace("--engine=ptrace", "-c", "-p", target.pid, env=os.environ | cue)
        assert "Killed" in trace.stderr
        check_that_it_works(target)


@only_on("x86_64", "syscall user dispatch")
def test_a_thread_that_is_lent_on_its_way_to_a_new_detour(plain_xtrace, processes):
    killer = build("die_after", "-shared", "-fPIC")
    cue = {"LD_PRELOAD": str(killer), "DIE_AFTER": "1", "ONLY_DISPATCHED": "1"}
    target = processes.start_ready(build("late_twin", "-fno-builtin"))
    tracing = plain_xtrace.attach([target.pid, *procfs.children(target.pid)], env=os.environ | cue)
    target.send()
    assert "Killed" in tracing.wait().stderr
    assert target.wait().status == 0


def lasting_facts(target):
    """The mask changes with each handler and new thread, and the program checks it itself."""
    return {fact for fact in footprint(target.pid, busy=True) if "SigBlk" not in fact}


def kill_engine(xtrace, target):
    tracing = xtrace.start("-c", "-p", target.pid)
    wait_until(lambda: procfs.tracer(target.pid), "the attach")
    for _ in range(3):
        check_that_it_works(target)
    os.kill(procfs.tracer(target.pid), signal.SIGKILL)
    tracing.wait()


@pytest.mark.parametrize("habits", ["blocked threads", "handlers timer"])
def test_a_later_xtrace_clears_what_was_left(plain_xtrace, processes, habits):
    target = start(processes, habits)
    check_that_it_works(target)
    before = lasting_facts(target)
    kill_engine(plain_xtrace, target)
    check_that_it_works(target)
    assert lasting_facts(target) != before

    tracing = plain_xtrace.start("--format=json", "-c", "-p", target.pid)
    wait_until(lambda: procfs.tracer(target.pid), "the attach")
    for _ in range(3):
        check_that_it_works(target)
    trace = tracing.detach()
    assert trace.counts("libcall")["qsort"] > 0 and not trace.notices
    check_that_it_works(target)
    assert lasting_facts(target) == before


@pytest.mark.parametrize(
    "hazard", [Hazard("seccomp"), Hazard("restricted", "address-space")], ids=lambda h: h.name
)
def test_a_target_that_could_not_restore_itself_is_not_changed(plain_xtrace, processes, hazard):
    target = processes.start_ready(*hazard.command())
    run_round(target)
    tracing = plain_xtrace.attach(target.pid, "-c")
    run_round(target)
    os.kill(procfs.tracer(target.pid), signal.SIGKILL)
    tracing.wait()
    run_round(target)
    assert target.wait().status == 0


@only_on("x86_64", "the program's assembly")
def test_a_borrowed_thread_is_taken_out_of_its_rseq_section(plain_xtrace, processes):
    target = processes.start_ready(build("rseq_counter"))
    target.send("+")
    target.wait_for(lambda: "counting" in target.stdout or "no rseq" in target.stdout, "the start")
    if "no rseq" in target.stdout:
        pytest.skip("this C library or kernel has no restartable sequences")
    for _ in range(6):
        assert plain_xtrace.trace("--duration=10ms", "-p", target.pid).status == 0
    assert target.wait().stdout.endswith("\n0 updates lost\n")


@pytest.mark.parametrize("follows", [[], ["-f"]])
def test_children_whose_memory_is_out_of_reach(xtrace, processes, follows):
    if os.geteuid() != 0:
        pytest.skip("only root can give up root")
    confined = ["setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace"]
    command = xtrace.command(*follows, "-o", os.devnull, build("awkward_children"), "drop")
    result = processes.run(*confined, *command)
    assert result.status == 0, result.stderr


def test_a_vfork_child_whose_setuid_program_fails(xtrace, processes, tmp_path):
    if os.geteuid() == 0:
        pytest.skip("root's xtrace need not let such a child go")
    broken = tmp_path / "broken"
    broken.write_text("not a program\n")
    broken.chmod(0o4700)
    trace = xtrace.json("-c", build("awkward_children"), "exec", broken)
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == 200


def test_nothing_meant_for_the_old_program_reaches_the_new(xtrace, processes):
    programs = build("exec_into_zeros"), build("exec_into_zeros", "-static-pie")
    command = xtrace.command("-c", "-o", os.devnull, *programs)
    result = processes.run("setarch", "--addr-no-randomize", *command)
    assert (result.status, result.stderr) == (0, "")


def test_children_of_a_parent_that_is_killed_in_mid_fork(xtrace):
    trace = xtrace.trace("-f", "-c", build("awkward_children", "-fno-builtin"), "orphans")
    assert trace.status == 0, trace.stderr

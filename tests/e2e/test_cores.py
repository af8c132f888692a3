"""--stack --core."""

import random
import shutil
import signal
from pathlib import Path

import pytest
from harness.cores import allow_cores, dump_core, need_cores
from harness.paths import Unavailable
from harness.programs import build
from harness.troubles import start_trouble, trouble_command


def crash(processes, *flags):
    """Returns the program, in the test's own folder, and its core."""
    program = Path(shutil.copy(build("odd_calls", *flags), processes.folder / "program"))
    return program, dump_core(processes, program, "crash")


def gcore(processes, target):
    if not shutil.which("gcore"):
        raise Unavailable("gcore is not installed")
    quiet = ["-batch", "-nx", "--readnever", "-iex", "set auto-load off"]
    result = processes.run("gdb", *quiet, "-p", target.pid, "-ex", "gcore dumped", timeout=120)
    assert result.status == 0, result
    return processes.folder / "dumped"


def functions(record):
    return [frame["function"] for frame in record["frames"]]


@pytest.mark.parametrize(
    "flags", [pytest.param([], marks=pytest.mark.arch), ["-m32"], ["-static"]], ids=" ".join
)
def test_the_kernels_core_leads_with_the_crash(plain_xtrace, processes, flags):
    _, core = crash(processes, *flags)
    trace = plain_xtrace.json("--stack", "--core", core)
    [death] = trace.records("crash")
    assert (death["signal"], death["address"], functions(death)[0]) == (
        "SIGSEGV",
        "0x1230",
        "crash",
    )
    [leader] = trace.records("stack", tid=death["pid"])
    assert "main" in functions(leader) and (trace.status, trace.notices) == (0, [])


def test_files_that_have_moved(plain_xtrace, processes, tmp_path):
    program, core = crash(processes, "-static")
    moved = tmp_path / "root" / program.relative_to("/")
    moved.parent.mkdir(parents=True)
    program.rename(moved)
    assert "is missing" in plain_xtrace.json("--stack", "--core", core).notices[0]
    for option in ["--exe", moved], ["--sysroot", tmp_path / "root"]:
        [death] = plain_xtrace.json("--stack", "--core", core, *option).records("crash")
        assert functions(death)[0] == "crash"


def test_the_wrong_executable_is_never_believed(plain_xtrace, processes):
    program, core = crash(processes)
    other = build("odd_calls", "-O1")
    result = plain_xtrace.run("--stack", "--core", core, "--exe", other)
    assert result.status == 1 and "is the wrong executable" in result.stderr
    shutil.copy(other, program)
    trace = plain_xtrace.json("--stack", "--core", core)
    assert "does not match" in trace.notices[0]
    assert "crash" not in functions(trace.records("crash")[0])


def test_a_truncated_or_damaged_core(plain_xtrace, processes):
    program, core = crash(processes, "-static")
    whole = core.read_bytes()
    for size, status in (20, 1), (300, 1), (len(whole) // 2, 0):
        core.write_bytes(whole[:size])
        result = plain_xtrace.run("--stack", "--core", core)
        assert result.status == status and "is truncated" in result.stderr
    assert "not a core file" in plain_xtrace.run("--stack", "--core", program).stderr
    draw = random.Random(1)
    for _ in range(12):
        damaged = bytearray(whole[: 1 << 20])
        for _ in range(40):
            damaged[draw.randrange(20, 4096)] = draw.choice([0, 1, 0x7F, 0xFF])
        core.write_bytes(damaged)
        assert plain_xtrace.run("--stack", "--core", core).status in (0, 1)


@pytest.mark.host("the guest has no gdb")
@pytest.mark.slow
@pytest.mark.parametrize(
    "language, kind, function",
    [
        ("c", "stack", "deposit"),
        ("python", "stack", "deposit"),
        ("go", "goroutine", "main.deposit"),
    ],
)
def test_gcore_gives_what_the_live_process_does(plain_xtrace, processes, language, kind, function):
    target = start_trouble(processes, language, "deadlock")

    def deadlocked(*arguments):
        trace = plain_xtrace.json("--stack", *arguments)
        assert not trace.records("crash")
        return [
            (each["frames"], each.get("waits_for"))
            for each in trace.records(kind)
            if function in functions(each)
            and not any("arrier" in str(f) or "WaitGroup" in str(f) for f in functions(each))
        ]

    live = target.wait_for(lambda: deadlocked(target.pid), "the deadlock")
    assert deadlocked("--core", gcore(processes, target)) == live


@pytest.mark.host("the guest has no runtimes")
@pytest.mark.slow
@pytest.mark.parametrize(
    "language, fault, function",
    [("java", "deadlock", "Troubles.transfer"), ("node", "stuck", "hang")],
)
def test_the_kernels_core_of_a_virtual_machine(plain_xtrace, processes, language, fault, function):
    need_cores()
    target = processes.start_ready(*trouble_command(language, fault), preexec_fn=allow_cores)

    def its_frames(*arguments):
        stacks = plain_xtrace.json("--stack", *arguments).records("stack")
        return [
            [frame for frame in stack["frames"] if "language" in frame]
            for stack in sorted(stacks, key=lambda stack: stack["tid"])
            if function in functions(stack) and not any("Latch" in str(f) for f in functions(stack))
        ]

    def when_stuck():
        stacks = its_frames(target.pid)
        return len(stacks) == (2 if language == "java" else 1) and stacks

    live = target.wait_for(when_stuck, "the threads to block")
    target.signal(signal.SIGABRT)
    target.wait()
    assert its_frames("--core", next(processes.folder.glob("core*"))) == live

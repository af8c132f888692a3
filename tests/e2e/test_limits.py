"""Crowds of threads and children, and targets that xtrace must neither trust nor empower."""

import os
import resource
import shutil
import signal
import struct
import tempfile
from pathlib import Path

import pytest
from harness.footprint import footprint, wait_for_footprint
from harness.machine import only_on
from harness.paths import XTRACE
from harness.processes import NOBODY, TIMEOUT
from harness.programs import build
from harness.xtrace import JSON


def check_crowd(xtrace, kind, count):
    trace = xtrace.json("-f", "-c", build("hazards/crowd"), kind, count, timeout=20 * TIMEOUT)
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == trace.counts("libcall")["getppid"] == count


@pytest.mark.parametrize(
    "kind, count",
    [("threads", 100), ("children", 50), pytest.param("threads", 2000, marks=pytest.mark.slow)],
)
def test_a_crowd(xtrace, kind, count):
    check_crowd(xtrace, kind, count)


@pytest.mark.slow
def test_ten_thousand_children(plain_xtrace):
    check_crowd(plain_xtrace, "children", 10_000)


def test_attaching_to_a_crowd(xtrace, processes):
    target = processes.start(build("hazards/crowd"), "threads", 200)
    target.send()
    target.wait_for_output("all started\n")
    before = footprint(target.pid, busy=True)
    assert xtrace.attach(target.pid, "-c").detach().status == 0
    wait_for_footprint(target.pid, before, busy=True)
    assert target.wait().status == 0


def test_a_crowd_when_xtrace_is_short_of_descriptors(xtrace):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))

    trace = xtrace.json("-f", "-c", build("hazards/crowd"), "threads", 100, preexec_fn=limit)
    assert trace.status == 0, trace.stderr
    assert trace.counts("libcall")["getppid"] == 100


@pytest.mark.parametrize("moment", ["clone", "exec"])
def test_processes_killed_at_awkward_moments(xtrace, moment):
    trace = xtrace.json("-f", "-c", build("hazards/killed"), moment, timeout=4 * TIMEOUT)
    assert (trace.status, trace.stdout) == (0, "ready\nall killed\ndone\n"), trace.stderr


def test_code_remapped_while_another_thread_forks(xtrace):
    trace = xtrace.json("-c", build("hazards/remapped_code"), timeout=4 * TIMEOUT)
    assert trace.status == 0, trace.stderr
    assert any("changed a mapping of its code" in notice for notice in trace.notices)


@pytest.mark.parametrize("byte", [0x01, 0x7F, 0xFF])
@pytest.mark.parametrize("view", [["-c"], []], ids=["summary", "live"])
def test_a_target_that_overwrites_the_shared_memory(plain_xtrace, processes, byte, view):
    target = processes.start_ready(build("hazards/scribbler"), byte)
    tracing = plain_xtrace.attach(target.pid, "--engine=agent", JSON, *view)
    target.wait()
    trace = tracing.wait()
    assert "\n0 scribbled" not in target.stdout
    assert trace.status in (0, 1), trace.stderr
    assert any("corrupt" in notice for notice in trace.notices), trace.notices


@pytest.fixture
def setuid_id():
    """A folder that anyone may enter, with xtrace and a copy of id that is setuid to daemon."""
    if os.geteuid() != 0:
        pytest.skip("only root can make a setuid program of another user")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        shutil.copy(XTRACE, folder)
        program = Path(shutil.copy("/usr/bin/id", folder))
        os.chown(program, 1, 1)
        program.chmod(0o4755)
        yield program


def test_a_setuid_program_gains_nothing_under_an_ordinary_user(engine, processes, setuid_id):
    as_nobody = dict(user=NOBODY, group=NOBODY, extra_groups=[], cwd="/")
    assert processes.run(setuid_id, "-u", **as_nobody).stdout == "1\n"
    command = [setuid_id.with_name("xtrace"), f"--engine={engine}", "-c", setuid_id, "-u"]
    result = processes.run(*command, **as_nobody)
    assert (result.status, result.stdout) == (0, f"{NOBODY}\n")


def test_a_setuid_program_works_under_root(xtrace, setuid_id):
    trace = xtrace.json("-c", setuid_id, "-u")
    assert (trace.status, trace.stdout) == (0, "1\n")
    assert trace.counts("libcall")["geteuid"] == 1


@only_on("x86_64", "%gs")
def test_a_death_in_the_agent_is_owned_up_to(plain_xtrace, processes):
    target = processes.start_ready(build("hazards/own_segment"), "vandalize")
    tracing = plain_xtrace.attach(target.pid, "--engine=agent", JSON, "-c")
    assert target.wait().status == -signal.SIGSEGV
    trace = tracing.wait()
    assert trace.status == 1
    assert any("in xtrace's code" in notice for notice in trace.notices), trace.notices


@only_on("aarch64", "32-bit Arm code")
def test_a_program_with_no_port_is_let_go(xtrace, processes, tmp_path):
    code = struct.pack("<3I", 0xE3A00007, 0xE3A07001, 0xEF000000)  # exit(7)
    base, headers, arm, eabi = 0x10000, 52 + 32, 40, 0x5000000
    fields = 2, arm, 1, base + headers, 52, 0, eabi, 52, 32, 1, 0, 0, 0
    size = headers + len(code)
    program = tmp_path / "arm32"
    program.write_bytes(
        struct.pack("<16s2H5I6H", b"\x7fELF\1\1\1", *fields)
        + struct.pack("<8I", 1, 0, base, base, size, size, 5, 0x10000)
        + code
    )
    program.chmod(0o755)
    if processes.run("env", program).status != 7:
        pytest.skip("this machine runs no 32-bit code")
    trace = xtrace.json("-c", program)
    assert trace.status == 7, trace.stderr
    assert any("no port" in notice for notice in trace.notices), trace.notices

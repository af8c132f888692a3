"""The address space is the program's, and so is its right to have another tracer."""

import os
import resource
import shutil
from pathlib import Path

import pytest
from harness.machine import only_on
from harness.programs import build
from harness.xtrace import JSON

CALLS = 600


def own_memory():
    return build("own_memory", "-fPIE", "-pie", "-fno-builtin", "-lm")


@pytest.mark.parametrize(
    "way",
    ["fixed", pytest.param("confined", marks=pytest.mark.arch("agent"))]
    + "noreplace hint mremap grow shmat shmat-over".split(),
)
def test_taking_a_free_address(xtrace, way):
    trace = xtrace.json("-c", own_memory(), way)
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == trace.counts("libcall")["getppid"] == CALLS


@pytest.mark.arch
@pytest.mark.old_kernel
@pytest.mark.parametrize("view", [["-c"], ["-e", "getppid"]], ids=["calls", "syscalls"])
def test_a_call_that_must_wait_under_a_containers_filter(plain_xtrace, processes, view):
    """That is the mmap, or the clone that the agent must come before."""
    program = [own_memory(), "fixed"] if view == ["-c"] else [build("lowest_descriptor")]
    command = plain_xtrace.command(*view, "-o", os.devnull, *program)
    result = processes.run(build("as_in_container"), *command)
    assert (result.status, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "call",
    ["mlock", "mincore", pytest.param("madvise", marks=pytest.mark.arch("agent")), "mprotect"],
)
def test_using_each_mapping_that_is_listed(xtrace, call):
    trace = xtrace.json("-c", own_memory(), f"listed-{call}")
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == trace.counts("libcall")["getppid"] == CALLS


def test_a_leased_file_that_is_mapped_as_code(plain_xtrace, processes, tmp_path):
    if processes.run(own_memory(), "leased", cwd=tmp_path).status == 77:
        pytest.skip("this file system has no leases")
    trace = plain_xtrace.json("-c", own_memory(), "leased", cwd=tmp_path)
    assert trace.status == 0, trace.stderr


@pytest.mark.parametrize("way", ["mincore", "madvise"])
def test_looking_for_a_hole(xtrace, way):
    trace = xtrace.json("-c", own_memory(), way)
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == CALLS


@pytest.mark.parametrize("view", [["-c"], ["-c", "-e", "getppid"]], ids=["all", "unselected"])
def test_filling_the_address_space_to_its_limit(xtrace, processes, view):
    trace = xtrace.json(*view, own_memory(), "limit")
    assert (trace.status, trace.stdout) == (0, processes.run(own_memory(), "limit").stdout)
    assert trace.counts("syscall")["getppid"] == CALLS


@pytest.mark.parametrize("way", ["brk", "mprotect", "shmat", "stack"])
def test_other_ways_to_reach_the_limit(xtrace, processes, way):
    command = [own_memory(), f"limit-{way}"]
    trace = xtrace.json("-c", *command)
    assert (trace.status, trace.stdout) == (0, processes.run(*command).stdout)
    assert trace.counts("syscall")["getppid"] == CALLS


def test_locking_everything_with_no_limit(plain_xtrace):
    if os.geteuid() != 0:
        pytest.skip("only root can lock without a limit")
    trace = plain_xtrace.json("-c", own_memory(), "mlockall-early")
    assert trace.status == 0, trace.stderr
    assert trace.counts("libcall")["getppid"] == CALLS


@pytest.mark.parametrize(
    "way", ["filter", "trap", pytest.param("steps", marks=only_on("x86_64", "the trap flag"))]
)
def test_depending_on_where_its_instructions_run(xtrace, processes, way):
    command = [build("own_address", "-fPIE", "-pie"), way]
    trace = xtrace.json("-c", *command)
    assert (trace.status, trace.stdout) == (0, processes.run(*command).stdout)
    assert trace.counts("syscall")["getppid"] == CALLS


def test_attaching_under_a_filter_that_checks_addresses(plain_xtrace, processes):
    target = processes.start_ready(build("own_address", "-fPIE", "-pie"), "filter")
    tracing = plain_xtrace.attach(target.pid, JSON, "-c")
    assert target.wait().status == 0
    assert tracing.wait().counts("syscall")["getppid"] == CALLS / 2


def test_locking_everything_under_a_limit(xtrace, processes):
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < 4 << 20:
        pytest.skip("the limit on locked memory is too low even for the program")
    trace = xtrace.json("-c", own_memory(), "mlockall")
    assert trace.status == 0, trace.stderr
    assert trace.counts("libcall")["getppid"] == CALLS


@pytest.mark.parametrize(
    "way", [f"code-{way}" for way in "moved refilled writable shared shared-moved".split()]
)
def test_replacing_code_with_a_copy(xtrace, processes, way):
    target = processes.start_ready(own_memory(), way)
    tracing = xtrace.attach(target.pid, JSON, "-c", "-g", "cbrt@libm.so*")
    target.send()
    target.wait_for_output("replaced\n")
    trace = tracing.detach()
    assert target.wait().status == 0
    assert trace.counts("function")["cbrt"] >= CALLS / 2
    assert any("replaced its code with a copy" in notice for notice in trace.notices)


@pytest.mark.parametrize(
    "way", [pytest.param("pwrite", marks=pytest.mark.arch("agent")), "write", "writev", "kept"]
)
def test_writing_over_its_code_with_no_mprotect(xtrace, processes, way):
    target = processes.start_ready(build("self_patching"), way)
    tracing = xtrace.attach(target.pid, JSON, "-c", "-g", "answer", "-e", "getppid")
    target.send()
    target.wait_for_output("patched\n")
    trace = tracing.detach()
    assert target.wait().status == 0
    assert trace.counts("function")["answer"] == CALLS


@pytest.mark.parametrize("way", ["mmap", "mprotect", "munmap", "madvise"])
def test_making_as_many_mappings_as_it_may(plain_xtrace, processes, way):
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 1 << 17:
        pytest.skip("vm.max_map_count is too high to reach quickly")
    command = [build("many_mappings"), way]
    target = processes.start_ready(*command)
    tracing = plain_xtrace.attach(target.pid, JSON, "-c")
    assert target.wait().stdout == processes.run(*command).stdout
    assert tracing.wait().counts("syscall")["getppid"] == CALLS


@pytest.mark.arch
@pytest.mark.old_kernel
def test_new_threads_take_no_descriptor(plain_xtrace):
    trace = plain_xtrace.json("-c", build("lowest_descriptor"))
    assert (trace.status, trace.notices) == (0, []), trace.stderr


@pytest.mark.parametrize("how", ["vfork", "fork", "attach"])
@pytest.mark.parametrize("follows", [False, True], ids=["alone", "followed"])
def test_a_debugger_can_trace_its_child(xtrace, how, follows):
    trace = xtrace.json("-c", *["-f"] * follows, build("own_tracer"), how)
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == trace.counts("libcall")["getppid"] == CALLS
    assert any("needs to trace it" in notice for notice in trace.notices) == follows


@pytest.mark.host("the guest has no sanitizer's library")
@pytest.mark.parametrize("view", [["-c"], ["-f", "-e", "trace=all"]], ids=["calls", "syscalls"])
def test_leak_sanitizer_can_stop_the_program(xtrace, view):
    trace = xtrace.json(*view, build("surroundings", "-fsanitize=address"), "none")
    assert trace.status == 0, trace.stderr
    assert trace.counts("syscall")["getppid"] == CALLS / 2
    assert any("LeakSanitizer" in notice for notice in trace.notices)


@pytest.mark.host("the guest has no sanitizer's library")
@pytest.mark.parametrize("view", ["--profile", "--processes"])
def test_also_under_a_view_that_needs_no_syscalls(plain_xtrace, view):
    trace = plain_xtrace.json(view, build("surroundings", "-fsanitize=address"), "none")
    assert trace.status == 0, trace.stderr
    assert any("LeakSanitizer" in notice for notice in trace.notices)


@pytest.mark.host("the guest has no sanitizer's library")
def test_a_sanitizers_shadow_is_no_leak(plain_xtrace):
    trace = plain_xtrace.json("--memory", build("surroundings", "-fsanitize=address"), "none")
    assert trace.status == 0, trace.stderr
    assert int(trace.records("allocation_total")[0]["live_bytes"]) < 1 << 20


@pytest.mark.host("the guest has no valgrind")
def test_code_that_valgrind_translates_is_not_patched(plain_xtrace):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    command = ["valgrind", "-q", "--tool=none", build("surroundings"), "none"]
    trace = plain_xtrace.json("-c", "-g", "getppid", "-e", "getppid", *command)
    assert (trace.status, trace.stdout) == (0, "ready\ndone\n"), trace.stderr
    assert trace.counts("syscall")["getppid"] >= CALLS / 2
    assert any("may translate its code" in notice for notice in trace.notices), trace.notices

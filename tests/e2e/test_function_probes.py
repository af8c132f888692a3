"""-g, --usdt and --span find the right places."""

import ctypes
import re
import shutil
import subprocess

import pytest
from harness.machine import IS_X86
from harness.programs import build


def addresses(program) -> dict[str, int]:
    lines = subprocess.check_output(["nm", "--defined-only", program], text=True).splitlines()
    return {line.split()[2]: int(line.split()[0], 16) for line in lines}


@pytest.mark.parametrize("flags", [[], ["-static"], ["-m32"]], ids=str)
@pytest.mark.arch
def test_aliases_clones_and_ifuncs(xtrace, flags):
    patterns = "plain,second_name,specialised,with_cold_part*,indirect"
    counts = xtrace.json("-c", "-g", patterns, build("symbols/functions", *flags)).counts(
        "function"
    )
    by_stem = {name.split(".")[0]: count for name, count in counts.items()}
    assert len(counts) == 4
    assert by_stem == dict(second_name=200, specialised=200, with_cold_part=200, indirect=200)


@pytest.mark.arch
def test_stripped_functions_come_from_unwind_tables(xtrace, tmp_path):
    program = build("symbols/functions")
    known = addresses(program)
    subprocess.run(["strip", "-o", tmp_path / "bare", program], check=True)
    counts = xtrace.json("-c", "-g", "*@bare", tmp_path / "bare").counts("function")
    assert counts[f"bare+{known['plain']:#x}"] == 200
    assert counts[f"bare+{known['main']:#x}"] == 1
    for not_called in ["_start", "with_cold_part.cold"] if IS_X86 else ["_start"]:
        assert f"bare+{known[not_called]:#x}" not in counts


def split_debug_file(folder):
    program = build("symbols/functions", "-Wl,--build-id=none")
    for arguments in (
        ["--only-keep-debug", program, "split.debug"],
        ["--strip-all", "--add-gnu-debuglink=split.debug", program, "split"],
    ):
        subprocess.run(["objcopy", *arguments], cwd=folder, check=True)
    return folder / "split"


def test_debug_link(plain_xtrace, tmp_path):
    trace = plain_xtrace.json("-c", "-g", "plain", split_debug_file(tmp_path))
    assert trace.counts("function") == {"plain": 200}


def test_debug_file_of_another_build_is_refused(plain_xtrace, tmp_path):
    program = split_debug_file(tmp_path)
    shutil.copy(build("symbols/functions", "-O0"), tmp_path / "split.debug")
    trace = plain_xtrace.json("-c", "-g", "plain", program)
    assert not trace.counts("function")
    assert any("another build" in notice for notice in trace.notices)


def test_mini_debug_info(plain_xtrace, tmp_path):
    program = split_debug_file(tmp_path)
    subprocess.run(["xz", "split.debug"], cwd=tmp_path, check=True)
    section = "--add-section=.gnu_debugdata=split.debug.xz"
    subprocess.run(["objcopy", section, program], cwd=tmp_path, check=True)
    assert plain_xtrace.json("-c", "-g", "plain", program).counts("function") == {"plain": 200}


ONE = {"shapes::Box::scale(int) const": 200}
TWO = {"shapes::Box::scale(int, char) const": 400}
LESS = {"shapes::Box::operator<(shapes::Box const&) const": 200}


@pytest.mark.parametrize(
    "pattern, expected",
    [
        ("shapes::Box::scale", ONE | TWO),
        ("shapes::Box::scale(int, char) const", TWO),
        ("_ZNK6shapes3Box5scaleEi", ONE),
        ("names:shapes::*,!*scale", LESS),
        ("shapes::Box::operator<,*::scale(int)*", LESS | ONE),
    ],
)
def test_cpp_names(plain_xtrace, pattern, expected):
    trace = plain_xtrace.json("-c", "-g", pattern, build("symbols/names"))
    assert trace.counts("function") == expected


def test_rust_names(plain_xtrace):
    trace = plain_xtrace.json("-c", "-g", "crates::ledger::post", build("symbols/crates"))
    assert trace.counts("function") == {"crates::ledger::post": 200}


@pytest.mark.arch
def test_stripped_go_counts_once_when_the_stack_grows(xtrace):
    trace = xtrace.json("-c", "-g", "main.descend", build("symbols/growing", "-ldflags=-s -w"))
    assert trace.status == 0
    assert trace.counts("function") == {"main.descend": 300}


def test_libpthread_is_followed_into_libc(plain_xtrace):
    result = plain_xtrace.run("--list", "-g", "libpthread:pthread_mutex_lock", "true")
    assert result.stdout == "function pthread_mutex_lock@libc.so.6\n"
    assert "now live in libc" in result.stderr


@pytest.mark.arch
def test_function_in_the_vdso_is_reported(plain_xtrace):
    function = "__vdso_time" if IS_X86 else "__kernel_clock_getres"
    [notice] = plain_xtrace.json("-c", "-g", function, "true").notices
    assert f"not tracing {function} in [vdso]" in notice


def test_misspelt_function_is_reported(plain_xtrace):
    [notice] = plain_xtrace.json("-c", "-g", "with_cold_prat", build("symbols/functions")).notices
    assert "did you mean with_cold_part" in notice


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-fno-pie", "-no-pie"], ["-m32"]], ids=str)
@pytest.mark.arch
def test_usdt_operands_and_semaphore(xtrace, flags):
    trace = xtrace.trace("--usdt", "shop:operands", build("symbols/probes", *flags))
    assert trace.stdout == "enabled 200\n"
    arguments = re.findall(r"^operands\((.*)\)", trace.text, re.M)
    values = [[ctypes.c_int32(int(text, 0)).value for text in row.split(", ")] for row in arguments]
    assert values == [[i, 7, -42, 30] for i in range(200)]


def test_usdt_floats(plain_xtrace):
    [call] = plain_xtrace.json("--usdt", "weight", build("symbols/probes")).calls()
    assert [*call["args"].values()] == [1.5, 0.25]


def test_probe_with_two_sites_is_one_callee(xtrace):
    trace = xtrace.json("-c", "--usdt", "order__*", build("symbols/probes"))
    assert trace.stdout == "enabled 0\n"
    assert len(trace.records("summary")) == 2
    assert trace.counts("usdt") == dict(order__start=200, order__done=200)


def test_span(xtrace):
    trace = xtrace.json("-c", "--span", "order__start,shop:order__done", build("symbols/probes"))
    assert trace.counts("span") == dict(order__start=200)


def test_span_needs_two_probes(plain_xtrace):
    result = plain_xtrace.run("--span", "order__start", "true")
    assert result.status == 2 and "START,END" in result.stderr


def test_program_truncated_after_it_ran(plain_xtrace, tmp_path):
    """The search for near misses reads the names again, at the end."""
    shutil.copy(build("symbols/functions"), tmp_path / "program")
    trace = plain_xtrace.json("-f", "-c", "-g", "plain,absent", "sh", "-c", "./program; : >program")
    assert trace.status == 0
    assert trace.counts("function") == {"plain": 200}
    assert any("'absent' matched no function" in notice for notice in trace.notices)


@pytest.mark.parametrize(
    "options", [[], ["--by=thread"], ["--slower=1us"], ["--by=caller"]], ids=str
)
def test_recursion_counts_its_time_once(xtrace, options):
    trace = xtrace.json("-c", *options, "-g", "even,odd", build("odd_calls"), "recursion")
    assert trace.counts("function") == {"even": 103, "odd": 101}
    [elapsed] = trace.records("elapsed")
    for row in trace.records("summary"):
        assert row["total_ns"] <= elapsed["thread_ns"]
        assert row["total_ns"] >= (100e6 if row["calls"] > 1 else 50e6) * 0.9

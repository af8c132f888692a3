"""-l and --from find each library call exactly once, however the program was built."""

import shutil
import struct

import pytest
from harness.machine import LOADER, MACHINE, only_on
from harness.programs import build

EXPECTED = dict(strlen=300, strncmp=300, memcpy=300, memmove=600, strspn=300, labs=300)
PATTERNS = ",".join(EXPECTED)

BUILDS = [
    "gcc",
    "gcc -O0",
    "gcc -s -Wl,-z,now",
    "gcc -s -fno-plt",
    "gcc -fno-pie -no-pie",
    "gcc -fno-pie -no-pie -fno-plt",
    "gcc -fcf-protection -Wl,-z,ibtplt",
    "gcc -s -fno-plt -fno-asynchronous-unwind-tables",
    "gcc -Wl,-z,noseparate-code,--hash-style=sysv",
    "gcc -fuse-ld=mold",
    "gcc -fuse-ld=mold -fno-pie -no-pie -Wl,-z,now",
    "gcc -fuse-ld=gold",
    "clang -fuse-ld=lld",
    "clang -s -fno-plt -fuse-ld=lld",
    "clang -fno-plt -fno-pie -no-pie",
    "clang -fuse-ld=lld -Wl,-z,retpolineplt",
    "gcc -s -fno-plt -mindirect-branch=thunk -mfunction-return=thunk",
    "gcc -fno-plt -mindirect-branch=thunk-inline",
    "clang -fno-plt -mretpoline",
    "clang -fno-plt -mlvi-cfi",
    "clang -fno-plt -mspeculative-load-hardening",
    "gcc -m32 -fno-plt -mindirect-branch=thunk",
    "musl-gcc",
    "musl-gcc -fno-plt",
    "gcc -m32",
    "gcc -m32 -fno-pie -no-pie",
    "gcc -m32 -fno-plt -Wl,-z,now",
]
if MACHINE == "aarch64":
    BUILDS += [
        "gcc -mbranch-protection=standard",
        "gcc -fno-plt -fpic",
        "gcc -fno-plt -mharden-sls=all",
        "gcc -fno-plt -mcmodel=tiny",
    ]


def imports(command: str = "gcc"):
    compiler, *flags = command.split()
    return build("symbols/imports", "-fno-builtin", *flags, cc=compiler)


def plugin_user():
    plugin = build("symbols/plugin", "-shared", "-fPIC", output="libplugin.so.1")
    return build("symbols/plugin_user", plugin)


@pytest.mark.parametrize("command", BUILDS)
@pytest.mark.arch("agent")
def test_counts_are_exact(xtrace, command):
    trace = xtrace.json("-c", "-l", PATTERNS, imports(command))
    assert trace.status == 0
    assert trace.counts("libcall") == EXPECTED
    assert not any("missed" in notice for notice in trace.notices)


@only_on("x86_64", "wrapping")
@pytest.mark.parametrize("command", ["gcc -fuse-ld=mold", "clang -mspeculative-load-hardening"])
def test_a_signal_in_a_wrapper_leaves_what_the_stub_or_caller_needs(plain_xtrace, command):
    compiler, *flags = command.split()
    program = build("symbols/imports_in_storm", "-fno-builtin", *flags, cc=compiler)
    trace = plain_xtrace.json("-c", "-l", "strspn,strlen", "env", "LD_BIND_NOT=1", program)
    assert trace.status == 0
    assert trace.counts("libcall")["strspn"] == int(trace.stdout)


@only_on("x86_64", "this assembly")
def test_an_import_that_is_kept_on_the_stack(xtrace):
    trace = xtrace.json("-c", "-l", "getppid", build("symbols/spilled_import"))
    assert (trace.counts("libcall"), trace.notices) == ({"getppid": 200}, [])


@only_on("x86_64", "this code model")
def test_imports_that_cannot_be_found_get_a_notice(plain_xtrace):
    trace = plain_xtrace.json("-c", "-l", PATTERNS, imports("clang -mcmodel=large"))
    assert any("-mcmodel=large" in notice for notice in trace.notices)


@only_on("aarch64", "this form of PLT")
@pytest.mark.parametrize("command", ["gcc -fno-pie -no-pie", "clang -fuse-ld=lld"])
def test_guarded_and_signed_stubs_are_found(plain_xtrace, command):
    """Such a program cannot run with a C library that has no landing pads and signs no slots."""
    program = imports(f"{command} -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt")
    lines = plain_xtrace.run("--list", "-l", PATTERNS, program).stdout.splitlines()
    assert sorted(line.split()[1] for line in lines) == sorted(EXPECTED)


@pytest.mark.arch("agent")
def test_program_without_section_headers(xtrace, tmp_path):
    program = tmp_path / "bare"
    shutil.copy(imports("clang -fuse-ld=lld"), program)
    with program.open("r+b") as file:
        file.seek(0x28)  # e_shoff
        file.write(struct.pack("Q", 0))
        file.seek(0x3C)  # e_shnum, e_shstrndx
        file.write(struct.pack("HH", 0, 0))
    assert xtrace.json("-c", "-l", PATTERNS, program).counts("libcall") == EXPECTED


def test_truncated_program_gets_a_notice_and_exact_counts(plain_xtrace, tmp_path):
    program = tmp_path / "truncated"
    program.write_bytes(imports().read_bytes()[:-500])
    program.chmod(0o755)
    trace = plain_xtrace.json("-c", "-l", PATTERNS, program)
    assert trace.counts("libcall") == EXPECTED
    assert any("truncated or corrupt" in notice for notice in trace.notices)


@pytest.mark.arch
def test_program_started_through_the_loader(plain_xtrace):
    trace = plain_xtrace.json("-c", "-l", PATTERNS, LOADER, imports())
    assert trace.counts("libcall") == EXPECTED


def test_rust(xtrace):
    trace = xtrace.json("-c", "-l", "getppid", build("symbols/crates"))
    assert trace.counts("libcall") == {"getppid": 400}


@pytest.mark.parametrize(
    "arguments, expected",
    [
        (["-l", "getppid,plugin_*"], dict(getppid=50, plugin_work=200)),
        (["-l", "*@libplugin"], dict(plugin_work=200)),
        (["-l", "get*,plugin*,!*@libplugin*"], dict(getppid=50)),
        (["-l", "getppid", "--from", "libplugin.so"], dict(getppid=200)),
        (["-l", "getppid@libc", "--from", "*"], dict(getppid=250)),
    ],
)
def test_objects_narrow_the_selection(plain_xtrace, arguments, expected):
    assert plain_xtrace.json("-c", *arguments, plugin_user()).counts("libcall") == expected


@pytest.mark.parametrize(
    "pattern, advice",
    [
        ("strnlcmp", "did you mean strncmp"),
        ("strlen@libssl", "no object called libssl was loaded"),
        ("strlen@imports", "strlen is not defined in imports"),
    ],
)
def test_unmatched_pattern_is_reported(plain_xtrace, pattern, advice):
    [notice] = plain_xtrace.json("-c", "-l", f"labs,{pattern}", imports()).notices
    assert pattern in notice and advice in notice


def test_static_program_is_explained(plain_xtrace):
    [notice] = plain_xtrace.json("-c", "-l", "strlen", imports("gcc -static")).notices
    assert "statically linked" in notice


def test_list_does_not_run_the_command(plain_xtrace, tmp_path):
    result = plain_xtrace.run("--list", "-e", "close", "-l", "fclose", "touch", tmp_path / "made")
    assert result.stdout.splitlines() == ["syscall  close", "libcall  fclose from touch"]
    assert not (tmp_path / "made").exists()


def test_list_searches_needed_libraries(plain_xtrace):
    result = plain_xtrace.run("--list", "-g", "plugin_*", plugin_user())
    assert result.stdout == "function plugin_work@libplugin.so.1\n"


def test_list_searches_a_process(plain_xtrace, processes):
    target = processes.start_ready(build("symbols/stacks"))
    trace = plain_xtrace.json("--list", "-g", "outer,getppid", "-p", target.pid)
    assert {probe["name"] for probe in trace.records("probe")} == {"outer", "getppid"}


def test_list_refuses_a_script(plain_xtrace, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\n")
    script.chmod(0o755)
    result = plain_xtrace.run("--list", "-l", "*", script)
    assert result.status == 1 and "not an ELF program" in result.stderr

"""However a program is built, and wherever its debug data is put, xtrace shows the same."""

import os
import shutil
import subprocess

import pytest
from harness import procfs
from harness.paths import PROGRAM_SOURCES, Unavailable
from harness.processes import wait_until
from harness.programs import C_FLAGS, FLAGS_FOR_32_BITS, build

pytestmark = pytest.mark.host("it runs the host's toolchains")

SOURCES = [PROGRAM_SOURCES / "symbols" / name for name in ("orders.c", "orders_unit.c")]
CHAIN = ["await_payment", "place_order", "main"]
DETACH = "objcopy --only-keep-debug orders orders.debug && strip orders"
LINK = "objcopy --add-gnu-debuglink=orders.debug orders"
PACK = "llvm-dwp -e orders -o orders.dwp && rm *.dwo"


def line_of(function: str, sources=SOURCES) -> int:
    return next(
        number
        for source in sources
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if line.removesuffix(" */").endswith(f"line: {function}")
    )


def make(folder, command: str, afterwards: str = ""):
    compiler, *flags = command.split()
    if not shutil.which(compiler):
        raise Unavailable(f"{compiler} is not installed")
    flags += FLAGS_FOR_32_BITS if "-m32" in flags else []
    linking = [flag for flag in flags if flag.startswith(("-Wl", "-fuse-ld", "-static"))]
    compiling = [flag for flag in flags if flag not in linking]
    for step in (
        [compiler, *C_FLAGS, *compiling, "-c", *SOURCES],
        [compiler, "-O2", *flags, "orders.o", "orders_unit.o", "-o", "orders"],
        ["sh", "-ec", afterwards],
    ):
        subprocess.run(step, cwd=folder, check=True)
    return folder / "orders"


def frames_when_ready(xtrace, processes, program):
    target = processes.start_ready(program)
    wait_until(lambda: "R" not in map(procfs.state, procfs.threads(target.pid)), "a sleep")
    stacks = xtrace.json("--stack", target.pid).records("stack", syscall="read")
    assert target.wait().status == 0
    return [
        (frame["function"], frame.get("line"), frame.get("inlined", False))
        for stack in stacks
        for frame in stack["frames"]
    ]


@pytest.mark.parametrize(
    "command, afterwards",
    [
        ("gcc", ""),
        ("gcc -flto", ""),
        ("gcc -gdwarf-2", ""),
        ("gcc -fuse-ld=mold", ""),
        ("gcc -fuse-ld=gold", ""),
        ("gcc -Wl,--section-start=.far=0x800000", ""),
        ("gcc -fstack-protector-all -fstack-clash-protection -fno-plt -Wl,-z,now", ""),
        ("gcc", "objcopy --compress-debug-sections=zlib orders"),
        ("gcc", "objcopy --compress-debug-sections=zlib-gnu orders"),
        ("gcc", "objcopy --compress-debug-sections=zstd orders"),
        ("gcc", f"{DETACH} && objcopy --compress-debug-sections=zstd orders.debug && {LINK}"),
        ("gcc", "dwz orders"),
        ("gcc", f"cp orders twin && dwz -m shared orders twin && {DETACH} && {LINK}"),
        ("gcc", "cp orders twin && dwz -5 -m shared orders twin"),
        ("gcc -gsplit-dwarf", ""),
        ("gcc -gsplit-dwarf -gz", ""),
        ("gcc -gsplit-dwarf -fdebug-types-section", ""),
        ("gcc -gsplit-dwarf", f"{DETACH} && {LINK}"),
        ("gcc -gsplit-dwarf -fdebug-prefix-map=/=/moved/", ""),
        ("gcc -gsplit-dwarf -gdwarf-4", "dwp -e orders && rm *.dwo"),
        ("gcc -gsplit-dwarf -gdwarf-4 -fdebug-types-section", "dwp -e orders && rm *.dwo"),
        ("gcc -gsplit-dwarf -fdebug-types-section", "llvm-dwp *.dwo -o orders.dwp && rm *.dwo"),
        ("clang -fuse-ld=lld", ""),
        ("clang -mspeculative-load-hardening", ""),
        ("clang -flto=thin -fuse-ld=lld", ""),
        ("clang -gsplit-dwarf", ""),
        ("clang -gsplit-dwarf=single", ""),
        ("clang -gsplit-dwarf", f"{PACK} && objcopy --compress-debug-sections=zstd orders.dwp"),
        ("clang -gsplit-dwarf -gdwarf-4", PACK),
    ],
)
def test_lines_arguments_and_counts(plain_xtrace, processes, tmp_path, command, afterwards):
    program = make(tmp_path, command, afterwards)
    frames = frames_when_ready(plain_xtrace, processes, program)
    assert [frame for frame in frames if frame[0] in CHAIN] == [
        (name, line_of(name), name == "await_payment") for name in CHAIN
    ]

    trace = plain_xtrace.json("-g", "place_order,count_stock,weigh", "--usdt", "shop:*", program)
    assert (trace.status, trace.notices) == (0, [])
    assert len(trace.calls("count_stock")) == 300
    [order] = trace.calls("place_order")
    assert order["args"] == {"item": {"name": "pears", "size": 3}, "quantity": 4217}
    [weighing] = trace.calls("weigh")
    assert weighing["args"]["weight"] == 41
    assert [[*call["args"].values()] for call in trace.calls(kind="usdt")] == [[1111], [4444]]


def calls_by_path(xtrace, program):
    trace = xtrace.json("--tree", program)
    assert trace.status == 0
    rows = {row["id"]: row for row in trace.records("tree")}

    def path(row):
        return (*(path(rows[row["parent"]]) if row["parent"] in rows else ()), row["name"])

    return {path(row): row["calls"] for row in rows.values() if path(row)[0] == "main"}


@pytest.mark.parametrize(
    "command",
    [
        "gcc -fno-plt -mindirect-branch=thunk -mfunction-return=thunk",
        "clang -fno-plt -mretpoline",
        "clang -mspeculative-load-hardening",
    ],
)
def test_hardening_against_speculation_changes_no_tree(plain_xtrace, command):
    compiler, *flags = command.split()
    plain, hardened = (
        calls_by_path(plain_xtrace, build("symbols/imports", "-fno-builtin", *more, cc=compiler))
        for more in ([], flags)
    )
    assert hardened == plain and plain["main", "by_tail_call", "strspn"] == 300


def test_control_flow_integrity_changes_no_tree(plain_xtrace):
    flags = "-flto -fuse-ld=lld -fvisibility=hidden -fsanitize=cfi".split()
    calls = calls_by_path(plain_xtrace, build("symbols/by_pointer", *flags, cc="clang"))
    assert calls["main", "ask"] == calls["main", "ask", "getppid"] == 200


@pytest.mark.parametrize("flags", ["", "-flto -fuse-ld=lld"])
def test_an_argument_that_clang_never_passes_is_not_made_up(plain_xtrace, flags):
    program = build("symbols/unused_parameters", *flags.split(), cc="clang")
    assert "keep_last(?, ?, 5)" in plain_xtrace.trace("-g", "keep_last", program).text


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_static_variables_of_one_name_without_dwarf(plain_xtrace, tmp_path, linker):
    trace = plain_xtrace.json("--usdt", "second_unit", make(tmp_path, f"gcc -g0 -fuse-ld={linker}"))
    assert [[*call["args"].values()] for call in trace.calls()] == [[4444]]


@pytest.mark.parametrize("damage", ["rm orders_unit.dwo", "cp orders.dwo orders_unit.dwo"])
def test_a_lost_or_foreign_dwo_is_named(plain_xtrace, tmp_path, damage):
    trace = plain_xtrace.json("-g", "place_order", make(tmp_path, "gcc -gsplit-dwarf", damage))
    assert len(trace.calls()) == 1
    assert any(".dwo files" in notice for notice in trace.notices)


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-buildmode=pie", "-ldflags=-s -w"]])
def test_go_with_c(plain_xtrace, processes, flags):
    program = build("symbols/mixed", *flags, cc=os.environ.get("GO"))
    source = [PROGRAM_SOURCES / "symbols/mixed.go"]
    frames = frames_when_ready(plain_xtrace, processes, program)
    assert [frame for frame in frames if frame[0].startswith("main.")] == [
        (f"main.{name}", line_of(name, source), name == "inlined")
        for name in ("read", "inlined", "main")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-Clto=fat -Ccodegen-units=1 -Cpanic=abort",
        "-Csplit-debuginfo=packed -Csymbol-mangling-version=v0",
        "-Csplit-debuginfo=unpacked -Clink-arg=-fuse-ld=mold",
    ],
)
def test_rust(plain_xtrace, processes, flags):
    program = build("symbols/orders_rs", "-g", *flags.split())
    source = [PROGRAM_SOURCES / "symbols/orders_rs.rs"]
    frames = frames_when_ready(plain_xtrace, processes, program)
    assert [frame for frame in frames if (frame[0] or "").startswith("orders_rs::")] == [
        (f"orders_rs::{name}", line_of(name, source), name == "await_payment") for name in CHAIN
    ]
    trace = plain_xtrace.json("-g", "orders_rs::place_order,orders_rs::count_stock", program)
    assert (trace.status, trace.notices) == (0, [])
    shelves = [call["args"]["shelf"] for call in trace.calls("orders_rs::count_stock")]
    assert shelves == list(range(300))
    assert trace.calls("orders_rs::place_order")[0]["args"] == {"quantity": 4217}

"""Arguments and results from DWARF."""

import random
import subprocess

import pytest
from harness.programs import build
from harness.rounds import assert_lines, assert_rounds, expected_lines, trace_rounds

TYPED = ["-N", "-g", "t_*@typed"]
RAW = "t_enum(0xffffffff, 0x3, <*>, <*>) = 0xffffffff"


@pytest.mark.arch("ptrace", "agent")
def test_every_way_to_pass_a_value(xtrace):
    assert_rounds(xtrace, build("prototypes/typed", "-O0"), expected_lines("typed.txt"), *TYPED)


@pytest.mark.parametrize(
    "cc, flags",
    [
        ("gcc", "-O2 -fno-ipa-cp -fno-ipa-sra"),
        ("gcc", "-O0 -gdwarf-3"),
        ("gcc", "-O0 -gdwarf-4 -fdebug-types-section -gz"),
        ("gcc", "-O0 -m32"),
        ("clang", "-O2"),
        ("clang", "-O2 -m32"),
    ],
)
@pytest.mark.arch
def test_compilers(plain_xtrace, cc, flags):
    program = build("prototypes/typed", *flags.split(), cc=cc)
    assert_rounds(plain_xtrace, program, expected_lines("typed.txt"), *TYPED)


@pytest.mark.parametrize("cc, width", [("g++", "-m64"), ("clang++", "-m64")])
@pytest.mark.arch("ptrace", "agent")
def test_methods_and_classes(xtrace, cc, width):
    expected = [
        "t::Counter::add(<*>)(0x<*>, 2, {id=3, extra=4}, Fast) = 206",
        "t::Counter::take(Holder, int) const(0x<*>, {owner={handle=5}}, 6) = {handle=217}",
        "t::skip(Empty, Plain, int)({}, {id=7, extra=8}, 9) = 17",
        "t::sum<int, long, short>(int, long, short)(1, 2, 3) = 6",
    ]
    program = build("prototypes/methods", "-O0", "-std=c++17", width, cc=cc)
    assert_rounds(xtrace, program, expected, "-g", "t::*@methods")


@pytest.mark.parametrize("cc, width", [("gcc", "-m64"), ("gcc", "-m32"), ("clang", "-m64")])
def test_a_clone_shows_each_argument_rightly_or_not_at_all(xtrace, cc, width):
    trace = xtrace.json("-g", "t_*@clones", build("prototypes/clones", width, cc=cc))
    folded, narrowed = trace.calls()
    assert folded["args"] == {"constant": 3, "value": 7 if width == "-m64" else "?"}
    truth = {"unused": 121, "pair": {"first": 21, "second": 22}, "value": 23}
    assert list(narrowed["args"]) == list(truth)
    assert all(narrowed["args"][name] in (value, "?") for name, value in truth.items())
    assert narrowed["ret"] in (45, "?")


@pytest.mark.parametrize("level", ["-g0", "-g1"])
def test_without_types_the_words_are_raw(plain_xtrace, level):
    program = build("prototypes/typed", "-O0", level)
    assert_rounds(plain_xtrace, program, [RAW], "-g", "t_enum")


def test_a_given_prototype_comes_before_dwarf(plain_xtrace):
    options = ["-g", "t_enum", "--prototype", "int t_enum(int)"]
    assert_rounds(plain_xtrace, build("prototypes/typed", "-O0"), ["t_enum(-1) = -1"], *options)


def test_a_library_call_is_described_by_its_library(xtrace):
    library = build("prototypes/typed", "-O0", "-shared", "-fPIC", output="libtyped.so")
    # Its own calls go through its PLT, and the program's main is the library's.
    program = build("prototypes/empty", library)
    (lines, *_) = trace_rounds(xtrace, program, "-N", "--from", "*", "-l", "t_*")
    assert_lines(lines, expected_lines("typed.txt"))


@pytest.mark.parametrize("seed", range(5))
def test_corrupt_dwarf_does_not_end_the_trace(plain_xtrace, tmp_path, seed):
    program, section = tmp_path / "typed", tmp_path / "info"
    original = build("prototypes/typed", "-O0")
    subprocess.run(
        ["objcopy", f"--dump-section=.debug_info={section}", original, program], check=True
    )
    data, chance = bytearray(section.read_bytes()), random.Random(seed)
    for _ in range(40):
        data[chance.randrange(50, len(data))] = chance.choice([0x1B, chance.randrange(256)])
    section.write_bytes(data)
    subprocess.run(["objcopy", f"--update-section=.debug_info={section}", program], check=True)
    trace = plain_xtrace.trace("-qq", "-v", *TYPED, program)
    assert trace.status == 0
    assert sum(line.startswith("t_") for line in trace.lines) == len(expected_lines("typed.txt"))
    assert "\x1b" not in trace.text

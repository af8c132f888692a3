"""Arguments and results from shipped prototypes and from the user's."""

import resource

import pytest
from harness.programs import build
from harness.rounds import EXPECTED, assert_rounds, expected_lines

WIDTHS = pytest.mark.parametrize("width", ["-m64", "-m32"])


def libc_calls(*flags):
    return build("prototypes/libc_calls", "-O0", "-fno-builtin", "-lm", *flags)


@WIDTHS
@pytest.mark.arch("agent")
def test_shipped_prototypes(xtrace, width):
    assert_rounds(xtrace, libc_calls(width), expected_lines("libc_calls.txt"), "-l", "*,!__*")


def test_json_has_typed_values_and_errno_only_on_failure(xtrace):
    trace = xtrace.json("-l", "*", libc_calls("-m64"))
    (compared,) = trace.calls("strncmp")
    assert list(compared["args"].values()) == ["tty1", "tty2", 32]
    assert -128 < compared["ret"] < 0 and "errno" not in compared
    (opened,) = trace.calls("fopen")
    assert (opened["ret"], opened["errno"]) == (None, "ENOENT")
    assert [call.get("errno") for call in trace.calls("read")] == [None, "EBADF"]


def test_failed_library_calls_can_be_selected(xtrace):
    trace = xtrace.json("-Z", "-l", "*open,read,pthread*", libc_calls("-m64"))
    names = [call["name"] for call in trace.calls()]
    assert names == ["open", "open", "fopen", "read", "pthread_mutex_trylock"]


DESCRIBED = ["-g", "d_*@described", "--usdt", "shop:*"]
CONF = EXPECTED / "described.conf"


@WIDTHS
def test_the_syntax_of_ltrace_conf(xtrace, width):
    program = build("prototypes/described", width)
    options = [*DESCRIBED, "--prototype-file", CONF]
    assert_rounds(xtrace, program, expected_lines("described.txt"), *options)


def test_a_file_as_windows_saves_it(plain_xtrace, tmp_path):
    text = CONF.read_text().replace(", ", ",\t").replace(";\n", "; a comment\n")
    (conf := tmp_path / "windows.conf").write_text(text, encoding="utf-8-sig", newline="\r\n")
    options = [*DESCRIBED, "--prototype-file", conf]
    assert_rounds(
        plain_xtrace,
        build("prototypes/described", "-m64"),
        expected_lines("described.txt"),
        *options,
    )


def test_a_bad_line_is_named_and_skipped(plain_xtrace, tmp_path):
    (conf := tmp_path / "bad.conf").write_text("; one\r\nint f(strng);\r\nhex(int) strlen(char*)")
    trace = plain_xtrace.json("--prototype-file", conf, "-l", "strlen", libc_calls("-m64"))
    assert trace.notices == [f"{conf}:2: unknown type 'strng'; skipping the line"]
    assert [call["args"] for call in trace.calls()] == [{"arg1": [ord("l")]}]


@pytest.mark.parametrize(
    "option, words",
    [
        ("--prototype=int f(int", "expected ')'"),
        ("--prototype-file=/nonexistent", "cannot open /nonexistent"),
        ("--prototype-file=/", "Is a directory"),
        ("--prototype-file=/dev/zero", "NUL bytes"),
    ],
)
def test_usage_errors(plain_xtrace, option, words):
    result = plain_xtrace.run(option, "echo", "started")
    assert (result.status, result.stdout) == (2, "")
    assert words in result.stderr


def test_the_agent_needs_no_stop_for_formats_or_structs(plain_xtrace):
    """A stop is two context switches."""
    rounds = 2000

    def run(*arguments):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw
        trace = plain_xtrace.trace("--engine=agent", *arguments, rounds)
        return trace, resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw - before

    for program, selector in [
        (build("prototypes/typed", "-O0"), ["-g", "t_spilled,t_pointers,t_large"]),
        (build("prototypes/described", "-m64"), ["-g", "d_log", "--prototype-file", CONF]),
    ]:
        trace, switches = run(*selector, program)
        _, switches_for_one_call = run("-g", "main", program)
        assert len(trace.lines) > rounds
        assert switches - switches_for_one_call < rounds

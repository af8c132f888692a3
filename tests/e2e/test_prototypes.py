"""Arguments and results from shipped prototypes and from the user's."""

import pytest
from harness.programs import build
from harness.rounds import assert_rounds, expected_lines

WIDTHS = pytest.mark.parametrize("width", ["-m64", "-m32"])


def libc_calls(*flags):
    return build("prototypes/libc_calls", "-O0", "-fno-builtin", "-lm", *flags)


@WIDTHS
def test_shipped_prototypes(xtrace, width):
    assert_rounds(xtrace, libc_calls(width), expected_lines("libc_calls.txt"), "-l", "*,!__*")


def test_json_has_typed_values_and_errno_only_on_failure(xtrace):
    trace = xtrace.json("-l", "*", libc_calls("-m64"))
    (compared,) = trace.calls("strncmp")
    assert list(compared["args"].values()) == ["tty1", "tty2", 32]
    assert compared["ret"] == -1 and "errno" not in compared
    (opened,) = trace.calls("fopen")
    assert (opened["ret"], opened["errno"]) == (None, "ENOENT")
    assert [call.get("errno") for call in trace.calls("read")] == [None, "EBADF"]


def test_failed_library_calls_can_be_selected(xtrace):
    trace = xtrace.json("-Z", "-l", "*open,read,pthread*", libc_calls("-m64"))
    names = [call["name"] for call in trace.calls()]
    assert names == ["open", "open", "fopen", "read", "pthread_mutex_trylock"]

"""A quick run of the differential tester: its kept calls print as strace 7.2 prints them."""

import pytest
from differential import kept
from differential.comparison import Difference
from differential.known import breaks_elsewhere
from differential.memory import Call, number_of
from differential.runner import IN_HALVES, Runner
from harness.conda import conda_program
from harness.machine import only_on

pytestmark = [pytest.mark.slow, pytest.mark.host("it needs strace 7.2")]

KEPT = kept.load()
# read, write, stat, poll, ioctl, readv, select, fcntl, getrusage, futex, openat, statx
FAST_SYSCALLS = {0, 1, 4, 7, 16, 19, 23, 72, 98, 202, 257, 332}


def differences(options, calls, engine, is_compared=lambda line: True):
    with Runner(conda_program("strace", "strace=7.2")) as runner:
        expected, actual = runner.reference(options, calls), runner.own(options, calls, engine)
        assert "with stops" not in runner.notices
    pairs = [(a, b) for a, b in zip(expected, actual, strict=True) if a != b and is_compared(a)]
    return "\n".join(Difference(Call(""), options, *pair).show(200) for pair in pairs)


@only_on("x86_64", "the kept calls")
@pytest.mark.parametrize("options", KEPT)
def test_kept_calls_print_as_under_strace(options):
    assert len(KEPT[options]) > 400
    assert not (report := differences(options, KEPT[options], "ptrace")), report


@only_on("x86_64", "the kept calls")
def test_the_agent_copies_all_that_they_show():
    calls = [each for each in KEPT["-v -N"] if number_of(each) in FAST_SYSCALLS][::3]
    assert len(calls) > 1000
    assert not (report := differences("-v -N", calls, "agent")), report


@only_on("x86_64", "the kept calls")
def test_interrupted_lines_break_where_straces_do():
    options, calls = f"{IN_HALVES} -N", KEPT["-v -N"][::5]
    report = differences(options, calls, "ptrace", lambda line: not breaks_elsewhere(line))
    assert not report, report


@only_on("x86_64", "the kept calls")
def test_some_structs_are_read_though_none_should_be():
    ioctls = [each for each in KEPT["-v -N"] if number_of(each) == 16][::3]
    report = differences("-e verbose=none", ioctls, "ptrace", lambda line: "{" in line)
    assert not report, report

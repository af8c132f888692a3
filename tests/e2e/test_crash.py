"""Every report says when a process died of a signal."""

import re
import signal

import pytest
from harness.paths import XTRACE
from harness.programs import build

VIEWS = ["-c", "--tree", "--explain", "--profile", "--locks", "--memory", "--io", "--stats"]


@pytest.mark.parametrize("view", VIEWS)
def test_the_fault_and_its_stack(plain_xtrace, view):
    trace = plain_xtrace.json(view, build("odd_calls"), "crash")
    [crash] = trace.records("crash")
    assert (crash["signal"], crash["address"]) == ("SIGSEGV", "0x1230")
    assert crash["tid"] != crash["pid"] and crash["frames"][0]["function"] == "crash"
    assert trace.status == -signal.SIGSEGV


def test_text_leads_with_it(plain_xtrace):
    lines = plain_xtrace.trace("-c", build("odd_calls"), "crash").lines
    assert re.match(r"Process \d+ \(odd_calls\) was killed by SIGSEGV at address 0x1230", lines[0])
    assert re.search(r"#0 .* crash\+.*odd_calls.c:\d+", lines[1])


def test_the_live_view_tells_it_once_it_has_left_the_screen(terminal):
    terminal.run(XTRACE, "--watch", build("odd_calls"), "crash")
    terminal.wait_for("killed by SIGSEGV at address 0x1230")


def test_an_export_stays_whole(plain_xtrace):
    trace = plain_xtrace.trace("--tree", "--format=folded", build("odd_calls"), "crash")
    assert "killed by SIGSEGV" in trace.stderr and "killed" not in trace.text


def test_a_childs_ordinary_end_is_no_news(plain_xtrace):
    script = "sh -c 'kill -TERM $$'; sh -c 'kill -KILL $$'; kill -35 $$"
    trace = plain_xtrace.json("-f", "-c", "-e", "kill", "sh", "-c", script)
    assert [crash["signal"] for crash in trace.records("crash")] == ["SIGKILL", "SIGRT_3"]


def test_lines_stay_as_straces_with_the_stack_beside_them(plain_xtrace):
    trace = plain_xtrace.trace("-e", "getppid", build("odd_calls"), "crash")
    assert "+++ killed by SIGSEGV" in trace.lines[-1]
    assert re.search(r"at address 0x1230.*\n.*#0 .* crash\+", trace.stderr)


@pytest.mark.slow
def test_a_handler_that_raises_it_again_keeps_the_address(plain_xtrace):
    script = "import ctypes\ndef peek(): ctypes.c_char.from_address(0x1230).value\npeek()"
    trace = plain_xtrace.json("--profile", "/usr/bin/python3", "-Xfaulthandler", "-c", script)
    [crash] = trace.records("crash")
    assert crash["address"] == "0x1230" and "peek" in [each["function"] for each in crash["frames"]]

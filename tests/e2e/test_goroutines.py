"""Go's calls are paired by goroutine, and their arguments come from Go's own registers."""

import os
from collections import Counter

import pytest
from harness.exports import folded, perfetto_slices
from harness.programs import build

WORKERS, ROUNDS, LEVELS = 8, 5, 31
WAIT = 20_000_000
CALLS = WORKERS * ROUNDS


def program(*flags):
    return build("symbols/waiting", *flags, cc=os.environ.get("GO"))


def test_each_call_returns_with_its_own_time_and_result(xtrace):
    trace = xtrace.json("-g", "main.handle,main.grow,main.forever", "-e", "getppid", program())
    assert trace.status == 0
    calls = trace.calls("main.handle")
    assert Counter(call["args"]["worker"] for call in calls) == {
        100 * worker: ROUNDS for worker in range(WORKERS)
    }
    for call in calls:
        assert call["ret"] == call["args"]["worker"] + 10 and call["depth"] == 0
        assert call["args"]["name"] == "pears"
        assert (call["args"]["items"]["len"], call["args"]["items"]["cap"]) == (2, 3)
    nested = trace.calls("main.grow")
    assert Counter(call["depth"] for call in nested) == dict.fromkeys(range(1, LEVELS + 1), CALLS)
    assert all("outcome" not in call and call["dur_ns"] > WAIT / 2 for call in calls + nested)
    assert [call["outcome"] for call in trace.calls("main.forever")] == ["died"]


@pytest.mark.arch
def test_floats_and_narrow_integers(plain_xtrace):
    [call] = plain_xtrace.json("-g", "main.scale", program()).calls()
    assert call["args"] == {"factor": 1.5, "count": -2}


@pytest.mark.arch("agent")
def test_a_stripped_program_shows_the_argument_registers(xtrace):
    trace = xtrace.trace("-g", "main.handle", "-e", "signal=none", program("-ldflags=-s -w"))
    assert trace.text.count("resumed>(0x64, ") + trace.text.count("main.handle(0x64, ") >= ROUNDS
    assert "unwound" not in trace.text


def test_a_summary_counts_recursion_once(xtrace):
    rows = xtrace.json("-c", "-g", "main.handle,main.grow", program()).records("summary")
    totals = {row["name"]: row["total_ns"] for row in rows}
    assert CALLS * WAIT / 2 < totals["main.grow"] <= totals["main.handle"]


def test_the_tree_keeps_paths_whole(xtrace):
    command = ["--tree", "--format=folded", "-g", "main.handle,main.grow", "-e", "getppid"]
    counts = folded(xtrace.trace(*command, program()).text)
    assert set(counts.values()) == {CALLS} and len(counts) == LEVELS + 2


def test_a_timeline_has_each_call_whole(plain_xtrace, tmp_path):
    plain_xtrace.run("-o", "t.pftrace", "-g", "main.handle", "--slower=10ms", program())
    slices = perfetto_slices((tmp_path / "t.pftrace").read_bytes())
    # Two threads that stop together at the first hit are given one start.
    spans = {(each.start, each.end) for each in slices if each.end - each.start > WAIT / 2}
    assert len(spans) >= CALLS


def test_every_function_of_the_runtime(plain_xtrace):
    trace = plain_xtrace.json("--tree", "-g", "*", program())
    assert trace.status == 0 and trace.counts("function")["main.grow"] == CALLS * LEVELS


def test_spare_threads_are_no_explanation(plain_xtrace):
    [explanation] = plain_xtrace.json("--explain", program()).records("explanation")
    paths = [path for share in explanation["shares"] for path in share["paths"]]
    spare = sum(path["time_ns"] for path in paths if "futexsleep" in str(path["frames"]))
    assert paths and spare < explanation["time_ns"] / 4

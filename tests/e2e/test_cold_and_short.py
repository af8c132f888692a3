"""Cold sites cost one stop in a whole trace, and short calls are counted exactly without records."""

import pytest
from harness.machine import only_on
from harness.programs import build

WRAPS = only_on("x86_64", "wrapping library calls")
CRAMPED = only_on("x86_64", "a jump that is longer than an instruction")
FUNCTIONS = 200
CALLS = 2_000_000


@only_on("x86_64", "catching cold syscalls by dispatch")
@pytest.mark.parametrize("way", ["fork", "exec"])
@pytest.mark.parametrize("view", ["-c", "--tree"])
def test_only_the_first_process_stops_at_a_cold_site(plain_xtrace, way, view):
    trace = plain_xtrace.json("-f", view, build("cold_calls"), way)
    first, *later = map(int, trace.stdout.split())
    assert FUNCTIONS <= first < 2 * FUNCTIONS and len(later) == 2 and max(later) < FUNCTIONS / 10
    assert trace.counts("libcall")["getpgrp"] == trace.counts("syscall")["getpgrp"] == 3 * FUNCTIONS


@WRAPS
@pytest.mark.host("its calls are not short under emulation")
@pytest.mark.parametrize("linkage", ["-fplt", "-fno-plt"])
def test_short_calls_are_counted_exactly_and_the_slow_one_is_the_maximum(plain_xtrace, linkage):
    trace = plain_xtrace.json("-c", build("short_calls", "-fno-builtin", linkage))
    [memset], [strlen] = (trace.records("summary", name=name) for name in ("memset", "strlen"))
    assert (memset["calls"], strlen["calls"]) == (2 * CALLS + 1, 2 * CALLS)
    assert trace.counts("libcall")["__errno_location"] == 2 * CALLS
    assert min(memset["estimated_calls"], strlen["estimated_calls"]) > CALLS
    assert int(trace.stdout) / 4 < memset["max_ns"] <= memset["total_ns"]


@WRAPS
@pytest.mark.parametrize("by", ["thread", "caller"])
def test_short_calls_are_split_exactly(plain_xtrace, by):
    trace = plain_xtrace.json(
        "-c", "--by", by, "-l", "strlen", build("short_calls", "-fno-builtin")
    )
    rows = trace.records("summary", name="strlen")
    assert sum(row["calls"] for row in rows) == 2 * CALLS
    if by == "thread":
        assert [row["calls"] for row in rows] == [CALLS, CALLS]
    else:
        assert all(row["caller"].startswith("work") for row in rows)


@WRAPS
def test_a_histogram_holds_every_short_call(plain_xtrace):
    trace = plain_xtrace.json(
        "-c", "--histogram", "-l", "strlen", build("short_calls", "-fno-builtin")
    )
    [row] = trace.records("summary", name="strlen")
    assert "estimated_calls" not in row
    assert sum(bucket["count"] for bucket in row["histogram"]) == 2 * CALLS


@CRAMPED
@pytest.mark.parametrize("flags", ["-pie", "-no-pie"])
@pytest.mark.parametrize("selection", ["callee", "callee,caller,neighbour"])
def test_a_hot_return_at_the_end_of_a_function_takes_few_stops(plain_xtrace, selection, flags):
    trace = plain_xtrace.json("-c", "-g", selection, build("cramped_return", flags), "cncb")
    assert trace.status == 0 and max(map(int, trace.stdout.split())) < 200
    calls = {"callee": 6000, "caller": 6000, "neighbour": 4000}
    assert trace.counts("function") == {name: calls[name] for name in selection.split(",")}


@CRAMPED
def test_returns_a_few_bytes_apart_take_few_stops(plain_xtrace):
    trace = plain_xtrace.json("-c", "-g", "callee,thrice", build("cramped_return", "-pie"), "t")
    assert trace.status == 0 and int(trace.stdout) < 300
    assert trace.counts("function") == {"callee": 6000, "thrice": 2000}


@CRAMPED
def test_a_return_just_before_a_computed_label_takes_few_stops(plain_xtrace):
    trace = plain_xtrace.json("-c", "-g", "callee", build("cramped_return", "-pie"), "i")
    assert trace.status == 0 and int(trace.stdout) < 300
    assert trace.counts("function") == {"callee": 4000}


@CRAMPED
def test_a_jump_that_leans_on_the_next_outlives_a_uprobe_there(plain_xtrace):
    program = build("cramped_return", "-pie")
    trace = plain_xtrace.json("-c", "-g", "callee,neighbour", program, "bu")
    assert trace.status == 0 and len(trace.stdout.split()) == 2

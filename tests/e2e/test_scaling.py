"""Large jobs keep to the fast path, or say that they have left it."""

import pytest
from harness.machine import only_on
from harness.programs import build
from harness.xtrace import Xtrace


def paths_by_engine(processes, *arguments):
    """Each engine's run, and the name, depth and calls of every path in its report."""
    for engine in "agent", "ptrace":
        trace = Xtrace(processes, engine).json("--threshold=0", *arguments)
        assert trace.status == 0
        nodes = trace.records("profile")
        yield trace, sorted((node["depth"], node["name"], node["calls"]) for node in nodes)


def test_a_stack_too_deep_to_follow_is_cut_alike_without_stops(processes):
    depth = 2500
    arguments = "--profile=alloc", build("bench/scaled"), "depth", depth
    (fast, walked), (_, unwound) = paths_by_engine(processes, *arguments)
    assert walked == unwound
    assert any(name == "[truncated]" and calls > 1400 for _, name, calls in walked)


@pytest.mark.parametrize("view", ["--memory", "--locks"])
def test_a_deep_stack_takes_no_stop_for_each_call(plain_xtrace, view):
    depth = 10_000
    trace = plain_xtrace.trace(view, build("bench/scaled"), "depth", depth)
    assert trace.status == 0
    assert int(trace.stdout) < depth / 4


@only_on("x86_64", "the program's assembly")
def test_a_full_table_is_named_and_loses_nothing(processes):
    arguments = "--profile=alloc", build("dense_calls")
    (fast, walked), (_, unwound) = paths_by_engine(processes, *arguments)
    assert walked == unwound
    assert sum(calls for _, name, calls in walked if name == "allocate_one") == 400
    assert any("table of stack frames is full" in notice for notice in fast.notices)

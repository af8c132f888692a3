"""Where calls are too many to time, --tree counts them in the target. Each path stays exact."""

import os
import re
import signal
from collections import Counter

import pytest
from harness import procfs
from harness.exports import folded
from harness.footprint import footprint
from harness.machine import only_on
from harness.perf import need_perf
from harness.programs import build

pytestmark = [
    only_on("x86_64", "counting calls by path"),
    pytest.mark.host("its calls are not short under emulation"),
]
ROUNDS = 400_000
RARE = ROUNDS // 1000
FOLDED = "--format=folded"
SAMPLED = "times are sampled"
WORK = {
    "leaf": ROUNDS,
    "tail_calls": ROUNDS,
    "tail_calls;leaf": ROUNDS,
    "descend": ROUNDS,
    "descend;descend": ROUNDS,
    "strlen": ROUNDS,
    "rare": RARE,
    "rare;getppid": RARE,
    "rare;getppid;getppid": RARE,
    "rare;_setjmp": RARE,
    "rare;jumps_out": RARE,
    "rare;jumps_out;leaf": RARE,
    "rare;jumps_out;_longjmp": RARE,
    "rare;leaf": RARE,
}


def program(*flags):
    return build("counted_paths", "-fno-builtin", "-U_FORTIFY_SOURCE", *flags)


def in_work(stacks):
    found = Counter()
    for stack, count in stacks.items():
        if "work;" in stack and "on_alarm" not in stack:
            found[stack.split("work;")[1]] += count
    return found


@pytest.mark.parametrize(
    "flags, extra, workers",
    [("-fplt", "", 1), ("-fno-plt", "", 1), ("-fplt", "thread", 2), ("-fplt", "fork", 2)],
)
def test_each_path_is_exact(plain_xtrace, flags, extra, workers):
    trace = plain_xtrace.trace("-f", "--tree", FOLDED, program(flags), extra)
    assert trace.status == 0 and SAMPLED in trace.stderr
    assert in_work(folded(trace.text)) == {path: workers * calls for path, calls in WORK.items()}


def test_signals_in_hooks_lose_no_call(plain_xtrace):
    trace = plain_xtrace.json("--tree", program(), "signals")
    signals, counts = int(trace.stdout), trace.counts("function")
    assert any(SAMPLED in notice for notice in trace.notices)
    assert (counts["on_alarm"], counts["descend"]) == (signals, 2 * ROUNDS)
    assert counts["leaf"] == 2 * ROUNDS + 2 * RARE + signals
    assert trace.counts("libcall")["strlen"] == ROUNDS


def test_hot_sites_keep_every_register_and_flag(plain_xtrace):
    rounds = 10 * ROUNDS
    trace = plain_xtrace.json("--tree", "--debug=decisions", build("hot_registers"), rounds)
    counts = trace.counts("function")
    assert trace.status == 0 and trace.stderr.count("is hot") == 5
    assert counts["carries"] == counts["jumps"] == counts["overwrites"] == rounds


def test_more_paths_than_the_board_holds(plain_xtrace):
    trace = plain_xtrace.json("--tree", program(), "paths")
    fan = [row["calls"] for row in trace.records("tree") if row["name"] in ("left", "right")]
    assert Counter(fan) == {3: 2**16 - 1}


def test_periods_add_up(plain_xtrace):
    trace = plain_xtrace.trace("--tree", "--interval=10ms", FOLDED, program())
    stacks = Counter()
    for line in trace.lines:
        stacks.update(folded(line))
    assert SAMPLED in trace.stderr and in_work(stacks) == WORK


def test_attached_and_left(plain_xtrace, processes):
    target = processes.start_ready(program(), "attach")
    tracing = plain_xtrace.attach(target.pid, "--tree", FOLDED)
    target.send()
    target.wait_for_output("done\n")
    trace = tracing.detach()
    stacks = folded(trace.text)
    assert SAMPLED in trace.stderr and in_work(stacks) == WORK
    assert all("main;work" in stack for stack in stacks if "work" in stack)
    assert target.wait().status == 0


def test_a_thread_that_only_counts_heals_when_the_engine_is_killed(plain_xtrace, processes):
    target = processes.start_ready(program(), "endless")
    before = footprint(target.pid, busy=True)
    tracing = plain_xtrace.attach(target.pid, "--tree")
    target.send()
    tracing.process.wait_for(lambda: SAMPLED in tracing.process.stderr, "it to count")
    os.kill(procfs.tracer(target.pid), signal.SIGKILL)
    tracing.wait()
    target.wait_for(lambda: before <= footprint(target.pid, busy=True), "it to heal")
    os.kill(target.pid, signal.SIGTERM)
    assert target.wait().status == 0


def test_times_below_the_resolution_are_marked(plain_xtrace):
    rows = plain_xtrace.json("--tree", program(), "paths").records("tree")
    marked = [row for row in rows if "resolution_ns" in row]
    assert all(row["self_time_ns"] < row["resolution_ns"] for row in marked)
    assert any(row["name"] == "left" for row in marked)
    text = plain_xtrace.trace("--tree", program(), "paths").text
    assert re.search(r" ~\d+ ns ", text) and "~ marks a time that is too short" in text


@pytest.mark.parametrize("view", ["-c", "--tree"])
def test_a_long_time_is_not_marked(plain_xtrace, view):
    rows = plain_xtrace.json(view, "sleep", "0.05").records(name="clock_nanosleep")
    assert rows and not any("resolution_ns" in row for row in rows)


def test_a_filter_has_every_call_timed(plain_xtrace):
    trace = plain_xtrace.json("--tree", "--slower=1ns", "-g", "work,leaf", program())
    assert trace.counts("function")["work"] == 1 and not trace.notices


@pytest.mark.alone
def test_samples_find_where_the_time_goes(plain_xtrace):
    trace = plain_xtrace.json("--tree", program(), "shares")
    [light], [heavy] = (trace.records("tree", name=name) for name in ("light", "heavy"))
    assert light["calls"] == heavy["calls"] == 5 * ROUNDS
    assert 1 < light["time_ns"] < heavy["time_ns"]


@pytest.mark.parametrize("view", ["-c", "--tree"])
def test_the_kernel_samples_a_thread_that_only_counts(plain_xtrace, processes, view):
    need_perf()
    target = processes.start_ready(program(), "endless")
    tracing = plain_xtrace.attach(target.pid, "--debug=decisions", view)
    target.send()
    tracing.process.wait_for(lambda: "begins to sample" in tracing.process.stderr, "samples")
    assert "strlen" in tracing.detach().text
    os.kill(target.pid, signal.SIGTERM)
    assert target.wait().status == 0

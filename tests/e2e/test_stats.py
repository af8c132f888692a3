"""--stats, against known amounts, getrusage and /proc."""

import os
import re
from pathlib import Path

import pytest

from harness import procfs
from harness.kernel_events import start_watching
from harness.processes import SLOWDOWN, wait_until
from harness.programs import build
from harness.workloads import dd
from harness.xtrace import JSON

ROUNDS, NAPS, THREADS, PAGES = 300, 40, 3, 2000


def own_usage(output):
    return {name: int(value) for name, value in re.findall(r"(\w+) (\d+)", output)}


def check_against_getrusage(stats, usage):
    """xtrace counts from a little before the program does, until a little after."""
    assert usage["inblk"] <= stats["inblk"] <= usage["inblk"] + 2048
    assert usage["oublk"] <= stats["oublk"] <= usage["oublk"] + 64
    assert PAGES <= usage["minflt"] <= stats["minflt"] <= usage["minflt"] + 400
    # A thread can be preempted a few times more after its last stop, as it wakes its waiters.
    assert usage["invcsw"] <= stats["invcsw"] + 3 * THREADS
    assert NAPS * THREADS // 2 <= stats["vcsw"] <= usage["vcsw"] + 50
    cpu_time = usage["user_ns"] + usage["system_ns"]
    start_up = 50e6 * SLOWDOWN
    assert cpu_time - 10e6 <= stats["user_ns"] + stats["system_ns"] <= cpu_time * 1.2 + start_up
    assert stats["user_ns"] == pytest.approx(usage["user_ns"], rel=0.3, abs=start_up)
    assert stats["threads"] == THREADS + 1


def test_started(xtrace):
    trace = xtrace.json("--stats", build("known_counts"))
    [stats] = trace.records("stats")
    check_against_getrusage(stats, own_usage(trace.stdout))
    assert (stats["msgsnd"], stats["msgrcv"]) == (3 * ROUNDS, 2 * ROUNDS)
    assert stats["peak_rss_bytes"] >= PAGES * os.sysconf("SC_PAGE_SIZE") * 0.9
    assert stats["descriptors"] == 9


def test_attached(xtrace, processes):
    target = processes.start_ready(build("known_counts"))
    proc = Path(f"/proc/{target.pid}")
    wait_until(lambda: procfs.state(target.pid) == "S", "the program to block")
    tracing = start_watching(xtrace, "--stats", "-p", target.pid)
    target.send()
    target.wait_for_output("done\n")
    wait_until(lambda: procfs.state(target.pid) == "S", "the program to block")
    rss = int(re.search(r"VmRSS:\s+(\d+)", (proc / "status").read_text())[1]) * 1024
    [stats] = tracing.detach().records("stats")

    usage = own_usage(target.stdout)
    check_against_getrusage(stats, usage)
    assert stats["vcsw"] + stats["stops"] >= usage["vcsw"]
    assert stats["vcsw"] < NAPS * THREADS + ROUNDS  # not a switch for each stop
    assert (stats["msgsnd"], stats["msgrcv"]) == (3 * ROUNDS, 2 * ROUNDS + 1)  # and the checkpoint
    assert stats["descriptors"] == len(list((proc / "fd").iterdir()))
    assert stats["rss_bytes"] == pytest.approx(rss, rel=0.05)


def test_syscalls_are_those_of_the_summary(xtrace):
    [stats] = xtrace.json("--stats", *dd(2000)).records("stats")
    calls = xtrace.json("-e", "trace=all", *dd(2000)).calls()
    assert stats["syscalls"] == len(calls) > 2000


def test_periods_and_children_add_up(xtrace):
    script = f"{build('known_counts')} </dev/null >first; {build('known_counts')} </dev/null; true"
    trace = xtrace.json("--stats", "-f", "--interval", "20ms", "sh", "-c", script)
    periods = trace.records("stats")
    usages = own_usage((xtrace.processes.folder / "first").read_text()), own_usage(trace.stdout)

    def total(records, field):
        return sum(record[field] for record in records)

    assert len(periods) > 2
    assert total(periods, "msgsnd") == 2 * 3 * ROUNDS
    assert total(usages, "oublk") <= total(periods, "oublk") <= total(usages, "oublk") + 128
    assert total(periods, "user_ns") + total(periods, "system_ns") >= 200e6


def test_run_queue_wait_is_the_kernels(plain_xtrace):
    """Two busy processes take turns on one processor."""
    spin = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; cat /proc/$$/schedstat"
    pin = "taskset", "-c", min(os.sched_getaffinity(0))
    both = f"sh -c '{spin}' & sh -c '{spin}'; wait"
    trace = plain_xtrace.json("--stats", "-f", *pin, "sh", "-c", both)
    waits = [int(line.split()[1]) for line in trace.stdout.splitlines()]
    [stats] = trace.records("stats")
    assert 0 < sum(waits) <= stats["run_queue_ns"] <= 6 * stats["elapsed_ns"]


def test_text(plain_xtrace):
    totals = plain_xtrace.trace("--stats", build("known_counts")).text
    assert re.search(r"^messages sent \(msgsnd\) +900 +[\d,]+/s$", totals, re.M), totals
    rates = plain_xtrace.trace("--stats", "-t", "--interval", "30ms", build("known_counts")).lines
    assert "msgsnd/s" in rates[0] and re.match(r"\d\d:\d\d:\d\d ", rates[1])
    assert len(rates[1].split()) == len(rates[0].split()) + 2  # the time, and RSS's unit


@pytest.mark.parametrize("mode", ["every_call", "descriptors", "datagrams"])
def test_calls_on_descriptors_take_no_stops(plain_xtrace, processes, mode):
    target = processes.start_ready(build("known_io"), mode)
    tracing = plain_xtrace.attach(target.pid, JSON, "--stats", "--engine=agent")
    target.send()
    target.wait_for_output("done\n")
    [stats] = tracing.detach().records("stats")
    assert stats["syscalls"] > 1200 and stats["stops"] < 400  # one call's stops in each round

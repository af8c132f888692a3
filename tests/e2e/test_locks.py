"""--locks, on scenes whose waits are fixed by sleeps. The programs have no frame pointers."""

import re

import pytest
from harness.exports import folded
from harness.programs import build
from harness.servers import SERVERS
from harness.xtrace import JSON
from soak.load import Load

MS = 1_000_000


def scene(name, *flags, cc=None):
    return build("paths/locks", "-fomit-frame-pointer", *flags, cc=cc), name


def lock(trace, name):
    (record,) = trace.records("lock", name=name)
    return record


def stack_through(record, function):
    (stack,) = (s for s in record["stacks"] if function in [f["name"] for f in s["frames"]])
    return stack


@pytest.mark.parametrize("flags", [[], ["-static"], ["-m32"]], ids=str)
def test_the_holder_that_others_waited_for(xtrace, flags):
    trace = xtrace.json("--locks", *scene("hog", *flags))
    queue = lock(trace, "queue_lock")
    assert trace.records("lock")[0] == queue
    assert (queue["acquisitions"], queue["contended"]) == (6, 3)
    hog, victim = stack_through(queue, "hog"), stack_through(queue, "victim")
    assert hog["held_ns"] > 295 * MS and hog["wait_ns"] == 0
    assert victim["wait_ns"] > 200 * MS and victim["blocking_ns"] == 0
    assert victim["wait_ns"] / 2 < hog["blocking_ns"] <= victim["wait_ns"]
    assert victim["held_ns"] < hog["held_ns"] / 2
    assert [frame["name"] for frame in victim["frames"][1:3]] == ["touch", "victim"]
    assert victim["frames"][1]["file"].endswith("locks.c")
    quiet = lock(trace, "quiet_lock")
    assert (quiet["acquisitions"], quiet["contended"], quiet["wait_ns"]) == (3, 0, 0)


def test_readers_share_a_lock_and_the_blame(xtrace):
    table = lock(xtrace.json("--locks", *scene("writer")), "table_lock")
    assert (table["kind"], table["acquisitions"], table["contended"]) == ("rwlock", 3, 1)
    readers, writer = stack_through(table, "reader"), stack_through(table, "writer")
    assert readers["wait_ns"] == 0 and readers["held_ns"] > 390 * MS
    assert 50 * MS < readers["blocking_ns"] <= writer["wait_ns"]


@pytest.mark.parametrize("cc", ["gcc", "musl-gcc"])
def test_a_condition_wait_is_neither_waiting_nor_holding(xtrace, cc):
    queue = lock(xtrace.json("--locks", *scene("condition", cc=cc)), "queue_lock")
    assert (queue["acquisitions"], queue["wait_ns"]) == (1, 0)
    assert 95 * MS < queue["held_ns"] < queue["ts_ns"] - 290 * MS


def test_attempts_that_fail(xtrace):
    stacks = lock(xtrace.json("--locks", *scene("refuse")), "queue_lock")["stacks"]
    counts = {s["frames"][0]["name"]: (s["acquisitions"], s["contended"]) for s in stacks}
    assert counts == {
        "pthread_mutex_lock": (1, 0),
        "pthread_mutex_trylock": (0, 1),
        "pthread_mutex_timedlock": (0, 1),
    }


def test_recursive_and_unnamed_locks_and_members(xtrace):
    trace = xtrace.json("--locks", *scene("kinds"))
    (recursive,) = trace.records("lock", address=trace.stdout.strip())
    assert (recursive["name"], recursive["acquisitions"], recursive["contended"]) == (None, 2, 0)
    assert recursive["held_ns"] > 95 * MS
    assert lock(trace, "account+0x40")["acquisitions"] == 1


def test_counts_are_exact_in_a_crowd(xtrace):
    queue = lock(xtrace.json("--locks", *scene("crowd")), "queue_lock")
    assert queue["acquisitions"] == 4000
    assert queue["held_ns"] < queue["ts_ns"] and queue["blocking_ns"] <= queue["wait_ns"]


def test_a_wait_for_an_unseen_holder_that_outlasts_the_trace(xtrace, processes):
    target = processes.start_ready(*scene("early"))
    tracing = xtrace.attach(target.pid, "--locks", "--format=json")
    target.send()
    target.wait_for_output("done\n")
    queue = lock(tracing.detach(), "queue_lock")
    assert (queue["acquisitions"], queue["contended"], queue["blocking_ns"]) == (0, 1, 0)
    assert queue["wait_ns"] > 20 * MS
    assert target.wait().status == 0


def test_each_process_has_its_own_locks(xtrace):
    records = xtrace.json("--locks", "-f", *scene("family")).records("lock", name="queue_lock")
    assert sorted(record["acquisitions"] for record in records) == [1, 2]


def test_intervals_share_out_the_time(xtrace):
    # Static, so that no report stops to read the C library's debug information.
    trace = xtrace.json("--locks", "--interval=40ms", *scene("hog", "-static"))
    periods = trace.records("lock", name="queue_lock")
    assert len(periods) > 3 and sum(record["acquisitions"] for record in periods) == 6
    assert 200 * MS < sum(record["held_ns"] for record in periods) < periods[-1]["ts_ns"]


def test_locks_past_the_limit_share_a_row(plain_xtrace):
    trace = plain_xtrace.json("--locks", "--max-paths=80", *scene("many"))
    assert len(trace.records("lock")) == 11
    assert trace.records("lock", pid=0)[0]["acquisitions"] >= 190
    assert any("limit of 80" in notice for notice in trace.notices)


def test_text_and_folded(plain_xtrace):
    text = plain_xtrace.trace("--locks", *scene("hog")).text
    assert re.search(r"^ +6 +3 .* queue_lock$", text, re.MULTILINE)
    assert re.search(r"waited .*\n.*\n +touch at locks.c:\d+\n +victim at", text)
    assert re.search(r"held .* while others waited .*\n.*\n +hog at locks.c", text)
    stacks = folded(plain_xtrace.trace("--locks", "--format=folded", *scene("hog")).text)
    stack, microseconds = stacks.most_common(1)[0]
    assert stack.endswith("victim;touch;pthread_mutex_lock;queue_lock")
    assert 200_000 < microseconds < 30_000_000


@pytest.mark.slow
def test_a_database_under_load(plain_xtrace):
    with SERVERS["mariadb"]() as server, Load(server) as load:
        load.check()
        tracing = plain_xtrace.attach(server.process.pid, JSON, "--locks")
        load.check(250)  # with new connections, which take global locks
        trace = tracing.detach()
        load.check()
    locks = trace.records("lock")
    names = {f["name"] for each in locks for stack in each["stacks"] for f in stack["frames"]}
    assert "dispatch_command" in names and "[truncated]" not in names
    assert "LOCK_thread_id" in [each["name"] for each in locks]
    assert max(each["acquisitions"] for each in locks) > 250

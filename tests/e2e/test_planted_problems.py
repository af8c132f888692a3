"""--explain must name each planted problem in its first sentence, and give advice that works."""

import re
import shlex

import pytest
from harness.troubles import start_trouble

pytestmark = pytest.mark.host("emulation changes the shares of time")

# The language, the fault, the verdict, and what the sentence must have.
PROBLEMS = [
    ("c", "compute", "user_cpu", "checksum"),
    ("c", "kernel", "kernel_cpu", "read_zeroes"),
    ("c", "sleep", "sleep", r"retry_later \(troubles.c:\d+\)"),
    ("c", "backend", "network", r"127.0.0.1:\d+, in ask_database"),
    ("c", "pipe", "pipe", "write_log"),
    ("c", "deadlock", "deadlock", "^Deadlock: 2 threads.*audit.*deposit"),
    ("c", "join", "deadlock", "^Deadlock: 2 threads.*shut_down.*look_up"),
    ("c", "rwlock", "deadlock", "^Deadlock: 2 threads wait for each other, in swap_tables"),
    ("c", "holder", "lock", "accounts, in look_up.*holder sleeps in reload"),
    ("c", "futex", "lock", "own_lock, in take_own_lock"),
    ("c", "loop", "user_cpu", "checksum.*busy time"),
    ("c", "idle", "idle", "waits for work"),
    ("c++", "compute", "user_cpu", "in count_words"),
    ("c++", "future", "sleep", "in fetch_price"),
    ("c++", "convoy", "lock", "in save_settings"),
    ("c++", "deadlock", "deadlock", "^Deadlock: 2 threads.* in transfer"),
    ("rust", "compute", "user_cpu", "build_index"),
    ("rust", "convoy", "lock", "update_cache"),
    ("rust", "deadlock", "deadlock", "^Deadlock: 2 threads.*transfer"),
    ("rust", "pool", "idle", "waits for work"),
    ("go", "compute", "user_cpu", "main.rankPlayers"),
    ("go", "convoy", "lock", "main.updateCache"),
    ("go", "sleep", "sleep", "main.retryLater"),
    ("go", "backend", "network", "main.askDatabase"),
    ("go", "deadlock", "deadlock", "^Deadlock: 2 goroutines.*main.deposit.*main.audit"),
    ("go", "channel", "deadlock", "^Deadlock: 2 goroutines.*channel.*pushOrder.*pushReply"),
    ("python", "compute", "user_cpu", "in export_orders"),
    ("python", "gil", "lock", "the GIL, in export_orders"),
    ("python", "convoy", "lock", "in update_cache"),
    ("python", "backend", "network", "in ask_database"),
    ("python", "blocking", "sleep", "in load_profile"),
    ("python", "deadlock", "deadlock", "^Deadlock: 2 threads.*deposit.*audit"),
    ("python", "future", "stuck", "a future's result, in fan_out"),
    ("python", "timer", "sleep", "throughout in heartbeat.*otherwise waits for work"),
    ("java", "compute", "user_cpu", "Troubles.buildIndex"),
    ("java", "convoy", "lock", r"monitor.*Account, in Troubles.writeLog"),
    ("java", "reentrant", "lock", "Troubles.borrowConnection"),
    ("java", "sleep", "sleep", "Troubles.retryLater"),
    ("java", "child", "child", "in Troubles.runTool"),
    ("java", "deadlock", "deadlock", "^Deadlock: 2 threads.*Troubles.transfer"),
    ("node", "compute", "user_cpu", "in renderReport"),
    ("node", "hash", "user_cpu", "in hashPassword"),
    ("node", "regexp", "user_cpu", "in validateEmail"),
    ("node", "wait", "thread", "in backOff"),
    ("node", "exec", "child", "in convertImage"),
]


def case(language, fault, *rest):
    marks = [pytest.mark.slow] * (language != "c")
    return pytest.param(language, fault, *rest, id=f"{language}-{fault}", marks=marks)


@pytest.mark.parametrize("language, fault, verdict, words", [case(*row) for row in PROBLEMS])
def test_it_is_named_first(plain_xtrace, processes, language, fault, verdict, words):
    target = start_trouble(processes, language, fault)
    tracing = plain_xtrace.start("--format=json", "--explain", "--interval=500ms", "-p", target.pid)
    # On a busy machine, xtrace spends the first period reading symbols.
    tracing.process.wait_for(lambda: tracing.text.count('"explanation"') > 1, "a second report")
    explanation = tracing.detach().records("explanation")[1]
    assert explanation["verdict"] == verdict, explanation["summary"]
    assert re.search(words, explanation["summary"]), explanation["summary"]
    for advice in explanation["next"]:
        result = plain_xtrace.run("--duration=100ms", *shlex.split(advice)[1:])
        assert result.status == 0 and target.running, (advice, result)


LOCKS = [
    ("c", "futex", "take_own_lock"),
    ("rust", "convoy", "update_cache"),
    ("go", "convoy", "updateCache"),
    ("python", "convoy", "update_cache"),
    ("java", "convoy", "writeLog"),
]


@pytest.mark.parametrize("language, fault, function", [case(*row) for row in LOCKS])
def test_locks_finds_any_futex(plain_xtrace, processes, language, fault, function):
    target = start_trouble(processes, language, fault)
    worst = plain_xtrace.json("--locks", "--duration=400ms", "-p", target.pid).records("lock")[0]
    assert worst["kind"] == "sampled" and function in str(worst["stacks"][0]), worst
    text = plain_xtrace.trace("--locks", "--top=1", "--duration=400ms", "-p", target.pid).text
    assert function in text, text


def test_locks_leads_with_a_deadlock(xtrace, processes):
    target = start_trouble(processes, "c", "deadlock")
    lines = xtrace.trace("--locks", "--duration=300ms", "-p", target.pid).lines
    assert re.match("Deadlock: 2 threads wait for each other, in audit.* and deposit", lines[0])
    cycle = [
        re.match(r"  thread (\d+) .* for (\w+), held by thread (\d+)", each) for each in lines[1:3]
    ]
    assert [each[2] for each in cycle] == ["accounts", "ledger"]
    assert (cycle[0][1], cycle[0][3]) == (cycle[1][3], cycle[1][1])

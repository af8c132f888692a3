"""Each language's frames, in each place that shows a stack."""

import gzip
import re

import pytest
from harness.paths import PROGRAM_SOURCES, XTRACE
from harness.processes import wait_until
from harness.profiles import start_sampling
from harness.programs import build
from harness.samples import cpu_seconds
from harness.virtual_machines import java_of, node_of

PROGRAMS = PROGRAM_SOURCES / "languages"
COMMANDS = {
    "python": lambda: ["/usr/bin/python3", "-S", PROGRAMS / "chores.py"],
    "go": lambda: [build("languages/chores.go", "-ldflags=-s -w")],
    "java": lambda: [java_of(17), "-XX:-UsePerfData", "-cp", build("languages/Chores"), "Chores"],
    "node": lambda: [node_of(20), PROGRAMS / "chores.js"],
}
LANGUAGES = ["python", *(pytest.param(name, marks=pytest.mark.slow) for name in list(COMMANDS)[1:])]
EXPORTS = "svg", "folded", "callgrind", "pprof"

pytestmark = [
    pytest.mark.parametrize("language", LANGUAGES),
    pytest.mark.host("emulation is too slow for a profile to see every chore"),
]


@pytest.fixture
def target(processes, language):
    return processes.start_ready(*COMMANDS[language]())


def work(target, rounds=1):
    done = target.stdout.count("done\n")
    target.send("\n" * rounds)
    target.wait_for(lambda: target.stdout.count("done\n") == done + rounds, "its chores")


def work_for_samples(target):
    end = cpu_seconds(target.pid) + 0.06
    work(target, 4)
    while cpu_seconds(target.pid) < end:
        work(target)


def has(text, function):
    return re.search(rf"\b{function}\b", text)


def has_line_in(text, function):
    return re.search(rf"\b{function} at [cC]hores\.\w+:\d+$", text, re.MULTILINE)


def test_sampled_views(plain_xtrace, target, language):
    def report(*view):
        tracing = start_sampling(plain_xtrace, target.pid, "--rate=499", *view)
        work_for_samples(target)
        trace = tracing.detach()
        assert "only native frames" not in trace.stderr
        return trace.text

    assert has(report("--profile=cpu"), "compute")
    assert has(report("--profile=offcpu", "--format=folded"), "rest")
    assert re.search(r"\b(compute|rest|contend)\b", report("--explain"))


def test_exports(plain_xtrace, target, tmp_path):
    outputs = [word for name in EXPORTS for word in ("-o", f"wall.{name}")]
    outputs.append("--format=callgrind")  # no file's name stands for it
    tracing = start_sampling(plain_xtrace, target.pid, "--profile=wall", "--rate=499", *outputs)
    work_for_samples(target)
    tracing.detach()
    for name in EXPORTS:
        written = (tmp_path / f"wall.{name}").read_bytes()
        text = gzip.decompress(written) if name == "pprof" else written
        assert b"compute" in text and b"rest" in text, name


def test_views_of_calls(plain_xtrace, target, language):
    def report(*view, rounds=2):
        tracing = plain_xtrace.attach(target.pid, *view)
        work(target, rounds)
        return tracing.detach().text

    work(target)
    assert has(report("-k", "-P", "/dev/null", "-e", "trace=write"), "save")
    assert has(report("--profile=io"), "save")
    assert has(report("--profile=alloc"), "keep")
    assert has_line_in(report("--memory"), "keep")
    if language == "node":
        # It only waits under a lock of V8's. The text drops that stack if any other had a waiter.
        assert re.search(r'"rest".*chores\.js', report("--locks", "--format=json"))
        return
    locks = report("--locks", "--rate=499", rounds=6)
    assert has_line_in(locks, "contend")
    assert language != "java" or "the monitor of the class Chores" in locks


def test_watch(terminal, target):
    def shown(pattern):
        def shows():
            work(target)
            return re.search(pattern, terminal.text, re.MULTILINE)

        wait_until(shows, pattern)

    terminal.run(XTRACE, "--watch", "--interval=0.1", "-p", target.pid)
    terminal.wait_for("6 Threads")
    terminal.press("1", "Enter")
    shown(r"^. \S*compute ")
    terminal.press("Escape", "Escape", "3")
    terminal.wait_for(r"^> heap ")
    terminal.choose("all")
    shown(r"^. \w+ < (\.\.\. < )?\S*keep ")

"""Goroutines and Go's stacks, held to the runtime's own dump."""

import re

import pytest
from harness import procfs
from harness.conda import conda_program
from harness.processes import wait_until
from harness.programs import build
from harness.samples import sample_for, sampled_stacks

STRIPPED = "-ldflags=-s -w"
ROOTS = {f"runtime.{name}" for name in ("goexit", "mcall", "mstart", "morestack", "sigtramp")}


def toolchains(*flags):
    """The newest Go builds only PIE, as each mode has it compile its library again."""
    newest = pytest.param("newest", (*flags, "-buildmode=pie"), id="newest", marks=pytest.mark.slow)
    debian = pytest.param("debian", flags, id="debian")
    return pytest.mark.parametrize("go, flags", [debian, newest])


def make(name, go, flags):
    compiler = str(conda_program("go", "go-nocgo=1.26")) if go == "newest" else None
    return build(f"languages/{name}", *flags, cc=compiler)


def own_dump(target):
    """By id: the reason that it waits, its frames and its creator, once all wait."""

    def ask():
        asked = target.stdout.count("\nend\n")
        target.send()
        target.wait_for(lambda: target.stdout.count("\nend\n") > asked, "its own dump")
        goroutines = {}
        text = target.stdout.split("\nend\n")[-2]
        for number, reason, rest in re.findall(r"goroutine (\d+) \[(.*?)[],].*\n((?:.+\n)+)", text):
            calls = re.findall(r"^(\S+)\(.*\)\n\t(\S+):(\d+)", rest, re.MULTILINE)
            creator = re.search(r"^created by (\S+).*\n\t(\S+):(\d+)", rest, re.MULTILINE)
            goroutines[int(number)] = reason, calls, creator and creator.groups()
        del goroutines[1]
        return (
            all(not reason.startswith("run") for reason, *_ in goroutines.values()) and goroutines
        )

    return wait_until(ask, "its goroutines to settle")


def place(frame):
    return frame["function"].removesuffix(".abi0"), frame["file"], str(frame["line"])


def names(frames):
    return [
        (frame.get("function") or frame.get("name") or "").removesuffix(".abi0") for frame in frames
    ]


@toolchains(STRIPPED)
@pytest.mark.arch
def test_goroutines_are_the_runtimes_own(plain_xtrace, processes, go, flags):
    target = processes.start_ready(make("stuck_goroutines", go, flags))
    expected = own_dump(target)
    trace = plain_xtrace.json("--stack", target.pid)
    found = {record["id"]: record for record in trace.records("goroutine")}
    assert len(expected) == 55 and not trace.notices
    for number, (reason, calls, creator) in expected.items():
        goroutine = found[number]
        assert (goroutine["state"], goroutine["wait_reason"]) == ("waiting", reason)
        assert place(goroutine["created_by"]) == creator
        assert {frame["language"] for frame in goroutine["frames"]} == {"go"}
        # Go leaves out its runtime's frames, and the wrappers that its compiler makes.
        shown = [p for p in map(place, goroutine["frames"]) if p[0] in {call[0] for call in calls}]
        assert shown == calls and "cut_short" not in goroutine
        assert names(goroutine["frames"])[-1] == "runtime.goexit"

    text = plain_xtrace.run("--stack", "--group", target.pid).stdout
    assert re.search(r"\n50 goroutines: waiting \(chan receive\)\n  \d+, .* and 34 more\n", text)
    assert text.count("main.receive (inlined)") == 1
    groups = plain_xtrace.json("--stack", "--group", target.pid).records("goroutine")
    assert max(len(group.get("ids", ())) for group in groups) == 50


CROSSINGS = ["c_innermost", "main.goBack", "c_relay", "main.goBack", "c_relay", "main.main"]


def crossings(frames):
    return [name for name in names(frames) if name in CROSSINGS]


@pytest.fixture
def with_c(monkeypatch):
    monkeypatch.setenv("CGO_ENABLED", "1")
    monkeypatch.setenv("CC", "gcc")


@toolchains()
@pytest.mark.host("Go's C compiler would have to be the guest's")
def test_c_stands_between(plain_xtrace, processes, with_c, go, flags):
    program = make("go_and_c", go, flags)
    target = processes.start_ready(program)
    wait_until(lambda: procfs.state(target.pid) == "S", "it to pause")
    trace = plain_xtrace.json("--stack", target.pid)
    (goroutine,) = trace.records("goroutine", id=1)
    (thread,) = trace.records("stack", tid=goroutine["tid"])
    assert crossings(thread["frames"]) == crossings(goroutine["frames"]) == CROSSINGS
    assert "cut_short" not in thread

    spinner = processes.start_ready(program, "spin")
    stacks = list(sampled_stacks(sample_for(plain_xtrace, spinner, 0.3, "--profile", "--rate=999")))
    whole = sum(time for frames, time in stacks if crossings(frames) == CROSSINGS[::-1])
    assert whole > 0.8 * sum(time for frames, time in stacks if "c_innermost" in crossings(frames))


@pytest.mark.host("Go's C compiler would have to be the guest's")
def test_call_from_c_has_the_goroutines_stack(xtrace, with_c):
    tracing = xtrace.start(
        "--format=json", "-f", "-k", "-e", "trace=write", make("go_and_c", "debian", ())
    )
    tracing.wait_for_trace("main.main")
    (call,) = tracing.detach(9).calls("write")
    assert crossings(call["frames"]) == CROSSINGS


def test_busy_server(plain_xtrace, processes):
    target = processes.start_ready(make("go_server", "debian", (STRIPPED,)))
    trace = sample_for(plain_xtrace, target, 1.0, "--profile", "--rate=999")
    stacks = [(names(frames), time) for frames, time in sampled_stacks(trace) if len(frames) > 1]
    whole = sum(time for stack, time in stacks if stack[0] in ROOTS)
    assert whole >= 0.99 * sum(time for _, time in stacks)
    assert any("main.shop" in stack for stack, _ in stacks)
    assert any(stack[0] == "runtime.goexit" and "runtime.gcDrain" in stack for stack, _ in stacks)

    for goroutine in plain_xtrace.json("--stack", target.pid).records("goroutine"):
        assert "cut_short" in goroutine or names(goroutine["frames"])[-1] in ROOTS
    assert target.running

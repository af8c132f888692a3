"""A traced program behaves as it would untraced, is counted exactly, and is left as it was."""

import signal

import pytest
from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.xtrace import JSON
from hazards import AARCH64, CODE, HAZARDS, TIMEOUT, Rounds, run_round, ticks_in

VIEWS = {"live": [], "summary": ["-c"], "tree": ["--tree"]}
# Under emulation these are slow, as their signals come faster than they can be handled.
STORMS = {"interrupted", "late_handler", "tracer_signals", "timer_signals"}


def in_both_guests(hazard):
    if hazard in CODE + AARCH64:  # which the agent runs when attached, below
        yield pytest.mark.arch("ptrace")
    elif hazard.program != "restricted" and not (hazard.program in STORMS and hazard.threaded):
        yield pytest.mark.arch("agent")
    if hazard.program not in STORMS:
        yield pytest.mark.old_kernel("auto")


def on_aarch64_if_about_code(hazard):
    if hazard in CODE + AARCH64:
        yield pytest.mark.arch("agent")


def cases(hazards, quick_view, views=VIEWS, guest_marks=in_both_guests):
    """Every hazard in every view. All but `quick_view` are marked slow, and no guest runs those."""

    def marks(hazard, view):
        yield pytest.mark.skipif(not hazard.can_run, reason="only root can do this")
        # The tree of a Go program holds its whole runtime.
        if hazard.slow or view != quick_view or (hazard.is_go and view == "tree"):
            yield pytest.mark.slow
        yield from guest_marks(hazard)

    return [
        pytest.param(hazard, view, id=f"{hazard.name}-{view}", marks=list(marks(hazard, view)))
        for hazard in hazards
        for view in views
    ]


def check_counts(trace, view, hazard, ticks, has_probes=True):
    assert ticks >= 300, "too few calls to make a site hot"
    tick_names = {"syscall": "getppid"}
    steps_back = any("--engine=agent takes that risk" in notice for notice in trace.notices)
    if hazard.lacks_standby == "if slow":
        has_probes = not steps_back
    assert steps_back != has_probes, trace.notices
    if has_probes and hazard.has_imports:
        tick_names["libcall"] = "getppid"
    if has_probes and view == "tree":
        tick_names["function"] = "main.tick" if hazard.is_go else "tick"
    for kind in tick_names:
        expected = {tick_names[kind]: ticks} | hazard.counts.get(kind, {})
        counts = trace.counts(kind)
        assert {name: counts[name] for name in expected} == expected, (kind, trace.notices)


def untraced_output(processes, hazard, rounds=1):
    result = processes.run(*hazard.command(), input="+" * rounds)
    assert result.status == hazard.status, result.stderr
    return result.stdout


@pytest.mark.parametrize("hazard, view", cases(HAZARDS, "live"))
def test_started(xtrace, processes, hazard, view):
    expected = untraced_output(processes, hazard)
    trace = xtrace.json(*VIEWS[view], *hazard.command(), timeout=TIMEOUT)
    assert (trace.status, trace.stdout) == (hazard.status, expected), trace.stderr
    has_probes = xtrace.engine != "auto" or hazard.lacks_standby != "always"
    check_counts(trace, view, hazard, sum(ticks_in(trace.stderr)), has_probes)


@pytest.mark.parametrize("hazard, view", cases(HAZARDS, None, ["--memory"]))
def test_stacks_walked_and_exits_held(plain_xtrace, processes, hazard, view):
    expected = untraced_output(processes, hazard)
    trace = plain_xtrace.json(view, "--engine=agent", "-f", *hazard.command(), timeout=TIMEOUT)
    assert (trace.status, trace.stdout) == (hazard.status, expected), trace.stderr
    assert trace.records("memory"), trace.notices


@pytest.mark.parametrize("hazard, view", cases(HAZARDS, None, ["-yy"]))
def test_the_agent_makes_syscalls_of_its_own(plain_xtrace, processes, hazard, view):
    """strace's -C has it read a clock around every call, and -yy look up every descriptor."""
    expected = untraced_output(processes, hazard)
    strace = plain_xtrace.named("strace")
    trace = strace.trace("--engine=agent", "-C", view, "-f", *hazard.command(), timeout=TIMEOUT)
    assert (trace.status, trace.stdout) == (hazard.status, expected), trace.stderr
    assert "/proc/thread-self" not in trace.text
    assert trace.text.count("getppid(") == sum(ticks_in(trace.stderr)) + hazard.child_ticks


@pytest.mark.parametrize("hazard, view", cases([h for h in HAZARDS if h.child_ticks], "summary"))
def test_children_followed(xtrace, processes, hazard, view):
    expected = untraced_output(processes, hazard)
    trace = xtrace.json("-f", *VIEWS[view], *hazard.command())
    assert (trace.status, trace.stdout) == (hazard.status, expected), trace.stderr
    check_counts(trace, view, hazard, sum(ticks_in(trace.stderr)) + hazard.child_ticks)


@pytest.mark.parametrize("hazard, view", cases([h for h in HAZARDS if h.ends], "summary"))
def test_attached_to_the_end(xtrace, processes, hazard, view):
    target = processes.start_ready(*hazard.command())
    tracing = xtrace.attach(target.pid, JSON, *VIEWS[view])
    result, trace = target.wait(), tracing.wait()
    assert (result.status, result.stdout) == (hazard.status, untraced_output(processes, hazard))
    assert trace.status == 0, trace.stderr
    check_counts(trace, view, hazard, sum(ticks_in(result.stderr)))


LASTING = [hazard for hazard in HAZARDS if not hazard.ends]


@pytest.mark.parametrize(
    "hazard, view", cases(LASTING, "tree", guest_marks=on_aarch64_if_about_code)
)
def test_attached_for_a_round(xtrace, processes, hazard, view):
    target = processes.start_ready(*hazard.command())
    run_round(target)  # loads libraries and sets handlers
    before = footprint(target.pid, hazard.threaded)

    tracing = xtrace.attach(target.pid, JSON, *VIEWS[view])
    run_round(target)
    trace = tracing.detach()
    assert trace.status == 0, trace.stderr
    has_probes = xtrace.engine != "auto" or not hazard.lacks_standby
    check_counts(trace, view, hazard, ticks_in(target.stderr)[1], has_probes)
    wait_for_footprint(target.pid, before, hazard.threaded)

    run_round(target)
    result = target.wait()
    assert (result.status, result.stdout) == (0, untraced_output(processes, hazard, rounds=3))


@pytest.mark.parametrize(
    "hazard, view", cases([h for h in LASTING if not h.slow], None, ["live", "tree"])
)
def test_attached_and_detached_in_mid_round(xtrace, processes, hazard, view):
    """Threads are born and die, and traps and signals are in flight, as xtrace comes and goes."""
    target = processes.start_ready(*hazard.command())
    run_round(target)
    before = footprint(target.pid, hazard.threaded)
    rounds = Rounds(target)

    def is_traced_and_working():
        finished = rounds.feed()
        if procfs.tracer(target.pid):
            first_traced.setdefault(how, finished)
        return finished > first_traced.get(how, finished) + extra_rounds

    first_traced = {}
    for how, extra_rounds in (signal.SIGINT, 0), (signal.SIGKILL, 1):
        tracing = xtrace.start("-p", target.pid, *VIEWS[view])
        target.wait_for(is_traced_and_working, "a round under xtrace", TIMEOUT)
        trace = tracing.detach(how)
        assert trace.status == (0 if how == signal.SIGINT else -how), trace.stderr

    target.wait_for(rounds.are_finished, "the last round")
    wait_for_footprint(target.pid, before, hazard.threaded)
    result = target.wait()
    one_round = untraced_output(processes, hazard).removeprefix("ready\n")
    assert (result.status, result.stdout) == (
        0,
        "ready\n" + one_round * rounds.asked,
    ), result.stderr

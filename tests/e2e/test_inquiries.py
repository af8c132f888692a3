"""-y, -yy, -P, --trace-fds and strace's -c take no stop for each call, and lose nothing by it."""

import re

import pytest
from harness.programs import build
from harness.xtrace import Xtrace

ROUNDS = 100  # in each half of a run
REFUSED = 77


@pytest.fixture
def program():
    return build("descriptor_rounds", "-D_GNU_SOURCE")


def assert_no_stops(trace):
    """A busy machine may fill a ring, or make a file system wait, now and then."""
    assert trace.status == 0, trace.stderr
    assert int(trace.stdout.split()[-1]) < ROUNDS / 4


def rounds_of(trace):
    """The lines of the rounds, without the numbers that differ between runs."""
    text = trace.text[trace.text.index("getrusage(") : trace.text.rindex("getrusage(")]
    text = re.sub(r"0x[0-9a-f]+|\d{4,}|process-\d+", "N", text)
    return [line for line in text.splitlines() if not line.startswith("getrusage(")]


@pytest.mark.parametrize("option", ["-y", "-yy"])
@pytest.mark.parametrize("kind", ["files", "sets", "passing", "connections"])
def test_descriptors_are_shown_as_at_a_stop(processes, program, kind, option):
    fast, stopped = (
        Xtrace(processes, engine).trace(option, "-a0", "-e", "trace=all", program, kind)
        for engine in ("auto", "ptrace")
    )
    assert_no_stops(fast)
    assert int(stopped.stdout) > ROUNDS
    assert rounds_of(fast) == rounds_of(stopped)
    assert sum("<" in line for line in rounds_of(fast)) > 2 * ROUNDS


def test_a_name_follows_renames_and_deletion(plain_xtrace, processes, program):
    trace = plain_xtrace.trace("-y", "-e", "write", program, "files")
    assert_no_stops(trace)
    folder = processes.folder.resolve()
    assert trace.text.count(f'<{folder}/old/data>, "first"') == 2 * ROUNDS
    assert trace.text.count(f'<{folder}/new/data>, "moved"') == 2 * ROUNDS
    assert trace.text.count(f'<{folder}/new/data>(deleted), "deleted"') == 2 * ROUNDS


def test_a_rename_by_another_process_shows_from_the_next_call(plain_xtrace, processes, program):
    tracing = plain_xtrace.start("-y", "-e", "write", program, "rotated")
    tracing.process.wait_for_output("ready\n")
    (processes.folder / "log").rename(processes.folder / "log.1")
    tracing.process.send()
    trace = tracing.wait()
    assert_no_stops(trace)
    assert re.findall(r'/([\w.]+)>, "line"', trace.text) == ["log"] * ROUNDS + ["log.1"] * ROUNDS


def test_path_filter_goes_by_the_name_at_each_call(plain_xtrace, program):
    trace = plain_xtrace.json("-P", "*/new/data", program, "files")
    assert_no_stops(trace)
    assert trace.counts("syscall") == {"dup": 2 * ROUNDS, "write": 4 * ROUNDS}


@pytest.mark.parametrize("shown", [[], ["-c"], ["-e", "raw=all"]], ids=["lines", "counts", "raw"])
@pytest.mark.parametrize("choice", [["-P", "*/log"], ["--trace-fds=20"]], ids=["path", "number"])
def test_filters_see_the_whole_of_a_set(plain_xtrace, program, choice, shown):
    trace = plain_xtrace.json(*choice, *shown, "-e", "trace=/poll|select", program, "sets")
    assert_no_stops(trace)
    assert list(trace.counts("syscall").values()) == [2 * ROUNDS, 2 * ROUNDS]


def test_a_filter_does_not_search_all_of_a_huge_set(plain_xtrace, program):
    for fd, matched in (20, 2 * ROUNDS), (21, 0):
        trace = plain_xtrace.json(f"--trace-fds={fd}", "-e", "/select", program, "huge-select")
        assert (trace.status, len(trace.calls())) == (0, matched)


@pytest.mark.parametrize("kind", ["filtered", "jailed"])
def test_a_confined_program_takes_stops(processes, program, kind):
    (untraced := processes.new_path("untraced")).mkdir()
    if processes.run(program, kind, cwd=untraced).status == REFUSED:
        pytest.skip("this machine allows no user namespace")
    trace = Xtrace(processes, "agent").trace("-y", "-e", "write", program, kind)
    assert trace.status == 0
    assert trace.text.count(f'<{processes.folder.resolve()}/log>, "line"') == 2 * ROUNDS
    assert "it has a seccomp filter or another root" in trace.stderr


def test_system_time_takes_no_stops(plain_xtrace, program):
    trace = plain_xtrace.named("strace").trace("-c", program, "files")
    assert_no_stops(trace)
    assert re.search(rf"\s{2 * ROUNDS}\s+dup\b", trace.text)


def test_system_time_leaves_out_waiting(xtrace, program):
    trace = xtrace.named("strace").trace("-c", "-U", "time-total,name", program, "work-and-sleep")
    seconds = {name: float(time) for time, name in re.findall(r"(\d+\.\d+) (\w+)", trace.text)}
    assert 0 < seconds["clock_nanosleep"] < 2 * ROUNDS * 0.002 / 2
    assert seconds["read"] > seconds["close"]

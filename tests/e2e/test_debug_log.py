"""--debug logs what xtrace does to a target, and none of the target's data."""

import re

LINE = re.compile(r"xtrace: debug: [\d.]+ (\w+)(?: (\d+))?: (.*)")


def log_of(xtrace, option):
    trace = xtrace.trace(option, "-f", "sh", "-c", "/bin/echo confidential; exit 3")
    assert (trace.status, trace.stdout) == (3, "confidential\n")
    assert "confidential" not in trace.stderr and "debug:" not in trace.text
    return LINE.findall(trace.stderr)


def test_the_whole_log(xtrace):
    log = log_of(xtrace, "--debug")
    assert {part for part, _, _ in log} == {"stops", "patches", "loans", "decisions"}
    assert "it enters execve" in [text for _, _, text in log]
    states = {}
    for _, tid, text in log:
        if change := re.fullmatch(r"([a-z ]+) -> ([a-z ]+)", text):
            assert states.get(tid, "running") == change[1], "a change of state was not logged"
            states[tid] = change[2]
    assert list(states.values()) == ["exiting"] * 2


def test_a_part_of_it(plain_xtrace):
    log = log_of(plain_xtrace, "--debug=loans,decisions")
    assert {part for part, _, _ in log} == {"loans", "decisions"}

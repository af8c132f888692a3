"""Checks the lines of programs that are built on tests/programs/prototypes/rounds.h."""

import re
from difflib import unified_diff
from pathlib import Path

from .processes import Argument
from .xtrace import Xtrace

EXPECTED = Path(__file__).parent.parent / "e2e" / "prototypes"
# Under --engine=auto the last rounds must run in the process.
ROUNDS = {"auto": 150, "agent": 4}


def expected_lines(name: str) -> list[str]:
    return (EXPECTED / name).read_text().splitlines()


def trace_rounds(xtrace: Xtrace, program: Path, *options: Argument) -> list[list[str]]:
    count = ROUNDS.get(xtrace.engine or "", 1)
    trace = xtrace.trace("-a0", *options, "-l", "getppid", program, str(count))
    assert trace.status == 0, trace.stderr
    rounds = re.split(r"^getppid\(\) = \d+\n", trace.text, flags=re.MULTILINE)[1:-1]
    assert len(rounds) == count
    return [text.splitlines() for text in rounds]


def assert_lines(lines: list[str], expected: list[str]) -> None:
    """In an expected line, <*> matches any text."""
    patterns = [re.escape(line).replace(re.escape("<*>"), ".*") for line in expected]
    seen = [
        wanted if re.fullmatch(pattern, line) else line
        for line, wanted, pattern in zip(lines, expected, patterns)
    ]
    seen += lines[len(expected) :]
    assert seen == expected, "\n".join(unified_diff(expected, seen, lineterm="", n=0))


def assert_rounds(xtrace: Xtrace, program: Path, expected: list[str], *options: Argument) -> None:
    for lines in trace_rounds(xtrace, program, *options):
        assert_lines(lines, expected)

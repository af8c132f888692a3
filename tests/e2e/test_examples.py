"""The one-line examples in the help, the manual and the docs are commands that xtrace accepts."""

import os
import re
import shlex

import pytest
from harness.paths import ROOT

NO_SUCH_PID = "4194305"  # past the kernel's limit
MACHINE_WIDE = r"--system|--kfunc"


def examples(xtrace):
    """Each without the word xtrace."""
    found = re.findall(r"^  xtrace (.*?)(?:  .*)?$", xtrace.run("--help").stdout, re.MULTILINE)
    manual = (ROOT / "docs" / "xtrace.1").read_text().replace(r"\(aq", "'").replace("\\-", "-")
    found += re.findall(r"^\\fBxtrace (.*)\\fR$", manual, re.MULTILINE)
    for page in ROOT / "README.md", ROOT / "docs" / "other-tools.md":
        found += re.findall(r"\| `xtrace ([^`]*)`", page.read_text())
    assert len(found) > 60
    return sorted(set(found))


def test_each_example_gets_as_far_as_its_target(plain_xtrace):
    for example in examples(plain_xtrace):
        if not re.search(MACHINE_WIDE, example):
            words = shlex.split(re.sub(r"\b(PID|812)\b", NO_SUCH_PID, example))
            result = plain_xtrace.run(*words, env=os.environ | {"PATH": "/nonexistent"})
            assert re.search(rf"cannot run |{NO_SUCH_PID}", result.stderr), (example, result)
            assert result.status in (1, 127), (example, result)


@pytest.mark.guest
def test_each_example_for_the_whole_machine_gets_as_far_as_its_output(plain_xtrace):
    for example in examples(plain_xtrace):
        if re.search(MACHINE_WIDE, example):
            result = plain_xtrace.run(*shlex.split(example), "-o", "/nonexistent/trace")
            assert result.status == 1 and "/nonexistent/trace" in result.stderr, (example, result)

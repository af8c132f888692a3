"""The checks themselves can fail, and a thinned matrix covers what it says."""

import itertools
import shutil

import pytest
from harness.matrix import covering_pairs, taking_turns
from harness.paths import ROOT
from harness.xtrace import ENGINES

pytestmark = pytest.mark.host("a guest has no .ci folder")


@pytest.mark.parametrize(
    "closing_line, status, totals",
    [
        ("90 passed, 2 skipped in 1s", 0, "90 passed, 0 failed, 2 skipped"),
        ("92 skipped in 1s", 0, "0 passed, 1 failed, 92 skipped"),
        ("2 passed, 90 skipped in 1s", 0, "2 passed, 1 failed, 90 skipped"),
        ("2 failed, 90 passed, 1 error in 1s", 1, "90 passed, 3 failed, 0 skipped"),
        ("90 passed in 1s", 2, "90 passed, 1 failed, 0 skipped"),
        ("", 0, "0 passed, 1 failed, 0 skipped"),
    ],
)
def test_a_step_is_judged_by_what_it_tested(processes, tmp_path, closing_line, status, totals):
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    (tmp_path / "dev").write_text(f"#!/bin/sh\necho '{closing_line}'\nexit {status}\n")
    (tmp_path / "dev").chmod(0o755)
    result = processes.run("bash", ".ci/run", "sanitize")
    assert result.stdout.splitlines()[-1] == totals
    assert (result.status == 0) == (" 0 failed" in totals)


def test_an_unknown_step_is_refused(processes):
    result = processes.run("bash", ROOT / ".ci/run", "tset")
    assert (result.status, result.stdout) == (2, "") and "no step 'tset'" in result.stderr


def all_cases(**parameters):
    columns = [[(name, value) for value in values] for name, values in parameters.items()]
    return list(map(frozenset, itertools.product(*columns)))


def test_every_two_values_still_meet():
    def pairs(cases):
        return {frozenset(pair) for case in cases for pair in itertools.combinations(case, 2)}

    cases = all_cases(engine=ENGINES, view="abc", program=range(20))
    chosen = covering_pairs(cases)
    assert pairs(chosen) == pairs(cases) and len(chosen) < 0.4 * len(cases)
    assert covering_pairs(all_cases(engine=ENGINES)) == set(all_cases(engine=ENGINES))


def test_engines_take_turns_and_no_case_is_lost():
    chosen = [dict(case) for case in taking_turns(all_cases(engine=ENGINES, program=range(9)), 1)]
    assert sorted(case["program"] for case in chosen) == list(range(9))
    assert {case["engine"] for case in chosen} == set(ENGINES)

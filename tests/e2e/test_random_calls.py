"""A program that makes random calls prints the same, traced and untraced.

To try more seeds: RANDOM_SEEDS=1-500 ./dev test tests/e2e/test_random_calls.py
"""

import os
from difflib import unified_diff

import pytest
from harness.programs import build

FIRST_SEED, LAST_SEED = map(int, os.environ.get("RANDOM_SEEDS", "1-12").split("-"))
SEEDS = range(FIRST_SEED, LAST_SEED + 1)
STEPS = 80
VIEWS = ["-f", "-c", "-f -c", "-f --tree"]
KINDS_OF_STEP = """unmap remap advise protect code action mask send take thread contend fork exec
    inherited interrupt wait transfer""".split()


@pytest.fixture
def program():
    return build("random_calls", "-fno-builtin")


def test_the_seed_decides_the_output_and_reaches_every_kind_of_step(processes, program):
    first, again, other = (processes.run(program, seed, 400) for seed in (1, 1, 2))
    assert first.status == 0 and first == again and first.stdout != other.stdout
    assert {line.split()[0] for line in first.stdout.splitlines()} == set(KINDS_OF_STEP)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("seed", SEEDS)
def test_tracing_changes_nothing(xtrace, processes, program, seed, view):
    untraced = processes.run(program, seed, STEPS)
    assert (untraced.status, untraced.stderr) == (0, "")
    traced = xtrace.trace(*view.split(), program, seed, STEPS)
    changes = list(
        unified_diff(untraced.stdout.split("\n"), traced.stdout.split("\n"), lineterm="")
    )
    assert not changes and traced.status == 0, "\n".join([*changes[:20], traced.stderr])
    assert "rt_sigprocmask" in traced.text

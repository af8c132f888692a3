"""./dev kills tells a harmed target from a whole one."""

import os
import signal

import pytest
from harness.paths import XTRACE
from kills.family import adopting_orphans, running
from kills.targets import started
from kills.trials import STAGES, Trial, run_trial

pytestmark = pytest.mark.host("the harness has no part that depends on the kernel")

# This changes nothing in the target, so the kernel's own detach leaves it whole.
HARMLESS = Trial("ptrace", ["-f", "-e", "trace=all"], "tracing", tracing_seconds=0, delay=0.05)


@pytest.mark.parametrize("name", ["threads", pytest.param("nginx", marks=pytest.mark.slow)])
def test_a_whole_target_passes_and_no_xtrace_is_left(name):
    with adopting_orphans(), started(name) as target:
        outcome = run_trial(HARMLESS, target)
        assert (outcome.harm, outcome.stages_passed) == ("", len(STAGES))
        assert not running(XTRACE)


def test_a_target_that_will_die_is_noticed():
    with adopting_orphans(), started("forks") as target:
        check = target.check
        target.check = lambda: (os.kill(target.pids[0], signal.SIGTRAP), check())
        outcome = run_trial(HARMLESS, target)
    assert outcome.stages_passed == 0 and f"died of signal {signal.SIGTRAP:d}" in outcome.harm

"""A quick run of the differential tester: generated calls print as strace 7.2 prints them."""

import pytest
from differential import descriptions
from differential.comparison import SPECIAL, UNPLAYABLE, VARIANTS, compare, make_calls
from differential.runner import Runner
from differential.sweep import edges, sweep
from harness.conda import conda_program
from harness.machine import only_on

pytestmark = [pytest.mark.slow, pytest.mark.host("it needs strace 7.2")]

# -Y names whichever processes happen to have the ids that were drawn.
STEADY_VARIANTS = [each for each in VARIANTS if each[0] != "-Y"]


@only_on("x86_64", "the player of calls")
@pytest.mark.parametrize("options, result", STEADY_VARIANTS)
def test_generated_calls_print_as_under_strace(options, result):
    described = descriptions.load(8)
    syscalls = [name for name in described.calls if name not in UNPLAYABLE]
    seed = f"{options} {result}"
    calls = make_calls(described, syscalls, 2, seed, result or 0)
    calls += make_calls(described, list(SPECIAL), 20, seed, result or 0)
    with Runner(conda_program("strace", "strace=7.2")) as runner:
        found = [each.show(200) for each in compare(runner, described, calls, options, result)]
    assert not found, "\n".join(found)
    assert len(calls) > 900


@only_on("x86_64", "the player of calls")
@pytest.mark.parametrize("options, result", [("", None), ("-v", 3), ("-X verbose -v", 2)])
def test_the_commands_of_multiplexers_print_as_under_strace(options, result):
    described = descriptions.load(8)
    calls = make_calls(described, ["ioctl"], 1200, options, result or 0)
    others = ["prctl", "bpf", "io_uring_register", "ptrace", "keyctl", "quotactl"]
    calls += make_calls(described, others, 60, options, result or 0)
    with Runner(conda_program("strace", "strace=7.2")) as runner:
        found = [each.show(200) for each in compare(runner, described, calls, options, result)]
    assert not found, "\n".join(found)
    assert len(calls) > 1500


@only_on("x86_64", "the player of calls")
def test_netlink_attributes_print_as_under_strace():
    described = descriptions.load(8)
    calls = [*list(sweep(described))[::9], *edges()]
    with Runner(conda_program("strace", "strace=7.2")) as runner:
        found = [each.show(200) for each in compare(runner, described, calls, "", None)]
    assert not found, "\n".join(found)
    assert len(calls) > 5000

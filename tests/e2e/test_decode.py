"""Each family of syscalls prints as strace 7.2 prints it, under every engine."""

import pytest
from harness.decoding import EXPECTED, differences, differences_from_peer
from harness.machine import only_on


@only_on("x86_64", "the recorded text")
@pytest.mark.parametrize("name", sorted(path.stem for path in EXPECTED.glob("*.txt")))
def test_family(xtrace, name):
    family, bits = name.split(".")
    report = differences(xtrace.named("strace").command(), family, int(bits))
    assert not report, report


@pytest.mark.guest
@only_on("aarch64", "this comparison")
@pytest.mark.parametrize("family", sorted(path.name[:-7] for path in EXPECTED.glob("*.64.txt")))
def test_family_beside_strace(xtrace, family):
    report = differences_from_peer(xtrace.named("strace").command(), family)
    assert not report, report

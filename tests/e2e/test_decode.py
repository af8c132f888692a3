"""Each family of syscalls prints as strace 7.2 prints it, under every engine."""

import pytest
from harness.decoding import EXPECTED, differences


@pytest.mark.parametrize("name", sorted(path.stem for path in EXPECTED.glob("*.txt")))
def test_family(xtrace, name):
    family, bits = name.split(".")
    report = differences(xtrace.named("strace").command(), family, int(bits))
    assert not report, report

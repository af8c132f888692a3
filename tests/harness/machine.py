"""The kind of processor that the tests run on."""

import platform
from pathlib import Path

import pytest

MACHINE = platform.machine()
IS_X86 = MACHINE == "x86_64"
LIBRARIES = Path(f"/lib/{MACHINE}-linux-gnu")
LOADER = Path("/lib64/ld-linux-x86-64.so.2" if IS_X86 else "/lib/ld-linux-aarch64.so.1")


def only_on(machine: str, subject: str) -> pytest.MarkDecorator:
    """Marks a test of something that other processors lack."""
    return pytest.mark.skipif(MACHINE != machine, reason=f"{subject} is particular to {machine}")

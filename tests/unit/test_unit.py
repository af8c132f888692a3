"""Builds and runs each cmocka program, so that one pytest run covers the whole suite."""

import subprocess
from pathlib import Path

import pytest
from harness.machine import IS_X86
from harness.paths import BUILD, locked

NAMES = sorted(source.stem for source in Path(__file__).parent.glob("test_*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit(name, processes):
    if "x86" in name and not IS_X86:
        pytest.skip("it is particular to x86")
    target = f"tests/unit/{name}"
    with locked(BUILD / "make.lock"):
        subprocess.run(["make", "--silent", "-C", BUILD, target], check=True)
    result = processes.run(BUILD / target, timeout=120)
    assert result.status == 0, result.stdout + result.stderr

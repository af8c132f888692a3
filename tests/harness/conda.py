"""Programs from conda-forge, which has versions that Debian lacks."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

INSTALLER = Path(__file__).resolve().parents[2] / "tools" / "conda"


@cache
def conda_prefix(*packages: str) -> Path | None:
    """A prefix with those packages, or None where there is no micromamba to install them."""
    run = subprocess.run([INSTALLER, *packages], stdout=subprocess.PIPE, text=True)
    if run.returncode and not shutil.which("micromamba"):
        return None
    run.check_returncode()
    return Path(run.stdout.strip())


def conda_program(name: str, *packages: str) -> Path:
    """For a test, which is skipped where there is no micromamba."""
    prefix = conda_prefix(*packages)
    if prefix is None:
        pytest.skip(f"it needs micromamba, to install {' '.join(packages)}")
    return prefix / "bin" / name

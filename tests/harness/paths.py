"""Where things are."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XTRACE_BUILD", ROOT / "build"))
XTRACE = BUILD / "xtrace"
PROGRAM_SOURCES = ROOT / "tests" / "programs"
PROGRAM_CACHE = ROOT / "build" / "programs"
UNPACKED_SERVERS = ROOT / "build" / "servers"
GUEST_RUNTIMES = ROOT / "build" / "guest-runtimes"


class Unavailable(Exception):
    """This machine lacks a tool. A test that meets this is skipped, with the message."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Excludes the other test workers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield

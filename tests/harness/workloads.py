"""Inputs that both the tests and the benchmark use."""

import struct
from pathlib import Path

from .machine import IS_X86

USER_PROCESS = 7
# x86-64 keeps the session and the time in 32 bits, as i386 has them.
UTMP = struct.Struct("<h2xi32s4s32s256s4x" + ("iii36x" if IS_X86 else "qqq40x"))


def write_wtmp(path: Path, logins: int) -> int:
    """Logins on distinct lines, with no logouts. Returns how often `last` will call strncmp."""
    with path.open("wb") as file:
        for n in range(logins):
            line, time = f"pts/{n}".encode(), 1_600_000_000 + n
            file.write(UTMP.pack(USER_PROCESS, 1 << 23, line, b"", b"nobody", b"host", 0, time, 0))
    return logins * (logins - 1) // 2 + 2 * logins


def dd(calls: int) -> list[str]:
    """A command that makes this many reads and writes, of 64 bytes each."""
    return ["dd", "if=/dev/zero", "of=/dev/null", "bs=64", f"count={calls // 2}", "status=none"]

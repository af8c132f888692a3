"""For tests that run in a guest (tests/guest)."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from .paths import Unavailable

IN_GUEST = "XTRACE_GUEST" in os.environ
TRACEFS = Path("/sys/kernel/tracing")
SCRATCH_DISK = Path("/dev/vdc")


@cache
def build_on_host(
    name: str, flags: tuple[str | Path, ...], cc: str | None, output: str | None
) -> Path:
    """Has the host build a program, and puts it at the same path here."""
    marked = [(str(flag), isinstance(flag, Path)) for flag in flags]
    request = json.dumps({"name": name, "flags": marked, "cc": cc, "output": output})
    with open("/dev/ports/builds", "rb", opener=lambda path, _: os.open(path, os.O_RDWR)) as port:
        os.write(port.fileno(), request.encode() + b"\n")
        reply = json.loads(port.readline())
        if "error" in reply:
            raise (Unavailable if reply["unavailable"] else RuntimeError)(reply["error"])
        archive = port.read(reply["size"])
    program = Path(reply["program"])
    if not program.parent.exists():
        program.parent.mkdir(parents=True)
        subprocess.run(["tar", "-xmC", program.parent], input=archive, check=True)
    return program


@contextmanager
def sysctl(name: str, value: int) -> Iterator[None]:
    """Changes a setting of the guest's kernel for a while."""
    assert IN_GUEST, "a test that changes the kernel's settings must be marked `guest`"
    path = Path("/proc/sys", *name.split("."))
    before = path.read_text()
    path.write_text(str(value))
    try:
        yield
    finally:
        path.write_text(before)


@contextmanager
def scratch_disk_at(folder: Path) -> Iterator[Path]:
    """Mounts the guest's spare ext4 disk, which nothing else reads or writes."""
    assert IN_GUEST, "a test that uses the scratch disk must be marked `guest`"
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-o", "noinit_itable", SCRATCH_DISK, folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)

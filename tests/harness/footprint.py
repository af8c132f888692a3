"""All that a tracer might leave changed in a process, in a form that can be compared."""

import os
import re
import struct
import zlib
from pathlib import Path

from . import procfs
from .processes import wait_until

THREAD_FIELDS = ["TracerPid", "SigBlk", "SigIgn", "SigCgt", "Seccomp", "NoNewPrivs"]
THREAD_FIELDS += ["Cpus_allowed"]


def footprint(pid: int, busy: bool = False) -> set[str]:
    """One line for each fact. If `busy`, it leaves out what a working program changes by itself:
    private memory that holds no code, sockets, files in its folder, and threads but the first."""
    return _mappings(pid, busy) | _descriptors(pid, busy) | _threads(pid, busy)


def wait_for_footprint(pid: int, before: set[str], busy: bool = False) -> None:
    """Fails with the differences, unless they pass as those of an ending thread or a request do."""
    try:
        wait_until(lambda: footprint(pid, busy) == before, "the old footprint", 3)
    except TimeoutError:
        after = footprint(pid, busy)
        changes = sorted([f"- {f}" for f in before - after] + [f"+ {f}" for f in after - before])
        assert not changes, "\n".join([f"process {pid} has changed:", *changes])


def _mappings(pid: int, busy: bool) -> set[str]:
    facts = set()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, _, _, _, *rest = line.split(maxsplit=5)
            name = "".join(rest)
            start, end = (int(address, 16) for address in span.split("-"))
            is_scratch = not name and permissions.endswith("-p")
            if name in ("[heap]", "[stack]") or (busy and is_scratch):
                continue
            fact = f"mapping {span} {permissions} {name}"
            if re.fullmatch("r-.p", permissions) and name.startswith(("/", "[vdso]")):
                code = os.pread(memory.fileno(), end - start, start)
                if not code:
                    raise ProcessLookupError(f"process {pid} has ended")
                fact += f" crc {zlib.crc32(_in_use(code) if name == '[vdso]' else code):x}"
            facts.add(fact)
    return facts


def _in_use(vdso: bytes) -> bytes:
    """Up to the end of its section headers. What ends a call that a detach cut short stays past it."""
    is_wide = vdso[4] == 2
    offset, size, count = struct.unpack_from("<40xQ10xHH" if is_wide else "<32xI10xHH", vdso)
    return vdso[: offset + size * count]


def _descriptors(pid: int, busy: bool) -> set[str]:
    facts = set()
    own_folder = os.readlink(f"/proc/{pid}/cwd") + "/"
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            name = os.readlink(link)
        except FileNotFoundError:
            continue
        if not (busy and name.startswith(("socket:", own_folder))):
            facts.add(f"descriptor {link.name} {name}")
    return facts


def _threads(pid: int, busy: bool) -> set[str]:
    statuses = {tid: procfs.status(tid) for tid in ([pid] if busy else procfs.threads(pid))}
    return {
        f"thread {tid} {field} {status[field]}"
        for tid, status in statuses.items()
        for field in THREAD_FIELDS
        if status
    }

"""Compares the traces of tests/programs/decode with checked-in text, and records that text.

Usage: python3 -m harness.decoding record|compare FAMILY...
"""

import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .machine import IS_X86, syscall_for
from .paths import ROOT, XTRACE
from .processes import TIMEOUT
from .programs import build

EXPECTED = ROOT / "tests" / "e2e" / "decode"
WILDCARD = "<*>"
MARKER = "afs_syscall" if IS_X86 else "lookup_dcookie"
RANDOM_ADDRESS = rf"\b0x({'7.|5[56]' if IS_X86 else 'aa|ff'})[0-9a-f]{{10}}\b"
UNNAMED = "syscall_0x"
FAILURE = "= -1 ERRNO"

Runs = dict[str, list[str]]  # the expected lines, by options


def expected_path(family: str, bits: int) -> Path:
    return EXPECTED / f"{family}.{bits}.txt"


def read_runs(path: Path) -> Runs:
    runs: Runs = {}
    for line in path.read_text().splitlines():
        if line.startswith("$"):
            lines = runs.setdefault(line[1:].strip(), [])
        else:
            lines.append(line)
    return runs


def trace(tracer: Sequence[str | Path], family: str, bits: int, options: str) -> list[str]:
    """The program's lines between its markers, with what varies from run to run masked."""
    program = build(f"decode/{family}", *(["-m32"] if bits == 32 else []))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "cwd"
        folder.mkdir()
        output = folder.with_name("trace")
        words = shlex.split(options.replace("afs_syscall", MARKER))
        chosen = [re.sub(r"^(--)?trace=", rf"\g<0>{MARKER},", word) for word in words]
        result = subprocess.run(
            [*tracer, "-a0", "-o", output, *chosen, program],
            cwd=folder,
            env=os.environ | {"TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            umask=0o022,
            timeout=2 * TIMEOUT,
            check=True,
        )
        pid = int(result.stdout.split()[0])
        return _marked_lines(output.read_text().replace(str(folder), "CWD"), pid)


def _marked_lines(text: str, pid: int) -> list[str]:
    text = re.sub(rf"(?<![\w.]){pid}(?![\w.])", "PID", text)
    text = re.sub(RANDOM_ADDRESS, "ADDRESS", text)
    text = re.sub(r"(?m)= -1 E\w+ \([^()]*\)$", FAILURE, text)
    lines = []
    comparing = False
    for line in text.splitlines():
        if line.startswith(f"{MARKER}("):
            comparing = not comparing
        elif comparing:
            lines.append(line)
    assert lines, f"no calls between markers in:\n{text[-2000:]}"
    return lines


def matches(expected: str, actual: str) -> bool:
    pattern = ".*".join(map(re.escape, expected.split(WILDCARD)))
    if "PID" in actual:  # the program's pid may happen to equal any other number
        pattern = re.sub(r"\b\d+\b", r"(?:\g<0>|PID)", pattern)
    return expected == actual or bool(re.fullmatch(pattern, actual))


def align(expected: list[str], actual: list[str]) -> list[str]:
    """`actual`, with each line that an expected line matches replaced by that line."""
    aligned = []
    following = 0
    for line in actual:
        ahead = range(following, min(following + 40, len(expected)))
        found = next((i for i in ahead if matches(expected[i], line)), None)
        aligned.append(line if found is None else expected[found])
        following = following if found is None else found + 1
    return aligned


def differences(tracer: Sequence[str | Path], family: str, bits: int) -> str:
    report: list[str] = []
    for options, expected in read_runs(expected_path(family, bits)).items():
        actual = align(expected, trace(tracer, family, bits, options))
        title = f"{family}.{bits} $ {options}"
        report += difflib.unified_diff(expected, actual, title, "actual", n=0, lineterm="")
    return "\n".join(report)


def _common_form(line: str) -> str:
    """Without what differs between runs, or the ptrace constants of other ABIs."""
    line = re.sub(r"st_ino=\d+|st_ctime=.*st_ctime_nsec=\d+", "", line)
    line = re.sub(r" /\* (COMPAT_PTRACE_\w+|(PTRACE|NT)_\?\?\?) \*/", "", line)
    line = line.replace("NT_X86_XSTATE", "0x202")
    return re.sub(r"\{u32=\d+, u64=(\d+)\}", lambda data: hex(int(data[1])), line)


def differences_from_peer(tracer: Sequence[str | Path], family: str) -> str:
    """For a machine of which there is no record.

    Each line must be as the machine's own, older strace has it, or else as recorded on x86-64.
    """
    report = []
    for options, recorded in read_runs(expected_path(family, 64)).items():
        options = re.sub(r"\w+", lambda word: syscall_for(word[0]), options)
        # An option and calls that are too new for it, and a call that the machine lacks.
        if re.search(r"-N |\^lsm|=select", options):
            continue
        peer, actual = (trace(each, family, 64, options) for each in (["strace"], tracer))
        if any(line.startswith(UNNAMED) for line in peer):  # calls that are too new for it
            named = {line.partition("(")[0] for line in peer if not line.startswith(UNNAMED)}
            peer, actual = (
                [line for line in lines if line.partition("(")[0] in named]
                for lines in (peer, actual)
            )
        if len(peer) != len(actual):
            report.append(f"{family} $ {options}: {len(actual)} lines, not {len(peer)}")
        for expected, line in zip(peer, actual):
            agrees = _common_form(line) == _common_form(expected)
            if not agrees and not any(matches(each, line) for each in recorded):
                report += [f"-{expected}", f"+{line}"]
    return "\n".join(report)


def _record(family: str, bits: int) -> None:
    newest = os.environ.get("STRACE", "strace")
    strace = os.environ.get("STRACE32", newest) if bits == 32 else newest
    path = expected_path(family, bits)
    lines = []
    for options, expected in (read_runs(path) if path.exists() else {"": []}).items():
        found = align(expected, trace([strace], family, bits, options))
        if strace != newest and len(found) == len(expected):
            # Where an older strace words a line differently, the newest one's wording stays.
            newer = trace([newest], family, bits, options)
            found = [e if e in newer else f for e, f in zip(expected, found, strict=True)]
        lines += [f"$ {options}".strip(), *found]
    path.write_text("\n".join(lines) + "\n")


def _main(command: str, *families: str) -> int:
    report = ""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder) / "strace"
        link.symlink_to(XTRACE)
        for family in families:
            for bits in 64, 32:
                if command == "record":
                    _record(family, bits)
                elif expected_path(family, bits).exists():
                    report += differences([link], family, bits) + "\n"
    print(report.strip())
    return bool(report.strip())


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("record", "compare"):
        sys.exit(__doc__)
    sys.exit(_main(*sys.argv[1:]))

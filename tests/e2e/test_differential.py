"""Real programs trace as they do under strace, and alike under every engine.

The reference is the strace that $STRACE names, or else the one on PATH.
"""

import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness.programs import build
from harness.xtrace import ENGINES, Xtrace

STRACE = os.environ.get("STRACE", "strace")

COMMANDS = {
    "coreutils": ["sh", "-c", "ls -lR tree; cp -a tree copy; du copy; sort tree/3; rm -r copy"],
    "tar": ["tar", "cf", "tree.tar", "tree"],
    "git": ["sh", "-c", "git init -q tree; git -C tree add .; git -C tree status"],
    "perl": ["perl", "-MPOSIX", "-MFile::Find", "-e", 'find(sub { print -s }, "tree")'],
    "python3": ["/usr/bin/python3", "-IB", "-c", "import json, tarfile; print(json.dumps(1))"],
    "bash": ["bash", "-c", 'for f in tree/*; do read -r line < "$f"; echo "$line" >> all; done'],
    "compiler": ["gcc", "-c", "main.c"],
    "loopback": [],
}

# A pid may equal a size or an offset, so ids are masked only in lines that have them.
NAMES_PROCESSES = re.compile(
    r"^(.*(pid|tid|pgid|/proc/).*|(clone|v?fork|wait|t?g?kill|getpgrp|sched_|--- ).*)", re.MULTILINE
)

# What differs between any two runs: addresses, ids, times and random bytes.
MASKS = [
    (r"\b0x[0-9a-f]{6,12}\b", "ADDRESS"),
    (r"^(getppid\(\)|getpgrp\(\)|getpgid\(0\)) += \d+", r"\1 = PID"),
    (r'^(read\(\d+, )".*"(, ([48])\) += \3)$', r"\1RANDOM\2"),
    (r'"DIRC.*"\.\.\.|(?<=^write\(3, )".*"(?=, 20\))', "GIT_INDEX_WITH_TIMES"),
    (r"^(rt_sigreturn.*) = .*", r"\1 = WHATEVER_WAS_INTERRUPTED"),
    (r"^brk\(ADDRESS\) += ADDRESS\n", ""),  # their number depends on where the heap starts
    (r"htons\(\d+\)", "htons(PORT)"),
    (r"\b(si_[us]time)=\d+( /\*.*?\*/)?", r"\1=TICKS"),
    (r"\b(tv_[nu]?sec|f_bfree|f_bavail|f_ffree)=\d+", r"\1=N"),
    (r"/\* \d{4}-\d\d-\d\dT.*? \*/", "/* DATE */"),
    (r"^(getrandom|sysinfo)\(.*", r"\1(...)"),
    (r"(tmp_obj_|/cc|\.git/t)\w{6}\b", r"\1XXXXXX"),
    (r"(?<=\)) +=", " ="),
]

# How often a heap grows, or mkstemp draws again, is a matter of chance.
BY_CHANCE = (r"^(getrandom|munmap|mremap|madvise|mmap\(NULL.*MAP_ANONYMOUS).*\n", "")

# Where strace 6.1 is known to differ from 7.2, both are brought to a common form.
MASKS_FOR_6_1 = [
    (r"^rseq\((ADDRESS|\{.*\}), (0x20|32),", "rseq(AREA, 32,"),
    (r"\bdata=(\{u32=\d+, u64=\d+\}|ADDRESS|0x\w+|0)", "data=DATA"),
]


def prepare(folder):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tree").mkdir(parents=True)
    (folder / "main.c").write_text('#include <stdio.h>\nint main(void) { return puts("hi"); }\n')
    for number in range(40):
        file = folder / "tree" / str(number)
        file.write_text(f"line {number}\n" * number)
        os.utime(file, (10**9, 10**9))


def traced_lines(processes, tracer, name, masks):
    """Every process's lines, as a multiset, since processes interleave differently each time."""
    folder = processes.folder / "run"
    prepare(folder)
    traces = processes.new_path("traces")
    traces.mkdir()
    command = COMMANDS[name] or [build("loopback_echo")]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "TMPDIR": str(folder)}
    result = processes.run(
        *tracer, "-ff", "-o", traces / "t", *command, cwd=folder, env=environment
    )
    assert result.status == 0, result.stderr

    ids = "|".join(path.suffix[1:] for path in traces.iterdir())
    text = "".join(path.read_text() for path in traces.iterdir())
    text = NAMES_PROCESSES.sub(lambda line: re.sub(rf"\b({ids})\b", "PID", line[0]), text)
    for pattern, replacement in masks:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return Counter(text.splitlines())


def assert_agreement(expected, actual):
    missing, extra = expected - actual, actual - expected
    agreement = 1 - max(missing.total(), extra.total()) / expected.total()
    print(f"{agreement:.2%} of {expected.total()} lines agree")
    report = [f"-{line}" for line in sorted(missing)[:20]] + [
        f"+{line}" for line in sorted(extra)[:20]
    ]
    print("\n".join(report))
    assert expected.total() > 100 and agreement >= 0.99


@pytest.fixture(params=COMMANDS)
def program(request):
    needed = "git" if request.param == "git" else (COMMANDS[request.param] or ["gcc"])[0]
    if not shutil.which(needed):
        pytest.skip(f"{needed} is not installed")
    return request.param


def test_agrees_with_strace(plain_xtrace, processes, program):
    if not (strace := shutil.which(STRACE)):
        pytest.skip(f"{STRACE} is not installed")
    version = subprocess.run([strace, "-V"], capture_output=True, text=True).stdout
    masks = MASKS + (MASKS_FOR_6_1 if "version 6.1\n" in version else [])
    assert_agreement(
        traced_lines(processes, [strace], program, masks),
        traced_lines(processes, plain_xtrace.named("strace").command(), program, masks),
    )


def test_engines_agree(processes, program):
    traces = {}
    for engine in ENGINES:
        tracer = Xtrace(processes, engine).named("strace").command()
        traces[engine] = traced_lines(processes, tracer, program, [*MASKS, BY_CHANCE])
    for engine in "auto", "agent":
        missing, extra = traces["ptrace"] - traces[engine], traces[engine] - traces["ptrace"]
        assert not missing and not extra, f"{engine} lacks {list(missing)} and has {list(extra)}"

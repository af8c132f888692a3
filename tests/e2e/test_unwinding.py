"""Stacks of stock programs, against libunwind, which shares no code with xtrace's unwinder."""

import os
import shutil

import pytest
from harness import procfs
from harness.paths import Unavailable
from harness.processes import wait_until
from harness.programs import build

PYTHON = """import sys, threading, time
threading.Thread(target=time.sleep, args=[600], daemon=True).start()
sorted([1], key=lambda _: (print('ready', flush=True), sys.stdin.read()))"""
COMMANDS = {
    "bash": [
        "bash",
        "-c",
        "f() { if (($1)); then f $(($1 - 1)); else echo ready; read; fi; }; f 20",
    ],
    "signal handler": ["bash", "-c", "trap 'echo ready; read' USR1; kill -USR1 $$"],
    "perl": ["perl", "-e", '$| = 1; print sort { print "ready\\n"; <STDIN> } 1, 2'],
    "python": ["/usr/bin/python3", "-c", PYTHON],
    "git": ["sh", "-c", "echo ready; exec git hash-object --stdin"],
    "xz": ["sh", "-c", "echo ready; exec xz -T2"],
}


@pytest.mark.skipif(os.geteuid() != 0, reason="under Yama, only root may attach to a stock program")
@pytest.mark.parametrize("name", COMMANDS)
def test_the_same_return_addresses(plain_xtrace, processes, name):
    if name in ("git", "xz") and not shutil.which(name):
        raise Unavailable(f"{name} is not installed")
    pid = processes.start_ready(*COMMANDS[name]).pid
    wait_until(lambda: set(map(procfs.state, procfs.threads(pid))) == {"S"}, "every thread to wait")
    stacks = plain_xtrace.json("--stack", "--native", pid).records("stack")
    oracle = build("symbols/other_unwinder", "-lunwind-ptrace", "-lunwind-generic")
    lines = processes.run(oracle, *(stack["tid"] for stack in stacks)).stdout.splitlines()
    assert len(lines) == len(stacks) == len(procfs.threads(pid))
    for stack, line in zip(stacks, lines):
        native = [f for f in stack["frames"] if not f.get("inlined") and "language" not in f]
        assert [frame["pc"] for frame in native[1:]] == line.split() and len(native) > 3

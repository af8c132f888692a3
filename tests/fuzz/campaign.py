"""A pytest file that only `./dev fuzz` names, as the targets need a build of their own."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
from harness.conda import conda_program
from harness.paths import BUILD, PROGRAM_SOURCES
from harness.processes import Process, Processes
from harness.programs import build
from harness.virtual_machines import start_node_in_every_tier, start_stuck_java

from .seeds import SEEDS


class Target(NamedTuple):
    # xtrace keeps files, types and names until it exits, so a long run takes many rounds, each in
    # a new process.
    runs_per_round: int
    # Seeds that reach fewer edges than this no longer have the layout that the target reads.
    least_coverage: int


TARGETS = {
    "arguments": Target(15000, 1500),
    "elf": Target(4000, 1700),
    "ioctls": Target(3000, 700),
    "netlink": Target(6000, 700),
    "patterns": Target(40000, 150),
    "prototypes": Target(3000, 1200),
    "recording": Target(500, 1100),
    "records": Target(30000, 1200),
}
SECONDS = int(os.environ.get("FUZZ_SECONDS") or 0)


def fuzz(target: str, corpus: Path, *options: str) -> None:
    """Runs one round."""
    findings = BUILD / "findings"
    findings.mkdir(exist_ok=True)
    # libFuzzer counts the corpus among its runs.
    runs = len(os.listdir(corpus)) + TARGETS[target].runs_per_round
    command = [
        str(BUILD / "tests" / "fuzz" / target),
        f"-runs={runs}",
        f"-artifact_prefix={findings}/{target}-",
        "-timeout=20",
        "-malloc_limit_mb=512",
        "-reload=0",
        "-detect_leaks=0",  # after each input, which is slow; they are still sought at exit
        *options,
        str(corpus),
    ]
    # Small inputs need no larger a quarantine, and filling the default one is slow.
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=8"}
    environment["UBSAN_OPTIONS"] = "print_stacktrace=1"
    result = subprocess.run(
        command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace"
    )
    if result.returncode != 0:
        report = [
            line[:300]
            for line in result.stderr.splitlines()
            if not re.match(r"#\d|\tNEW_FUNC", line)
        ]
        pytest.fail("\n".join(report[-80:]), pytrace=False)
    coverage = re.search(r"INITED cov: (\d+)", result.stderr)
    assert coverage and int(coverage[1]) >= TARGETS[target].least_coverage


@pytest.mark.parametrize("target", TARGETS)
def test_fuzz(target: str, tmp_path: Path) -> None:
    corpus = BUILD / "corpus" / target if SECONDS else tmp_path
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)

    if not SECONDS:
        fuzz(target, corpus, "-seed=1")
    deadline = time.monotonic() + SECONDS
    while (left := round(deadline - time.monotonic())) > 0:
        fuzz(target, corpus, f"-max_total_time={left}", "-entropic_scale_per_exec_time=1")


def start_stuck_python(processes: Processes, package: str | None) -> Process:
    python = conda_program("python", package) if package else Path("/usr/bin/python3")
    return processes.start_ready(python, PROGRAM_SOURCES / "languages" / "stuck.py")


RUNTIMES: dict[str, Callable[[Processes], Process]] = {
    "java-17": lambda processes: start_stuck_java(processes, 17),
    "java-25": lambda processes: start_stuck_java(processes, 25),
    "node-20": lambda processes: start_node_in_every_tier(processes, 20),
    "node-24": lambda processes: start_node_in_every_tier(processes, 24),
    "python-3.9": lambda processes: start_stuck_python(processes, "python=3.9"),
    "python-3.11": lambda processes: start_stuck_python(processes, None),
    "python-3.14": lambda processes: start_stuck_python(processes, "python-freethreading=3.14"),
    "go": lambda processes: processes.start_ready(build("languages/stuck_goroutines")),
}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_damaged_stacks(runtime: str, processes: Processes) -> None:
    target = RUNTIMES[runtime](processes)
    fuzzer = BUILD / "tests" / "fuzz" / "damaged_stacks"
    rounds = 128 if runtime.startswith("python") else 512  # its stacks are far deeper
    result = processes.run(fuzzer, target.pid, rounds + 500 * SECONDS, timeout=120 + 20 * SECONDS)
    assert result.status == 0, result.stderr
    verdicts = json.loads(result.stdout)
    assert verdicts["same"] and verdicts["cut"]
    assert not verdicts["wrong"] and not verdicts["lacking"], result.stderr

"""Debug data from a real debuginfod, which runs in a network namespace of its own."""

import json
import os
import shutil

import pytest
from harness.cores import dump_core
from harness.paths import XTRACE, Unavailable
from harness.programs import build

pytestmark = pytest.mark.host("a guest lacks debuginfod")

SERVE_AND_RUN = """
    ip link set lo up
    debuginfod -d :memory: -p 8002 -F served >/dev/null 2>&1 &
    server=$!
    trap 'kill $server' EXIT
    export DEBUGINFOD_URLS=http://127.0.0.1:8002 no_proxy=127.0.0.1
    for file in served/*; do
        until DEBUGINFOD_CACHE_PATH=$PWD/probe debuginfod-find debuginfo "$file" >/dev/null 2>&1
        do rm -rf probe; sleep 0.05; done
    done
    DEBUGINFOD_CACHE_PATH=$PWD/cache "$@"
"""


@pytest.fixture
def served(processes, tmp_path):
    """Runs xtrace on a stripped program, whose debug data only the server has."""
    unshare = ["unshare", *(["-Ur"] if os.geteuid() else []), "-n"]
    if not shutil.which("debuginfod") or processes.run(*unshare, "true").status != 0:
        raise Unavailable("it needs debuginfod, and a network namespace")
    shutil.copy(build("odd_calls"), tmp_path / "program")
    split = """mkdir served; cp program twin; dwz -m served/shared -M /nowhere/shared program twin
        objcopy --only-keep-debug program served/program.debug; strip program"""
    assert processes.run("sh", "-ec", split).status == 0

    def run(*arguments, target=("./program", "recursion")):
        command = [XTRACE, "--format=json", *arguments, *target]
        result = processes.run(*unshare, "sh", "-ec", SERVE_AND_RUN, "sh", *command)
        assert result.status == 0, result.stderr
        return [json.loads(line) for line in (result.stdout + result.stderr).splitlines()]

    return run


def test_names_and_arguments_are_fetched(served):
    calls = [record for record in served("-g", "odd") if record["type"] == "call"]
    assert len(calls) == 101 and calls[-1]["args"] == {"levels": 1}


def test_a_trace_that_needs_none_fetches_none(served, tmp_path):
    assert any(record["type"] == "summary" for record in served("-c"))
    assert not (tmp_path / "cache").exists()


def test_a_program_that_is_executed_later_is_fetched_for_the_next_run(served):
    first, second = (served("-g", "odd", "env") for _ in range(2))
    assert any("another run will use it" in record.get("message", "") for record in first)
    calls = [record for record in second if record["type"] == "call"]
    assert len(calls) == 101 and calls[-1]["args"] == {"levels": 1}


def test_a_core_gets_names_and_lines(served, processes):
    core = dump_core(processes, "./program", "crash")
    records = served("--stack", target=("--core", core))
    [crash] = [record for record in records if record["type"] == "crash"]
    innermost = crash["frames"][0]
    assert innermost["function"] == "crash" and innermost["file"].endswith("odd_calls.c")

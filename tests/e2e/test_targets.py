"""Saying which processes to trace: by name, by pid file, and with their children."""

import os
import shutil

import pytest
from harness import procfs
from harness.processes import wait_until
from harness.programs import build

STACKS = "--format=json", "--stack"


def pids_in(trace):
    return {record["pid"] for record in trace.records("stack")}


@pytest.fixture
def twins(processes, tmp_path):
    """Two processes whose long name no other on the machine has."""
    program = tmp_path / f"w{os.urandom(5).hex()}-with a-long-name"
    shutil.copy(build("watched"), program)
    return program.name, {processes.start_ready(program).pid for _ in range(2)}


def test_by_name(plain_xtrace, twins):
    name, pids = twins
    for spelling in (["-p", name], [f"--pid={name[:15]}"]):
        trace = plain_xtrace.trace(*STACKS, *spelling)
        assert pids_in(trace) == pids
        assert all(str(pid) in trace.notices[0] for pid in pids)


def test_an_unquoted_list_and_options_after_it(plain_xtrace, twins):
    pids = twins[1]
    trace = plain_xtrace.json("-p", *map(str, pids), "--stats", "--duration=1ms")
    assert set(trace.records("header")[0]["pids"]) == pids and trace.records("stats")


@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff{}\r\n", " {} \n", "{}\n/data\n17\n"])
def test_by_pid_file(plain_xtrace, twins, tmp_path, form):
    pid = min(twins[1])
    (tmp_path / "server.pid").write_text(form.format(pid))
    assert pids_in(plain_xtrace.trace(*STACKS, "-p", "server.pid")) == {pid}


@pytest.mark.parametrize("word", ["./empty", "./missing", "./", "no-process-has-this-name"])
def test_what_names_no_process(plain_xtrace, tmp_path, word):
    (tmp_path / "empty").touch()
    result = plain_xtrace.run("--stack", "-p", word)
    assert result.status == 2 and word in result.stderr


@pytest.fixture
def family(processes):
    worker = f"{build('watched')} <&3"
    master = processes.start("sh", "-c", f"exec 3<&0; {worker} & {worker} & wait")
    wait_until(lambda: master.stdout.count("ready") == 2, "the workers")
    return master.pid, set(procfs.children(master.pid))


@pytest.mark.skipif(os.geteuid() != 0, reason="under Yama, only root may attach to the shell")
def test_existing_workers(plain_xtrace, family):
    master, workers = family
    counted = "-c", "--by=process", "-e", "read", "--duration=100ms", "-p", str(master)
    followed = plain_xtrace.json("-f", *counted)
    assert {row["pid"] for row in followed.records("summary")} == workers
    assert not followed.notices
    [notice] = plain_xtrace.json(*counted).notices
    assert "2 child processes" in notice and "-f" in notice

    tracing = plain_xtrace.named("strace").attach(master, "-f")
    assert not any(map(procfs.tracer, workers))
    assert "child" not in tracing.detach().stderr

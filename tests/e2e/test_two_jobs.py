"""The two jobs that the README opens with."""

import re
import socket
import subprocess

import pytest
from harness import procfs
from harness.machine import IS_X86
from harness.paths import PROGRAM_SOURCES
from harness.processes import TIMEOUT
from harness.programs import build
from harness.workloads import write_wtmp

CLOCK_NANOSLEEP = 230 if IS_X86 else 115


def table_rows(text):
    """The calls and the name of each row of the -c tables, in order."""
    row = r"^ *[\d.]+ +[\d.]+ +[\d.]+ +(\d+) +(?:\d+ +)?(?!total)(\S+)$"
    return [(int(calls), name) for calls, name in re.findall(row, text, re.MULTILINE)]


def test_why_is_last_slow(xtrace, processes, tmp_path):
    expected = write_wtmp(tmp_path / "wtmp", 200 if xtrace.engine == "ptrace" else 1000)
    trace = xtrace.trace("-c", "last", "-f", "wtmp")
    assert (trace.status, trace.stdout) == (0, processes.run("last", "-f", "wtmp").stdout)
    assert max(table_rows(trace.text)) == (expected, "strncmp")


@pytest.mark.slow
def test_strncmp_heads_the_table_at_full_size(plain_xtrace, tmp_path):
    expected = write_wtmp(tmp_path / "wtmp", 17_500)
    trace = plain_xtrace.trace("-c", "last", "-f", "wtmp", timeout=10 * TIMEOUT)
    assert table_rows(trace.text)[0] == (expected, "strncmp")


def test_why_is_a_running_last_slow(xtrace, processes, tmp_path):
    write_wtmp(tmp_path / "wtmp", 1000)
    # Its output fills a small pipe, so it goes no further than the test reads.
    last = processes.start("last", "-f", "wtmp", stdout=subprocess.PIPE, pipesize=4096)
    output = last.popen.stdout.read(1)
    tracing = xtrace.attach(last.pid, "-c")
    while len(output) < 3 * 4096:
        output += last.popen.stdout.read(4096)
    trace = tracing.detach()
    assert trace.status == 0
    assert max(table_rows(trace.text))[1] == "strncmp"

    output += last.popen.stdout.readall()
    assert last.wait().status == 0
    assert output.decode() == processes.run("last", "-f", "wtmp").stdout


@pytest.fixture
def server(processes):
    server = processes.start_ready(build("late_server"), "socket")
    server.send()
    return server


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the path of a socket must be short
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(TIMEOUT)
        yield client


def test_why_does_the_server_answer_late(xtrace, server, client):
    tracing = xtrace.attach(server.pid, "-tt", "-T")
    client.connect("socket")
    assert client.recv(16) == b"hello\n"
    text = tracing.detach().text

    library_call = re.search(r"^(.*\d\d:\d\d:\d\d\.\d{6} .*)\bsleep\(1", text, re.MULTILINE)
    syscall = re.search(r"^(.*)clock_nanosleep\(", text, re.MULTILINE)
    assert library_call and syscall, text
    assert library_call.start() < syscall.start() and len(library_call[1]) < len(syscall[1])
    for name in "sleep", "clock_nanosleep":
        assert float(re.search(rf"\b{name}\b.*<([\d.]+)>$", text, re.MULTILINE)[1]) >= 0.99


@pytest.mark.arch
def test_the_stack_names_the_function_that_sleeps(xtrace, server, client):
    def is_sleeping():
        return procfs.blocked_in(server.pid) == CLOCK_NANOSLEEP

    client.connect("socket")
    for _ in range(5):  # however slow this machine is, the server still has a client to sleep for
        with socket.socket(socket.AF_UNIX) as another:
            another.connect("socket")
    server.wait_for(is_sleeping, "the sleep")
    result = xtrace.run("--stack", "-p", server.pid)

    source = (PROGRAM_SOURCES / "late_server.c").read_text().splitlines()
    for function, statement in ("check_quota", "sleep(1)"), ("main", "check_quota();"):
        line = next(number for number, text in enumerate(source, 1) if statement in text)
        assert re.search(rf"\b{function}\b.*late_server\.c:{line}\b", result.stdout), result

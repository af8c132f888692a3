"""--diff, on real failures."""

import os
import shutil
import socket
import xml.etree.ElementTree as ElementTree

import pytest
from harness.programs import build
from harness.recordings import record

PYTHON = "/usr/bin/python3", "-S", "-c"
BUSY = """
import os, socket, subprocess, tempfile, threading
def errand():
    with tempfile.TemporaryDirectory() as folder:
        open(f"{folder}/lock.{os.getpid()}", "w").close()
        open(f"/proc/{os.getpid()}/task/{threading.get_native_id()}/stat").close()
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
    for address in "", "\\0shop" + os.urandom(4).hex():
        server = socket.socket(socket.AF_UNIX)
        server.bind(address)
        server.listen()
        socket.socket(socket.AF_UNIX).connect(server.getsockname())
    open(name := os.urandom(16).hex(), "w").close()
    os.link(name, tempfile.mktemp(dir="."))
    os.path.exists(tempfile.mktemp())
    os.openpty()
    subprocess.run(["sh", "-c", "t=$(mktemp); ln -sf / $t; rm $t"])
threads = [threading.Thread(target=errand) for _ in range(3)]
[thread.start() for thread in threads]
"""


def differences(xtrace, good, bad):
    trace = xtrace.json("--diff", good, bad)
    assert trace.status == 0, trace.stderr
    return [(d["what"], d["name"], d["a"], d["b"]) for d in trace.records("difference")]


def test_two_runs_of_one_program_have_none(plain_xtrace):
    first, second = (record(plain_xtrace, *PYTHON, BUSY) for _ in range(2))
    assert differences(plain_xtrace, first, second) == []
    assert "No differences" in plain_xtrace.trace("--diff", first, second).text


@pytest.mark.parametrize("error", ["ENOENT", "EACCES"])
def test_a_configuration_file(plain_xtrace, tmp_path, error):
    (settings := tmp_path / "shop.conf").write_text("#!/bin/sh\n")
    # Root may read any file, but may run none that has no x bit.
    command = ["cat", settings] if error == "ENOENT" else ["env", settings]
    settings.chmod(0o755)
    good = record(plain_xtrace, *command)
    settings.unlink() if error == "ENOENT" else settings.chmod(0o644)
    found = differences(plain_xtrace, good, record(plain_xtrace, *command))
    assert found[0][1].endswith("shop.conf") and found[0][3] == error
    assert ("exit", "the command", "exit 0") in [difference[:3] for difference in found]


def test_names_that_are_only_alike_are_differences(plain_xtrace, tmp_path):
    def run(first, second):
        (tmp_path / "names").write_text(f"{first} {second}")
        return record(plain_xtrace, "sh", "-c", "read a b < names; : > $a; test -e $b; true")

    found = differences(plain_xtrace, run("result", "config1"), run("errors", "config2"))
    assert {name for _, name, _, _ in found} == {"result", "errors", "config1", "config2"}


def test_a_file_is_paired_across_two_directories(plain_xtrace, tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    here.mkdir(), there.mkdir(), (here / "shop.conf").touch()
    good, bad = (
        record(plain_xtrace, "sh", "-c", "test -e $(pwd -P)/shop.conf", cwd=folder)
        for folder in (here, there)
    )
    expected = "file", f"{there}/shop.conf", f"found ({here}/shop.conf)", "ENOENT"
    assert differences(plain_xtrace, good, bad)[0] == expected


def test_a_stale_lock_is_told_only_if_the_run_failed(plain_xtrace):
    good, bad = (record(plain_xtrace, "mkdir", "lock") for _ in range(2))
    assert differences(plain_xtrace, good, bad)[0] == ("file", "lock", "found", "EEXIST")
    first, second = (record(plain_xtrace, "mkdir", "-p", "output") for _ in range(2))
    assert differences(plain_xtrace, first, second) == []


def test_a_wrong_library_path(plain_xtrace, tmp_path):
    (tmp_path / "right").mkdir()
    library = shutil.copy(
        build("served_library", "-shared", "-fPIC"), tmp_path / "right/libshop.so"
    )
    good, bad = (
        record(plain_xtrace, "-E", "LD_PRELOAD=libshop.so", "-E", f"LD_LIBRARY_PATH={path}", "true")
        for path in (tmp_path / "right", tmp_path / "wrong")
    )
    first, second, *_ = differences(plain_xtrace, good, bad)
    assert first == (
        "library",
        "libshop.so",
        f"{library} ({os.path.getsize(library)} bytes)",
        "ENOENT",
    )
    assert second[:2] == ("environment", "LD_LIBRARY_PATH") and "wrong" not in second[3]


@pytest.mark.parametrize("timeout", [None, 30])
def test_a_refused_connection(plain_xtrace, timeout):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = server.getsockname()
        command = *PYTHON, f"import socket; socket.create_connection({address}, {timeout})"
        bad = record(plain_xtrace, *command)
        server.listen()
        good = record(plain_xtrace, *command)
    expected = "connection", f"127.0.0.1:{address[1]}", "ok", "ECONNREFUSED"
    assert differences(plain_xtrace, good, bad)[0] == expected


@pytest.mark.parametrize(
    "view, slower",
    [("-c", "clock_nanosleep"), ("--tree", "clock_nanosleep"), ("--profile=offcpu", "sleep")],
)
def test_what_got_slower_comes_first(plain_xtrace, tmp_path, view, slower):
    selector = ["-e", "trace=clock_nanosleep"] if view != "--profile=offcpu" else []
    good, bad = (record(plain_xtrace, view, *selector, "sleep", time) for time in ("0", ".5"))
    trace = plain_xtrace.json("--diff", good, bad, view)
    plain_xtrace.run("--diff", good, bad, view, "-o", "diff.svg", "-o", "diff.txt")
    [change] = [c for c in trace.records("change") if slower in c["name"] and c["b"] > c["a"]][:1]
    assert change["unit"] == "ns" and change["path"][-1] == change["name"]
    assert change["name"] in (tmp_path / "diff.txt").read_text()
    fills = {node.get("fill") for node in ElementTree.parse(tmp_path / "diff.svg").iter()}
    assert any(fill and fill.startswith("hsl(0,90%,") for fill in fills)


def test_io_is_compared_by_file(plain_xtrace):
    good, bad = (
        record(plain_xtrace, "dd", "if=/dev/zero", "of=/dev/null", f"count={count}")
        for count in (10, 5000)
    )
    [change] = plain_xtrace.json("--diff", good, bad, "--io").records(
        "change", name="read /dev/zero"
    )
    assert (change["a_calls"], change["b_calls"]) == (10, 5000)

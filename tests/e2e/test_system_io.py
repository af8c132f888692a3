"""--system --io, on a disk and a veth pair that nothing else uses."""

import json
import re

import pytest

from harness.guest import SCRATCH_DISK, scratch_disk_at
from harness.links import DOWNLOAD, UPLOAD, VETH_BYTES_PER_SECOND, make_link
from harness.programs import build
from harness.xtrace import JSON

pytestmark = pytest.mark.guest

MEBIBYTE = 1 << 20
DISK = SCRATCH_DISK.name


@pytest.fixture
def folder(tmp_path):
    with scratch_disk_at(tmp_path / "disk") as mounted:
        yield mounted


def usage(trace, device):
    """(read, written) by program, over all periods. The device's own row goes by None."""
    totals = {}
    for row in trace.records("io", name=device):
        read, written = totals.get(row.get("comm"), (0, 0))
        totals[row.get("comm")] = read + row["read_bytes"], written + row["write_bytes"]
    return totals


def test_disks(plain_xtrace, tmp_path, folder):
    for name in "lazy", "synced", "direct", "cold", "warm":
        (tmp_path / name).symlink_to("/bin/dd")
    script = f"""
        PATH={tmp_path}:$PATH
        zeroes='if=/dev/zero bs=1M status=none'
        lazy $zeroes of=a count=3; sync -f .
        synced $zeroes of=b count=2; sync b
        direct $zeroes of=c count=1 oflag=direct
        cold if=c of=/dev/null bs=1M status=none
        warm if=a of=/dev/null bs=1M status=none
    """
    trace = plain_xtrace.json("--system", "--io", "sh", "-ec", script, cwd=folder)
    assert (trace.status, trace.notices) == (0, [])
    used = usage(trace, DISK)
    metadata = MEBIBYTE // 8
    for name, mebibytes in ("lazy", 3), ("synced", 2), ("direct", 1):
        assert 0 <= used[name][1] - mebibytes * MEBIBYTE < metadata, used
    assert used["cold"] == (MEBIBYTE, 0) and "warm" not in used
    assert used.get("sync", (0, 0))[1] < metadata and used["[unattributed]"][1] < MEBIBYTE

    disk, *users = trace.records("io", scope="disk", name=DISK)
    assert disk["capacity"] == "busy_time" and disk["write_bytes"] >= disk["device_write_bytes"]
    assert disk["write_bytes"] == sum(user["write_bytes"] for user in users)
    assert users[0]["comm"] == "lazy" and users[0]["pid"] > 0
    assert 0 < users[0]["percent"] < disk["device_percent"] <= 100


def test_earlier_writes_are_unattributed(plain_xtrace, folder):
    (folder / "old").write_bytes(bytes(2 * MEBIBYTE))
    used = usage(plain_xtrace.json("--system", "--io", "sync", folder / "old"), DISK)
    assert used["[unattributed]"][1] >= 2 * MEBIBYTE
    assert used.get("sync", (0, 0))[1] < MEBIBYTE // 8


def test_interfaces_in_real_time(plain_xtrace, processes):
    near, far = make_link(processes)
    server = processes.start_ready(*far.enter, build("link_traffic"), "serve")
    shell = processes.start_ready(*near.enter, "sh", "-c", "echo ready; exec sh")
    tracing = plain_xtrace.start(JSON, "--system", "--io", "--interval", "300ms")
    shell.wait_for(lambda: '"header"' in tracing.text, "the trace to begin")
    shell.send(f"{build('link_traffic')} {far.ipv4}; {build('link_traffic')} {far.ipv6}\n")
    server.wait_for_output("done\ndone\n")

    def sent():
        rows = map(json.loads, tracing.text.split("\n")[:-1])
        return sum(r["write_bytes"] for r in rows if r.get("name") == "far" and "pid" in r)

    tracing.process.wait_for(lambda: sent() >= 2 * DOWNLOAD, "a report while it runs")
    trace = tracing.detach()
    assert trace.notices == []
    assert usage(trace, "near")["link_traffic"] == (2 * DOWNLOAD, 2 * UPLOAD)
    assert usage(trace, "far")["link_traffic"] == (2 * UPLOAD, 2 * DOWNLOAD)
    row = trace.records("io", name="far", pid=server.pid, netns=far.namespace)[0]
    busier = max(row["read_bytes_per_s"], row["write_bytes_per_s"])
    assert row["percent"] == pytest.approx(100 * busier / VETH_BYTES_PER_SECOND, rel=0.01)


def test_a_file_is_not_taken_for_the_socket_that_gets_its_descriptor(plain_xtrace, processes):
    near, far = make_link(processes)
    script = f"""
        echo ready; read
        for round in {{1..300}}; do
            exec 3</etc/passwd; read -u3; read -t0.002; exec 3<&-
            exec 3>/dev/udp/{far.ipv4}/9; read -t0.002; exec 3>&-
        done
        echo done; read
    """
    shell = processes.start_ready(*near.enter, "bash", "-c", script)
    tracing = plain_xtrace.start(JSON, "--system", "--io", "--interval", "30ms")
    tracing.wait_for_trace('"header"')
    shell.send()
    shell.wait_for_output("done\n")
    trace = tracing.detach()
    assert trace.status == 0 and "bash" not in usage(trace, "near")


def test_nor_in_the_last_moments_of_a_trace(plain_xtrace, processes):
    """Whenever a trace ends, a file has just been read, and a socket is about to replace it."""
    near, far = make_link(processes)
    script = f"""
        exec 3>/dev/udp/{far.ipv4}/9; last=4; echo ready
        while :; do for fd in {{20..219}}; do
            eval "exec $fd</etc/passwd; read -u$fd; exec $last>&3"; last=$fd
        done; done
    """
    processes.start_ready(*near.enter, "bash", "-c", script)
    for _ in range(3):
        trace = plain_xtrace.json("--system", "--io", "--duration", "100ms")
        assert trace.status == 0 and "bash" not in usage(trace, "near")


def test_text_and_sockets_that_only_send(plain_xtrace, processes):
    near, far = make_link(processes)
    script = f"echo ready; exec >/dev/udp/{far.ipv4}/9; read; printf %999s; read"
    sender = processes.start_ready(*near.enter, "bash", "-c", script)
    tracing = plain_xtrace.start("--system", "--io", "--interval", "300ms")
    tracing.wait_for_trace("\n")
    sender.send()
    tracing.process.wait_for(lambda: " 999 B " in tracing.text, "a report of it")
    text = tracing.detach().text
    assert f"interface near in net:[{near.namespace}] (of 10.0 Gbit/s)\n" in text
    assert re.search(rf"^ +0 B +999 B .*% +bash \({sender.pid}\)$", text, re.M), text

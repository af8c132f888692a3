"""--io's figures for network interfaces, over a veth pair."""

import re

import pytest

from harness.links import DOWNLOAD, UPLOAD, VETH_BYTES_PER_SECOND, make_link
from harness.programs import build
from harness.xtrace import JSON


@pytest.fixture
def link(processes):
    return make_link(processes) or pytest.skip("cannot make a veth pair in new namespaces")


@pytest.fixture
def server(processes, link):
    return processes.start_ready(*link[1].enter, build("link_traffic"), "serve")


def check_interface(row, end, read, written, capacity=VETH_BYTES_PER_SECOND):
    assert (row["name"], row["netns"]) == (end.interface, end.namespace)
    assert (row["read_bytes"], row["write_bytes"]) == (read, written)
    assert row["capacity_bytes_per_s"] == capacity
    assert row["percent"] == pytest.approx(100 * UPLOAD / capacity / (row["elapsed_ns"] / 1e9))
    assert read < row["device_read_bytes"] < 2 * read + UPLOAD // 10
    assert written < row["device_write_bytes"] < 2 * written + UPLOAD // 10
    assert row["device_percent"] > row["percent"]


def test_a_client_that_enters_the_namespace(xtrace, link, server):
    near, far = link
    trace = xtrace.json("--io", *near.enter, build("link_traffic"), far.ipv4)
    [row] = trace.records("io", scope="interface", capacity="link_speed")
    check_interface(row, near, DOWNLOAD, UPLOAD)
    [socket] = trace.records("io", scope="socket", device="near")
    assert (socket["peer"], socket["write_bytes"]) == (f"{far.ipv4}:7000", UPLOAD)


@pytest.mark.parametrize("family", ["ipv4", "ipv6"])
def test_an_attached_server(plain_xtrace, processes, link, server, family):
    near, far = link
    tracing = plain_xtrace.attach(server.pid, JSON, "--io", "--capacity", "far=80Mbit")
    assert processes.run(*near.enter, build("link_traffic"), getattr(far, family)).status == 0
    server.wait_for_output("done\n")
    trace = tracing.detach()
    [row] = trace.records("io", scope="interface", capacity="stated")
    check_interface(row, far, UPLOAD, DOWNLOAD, capacity=10_000_000)
    [socket] = trace.records("io", scope="socket")
    assert socket["peer"].rpartition(":")[0].strip("[]") == getattr(near, family)


def test_traffic_to_its_own_address_stays_on_loopback(plain_xtrace, link, server):
    far = link[1]
    text = plain_xtrace.trace("--io", *far.enter, build("link_traffic"), far.ipv4).text
    row = rf"^ +488 KiB +2.86 MiB .* interface lo in net:\[{far.namespace}\] \(capacity unknown\)$"
    assert re.search(row, text, re.M), text
    assert "interface far" not in text

"""--io, against programs that move known amounts."""

import os
import re
import time

import pytest

from harness import procfs
from harness.disks import disk_of
from harness.processes import wait_until
from harness.programs import build
from harness.xtrace import JSON

ROUNDS = 200
LARGE = 4 << 20


def amounts(trace, scope):
    """(read, written) by name, over all periods."""
    totals = {}
    for row in trace.records("io", scope=scope):
        read, written = totals.get(row["name"], (0, 0))
        totals[row["name"]] = read + row["read_bytes"], written + row["write_bytes"]
    return totals


def files_in(folder, trace, scope="file"):
    prefix = f"{folder.resolve()}/"
    rows = [row for row in amounts(trace, scope).items() if not row[0].endswith(".stdout")]
    return {name.removeprefix(prefix): row for name, row in rows if name.startswith(prefix)}


def each_round(amounts):
    return {name: (read * ROUNDS, written * ROUNDS) for name, (read, written) in amounts.items()}


def ports(trace):
    return {name: f"127.0.0.1:{port}" for name, port in re.findall(r"(\w+) (\d+)", trace.stdout)}


def started(xtrace, mode, *options, flags=()):
    trace = xtrace.json("--io", *options, build("known_io", *flags), mode)
    assert trace.status == 0, trace.stderr
    return trace


def attached(xtrace, mode, *options):
    target = xtrace.processes.start_ready(build("known_io"), mode)
    tracing = xtrace.attach(target.pid, JSON, "--io", *options)
    target.send()
    target.wait_for_output("done\n")
    trace = tracing.detach()
    assert (trace.status, target.wait().status) == (0, 0)
    trace.stdout = target.stdout
    return trace


@pytest.fixture
def folder(processes):
    return processes.folder


@pytest.fixture
def disk(folder):
    return disk_of(folder) or pytest.skip("the temporary folder is not on a disk")


def check_every_call(trace, folder):
    assert files_in(folder, trace) == each_round({"file": (36, 31), "copy": (0, 30)})
    pipes = trace.records("io", scope="pipe", write_bytes=17 * ROUNDS, read_bytes=17 * ROUNDS)
    assert sorted(pipe["write_calls"] for pipe in pipes) == [ROUNDS, 2 * ROUNDS]


def test_every_call_is_counted_to_the_byte(xtrace, folder):
    trace = started(xtrace, "every_call")
    check_every_call(trace, folder)
    [file] = trace.records("io", name=str(folder / "file"))
    [copy] = trace.records("io", name=str(folder / "copy"))
    assert (file["read_calls"], file["write_calls"]) == (8 * ROUNDS, 5 * ROUNDS)
    assert (file["errors"], copy["errors"]) == (0, ROUNDS)
    assert file["write_p50_ns"] <= file["write_p99_ns"] <= file["write_max_ns"] < file["write_ns"]
    rate = file["read_bytes"] * 1e9 / file["elapsed_ns"]
    assert file["read_bytes_per_s"] == pytest.approx(rate, abs=1)


def test_periods_add_up(xtrace, folder):
    trace = attached(xtrace, "threads", "--interval", "2ms")
    expected = {name: (0, 10 * len(name)) for name in ("a", "bb", "ccc", "dddd")}
    assert files_in(folder, trace) == each_round(expected)
    assert len({row["ts_ns"] for row in trace.records("io")}) > 1


@pytest.mark.parametrize("run", [started, attached])
def test_descriptors_are_followed(xtrace, folder, run):
    trace = run(xtrace, "descriptors")
    written = {"first": 1, "second": 2, "old": 15, "real/deep": 7, "brief": 5}
    assert files_in(folder, trace) == each_round({n: (0, size) for n, size in written.items()})
    assert files_in(folder, trace, "pipe") == each_round({"fifo": (0, 6)})


def test_descriptors_across_fork_and_exec(xtrace, folder):
    trace = started(xtrace, "family", "-f", "--by", "process")
    written = {"parent": 5, "child": 2, "closed": 3, "kept": 5}
    assert files_in(folder, trace) == each_round({n: (0, size) for n, size in written.items()})
    assert trace.records("io", name=str(folder / "closed"))[0]["errors"] == 0
    shared = trace.records("io", name=str(folder / "parent"))
    assert [row["write_bytes"] for row in shared] == [4 * ROUNDS, ROUNDS]
    assert shared[0]["pid"] != shared[1]["pid"]


def test_children_are_left_out_without_f(plain_xtrace, folder):
    assert files_in(folder, started(plain_xtrace, "family")) == each_round({"parent": (0, 4)})


def test_passed_descriptors(xtrace, folder):
    trace = started(xtrace, "rights")
    assert files_in(folder, trace) == each_round({"first": (0, 1), "second": (0, 2)})
    [sender] = trace.records("io", scope="socket", write_bytes=4 * ROUNDS)
    [receiver] = trace.records("io", scope="socket", read_bytes=4 * ROUNDS)
    assert sender["name"] == f"UNIX {receiver['peer']} -> {sender['peer']}"


def test_streams_have_their_peers(xtrace):
    trace = attached(xtrace, "streams")
    end = ports(trace)
    assert amounts(trace, "socket") == each_round(
        {
            "TCP {old} -> {server}".format(**end): (0, 1),
            "TCP {server} -> {old}".format(**end): (1, 0),
            "TCP -> {server}".format(**end): (0, 5),
            "TCP {server} -> {asked}".format(**end): (2, 0),
            "TCP {server} -> {unasked}".format(**end): (3, 0),
            "UNIX -> door": (0, 4),
            "UNIX door": (4, 0),
        }
    )
    [loopback] = trace.records("io", scope="interface")
    assert (loopback["name"], loopback["capacity"]) == ("lo", "unknown")
    assert loopback["read_bytes"] == loopback["write_bytes"] == 6 * ROUNDS
    assert "percent" not in loopback


def check_datagrams(trace):
    end = ports(trace)
    assert amounts(trace, "socket") == each_round(
        {
            "UDP -> {one}".format(**end): (0, 13),
            "UDP -> {two}".format(**end): (0, 40),
            "UDP -> {sender}".format(**end): (53, 0),
        }
    )


def test_each_datagram_has_its_peer(xtrace):
    check_datagrams(started(xtrace, "datagrams"))


def test_32_bit_programs(plain_xtrace, folder):
    check_every_call(started(plain_xtrace, "every_call", flags=["-m32"]), folder)
    check_datagrams(started(plain_xtrace, "datagrams", flags=["-m32"]))


@pytest.mark.parametrize("mode, fetched", [("cold", LARGE), ("warm", 0)])
def test_cached_reads_are_told_from_disk_reads(xtrace, folder, disk, mode, fetched):
    trace = attached(xtrace, mode)
    [file] = trace.records("io", name=str(folder / "large"), device=disk)
    [device] = trace.records("io", scope="disk", name=disk, capacity="busy_time")
    for row in file, device:
        assert row["read_bytes"] == LARGE
        assert (row["disk_read_bytes"], row["cached_read_bytes"]) == (fetched, LARGE - fetched)
    assert device["device_read_bytes"] >= fetched
    assert 0 <= device["percent"] <= device["device_percent"] <= 100


def test_a_stated_capacity(plain_xtrace, disk):
    trace = attached(plain_xtrace, "cold", "--capacity", f"{disk}=100MiB,nosuch=1Gbit")
    [row] = trace.records("io", scope="disk", name=disk, capacity="stated")
    assert row["capacity_bytes_per_s"] == 100 << 20
    moved = row["disk_read_bytes"] + row["write_bytes"]
    assert row["percent"] == pytest.approx(moved / (1 << 20) / (row["elapsed_ns"] / 1e9))
    assert trace.notices == ["--capacity: no disk or interface is called nosuch"]


def test_mapped_files_are_unattributed(xtrace, disk):
    [rest] = attached(xtrace, "mapped").records("io", name="[unattributed]")
    assert rest["mapped_bytes"] == LARGE
    assert rest["read_bytes"] >= LARGE and rest["write_bytes"] >= LARGE - len("done\n")


def test_io_uring_is_unattributed(xtrace, disk):
    trace = attached(xtrace, "ring")
    if "unsupported" in trace.stdout:
        pytest.skip("io_uring is not available")
    [rest] = trace.records("io", name="[unattributed]")
    assert rest["async_requests"] == 1 and rest["write_bytes"] >= (1 << 20) - len("done\n")


def test_small_rows_are_merged(plain_xtrace, folder):
    count = 3000
    trace = plain_xtrace.json("--io", build("known_io"), "crowd", count)
    files = files_in(folder, trace)
    assert files.pop("busy") == (0, 2 * count)
    written = sum(row[1] for row in amounts(trace, "file").values())
    assert written == 3 * count + len(trace.stdout)
    assert "[other sockets]" in amounts(trace, "socket")
    assert len(files) + len(amounts(trace, "socket")) < count + count // 2
    assert amounts(trace, "interface") == {"lo": (count, count)}
    assert "small ones were merged" in trace.notices[0]


def test_latency_includes_the_wait(xtrace, processes):
    target = processes.start_ready(build("known_io"), "rights")
    tracing = xtrace.attach(target.pid, JSON, "--io")
    target.send()
    target.wait_for_output("done\n")
    wait_until(lambda: procfs.state(target.pid) == "S", "the program to block")
    time.sleep(0.2)  # the latency to be measured
    target.send()
    [pipe] = tracing.wait().records("io", scope="pipe", read_bytes=2)
    assert 100e6 < pipe["read_max_ns"] < pipe["elapsed_ns"]


def test_text(plain_xtrace, folder):
    name = "odd\x1b[31m\nname"
    command = "dd", "if=/dev/zero", f"of={name}", "bs=1024", "count=300", "status=none"
    text = plain_xtrace.trace("--io", "--top", 2, *command, env=os.environ | {"LC_ALL": "C"}).text
    assert "\x1b" not in text
    assert re.search(r"^ +0 B +300 KiB .* 300 .*/odd\\033\[31m\\012name$", text, re.M), text
    assert re.search(r"^ +300 KiB +0 B .* - +300 .* /dev/zero$", text, re.M)
    assert re.search(r"^and \d+ more; --top N shows them$", text, re.M)


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--io -e read", "takes no selector"),
        ("--io -P /etc/passwd", "takes no selector"),
        ("--io --by thread", "splits by process or comm"),
        ("--io --capacity eth0=100", "such as eth0=1Gbit"),
        ("--io --capacity =1Gbit", "such as eth0=1Gbit"),
        ("--io --capacity eth0=0MB", "such as eth0=1Gbit"),
        ("-c --capacity eth0=1Gbit", "needs a report of devices"),
        ("--stats --top 3", "takes no --by or --top"),
    ],
)
def test_usage_errors(plain_xtrace, options, complaint):
    result = plain_xtrace.run(*options.split(), "true")
    assert result.status == 2 and complaint in result.stderr


def test_files_are_found_in_the_programs_own_mounts(xtrace, folder, disk):
    unshare = "unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])
    (folder / "covered").mkdir()
    mount = "mount -t tmpfs none covered"
    if xtrace.processes.run(*unshare, "sh", "-c", mount).status:
        pytest.skip("cannot make a mount namespace")
    script = (
        f"{mount}; ln -s ../outside covered/link; echo 1 >covered/inside; echo 22 >covered/link"
    )
    trace = xtrace.json("--io", *unshare, "sh", "-ec", script)
    assert files_in(folder, trace) == {"covered/inside": (0, 2), "outside": (0, 3)}
    assert trace.records("io", name=str(folder / "covered/inside"), device=None)
    assert trace.records("io", name=str(folder / "outside"), device=disk)

"""Usage, namespaces and the network's tools, line for line as under strace 7.2."""

import os
import re
import shlex
import shutil
from itertools import zip_longest
from pathlib import Path

import pytest
from harness.conda import conda_program
from harness.machine import only_on
from harness.programs import build

pytestmark = [pytest.mark.slow, pytest.mark.host("it needs strace 7.2")]

COMMAND_LINES = Path(__file__).with_name("strace_command_lines.txt").read_text().splitlines()
SCRIPTS = Path(__file__).with_name("strace_scripts.txt").read_text().splitlines()
TOOLS_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

# Run in a network namespace of the test's own, after SET_UP.
SET_UP = (
    "ip link set lo up; ip address add 192.0.2.1/24 dev lo; ip route add 198.51.100.0/24 dev lo"
)
TOOLS = [
    "ip -details address",
    "ip route show table all",
    "ip rule add from 192.0.2.0/24 fwmark 7 table 9",
    "ip link set lo mtu 1400 alias loop",
    "ss --all --extended --memory --tcp --udp --unix",
    "nft add table inet t ; add chain inet t c ; add rule inet t c tcp dport 22 accept",
    "ethtool --show-features lo",
]

# What differs between any two runs.
MASKS = [
    (r"\b0x[0-9a-f]{10,12}\b", "ADDRESS"),
    (
        r"\b(nlmsg_seq|nlmsg_pid|nl_pid|[ct]stamp|reachable_time|tv_n?sec|st_ino|st_.time(_nsec)?)=-?\d+",
        r"\1=N",
    ),
    (r"/\* \d{4}-\d\d-\d\dT.*? \*/", "/* DATE */"),
    (r"^(getrandom|getpid|gettid|set_tid_address)\(.*", r"\1"),
    (r'(?<=nla_type=0x2\}, )"\\x00.{12}"(?=\], \[\{nla_len=8, nla_type=0x3\}, "\\x6e)', "NFT_PID"),
    (r"^brk\(.*\n", ""),
]


@pytest.fixture
def tracers(plain_xtrace):
    return conda_program("strace", "strace=7.2"), plain_xtrace.named("strace").executable


def masked(text, *more):
    for pattern, replacement in *MASKS, *more:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text.splitlines()


def assert_same(expected, actual):
    """Lines may be very long, so it shows only where they part."""
    report = []
    for pair in zip_longest(expected, actual, fillvalue=""):
        if pair[0] != pair[1]:
            start = max(len(os.path.commonprefix(pair)) - 120, 0)
            report += [f"{sign}{line[start:][:240]}" for sign, line in zip("-+", pair)]
    if report:
        pytest.fail("\n".join(report[:12]))


def need_namespaces(processes):
    if processes.run("unshare", "-Urn", "true").status:
        pytest.skip("the kernel makes no user namespace")


def test_command_lines_get_straces_answers(tracers, processes):
    def answer(tracer, line):
        result = processes.run(tracer, *shlex.split(line))
        text = re.sub(r"(?m)^[\d:.]+( \(.*?\))?", lambda m: re.sub(r"\d", "0", m[0]), result.stderr)
        return line, result.status, masked(text.replace(str(tracer), "strace"))

    expected, actual = ([answer(each, line) for line in COMMAND_LINES] for each in tracers)
    assert actual == expected


@only_on("x86_64", "the scripts have its syscall numbers")
def test_scripts_run_as_with_strace(tracers, processes):
    def answer(tracer, script):
        folder = processes.new_path("script")
        folder.mkdir()
        (folder / "scenes").symlink_to(build("scenes", "-static", "-pthread"))
        lines = f"cd {folder}; exec 2>&1; {script.replace('strace ', 'strace -a0 ')}"
        result = processes.run("sh", "-c", lines, env={"PATH": f"{tracer.parent}:{TOOLS_PATH}"})
        text = result.stdout.replace(str(folder), "FOLDER")
        ids = (
            r"(?i)(pid[ =]|pid changed to |process |such\.|getpid\(\) = |:\[|->|\[3[25]m|^)\d{2,} *"
        )
        more = (ids, r"\1N"), (r".*WARNING: Proper structure.*\n", ""), (r"0x\w{6,}", "ADDRESS")
        return [*masked(text, *more), f"{script}: {result.status}"]

    expected, actual = ([line for s in SCRIPTS for line in answer(each, s)] for each in tracers)
    assert_same(expected, actual)


def test_ids_and_namespaces_are_named_as_by_strace(tracers, processes):
    need_namespaces(processes)

    def lines(tracer):
        folder = processes.new_path("traces")
        folder.mkdir()
        options = "-a0 -ff --decode-pids=all --decode-fds=pidfd -e namespace=new -e !%memory,%file,read,pread64"
        program = build("pid_namespace")
        assert processes.run(tracer, *options.split(), "-o", folder / "t", program).status == 0
        # Each process is known by its length, and each id by its process.
        files = sorted(folder.iterdir(), key=lambda path: len(path.read_text().splitlines()))
        text = "".join(path.read_text() for path in files)
        for place, path in enumerate(files):
            text = re.sub(
                rf"\b{path.suffix[1:]}\b(?=<| in strace|$)", f"P{place}", text, flags=re.M
            )
        return masked(text, (r":\[\d+\]", ":[INODE]"))

    expected, actual = map(lines, tracers)
    assert_same(expected, actual)
    assert sum("in strace's PID NS" in line for line in actual) > 15


@pytest.mark.parametrize("command", TOOLS)
def test_a_network_tool_traces_as_under_strace(tracers, processes, command):
    need_namespaces(processes)
    if not shutil.which(command.split()[0], path=TOOLS_PATH):
        pytest.skip(f"{command.split()[0]} is not installed")

    def lines(tracer):
        path = processes.new_path("trace")
        traced = shlex.join([str(tracer), "-a0", "-v", "-o", str(path), *command.split()])
        script = f"{SET_UP}; env -i PATH=$PATH {traced}"
        processes.run("unshare", "-Urn", "sh", "-c", script, env={"PATH": TOOLS_PATH})
        return masked(path.read_text())

    expected, actual = map(lines, tracers)
    assert_same(expected, actual)
    assert "nlmsg_type=" in "".join(actual)


def test_a_container_starts_as_under_strace(tracers, processes):
    need_namespaces(processes)
    if not shutil.which("bwrap"):
        pytest.skip("bwrap is not installed")
    mounts = [
        "--ro-bind",
        build("errands", "-static"),
        "/errands",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
    ]
    runtime = ["bwrap", "--unshare-all", "--hostname", "box", *mounts, "/errands"]
    if (plain := processes.run(*runtime)).status:
        pytest.skip(f"no container can be started here: {plain.stderr}")

    def lines(tracer):
        folder = processes.new_path("traces")
        folder.mkdir()
        options = ["-a0", "-ff", "-e", "signal=none", "-o", folder / "t"]
        assert processes.run(tracer, *options, *runtime).status == 0
        files = list(folder.iterdir())
        # Once the container runs, its supervisors learn of its end in either order.
        starts = (re.split(r"(?m)^(?:poll|wait4)\(", path.read_text())[0] for path in files)
        text = "".join(sorted(starts, key=lambda start: start.count("\n")))
        outer_ids = "|".join(path.suffix[1:] for path in files)
        ids = (
            rf"(?:(?<=^clone\().*\) = |/proc/|\")({outer_ids})\b",
            "PID",
        )
        return masked(text, ids, (r"^read\(.*", "read"), (r"\b0x[0-9a-f]{6,8}\b", "HEAP"))

    expected, actual = map(lines, tracers)
    assert_same(expected, actual)
    assert "pivot_root(" in "".join(actual)

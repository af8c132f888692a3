"""The ioctls of real devices, and what bpf answers, as the kernel itself fills them in."""

import os
import re

import pytest
from harness.conda import conda_program
from harness.machine import only_on
from harness.programs import build

REFUSED = 77  # the status of a program that the machine would not serve

# What differs between any two runs.
MASKS = [
    (r"\b0x[0-9a-f]{10,12}\b", "ADDRESS"),
    (r"\b(id|load_time|imm)=\w+( /\*.*?\*/)?", r"\1=N"),
    (r"map_ids=\[\d+\]", "map_ids=[N]"),
]


def masked(text):
    for pattern, replacement in MASKS:
        text = re.sub(pattern, replacement, text)
    return text.splitlines()


def assert_same_lines(processes, tracers, *arguments, **options):
    """Returns those lines."""
    traces = []
    for tracer in tracers:
        path = processes.new_path("trace")
        result = processes.run(tracer, "-a0", "-qq", "-o", path, *arguments, **options)
        assert result.status == 0, result.stderr
        traces.append(masked(path.read_text()))
    assert traces[1] == traces[0]
    return "\n".join(traces[1])


def runnable(processes, name, what):
    program = build(name)
    if processes.run(program).status == REFUSED:
        pytest.skip(f"this user cannot {what} here")
    return program


@pytest.fixture
def tracers(plain_xtrace):
    return conda_program("strace", "strace=7.2"), plain_xtrace.named("strace").executable


@pytest.mark.slow
@pytest.mark.host("it needs strace 7.2")
class TestBesideStrace:
    @pytest.mark.parametrize("options", ["-v", "-Xverbose"])
    def test_stty(self, tracers, processes, options):
        master, slave = os.openpty()
        with open(master), open(slave):
            stty = ["stty", "-F", os.ttyname(slave)]
            text = ""
            for settings in "raw -echo 9600 rows 5", "sane 38400", "-a":
                command = [*stty, *settings.split()]
                processes.run(*command)  # so that both tracers find the terminal as it leaves it
                text += assert_same_lines(processes, tracers, options, "-e", "ioctl", *command)
        assert "TIOCSWINSZ" in text and "ECHO" in text

    def test_bpf_objects(self, tracers, processes):
        program = runnable(processes, "bpf_objects", "load a BPF program")
        text = assert_same_lines(processes, tracers, "-v", "-e", "trace=bpf", program)
        assert "nr_map_ids=4 => 1" in text and "=> {batch={count=2}}" in text

    @only_on("x86_64", "the guest's code")
    @pytest.mark.parametrize("detail", ["vcpu", "vcpu+"])
    def test_virtual_machine(self, tracers, processes, detail):
        program = runnable(processes, "kvm_guest", "run a virtual machine")
        text = assert_same_lines(processes, tracers, f"--kvm={detail}", "-e", "ioctl", program, "2")
        assert text.count("(KVM_EXIT_MMIO)") == 2
        assert ("VCPU:0> " in text) == (detail == "vcpu+")


@only_on("x86_64", "the guest's code")
def test_exits_of_a_virtual_machine_are_notes_in_json(xtrace, processes):
    program = runnable(processes, "kvm_guest", "run a virtual machine")
    calls = xtrace.json("--kvm=vcpu+", "-e", "trace=ioctl", program).calls("ioctl")
    notes = [call["notes"] for call in calls if call["args"]["op"] == "KVM_RUN"]
    assert [each["exit_reason"] for each in notes] == [
        "KVM_EXIT_IO",
        "KVM_EXIT_MMIO",
        "KVM_EXIT_HLT",
    ]
    assert notes[0]["after"]["details"]["io"]["data"] == [ord("x")]


def test_an_ioctls_struct_is_an_object_in_json(xtrace):
    master, slave = os.openpty()
    with open(master), open(slave):
        trace = xtrace.json("-e", "trace=ioctl", "stty", "-F", os.ttyname(slave), "rows", "5")
    sizes = [call["args"]["argp"] for call in trace.calls() if call["args"]["op"] == "TIOCSWINSZ"]
    assert sizes == [{"ws_row": 5, "ws_col": 0, "ws_xpixel": 0, "ws_ypixel": 0}]


@pytest.mark.guest
@only_on("x86_64", "this comparison")
def test_loop_devices_trace_as_under_the_guests_strace(plain_xtrace, processes):
    assert processes.run("modprobe", "loop").status == 0
    image = processes.new_path("image")
    image.write_bytes(bytes(1 << 20))
    tracers = "strace", plain_xtrace.named("strace").executable
    attach = ["losetup", "--offset", "4096", "--read-only", "/dev/loop0", image]

    def lines(tracer):
        path = processes.new_path("trace")
        for command in (
            attach,
            ["blockdev", "--report", "/dev/loop0"],
            ["losetup", "-d", "/dev/loop0"],
        ):
            result = processes.run(tracer, "-a0", "-A", "-v", "-e", "ioctl", "-o", path, *command)
            assert result.status == 0, result.stderr
        return masked(path.read_text())

    expected, actual = map(lines, tracers)
    assert actual == expected
    assert any("LOOP_CONFIGURE" in line and "lo_offset=0x1000" in line for line in actual)

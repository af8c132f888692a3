"""What the link prints as strace 7.2 does whatever the engine, though the agent sees less."""

import os
import re
import shlex

import pytest
from harness.conda import conda_program
from harness.machine import only_on
from harness.programs import build

pytestmark = [pytest.mark.host("it needs strace 7.2"), only_on("x86_64", "the calls' numbers")]

IN_NAMESPACE = ["unshare", "-Urn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]

# The corner, the options, and something that strace's text has.
CORNERS = [
    ("torn_memory", "-e chdir,write,writev,execve,openat2,rt_sigaction", "(strace: umovestr"),
    ("torn_memory", "-e chdir,writev -o /dev/null", "umoven: short read (4 < 16)"),
    ("bad_netlink", "-e sendto,sendmsg", "{nlmsg_len=13,"),
    ("long_values", "-s7000 -e sendmsg,setsockopt,recvfrom -e read=all", 'aaaa", 6000)'),
    ("fault", "-n -e none", "[ 102] --- SIGILL"),
    ("names", "-Y --always-show-pid -e getpid", "<two> getpid"),
    ("ask_for_tracer", "-f -e ptrace,getuid", "EPERM"),
    ("unnamed_calls", "-n -e none -e inject=all:retval=1", "[???] syscall_0xffff"),
    ("unnamed_calls", "-c -U calls -S none -e none", "syscall_0x3e9"),
    ("other_abi", "-q -e preadv,pwritev2 -e fault=all", "4294967298, RWF_HIPRI"),
]


@pytest.fixture
def beside_strace(xtrace, processes):
    """Gives strace's text, once the link's has proved the same."""

    def text(tracer, options, command, around):
        words = [*around, *tracer, "-a0", *shlex.split(options), *command]
        errors = processes.run(*words).stderr.replace(f"{tracer[0]}: ", "strace: ")
        errors = re.sub(r"strace: (WARNING: Proper structure|.*no agent for its).*\n", "", errors)
        ids = (
            r'(?m)^\d+ *|(?<=:\[)\d+(->\d+)?(?=[],])|(?<=getpid\(\) = )\d+|(?<=PID=)\d+|"\d+\\n".*'
        )
        errors = re.sub(ids, lambda match: re.sub(r"\d+ *", "N", match[0]), errors)
        return re.sub(r"0x7f\w{10}\b|(?<=si_addr=)\w+", "ADDRESS", errors)

    def compare(options, *command, around=()):
        expected = text([conda_program("strace", "strace=7.2")], options, command, around)
        assert text(xtrace.named("strace").command(), options, command, around) == expected
        return expected

    return compare


@pytest.fixture
def corners():
    return build("corners")


@pytest.fixture
def in_namespace(processes):
    if processes.run(*IN_NAMESPACE, "true").status:
        pytest.skip("no network namespace can be set up here")
    return IN_NAMESPACE


@pytest.mark.slow
@pytest.mark.parametrize("corner, options, sample", CORNERS)
def test_corner(beside_strace, corners, corner, options, sample):
    assert sample in beside_strace(options, corners, corner)


@pytest.mark.slow
def test_oddities_of_32_bit_calls(beside_strace):
    options = "-q -e olduname,signal,ptrace,semctl,writev,accept"
    text = beside_strace(options, build("corners", "-m32"), "other_abi")
    assert "GETVAL, [0x5])" in text and "syscall_0x1fb(" in text


@pytest.mark.slow
def test_a_socket_keeps_the_ends_that_it_was_first_shown_with(beside_strace, corners, in_namespace):
    text = beside_strace("-yy -e fsync", corners, "changing_sockets", around=in_namespace)
    assert text.count("<UDP:[127.0.0.1:5000]>") == 2 and "<UNIX-STREAM:[N->N]>" in text


@pytest.mark.slow
def test_a_connection_in_another_namespace_is_an_inode(beside_strace, corners, in_namespace):
    text = beside_strace("-yy -e fsync -e signal=none", *in_namespace, corners, "connection")
    assert "<UDP:[N]>" in text


def test_the_mask_of_an_x32_frame_is_where_the_kernel_has_it(plain_xtrace, corners):
    options = "-q -e rt_sigreturn -e fault=all".split()
    lines = plain_xtrace.named("strace").trace(*options, corners, "other_abi").lines
    assert lines[0].startswith("rt_sigreturn({mask=[INT]})")


@pytest.mark.parametrize("name", ["strace", "xtrace"])
def test_a_sleep_is_never_shown_short_on_a_busy_processor(xtrace, processes, corners, name):
    on_one = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    processes.start(*on_one, "sh", "-c", "while :; do :; done")
    tracer = [*on_one, *xtrace.named(name).command(), "-T", "-e", "trace=nanosleep"]
    times = re.findall(r"<(\d\.\d+)>", processes.run(*tracer, corners, "naps").stderr)
    assert len(times) == 40 and min(map(float, times)) > 0.0015


def test_a_result_that_is_lost_to_a_kill_is_unavailable(plain_xtrace, processes):
    link = plain_xtrace.named("strace").executable
    preload = {"LD_PRELOAD": str(build("kill_at_exit_stop", "-shared", "-fPIC"))}
    scenes = build("scenes", "-static", "-pthread")
    options = "-a0 -e chdir -e status=unavailable".split()
    result = processes.run(link, *options, scenes, "nothing", env=preload)
    assert result.stderr == 'chdir("end") = ? <unavailable>\n+++ killed by SIGKILL +++\n'

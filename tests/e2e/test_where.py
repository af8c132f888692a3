"""--where: calls chosen by an argument or a result."""

import pytest
from harness import procfs
from harness.programs import build

LONG_KEY = "user:a-key-much-longer-than-the-32-bytes-shown"


@pytest.fixture
def program():
    return build("lookups", "-g")


def where(*conditions):
    return [f"--where={condition}" for condition in conditions]


@pytest.mark.parametrize("view", [[], ["-c"], ["--tree"]])
def test_a_size_in_every_view(xtrace, program, view):
    trace = xtrace.json(*view, "-e", "write", *where("count>=4096"), program)
    assert trace.counts("syscall") == {"write": 50} and not trace.notices


@pytest.mark.parametrize(
    "conditions, count",
    [
        ([f"key={LONG_KEY}"], 100),
        (["key=user:a-key-much-longer-than-the-32"], 0),
        (["key = *bytes*"], 100),
        (["arg1!=user*"], 400),
        (["ret<0"], 400),
        (["ret>=0", "size<0x64"], 20),
        (["size==7"], 1),
    ],
)
def test_a_functions_arguments_and_result(plain_xtrace, program, conditions, count):
    trace = plain_xtrace.json("-c", "-g", "look_up", *where(*conditions), program)
    assert trace.counts("function")["look_up"] == count and not trace.notices


@pytest.mark.parametrize("condition", ["pathname=/no/*.conf", "flags=O_NOFOLLOW"])
def test_paths_flags_and_errors(plain_xtrace, program, condition):
    trace = plain_xtrace.json("-e", "openat", *where(condition, "errno=ENOENT"), program)
    assert [call["args"]["pathname"] for call in trace.calls()] == ["/no/such.conf"]


def test_it_takes_no_stops(plain_xtrace, processes):
    script = "echo ready; read x; for i in $(seq 3000); do echo >/dev/null; done; echo done; read x"
    target = processes.start_ready("bash", "-c", script)
    tracing = plain_xtrace.attach(target.pid, "--engine=agent", "-e", "write", *where("count=5"))
    target.send()
    target.wait_for_output("done")
    assert procfs.times_blocked(target.pid) < 1000
    assert [line for line in tracing.detach().lines if "write(" in line and '"done\\n"' in line]


def test_a_subject_that_no_call_has(plain_xtrace, program):
    [notice] = plain_xtrace.json("-e", "write", *where("length=1"), program).notices
    assert "'length'" in notice


@pytest.mark.parametrize("condition", ["", "fd", "=3", "arg0=1", "fd<three"])
def test_a_bad_condition_is_refused(plain_xtrace, condition):
    result = plain_xtrace.run(*where(condition), "echo", "ran")
    assert result.status == 2 and result.stdout == "" and "--where" in result.stderr

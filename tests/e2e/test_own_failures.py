"""xtrace runs out of something, or crashes, and the target runs on."""

import os
import resource

import pytest
from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.processes import wait_until
from harness.programs import build
from hazards import Hazard, run_round

pytestmark = pytest.mark.host("limits are in real seconds, and sweeps take too long when emulated")


@pytest.fixture
def service(processes):
    target = processes.start_ready(build("growing_cache"))
    before = footprint(target.pid, busy=True)
    target.send()
    yield target
    assert target.running, target
    wait_for_footprint(target.pid, before, busy=True)
    assert target.wait().status == 0


def skip_if_sanitized(xtrace):
    if b"__asan_report_load" in xtrace.executable.read_bytes():
        pytest.skip("a sanitizer needs its own allocator, and terabytes of address space")


def limit(kind, soft, hard=None):
    return lambda: resource.setrlimit(kind, (soft, soft if hard is None else hard))


@pytest.mark.parametrize("hard", [1, 60], ids=["hard", "soft"])
def test_out_of_cpu_time(plain_xtrace, service, hard):
    limited = limit(resource.RLIMIT_CPU, 1, hard)
    result = plain_xtrace.run("-o", "/dev/null", "-k", "-p", service.pid, preexec_fn=limited)
    assert result.status == 1 and "limit on CPU time" in result.stderr


@pytest.mark.parametrize("view", ["-kk", "--memory"])
def test_out_of_memory(plain_xtrace, service, view):
    skip_if_sanitized(plain_xtrace)
    failures = 0
    for megabytes in range(10, 50, 2):
        limited = limit(resource.RLIMIT_AS, megabytes << 20)
        options = [view, "--duration", "50ms", "-o", "/dev/null", "-p", service.pid]
        failures += "out of memory" in plain_xtrace.run(*options, preexec_fn=limited).stderr
        assert service.running and not procfs.tracer(service.pid), megabytes
    assert failures


def test_out_of_descriptors(plain_xtrace, service):
    skip_if_sanitized(plain_xtrace)
    statuses = set()
    for count in range(4, 24):
        options = ["-c", "--duration", "20ms", "-p", service.pid]
        statuses.add(
            plain_xtrace.run(*options, preexec_fn=limit(resource.RLIMIT_NOFILE, count)).status
        )
        assert service.running, count
    assert statuses >= {0, 1}


def test_a_fault_at_any_point(plain_xtrace, processes):
    skip_if_sanitized(plain_xtrace)
    target = processes.start_ready(build("growing_cache"))
    target.send()
    library = build("fault_after", "-shared", "-fPIC")
    faults = 0
    for allocation in [*range(1, 120, 7), *range(120, 700, 47)]:
        environment = os.environ | {"LD_PRELOAD": str(library), "FAULT_AFTER": str(allocation)}
        options = ["-c", "--duration", "30ms", "-p", target.pid]
        faults += "internal error" in plain_xtrace.run(*options, env=environment).stderr
        assert target.running and not procfs.tracer(target.pid), allocation
    assert faults > 10
    assert target.wait().status == 0


def test_a_failed_assertion(xtrace, processes, tmp_path):
    """One target parks for the detach, and seems to stop again while the other has yet to."""
    skip_if_sanitized(xtrace)
    targets = [processes.start_ready(*Hazard("plain").command()) for _ in range(2)]
    cue = tmp_path / "cue"
    library = build("repeat_stop", "-shared", "-fPIC")
    environment = os.environ | {"LD_PRELOAD": str(library), "REPEAT_STOP_AFTER": str(cue)}
    tracing = xtrace.attach([target.pid for target in targets], "-c", env=environment)
    for target in targets:
        run_round(target)
        wait_until(lambda: procfs.blocked_in(target.pid) is not None, "it to wait for input")
    cue.touch()
    trace = tracing.detach()
    assert trace.status != 0
    assert "assertion failed" in trace.stderr and "which is parked" in trace.stderr
    for target in targets:
        run_round(target)
        assert not procfs.tracer(target.pid)
        assert target.wait().status == 0


def test_a_target_restores_itself_if_the_engine_may_not(xtrace, processes, tmp_path):
    skip_if_sanitized(xtrace)
    target = processes.start_ready(*Hazard("tracer_signals", "blocked").command())
    cue = tmp_path / "cue"
    library = build("refuse_writes", "-shared", "-fPIC")
    environment = os.environ | {"LD_PRELOAD": str(library), "REFUSE_WRITES_AFTER": str(cue)}
    tracing = xtrace.attach(target.pid, "-c", env=environment)
    run_round(target)
    wait_until(lambda: procfs.blocked_in(target.pid) is not None, "it to wait for input")
    cue.touch()
    assert "restores its code by itself" in tracing.detach().stderr
    run_round(target)
    assert target.wait().status == 0

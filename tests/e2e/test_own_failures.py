"""xtrace runs out of something, and the target is left as it was found."""

import resource

import pytest
from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.programs import build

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


def limit(kind, soft, hard=None):
    return lambda: resource.setrlimit(kind, (soft, soft if hard is None else hard))


@pytest.mark.parametrize("hard", [1, 60], ids=["hard", "soft"])
def test_out_of_cpu_time(plain_xtrace, service, hard):
    limited = limit(resource.RLIMIT_CPU, 1, hard)
    result = plain_xtrace.run("-o", "/dev/null", "-k", "-p", service.pid, preexec_fn=limited)
    assert result.status == 1 and "limit on CPU time" in result.stderr


@pytest.mark.parametrize("view", ["-kk", "--memory"])
def test_out_of_memory(plain_xtrace, service, view):
    if b"__asan_init" in plain_xtrace.executable.read_bytes():
        pytest.skip("a sanitizer needs terabytes of address space")
    failures = 0
    for megabytes in range(10, 50, 3):
        limited = limit(resource.RLIMIT_AS, megabytes << 20)
        options = [view, "--duration", "50ms", "-o", "/dev/null", "-p", service.pid]
        failures += "out of memory" in plain_xtrace.run(*options, preexec_fn=limited).stderr
        assert service.running and not procfs.tracer(service.pid), megabytes
    assert failures


def test_out_of_descriptors(plain_xtrace, service):
    statuses = set()
    for count in range(4, 24):
        options = ["-c", "--duration", "20ms", "-p", service.pid]
        statuses.add(
            plain_xtrace.run(*options, preexec_fn=limit(resource.RLIMIT_NOFILE, count)).status
        )
        assert service.running, count
    assert statuses >= {0, 1}

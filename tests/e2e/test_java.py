"""Java's frames, held to what the VM itself says."""

import re
import signal

import pytest
from harness.virtual_machines import (
    SERVICE_JAVA,
    check_busy_profile,
    java_of,
    java_service,
    line_with,
    places_in,
    start_stuck_java,
)

pytestmark = pytest.mark.slow

AUDIT = "audit é€😀 of the ledger"
DEPOSITS = "deposits-of-the-day"


def thread_dump(processes, target, version):
    jstack = java_of(version).with_name("jstack")
    if jstack.exists():
        return processes.run(jstack, "-J-Xint", "-J-XX:-UsePerfData", target.pid).stdout
    target.signal(signal.SIGQUIT)  # it prints the same
    target.wait_for_output("JNI global refs")
    return target.stdout


def threads_in(dump):
    """By id, each as its name and its frames. One with no source has no place."""
    threads = {}
    for name, tid, body in re.findall(r'^"(.*)" #.* nid=(\w+).*\n((?:.+\n)*)', dump, re.MULTILINE):
        frames = re.findall(r"\tat (.*)\((?:.*/)?(?:(.*):(\d+)|.*)\)", body)
        threads[int(tid, 0)] = name, [(f, file, int(line or 0)) for f, file, line in frames]
    return threads


@pytest.mark.arch
@pytest.mark.parametrize(
    "version, options",
    [
        (17, ""),
        (21, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UseCompressedOops"),
        (25, "-XX:+UseCompactObjectHeaders"),
        (25, "-XX:+UseZGC -Xmx64m"),
    ],
)
def test_threads_are_as_jstack_shows_them(plain_xtrace, processes, version, options):
    target = start_stuck_java(processes, version, *options.split())
    expected = threads_in(thread_dump(processes, target, version))
    trace = plain_xtrace.json("--stack", target.pid)
    threads = {record.get("name"): record for record in trace.records("stack")}
    assert not trace.notices
    for name in AUDIT, DEPOSITS, "warm", "foreign", "Finalizer", "Reference Handler":
        thread = threads[name]
        own_name, own_frames = expected[thread["tid"]]
        found = places_in("java", thread["frames"])
        assert [(f, file if line else "", line) for f, file, line in found] == own_frames
        assert own_name == name or name == AUDIT  # the dump's UTF-8 is Java's own
        assert "cut_short" not in thread

    inlined = [frame["function"] for frame in threads["warm"]["frames"] if frame.get("inlined")]
    assert "Service.inlined" in inlined

    order = [frame["function"] for frame in threads["foreign"]["frames"]]
    at = order.index("Service.rest")
    assert order[at + 1 : at + 4] == ["call_back", "Java_Service_throughC", "Service.throughC"]

    monitor, lock = threads[AUDIT]["waits_for"], threads[DEPOSITS]["waits_for"]
    assert (monitor["kind"], monitor["tid"]) == ("monitor", threads[DEPOSITS]["tid"])
    assert (lock["kind"], lock["tid"]) == ("lock", threads[AUDIT]["tid"])
    assert "Service$Account" in monitor["name"] and "ReentrantLock" in lock["name"]
    (deadlock,) = trace.records("deadlock")
    assert set(deadlock["tids"]) == {monitor["tid"], lock["tid"]}


def test_each_call_has_its_line(xtrace):
    trace = xtrace.json("-f", "-k", "-P", "/dev/zero", "-e", "openat", *java_service(17), "import")
    stacks = [places_in("java", call["frames"]) for call in trace.calls("openat")]
    expected = [
        ("Service.readSettings", "Service.java", line_with(SERVICE_JAVA, "/dev/zero")),
        ("Service.importOrders", "Service.java", line_with(SERVICE_JAVA, "readSettings();")),
        ("Service.main", "Service.java", line_with(SERVICE_JAVA, '"import" ->')),
    ]
    assert [stack[-3:] for stack in stacks] == [expected] * 200


def test_unknown_version_has_native_frames_and_one_notice(plain_xtrace, processes, tmp_path):
    """It is 17, less the name of one field that xtrace needs."""
    home = java_of(17).parents[1]
    library = (home / "lib/server/libjvm.so").read_bytes()
    (tmp_path / "libjvm.so").write_bytes(library.replace(b"_segmap\0", b"_segmop\0"))
    options = f"-XXaltjvm={tmp_path}", "-Dsun.java.launcher.is_altjvm=true"
    target = processes.start_ready("env", f"JAVA_HOME={home}", *java_service(17, *options), "idle")
    trace = plain_xtrace.json("--stack", target.pid)
    (notice,) = trace.notices
    assert "Java frames are not named" in notice
    frames = [frame for thread in trace.records("stack") for frame in thread["frames"]]
    assert not places_in("java", frames)
    assert "readBytes" in [frame["function"] for frame in frames]


@pytest.mark.arch
@pytest.mark.parametrize("version, is_virtual", [(17, False), (21, True), (25, False)])
def test_profile_of_a_busy_server(plain_xtrace, processes, version, is_virtual):
    command = java_service(version, "-Xmn2m", f"-Dvirtual={is_virtual}")
    target = processes.start_ready(*command, "serve")
    seen = check_busy_profile(plain_xtrace, target, "java", SERVICE_JAVA)
    assert {"Service.handle", "Service.render", "Service.checksum", "Service.ask"} <= seen
    assert {"CompileBroker::compiler_thread_loop", "VM_Operation::evaluate"} <= seen

"""JavaScript's frames, held to what V8 itself says."""

import json
import re

import pytest
from harness.processes import wait_until
from harness.programs import build
from harness.samples import sample_for, sampled_stacks
from harness.virtual_machines import (
    SERVICE_JS,
    check_busy_profile,
    line_with,
    node_of,
    places_in,
    start_node_in_every_tier,
)

pytestmark = pytest.mark.slow


def places_of_error(stack):
    """A frame is written as `at Type.name (file:line:column)`, and may lack either half."""
    frames = re.findall(r"at (?:(\S+)(?: \[as \w+\])? \()?(?:(.*):(\d+):\d+|.*)", stack)
    return [(name.rpartition(".")[2], file or None, int(line or 0)) for name, file, line in frames]


@pytest.mark.arch
@pytest.mark.parametrize("version", [20, 22, 24])
def test_threads_are_as_error_stack_shows_them(plain_xtrace, processes, version):
    target = start_node_in_every_tier(processes, version)
    own = {told["name"]: told["stack"] for told in map(json.loads, target.stdout.splitlines())}

    def blocked_threads():
        trace = plain_xtrace.json("--stack", target.pid)
        assert not trace.notices
        threads = [t for t in trace.records("stack") if places_in("javascript", t["frames"])]
        return [thread["syscall"] for thread in threads] == ["futex"] * 2 and threads

    for thread in wait_until(blocked_threads, "both threads to block"):
        expected = places_of_error(own["main" if thread["tid"] == target.pid else "worker"])
        found = places_in("javascript", thread["frames"])
        assert "cut_short" not in thread
        assert [place[1:] for place in found] == [place[1:] for place in expected]
        for (name, _, _), (own_name, _, _) in zip(found, expected):
            assert name.endswith(own_name) or name.startswith("<anonymous ")

        order = [frame["function"] for frame in thread["frames"]]
        at = order.index("calledBack")
        assert order[at + 1 : at + 3] == ["napi_call_function", "call_back"]
        assert order[at + 3 :].index("climbTiers") <= 1
        inlined = [frame["function"] for frame in thread["frames"] if frame.get("inlined")]
        assert "inlined" in inlined


def test_each_call_has_its_line(xtrace):
    trace = xtrace.json("-k", "-P", "/dev/zero", "-e", "openat", node_of(20), SERVICE_JS, "import")
    stacks = [places_in("javascript", call["frames"]) for call in trace.calls("openat")]
    expected = [
        ("readSettings", str(SERVICE_JS), line_with(SERVICE_JS, "/dev/zero")),
        ("importOrders", str(SERVICE_JS), line_with(SERVICE_JS, "readSettings();")),
    ]
    own = [[place for place in stack if place[1] == str(SERVICE_JS)] for stack in stacks]
    assert [stack[:2] for stack in own] == [expected] * 200


def test_unknown_version_has_native_frames_and_one_notice(plain_xtrace, processes):
    addon = build("languages/node_addon", "-shared", "-fPIC", "-DFUTURE", output="addon.node")
    target = processes.start_ready(node_of(20), "--require", addon, SERVICE_JS, "idle")
    trace = plain_xtrace.json("--stack", target.pid)
    (notice,) = trace.notices
    assert "JavaScript frames are not named: this is V8 99." in notice
    (main,) = trace.records("stack", tid=target.pid)
    assert not places_in("javascript", main["frames"])
    assert any(frame["function"].startswith("node::Start") for frame in main["frames"])


@pytest.mark.host("emulation is too slow for it")
def test_deep_stack_of_a_module(plain_xtrace, processes, tmp_path):
    """It outgrows the copy that comes with a sample. V8 knows a module by an escaped URL."""
    script = tmp_path / "größe 1%.mjs"
    script.write_text(
        """
        import fs from "fs";
        function spin() { fs.writeSync(1, "ready\\n"); for (;;); }
        function descend(depth, ...ballast) { return depth ? descend(depth - 1, ...ballast) : spin(); }
        descend(200, ...Array(50).keys());
    """
    )
    target = processes.start_ready(node_of(20), script)
    stacks = list(sampled_stacks(sample_for(plain_xtrace, target, 0.3, "--profile", "--rate=499")))
    whole = [frames for frames, _ in stacks if frames[0]["name"] == "_start"]
    assert any(places_in("javascript", frames)[-1][:2] == ("spin", str(script)) for frames in whole)


@pytest.mark.arch
@pytest.mark.parametrize("version", [20, 22, 24])
def test_profile_of_a_busy_server(plain_xtrace, processes, version):
    target = processes.start_ready(node_of(version), SERVICE_JS, "serve")
    seen = check_busy_profile(plain_xtrace, target, "javascript", SERVICE_JS)
    assert {"handle", "render", "checksum", "sort"} <= seen
    assert any("Scavenge" in name for name in seen) and any("compiler::" in name for name in seen)

"""--memory and --profile=alloc, against known amounts and /proc."""

import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import procfs
from harness.exports import folded
from harness.profiles import weight
from harness.programs import build
from harness.servers import SERVERS
from soak.load import Load

KIB, MIB = 1 << 10, 1 << 20
REGIONS = ["heap", "stack", "libraries", "shared", "mmap", "program"]

# For each function: bytes, calls, live bytes, live blocks.
HEAP = {
    "churn": (30_000, 300, 0, 0),
    "leak": (300_300, 300, 300_300, 300),
    "zeroed": (77, 1, 77, 1),
    "large": (14 * MIB + 2, 2, 0, 0),
    "grow": (45_150, 300, 300, 1),
    "refused": (0, 0, 0, 0),
    "aligned": (35_128, 303, 32_138, 4),
    "arrays": (50, 2, 35, 1),
}
MAPPINGS = {
    "moved_break": (5000, 1, 4000, 1),
    "punched": (MIB, 1, 832 * KIB, 2),
    "map_often": (300 * 64 * KIB, 300, 0, 0),
    "first_mapped": (128 * KIB, 1, 0, 0),
    "remapped": (2 * MIB, 1, 2 * MIB, 1),
    "reserved": (0, 0, 0, 0),
    "sparse": (0, 0, 0, 0),
    "closed": (MIB, 1, 64 * KIB, 1),
    "committed": (192 * KIB, 2, 128 * KIB, 1),
    "overlaid": (64 * KIB, 1, 64 * KIB, 1),
    "system_v": (640 * KIB, 2, 320 * KIB, 1),
    "posix_shared": (448 * KIB, 1, 448 * KIB, 1),
}
FIGURES = ["bytes", "calls", "live_bytes", "live_blocks"]


def scene(name, *flags):
    return build("memory/amounts", "-fno-builtin", *flags), name


def sums(trace, function, figures=FIGURES):
    stacks = trace.records("allocation")
    through = [s for s in stacks if function in [frame["name"] for frame in s["frames"]]]
    return tuple(sum(stack[figure] for stack in through) for figure in figures)


def amounts(trace, functions):
    return {function: sums(trace, function) for function in functions}


def parts(trace, region):
    (record,) = trace.records("memory", region=region)
    return record["parts"]


def part(trace, region, name):
    (found,) = (each for each in parts(trace, region) if name in each["name"])
    return found["size_bytes"], found["rss_bytes"]


def smaps(pid):
    totals = Counter()
    text = Path(f"/proc/{pid}/smaps").read_text().split("[vsyscall]")[0]
    for key, kibibytes in re.findall(r"^(Size|Rss|Swap): +(\d+) kB", text, re.MULTILINE):
        totals[f"{key.lower()}_bytes"] += int(kibibytes) * KIB
    return totals


def watch_scene(xtrace, processes, name, *options):
    target = processes.start_ready(*scene(name), "wait")
    tracing = xtrace.attach(target.pid, "--format=json", *options)
    target.send()
    target.wait_for_output("done\n")
    return target, tracing


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=str)
def test_the_malloc_family_to_the_byte(xtrace, flags):
    trace = xtrace.json("--memory", *scene("heap", *flags))
    assert (trace.status, trace.notices) == (0, [])
    assert amounts(trace, HEAP) == HEAP
    assert sums(trace, "main") == tuple(map(sum, zip(*HEAP.values())))
    if not flags:
        (total,) = trace.records("allocation_total")
        assert tuple(total[figure] for figure in FIGURES) == sums(trace, "main")


def test_mappings_to_the_byte(xtrace):
    trace = xtrace.json("--memory", *scene("mappings"))
    assert trace.status == 0 and amounts(trace, MAPPINGS) == MAPPINGS


def test_32_bits(plain_xtrace):
    for name, expected in ("heap", HEAP), ("mappings", MAPPINGS):
        trace = plain_xtrace.json("--memory", *scene(name, "-m32", "-static"))
        assert trace.status == 0 and amounts(trace, expected) == expected


@pytest.mark.host("a guest lacks these libraries")
@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_another_allocators_own_mappings_are_not_counted(plain_xtrace, library):
    trace = plain_xtrace.json("--memory", *scene("peak", "-Wl,--no-as-needed", f"-l:{library}"))
    assert sums(trace, "main") == (10 * MIB, 4, 2 * MIB, 1)
    assert {stack["frames"][0]["kind"] for stack in trace.records("allocation")} == {"library"}
    assert trace.records("memory", region="heap")[0]["size_bytes"] >= 5 * MIB


@pytest.mark.parametrize("flags", [[], ["-static", "-O0"]], ids=str)
def test_new_and_delete(plain_xtrace, flags):
    trace = plain_xtrace.json("--memory", build("memory/operators", *flags))
    assert (trace.status, trace.notices) == (0, [])
    assert sums(trace, "freed") == (300 * 1408, 1200, 0, 0)
    assert sums(trace, "kept") == (1159, 4, 1159, 4)
    assert sums(trace, "thrown", ["live_bytes"]) == (0,)


@pytest.mark.parametrize("flags", [[], ["-O0"]], ids=str)
@pytest.mark.arch
def test_the_agent_walks_stacks_as_the_engine_unwinds_them(plain_xtrace, flags):
    command = ["--profile=alloc", "--format=folded", *scene("stacks", *flags)]
    walked, unwound = (
        folded(plain_xtrace.trace(f"--engine={engine}", *command).text)
        for engine in ("agent", "ptrace")
    )
    assert walked == unwound and list(walked.values()) == [30_000] * 4
    assert sorted(stack.count("recurse") for stack in walked) == [0, 1, 15, 29]


def test_who_held_the_peak(plain_xtrace):
    trace = plain_xtrace.json("--memory", *scene("peak"))
    expected = {"early_hill": 0, "foothill": MIB, "summit": 4 * MIB, "late_hill": 0}
    assert {name: sums(trace, name, ["peak_bytes"])[0] for name in expected} == expected
    assert trace.records("allocation_total")[0]["peak_bytes"] == 5 * MIB


def test_threads_free_each_others_blocks(xtrace):
    trace = xtrace.json("--memory", *scene("threads"))
    assert sums(trace, "trade") == (3600 * 48, 3600, 48, 1)
    (total,) = trace.records("allocation_total")
    assert total["older_frees"] == 0 and total["peak_bytes"] < 8 * KIB


def test_the_arena_that_a_threads_first_free_makes_is_no_leak(plain_xtrace):
    (total,) = plain_xtrace.json("--memory", *scene("consumer")).records("allocation_total")
    assert 0 < total["peak_bytes"] < 8 * KIB


def test_each_process_has_its_own_blocks_and_exec_frees_them(xtrace):
    trace = xtrace.json("--memory", "-f", *scene("family"))
    assert sums(trace, "zeroed") == (154, 2, 77, 1)
    assert sums(trace, "before_exec") == (7777, 1, 0, 0)
    assert sums(trace, "foothill") == (2 * MIB, 2, MIB, 1)
    assert trace.records("allocation_total")[0]["peak_bytes"] == 6 * MIB
    inherited = sorted(each["unattributed_bytes"] > 0 for each in trace.records("memory_total"))
    assert inherited == [False, False, True]


@pytest.mark.parametrize("name, status", [("regions", 0), ("crash", -signal.SIGABRT)])
def test_the_regions_of_a_command_that_has_ended(xtrace, name, status):
    trace = xtrace.json("--memory", *scene(name))
    assert trace.status == status and trace.records("memory_total")[0]["exited"]
    assert [record["region"] for record in trace.records("memory")] == REGIONS
    assert part(trace, "heap", "[mapped]") == (16 * MIB + 4 * KIB, 6 * MIB + 4 * KIB)
    size, rss = part(trace, "mmap", "[anonymous]")
    assert 0 <= size - 8 * MIB < 64 * KIB and 0 <= rss - 3 * MIB < 64 * KIB
    assert part(trace, "shared", "SYSV") == (320 * KIB, 64 * KIB)
    assert part(trace, "shared", "/dev/shm/amounts") == (448 * KIB, 128 * KIB)
    assert part(trace, "libraries", "libc.so")[0] > MIB and part(trace, "program", "amounts")
    *idlers, main = parts(trace, "stack")
    assert len({each["tid"] for each in idlers} - {main["tid"]}) == 2
    assert all(MIB <= each["size_bytes"] <= MIB + 64 * KIB for each in idlers)
    assert all(256 * KIB < each["rss_bytes"] < 300 * KIB for each in idlers)


def test_attached_regions_add_up_to_proc(xtrace, processes):
    target, tracing = watch_scene(xtrace, processes, "heap", "--memory")
    target.wait_for(lambda: procfs.state(target.pid) == "S", "the target to block")
    traced = smaps(target.pid)
    trace = tracing.detach()
    assert amounts(trace, HEAP) == HEAP
    (total,) = trace.records("memory_total", exited=False)
    assert total["size_bytes"] == smaps(target.pid)["size_bytes"]
    for figure, expected in traced.items():
        assert sum(each[figure] for each in trace.records("memory")) == total[figure]
        assert total[figure] + total["xtrace"][figure] == expected
    assert 0 < total["pss_bytes"] <= total["rss_bytes"]
    assert {each["tid"] for each in parts(trace, "stack")} == set(procfs.threads(target.pid))


def test_older_memory_is_unattributed(xtrace, processes):
    _, tracing = watch_scene(xtrace, processes, "older", "--memory")
    trace = tracing.detach()
    assert sums(trace, "moved_break") == MAPPINGS["moved_break"]
    (total,) = trace.records("allocation_total")
    assert (total["live_bytes"], total["older_frees"]) == (304_300, 1)
    assert 32 * MIB <= trace.records("memory_total")[0]["unattributed_bytes"] < 33 * MIB


def test_intervals_share_out_the_calls_and_keep_what_is_live(plain_xtrace, processes):
    _, tracing = watch_scene(plain_xtrace, processes, "older", "--memory", "--interval=20ms")
    tracing.wait_for_trace('"calls":0,"peak_bytes":304300')
    trace = tracing.detach()
    periods = trace.records("allocation_total")
    assert sum(each["bytes"] for each in periods) == 305_300
    assert len(trace.records("memory", region="heap")) == len(periods)


def test_the_text_report(plain_xtrace):
    text = plain_xtrace.trace("--memory", "--top=2", *scene("peak")).text
    for region in [*REGIONS, "total"]:
        assert re.search(rf"^( *([\d.]+ \w+|-)){{4}}  {region}$", text, re.MULTILINE)
    assert re.search(r"At the peak: 5.00 MiB\n  4.00 MiB .*\n.*\n +summit at amounts.c", text)
    assert re.search(r"never freed\): 2.00 MiB in 1 block\n.*\n.*\n +late_hill at", text)


def test_flame_graphs_of_bytes_allocated_and_of_leaks(plain_xtrace):
    for view, figure in ("--profile=alloc", 0), ("--memory", 2):
        text = plain_xtrace.trace(view, "--format=folded", *scene("heap")).text
        assert {name: weight(text, name) for name in HEAP} == {n: HEAP[n][figure] for n in HEAP}
        assert sum(folded(text).values()) == sum(each[figure] for each in HEAP.values())


def test_the_profile_of_an_attached_process(plain_xtrace, processes):
    trace = watch_scene(plain_xtrace, processes, "heap", "--profile=alloc")[1].detach()
    (leak,) = trace.records("profile", name="leak")
    assert tuple(leak[figure] for figure in FIGURES) == HEAP["leak"]
    assert any("unattributed" in notice for notice in trace.notices)


def test_selectors_are_refused(plain_xtrace):
    result = plain_xtrace.run("--memory", "-e", "mmap", "true")
    assert result.status == 2 and "takes no selector" in result.stderr


def test_a_stripped_static_program_is_said_to_hide_its_malloc(plain_xtrace):
    trace = plain_xtrace.json("--memory", *scene("peak", "-static", "-s"))
    assert any("no malloc" in notice for notice in trace.notices)
    assert 5 * MIB <= trace.records("allocation_total")[0]["peak_bytes"] < 6 * MIB


@pytest.mark.slow
def test_redis_under_load(plain_xtrace):
    with SERVERS["redis"]() as server, Load(server) as load:
        load.check()
        trace = plain_xtrace.json("--memory", "--duration=2s", "-p", server.process.pid)
        load.check()
    assert sums(trace, "readQueryFromClient")[1] > 10
    assert trace.records("memory", region="heap")[0]["rss_bytes"] > 512 * KIB
    assert trace.records("memory_total")[0]["unattributed_bytes"] > MIB


@pytest.mark.host("a guest lacks these libraries")
@pytest.mark.parametrize("flags", ["-DWITH_MIMALLOC -lmimalloc", "-l:libtcmalloc_minimal.so.4"])
def test_an_allocators_own_interface(plain_xtrace, flags):
    trace = plain_xtrace.json("--memory", build("memory/native", *flags.split()))
    assert (trace.status, trace.notices) == (0, [])
    figures = ["bytes", "live_bytes"]
    assert sums(trace, "leaked", ["live_bytes"]) == (200 * 1023,)
    allocated, live = sums(trace, "freed", figures)
    assert allocated >= 200 * 50 and live == 0  # a heap is itself allocated
    assert sums(trace, "copied", figures) == (200 * 14, 200 * 14)
    assert trace.records("allocation_total")[0]["live_bytes"] < MIB


def test_stacks_that_look_alike_are_merged(plain_xtrace):
    whole, cut = (
        plain_xtrace.json("--memory", *depth, build("memory/operators", "-O0"))
        for depth in ([], ["--depth=1"])
    )
    looks = [str(stack["frames"]) for stack in cut.records("allocation")]
    assert len(set(looks)) == len(looks)
    # Neither malloc nor operator new has used up the depth.
    assert sums(cut, "kept") == sums(whole, "kept") == (1159, 4, 1159, 4)
    command = ["--memory", *scene("stacks")]
    whole, cut = plain_xtrace.json(*command), plain_xtrace.json("--depth=1", *command)
    assert len(cut.records("allocation")) < len(whole.records("allocation"))
    assert sums(cut, "malloc") == sums(whole, "malloc")


@pytest.mark.host("a guest lacks these libraries")
def test_another_allocators_older_memory_is_heap(plain_xtrace, processes):
    program = scene("peak", "-Wl,--no-as-needed", "-l:libjemalloc.so.2")
    target = processes.start_ready(*program, "wait")
    trace = plain_xtrace.json("--memory", "--duration=10ms", "-p", target.pid)
    assert part(trace, "heap", "[mapped]")[0] >= 2 * MIB

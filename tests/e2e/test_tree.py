"""--tree has every call, on the right path."""

import re
import signal
from collections import Counter

import pytest
from harness.exports import by_path, callgrind_calls, folded, tool
from harness.paths import ROOT
from harness.programs import build
from harness.servers import SERVERS
from soak.load import Load

MS = 1_000_000
FOLDED = "--format=folded"
RENAMING = r"\.(constprop|isra)\.\d+"


def scene(name, *flags):
    return build("paths/calls", *flags), name


def under(prefix, stacks):
    """The stacks that pass through `prefix`, from there on."""
    found = Counter()
    for stack, count in stacks.items():
        if match := re.search(f"(?:^|;){prefix};(.*)", stack):
            found[match[1]] += count
    return found


def by_function(stacks):
    counts = Counter()
    for stack, count in stacks.items():
        counts[stack.rsplit(";", 1)[-1]] += count
    return counts


@pytest.mark.parametrize("flags", [[], ["-m32", "-fno-pie", "-no-pie"]], ids=["64", "32"])
def test_functions_library_calls_and_syscalls_are_one_tree(xtrace, flags):
    stacks = folded(xtrace.trace("--tree", FOLDED, *scene("top", *flags)).text)
    assert under("main;top", stacks) == {
        "middle": 100,
        "middle;leaf": 3000,
        "middle;getppid": 100,
        "middle;getppid;getppid": 100,
        "leaf": 1,
    }


def test_total_and_self_time(xtrace):
    records = xtrace.json("--tree", *scene("timed")).records("tree")
    paths = by_path(records)
    sleep = paths["main;timed;nap;usleep;clock_nanosleep"]
    assert sleep["kind"] == "syscall" and sleep["self_time_ns"] > 290 * MS
    assert paths["main;timed;nap"]["self_time_ns"] < sleep["time_ns"] / 2
    assert paths["main;timed;spin"]["self_time_ns"] > MS
    for record in records:
        inside = sum(child["time_ns"] for child in records if child["parent"] == record["id"])
        assert record["time_ns"] == record["self_time_ns"] + inside


@pytest.mark.arch("agent")
def test_tail_calls_nest(xtrace):
    stacks = folded(xtrace.trace("--tree", FOLDED, *scene("tail")).text)
    assert under("main;tail", stacks) == dict.fromkeys(
        ["jump", "jump;jump_again", "jump;jump_again;leaf", "leaf"], 1000
    )


def test_longjmp(xtrace):
    stacks = folded(xtrace.trace("--tree", FOLDED, *scene("escape")).text)
    assert under("main;escape", stacks) == dict.fromkeys(
        ["_setjmp", "abandon", "abandon;abandon", "abandon;abandon;longjmp", "leaf"], 1000
    )


def test_exceptions_and_overloads(xtrace):
    program = build("paths/throws")
    paths = by_path(xtrace.json("--tree", program).records("tree"))
    assert paths["main;shop::order(int);shop::refuse(int);__cxa_throw"]["calls"] == 300
    assert paths["main;shop::order(char const*)"]["calls"] == 300
    assert folded(xtrace.trace("--tree", FOLDED, program).text)["main;shop::order"] == 600


def test_deep_recursion(plain_xtrace):
    deepest = plain_xtrace.json("--tree", *scene("deep")).records("tree", name="leaf")
    assert [record["depth"] for record in deepest] == [100_003]
    text = plain_xtrace.trace("--tree", *scene("deep")).text
    assert re.search(r"100,000 .* descend \(100000 levels of recursion\)", text)
    trace = plain_xtrace.trace("--tree", FOLDED, *scene("deep"))
    assert by_function(folded(trace.text))["descend"] == 100_000
    assert "too long for this report" in trace.stderr


def test_paths_past_the_limit_are_merged_and_counts_stay_exact(plain_xtrace):
    whole = plain_xtrace.trace("--tree", FOLDED, *scene("wide"))
    capped = plain_xtrace.trace("--tree", FOLDED, "--max-paths=100", *scene("wide"))
    assert len(whole.lines) > 1023 and not whole.stderr
    assert len(capped.lines) < 120 and "[merged paths]" in capped.text
    assert "limit of 100" in capped.stderr
    actual, expected = by_function(folded(capped.text)), by_function(folded(whole.text))
    del actual["munmap"], expected["munmap"]  # the loader trims a mapping only if it is misaligned
    assert actual == expected


def test_threads_merge_unless_split(xtrace):
    stacks = folded(xtrace.trace("--tree", FOLDED, *scene("threads")).text)
    assert stacks["worker;middle;leaf"] == 21
    split = folded(xtrace.trace("--tree", FOLDED, "--by=thread", *scene("threads")).text)
    leaves = [n for stack, n in split.items() if re.fullmatch(r"thread \d+ .*;leaf", stack)]
    assert leaves == [7, 7, 7]


def test_a_forked_child_goes_on_from_its_parents_path(xtrace):
    stacks = folded(xtrace.trace("--tree", FOLDED, "-f", *scene("family")).text)
    assert stacks["main;family;split"] == stacks["main;family;split;leaf"] == 1
    assert stacks["main;family;middle;leaf"] == 5


def test_calls_that_never_return_are_counted(xtrace):
    trace = xtrace.trace("--tree", FOLDED, *scene("crash"))
    assert trace.status == -signal.SIGTERM
    assert folded(trace.text)["main;crash;raise"] == 1


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=str)
def test_frames_on_the_stack_at_attach_are_the_root(xtrace, processes, flags):
    target = processes.start_ready(*scene("attached", *flags))
    tracing = xtrace.attach(target.pid, "--tree", FOLDED)
    assert target.wait().status == 0
    stacks = under("main;attached", folded(tracing.wait().text))
    assert {stack: count for stack, count in stacks.items() if stack.endswith("leaf")} == {
        "session;waiting;middle;leaf": 4,
        "session;middle;leaf": 6,
        "top;middle;leaf": 3000,
        "top;leaf": 1,
    }
    assert stacks["session"] == 1  # the first began before the attach


def test_a_frame_that_has_returned_is_no_root_for_a_narrow_selection(xtrace, processes):
    target = processes.start_ready(*scene("attached"))
    tracing = xtrace.attach(target.pid, "--tree", FOLDED, "-g", "top,leaf")
    target.wait()
    stacks = folded(tracing.wait().text)
    assert under("main;attached", stacks) == {"top": 1, "top;leaf": 3001}
    assert stacks["leaf"] == 10


def test_time_in_a_frame_from_before_the_attach_is_its_own(xtrace, processes):
    target = processes.start_ready(*scene("stuck"))
    target.send()
    trace = xtrace.json("--tree", "--duration=200ms", "-p", target.pid)
    (stuck,) = trace.records("tree", name="stuck")
    assert stuck["calls"] == 0 and stuck["self_time_ns"] > 100 * MS
    assert target.running


def test_intervals_share_out_calls_and_time(xtrace):
    trace = xtrace.json("--tree", "--interval=70ms", *scene("naps"))
    naps = trace.records("tree", name="nap", depth=3)
    assert len(naps) > 3 and sum(record["calls"] for record in naps) == 5
    assert 400 * MS < sum(record["time_ns"] for record in naps) < naps[-1]["ts_ns"]


def test_depth_threshold_top_and_slower(plain_xtrace):
    def paths(*options):
        return by_path(plain_xtrace.json("--tree", *options, *scene("timed")).records("tree"))

    shallow = paths("--depth=2")
    assert max(record["depth"] for record in shallow.values()) == 2
    assert shallow["main;timed"]["time_ns"] > 290 * MS and shallow["main;timed"]["hidden"] == 2
    steps = ["main", "timed", "nap", "usleep", "clock_nanosleep"]
    spine = {";".join(steps[: n + 1]) for n in range(5)}
    assert set(paths("--top=2")) == {"main", "main;timed"}
    for option in "--threshold=10%", "--slower=250ms":
        shown = set(paths(option))
        assert spine <= shown and len(shown) < len(shallow) / 2


def test_callers(plain_xtrace):
    paths = by_path(plain_xtrace.json("--tree", "--callers=lea*", *scene("top")).records("tree"))
    assert {path: record["calls"] for path, record in paths.items()} == {
        "leaf": 3001,
        "leaf;middle": 3000,
        "leaf;middle;top": 3000,
        "leaf;middle;top;main": 3000,
        "leaf;top": 1,
        "leaf;top;main": 1,
    }
    text = plain_xtrace.trace("--tree", "--callers", "--top=1", *scene("naps")).text
    assert re.findall(r"s +([a-z<].*)", text)[2:5] == [
        "clock_nanosleep [syscall]",
        "<- usleep [library]",
        "<- nap",
    ]
    missing = plain_xtrace.json("--tree", "--callers=absent", *scene("top"))
    assert any("matches 'absent'" in notice for notice in missing.notices)


def test_counts_agree_with_callgrind_on_zlib(xtrace, tmp_path):
    program = build("paths/squeeze", "-l:libz.a")
    command = [program, ROOT / "LICENSE"]
    output = tmp_path / "callgrind.out"
    options = ["--separate-recs=1", f"--callgrind-out-file={output}"]
    tool("valgrind", "--tool=callgrind", *options, *command)
    expected = Counter()
    for (_, callee), count in callgrind_calls(output.read_text()).items():
        expected[re.sub(RENAMING, "", callee)] += count
    counts = Counter()
    for record in xtrace.json("--tree", *command).records("tree", kind="user"):
        counts[record["name"]] += record["calls"]
    # callgrind knows only the symbols that have a size.
    symbols = re.sub(RENAMING, "", tool("nm", "-S", program))
    sized = set(re.findall(r"^\w+ \w+ [tT] (.*)", symbols, re.MULTILINE))
    names = sized - {"_start"}
    assert sum(expected[name] for name in names) > 2000
    assert {name: counts[name] for name in names} == {name: expected[name] for name in names}


@pytest.mark.parametrize(
    "options, message",
    [
        (["--depth=2"], "need a report of paths"),
        (["--tree", "--depth=0"], "--depth"),
        (["--tree", "--threshold=nan"], "not a percentage"),
        (["--tree", "--interval=1", "--format=svg"], "a format that can repeat"),
        (["--tree", "--top=3", "--format=perfetto"], "a timeline has no use"),
        (["--locks", "-g", "main"], "takes no selector"),
    ],
)
def test_usage_errors(plain_xtrace, options, message):
    result = plain_xtrace.run(*options, "true")
    assert result.status == 2 and message in result.stderr


@pytest.mark.slow
def test_a_server_under_load(plain_xtrace):
    with SERVERS["redis"]() as server, Load(server) as load:
        load.check()
        tracing = plain_xtrace.attach(server.process.pid, "--tree", FOLDED)
        load.check(100)
        trace = tracing.detach()
        load.check()
    commands = [stack for stack in folded(trace.text) if "processCommand" in stack]
    assert commands and all(";main;aeMain;" in stack for stack in commands)

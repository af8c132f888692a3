"""Python's frames, held to what the interpreter itself says."""

import json
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType

import pytest
from harness import procfs
from harness.conda import conda_program
from harness.paths import PROGRAM_SOURCES
from harness.processes import wait_until
from harness.programs import build
from harness.samples import cpu_seconds, sample_for, sampled_stacks
from harness.xtrace import JSON, unexpected_of_sampling

PROGRAMS = PROGRAM_SOURCES / "languages"
DEBIAN = "/usr/bin/python3"
PACKAGES = [f"python=3.{minor}" for minor in (9, 10, 12, 13, 14)]
PACKAGES += [f"python-freethreading=3.{minor}" for minor in (13, 14)]


def versions(*packages):
    slow = [pytest.param(package, marks=pytest.mark.slow) for package in packages]
    return pytest.mark.parametrize("python", ["debian", *slow], indirect=True)


@pytest.fixture
def python(request):
    return DEBIAN if request.param == "debian" else conda_program("python", request.param)


def places(frames):
    return [[f["function"], f["file"], f["line"]] for f in frames if f.get("language") == "python"]


def line_marked(mark):
    lines = (PROGRAMS / "errands.py").read_text().splitlines()
    return 1 + next(at for at, line in enumerate(lines) if line.endswith(f"# {mark}"))


def start_stuck(processes, *command):
    target = processes.start_ready(*command, PROGRAMS / "stuck.py")

    def is_at_rest():
        before = [procfs.times_blocked(tid) for tid in procfs.threads(target.pid)]
        return all(procfs.state(tid) == "S" for tid in procfs.threads(target.pid)) and before

    wait_until(is_at_rest, "every thread to wait")
    return target


def own_account(target):
    """Asked until every thread has come to its last wait, and is not just short of the GIL."""

    def ask():
        asked = target.stdout.count("\n")
        target.send()
        target.wait_for(lambda: target.stdout.count("\n") > asked, "its own account")
        account = json.loads(target.stdout.splitlines()[-1])
        innermost = {frames[0][0].split(".")[-1] for frames in account.values()}
        return innermost == {"wait", "select"} and account

    return wait_until(ask, "its threads to settle")


def check_threads(trace, account):
    threads = {record["name"]: record for record in trace.records("stack")}
    assert set(threads) == {"MainThread", *account} and not trace.notices
    for name, expected in account.items():
        found = places(threads[name]["frames"])
        assert [place[1:] for place in found] == [place[1:] for place in expected]
        # Before 3.11 Python itself has only the last part of a name.
        assert all(f".{a[0]}".endswith(f".{b[0]}") for a, b in zip(found, expected))
        assert "cut_short" not in threads[name]
    return threads


@versions(*PACKAGES)
@pytest.mark.arch
def test_stacks_are_the_interpreters_own(plain_xtrace, processes, python):
    target = start_stuck(processes, python)
    account = own_account(target)
    trace = plain_xtrace.json("--stack", target.pid)
    threads = check_threads(trace, account)

    names = [place[0] for place in places(threads[next(iter(account))]["frames"])]
    assert names[:5] == [
        *("wait", "Account.audit.<locals>.größe_世界", "Account.audit", "Account.__init__"),
        "Thread.run",
    ]
    order = [frame["function"] or "" for frame in threads["through C"]["frames"]]
    in_c = next(at for at, name in enumerate(order) if name.startswith("qsort"))
    assert order.index("compare") < in_c < order.index("sort_in_c")
    between = threads["through C"]["frames"][in_c : order.index("sort_in_c")]
    assert any("libffi" in frame["object"] for frame in between)
    assert not any("PyEval" in name for name in order)

    tasks = {task["name"]: task for task in trace.records("asyncio_task")}
    chains = {name: [place[0] for place in places(task["frames"])] for name, task in tasks.items()}
    assert chains.pop("report") == ["sleep", "rows", "query"]
    assert chains.pop("Task-1") == ["serve"]
    assert list(chains.values()) == [["sleep"]]
    assert {task["state"] for task in tasks.values()} == {"waiting"}
    assert own_account(target) == account


@versions("python=3.9", "python=3.13")
def test_native_keeps_the_interpreters_frames(plain_xtrace, processes, python):
    target = start_stuck(processes, python)
    account = own_account(target)
    threads = check_threads(plain_xtrace.json("--stack", "--native", target.pid), account)
    names = [f["function"] or "" for f in threads["generator"]["frames"] if "inlined" not in f]
    for function in "numbers", "Thread._bootstrap":
        assert names[names.index(function) + 1].startswith("_PyEval_EvalFrameDefault")


@pytest.mark.slow
def test_stripped_interpreter_of_3_9(plain_xtrace, processes, tmp_path):
    """Its loop has parts with no name, and there is no other sign of which call runs which frame."""
    whole = conda_program("python", "python=3.9")
    stripped = tmp_path / "python3.9"
    assert processes.run("strip", "-o", stripped, whole).status == 0
    prefix = whole.parents[1]
    settings = f"PYTHONHOME={prefix}", f"LD_LIBRARY_PATH={prefix}/lib"
    target = start_stuck(processes, "env", *settings, stripped)
    account = own_account(target)
    threads = check_threads(plain_xtrace.json("--stack", target.pid), account)
    order = [frame["function"] for frame in threads["through C"]["frames"]]
    assert order.index("compare") < order.index("ffi_call") < order.index("sort_in_c")


def test_in_another_pid_namespace(plain_xtrace, processes):
    unshare = "unshare", "-Urpf", "--kill-child"
    if processes.run(*unshare, "true").status:
        pytest.skip("namespaces are forbidden here")
    target = start_stuck(processes, *unshare, DEBIAN)
    account = own_account(target)
    check_threads(plain_xtrace.json("--stack", *procfs.children(target.pid)), account)


@versions("python=3.9", "python=3.12", "python=3.14")
def test_who_holds_the_gil_and_who_waits(plain_xtrace, processes, python):
    target = start_stuck(processes, python)
    target.send("hold the GIL\n")

    def waiting_for_gil():
        threads = {r["name"]: r for r in plain_xtrace.json("--stack", target.pid).records("stack")}
        is_settled = threads["MainThread"]["syscall"] in ("pause", "ppoll")
        return is_settled and "waits_for" in threads.get("poller", ()) and threads

    threads = wait_until(waiting_for_gil, "a thread to want the GIL")
    assert [name for name, thread in threads.items() if "holds" in thread] == ["MainThread"]
    wait = threads["poller"]["waits_for"]
    assert (wait["kind"], wait["tid"]) == ("gil", target.pid)
    text = plain_xtrace.run("--stack", target.pid).stdout
    assert re.search(r'"MainThread": sleeping in \w+, holding the GIL\n', text)
    assert re.search(r"#\d+ +python +<module> at .*stuck.py:\d+\n", text)


@versions("python=3.9", "python=3.12", "python-freethreading=3.14")
@pytest.mark.arch("agent")
def test_each_call_has_its_line(xtrace, python):
    trace = xtrace.json("-k", "-e", "trace=openat", python, "-S", PROGRAMS / "errands.py")
    program = str(PROGRAMS / "errands.py")

    def stacks_opening(path):
        return [places(c["frames"]) for c in trace.calls("openat") if c["args"]["pathname"] == path]

    expected = [
        ["load", program, line_marked("opens")],
        ["<module>", program, line_marked("loads")],
    ]
    assert stacks_opening("/dev/null") == [expected] * 100
    assert [stack[0] for stack in stacks_opening("/dev/zero")] == [
        [f"made_{number:03}", f"file_{number:03}", 1] for number in range(100)
    ]
    assert [stack[0][2] for stack in stacks_opening("/dev/full")] == [*range(2, 12)] * 10
    assert not trace.notices


@versions("python=3.10", "python=3.13", "python=3.14")
def test_only_a_new_stack_takes_a_stop(plain_xtrace, processes, python):
    target = processes.start_ready(python, "-S", PROGRAMS / "errands.py", "repeat")
    views = "--memory", "--top=1000", "--stats"
    tracing = plain_xtrace.attach(target.pid, JSON, "--engine=agent", "-f", *views)
    target.send()
    trace = tracing.wait()
    calls = Counter()
    for record in trace.records("allocation"):
        found = [(f["function"], f["line"]) for f in record["frames"] if f.get("language")]
        if found[:1] == [("repeat", line_marked("repeats"))] and record["bytes"] > 7_000_000:
            calls[found[1][0] if found[1:] else None] += record["calls"]
    # Each in the parent and in its child.
    assert calls == {"<module>": 2000, None: 2000, "repeat_in_thread": 2000}
    assert trace.records("stats")[0]["stops"] < 3000


def test_thread_that_another_tracer_has(plain_xtrace, processes):
    """It cannot be stopped, as none may be under --system."""
    target = processes.start(DEBIAN, PROGRAMS / "shop.py", "import", 10**9)
    plain_xtrace.start("-p", target.pid, "--engine=ptrace", "-e", "trace=none")
    wait_until(lambda: procfs.tracer(target.pid) and cpu_seconds(target.pid) > 0.2, "its loop")
    trace = sample_for(plain_xtrace, target, 0.2, "--profile", "--rate=499")
    paths = {tuple(place[0] for place in places(frames)) for frames, _ in sampled_stacks(trace)}
    whole = "<module>", "import_orders", "find_customer"
    assert whole in paths and all(path == whole[: len(path)] for path in paths)


@pytest.mark.slow
def test_greenlets_have_whole_stacks(plain_xtrace, processes):
    target = processes.start_ready(DEBIAN, PROGRAMS / "in_greenlet.py")
    wait_until(lambda: procfs.state(target.pid) == "S", "it to sleep")
    (thread,) = plain_xtrace.json("--stack", target.pid).records("stack")
    assert [place[0] for place in places(thread["frames"])] == ["child"]
    assert "_greenlet" in thread["frames"][-1]["object"] and "cut_short" not in thread


def test_interpreter_in_a_library(xtrace):
    """It is mapped after the agent has begun to copy stacks."""
    library = f"libpython3.{sys.version_info.minor}.so.1.0"
    host = build("languages/embeds_python")
    trace = xtrace.trace("-kk", "-e", "trace=openat", host, library, "-S", PROGRAMS / "errands.py")
    if trace.status == 77:
        pytest.skip(f"{library} is not installed")
    line = f" > {PROGRAMS}/errands.py:{line_marked('opens')}(load) [python]"
    assert trace.lines.count(line) == 100


def test_memory_names_the_line_that_leaks(plain_xtrace, processes):
    target = processes.start_ready(DEBIAN, "-S", PROGRAMS / "errands.py", "wait")
    tracing = plain_xtrace.attach(target.pid, "--memory")
    target.send("\n" * 20)
    target.wait_for_output("done\n" * 20)
    assert f"remember at errands.py:{line_marked('leaks')}" in tracing.detach().text


def test_crash(plain_xtrace):
    trace = plain_xtrace.json(
        "-c", "-e", "trace=none", DEBIAN, "-S", PROGRAMS / "errands.py", "crash"
    )
    (crash,) = trace.records("crash")
    assert ["crash", str(PROGRAMS / "errands.py"), line_marked("crashes")] in places(
        crash["frames"]
    )


def test_unknown_version_has_native_frames_and_one_notice(plain_xtrace, processes, tmp_path):
    image = Path(DEBIAN).read_bytes()
    symbols = processes.run("objdump", "-TF", DEBIAN).stdout
    address = int(re.search(r"^(\w+) .* Py_Version$", symbols, re.MULTILINE)[1], 16)
    dump = processes.run(
        "objdump", "-DF", f"--start-address={address}", f"--stop-address={address + 8}", DEBIAN
    )
    minor = int(re.search(r"File Offset: (\w+)", dump.stdout)[1], 16) + 2
    future = Path(shutil.copy(DEBIAN, tmp_path))
    future.write_bytes(image[:minor] + bytes([99]) + image[minor + 1 :])
    trace = plain_xtrace.json("--stack", start_stuck(processes, future).pid)
    (notice,) = trace.notices
    assert "is Python 3.99, so only its native frames are shown" in notice
    for thread in trace.records("stack"):
        assert not places(thread["frames"])
        assert "_PyEval_EvalFrameDefault" in [frame["function"] for frame in thread["frames"]]


@cache
def line_ranges(path: str) -> dict[str, list[range]]:
    """For each function in a file, by the last part of its name, the lines that it may run."""

    def within(code: CodeType) -> Iterator[CodeType]:
        yield code
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from within(constant)

    ranges: dict[str, list[range]] = {}
    for code in within(compile(Path(path).read_bytes(), path, "exec")):
        last = max(end for _, end, _, _ in code.co_positions() if end is not None)
        ranges.setdefault(code.co_name, []).append(range(code.co_firstlineno, last + 1))
    return ranges


@versions("python=3.10", "python=3.13", "python-freethreading=3.14")
def test_profile_of_a_busy_server(plain_xtrace, processes, python):
    target = processes.start_ready(python, PROGRAMS / "server.py")
    trace = sample_for(plain_xtrace, target, 1.0, "--profile=wall", "--rate=499")
    whole = total = 0
    seen = set()
    for frames, weight in sampled_stacks(trace):
        found = places(frames)
        for function, file, line in found:
            if file.endswith("/server.py"):
                assert any(line in lines for lines in line_ranges(file)[function.split(".")[-1]])
        seen |= {place[0] for place in found}
        total += weight
        # A thread that is starting or ending runs no Python, but for a weak reference's callback.
        is_rooted = not found or found[0][0].split(".")[-1] in ("<module>", "_bootstrap", "_remove")
        whole += weight * (is_rooted and frames[0]["name"] != "[truncated]")
    assert {"Shop.do_GET", "Order.__init__", "browse"} <= seen
    assert whole >= 0.99 * total and target.running
    assert not unexpected_of_sampling(trace.notices)

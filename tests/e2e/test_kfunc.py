"""--kfunc and funccount. Only in a guest is a kernel function ever traced."""

import os
import re
import signal
from collections import Counter
from contextlib import contextmanager

import pytest
from harness import procfs
from harness.guest import TRACEFS, scratch_disk_at, sysctl
from harness.processes import NOBODY, wait_until
from harness.programs import build
from harness.xtrace import JSON
from hazards import ticks_in

guest = pytest.mark.guest

CALLS = 2000
FUNCTION = "vfs_fallocate"
# A few functions get kprobes, and many the function tracer.
WAYS = {"probes": f"{FUNCTION},vfs_symlink", "tracer": f"{FUNCTION},vfs_symlink,ext4*"}
each_way = pytest.mark.parametrize("patterns", WAYS.values(), ids=WAYS)


def ftrace_state():
    files = "kprobe_events enabled_functions current_tracer set_ftrace_filter set_ftrace_pid"
    state = {name: (TRACEFS / name).read_text() for name in [*files.split(), "tracing_on"]}
    # Each function and how many have hooked it. How the kernel calls them is its own business.
    state["enabled_functions"] = re.findall(r"^\S.*?\(\d+\)", state["enabled_functions"], re.M)
    return state | {"instances": sorted(os.listdir(TRACEFS / "instances"))}


def janitors():
    everybody = (int(name) for name in os.listdir("/proc") if name.isdigit())
    named = [pid for pid in everybody if procfs.status(pid).get("Name") == "xt-janitor"]
    return list(filter(procfs.is_alive, named))


@pytest.fixture
def kfunc(plain_xtrace):
    """An xtrace that must leave the kernel as it found it."""
    before = ftrace_state()
    yield plain_xtrace
    assert ftrace_state() == before
    wait_until(lambda: not janitors(), "the janitor to end")


def engine_of(process):
    def find():
        children = procfs.children(process.pid)
        return [pid for pid in children if procfs.status(pid).get("Name") == "xt-engine"]

    return process.wait_for(find, "the engine")[0]


def start_counting(xtrace, *arguments):
    """The engine answers SIGUSR1 only once it has started everything."""
    tracing = xtrace.start(JSON, *arguments)
    engine_of(tracing.process)
    tracing.process.signal(signal.SIGUSR1)
    tracing.wait_for_trace("stack")
    return tracing


def run_workload(processes, calls=CALLS):
    assert processes.run(build("kernel_calls"), calls).status == 0


def run_after(processes, mounting, *command):
    """In a mount namespace of its own."""
    return processes.run("unshare", "--mount", "sh", "-c", f'{mounting} && "$@"', "-", *command)


def calls_by(field, trace):
    counts = Counter()
    for row in trace.records("summary", kind="kfunc", name=FUNCTION):
        counts[row[field]] += row["calls"]
    return counts


@guest
@each_way
def test_the_whole_machine(kfunc, processes, patterns):
    tracing = start_counting(kfunc, "--system", "-c", "--kfunc", patterns)
    in_kernel = FUNCTION in ftrace_state()["kprobe_events"]
    run_workload(processes)
    trace = tracing.detach()
    assert (trace.status, trace.counts("kfunc")[FUNCTION]) == (0, 4 * CALLS)
    assert in_kernel == (patterns == WAYS["probes"])
    assert len(trace.notices) == 1


@guest
@each_way
@pytest.mark.parametrize("options, callers", [([], 3), (["-f"], 4)], ids=["alone", "followed"])
def test_one_process_and_no_other(kfunc, processes, patterns, options, callers):
    target = processes.start_ready(build("kernel_calls"), CALLS)
    tracing = start_counting(kfunc, *options, "-c", "--kfunc", patterns, "-p", target.pid)
    wait_until(lambda: not procfs.tracer(target.pid), "it to run untraced")
    run_workload(processes)
    assert target.wait().status == 0
    assert tracing.wait().counts("kfunc")[FUNCTION] == callers * CALLS


@guest
def test_a_command_with_its_syscalls(kfunc):
    trace = kfunc.json("-c", "--kfunc", FUNCTION, "-e", "fallocate", build("kernel_calls"), CALLS)
    assert trace.counts("kfunc") == {FUNCTION: 3 * CALLS}
    assert trace.counts("syscall") == {"fallocate": 3 * CALLS}
    assert (trace.status, trace.notices) == (0, [])


@guest
@pytest.mark.parametrize("scope", [[], ["-f"], ["--system"]], ids=["alone", "followed", "system"])
def test_counts_by_name_of_thread(kfunc, scope):
    trace = kfunc.json(*scope, "--by=comm", "--kfunc", FUNCTION, build("kernel_calls"), CALLS)
    names = ["main", "older", "newer"] + ["child"] * bool(scope)
    assert calls_by("comm", trace) == dict.fromkeys(names, CALLS)


@guest
def test_the_table_of_a_file_systems_functions(kfunc, tmp_path):
    with scratch_disk_at(tmp_path / "disk") as disk:
        folders = [disk / f"kfunc-{n}" for n in range(40)]
        options = ["--system", "-c", "--kfunc", "ext4*dir,*ext4_bread*,ext4_mb_*,ext4_ext_*"]
        whole = kfunc.trace(*options, "mkdir", *folders)
        top = kfunc.trace(*options, "--top=2", "rmdir", *folders)
    assert re.search(r"\b40 +ext4_mkdir$", whole.text, re.MULTILINE), whole.text
    counts = [int(count) for count in re.findall(r"(\d+) +\w*ext4\S+$", top.text, re.MULTILINE)]
    assert len(counts) == 2 and counts[0] >= counts[1] >= 40


@guest
@each_way
def test_periods_add_up(kfunc, processes, patterns):
    tracing = start_counting(kfunc, "--system", "--interval=50ms", "--kfunc", patterns)
    for _ in range(2):
        reports = tracing.text.count(FUNCTION)
        run_workload(processes)
        tracing.process.wait_for(lambda: tracing.text.count(FUNCTION) > reports, "a report")
    assert tracing.detach().counts("kfunc")[FUNCTION] == 8 * CALLS


def lost_calls(trace, cause):
    return sum(map(int, re.findall(rf"(\d+) calls .*{cause}", "\n".join(trace.notices))))


@guest
@pytest.mark.parametrize("options", [[], ["--by=comm"]], ids=WAYS)
def test_a_stalled_reader_loses_nothing_or_says_how_much(kfunc, processes, options):
    tracing = start_counting(kfunc, "--system", *options, "--kfunc", FUNCTION)
    (buffer_size,) = TRACEFS.glob("instances/xtrace_*/buffer_size_kb")
    engine = engine_of(tracing.process)
    os.kill(engine, signal.SIGSTOP)
    buffer_size.write_text("16")
    run_workload(processes)
    os.kill(engine, signal.SIGCONT)
    trace = tracing.detach()
    lost = lost_calls(trace, "overran")
    assert (lost > 0) == bool(options)
    assert trace.counts("kfunc")[FUNCTION] + lost == 4 * CALLS


@guest
@pytest.mark.slow
def test_a_full_table_says_how_much_it_left_out(kfunc):
    trace = kfunc.json("--kfunc", FUNCTION, build("kernel_calls"), 1, 17_000)
    lost = lost_calls(trace, "table")
    # The child's one call came too late for the table as well.
    assert lost > 0 and trace.counts("kfunc")[FUNCTION] + lost == 17_000 + 3


@guest
def test_without_kprobes_the_tracer_counts(kfunc, processes):
    command = kfunc.command("--kfunc", FUNCTION, build("kernel_calls"), CALLS)
    result = run_after(processes, f"mount --bind /dev/full {TRACEFS}/kprobe_events", *command)
    assert re.search(rf"\b{3 * CALLS} {FUNCTION}$", result.stderr, re.MULTILINE)


@guest
@pytest.mark.parametrize(
    "victims, way", [("front", "probes"), ("engine", "probes"), ("both", "tracer")]
)
def test_nothing_is_left_when_it_is_killed(kfunc, victims, way):
    before = ftrace_state()
    process = start_counting(kfunc, "--system", "--kfunc", WAYS[way]).process
    assert ftrace_state() != before
    engine = engine_of(process)
    for pid in {"front": [process.pid], "engine": [engine], "both": [engine, process.pid]}[victims]:
        os.killpg(pid, signal.SIGKILL)
    wait_until(lambda: not janitors(), "the janitor to end")


@guest
def test_the_next_run_clears_up_if_the_janitor_is_killed_too(kfunc):
    before = ftrace_state()
    process = start_counting(kfunc, "--system", "--kfunc", FUNCTION).process
    victims = [*janitors(), engine_of(process)]
    for pid in victims:
        os.kill(pid, signal.SIGKILL)
    assert process.wait().status == 1 and ftrace_state() != before
    assert kfunc.run("--kfunc", FUNCTION, "true").status == 0


@contextmanager
def another_users_trace():
    """In the top-level instance, with a kprobe on the function that xtrace counts."""
    settings = [
        ("kprobe_events", f"p:theirs {FUNCTION}", ""),
        ("set_ftrace_filter", "vfs_symlink", ""),
        ("current_tracer", "function", "nop"),
        ("events/kprobes/theirs/enable", "1", "0"),
    ]
    for name, value, _ in settings:
        (TRACEFS / name).write_text(value)
    try:
        yield
    finally:
        for name, _, value in reversed(settings):
            (TRACEFS / name).write_text(value)


@guest
def test_other_users_of_ftrace_are_not_disturbed(kfunc, processes, tmp_path):
    with another_users_trace():
        before = ftrace_state()
        (tmp_path / "before").symlink_to("/")
        tracings = [start_counting(kfunc, "--system", "--kfunc", way) for way in WAYS.values()]
        run_workload(processes, 10)
        (tmp_path / "during").symlink_to("/")
        for tracing in tracings:
            counts = tracing.detach().counts("kfunc")
            assert (counts[FUNCTION], counts["vfs_symlink"]) == (40, 1)
        (tmp_path / "after").symlink_to("/")
        assert ftrace_state() == before
        theirs = (TRACEFS / "trace").read_text()
    assert (theirs.count(" theirs: "), theirs.count(" vfs_symlink <-")) == (40, 3)


@guest
def test_a_function_with_several_names(kfunc):
    """A syscall with no arguments has a name for each ABI."""
    trace = kfunc.json("-f", "--kfunc", "*_sys_getppid", build("hazards/plain"))
    assert list(trace.counts("kfunc").values()) == [sum(ticks_in(trace.stderr))]


@guest
def test_a_module_can_be_listed_and_counted(kfunc, processes):
    assert processes.run("modprobe", "veth").status == 0
    listing = kfunc.run("--list", "--kfunc", "*link@veth,!*dellink,vfs_fall*,vfs_raed")
    assert listing.stdout.split() == [
        "kfunc",
        "veth_get_iflink@veth",
        "kfunc",
        "veth_newlink@veth",
        "kfunc",
        FUNCTION,
    ]
    assert "'vfs_raed' matched no kernel function; did you mean vfs_read" in listing.stderr
    command = "unshare --net ip link add one type veth peer name other".split()
    assert kfunc.json("--kfunc", "*newlink@veth", *command).counts("kfunc") == {"veth_newlink": 1}


@guest
def test_funccount(kfunc, processes):
    process = processes.start(*kfunc.named("funccount").command("-t", "2", "vfs_fall* vfs_*dir"))
    process.wait_for_output("Tracing")
    run_workload(processes)
    for name in "abc":
        (processes.folder / name).mkdir()
    (processes.folder / "a").rmdir()
    process.signal(signal.SIGINT)
    result = process.wait()
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        'Tracing "vfs_fall* vfs_*dir". Top 2 only... Ctrl-C to end.',
        "",
        "FUNC                              COUNT",
        "vfs_mkdir                             3",
        "vfs_fallocate                      8000",
        "",
        "Ending tracing...",
    ]


@guest
def test_funccount_by_period(kfunc):
    result = kfunc.named("funccount").run("-T", "-i", "1", "-d", "2", f"{FUNCTION}:mod:kernel")
    table = r"\n\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d UTC \d{4}\nFUNC +COUNT\n"
    heading = r'Tracing "\S+" for 2 seconds\.\.\.\n'
    assert re.fullmatch(rf"{heading}({table}){{1,2}}\nEnding tracing\.\.\.\n", result.stdout)


def assert_refused(result, *phrases):
    assert (result.status, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert all(phrase in line for phrase in phrases), line


@guest
def test_each_refusal_is_one_line_with_a_remedy(kfunc, processes):
    arguments = ["--kfunc", FUNCTION, "echo", "ran"]
    command = kfunc.command(*arguments)

    def run_with(setup):
        return run_after(processes, setup, *command)

    assert_refused(kfunc.run(*arguments, user=NOBODY), "Permission denied", "sudo")
    assert_refused(run_with(f"umount {TRACEFS}"), "not mounted", "mount -t tracefs")
    assert_refused(run_with(f"mount -o remount,bind,ro {TRACEFS}"), "Read-only", "for writing")
    bare = f"mount -t tmpfs none {TRACEFS} && cd {TRACEFS} && mkdir events && :>events/header_page"
    assert_refused(run_with(bare), "no function tracer", "CONFIG_DYNAMIC_FTRACE")
    contained = processes.run("unshare", "--pid", "--fork", "--mount-proc", *command)
    assert_refused(contained, "pid namespace", "--system")
    with sysctl("kernel.ftrace_enabled", 0):
        assert_refused(kfunc.run(*arguments), "switched off", "kernel.ftrace_enabled=1")
    with sysctl("kernel.kptr_restrict", 2):
        assert_refused(kfunc.run("-f", *arguments), "hides their addresses", "kptr_restrict")
    assert_refused(kfunc.run("--kfunc", "vfs_raed", "true"), "matched no", "mean vfs_read")
    assert_refused(kfunc.run("--kfunc", "*@vteh", "true"), "no module called vteh")


@pytest.mark.host("it needs a kernel that refuses function tracing to root")
def test_a_kernel_that_refuses_root(plain_xtrace, processes):
    mount = f"{{ mountpoint -q {TRACEFS} || mount -t tracefs none {TRACEFS}; }}"
    functions = TRACEFS / "available_filter_functions"
    listing = run_after(processes, mount, "env", "LC_ALL=C", "head", "-1", functions)
    if os.geteuid() or f"{functions}' for reading: Operation not permitted" not in listing.stderr:
        pytest.skip("this needs root, and a kernel that refuses function tracing to root")
    result = run_after(processes, mount, *plain_xtrace.command("--kfunc", FUNCTION, "echo", "ran"))
    assert_refused(result, "Operation not permitted", "refuses function tracing even to root")


@pytest.mark.parametrize(
    "name, arguments, complaint",
    [
        ("xtrace", "--kfunc x", "nothing to trace"),
        ("xtrace", "--kfunc x --tree true", "cannot be used with --tree"),
        ("xtrace", "--kfunc x --slower 1ms true", "--slower"),
        ("xtrace", "--kfunc x --by caller true", "caller"),
        ("funccount", "", "give one pattern"),
        ("funccount", "a b", "give one pattern"),
        ("funccount", "-d soon a", "soon"),
    ],
)
def test_usage_errors(plain_xtrace, name, arguments, complaint):
    result = plain_xtrace.named(name).run(*arguments.split())
    assert result.status == 2 and complaint in result.stderr

"""A replay gives the live report, byte for byte, and needs none of the program's files."""

import shlex
import shutil
import signal
import subprocess

import pytest
from harness.programs import build
from harness.recordings import blocks_of, record
from harness.xtrace import unexpected_of_sampling

ERRANDS = "errands files hot attempts signals thread child jump"
TABLES = ".txt .jsonl"
PATHS = ".txt .jsonl .folded .svg .pb.gz"

# The options, the endings of the files to write, and the program with its arguments.
CASES = {
    "lines": ("-f -tt -T -r -i -n", ".txt .jsonl", ERRANDS),
    "decoded": ("-e trace=all -yy -v -s 100 -X verbose -e read=all -Y", TABLES, ERRANDS),
    "stacks": ("-e trace=%file -g files --stack-trace=source", TABLES, ERRANDS),
    "functions": ("-g * -l *", TABLES, "prototypes/typed"),
    "filters": ("-P *.txt -z", TABLES, ERRANDS),
    "summary": ("-c", TABLES, ERRANDS),
    "callers": ("-c --by caller --histogram", TABLES, ERRANDS),
    "intervals": ("-c --stats --interval 20ms -t", TABLES, "paths/calls timed"),
    "tree": ("--tree -f", PATHS, "paths/calls family"),
    "callgrind": ("--tree --format=callgrind", ".out", "paths/calls top"),
    "timeline": ("-f", ".pftrace", ERRANDS),
    "profile": ("--profile=wall --explain", PATHS, "paths/calls timed"),
    "explain": ("--explain", TABLES, ERRANDS),
    "io": ("--io --stats --profile=io", PATHS, "shop journal"),
    "locks": ("--locks", TABLES, "paths/locks kinds"),
    "memory": ("--memory", PATHS, "memory/amounts mappings"),
    "alloc": ("--profile=alloc", PATHS, "memory/amounts heap"),
    "snoop": ("--snoop=exec,thread,signal,kill,sleep -C", TABLES, "snooped"),
    "processes": ("--processes", TABLES + " .pftrace", ERRANDS),
    "crash": ("-c", TABLES, "odd_calls crash"),
}


def outputs(folder, endings):
    folder.mkdir()
    return [word for ending in endings.split() for word in ("-o", folder / f"report{ending}")]


def assert_same_files(live, replayed):
    for report in live.iterdir():
        assert report.stat().st_size > 0
        assert (replayed / report.name).read_bytes() == report.read_bytes(), report.name


@pytest.mark.parametrize("case", CASES)
def test_every_view_and_format(xtrace, plain_xtrace, tmp_path, case):
    options, endings, command = CASES[case]
    name, *arguments = command.split()
    program = shutil.copy(build(name, "-fno-builtin"), tmp_path)
    live, replayed = tmp_path / "live", tmp_path / "replayed"
    words = *options.split(), *outputs(live, endings), program, *arguments
    path = record(xtrace, *words, stdin=subprocess.DEVNULL)
    (tmp_path / program).unlink()
    result = plain_xtrace.run("--replay", path, *options.split(), *outputs(replayed, endings))
    assert result.status == 0, result.stderr
    assert_same_files(live, replayed)


@pytest.mark.parametrize(
    "view", ["--stack", "--tree --duration 100ms", "--memory --duration 100ms"]
)
def test_views_of_a_process_that_was_running(plain_xtrace, processes, tmp_path, view):
    target = processes.start_ready(build("paths/calls"), "attached")
    live, replayed = tmp_path / "live", tmp_path / "replayed"
    endings = ".txt" if view == "--stack" else TABLES
    path = record(plain_xtrace, *view.split(), *outputs(live, endings), "-p", target.pid)
    target.signal(signal.SIGKILL)
    plain_xtrace.run("--replay", path, *view.split(), *outputs(replayed, endings))
    assert_same_files(live, replayed)


def test_python_frames_are_in_the_file(plain_xtrace, tmp_path):
    script = tmp_path / "job.py"
    script.write_text("import os\ndef errand():\n    os.getppid()\nerrand()\n")
    path = record(plain_xtrace, "-e", "trace=getppid", "-k", "/usr/bin/python3", "-S", script)
    script.unlink()
    [call] = plain_xtrace.json("--replay", path, "--stack-trace=source").calls("getppid")
    [frame] = [frame for frame in call["frames"] if frame["function"] == "errand"]
    assert (frame["file"], frame["line"]) == (str(script), 3)


def test_stalls(plain_xtrace, tmp_path):
    script = "import os, select as s, time\nfor _ in 1, 2: s.select(os.pipe()[:1], [], [], .01); time.sleep(.1)"
    live, replayed = tmp_path / "live", tmp_path / "replayed"
    path = record(
        plain_xtrace, "--stalls", *outputs(live, TABLES), "/usr/bin/python3", "-Sc", script
    )
    plain_xtrace.run("--replay", path, "--stalls", *outputs(replayed, TABLES))
    assert_same_files(live, replayed)


def test_ties_are_broken_alike_in_every_replay(plain_xtrace):
    """Many stacks have one sample each, and xtrace's own addresses differ from run to run."""
    path = record(plain_xtrace, "/usr/bin/python3", "-c", "import asyncio, json, unittest")
    views = "--explain", "--profile=wall", "--io", "--format=json"
    assert len({plain_xtrace.trace("--replay", path, *views).text for _ in range(3)}) == 1


def test_one_recording_answers_many_questions(plain_xtrace, tmp_path):
    path = tmp_path / "run.xtrace"
    result = plain_xtrace.run("--record", path, build("errands"), "files", "child", "nap")
    assert result.status == 0 and not unexpected_of_sampling(result.stderr.splitlines())
    assert path.stat().st_mode & 0o777 == 0o600
    lines = plain_xtrace.json("--replay", path)
    views = "-c", "--explain", "--profile=wall", "--io", "--stats"
    reports = plain_xtrace.json("--replay", path, *views)
    live = plain_xtrace.json("-f", "-P", "*/one.txt", build("errands"), "files").counts("syscall")
    assert (
        live["close"]
        and plain_xtrace.json("--replay", path, "-P", "*/one.txt").counts("syscall") == live
    )
    assert reports.counts("syscall") == lines.counts("syscall")
    assert len(plain_xtrace.json("--replay", path, "--processes").records("process")) == 2
    assert reports.records("profile", name="nap") or reports.records("profile", name="main")


def calls_of(trace):
    return [(call["name"], call["args"], call.get("ret")) for call in trace.calls()]


@pytest.mark.parametrize(
    "program, recorded, narrowings",
    [
        (
            "errands files hot attempts",
            "-e trace=all -l * --from * -g * -g close@libc -y",
            [
                "-e trace=openat,close",
                "-e trace=all -Z",
                "-e trace=all -P *.txt",
                "-e trace=all --where fd=3",
                "-e trace=all --trace-fds=20",
                "-l open*,close --from !ld-*,!c",
                "-l *@libc,!c*,!_*,!f*@libm --from !ld-*,!c",
                "-g leaf",
                "-g /*/libc.so.6:close",
            ],
        ),
        (
            "symbols/probes",
            "--usdt * --span order__start,order__done --span order__done,order__start",
            ["--usdt shop:order__done", "--span shop:order__done,order__start"],
        ),
    ],
    ids=["calls", "probes"],
)
def test_selectors_and_filters_narrow_a_replay(plain_xtrace, program, recorded, narrowings):
    name, *arguments = program.split()
    path = record(plain_xtrace, *recorded.split(), build(name), *arguments)
    for narrowing in narrowings:
        live, replayed = (
            [call["name"] for call in plain_xtrace.json(*narrowing.split(), *target).calls()]
            for target in ([build(name), *arguments], ["--replay", path])
        )
        assert live and replayed == live, narrowing


def test_a_narrowing_that_cannot_be_exact_says_so(plain_xtrace):
    path = record(plain_xtrace, "-e", "trace=write", "-l", "write", build("errands"), "files")
    for options, notice in [
        (["-l", "write@libm"], "nothing that was recorded matches"),
        (["--where", "buf=*two bytes*"], "only the first 32 bytes"),
    ]:
        trace = plain_xtrace.json("--replay", path, *options)
        assert not trace.calls() and notice in trace.notices[-1]


def test_plain_functions_are_decoded_as_in_a_live_trace(xtrace, plain_xtrace, tmp_path):
    (tmp_path / "link").symlink_to("a target of more than thirty-two bytes")
    command = "-l", "str*,mem*,abs,getcwd,readlink", build("plain_calls", "-fno-builtin")
    path = record(xtrace, "-s", "200", *command)
    for limit in "200", "5":
        live = calls_of(plain_xtrace.json("-s", limit, *command))
        assert len(live) > 1000
        assert calls_of(plain_xtrace.json("-s", limit, "--replay", path)) == live


def test_a_smaller_string_limit_cuts_a_replay(plain_xtrace):
    command = "-e", "trace=open,openat,write,writev", build("errands"), "files"
    path = record(plain_xtrace, "-s", "99", *command)
    for limit in "32", "1":
        live = plain_xtrace.trace("-s", limit, *command).text
        assert plain_xtrace.trace("-s", limit, "--replay", path).text == live


@pytest.mark.host("a guest lacks this library")
def test_a_long_copied_string_has_its_size_and_not_its_text(plain_xtrace):
    path = record(plain_xtrace, "--memory", build("memory/long_copy", "-lmimalloc"))
    stacks = plain_xtrace.json("--replay", path, "--memory").records("allocation")
    assert 10_000 in [stack["bytes"] for stack in stacks]
    assert b"qqqq" not in b"".join(block.contents for block in blocks_of(path))


@pytest.mark.parametrize(
    "view", ["--tree", "--locks", "--memory", "-k", "-yy", "-s 99", "-l puts", "-f -Z -v"]
)
def test_what_was_not_recorded_gets_the_command_that_would(plain_xtrace, tmp_path, view):
    path = record(plain_xtrace, build("errands"), "files")
    refusal = plain_xtrace.run("--replay", path, *view.split())
    assert refusal.status == 1
    command = shlex.split(refusal.stderr.split("this would record it: xtrace ")[1])
    assert plain_xtrace.run(*command).status == 0
    assert plain_xtrace.run("--replay", path, *view.split()).status == 0

"""Parts of recordings, the flight recorder, damage, and the promise of the format."""

import gzip
import json
import os
import shutil
import signal
import sys
import time

import pytest
from harness import procfs
from harness.paths import ROOT
from harness.processes import wait_until
from harness.programs import build
from harness.recordings import FILE_HEAD, KEPT, blocks_of, record

SECOND = 1_000_000_000
# Of a report's fields, those that a later release cannot work out in a better way.
FACTS = {
    "name",
    "pid",
    "tid",
    "ts_ns",
    "calls",
    "errors",
    "bytes",
    "argv",
    "status",
    "file",
    "line",
}


def event_blocks(path):
    return [block for block in blocks_of(path) if block.kind == "E"] if path.exists() else []


def steps(trace):
    return [
        call["args"]["fd"] - 1000 for call in trace.calls("close") if call["args"]["fd"] >= 1000
    ]


@pytest.fixture
def long_run(plain_xtrace, processes):
    """Four blocks or more."""
    path = processes.new_path("recording")
    target = processes.start_ready(build("steady"))
    tracing = plain_xtrace.attach(target.pid, "--record", path, "-e", "trace=close,read")
    target.send()
    wait_until(lambda: len(event_blocks(path)) >= 4, "four blocks")
    tracing.detach()
    return path


def test_parts_damage_and_cuts(plain_xtrace, long_run, tmp_path):
    whole = plain_xtrace.json("--replay", long_run)
    everything, blocks = steps(whole), blocks_of(long_run)
    assert everything == list(range(len(everything))) and not whole.notices
    [header] = whole.records("header")

    middle = whole.calls("close")[len(everything) // 2]["ts_ns"]
    before = plain_xtrace.json("--replay", long_run, f"--until={middle}ns")
    after = plain_xtrace.json("--replay", long_run, f"--since={middle}ns")
    assert steps(before) and steps(after) and steps(before) + steps(after) == everything
    # The thread that has been blocked from the start is known in every block.
    assert after.calls("read", already_running=True)

    seconds, fraction = divmod(int(header["start_epoch_ns"]) + middle, SECOND)
    of_day = time.strftime("%H:%M:%S", time.localtime(seconds)) + f".{fraction:09}"
    assert steps(plain_xtrace.json("--replay", long_run, "--since", of_day)) == steps(after)

    # A seek does not read the blocks before it, so it does not find that they are damaged.
    data = bytearray(long_run.read_bytes())
    data[data.index(blocks[2].packed) + len(blocks[2].packed) // 2] ^= 1
    (damaged := tmp_path / "damaged").write_bytes(data)
    late = blocks[2].end - int(header["start_monotonic_ns"]) + 1
    assert not plain_xtrace.json("--replay", damaged, f"--since={late}ns").notices

    data = bytearray(long_run.read_bytes())
    data[data.index(blocks[2].packed) - 20] ^= 1
    (headless := tmp_path / "headless").write_bytes(data)
    for path in damaged, headless:
        trace = plain_xtrace.json("--replay", path)
        assert trace.status == 0 and "is missing" in trace.notices[0]
        assert steps(trace)[-1] == everything[-1] and set(steps(trace)) <= set(everything)

    (cut := tmp_path / "cut").write_bytes(data[: data.index(blocks[2].packed) - 30])
    trace = plain_xtrace.json("--replay", cut)
    assert trace.status == 0 and "cut short" in trace.notices[0]
    assert steps(trace) == everything[: len(steps(trace))]

    data = bytearray(long_run.read_bytes())
    data[data.index(blocks[0].packed) + 9] ^= 1
    (undescribed := tmp_path / "undescribed").write_bytes(data)
    trace = plain_xtrace.json("--replay", undescribed)
    assert steps(trace) == everything and "damaged parts" in trace.notices[0]

    periods = plain_xtrace.json("--replay", long_run, "-c", "--interval=300ms")
    assert len(periods.records("summary", name="close")) > 1
    assert periods.counts("syscall")["close"] == len(whole.calls("close"))


def test_the_parts_of_a_tree_add_up_to_it(plain_xtrace):
    """Its calls are so many that they are counted by path, and the paths are new only once."""
    path = record(plain_xtrace, "--tree", build("bursts"))

    def calls(*options):
        rows = plain_xtrace.json("--replay", path, "--tree", *options).records("tree", name="leaf")
        return sum(row["calls"] for row in rows)

    [header] = plain_xtrace.json("--replay", path, "--tree").records("header")
    cut = event_blocks(path)[-1].start - int(header["start_monotonic_ns"]) + 1
    assert calls(f"--until={cut}ns") + calls(f"--since={cut}ns") == calls() == 1_000_000
    assert calls("-g", "leaf") == calls()
    late = plain_xtrace.json("--replay", path, "--tree", f"--since={cut}ns")
    [main] = late.records("tree", name="main")
    assert main["time_ns"] <= event_blocks(path)[-1].end - event_blocks(path)[-1].start


def test_a_recorder_that_is_killed_leaves_what_it_had(plain_xtrace, processes, tmp_path):
    target = processes.start_ready(build("steady"))
    path = tmp_path / "killed"
    tracing = plain_xtrace.attach(
        target.pid, "--record", path, "--engine=ptrace", "-e", "trace=close"
    )
    target.send()
    tracing.wait_for_trace("close(1003)")
    blocks = len(event_blocks(path))
    wait_until(lambda: len(event_blocks(path)) > blocks, "a block")
    for engine in procfs.children(tracing.process.pid):
        os.kill(engine, signal.SIGKILL)
    tracing.wait()
    trace = plain_xtrace.json("--replay", path)
    assert steps(trace)[:4] == [0, 1, 2, 3] and "cut short" in trace.notices[0] and target.running


def test_a_file_that_was_cut_short_takes_lines_from_the_same_build(plain_xtrace, tmp_path):
    program = shutil.copy(build("errands"), tmp_path)
    path = record(plain_xtrace, "-e", "trace=fchmod", "-k", program, "files")
    data = path.read_bytes()
    [sources] = [block for block in blocks_of(path) if block.kind == "S"]
    (cut := tmp_path / "cut").write_bytes(data[: data.index(sources.packed)])

    def line_in(recording):
        [call] = plain_xtrace.json("--replay", recording, "--stack-trace=source").calls()
        return next(frame for frame in call["frames"] if frame["function"] == "files").get("line")

    assert line_in(cut) == line_in(path) > 0
    shutil.copy(build("steady"), program)
    assert not line_in(cut)


def test_a_plain_call_from_before_the_window_has_its_arguments(plain_xtrace):
    program = build("plain_calls", "-fno-builtin")
    path = record(plain_xtrace, "--last=1ms", "-l", "system,strlen", program, "sleep .6")
    [call] = plain_xtrace.json("--replay", path).calls("system")
    assert call["already_running"] and list(call["args"].values()) == ["sleep .6"]


def test_a_recording_can_go_down_a_pipe(plain_xtrace, processes, tmp_path):
    command = plain_xtrace.command("--record", "/dev/stdout", "-e", "trace=all", "true")
    processes.run("sh", "-c", '"$@" | cat > "$0"', tmp_path / "piped", *command)
    assert plain_xtrace.json("--replay", tmp_path / "piped").calls("exit_group")


def test_a_full_disk_ends_the_trace_and_not_the_target(plain_xtrace):
    result = plain_xtrace.run("--record", "/dev/full", "-e", "trace=all", "echo", "unharmed")
    assert (result.status, result.stdout) == (1, "unharmed\n") and "No space left" in result.stderr


def test_the_flight_recorder_keeps_the_time_before_the_trigger(plain_xtrace, processes, tmp_path):
    path = tmp_path / "flight"
    target = processes.start_ready(build("steady"))
    options = "--record", path, "--last=600ms", "--trigger=slower=1s", "-e", "trace=close,nanosleep"
    tracing = plain_xtrace.attach(target.pid, *options, "--io", "--processes", "-C")
    target.send()
    tracing.wait_for_trace("close(1060)")
    assert not path.exists()
    target.send()
    assert "took 1" in tracing.wait().stderr and target.running
    trace = plain_xtrace.json("--replay", path)
    [slow] = trace.calls("nanosleep")
    assert slow["dur_ns"] >= SECOND and 0 not in steps(trace) and "--trigger" in trace.notices[-1]
    assert "steady" in plain_xtrace.trace("--replay", path, "--processes").text


def test_with_no_selector_a_wait_for_work_is_no_trigger(plain_xtrace, tmp_path):
    script = "import select, time\nselect.select([], [], [], .5)\ntime.sleep(.5)\nprint('on')"
    options = "--record", tmp_path / "flight", "--trigger=slower=400ms"
    result = plain_xtrace.run(*options, "/usr/bin/python3", "-Sc", script)
    assert "--trigger" in result.stderr and "in pselect" not in result.stderr
    assert result.stdout == "on\n"


@pytest.mark.parametrize(
    "selector, notice", [([], "has been away from"), (["-e", "trace=readv"], "has been in readv")]
)
def test_a_hang_is_a_trigger(plain_xtrace, tmp_path, selector, notice):
    script = """
import os, select, sys
for _ in range(5): select.select([], [], [], 0)
os.readv(os.pipe()[0], [bytearray(1)])"""
    options = "--record", tmp_path / "flight", "--trigger=slower=1s", "--kill-on-exit", *selector
    assert notice in plain_xtrace.run(*options, "/usr/bin/python3", "-Sc", script).stderr


@pytest.mark.parametrize(
    "trigger, script, notice",
    [
        ("failure", "(exit 3); true", "exited with 3"),
        ("crash", "(exit 3); sh -c 'kill -SEGV $$'; true", "was killed by SIGSEGV"),
    ],
)
def test_the_end_of_a_process_as_a_trigger(plain_xtrace, trigger, script, notice):
    path = record(plain_xtrace, "--last=5s", "--trigger", trigger, "sh", "-c", script)
    [said] = [n for n in plain_xtrace.json("--replay", path).notices if "--trigger" in n]
    assert said.endswith(notice)


@pytest.mark.parametrize("target", [["-p", "2147483647"], ["./absent"], ["./no-program"]])
def test_a_failed_start_leaves_an_earlier_recording(plain_xtrace, tmp_path, target):
    (tmp_path / "no-program").write_bytes(b"\x7fELF")
    (tmp_path / "no-program").chmod(0o755)
    (path := tmp_path / "folder" / "earlier").parent.mkdir()
    path.write_text("earlier")
    assert plain_xtrace.run("--record", path, *target).status != 0
    assert path.read_text() == "earlier" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "contents, refusal",
    [
        (b"", "not a recording"),
        (b"execve(...) = 0\n", "not a recording"),
        (FILE_HEAD, "first block"),
        (FILE_HEAD[:8] + b"\3\0\0\0", "newer xtrace"),
    ],
)
def test_other_files_are_refused(plain_xtrace, tmp_path, contents, refusal):
    (tmp_path / "file").write_bytes(contents)
    (tmp_path / "report").write_text("earlier")
    result = plain_xtrace.run("--replay", "file", "-o", "report")
    assert result.status == 1 and refusal in result.stderr
    assert (tmp_path / "report").read_text() == "earlier"


def test_a_report_is_not_written_over_its_recording(plain_xtrace, tmp_path):
    (tmp_path / "run").write_bytes(contents := (KEPT / "lines.xtrace").read_bytes())
    assert plain_xtrace.run("--replay", "run", "-o", "./run").status == 2
    assert (tmp_path / "run").read_bytes() == contents


@pytest.mark.parametrize("keeps", [False, True])
def test_the_environment_is_kept_as_digests(plain_xtrace, keeps):
    option = ["--keep-environment"] if keeps else []
    path = record(plain_xtrace, *option, "env", "true", env={"TOKEN": "hunter2", "PATH": "/bin"})
    contents = b"".join(block.contents for block in blocks_of(path))
    assert b"TOKEN" in contents and (b"hunter2" in contents) == keeps


@pytest.mark.arch
@pytest.mark.parametrize("path", sorted(KEPT.glob("*.xtrace")), ids=lambda path: path.stem)
def test_recordings_of_every_version_open_whole(plain_xtrace, path):
    """Each .jsonl is what the live run wrote. Later releases may add to its records."""
    options = path.with_suffix(".options").read_text().split()
    trace = plain_xtrace.json("--replay", path, *options)
    live = [
        json.loads(line)
        for line in gzip.decompress(path.with_suffix(".jsonl.gz").read_bytes()).splitlines()
    ]
    for type in {record["type"] for record in live} - {"header"}:
        expected = [record for record in live if record["type"] == type]
        replayed = trace.records(type)
        assert len(replayed) == len(expected), type
        for old, new in zip(expected, replayed):
            keys = old.keys() if type in ("call", "signal", "exit") else old.keys() & FACTS
            assert {key: new.get(key) for key in keys} == {key: old[key] for key in keys}


def test_another_architecture_and_a_later_release(plain_xtrace, tmp_path):
    """The file names its own syscalls, and what the reader does not know is skipped."""
    changed = FILE_HEAD
    for block in blocks_of(KEPT / "lines.xtrace"):
        contents = block.contents.replace(b"x86_64\0", b"future\0").replace(
            b"openat\0", b"opener\0"
        )
        contents = contents.replace(b"idle\0", b"lazy\0").replace(b"at_stop\0", b"at_home\0")
        changed += block.rewritten(contents)
    (tmp_path / "changed").write_bytes(changed)
    known = plain_xtrace.json("--replay", KEPT / "lines.xtrace", "-e", "trace=openat").calls()
    trace = plain_xtrace.json("--replay", "changed", "-e", "trace=opener")
    assert known and trace.calls() == [call | {"name": "opener"} for call in known]


def test_watch_plays_pauses_and_seeks(terminal, plain_xtrace, long_run):
    assert "close" in plain_xtrace.trace("--replay", long_run, "--watch").text
    terminal.run(*plain_xtrace.command("--replay", long_run, "--watch"))
    terminal.wait_for(r"steady .*replay 0:0")
    terminal.press("p", "]")
    terminal.wait_for(r"PAUSED .* the end")
    terminal.press("2")
    terminal.wait_for(r"close +syscall +[\d.]+/s")
    terminal.press("3")
    terminal.wait_for("Its regions were not recorded")
    terminal.press("0", "p", "[")
    terminal.wait_for(r"PAUSED +replay 0:00 of 0:\d\d$")
    terminal.press("2")
    terminal.wait_for(r"Calls[\s\S]*close")
    terminal.press("5")
    terminal.wait_for("does not hold what this page needs")
    terminal.press("q")
    terminal.wait_for("status 0")
    assert terminal.is_restored


def test_the_check_finds_a_forgotten_field_and_a_view_that_reads_a_clock(processes, tmp_path):
    files = {
        "model/thing.h": "struct thing {\n    int kept, lost;\n};\n",
        "sources/recording/things.c": '#define T struct thing\nNUMBER("kept", kept)\n#undef T\n',
        "views/late/view.c": "uint64_t now = clock_now();\n",
    }
    for name, text in files.items():
        (tmp_path / "src" / name).parent.mkdir(parents=True)
        (tmp_path / "src" / name).write_text(text)
    result = processes.run(sys.executable, "-B", ROOT / "tools/check_layers.py", tmp_path)
    forgotten, clock = sorted(result.stderr.splitlines())
    assert "describe lost of struct thing" in forgotten and "may not use clock_now" in clock

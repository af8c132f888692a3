"""Live text, JSON and the summary under xtrace's own name, and what happens when output fails."""

import json
import os
import re
import resource
import signal
from collections import Counter

import pytest
from harness import procfs
from harness.processes import wait_until
from harness.programs import build


@pytest.fixture
def errands():
    return build("errands", "-z", "now")


def test_a_syscall_is_indented_under_its_library_call(xtrace, errands):
    text = xtrace.trace(errands, "attempts").text
    lines = [re.sub(r" +=", " =", line) for line in text.splitlines() if "chdir" in line]
    assert len(lines) == 24
    opening = lines[0].removesuffix(" <unfinished ...>").removeprefix("chdir")
    assert lines[1:3] == ['  chdir(".") = 0', f"<... chdir resumed>{opening}) = 0"]


def test_functions_are_indented_by_depth(xtrace, errands):
    lines = xtrace.trace("-g", "hot,leaf", "-e", "getppid", errands, "hot").lines
    starts = Counter(line.split("(")[0] for line in lines if "resumed" not in line)
    assert [starts[name] for name in ["hot", "  leaf", "    getppid", "  getppid"]] == [
        1,
        300,
        300,
        1,
    ]


def test_calls_that_do_not_return_are_marked_and_counted(xtrace, errands):
    selection = ["-l", "qsort,exit,getgid", errands, "jump"]
    text = xtrace.trace(*selection).text
    assert re.search(r"qsort.*= \? <unwound>$", text, re.M)
    assert re.search(r"exit\(.*= \? <no return>$", text, re.M)
    outcomes = {call["name"]: call.get("outcome") for call in xtrace.json(*selection).calls()}
    assert outcomes == {"qsort": "unwound", "getgid": None, "exit": "died"}
    assert xtrace.json("-c", *selection).counts("libcall") == {"qsort": 1, "getgid": 1, "exit": 1}


def test_slower_keeps_the_slow_calls(xtrace, errands):
    options = ["--slower", "150ms", "-e", "clock_nanosleep,getgid", errands, "hot", "nap"]
    line, _ = xtrace.trace("-T", *options).lines
    assert line.startswith("clock_nanosleep(") and float(re.search(r"<(.*)>$", line)[1]) >= 0.15
    assert xtrace.json("-c", *options).counts("syscall") == {"clock_nanosleep": 1}


def test_json_records(xtrace, errands, tmp_path):
    options = ["-o", "t.jsonl", "-f", "-e", "chdir,writev", "-e", "write=20", "-l", "nosuchthing"]
    assert xtrace.run(*options, errands, "files", "signals").stderr == ""
    header, *records = map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())
    assert (header["type"], header["version"], header["command"][1]) == ("header", 1, "files")
    writev, failed, succeeded = (r for r in records if r["type"] == "call")
    assert writev["data"] == ["tab\t", {"hex": "80ff1b5b33316d"}]
    assert (failed["errno"], list(failed["args"].values())) == ("ENOENT", ["missing"])
    assert succeeded["ret"] == 0 and "errno" not in succeeded
    assert succeeded["ts_ns"] >= failed["ts_ns"] + failed["dur_ns"]
    assert [r["signal"] for r in records if r["type"] == "signal"] == ["SIGUSR1", "SIGUSR2"]
    assert [r["status"] for r in records if r["type"] == "exit"] == [0]
    assert any("nosuchthing" in r["message"] for r in records if r["type"] == "notice")


def test_a_threads_name_stays_text(xtrace, errands):
    for options in ["-Y", "-f"], ["-c", "--by", "comm"]:
        text = xtrace.trace(*options, "-e", "getgid", errands, "thread").text
        assert re.search(r"odd\\0?33\[1m\\377", text) and "\033" not in text
    [row] = xtrace.json("-c", "--by=comm", "-e", "getgid", errands, "thread").records("summary")
    assert bytes.fromhex(row["comm"]["hex"]) == b"odd\033[1m\xff"


def test_colour_changes_nothing_but_colour(plain_xtrace, errands):
    options = ["-e", "chdir,rmdir", errands, "files"]
    coloured = plain_xtrace.trace("--color=always", *options).text
    assert "\033[" in coloured
    assert re.sub("\033\\[[0-9;]*m", "", coloured) == plain_xtrace.trace(*options).text


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals(plain_xtrace, errands, no_color, coloured):
    master, slave = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    result = plain_xtrace.run("-e", "chdir", errands, "files", stderr=slave, env=environment)
    shown = os.read(master, 4096)
    assert result.status == 0 and (b"\033[" in shown) == coloured
    os.close(master)
    os.close(slave)


def test_the_summary_has_a_table_for_each_kind(xtrace, errands):
    text = xtrace.trace("-c", "--top", "2", errands, "files", "hot", "nap").text
    libcalls, syscalls, remarks = (part.splitlines() for part in text.split("\n\n"))
    assert libcalls[0].split() == "% time seconds usecs/call calls errors libcall".split()
    assert (len(libcalls), libcalls[2].split()[-1]) == (6, "nanosleep")
    assert (len(syscalls), syscalls[2].split()[-1]) == (6, "clock_nanosleep")
    assert float(syscalls[2].split()[1]) > 0.19 and int(syscalls[-1].split()[3]) > 600
    assert "wall-clock" in remarks[0] and "in none of the calls" in remarks[-1]


def test_time_outside_the_calls_shown(xtrace, errands):
    def outside(*options):
        [record] = xtrace.json("-c", *options, errands, "nap").records("elapsed")
        return record["thread_ns"] - record["outside_calls_ns"], record["outside_calls_ns"]

    assert outside("-e", "getgid")[1] > 190e6
    assert outside("-l", "nanosleep", "-e", "clock_nanosleep")[0] > 190e6
    assert outside("-l", "nanosleep", "-e", "clock_nanosleep", "-Z")[0] == 0


def test_the_summary_can_be_split(xtrace, errands):
    def split(by, field):
        options = ["-c", "-f", "--by", by, "-e", "getuid" if by != "caller" else "none"]
        trace = xtrace.json(*options, "-l", "getppid", errands, "hot", "thread", "child")
        return sorted(
            (row["calls"], row[field]) for row in trace.records("summary", name="getppid")
        )

    assert [calls for calls, _ in split("thread", "tid")] == [1, 301, 301]
    assert [calls for calls, _ in split("process", "pid")] == [1, 602]
    assert split("caller", "caller") == [(1, "child"), (2, "hot"), (600, "leaf")]


def test_histograms_and_percentiles(xtrace, errands):
    options = ["-c", "--histogram", "-e", "getuid,clock_nanosleep", errands, "hot", "nap"]
    for row in xtrace.json(*options).records("summary"):
        assert sum(band["count"] for band in row["histogram"]) == row["calls"]
        assert row["min_ns"] <= row["p50_ns"] <= row["p99_ns"] <= row["max_ns"] <= row["total_ns"]
    text = xtrace.trace("-U", "calls,p99", *options).text
    assert text.split()[:3] == ["calls", "p99-usecs", "syscall"]
    assert re.search(r"^clock_nanosleep: p50 .*\n.* \.\. .* 1 \|#{40}\|$", text, re.M)


def test_each_interval_is_reported_and_reset(xtrace, processes, errands):
    target = processes.start_ready(errands, "pause", "hot", "pause", "hot")
    options = ["--format=json", "-c", "--interval=20ms", "-e", "getppid,read"]
    tracing = xtrace.attach(target.pid, *options)
    target.send()
    target.wait_for_output("ready\nready\n")
    blocked_throughout = re.compile(r'"getppid".*"thread_ns":[1-9]\d*,"outside_calls_ns":0}', re.S)
    wait_until(lambda: blocked_throughout.search(tracing.text), "a period spent in one read")
    target.wait()
    trace = tracing.wait()
    assert trace.counts("syscall")["getppid"] == 602
    assert len(trace.records("summary", name="getppid")) >= 2


def test_an_unwritable_file_is_found_before_the_command_runs(plain_xtrace):
    result = plain_xtrace.run("-o", "missing/log", "echo", "ran")
    assert (result.status, result.stdout) == (1, "") and "cannot open missing/log" in result.stderr


@pytest.mark.parametrize(
    "output, cause",
    [("/dev/full", "No space left"), ("|true", "Broken pipe"), ("log", "File too large")],
)
def test_failed_output_detaches(xtrace, processes, errands, output, cause):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    target = processes.start_ready(errands, "pause", "flood")
    tracer = processes.start(
        *xtrace.command("-o", output, "-p", target.pid), preexec_fn=limit_files
    )
    wait_until(lambda: "attached" in tracer.stderr, "the attach")
    target.send()
    result = tracer.wait()
    assert result.status == 1 and re.search(f"xtrace: cannot write to .*: {cause}", result.stderr)
    assert procfs.tracer(target.pid) == 0 and target.wait().status == 0


def start_stalled(xtrace, *arguments):
    """Returns xtrace, once it is blocked on a pipe that nobody reads, and that pipe."""
    reader, writer = os.pipe()
    tracer = xtrace.processes.start(*xtrace.command("-e", "getppid", *arguments), stderr=writer)
    os.close(writer)

    def is_blocked():
        for child in procfs.children(tracer.pid):
            if procfs.status(child).get("Name") == "xt-engine":
                return "pipe_write" in open(f"/proc/{child}/wchan").read()

    tracer.wait_for(is_blocked, "the stall")
    return tracer, open(reader)


def test_a_stalled_reader_loses_nothing(xtrace, errands):
    tracer, pipe = start_stalled(xtrace, errands, "flood")
    tracer.send()
    with pipe:
        assert pipe.read().count("getppid()") == 30000
    assert tracer.wait().status == 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL, "job"])
def test_a_stalled_reader_does_not_hold_up_a_detach(xtrace, errands, how):
    tracer, pipe = start_stalled(xtrace, errands, "catch", "flood")
    [command] = filter(procfs.tracer, procfs.children(tracer.pid))
    if how == "job":
        os.killpg(tracer.pid, signal.SIGINT)
    else:
        tracer.signal(how)
    wait_until(lambda: not procfs.tracer(command) and "done" in tracer.stdout, "the detach")
    pipe.close()


def test_a_signal_to_the_job_reaches_the_command_once(xtrace, errands):
    tracing = xtrace.start("-e", "chdir", errands, "catch", "pause", "attempts")
    tracing.process.wait_for_output("ready\n")
    for count in 1, 2:
        os.killpg(tracing.process.pid, signal.SIGINT)
        tracing.process.wait_for_output("interrupted\n" * count)
    trace = tracing.wait()
    assert trace.stdout.count("interrupted") == 2 and trace.text.count("chdir(") == 8


def test_a_signal_to_xtrace_alone_reports_and_is_passed_on(xtrace, errands):
    tracing = xtrace.start("-c", errands, "catch", "pause")
    tracing.process.wait_for_output("ready\n")
    [command] = filter(procfs.tracer, procfs.children(tracing.process.pid))
    tracing.process.signal(signal.SIGINT)
    tracing.process.wait_for_output("interrupted\n")
    assert "total" in tracing.text and not procfs.tracer(command)
    assert tracing.wait().status == 0


@pytest.mark.parametrize("continued", ["command", "front"])
def test_xtrace_stops_and_continues_with_its_command(xtrace, errands, continued):
    tracing = xtrace.start("-e", "none", errands, "pause")
    tracing.process.wait_for_output("ready\n")
    front = tracing.process.pid
    [command] = filter(procfs.tracer, procfs.children(front))
    os.kill(command, signal.SIGSTOP)
    wait_until(lambda: procfs.state(front) == "T", "the front to stop")
    os.kill(command if continued == "command" else front, signal.SIGCONT)
    trace = tracing.wait()
    assert trace.status == 0 and "--- stopped by SIGSTOP ---" in trace.lines


def test_the_commands_pipe_closes_when_the_command_closes_it(xtrace, processes):
    reader, writer = os.pipe()
    command = xtrace.command("-o", "log", "sh", "-c", "echo word; exec >&-; read line")
    tracer = processes.start(*command, stdout=writer)
    os.close(writer)
    with open(reader) as pipe:
        assert pipe.read() == "word\n" and tracer.running


@pytest.mark.parametrize(
    "words", [["./input"], ["--stack", "--core=input"], ["--stack", "--core=other", "--exe=input"]]
)
def test_an_output_does_not_destroy_an_input(plain_xtrace, tmp_path, words):
    (tmp_path / "input").write_text("#!/bin/sh\n")
    result = plain_xtrace.run("-o", tmp_path / "input", *words)
    assert result.status == 2 and "would write over" in result.stderr
    assert (tmp_path / "input").read_text() == "#!/bin/sh\n"

"""--snoop. The engine and the machine's tracepoints must tell the same story of one program."""

import re
import subprocess
from collections import Counter

import pytest
from harness.guest import TRACEFS
from harness.kernel_events import engine_stopped
from harness.paths import XTRACE
from harness.processes import in_time_namespace
from harness.programs import build
from harness.xtrace import JSON

ALL = "--snoop=exec,thread,signal,kill,sleep"
NO_INPUT = {"stdin": subprocess.DEVNULL}
SECOND = 1_000_000_000


def check_story(trace, program, pid, may_cut=False):
    def has_args(record, args, at_least):
        if may_cut and record.get("truncated"):
            args = args[: max(at_least, len(record["args"]))]
        return record["args"] == args

    def told(kind, **fields):
        return trace.records("snoop", kind=kind, comm=program.name, **fields)

    *_, wild, folder, failed, child, again = told("exec")
    assert (wild["path"], wild["args"], wild["errno"]) == (None, [], "EFAULT")
    assert (folder["path"], folder["args"], folder["errno"]) == ("/", ["folder"], "EACCES")
    assert (failed["path"], failed["args"]) == ("/no/such/program", ["missing", "one"])
    assert (failed["ret"], failed["errno"], failed["ppid"]) == (-1, "ENOENT", pid)
    assert has_args(child, ["child", "two words", "\033[2J", *"x" * 40], 16), child
    assert (child["path"], child["ret"], child["ppid"]) == (str(program), 0, pid)
    assert again["pid"] == pid and again["ppid"] and has_args(again, ["again", "from a thread"], 0)

    napper, _ = told("thread", pid=pid, tid=pid)
    assert [each["requested_ns"] for each in told("sleep", tid=napper["new_tid"])] == [1500] * 200
    (until,) = told("sleep", tid=pid)
    assert 990 * SECOND < until["requested_ns"] <= 1000 * SECOND

    *own, refused, term, kill = told("kill", pid=pid)
    assert [each["signal"] for each in own] == ["SIGUSR1"] * 5
    assert [each["target_kind"] for each in own[:4]] == ["process", "thread"] * 2
    assert all(each["target"] == pid for each in own if each["target_kind"] != "pidfd")
    assert (refused["errno"], refused["target_comm"]) == ("ESRCH", None)
    assert len(told("signal", pid=pid, signal="SIGUSR1", sender=pid)) == 5
    for sent, name in (term, "SIGTERM"), (kill, "SIGKILL"):
        assert (sent["signal"], sent["ret"], sent["target_comm"]) == (name, 0, program.name)
        assert [each["signal"] for each in told("signal", pid=sent["target"])] == [name]
    assert told("signal", signal="SIGTERM")[0]["sender"] == pid


def first_pid(trace, program):
    return trace.records("snoop", kind="exec", path=str(program))[0]["pid"]


def check_counts(trace):
    counts = Counter()
    for row in trace.records("summary", comm="snooped"):
        counts[row["name"]] += row["calls"]
    assert counts["signal SIGUSR1"] == counts["kill SIGUSR1"] == 5 and counts["sleep"] == 201
    assert counts["kill SIGTERM (ESRCH)"] == counts["exec /no/such/program (ENOENT)"] == 1
    assert {row["kind"] for row in trace.records("summary")} == {"event"}


@pytest.mark.parametrize("flags", [[], ["-static"], ["-m32"]], ids=str)
def test_a_process_tree(xtrace, flags):
    program = build("snooped", *flags)
    trace = xtrace.json(ALL, program, **NO_INPUT)
    assert trace.status == 0
    check_story(trace, program, first_pid(trace, program))
    routines = [each["routine"] for each in trace.records("snoop", kind="thread")]
    assert routines == ["napper", "run_again"]
    assert not trace.records("snoop", target_kind="pidfd")


def test_attached(xtrace, processes):
    target = processes.start_ready(build("snooped"))
    tracing = xtrace.attach(target.pid, ALL, "--format=json")
    target.send()
    check_story(tracing.wait(), build("snooped"), target.pid)
    assert target.wait().status == 0


def test_lines(plain_xtrace):
    text = plain_xtrace.trace(ALL, "-tt", build("snooped"), **NO_INPUT).text
    for line in [
        r'exec   child "two words" "\\33\[2J" (x ){40}\[/.*/snooped, parent \d+\] = 0',
        r"exec   missing one \[/no/such/program, parent \d+\] = -1 ENOENT \(.*\)",
        r"thread new thread \d+ runs napper",
        r"signal received SIGTERM from \d+ \(snooped\)",
        r"kill   sent SIGKILL to \d+ \(snooped\) = 0",
        r"sleep  for 1.50 .s \(in thread \d+\)",
    ]:
        assert re.search(rf"^[\d:.]{{15}} +\d+ snooped +{line}$", text, re.MULTILINE), line


def test_counts(plain_xtrace):
    counted = plain_xtrace.json(ALL, "-c", build("snooped"), **NO_INPUT)
    check_counts(counted)
    assert not counted.records("snoop")
    text = plain_xtrace.trace("--snoop=signal", "-C", build("snooped"), **NO_INPUT).text
    assert text.count("received SIGUSR1") == 5 and re.search(r" 5 +signal SIGUSR1", text)


def test_only_what_was_asked_for(plain_xtrace):
    trace = plain_xtrace.json("--snoop=exec,kill", "-Z", build("snooped"), **NO_INPUT)
    errors = [each["errno"] for each in trace.records("snoop")]
    assert errors == ["EFAULT", "EACCES", "ENOENT", "ESRCH"]


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--snoop=exec,open"], "open"),
        (["--snoop=exec", "-e", "read"], "no selector"),
        (["--snoop=exec", "--top=3"], "need -c"),
        (["--snoop=exec", "--list"], "cannot be used with --list"),
    ],
)
def test_usage_errors(plain_xtrace, options, complaint):
    result = plain_xtrace.run(*options, "true")
    assert result.status == 2 and complaint in result.stderr


@pytest.mark.guest
def test_the_whole_machine(plain_xtrace):
    program = build("snooped")
    trace = plain_xtrace.json("--system", ALL, "-C", program, **NO_INPUT)
    assert (trace.status, trace.notices) == (0, [])
    check_story(trace, program, first_pid(trace, program), may_cut=True)
    check_counts(trace)
    assert not (TRACEFS / "kprobe_events").read_text()
    assert not list((TRACEFS / "instances").iterdir())


@pytest.mark.guest
def test_every_short_command_on_the_machine_shows_its_arguments(plain_xtrace):
    script = "for n in $(seq 30); do /bin/true $n; done"
    trace = plain_xtrace.json("--system", "--snoop=exec", "sh", "-c", script)
    commands = [each["args"] for each in trace.records("snoop", path="/bin/true")]
    assert commands == [["/bin/true", str(n)] for n in range(1, 31)]


@pytest.mark.guest
def test_a_threads_exec_keeps_its_parent_once_the_process_is_gone(plain_xtrace):
    program = build("snooped")
    script = 'echo shell $$; read go; "$0" </dev/null; echo reaped; read go'
    tracing = plain_xtrace.start(JSON, "--system", "--snoop=exec", "sh", "-c", script, program)
    shell = tracing.process.wait_for(
        lambda: re.match(r"shell (\d+)\n", tracing.process.stdout), "the shell"
    )
    with engine_stopped(tracing):
        tracing.process.send()
        tracing.process.wait_for_output("reaped\n")
    tracing.process.send()
    trace = tracing.wait()
    execs = trace.records("snoop", kind="exec", pid=first_pid(trace, program))
    assert [each["ppid"] for each in execs] == [int(shell[1])] * 2


def test_a_check_whether_a_file_could_be_run_is_no_exec(plain_xtrace):
    program = build("odd_calls")
    trace = plain_xtrace.json("--snoop=exec", program, "check-exec")
    assert [record["path"] for record in trace.records("snoop")] == [str(program)]
    [main] = plain_xtrace.json("-g", "main", program, "check-exec").calls()
    assert main["ret"] == 0 and "outcome" not in main


@pytest.mark.parametrize("who", ["target", "both"])
def test_deadlines_in_a_time_namespace(processes, who):
    command = [build("odd_calls"), "deadlines"]
    xtrace = [XTRACE, JSON, "--snoop=sleep"]
    shifted = in_time_namespace(processes)
    result = processes.run(*(xtrace + shifted if who == "target" else shifted + xtrace), *command)
    sleeps = [int(time) for time in re.findall(r'"requested_ns":(\d+)', result.stderr)]
    assert len(sleeps) == 2 and all(90 * SECOND < time <= 100 * SECOND for time in sleeps)

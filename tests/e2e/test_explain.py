"""--explain."""

import re
import socket

import pytest
from harness.paths import PROGRAM_SOURCES, XTRACE
from harness.processes import TIMEOUT
from harness.profiles import WAITS, share_errors, start_sampling
from harness.programs import build
from harness.workloads import write_wtmp

EVERYTHING = [f"{kind}=120" for kind in ["compute", "kernel", *WAITS]]


def explanation_of(trace):
    (explanation,) = trace.records("explanation")
    return explanation


def main_path(explanation, reason):
    (share,) = (share for share in explanation["shares"] if share["reason"] == reason)
    return [frame["name"] for frame in share["paths"][0]["frames"]]


@pytest.mark.host("emulation changes the shares of time")
@pytest.mark.alone
def test_each_share_is_within_five_points(plain_xtrace):
    target = build("known_split")
    trace = plain_xtrace.json("--explain", target, *EVERYTHING)
    explanation = explanation_of(trace)
    errors = share_errors(explanation, trace.stdout)
    assert max(errors.values()) <= 5, errors
    assert explanation["time_ns"] == pytest.approx(explanation["wall_ns"], rel=0.05)
    assert "compute" in main_path(explanation, "user_cpu")
    assert main_path(explanation, "sleep")[-3:] == ["nap", "usleep", "clock_nanosleep"]
    for wait in WAITS[1:]:
        assert f"wait_for_{wait}" in main_path(explanation, wait)


@pytest.mark.host("emulation changes the shares of time")
def test_idle_workers_do_not_drown_the_busy_thread(plain_xtrace, processes):
    target = processes.start_ready(build("known_split"), "idle=200", "wait", "thread=60000")
    target.send()
    explanation = explanation_of(plain_xtrace.json("--explain", "--duration=0.5", "-p", target.pid))
    assert (explanation["threads"], explanation["idle_threads"]) == (1, 201)
    assert "compute_more" in main_path(explanation, "user_cpu")
    crowd = explanation["idle"][0]
    assert (crowd["threads"], crowd["frames"][0]["name"]) == (200, "idle_worker")


def test_nor_the_one_that_sleeps(plain_xtrace):
    trace = plain_xtrace.json("--explain", build("known_split"), "idle=20", "sleep=100", "rounds=5")
    assert "nap" in main_path(explanation_of(trace), "sleep")
    assert explanation_of(trace)["idle_threads"] >= 18


def test_it_fits_a_screen(plain_xtrace):
    work = [
        f"{kind}=40" for kind in ["compute", "compute_more", "kernel", "thread", "array", *WAITS]
    ]
    lines = plain_xtrace.trace("--explain", build("known_split"), "idle=5", *work).lines
    assert 10 < len(lines) <= 24
    assert all(len(line) <= 110 for line in lines[1:] if not line.startswith("  xtrace"))


@pytest.mark.parametrize("wrapper", [None, "without_perf"])
def test_why_is_last_slow(processes, tmp_path, wrapper):
    write_wtmp(tmp_path / "wtmp", 9000)
    prefix = [build(wrapper)] if wrapper else []
    text = processes.run(*prefix, XTRACE, "--explain", "last", "-f", "wtmp").stderr
    assert re.search(r"user CPU\n.*\((at last\+0x\w+|last\.c:\d+)\) > strncmp\n", text), text
    assert "\n  xtrace -c --by caller -l strncmp last -f wtmp\n" in text


def test_why_does_the_server_answer_late(plain_xtrace, processes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the path of a socket must be short
    server = processes.start_ready(build("late_server"), "socket")
    server.send()
    tracing = start_sampling(plain_xtrace, server.pid, "--explain", "--duration=60")
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(TIMEOUT)
        client.connect("socket")
        assert client.recv(16) == b"hello\n"
    text = tracing.detach().text
    source = (PROGRAM_SOURCES / "late_server.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "sleep(1)" in text)
    assert re.search(rf"sleep\n.*main > check_quota \(late_server.c:{line}\) > sleep", text), text
    assert text.startswith("It sleeps in check_quota")
    assert f"xtrace -tt -T -y -k -e trace=clock_nanosleep -p {server.pid}\n" in text


@pytest.mark.parametrize("kind", ["compute", "kernel", "sleep", "lock", "child"])
def test_the_suggested_commands_run(plain_xtrace, processes, kind):
    command = [str(build("known_split")), f"{kind}=40", "it's\nodd"]
    text = plain_xtrace.trace("--explain", *command).text
    for line in text.split("To dig further:\n")[1].splitlines():
        words = processes.run("bash", "-c", f"printf '%s\\0' {line}").stdout.split("\0")[:-1]
        assert (words[0], words[-3:]) == ("xtrace", command)
        assert plain_xtrace.run(*words[1:]).status == 0


def test_advice_keeps_the_children_that_were_taken(plain_xtrace, processes):
    target = processes.start_ready("sh", "-c", '"$0" wait sleep=60000; :', build("known_split"))
    target.send()
    for options in [], ["-f"], ["--children"]:
        trace = plain_xtrace.json("--explain", *options, "--duration=200ms", "-p", target.pid)
        advice = explanation_of(trace)["next"]
        assert advice[0].startswith("xtrace -f ")


@pytest.mark.slow
def test_a_queue_for_a_java_monitor_is_a_lock(plain_xtrace, processes):
    target = processes.start_ready("java", "-cp", build("runtimes/Convoy"), "Convoy")
    explanation = explanation_of(plain_xtrace.json("--explain", "--duration=1", "-p", target.pid))
    assert explanation["shares"][0]["reason"] == "lock"

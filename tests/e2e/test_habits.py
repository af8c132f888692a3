"""What people type from habit: it works, or it says what to type."""

import re
import shlex

import pytest
from harness.programs import build
from harness.troubles import start_trouble


@pytest.mark.parametrize(
    "typed, advice",
    [
        ("--profil3 true", "--profile"),
        ("--histgram -c true", "--histogram"),
        ("--freq=99 true", "--rate"),
        ("--profile -F 99 true", "--rate 99"),
        ("--profile -F99 true", "--rate 99"),
        ("-e cycles,instructions true", "--event cycles,instructions"),
        ("-e sched:sched_switch true", "--event sched:sched_switch"),
        ("-locks true", "--locks"),
        ("--profile -g true", "names of functions"),
        ("--all-cpus true", "--system"),
        ("-a -g true", "--system"),
        ("-g -p 1", "--profile"),
        ("--tree --callers sleep true", "--callers=sleep"),
        ("--help=profil", "profile"),
    ],
)
def test_a_slip_gets_advice(plain_xtrace, typed, advice):
    result = plain_xtrace.run(*typed.split())
    assert result.status == 2 and advice in result.stderr


@pytest.mark.parametrize(
    "option, value", [("--profile", "wall"), ("--color", "never"), ("--decode-fds", "path,dev")]
)
def test_a_value_is_never_run(plain_xtrace, tmp_path, option, value):
    (tmp_path / value).write_text("#!/bin/sh\necho wrong\n")
    (tmp_path / value).chmod(0o755)
    path = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    assert plain_xtrace.trace(option, value, "echo", "right", env=path).stdout == "right\n"
    assert plain_xtrace.trace(option, "--", value, env=path).stdout == "wrong\n"


def test_each_view_has_help_with_examples_of_real_options(plain_xtrace):
    views = plain_xtrace.run("--help=?").stderr.split("one of all, ")[1].splitlines()[0].split(", ")
    assert {"profile", "tree", "stack", "watch"} <= set(views)
    known = set(re.findall(r"--[\w-]+", plain_xtrace.run("--help=all").stdout))
    for view in views:
        text = plain_xtrace.run(f"--help={view}").stdout
        examples = re.findall(r"^  xtrace (.*)", text, re.MULTILINE)
        assert examples and re.search(r"^ +(-\w, )?--\w", text, re.MULTILINE), view
        used = {word.split("=")[0] for example in examples for word in shlex.split(example)}
        assert {word for word in used if word.startswith("--")} <= known, view
    memory = plain_xtrace.run("--help=memory").stdout
    assert "--depth" in memory and "--rate" not in memory


def test_the_top_of_a_profile_is_flat(plain_xtrace):
    """Both callers spend their time in one function, which gets one row."""
    program = build("known_split"), "compute=200", "compute_more=200"
    lines = plain_xtrace.trace("--profile", "--top", "1", *program).lines
    [row] = filter(None, (re.fullmatch(r" *([\d.]+)%.*% +\S+ \S+  (\w+)", line) for line in lines))
    assert row[2] == "spin" and float(row[1]) > 75


def test_a_flame_graph_of_a_pid_names_its_command(plain_xtrace, processes):
    target = start_trouble(processes, "c", "idle")
    graph = plain_xtrace.trace("--profile", "--format=svg", "--duration=1ms", "-p", target.pid).text
    assert re.search(rf"CPU time: \S*troubles\S* idle, pid {target.pid}<", graph)

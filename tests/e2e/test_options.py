"""The parser, and the help, manual page and completions that must agree with it."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness.paths import ROOT, XTRACE, Unavailable
from harness.processes import TIMEOUT

OPTION = r"(?<![\w-])(--[a-z][a-z0-9-]*|-[A-Za-z](?![\w-]))"


@pytest.fixture
def listed(plain_xtrace):
    """The options in --help=all, which is printed from the parser's own table."""
    rows = re.findall(r"^ +(-\S+(?: -\S+)?)", plain_xtrace.run("--help=all").stdout, re.MULTILINE)
    options = {option for row in rows for option in re.findall(OPTION, row)}
    assert {"-c", "--summary-only", "-e", "--engine"} <= options
    return options


def manual_entries():
    """The text of each, by the options in its tag."""
    manual = (ROOT / "docs" / "xtrace.1").read_text()
    section = re.sub(r"\\f.|\\", "", manual.split(".SH OPTIONS")[1].split("\n.SH ")[0])
    entries = re.split(r"^\.TP\n", section, flags=re.M)[1:]
    return {option: text for text in entries for option in re.findall(OPTION, text.split("\n")[0])}


def test_the_manual_has_an_entry_for_each_option_and_no_other(listed):
    assert set(manual_entries()) == listed


def test_the_manual_names_each_choice_that_is_completed(plain_xtrace):
    entries = manual_entries()
    rows = re.findall(r"(--[\w-]+)\[?=([\w-]+(?:\|[\w-]+)+)", plain_xtrace.run("--help=all").stdout)
    assert len(rows) > 10
    for option, choices in rows:
        # These take what another entry, or their section's opening, lists.
        if option not in ("--summary-sort-by", "--relative-timestamps", "--syscall-times"):
            assert set(choices.split("|")) <= set(re.findall(r"[\w-]+", entries[option])), option


def test_the_help_is_short_leads_with_examples_and_names_real_options(plain_xtrace, listed):
    result = plain_xtrace.run("--help")
    lines = result.stdout.splitlines()
    assert (result.status, result.stderr) == (0, "")
    assert len(lines) <= 60 and max(map(len, lines)) <= 80 and "Examples:" in lines[:8]
    assert set(re.findall(OPTION, result.stdout)) <= listed


def complete_in_bash(processes, *words):
    script = f"""source {ROOT}/shell/xtrace.bash
        COMP_WORDS=({shlex.join([str(XTRACE), *words])}) COMP_CWORD={len(words)}
        _xtrace; echo "${{COMPREPLY[@]}}" """
    result = processes.run("bash", "-c", script)
    assert result.stderr == ""
    return set(result.stdout.split())


def test_bash_completes_options_and_their_values(processes, listed):
    assert complete_in_bash(processes, "-") == listed
    assert complete_in_bash(processes, "--engine", "=", "a") == {"auto", "agent"}
    assert complete_in_bash(processes, "--color", "=") == {"auto", "always", "never"}
    assert complete_in_bash(processes, "-fX", "") == {"raw", "abbrev", "verbose"}
    assert str(os.getpid()) in complete_in_bash(processes, "-p", "")
    assert "sleep" in complete_in_bash(processes, "-e", "read", "-t", "slee")


def test_zsh_completes_options_and_their_values(processes, listed):
    if not shutil.which("zsh"):
        raise Unavailable("zsh is not installed")
    script = f"""_arguments() {{ print -rl -- "$@" }}
        words=({XTRACE}); () {{ source {ROOT}/shell/_xtrace }}"""
    result = processes.run("zsh", "-f", "-c", script)
    assert result.stderr == ""
    assert set(re.findall(r"^\*?(-[\w-]+)(?:\+|=-?)?\[", result.stdout, re.M)) == listed
    assert re.search(r"^\*--engine=\[.*:\(auto ptrace agent\)$", result.stdout, re.M)


def test_version(plain_xtrace):
    assert re.match(r"xtrace \d+\.\d+.*\nTraces: \w+", plain_xtrace.run("--version").stdout)
    assert plain_xtrace.named("strace").run("-V").stdout.startswith("strace -- ")


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--nonsense", "unknown option '--nonsense'"),
        ("-j", "unknown option '-j'"),
        ("--summ", "ambiguous option '--summ'"),
        ("--histogram=3", "--histogram: it takes no value"),
        ("--debug=stops,nonsense", "there is no log of 'nonsense'"),
        ("-e kvm=all", "invalid -e kvm= argument: 'all'"),
        ("-e colour=red", "unknown qualifier 'colour'"),
        ("-e opnat", "invalid system call 'opnat'; did you mean openat"),
        ("-e /(", "invalid regular expression"),
        ("-e trace=", "the list is empty"),
        ("-e signal=SIGNOPE", "invalid signal 'SIGNOPE'"),
        ("-e read=-1", "invalid descriptor '-1'"),
        ("-e inject=read", "does nothing"),
        ("-e inject=read:error=EIO:retval=1", "only one"),
        ("-e inject=read:error=EIO:when=0", "counting from 1"),
        ("-e inject=read:poke_exit=@arg2=abc", "hexadecimal"),
        ("-e fault=read:retval=1", "needs inject="),
        ("-s 99999999999999999999", "is not a number"),
        ("-p 12x", "invalid process id '12x'"),
        ("--slower fast", "is not a duration"),
        ("--duration 1e99", "too long"),
        ("--engine=magic", "not one of auto, ptrace, agent"),
        ("-c -U calls,calls", "named twice"),
        ("--interval 1", "needs a report"),
        ("--top 3", "need a report"),
        ("-c -ff -o x", "-ff cannot be used with -c"),
        ("-ff -o |cat", "needs a file name"),
        ("-o x.svg", "cannot be written as svg"),
        ("-c --list", "-c cannot be used with --list"),
        ("--seccomp-bpf -b execve", "--seccomp-bpf cannot be used"),
    ],
)
def test_a_usage_error_names_its_cause_and_runs_nothing(plain_xtrace, tmp_path, options, cause):
    result = plain_xtrace.run(*options.split(), "touch", "ran")
    assert result.status == 2 and result.stderr.startswith("xtrace: ") and cause in result.stderr
    assert not {"ran", "x", "x.svg"} & set(os.listdir(tmp_path))


@pytest.mark.parametrize("options, cause", [("", "nothing to trace"), ("-o", "needs a value")])
def test_an_incomplete_command_line(plain_xtrace, options, cause):
    result = plain_xtrace.run(*options.split())
    assert result.status == 2 and cause in result.stderr


def test_options_end_at_the_command(plain_xtrace):
    assert plain_xtrace.trace("-e", "none", "echo", "-c", "--help").stdout == "-c --help\n"


SAMPLE_VALUES = {
    **{"N": "9", "COLUMNS": "calls", "DURATION": "1s", "HZ": "9", "PERCENT": "1", "SET": "none"},
    **{"PATTERNS": "f", "OBJECTS": "x", "START,END": "a,b", "CONDITION": "fd=1", "PATH": "/x"},
    **{"DEVICE=RATE": "sda=1MB", "TEXT": "int f()", "FILE": os.devnull},
}
# Options of these kinds act on the target or the output, whatever the view.
FOR_EVERY_VIEW = [
    "Targets",
    "Output",
    "Recordings",
    "This program",
    "The kernel and the whole machine",
]
SHARED_OPTIONS = {
    *("--duration", "--format", "--pid", "--children", "--inject", "--fault", "--quiet"),
    *("--absolute-timestamps", "--group", "--native"),  # for the stacks of SIGUSR1 or a crash
    "--summary-wall-clock",  # it asks for the default
}


def options_in(help):
    """By name, each as it can be given with some value."""
    rows = re.findall(r"^ +(?:-., )?(-[\w-]+)(?:=(\S+))?", help, re.MULTILINE)
    return {
        name: f"{name}={SAMPLE_VALUES.get(value, value.split('|')[0])}" if value else name
        for name, value in rows
    }


@pytest.mark.slow
def test_every_pair_of_a_view_and_an_option_is_honoured_or_refused(plain_xtrace):
    """A view that accepts an option lists it as its own, or else the option suits every view."""
    names = plain_xtrace.run("--help=?").stderr.split("all, lines, ")[1].splitlines()[0].split(", ")
    sections = plain_xtrace.run("--help=all").stdout.split("\n\n")
    options = options_in("\n".join(s for s in sections if s.split(":")[0] not in FOR_EVERY_VIEW))
    views = {name: options.pop(f"--{name}") for name in names}
    del views["summary"]  # it is -c and the lines together
    assert len(views) > 10 and len(options) > 50

    def is_refused(*words):
        command = plain_xtrace.command(
            *words, "-o", "/nonexistent/trace", "--", "/nonexistent/program"
        )
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
        assert "unknown option" not in result.stderr
        return result.returncode == 2 or "has no effect" in result.stderr

    ignored = []
    for name, view in views.items():
        own = options_in(plain_xtrace.run(f"--help={name}").stdout).keys() | SHARED_OPTIONS
        ignored += [(view, o) for o in options.keys() - own if not is_refused(view, options[o])]
    assert not ignored


def test_a_summary_warns_of_such_options_as_strace_does(plain_xtrace):
    result = plain_xtrace.run("-c", "-k", "-e", "none", "true")
    assert result.status == 0 and "-k has no effect with -c" in result.stderr
    assert "no effect" not in plain_xtrace.run("-C", "-k", "-e", "none", "true").stderr

"""The ltrace personality. The expected text has the form that ltrace 0.7.3 gives it."""

import os
import re
import signal

import pytest
from harness.programs import build
from harness.rounds import assert_lines

OWN = "int own(struct(int, double)*, int*, array(int, 7)*, char, void*);\n"


@pytest.fixture
def ltrace(xtrace):
    return xtrace.named("ltrace")


@pytest.fixture
def plain_ltrace(plain_xtrace):
    return plain_xtrace.named("ltrace")


@pytest.fixture
def classic():
    return build("prototypes/classic", "-O0", "-fno-builtin")


def names(trace):
    return re.findall(r"^([\w.@>-]+)\(", trace.text, re.MULTILINE)


def test_lines(ltrace, classic, tmp_path):
    (conf := tmp_path / "own.conf").write_text(OWN)
    trace = ltrace.trace("-F", conf, "-x", "own", "-n2", "-e", "@MAIN-__*", classic)
    assert trace.status == 3
    assert_lines(
        trace.lines,
        [
            r"own({ 1, 2.000000 }, 3, [ 1, 2, 3, 4... ], '\n', 0 <unfinished ...>",
            r'  classic->strlen("x\033\n\200")                 = 4',
            "<... own resumed> )                              = 9",
            'classic->getenv("NO_SUCH_VARIABLE")              = nil',
            'classic->fopen("/nonexistent", "r")              = 0',
            "classic->signal(SIGUSR1, 0x<*>)<*> = 0",
            "classic->raise(SIGUSR1 <no return ...>",
            "--- SIGUSR1 (User defined signal 1) ---",
            "<... raise resumed> )                            = 0",
            "classic->exit(3 <no return ...>",
            "+++ exited (status 3) +++",
        ],
    )


@pytest.mark.parametrize(
    "options, expected",
    [
        ("", "strlen getenv fopen signal raise exit __cxa_finalize"),
        ("-L", ""),
        ("-e getenv+f*n-fopen@classic", "classic->getenv"),
        ("-e -*@libc.so*-[r-s]*-_*-@ld*", "classic->getenv classic->fopen classic->exit"),
        ("-e getenv-fopen -e fopen-getenv", "classic->getenv classic->fopen"),
        (r"-e /fopen\|eten/", "classic->fopen"),
        ("-e /.*env@cl.*/", "classic->getenv"),
        ("-e ^getenv$@/*/classic", "classic->getenv"),
        ("-e getenv@libc*", ""),
        ("-e malloc", "libc.so.6->malloc"),
        ("-l libm.so*", ""),
        ("-L -x getenv@libc.so.6+own@MAIN", "own getenv@libc.so.6"),
    ],
)
def test_filters(plain_ltrace, classic, options, expected):
    assert names(plain_ltrace.trace(*options.split(), classic)) == expected.split()


def test_calls_into_a_library(plain_ltrace, classic):
    assert "classic->getenv" in names(plain_ltrace.trace("-l", "libc.so*", classic))


def test_children_and_exec(ltrace, classic):
    trace = ltrace.trace("-f", "-b", "-e", "fork+execl", classic, "fork")
    parent, child = re.search(r"^(\d+) .*fork.* = ([1-9]\d*)$", trace.text, re.MULTILINE).groups()
    assert [line for line in trace.lines if "+++" in line or "---" in line] == [
        f"{child} --- Called exec() ---",
        f"{child} +++ exited (status 0) +++",
        f"{parent} +++ exited (status 3) +++",
    ]
    assert ltrace.run("-f", "-L", classic).stderr.startswith("[pid ")


def test_prefixes_and_death(plain_ltrace, classic):
    trace = plain_ltrace.trace("-tt", "-i", "-T", "-a1", "-s2", "-b", "-e", "getenv", classic, "a")
    assert trace.status == -signal.SIGABRT
    time = r"\d\d:\d\d:\d\d\.\d{6}"
    assert re.fullmatch(
        rf'{time} \[0x\w+\] classic->getenv\("NO"\.\.\.\) = nil <0\.\d{{6}}>\n'
        rf"{time} \[0xf{{16}}\] \+\+\+ killed by SIGABRT \+\+\+\n",
        trace.text,
    )
    assert plain_ltrace.trace("-r", classic).text.startswith("  0.000000 strlen(")


def test_syscalls_and_stacks(ltrace, classic):
    lines = ltrace.trace("-S", "-e", "fopen", classic).lines
    assert 'SYS_openat(AT_FDCWD, "/nonexistent", O_RDONLY)   = -2' in lines
    lines = ltrace.trace("-w2", "-e", "strlen", classic).lines
    assert_lines(lines[:3], ["classic->strlen(<*>", " > <*>", " > <*>"])
    assert "(own+0x" in lines[1] + lines[2]


def test_summary(ltrace, classic):
    rule = "------ ----------- ----------- --------- --------------------"
    heading, above, *rows, below, total = ltrace.trace("-c", "-S", classic).lines
    assert heading == "% time     seconds  usecs/call     calls      function"
    assert above == below == rule
    calls = {row[41:]: int(row[31:40]) for row in rows}
    assert calls["getenv"] == calls["SYS_tgkill"] == 1
    assert re.fullmatch(rf"100\.00 +\d\.\d{{6}} +{sum(calls.values())} total", total)


def test_names_are_demangled_on_request(plain_ltrace):
    program = build("prototypes/methods", "-O0", "-std=c++17", "-m64", cc="g++")
    assert plain_ltrace.trace("-L", "-x", "t::skip", program).text.startswith("_ZN1t4skip")
    assert plain_ltrace.trace("-CL", "-x", "_ZN1t4skip*", program).text.startswith("t::skip(")


def test_the_personal_file_and_the_array_limit(plain_ltrace, classic, tmp_path):
    (tmp_path / ".ltrace.conf").write_text(OWN)
    home = os.environ | {"HOME": str(tmp_path)}
    assert "[ 1, 2... ]" in plain_ltrace.trace("-A2", "-x", "own", classic, env=home).text
    assert "[" not in plain_ltrace.trace("-F", "/dev/null", "-x", "own", classic, env=home).text


@pytest.mark.parametrize(
    "options, words",
    [("-e a+", "no pattern"), (r"-x /\(/", "regular expression")],
)
def test_usage_errors(plain_ltrace, options, words):
    result = plain_ltrace.run(*options.split(), "true")
    assert result.status == 2 and words in result.stderr

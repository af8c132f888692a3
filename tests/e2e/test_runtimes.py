"""Real programs give their normal output."""

import shutil

import pytest
from harness.paths import PROGRAM_SOURCES, Unavailable
from harness.processes import TIMEOUT
from harness.programs import build

PYTHON = """
import concurrent.futures, os, subprocess
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(sum(pool.map(lambda n: os.path.exists('/') + n, range(300))))
print(subprocess.check_output(['echo', 'child']))
"""
PERL = "$n += -e '/' for 1..300; eval { die 'oops' }; print $n, $@, `echo child`"
BASH = "for i in {1..150}; do [ -e / ] && echo $i; done | sort -rn | sed 3q; echo $(echo child)"
GIT = """
cd "$(mktemp -d -p .)" && git init -q -b main && for n in $(seq 150); do echo $n >$n; done
git add . && git write-tree && git grep --cached -c 77
"""
NODE = """
const fs = require('fs'), zlib = require('zlib');
let sum = 0;
for (let i = 0; i < 2e5; i++) sum += i % 7 + (i % 500 ? 0 : fs.existsSync('/'));
zlib.gzip('x'.repeat(1e5), (error, packed) => console.log(sum, zlib.gunzipSync(packed).length));
"""

COMMANDS = {
    "python": lambda: ["/usr/bin/python3", "-I", "-S", "-c", PYTHON],
    "perl": lambda: ["perl", "-e", PERL],
    "bash": lambda: ["bash", "-c", BASH],
    "git": lambda: ["sh", "-c", GIT],
    "gcc": lambda: ["gcc", "-O1", "-S", "-o-", PROGRAM_SOURCES / "hazards/plugin.c"],
    "node": lambda: ["node", "-e", NODE],
    "java": lambda: ["java", "-XX:-UsePerfData", "-cp", build("runtimes/Churn"), "Churn"],
    "go": lambda: [build("hazards/moving_stacks")],
    "rust": lambda: [build("runtimes/unwinding")],
}
VIEWS = {"live": [], "summary": ["-c"], "tree": ["--tree"]}
MILLIONS_OF_CALLS = {"python": ["tree"], "gcc": ["tree"], "node": list(VIEWS)}
QUICK = [("perl", "live"), ("bash", "summary")]


@pytest.mark.parametrize(
    "name, view",
    [
        pytest.param(name, view, marks=[pytest.mark.slow] * ((name, view) not in QUICK))
        for name in COMMANDS
        for view in VIEWS
    ],
)
def test_normal_output(xtrace, processes, name, view):
    if xtrace.engine == "ptrace" and view in MILLIONS_OF_CALLS.get(name, []):
        pytest.skip("a stop for each of its calls would take minutes")
    command = COMMANDS[name]()
    if not shutil.which(command[0]):
        raise Unavailable(f"{command[0]} is not installed")
    expected = processes.run(*command)
    assert expected.status == 0 and expected.stdout, expected
    trace = xtrace.trace("-f", *VIEWS[view], *command, timeout=20 * TIMEOUT)
    assert (trace.status, trace.stdout) == (0, expected.stdout), trace.stderr
    assert len(trace.lines) > 10

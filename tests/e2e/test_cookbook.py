"""Runs the recipes of docs/cookbook.md, and holds their output to what the page shows.

Each line shown must be printed, in that order; other lines may come between. Times, shares, rates,
addresses, line and frame numbers, and the ids 812 to 819 may differ, and ... is any text.
"""

import os
import re
import shlex
import shutil
import threading
from contextlib import ExitStack, contextmanager

import pytest
from harness.guest import IN_GUEST, scratch_disk_at
from harness.paths import PROGRAM_SOURCES, ROOT, XTRACE
from harness.processes import TIMEOUT
from harness.programs import build
from harness.servers import PostgreSQL
from harness.virtual_machines import SERVICE_JS, java_classes, node_of

PAGE = (ROOT / "docs" / "cookbook.md").read_text()
SEPARATOR = "=== next command ==="

# What may differ from run to run. The first that fits applies.
VARYING = [
    r"\d\d:\d\d:\d\d(?:\.\d+)?",
    r"\d[\d.,]* ?(?:[KMG]i?)?B?/s",
    r"~?\d[\d.]* (?:ns|us|ms|s)\b",
    r"\d[\d.]*%",
    r"0x[0-9a-f]+",
    r"(?<=\.c:)\d+|(?<=\.py:|\.go:|\.js:)\d+|(?<=\.java:)\d+|(?<=#)\d+",
    r"\d+\.\d+\b(?! [KMG]iB)",
]


def recipes():
    for title, text in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE):
        steps = re.findall(r"^    \$ (.*)\n((?:    (?!\$ ).*\n)*)", text, re.MULTILINE)
        assert any(shown for _, shown in steps), f"{title} shows no answer"
        marks = [pytest.mark.guest] * ("$ sudo " in text) + [pytest.mark.slow] * ("PGDATA" in text)
        marks += [pytest.mark.slow] * title.startswith(("Java", "Node"))
        if "--explain" in text or "--stalls" in text:
            marks.append(pytest.mark.host("emulation changes the shares of time"))
        yield pytest.param(steps, id=re.sub(r"\W+", "_", title.lower()).strip("_"), marks=marks)


def pattern_for(shown):
    special = [*((varying, varying) for varying in VARYING), (r"\b81[2-9]\b", r"\d+")]
    # One preemption can lift a short call over a tree's threshold.
    special += [(r" \(\+\d+ hidden\)", r"(?: \(\+\d+ hidden\))?")]
    special += [(r"\.\.\.", ".*"), (r" +", " +")]

    def translate(found):
        return f"(?:{special[found.lastindex - 1][1]})" if found.lastindex else re.escape(found[0])

    return re.sub("|".join(f"({each})" for each, _ in special) + "|.", translate, shown.strip())


def first_missing(shown, printed):
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        if not any(re.fullmatch(pattern_for(line), each.strip()) for each in lines):
            return line
    only_notices = all(line.startswith("xtrace: ") for line in printed.splitlines())
    return None if shown or only_notices else "(nothing)"


def run_recipe(processes, steps, folder, variables):
    """Returns the first disagreement with the page, if there is one."""
    script = f"\necho {SEPARATOR}\n".join(command for command, _ in steps)
    script = f'exec 2>&1 </dev/null; sudo() {{ "$@"; }}\n{script}'
    environment = os.environ | {"PATH": f"{XTRACE.parent}:{os.environ['PATH']}"} | variables
    result = processes.run("bash", "-c", script, cwd=folder, env=environment, timeout=4 * TIMEOUT)
    outputs = result.stdout.split(SEPARATOR + "\n")
    for (command, shown), printed in zip(steps, outputs, strict=True):
        if missing := first_missing(shown, printed):
            return f"$ {command}\ndid not print\n{missing}\nbut\n{printed}"
    return None


@contextmanager
def slow_database():
    with PostgreSQL() as server, server.connect() as client:
        done = threading.Event()

        def ask_until_done():
            while not done.is_set():
                client.ask("SELECT pg_sleep(0.2);\n")

        client.request(1)
        asker = threading.Thread(target=ask_until_done)
        asker.start()
        try:
            yield {"PGDATA": str(server.folder / "data")}
        finally:
            done.set()
            asker.join()


@pytest.mark.parametrize("steps", recipes())
def test_recipe(processes, tmp_path, steps):
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_disk_at(tmp_path / "disk")) if IN_GUEST else tmp_path
        variables = stack.enter_context(slow_database()) if "PGDATA" in str(steps) else {}
        shutil.copy(build("shop"), folder)
        shutil.copy(PROGRAM_SOURCES / "languages" / "shop.py", folder)
        if "goshop" in str(steps):
            shutil.copy(build("languages/goshop"), folder)
        if "java Service" in str(steps):
            shutil.copytree(java_classes(), folder, dirs_exist_ok=True)
        if "service.js" in str(steps):
            shutil.copy(SERVICE_JS, folder)
            variables["PATH"] = f"{XTRACE.parent}:{node_of(20).parent}:{os.environ['PATH']}"
        if problem := run_recipe(processes, steps, folder, variables):
            pytest.fail(problem, pytrace=False)


def test_a_wrong_answer_is_noticed():
    shown = "99.7%  1.95 MiB  2,000  strcmp at .../shop.c:44\n"
    assert not first_missing(shown, "other\n 1.0%   1.95 MiB 2,000 strcmp at /a/shop.c:7\n")
    for right, wrong in ("1.95", "1.96"), ("2,000", "2,001"), ("strcmp", "strlen"):
        assert first_missing(shown, shown.replace(right, wrong))


@pytest.mark.host("it needs a compiler")
def test_the_example_builds_as_the_page_says(processes, tmp_path):
    [command] = re.findall(r"^    (cc .*?) &&", PAGE, re.MULTILINE)
    words = shlex.split(command.replace("build/shop", f"{tmp_path}/shop"))
    result = processes.run(*words, cwd=ROOT)
    assert (result.status, result.stderr) == (0, "")

"""Programs that people run, each with its input. Every input is made here, from a fixed seed."""

import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.paths import ROOT
from harness.processes import Argument

PYTHON = """
import json, re
record = {"id": 7, "name": "user 7", "tags": ["a", "b", "c"], "place": {"x": 1.5, "y": -2}}
total = 0
for n in range(90_000):
    record["id"] = n
    text = json.dumps(record)
    total += json.loads(text)["id"] + len(re.findall(r"[a-z]+", text))
print(total)
"""
NODE = """
const record = {id: 7, name: 'user 7', tags: ['a', 'b', 'c'], place: {x: 1.5, y: -2}};
let total = 0;
for (let n = 0; n < 300000; n++) {
    record.id = n;
    total += JSON.parse(JSON.stringify(record)).id;
}
console.log(total);
"""
PERL = r'$seen{$_}++ for /(\w)\w* (\d+)/; $text = join "-", split; END { print scalar %seen }'
AWK = '{ sum[substr($1, 1, 3)] += $2; last = sprintf("%s:%d", toupper($1), $2) } END { print last }'
SUBSHELLS = "for n in {1..300}; do sum=$(echo $((sum + n))); done; echo $sum"


@dataclass(frozen=True)
class Program:
    work: str
    # Makes the input in a folder, and returns the command to run there.
    prepare: Callable[[Path], list[Argument]]
    # It computes for half a second or more. The others are short, or mostly start processes.
    is_long: bool = False
    # Under a tracer it takes so long that one run must do.
    runs_once: bool = False


def short_lines(folder: Path, count: int, keys: int) -> str:
    """Returns the name of a file whose lines are a word and a number."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(keys)]
    bits = keys.bit_length()
    lines = (f"{word} {chance.getrandbits(bits)}\n" for word in chance.choices(words, k=count))
    (folder / "lines").write_text("".join(lines))
    return "lines"


def on_lines(count: int, *command: str, keys: int = 50_000) -> Callable[[Path], list[Argument]]:
    return lambda folder: ["env", "LC_ALL=C.UTF-8", *command, short_lines(folder, count, keys)]


def on_tree(*command: str) -> Callable[[Path], list[Argument]]:
    """The command finds 2,000 small files under "tree"."""

    def prepare(folder: Path) -> list[Argument]:
        for number in range(2000):
            path = folder / "tree" / str(number // 50) / f"file-{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"line {number}\n" * 100)
        return list(command)

    return prepare


def git_log(folder: Path) -> list[Argument]:
    """The history has 200 commits, each of which changes three files in thirty."""
    chance = random.Random(1)
    files = {f"file-{n}": [f"line {line}\n" for line in range(200)] for n in range(30)}
    stream = ""
    for number in range(200):
        stream += f"commit refs/heads/main\ncommitter A <a@localhost> {number + 10**9} +0000\n"
        stream += f"data <<END\nChange {number}\nEND\n"
        for name in chance.sample(list(files), 3):
            files[name][chance.randrange(200)] = f"change {number}\n"
            stream += f"M 644 inline {name}\ndata <<END\n{''.join(files[name])}END\n"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)
    return ["git", "log", "--stat"]


def gcc(_: Path) -> list[Argument]:
    return ["gcc", "-O2", "-D_GNU_SOURCE", "-c", ROOT / "tests/programs/late_server.c"]


def configure(_: Path) -> list[Argument]:
    return [ROOT / "configure", "--quiet", "--disable-dependency-tracking"]


def make(folder: Path) -> list[Argument]:
    """Compiles four of xtrace's own files, whether or not they are up to date."""
    subprocess.run(list(map(str, configure(folder))), cwd=folder, check=True)
    sources = sorted(ROOT.glob("src/base/*.c"))[:4]
    objects = [source.relative_to(ROOT).with_suffix(".o") for source in sources]
    command: list[Argument] = ["make", "--always-make", "--assume-old=Makefile", *objects]
    subprocess.run([*map(str, command), "--silent", "V=1"], cwd=folder, check=True)
    return command


PROGRAMS = {
    "python": Program(
        "Python, a `json` and `re` loop", lambda _: ["/usr/bin/python3", "-c", PYTHON], is_long=True
    ),
    "node": Program("Node, a JSON loop", lambda _: ["node", "-e", NODE], is_long=True),
    "sort": Program(
        "`sort`, 600,000 short lines", on_lines(600_000, "sort", "--parallel=1"), is_long=True
    ),
    "perl": Program("Perl, patterns and a hash", on_lines(450_000, "perl", "-ne", PERL), True),
    "awk": Program("`mawk`, sums by key", on_lines(1_200_000, "mawk", AWK), is_long=True),
    "sed": Program(
        "`sed`, a substitution", on_lines(300_000, "sed", "-E", r"s/(\w+) (\w+)/\2 \1/"), True
    ),
    "xz": Program("`xz`, one thread", on_lines(80_000, "xz", "-cT1"), is_long=True),
    "gcc": Program("`gcc`, one small file", gcc),
    "git": Program("`git log --stat`, 200 commits", git_log),
    "bash": Program("`bash`, 300 subshells", lambda _: ["bash", "-c", SUBSHELLS]),
    "grep": Program("`grep -r`, 2,000 files", on_tree("grep", "-rc", "line 1.*7", "tree")),
    "tar": Program("`tar` and `gzip`, 2,000 files", on_tree("tar", "-czf", "tree.tgz", "tree")),
    "find": Program(
        "`find`, 2,000 files", on_tree("find", "tree", "-name", "*7.txt", "-size", "+1")
    ),
    "make": Program("`make`, four of xtrace's files", make, runs_once=True),
    "configure": Program("xtrace's `./configure`", configure, runs_once=True),
}

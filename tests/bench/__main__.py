"""Prints the table, in Markdown. Each rows_*.py file here adds its rows to it."""

import argparse
import importlib
import os
import re
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from harness.paths import ROOT
from harness.processes import clean_up_on_termination

from .measure import ROWS, Bench, Figure


def version_of(peer: Path) -> str:
    banner = subprocess.check_output([peer, "--version"], text=True)
    number = re.findall(r"\d+(?:\.\d+)+", banner)[0]
    return f"{peer.name} {number}" + " from conda-forge" * peer.is_relative_to(ROOT)


def describe_machine(bench: Bench) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    peers = map(version_of, [bench.strace, Path("ltrace"), Path("uftrace"), Path("valgrind")])
    return (
        f"{os.cpu_count()} cores of {processor}, Linux {os.uname().release}.\n"
        f"Peers: {'; '.join(peers)}. Median of {bench.runs}.\n"
    )


def table_line(name: str, figure: Figure) -> str:
    value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.2f}"
    target = figure.target + ("" if figure.is_met else ", missed")
    cells = name, figure.work, figure.ours, figure.theirs, value + figure.unit, target
    return f"| {' | '.join(cells)} |"


def print_row(name: str, runs: int) -> bool:
    """Returns false if it could not be measured. A missed target is a measurement."""
    with tempfile.TemporaryDirectory(prefix="xtrace-") as folder:
        bench = Bench(Path(folder), runs)
        try:
            for figure in ROWS[name](bench):
                print(table_line(name, figure), flush=True)
        except (AssertionError, OSError, subprocess.CalledProcessError) as failure:
            print(f"bench: {name} failed: {failure}", file=sys.stderr)
            return False
        finally:
            bench.processes.close()
    return True


def main() -> int:
    for module in sorted(Path(__file__).parent.glob("rows_*.py")):
        importlib.import_module(f".{module.stem}", __package__)
    parser = argparse.ArgumentParser("./dev bench", epilog=f"rows: {', '.join(ROWS)}")
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help="a name, its start, or a glob; default: all"
    )
    parser.add_argument("--runs", type=int, default=3, help="take the median of this many runs")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not any(fnmatch(name, pattern + "*") for name in ROWS):
            parser.error(f"there is no row {pattern}; there are {', '.join(ROWS)}")
    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")

    clean_up_on_termination()
    print(describe_machine(Bench(Path.cwd(), arguments.runs)))
    print("| Row | Work | xtrace | Beside | Result | Target |\n|---|---|---|---|---|---|")
    patterns = arguments.rows or [""]
    chosen = [name for name in ROWS if any(fnmatch(name, pattern + "*") for pattern in patterns)]
    measured = [print_row(name, arguments.runs) for name in chosen]
    return 0 if all(measured) else 1


sys.exit(main())

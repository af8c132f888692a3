"""Stock programs from their first instruction, with the default probes."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from harness.processes import Argument

from .floors import floor_of_tree
from .measure import ROWS, Bench, Figure, Job, duration, row, xtrace
from .rows_syscalls import strace
from .stock_programs import PROGRAMS, Program


@dataclass(frozen=True)
class View:
    option: str
    proof: str
    times_untraced: float  # the target for a long program
    times_strace: float  # and for any other


VIEWS = {
    "count": View("-c", r"(?s)(?=.*errors libcall)(?=.*errors syscall)", 1.3, 1),
    "tree": View("--tree", r"(?m)^ *[\d.]+% +[\d,]+ ", 4, 3),
}


def trace_program(program: Program, view: View, bench: Bench) -> Iterator[Figure]:
    command = program.prepare(bench.folder)
    output = bench.output_of(command)  # which also brings its files into memory
    ours = Job("xtrace", xtrace("-f", view.option, *command), proof=view.proof, output=output)
    untraced = Job("untraced", command, output=output)
    peer = Job("strace", strace(bench, "-f", "-c", *command), proof="execve", output=output)

    if program.runs_once:
        bench.runs = 1
    alone, theirs, mine = bench.times(untraced, peer, ours)
    beside = [f"untraced {duration(alone)}", f"strace {duration(theirs)}"]
    trace = (bench.folder / "trace").read_text(errors="replace")
    if view.option == "--tree" and (floor := floor_of_tree(bench, trace)):
        beside.append(f"floor {duration(alone + floor.seconds)} ({floor})")
    if program.is_long:
        ratio, unit, target = mine / alone, "× untraced", view.times_untraced
    else:
        ratio, unit, target = mine / theirs, "× strace", view.times_strace
    work = f"`-f {view.option}` on {program.work}"
    yield Figure(work, duration(mine), "; ".join(beside), ratio, unit, at_most=target)


for view_name, each_view in VIEWS.items():
    for name, each_program in PROGRAMS.items():
        ROWS[f"program-{name}-{view_name}"] = partial(trace_program, each_program, each_view)


@row
def processes(bench: Bench) -> Iterator[Figure]:
    program = PROGRAMS["make"]
    command = program.prepare(bench.folder)
    ours = Job("xtrace", xtrace("--processes", *command), proof="longest link")
    yield bench.slowdown(f"`--processes` on {program.work}", ours, Job("untraced", command), 1.05)
    forks: list[Argument] = ["sh", "-c", "i=0; while [ $i -lt 100000 ]; do (:); i=$((i+1)); done"]
    bench.runs = 1
    crowd = Job("xtrace", xtrace("--processes", *forks), proof="100,001 processes")
    yield bench.slowdown("`--processes` on 100,000 forks", crowd, Job("untraced", forks), 3)


# For each line of input, prints the longest gap between its timer's ticks since the last.
NODE_TIMER = """
let previous = performance.now(), longest = 0;
setInterval(() => {
    const now = performance.now();
    longest = Math.max(longest, now - previous);
    previous = now;
}, 2);
process.stdin.on('end', () => process.exit());
process.stdin.on('data', () => setTimeout(() => {
    console.log(`gap ${longest}`);
    longest = 0;
}, 10));
console.log('ready');
"""
LARGE_PROGRAM_VIEWS = {"-g uv_now": "uv_now", "--memory": "Allocated", "--locks": "(?i)lock"}


@row
def pauses_node(bench: Bench) -> Iterator[Figure]:
    node = bench.processes.start_ready("node", "-e", NODE_TIMER)

    def gaps() -> list[str]:
        return re.findall(r"gap (.*)\n", node.stdout)

    def longest_gap() -> float:
        known = len(gaps())
        node.send()
        return float(node.wait_for(lambda: gaps()[known:], "the longest gap")[0])

    def longest_gap_during(job: Job) -> float:
        longest_gap()
        bench.run(job)
        return longest_gap()

    for view, proof in LARGE_PROGRAM_VIEWS.items():
        visit = xtrace(*view.split(), "--duration", "1s", "-p", node.pid)
        jobs = Job("xtrace", visit, proof=proof), Job("untraced", ["sleep", "1"])
        turns = [[longest_gap_during(job) for job in jobs] for _ in range(bench.runs)]
        ours, untraced = (statistics.median(turn[job] for turn in turns) for job in (0, 1))
        work, beside = f"`{view} -p` on Node: longest pause", f"untraced {untraced:.1f} ms"
        yield Figure(work, f"{ours:.1f} ms", beside, ours - untraced, " ms more", at_most=20)

"""Whether the times of -c and --tree are the program's, on an idle machine and on a busy one."""

import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from harness.processes import Argument
from harness.programs import build
from harness.xtrace import Trace, Xtrace

from .measure import ROWS, Bench, Figure
from .perf_shares import Executable, sampled_places
from .stock_programs import AWK, PERL, PROGRAMS, Program, on_lines

TOP = 5
OVERSUBSCRIPTION = 3
# Shares this many points apart change places between two untraced runs.
TIE = 2

PHASES = {"functions": "functions", "tiny": "tiny calls", "library": "library calls"}

Times = Counter[str]


@dataclass
class Case:
    work: str
    arguments: list[Argument]
    truth: Callable[[], Times]
    read: Callable[[Trace], Times]


def add_up(trace: Trace, type: str, field: str, **fields: str) -> Times:
    times: Times = Counter()
    for row in trace.records(type, **fields):
        times[row["name"]] += row[field]
    return times


def self_times(trace: Trace) -> Times:
    """A syscall's time goes to the library call that made it."""
    rows = {row["id"]: row for row in trace.records("tree")}
    times: Times = Counter()
    for row in rows.values():
        owner = rows.get(row["parent"], row) if row["kind"] == "syscall" else row
        times[owner["name"]] += row["self_time_ns"]
    return times


summary_times = partial(add_up, type="summary", field="total_ns")
library_times = partial(summary_times, kind="libcall")


def self_timed_cases(functions: str, bench: Bench) -> Iterator[Case]:
    program = build("bench/timed_phases", "-fno-builtin", "-U_FORTIFY_SOURCE")

    def case(options: str, phases: str, read: Callable[[Trace], Times]) -> Case:
        lines = bench.output_of([program, phases]).decode().splitlines()
        truth = Counter({name: int(time) for name, time in map(str.split, lines)})

        def read_phases(trace: Trace) -> Times:
            return Counter({name: time for name, time in read(trace).items() if name in truth})

        work = f"`{options}` on five phases that time themselves, of {PHASES[phases]}"
        return Case(work, [*options.split(), program, phases], truth.copy, read_phases)

    yield case("--tree", functions, partial(add_up, type="tree", field="time_ns"))
    yield case("-c -g *", functions, summary_times)
    if functions != "tiny":
        yield case("-c", "library", library_times)


def stock_cases(program: Program, bench: Bench) -> Iterator[Case]:
    command = program.prepare(bench.folder)
    executable = Executable.of(command)

    def truth(kinds: set[str]) -> Times:
        times: Times = Counter()
        for (kind, function), samples in sampled_places(bench, command, executable).items():
            times[function] += samples * (kind in kinds)
        return times

    everywhere, in_libraries = partial(truth, {"function", "libcall"}), partial(truth, {"libcall"})
    yield Case(f"`--tree` on {program.work}", ["--tree", *command], everywhere, self_times)
    yield Case(f"`-c` on {program.work}", ["-c", *command], in_libraries, library_times)


def shares(times: Times) -> Counter[str]:
    return Counter({name: 100 * time / times.total() for name, time in times.items()})


def median_shares(runs: Sequence[Times]) -> Counter[str]:
    each = list(map(shares, runs))
    return Counter(
        {name: statistics.median(run[name] for run in each) for name in each[0] | each[-1]}
    )


def judge(bench: Bench, case: Case) -> Iterator[Figure]:
    """The two take turns, as a share changes by 10 points with what else is using the caches."""
    xtrace = Xtrace(bench.processes)
    turns = [(case.truth(), case.read(xtrace.json(*case.arguments))) for _ in range(bench.runs)]
    truth, shown = map(median_shares, zip(*turns))
    top = {name for side in (truth, shown) for name, _ in side.most_common(TOP)}

    worst = max(top, key=lambda name: abs(shown[name] - truth[name]))
    ours, theirs = f"`{worst}` {shown[worst]:.1f}%", f"untraced {truth[worst]:.1f}%"
    error = abs(shown[worst] - truth[worst])
    yield Figure(f"{case.work}: worst share", ours, theirs, error, " points", at_most=5)
    pairs = combinations(sorted(top, key=lambda name: -truth[name]), 2)
    swaps = sum(truth[a] - truth[b] > TIE and shown[a] < shown[b] for a, b in pairs)
    yield Figure(f"{case.work}: order", "", "", swaps, " pairs swapped", at_most=0)


def accuracy(
    cases: Callable[[Bench], Iterator[Case]], is_busy: bool, bench: Bench
) -> Iterator[Figure]:
    prepared = list(cases(bench))  # a program times itself while the machine is idle
    for _ in range(is_busy * (OVERSUBSCRIPTION * len(os.sched_getaffinity(0)) - 1)):
        bench.processes.start("sh", "-c", "while :; do :; done")
    for case in prepared:
        yield from judge(bench, case)


CASES: dict[str, Callable[[Bench], Iterator[Case]]] = {
    "phases": partial(self_timed_cases, "functions"),
    "tiny": partial(self_timed_cases, "tiny"),
}
STOCK = {name: PROGRAMS[name] for name in ("sort", "sed", "awk", "perl")}
# With so few keys the tables stay in the processor's own cache, however slow the run.
STOCK["cached-awk"] = Program("`mawk`, 200 keys", on_lines(2_400_000, "mawk", AWK, keys=200))
STOCK["cached-perl"] = Program("Perl, 200 keys", on_lines(900_000, "perl", "-ne", PERL, keys=200))
CASES |= {name: partial(stock_cases, program) for name, program in STOCK.items()}
for load in "idle", "busy":
    for case_name, each_cases in CASES.items():
        ROWS[f"accuracy-{load}-{case_name}"] = partial(accuracy, each_cases, load == "busy")

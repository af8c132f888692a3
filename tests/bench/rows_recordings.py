"""--record and --replay."""

from collections.abc import Iterator
from pathlib import Path

from harness.paths import XTRACE
from harness.processes import Argument
from harness.workloads import dd

from .measure import Bench, Figure, Job, duration, row, xtrace

CALLS = 4_000_000
SYSCALLS = "-e", "trace=all"


def recording(*arguments: Argument) -> list[Argument]:
    return [XTRACE, "--record", "recording", *arguments]


def recorder(*arguments: Argument, units: int = 1) -> Job:
    return Job("xtrace", recording(*arguments), units, writes=("recording",))


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))


@row
def record_cost(bench: Bench) -> Iterator[Figure]:
    counting = Job("`-c`", xtrace("-c", *SYSCALLS, *dd(CALLS)), CALLS)
    variants: dict[str, list[str]] = {"`--record -c`": ["-c"], "`--record`, with arguments,": []}
    for work, options in variants.items():
        ours = recorder(*options, *SYSCALLS, *dd(CALLS), units=CALLS)
        yield bench.slowdown(f"{work} on `dd`, per syscall", ours, counting, 1.15)
    size = size_of(bench.folder / "recording") / CALLS
    yield Figure("Its file, per call", f"{size:.1f} bytes", "", size, " bytes", at_most=8)

    replay = Job("xtrace", xtrace("--replay", "recording", "-c"), CALLS, r" 2,?000,?\d+ +read")
    [seconds] = bench.times(replay)
    rate = 1e-6 / seconds
    yield Figure("`--replay -c`, per call", duration(seconds), "", rate, " M/s", at_least=10)


@row
def record_library_calls(bench: Bench) -> Iterator[Figure]:
    """Nearly every call has new arguments."""
    sort: list[Argument] = [
        "-l",
        "*",
        "sort",
        "--parallel=1",
        *sorted(Path("/usr/include/linux").glob("*.h")),
    ]
    counting = Job("`-c`", xtrace("-c", *sort))
    floor = Job("the floor", xtrace("--slower=1h", *sort))
    work = "on the library calls of `sort`"
    yield bench.slowdown(f"`--record -c` {work}", recorder("-c", *sort), counting, 1.15)
    yield bench.slowdown(f"`--record`, with arguments, {work}", recorder(*sort), counting, 1.15)
    yield bench.slowdown("Its floor: the same arguments, copied and dropped", floor, counting, 1.15)


@row
def record_memory(bench: Bench) -> Iterator[Figure]:
    sizes = CALLS // 4, 10 * CALLS // 4
    yield bench.growth("`--record`", *(recording(*dd(calls)) for calls in sizes))
    for calls in sizes:
        bench.run(Job("xtrace", [XTRACE, "--record", f"of-{calls}", *dd(calls)]))
    yield bench.growth("`--replay`", *(xtrace("--replay", f"of-{calls}", "-c") for calls in sizes))


@row
def record_peers(bench: Bench) -> Iterator[Figure]:
    """Each peer beside the recording that holds what it does."""
    find: list[Argument] = ["find", "/usr/include", "/usr/share/doc", "-size", "+1"]
    sort: list[Argument] = [
        "sort",
        "/usr/include/elf.h",
        *sorted(Path("/usr/include/linux").glob("*.h")),
    ]
    python: list[Argument] = ["/usr/bin/python3", "-c", "sum(n * n for n in range(20_000_000))"]
    comparisons: list[tuple[str, list[Argument], str, list[Argument], list[Argument]]] = [
        (
            "syscalls of `find`",
            [*SYSCALLS],
            "`strace -o`",
            [bench.strace, "-ttT", "-o", "peer"],
            find,
        ),
        (
            "library calls of `sort`",
            ["-l", "*"],
            "`uftrace record`",
            ["uftrace", "record", "--force", "-a", "-d", "peer"],
            sort,
        ),
        (
            "samples of Python",
            ["--profile", "-o", "trace"],
            "`perf record`",
            ["perf", "record", "-F99", "--call-graph=dwarf", "-o", "peer"],
            python,
        ),
    ]
    for work, options, name, peer, program in comparisons:
        ours, theirs = recorder(*options, *program), Job(name, [*peer, *program], writes=("peer",))
        yield bench.speedup(f"Recording the {work}", ours, theirs, 1)
        mine, other = size_of(bench.folder / "recording"), size_of(bench.folder / "peer")
        sizes = f"{mine / 1e3:,.0f} kB", f"{name} {other / 1e3:,.0f} kB"
        yield Figure("The size of that", *sizes, other / mine, "×", at_least=1)

"""What tracing every function must cost on this machine, however little xtrace itself did."""

import os
import re
import statistics
from dataclasses import dataclass

from harness.programs import build

from .measure import Bench, duration

TREE_LINE = re.compile(r"(?m)^ *[\d.]+% +([\d,]+) +\S+ \S+ +\S+ \S+ +(?:\(depth \d+\) )?(.*)$")


@dataclass(frozen=True)
class Floor:
    calls: int
    functions: int
    # In seconds.
    each_call: float
    first_call: float

    @property
    def seconds(self) -> float:
        return self.calls * self.each_call + self.functions * self.first_call

    def __str__(self) -> str:
        return (
            f"{self.calls:,} calls at {duration(self.each_call)}, "
            f"{self.functions:,} functions at {duration(self.first_call)}"
        )


def floor_of_tree(bench: Bench, tree: str) -> Floor | None:
    """For the calls in a report of --tree. Only x86-64 has the program that measures it."""
    if os.uname().machine != "x86_64":
        return None
    runs = [bench.output_of([build("bench/least_tracer")]).split() for _ in range(bench.runs)]
    each_call, first_call = (statistics.median(map(float, costs)) / 1e9 for costs in zip(*runs))
    lines = [line for line in TREE_LINE.findall(tree) if not line[1].endswith("[syscall]")]
    calls = sum(int(count.replace(",", "")) for count, _ in lines)
    functions = {name for _, name in lines if not name.endswith("[library]")}
    return Floor(calls, len(functions), each_call, first_call)

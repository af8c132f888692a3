"""Where an untraced program spends its time, by perf's samples and under xtrace's names."""

import re
import shutil
import subprocess
from bisect import bisect_right
from collections import Counter
from pathlib import Path

from harness.processes import Argument

from .measure import Bench, Job


def output_of(*command: Argument) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)


class Executable:
    """It must be position-independent, so that perf's file offsets are its addresses."""

    def __init__(self, path: Path) -> None:
        self.path = path
        frames = output_of("readelf", "--debug-dump=frames,no-follow-links", path)
        self.starts = sorted(int(start, 16) for start in re.findall(r" FDE .* pc=(\w+)\.", frames))
        symbols = re.findall(r"(\w+) [Tt] ([^@\s]+)", output_of("nm", "--dynamic", path))
        self.names = {int(address, 16): name for address, name in symbols}
        code = output_of("objdump", "--disassemble", "--no-show-raw-insn", path)
        jumps = re.findall(r"(\w+):\tjmp .*<(\w+)@(?:plt|GLIBC)", code)
        tail_calls = {self.function_at(int(at, 16)): name for at, name in jumps}
        self.imports_by_return = {
            int(after, 16): tail_calls.get(self.function_at(int(callee, 16)))
            for callee, after in re.findall(r"\tcall +(\w+) <.*\n *(\w+):", code)
        }
        calls = re.findall(r"\tcall .*<(\w+)@(?:plt|GLIBC).*\n *(\w+):", code)
        self.imports_by_return |= {int(after, 16): name for name, after in calls}
        through_pointers = re.findall(r"\tcall +\*[^<\n]*\n *(\w+):", code)
        self.untraced_returns = {int(after, 16) for after in through_pointers}
        stubs = [int(address, 16) for address in re.findall(r"(?m)^(\w+) <\w+@plt>:", code)]
        self.stubs = range(min(stubs), max(stubs) + 8)

    @staticmethod
    def of(command: list[Argument]) -> "Executable":
        """The command starts with `env` and a variable."""
        return Executable(Path(str(shutil.which(str(command[2])))).resolve())

    def function_at(self, address: int) -> str:
        start = self.starts[bisect_right(self.starts, address) - 1]
        return self.names.get(start, f"{self.path.name}+{start:#x}")

    def place(self, stack: str) -> tuple[str, str] | None:
        """The function of its own, or else the library call, that a sample fell in. As for xtrace,
        a call through a pointer is no library call."""
        called = None
        for digits, symbol, file in re.findall(r"(?m)^\s+(\w+) (.*) \((.*)\)$", stack):
            address = int(digits, 16)
            if file != str(self.path) or address in self.stubs:
                called = symbol
            elif called is None or address + 1 in self.untraced_returns:
                return "function", self.function_at(address)
            else:
                # perf gives the last byte of the call.
                return "libcall", self.imports_by_return.get(address + 1) or called
        return None


def sampled_places(
    bench: Bench, command: list[Argument], executable: Executable
) -> Counter[tuple[str, str]]:
    """`env` comes before perf, whose unwinder may lose its way at an exec."""
    setting, program = command[:2], command[2:]
    data = bench.folder / "perf.data"
    record = "perf record --quiet --no-buildid -e cpu-clock -F 3000"
    stacks = "--user-callchains --call-graph dwarf,4096"
    recording = [*setting, *record.split(), *stacks.split(), "-o", data, *program]
    bench.run(Job("perf", recording))
    script = output_of("perf", "script", "-i", data, "--no-inline", "-F", "comm,ip,sym,dso")
    places = list(map(executable.place, script.split("\n\n")))
    assert places.count(None) < len(places) / 20, "perf could not unwind its samples"
    return Counter(place for place in places if place)

"""Compares the text of strace and of the link for generated calls."""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from random import Random

from .descriptions import Descriptions
from .generator import Generator
from .known import breaks_elsewhere, is_known
from .memory import FAILURE, Call
from .netlink import NETLINK_GENERATORS
from .runner import IN_HALVES, Runner
from .sockets import SOCKET_GENERATORS

# They end the player or read its stack.
UNPLAYABLE = {"exit", "exit_group", "rt_sigreturn", "sigreturn", "restart_syscall"}
UNPLAYABLE |= {"uprobe", "uretprobe"}  # seccomp lets these through

# What is generated beside the syscalls, under names of its own.
SPECIAL = NETLINK_GENERATORS | SOCKET_GENERATORS

# Options, and the result to give; None is a failure.
VARIANTS: list[tuple[str, int | None]] = [
    ("", None),
    ("", 0),
    ("-v", 3),
    ("-X raw", 1),
    ("-X verbose -v", 2),
    ("-s2 -y", 4),
    ("-X verbose", None),
    ("-X raw -v", 0),
    ("-s0", 40),
    ("-yy -xx -s300", 300),
    ("-e verbose=none", 1),
    ("-N", 1),
    ("-e raw=all", 5),
    ("-e read=all -e write=all", 20),
    ("-Y", 2),
    (IN_HALVES, 1),
]


@dataclass
class Difference:
    call: Call
    options: str
    expected: str
    actual: str

    def parts(self) -> tuple[str, str, str]:
        """What the lines start with, and then what differs in each."""
        start = re.sub(r"\w*$", "", commonprefix([self.expected, self.actual]))
        expected, actual = self.expected[len(start) :], self.actual[len(start) :]
        end = len(re.sub(r"\w*$", "", commonprefix([expected[::-1], actual[::-1]])))
        return start, expected[: len(expected) - end], actual[: len(actual) - end]

    def kind(self) -> str:
        """The same for differences that probably have one cause."""
        start, *rests = self.parts()
        member = re.findall(r"(?<=nla_type=)\w+|\w+(?==)", start[-200:])[-1:]
        shapes = [re.sub(r'"(\\.|[^"\\])*"|-?\b\d\w*', "0", rest)[:12] for rest in rests]
        return f"{self.call.topic} {member} {shapes}"

    def show(self, width: int) -> str:
        start, expected, actual = self.parts()
        ends = [
            line[len(start) :][: min(len(part) + 12, width)]
            for line, part in ((self.expected, expected), (self.actual, actual))
        ]
        if len(start) > width + 30:
            start = f"{start[:30]}…{start[-width:]}"
        return f"[{self.options}] {start}\n   strace: {ends[0]}\n   xtrace: {ends[1]}"


def make_calls(
    described: Descriptions, names: Sequence[str], count: int, seed: str, result: int
) -> list[Call]:
    calls = []
    for name in names:
        random = Random(f"{seed} {name}")
        kind = SPECIAL.get(name, Generator)
        calls += [kind(described, random, name, result).make() for _ in range(count)]
    # A program that asks to be traced by its parent is let go, and its later calls go unseen.
    return [call for call in calls if call.name != "ptrace" or call.arguments[0] % 2**32]


def compare(
    runner: Runner, described: Descriptions, calls: list[Call], options: str, result: int | None
) -> Iterator[Difference]:
    usual = FAILURE if result is None else result
    encoded = [call.encode(described.numbers[call.name], usual) for call in calls]
    reference = runner.reference(options, encoded)
    lines = runner.own(options, encoded)
    for call, expected, actual in zip(calls, reference, lines, strict=True):
        is_listed = is_known(expected, actual) or (
            options == IN_HALVES and breaks_elsewhere(expected + actual)
        )
        if expected and expected != actual and not is_listed:
            yield Difference(call, f"{options} = {usual}".strip(), expected, actual)


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", default="", help="a regular expression that strace's line must match")
    add("--most", type=int, default=3, help="kinds of difference to show for each name")
    add("--width", type=int, default=120, help="of the text around a difference")
    add("--memory", action="store_true", help="show each call's arguments and memory too")


def report(found: list[Difference], total: int, options: argparse.Namespace) -> int:
    """Prints the shortest example of each kind, and returns the exit status."""
    found = [each for each in found if re.search(options.only, each.expected)]
    kinds: dict[str, list[Difference]] = {}
    for each in sorted(found, key=lambda each: len(each.expected)):
        kinds.setdefault(each.kind(), []).append(each)
    shown: Counter[str] = Counter()
    for alike in sorted(kinds.values(), key=lambda alike: (alike[0].call.topic, -len(alike))):
        call = alike[0].call
        shown[call.topic] += 1
        if shown[call.topic] > options.most:
            continue
        print(f"{len(alike)}x {alike[0].show(options.width)}")
        if options.memory:
            print("  ", *map(hex, call.arguments))
            for when, pieces in ("", call.pieces), ("then ", call.written):
                for address, data in pieces:
                    print(f"   {when}{address:#x}: {data[:256].hex(' ', -4)}")
    print(f"{len(found)} of {total} calls differ, in {len(shown)} syscalls and commands")
    return bool(found)

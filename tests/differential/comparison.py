"""Compares the text of strace and of the link for generated calls."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from random import Random

from .descriptions import Descriptions
from .generator import Generator
from .known import is_known
from .memory import Call
from .netlink import NETLINK_GENERATORS
from .runner import Runner, TracerFailed
from .sockets import SOCKET_GENERATORS

# They end the player or read its stack, or else strace does not know them.
UNPLAYABLE = {"exit", "exit_group", "rt_sigreturn", "sigreturn", "restart_syscall", "uprobe"}

# What is generated beside the syscalls, under names of its own.
SPECIAL = NETLINK_GENERATORS | SOCKET_GENERATORS

# Options, and the result to inject; None is a failure.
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
        shapes = [re.sub(r'"(\\.|[^"])*"|-?\b\d\w*', "0", rest)[:12] for rest in rests]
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
    outcome = "error=EINVAL" if result is None else f"retval={result}"
    while True:
        runner.load(described, calls)
        try:
            reference = runner.trace(runner.strace, options, outcome)
            break
        except TracerFailed as failure:
            # It gives up on a few calls, such as some signal sets under -X.
            if failure.args[-1] < 0:
                raise
            del calls[failure.args[-1]]
    lines = runner.trace(runner.link, options, outcome)
    for call, expected, actual in zip(calls, reference, lines, strict=True):
        if expected != actual and not is_known(expected, actual):
            yield Difference(call, f"{options} {outcome}".strip(), expected, actual)

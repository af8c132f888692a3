"""Explores every syscall and command, and keeps the calls that were tried, with strace's lines."""

import pickle
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from harness.paths import BUILD

from ..memory import SLOT_SIZE
from ..runner import Runner
from . import headers
from .explorer import OPTIONS, Explorer, Steps
from .probe import ARGUMENTS, USUAL_ROOM, Place, Pointer, Probe, Values

FOLDER = BUILD / "blind"
SIDE_BY_SIDE = 400
UNDECODED = re.compile(r'argp="\\x00|MIXER_|EVIOC.ABS\((?!ABS_X)|argp=0x100\w+\) = 0$')
SMALL = [*range(130), *(2**bit for bit in range(8, 33)), -1]

# The argument that has each one's command, and the prefixes of their names.
COMMANDS = {
    "arch_prctl": (0, "ARCH_"),
    "bpf": (0,),
    "fcntl": (1, "F_"),
    "fsconfig": (1,),
    "futex": (1, "FUTEX_"),
    "io_uring_register": (1,),
    "ioctl": (1,),
    "kcmp": (2,),
    "keyctl": (0,),
    "landlock_add_rule": (1,),
    "msgctl": (1,),
    "prctl": (0, "PR_"),
    "ptrace": (0, "PTRACE_"),
    "quotactl": (0,),
    "quotactl_fd": (1,),
    "seccomp": (0,),
    "semctl": (2,),
    "shmctl": (1,),
    "syslog": (0,),
}


class Tried(NamedTuple):
    topic: str
    call: bytes
    line: str
    is_notable: bool  # worth playing under other options too


def room_for_request(request: int) -> int:
    return min((request >> 16 & 0x3FFF) + USUAL_ROOM, SLOT_SIZE)


def commands_to_try(name: str) -> Iterable[int]:
    if name == "ioctl":
        known = headers.requests()
        near = {each ^ change for each in known for change in (1 << 16, 1 << 19, 3 << 30)}
        return sorted(known | near | {*range(1 << 16)})
    named = {each for prefix in COMMANDS[name][1:] for each in headers.values_named(prefix)}
    if name.startswith("quotactl"):
        named = {base + step << 8 for base in (0x800000, 0x5800) for step in range(12)}
        named |= {step << 16 for step in range(20)}
    # A program that asks to be traced by its parent is let go, and its later calls go unseen.
    values = {*SMALL, *named, *(each + 1 for each in named)}
    return sorted(each for each in values if name != "ptrace" or each % 2**32)


class Start(NamedTuple):
    topic: str
    fixed: list[Place]
    seeds: list[Probe]


def try_commands(runner: Runner, name: str, number: int, starts: list[Start]) -> Iterator[Tried]:
    """Tries every command once. Those that strace decodes are added to `starts`."""
    place = ARGUMENTS[COMMANDS[name][0]]
    is_ioctl = name == "ioctl"
    fixed = [each for each in ARGUMENTS if each != ARGUMENTS[2]] if is_ioctl else [place]
    pointers: Values = {each: Pointer(each.offset) for each in ARGUMENTS if each not in fixed}
    nulls = [
        Probe(number, {place: each}, {2: room_for_request(each)} if is_ioctl else {})
        for each in commands_to_try(name)
    ]
    calls = [probe.having(pointers).encode() for probe in nulls]
    unnamed = 0
    for null, call, line in zip(nulls, calls, runner.reference(OPTIONS, calls)):
        label = re.findall(r"\w+=(?:QCMD\()?([^,)]*)", line)[place.offset]
        has_name = not re.search(r"\?\?\?|^_IOC\(", label)
        unnamed += not has_name
        topic = f"{name} {label if has_name else '?'}"
        yield Tried(topic, call, line, has_name or not is_ioctl or unnamed % 50 == 0)
        if is_ioctl and UNDECODED.search(line) and not label.startswith("DM_"):
            if has_name:
                yield Tried(topic, null.encode(), "", True)
        elif (has_name or unnamed == 1) and all(each.topic != topic for each in starts):
            starts.append(Start(topic, fixed, [null.having(pointers), null]))


def run_explorers(runner: Runner, starts: list[Start]) -> Iterator[list[Tried]]:
    swept_tables: set[frozenset[str]] = set()
    active: list[tuple[Explorer, Steps[None], list[Probe]]] = []
    while active or starts:
        while starts and len(active) < SIDE_BY_SIDE:
            topic, fixed, seeds = starts.pop()
            explorer = Explorer(topic, fixed, swept_tables)
            steps = explorer.explore(seeds)
            active.append((explorer, steps, next(steps)))
        calls = [probe.encode() for *_, probes in active for probe in probes]
        played = zip(calls, runner.reference(OPTIONS, calls))
        stepping, active = active, []
        for explorer, steps, probes in stepping:
            tried = [Tried(explorer.topic, *next(played), explorer.are_notable) for _ in probes]
            yield tried
            with suppress(StopIteration):
                active.append((explorer, steps, steps.send([each.line for each in tried])))


def explore(runner: Runner, numbers: dict[str, int]) -> None:
    """Writes a file for each of these syscalls."""
    FOLDER.mkdir(exist_ok=True)
    starts: list[Start] = []
    pointers: Values = {each: Pointer(each.offset) for each in ARGUMENTS}
    for name, number in numbers.items():
        (FOLDER / name).write_bytes(b"")
        if name in COMMANDS:
            keep(list(try_commands(runner, name, number, starts)))
        else:
            starts.append(Start(name, [], [Probe(number, {}), Probe(number, pointers)]))
    for tried in run_explorers(runner, starts):
        keep(tried)


def keep(tried: list[Tried]) -> None:
    with (FOLDER / tried[0].topic.split()[0]).open("ab") as file:
        pickle.dump([tuple(each) for each in tried], file)


def kept(name: str) -> Iterator[Tried]:
    with (FOLDER / name).open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield from map(Tried._make, pickle.load(file))

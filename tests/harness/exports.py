"""Readers for the formats in which xtrace writes call paths. They share no code with it."""

import re
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .paths import Unavailable
from .xtrace import Record

Message = dict[int, list[Any]]


def tool(*command: str | Path) -> str:
    if not shutil.which(command[0]):
        raise Unavailable(f"{command[0]} is not installed")
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return result.stdout


def folded(text: str) -> Counter[str]:
    stacks: Counter[str] = Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[stack] += int(count)
    return stacks


def by_path(records: list[Record]) -> dict[str, Record]:
    """The JSON records of one report, by "outer;inner"."""
    paths = {0: ""}
    for record in records:
        paths[record["id"]] = f"{paths[record['parent']]};{record['name']}".lstrip(";")
    return {paths[record["id"]]: record for record in records}


def callgrind_calls(text: str) -> Counter[tuple[str, str]]:
    """How often each caller called each callee."""
    names: dict[str, str] = {}
    latest: dict[str, str] = {}
    calls: Counter[tuple[str, str]] = Counter()
    for line in text.splitlines():
        if match := re.match(r"(c?fn)=\((\d+)\) ?(.*)", line):
            latest[match[1]] = names.setdefault(match[2], match[3])
        elif match := re.match(r"calls=(\d+)", line):
            calls[latest["fn"], latest["cfn"]] += int(match[1])
    return calls


def _varints(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def protobuf(data: bytes) -> Message:
    """Values by field number."""
    message: Message = defaultdict(list)
    stream = iter(data)
    numbers = _varints(stream)
    for key in numbers:
        value = next(numbers)
        assert key & 7 in (0, 2)
        message[key >> 3].append(bytes([next(stream) for _ in range(value)]) if key & 7 else value)
    return message


@dataclass
class Slice:
    thread: tuple[int, int, str]  # pid, tid and name
    path: str
    name: str
    depth: int
    category: str
    start: int
    end: int = 0


def perfetto_slices(data: bytes) -> list[Slice]:
    """Checks that slices nest, that time never goes back, and that names precede their use."""
    threads: dict[int, tuple[int, int, str]] = {}
    interned: dict[tuple[int, int], str] = {}
    stacks: dict[int, list[Slice]] = defaultdict(list)
    clocks: Counter[int] = Counter()
    slices = []
    for packet in map(protobuf, protobuf(data)[1]):
        for track in map(protobuf, packet[60]):
            for name in track[2]:
                threads[track[1][0]] = 0, 0, name.decode()
            for thread in map(protobuf, track[4]):
                threads[track[1][0]] = thread[1][0], thread[2][0], thread[5][0].decode()
        for table in map(protobuf, packet[12]):
            for field, entries in table.items():
                interned |= {(field, e[1][0]): e[2][0].decode() for e in map(protobuf, entries)}
        for event in map(protobuf, packet[11]):
            (uuid,), (kind,), (time,) = event[11], event[9], packet[8]
            assert time >= clocks[uuid]
            clocks[uuid] = time
            stack = stacks[uuid]
            if kind == 1:
                name = event[23][0].decode() if event[23] else interned[2, event[10][0]]
                category = event[22][0].decode() if event[22] else interned[1, event[3][0]]
                path = (stack[-1].path + ";" if stack else "") + name
                slices.append(Slice(threads[uuid], path, name, len(stack), category, time))
                stack.append(slices[-1])
            elif kind == 2:
                stack.pop().end = time
    assert not any(stacks.values())
    return slices

"""Finds the members of a call, and their constants, by changing one number at a time.

A change that brings a new member or form into strace's line is explored in its turn. Each step is a
generator, which yields probes and is sent their lines, so that one run serves many explorers.
"""

import errno
import re
from collections.abc import Generator, Iterable
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import TypeVar

from ..memory import SLOT_COUNT
from . import headers
from .probe import ARGUMENTS, REGISTERS, RESULT, Place, Pointer, Probe, Values

OPTIONS = "-v -N"  # every member is shown, and has a name

T = TypeVar("T")
Steps = Generator[list[Probe], list[str], T]

GARBAGE = 0xDEADBEEFBADCCDED
BOUNDARIES = [-1, 2, 3, 4, 5, -100, 64, 128, 4096, 2**31 - 1, 2**31, 2**32 + 1]
ERRORS = [errno.EINVAL, errno.E2BIG, errno.EOVERFLOW, errno.ENOMEM, errno.EIO]
ERRORS += [errno.ERANGE, errno.ENOSPC, errno.EFAULT, errno.EAGAIN, errno.ENOENT]
CHUNK = 64
MOST_FORMS = 30
MIXTURES = 16

ADDRESS = re.compile(r"0x100[0-9a-f]{5}\b")
LABEL = re.compile(r"([\w.]+|\) )=")
SYMBOL = re.compile(r"(?<![\w\\])_*[A-Z?][A-Z\d_?]\w*[?\w]*")
STRING = re.compile(r'"(\\.|[^"\\])*"')
DETAIL = re.compile(r'"(\\.|[^"\\])*"|\'.*\'|/\* [-\d].*?\*/|-?\b\d\w*|NULL|[, }]')


@lru_cache(64)
def members(line: str) -> list[tuple[str, str]]:
    parts = LABEL.split(line[:3000])
    return list(zip(parts[1::2], parts[2::2]))


def symbols(text: str) -> set[str]:
    return set(SYMBOL.findall(text)) - {"NULL"}


@lru_cache(10000)
def form(text: str) -> str:
    return "text" if text.startswith('"') else DETAIL.sub("", text)[:24]


def forms(shown: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    return {(label, form(text)) for label, text in shown}


@lru_cache(64)
def member_set(line: str) -> set[tuple[str, str]]:
    return set(members(line))


def changes(before: str, after: str) -> list[tuple[str, str]]:
    earlier = member_set(before)
    return [each for each in members(after) if each not in earlier] if before != after else []


class Explorer:
    """For one syscall, or one command of it. It leaves the `fixed` places as they are."""

    def __init__(self, topic: str, fixed: list[Place], swept_tables: set[frozenset[str]]):
        self.topic, self.fixed, self.swept_tables = topic, fixed, swept_tables
        self.random = Random(topic)
        self.forms: set[tuple[str, str]] = set()
        self.swept: set[object] = set()
        self.waiting: list[tuple[Probe, str]] = []
        self.labels: dict[Place, str] = {}
        self.visited: set[tuple[str, str]] = set()
        self.are_notable = True
        self.variations: list[Values] = []

    def is_new(self, task: object) -> bool:
        is_new = task not in self.swept
        self.swept.add(task)
        return is_new

    def play(self, probes: list[Probe], are_notable: bool = True) -> Steps[list[str]]:
        self.are_notable = are_notable
        return (yield probes) if probes else []

    def vary(
        self, probe: Probe, line: str, variations: list[Values], are_notable: bool = True
    ) -> Steps[list[str]]:
        probes = [probe.having(each) for each in variations]
        lines = yield from self.play(probes, are_notable)
        for values, varied, new in sorted(zip(variations, probes, lines), key=lambda e: -len(e[2])):
            changed = changes(line, new)
            if not changed or ") = -1 " in new:
                continue
            if are_notable:
                self.variations.append(values)
            # Of the member that was changed, only how it opens counts.
            label, text = changed[0]
            found = forms([(label, re.split(r"[^\[{]", text)[0]), *changed[1:]])
            if not found <= self.forms:
                self.forms |= found
                self.waiting.append((varied, new))
        return lines

    def extent(self, probe: Probe, line: str, slot: int) -> Steps[int]:
        """How much of a slot must be readable for the same line."""
        low, high = 0, probe.room(slot)
        rooms = [0, *(4**power for power in range(1, 7) if 4**power < high)]
        while rooms:
            lines = yield from self.play([probe.cut(slot, room) for room in rooms])
            for room, new in zip(rooms, lines):
                if ADDRESS.sub("", new) == ADDRESS.sub("", line):
                    high = room
                    break
                low = room
            if not self.is_new((slot, low, high)):
                break
            rooms = list(range(low + 1, high, max((high - low) // 4, 1)))
        return high

    def words(self, probe: Probe, line: str) -> Steps[list[Place]]:
        """The words of memory in each chunk that has an effect."""
        chunks = []
        for slot in probe.slots():
            extent = yield from self.extent(probe, line, slot)
            extent = extent if extent > 1 else CHUNK
            chunks += [Place(slot, at, min(CHUNK, extent - at)) for at in range(0, extent, CHUNK)]
        noise = int.from_bytes(self.random.randbytes(CHUNK), "little")
        lines = yield from self.vary(probe, line, [{chunk: noise} for chunk in chunks])
        effective = {}
        for chunk, new in zip(chunks, lines):
            labels = tuple(label for label, _ in changes(line, new))
            if labels:
                effective.setdefault((chunk.slot, labels), chunk)
        return [
            Place(slot, offset + at, 4)
            for slot, offset, size in effective.values()
            for at in range(0, size, 4)
        ]

    def sweep_constants(self, probe: Probe, line: str, place: Place, seen: str) -> Steps[None]:
        def named(values: Iterable[int], are_notable: bool = False) -> Steps[set[str]]:
            variations: list[Values] = [{place: value} for value in values]
            lines = yield from self.vary(probe, line, variations, are_notable)
            return symbols(" ".join(text for new in lines for _, text in changes(line, new)[:1]))

        names = yield from named([*range(6, 20), *(2**bit for bit in range(5, 8 * place.size))])
        names |= symbols(seen)
        if frozenset(names) in self.swept_tables:
            return
        self.swept_tables.add(frozenset(names))
        found: set[str] = set()
        for start in range(20, 2000, 48):
            more = yield from named(range(start, start + 48))
            if more <= found | names | symbols(line):
                break
            found |= more
        prefixes = {re.sub(r"(?<=_)[^_]*$|\?.*", "", name) for name in names}
        values = {each for prefix in prefixes if prefix for each in headers.values_named(prefix)}
        values = {each + step for each in values for step in (0, 1) if not 0 <= each < start}
        yield from named(sorted(values)[:2500])

    def sweep(self, probe: Probe, line: str, place: Place, seen: str) -> Steps[None]:
        lines = yield from self.vary(probe, line, [{place: value} for value in BOUNDARIES])
        succeeded = [each for each in lines if ") = -1 " not in each]
        seen += " ".join(text for new in succeeded for _, text in changes(line, new)[:1])
        if symbols(STRING.sub("", seen)):
            yield from self.sweep_constants(probe, line, place, seen)
        elif len({len(members(new)) for new in succeeded}) > 1:  # it may be a size, or hide flags
            sizes = [*range(6, 180), *(2**bit for bit in range(8, 32))]
            yield from self.vary(probe, line, [{place: size} for size in sizes], False)

    def examine(self, probe: Probe, line: str, places: list[Place]) -> Steps[None]:
        variations: list[Values] = [{place: each} for place in places for each in (GARBAGE, 1)]
        lines = yield from self.vary(probe, line, variations)
        pointers: Values = {}
        for place, garbled, one in zip(places, lines[::2], lines[1::2]):
            changed = changes(line, garbled) or changes(line, one)
            if not changed:
                continue
            label, text = changed[0]
            self.labels[place] = label
            if f"{label}=NULL" in line:
                if place.slot == REGISTERS:
                    pointers[place] = Pointer(place.offset)
                elif place.offset % 8 == 0 and place.size == 4:
                    free = max([5, *probe.slots()]) + 1 + len(pointers)
                    pointers[place._replace(size=8)] = Pointer(min(free, SLOT_COUNT - 1))
            context = (
                label,
                place.size,
                place.offset % 8,
                *(each for each in symbols(text) if "?" in each),
            )
            if not self.is_new(context):
                continue
            yield from self.sweep(probe, line, place, text)
            if place.size == 4 and (len(changed) > 1 or changes(line, one)[:1] == []):
                parts = [(0, 1), (1, 1), (2, 1), (3, 1), (0, 2), (2, 2)]
                inside = [Place(place.slot, place.offset + at, size) for at, size in parts]
                yield from self.examine(probe, line, inside)
        if pointers and self.is_new(frozenset(pointers)):
            (new,) = yield from self.play([probe.having(pointers)])
            self.waiting.insert(0, (probe.having(pointers), new))

    def mixture(self, probe: Probe) -> Probe:
        """Several changes at once. The call may make some itself, and may fail."""
        for values in self.random.choices(self.variations, k=self.random.randrange(1, 9)):
            if self.random.random() < 0.3 and all(place.slot != REGISTERS for place in values):
                probe = replace(probe, written=probe.written | values)
            else:
                probe = probe.having(values)
        return probe.having({RESULT: -errno.EINVAL} if self.random.random() < 0.2 else {})

    def visit(self, probe: Probe, line: str) -> Steps[None]:
        self.forms |= forms(members(line))
        self.variations = []
        registers = [each for each in (*ARGUMENTS, RESULT) if each not in self.fixed]
        registers = [each for each in registers if not isinstance(probe.values.get(each), Pointer)]
        words = yield from self.words(probe, line)
        # A member that looks as it did in another form is left alone, unless pointers are new.
        shown = forms(members(line))
        if self.is_new(("slots", *probe.slots())):
            self.visited = set()
        settled = {label for label, _ in shown & self.visited}
        self.visited |= shown
        places = [each for each in registers + words if self.labels.get(each) not in settled]
        yield from self.vary(probe, line, [{each: 512} for each in places if each in registers])
        yield from self.examine(probe, line, places)
        errors = ERRORS if words and not settled else ERRORS[:1]
        yield from self.play([probe.having({RESULT: -each}) for each in errors])
        if len(self.variations) > 3:
            yield from self.play([self.mixture(probe) for _ in range(MIXTURES if words else 4)])

    def explore(self, seeds: list[Probe]) -> Steps[None]:
        self.waiting = list(zip(seeds, (yield from self.play(seeds))))
        for _ in range(MOST_FORMS):
            if self.waiting:
                yield from self.visit(*self.waiting.pop(0))

"""The explored calls are played again under other options, some after a change to all of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from random import Random

from ..memory import FIRST_SLOT, SLOT_COUNT, SLOT_DISTANCE, SLOT_SIZE, Call, number_of, pack
from .corpus import COMMANDS, Tried
from .explorer import GARBAGE, OPTIONS

NOISE = Random(1).randbytes(320)
TEXT_LENGTHS = [edge + step for edge in (16, 32, 64, 80, 128, 256, 4096) for step in (-1, 0, 1)]
SCRAMBLES = 60
LONGEST_LINE = 2500  # longer ones come of wild counts, and are slow to play


def is_pointer(word: int) -> bool:
    return FIRST_SLOT <= word < FIRST_SLOT + SLOT_COUNT * SLOT_DISTANCE


def end_of_slot(address: int) -> int:
    return address - address % SLOT_DISTANCE + SLOT_SIZE


def remade(tried: Tried, call: Call) -> Tried:
    return Tried(tried.topic, call.encode(number_of(tried.call), 0), "", True)


def distinct(tried: list[Tried]) -> list[Tried]:
    short = [each for each in tried if len(each.line) < LONGEST_LINE]
    short.sort(key=lambda each: each.is_notable)  # the last with each line is kept
    return list({each.line or each.call: each for each in short}.values())


def notable(tried: list[Tried]) -> Iterator[Tried]:
    return (each for each in distinct(tried) if each.is_notable)


def in_noise(tried: list[Tried]) -> Iterator[Tried]:
    """Each constant and size with noise where there were zeroes, to show what it switches on."""
    for each in distinct(tried):
        if each.is_notable or each.line.count("|") > 2 or each.topic == "ioctl ?":
            continue
        call = Call.decode(each.topic, each.call)
        starts = list(filter(is_pointer, call.arguments))
        call.pieces[:0] = [(at, NOISE[: max(end_of_slot(at) - at, 0)]) for at in starts]
        if not starts:
            call.arguments = [word or GARBAGE for word in call.arguments]
        yield remade(each, call)


def with_wide_ones(tried: list[Tried]) -> Iterator[Tried]:
    """The explorer changes 32 bits at a time, but some members are special if all 64 are set."""
    ones = 4 * b"\xff"
    for each in notable(tried):
        call = Call.decode(each.topic, each.call)
        halves = [at for at, data in call.pieces if data == ones and at + 8 <= end_of_slot(at)]
        if halves:
            call.pieces += [(at, 2 * ones) for at in halves]
            yield remade(each, call)


def with_wide_commands(tried: list[Tried]) -> Iterator[Tried]:
    """Garbage in the upper half of the command, which the explorer leaves alone."""
    taken: Counter[str] = Counter()
    for each in notable(tried):
        call = Call.decode(each.topic, each.call)
        taken[each.topic] += 1
        if call.name in COMMANDS and taken[each.topic] <= 4:
            call.arguments[COMMANDS[call.name][0]] |= GARBAGE >> 32 << 32
            yield remade(each, call)


def scramble(tried: Tried, random: Random) -> Tried:
    """Fills the memory under the call's own with small numbers, pointers and special values."""
    call = Call.decode(tried.topic, tried.call)
    shared = FIRST_SLOT + (SLOT_COUNT - 1) * SLOT_DISTANCE + SLOT_SIZE - len(NOISE)

    def word() -> bytes:
        halves = [random.choice([0, 0, 1, 2, 3, 8, 24, 64, 2**32 - 1]) for _ in range(2)]
        small = halves[0] | halves[1] << 32
        return pack(random.choice([0, small, small, small, shared, -1, random.getrandbits(64)]), 8)

    starts = [*filter(is_pointer, call.arguments), shared]
    call.pieces[:0] = [
        (at, b"".join(word() for _ in range(min(end_of_slot(at) - at, len(NOISE)) // 8)))
        for at in starts
    ]
    return remade(tried, call)


def scrambled(tried: list[Tried]) -> Iterator[Tried]:
    """Several members at once, where the explorer changes one."""
    by_topic = defaultdict(list)
    for each in notable(tried):
        if "{" in each.line:
            by_topic[each.topic].append(each)
    for topic, calls in by_topic.items():
        random = Random(topic)
        yield from (scramble(each, random) for each in random.choices(calls, k=SCRAMBLES))


def with_text(tried: Tried, text: bytes) -> Tried:
    """Puts it at the end of each slot that the call points to, and leaves empty."""
    call = Call.decode(tried.topic, tried.call)
    used = {end_of_slot(address) for address, _ in call.pieces}
    texts = []

    def moved(word: int) -> int:
        if not is_pointer(word) or end_of_slot(word) in used:
            return word
        texts.append((end_of_slot(word) - len(text), text))
        return texts[-1][0]

    call.arguments = [moved(word) for word in call.arguments]
    call.pieces = [
        (at, moved(int.from_bytes(data, "little")).to_bytes(len(data), "little"))
        for at, data in call.pieces
    ] + texts
    return remade(tried, call)


def with_long_texts(tried: list[Tried]) -> Iterator[Tried]:
    by_strings = {
        (each.topic, *re.findall(r'(\w+)=""', each.line)): each
        for each in reversed(distinct(tried))
        if '=""' in each.line
    }
    for each in by_strings.values():
        for length in TEXT_LENGTHS:
            text = (b"0123456789" * 500)[:length]
            yield from (with_text(each, text), with_text(each, text + b"\0"))


VARIANTS: list[tuple[str, Callable[[list[Tried]], Iterator[Tried]]]] = [
    (OPTIONS, iter),
    ("", notable),
    ("-X raw -v", notable),
    ("-X verbose -v", notable),
    ("-s2 -y", notable),
    ("-s0 -yy -xx", notable),
    ("-e verbose=none", notable),
    ("-e raw=all", notable),
    ("-v", in_noise),
    ("", with_long_texts),
    ("-s4200", with_long_texts),
    ("-v", with_wide_ones),
    ("-X verbose", with_wide_ones),
    ("", with_wide_commands),
    ("", scrambled),
    ("-v", scrambled),
]

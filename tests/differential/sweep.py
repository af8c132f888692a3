"""Every netlink attribute in turn, and the next few numbers, with values of several sizes.

Random messages seldom reach an attribute that xtrace does not know to have a type.
"""

import struct
from collections.abc import Iterator

from .descriptions import Descriptions, From, Kind, Type
from .memory import Call, padded
from .netlink import PROTOCOLS
from .runner import FIRST_NETLINK_FD

FAMILIES = [0, 1, 2, 7, 10, 16, 17, 28, 43, 45, 128, 129]
FAMILIES_INSIDE = [0, 7, 10]
BEYOND_THE_LAST = 4
DEEPEST = 5


def attribute(number: int, value: bytes) -> bytes:
    return struct.pack("<HH", 4 + len(value), number) + value


VALUES = [bytes(range(1, size + 1)) for size in (1, 4, 8, 16, 240)] + [attribute(1, b"abcd")]


def alternatives(type: Type | None) -> Iterator[Type]:
    if type and type.kind == Kind.CHOICE:
        for each in *(entry.type for entry in type.table), type.target:
            yield from alternatives(each)
    elif type:
        yield type


def attributes(holder: Type, depth: int) -> Iterator[bytes]:
    types = {entry.value: entry.type for entry in reversed(holder.table)}
    for number in range(max(types, default=-2) + BEYOND_THE_LAST):
        yield from (attribute(number, value) for value in VALUES)
        declared = types.get(number) or holder.target
        if not declared or depth == DEEPEST:
            continue
        choices = [(b"", declared)]
        if declared.kind == Kind.CHOICE and declared.selector.kind == From.NONE:
            choices = [(b"", each.type) for each in declared.table if each.value == number]
        elif declared.kind == Kind.CHOICE and declared.selector.kind == From.CONSTANT:
            namer = int(declared.selector.index)
            choices = [
                (padded(attribute(namer, f"{each.name}\0".encode())), each.type)
                for each in declared.table
            ]
        for before, chosen in choices:
            for type in alternatives(chosen):
                if type.kind == Kind.STRUCT and type.has_attributes:
                    start = padded(bytes(type.size))
                    for inner in attributes(type, depth + 1):
                        yield before + attribute(number, start + inner)


def bodies(body: Type, families: list[int]) -> Iterator[bytes]:
    inside = list(attributes(body, 0)) if body.has_attributes else []
    for family in families:
        start = padded(bytes([family]).ljust(body.size, b"\0"))
        yield start + attribute(1, b"abcd")
        if family in FAMILIES_INSIDE or len(inside) < 300:
            yield from (start + each for each in inside)


def sweep(described: Descriptions) -> Iterator[Call]:
    for name in "route", "diag", "generic", "crypto":
        choice = described.parts[f"netlink_body_{PROTOCOLS[name]}"]
        seen: list[Type] = []
        for entry in choice.table:
            by_family = name == "diag"
            families = [entry.value] if by_family else FAMILIES if name == "route" else [0]
            for type in alternatives(entry.type):
                if type in seen and not by_family:
                    continue
                seen.append(type)
                for body in bodies(type, families):
                    header = struct.pack(
                        "<IHHII", 16 + len(body), 20 if by_family else entry.value, 0, 0, 0
                    )
                    call = Call("sendto", topic="netlink_sweep")
                    call.arguments = [
                        FIRST_NETLINK_FD + PROTOCOLS[name],
                        call.place(header + body),
                        16 + len(body),
                    ]
                    yield call

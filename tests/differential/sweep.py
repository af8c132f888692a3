"""Every netlink attribute in turn, and the next few numbers, with values of several sizes.

Random messages seldom reach an attribute that xtrace does not know to have a type.
"""

import struct
from collections.abc import Iterator
from itertools import product

from .descriptions import Descriptions, From, Kind, Type
from .memory import Call, pack, padded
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


def message(protocol: str, kind: int, body: bytes) -> Call:
    data = struct.pack("<IHHII", 16 + len(body), kind, 0, 0, 0) + body
    call = Call("sendto", topic="netlink_sweep")
    call.arguments = [FIRST_NETLINK_FD + PROTOCOLS[protocol], call.place(data), len(data)]
    return call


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
                    yield message(name, 20 if by_family else entry.value, body)


def edges() -> Iterator[Call]:
    """Messages that owe nothing to xtrace's descriptions."""
    for protocol, kinds in ("route", range(16, 124)), ("diag", range(18, 22)):
        for kind, family, size in product(kinds, (1, 2, 43, 97), (1, 2, 12)):
            yield message(protocol, kind, bytes([family]).ljust(size, b"\1"))
    for size in 11, 12, 13, 16:  # a virtual function's GUID, and the flags of XDP
        for value in attribute(22, attribute(1, attribute(10, b"g" * size))), attribute(
            43, attribute(3, pack(size + 2, 4))
        ):
            yield message("route", 16, bytes(16) + value)
    for fd, family in product((-1, 4, FIRST_NETLINK_FD), (0, 1, 16)):
        call = message("route", 18, b"abcd")
        iovec = call.place(struct.pack("<QQ", *call.arguments[1:]))
        header = struct.pack("<7Q", call.place(pack(family, 12)), 12, iovec, 1, 0, 0, 0)
        call.name, call.arguments = "sendmsg", [fd, call.place(header)]
        yield call

"""Makes netlink messages from their descriptions. See src/decode/syscalls/netlink/netlink.h."""

import struct

from .descriptions import From, Kind, Type
from .generator import LENGTHS, Generator, Settled
from .memory import Call, pack, padded
from .runner import FIRST_NETLINK_FD

PROTOCOLS = {
    **{"route": 0, "user": 2, "diag": 4, "xfrm": 6, "selinux": 7, "audit": 9, "netfilter": 12},
    **{"uevent": 15, "generic": 16, "crypto": 21},
}
FAMILIES = [0, 1, 2, 2, 2, 7, 7, 10, 10, 16, 17, 43]
ERROR, DONE = 2, 3
NESTING_LIMIT = 7


class NetlinkGenerator(Generator):
    """Most messages have few flaws, so that what lies deep in them is reached."""

    def attribute(self, number: int, value: bytes) -> bytes:
        if self.chance(0.05):
            number |= self.pick([0x8000, 0x4000, 0xC000])
        length = self.length_of(bytes(4) + value)
        return struct.pack("<HH", length & 0xFFFF, number & 0xFFFF) + value

    def attributes(self, holder: Type, members: Settled) -> bytes:
        made = []
        chosen_by_number = holder.target and holder.target.kind == Kind.CHOICE
        table = holder.target.table if holder.target and chosen_by_number else holder.table
        typed = [entry for entry in table if entry.type]
        nests = [entry for entry in typed if entry.type.kind != Kind.SCALAR]
        for _ in range(self.pick([1, 1, 1, 2, 3]) if self.depth < NESTING_LIMIT else 0):
            entries = self.pick([table, typed, nests, nests])
            number = self.pick(entries).value if entries else self.random.randrange(4)
            number += self.pick([1, 2, 30]) if self.chance(0.05) else 0
            type = next((entry.type for entry in typed if entry.value == number), None)
            type = type or (None if chosen_by_number else holder.target)
            if type and type.kind == Kind.CHOICE and type.selector.kind == From.CONSTANT:
                kind = self.pick(type.table)
                name = self.resized(f"{kind.name}\0".encode())
                made.append(self.attribute(int(type.selector.index), name))
                type = kind.type
            self.depth += 1
            made.append(self.attribute(number, self.span(type, members)))
            self.depth -= 1
        return b"".join(map(padded, made[:-1])) + b"".join(made[-1:])

    def span(self, declared: Type | None, members: Settled) -> bytes:
        type = self.resolve(declared, members)
        if not type or type.kind == Kind.VOID:
            size = self.pick(LENGTHS)
            return self.attribute(1, self.unknown(size)) if self.chance(0.3) else self.unknown(size)
        if type.kind == Kind.POINTER:
            return self.resized(self.items(type, members))
        if type.kind != Kind.STRUCT:
            return self.resized(self.value(type, members))
        own: Settled = {}
        if type.has_attributes:
            rest = self.attributes(type, members)
        else:
            rest = self.span(type.target, own) if type.target else b""
        start = self.struct(type, own) if type.fields else b""
        if not rest:
            return self.resized(
                start[: type.least] if type.least > 1 and self.chance(0.3) else start
            )
        return self.resized(padded(start) + rest) if self.chance(0.3) else padded(start) + rest

    def items(self, pointer: Type, members: Settled) -> bytes:
        item = pointer.target
        if not item:
            return self.text() + b"\0" if self.chance(0.6) else self.unknown(self.pick(LENGTHS))
        if item.kind == Kind.STRUCT and item.has_attributes:  # each starts with its length
            hops = (self.span(item, members) for _ in range(self.pick([1, 1, 2])))
            return b"".join(padded(pack(self.length_of(hop) or 1, 2) + hop[2:]) for hop in hops)
        count = self.pick([1, 1, 2, 3, 70 if item.kind == Kind.SCALAR else 5])
        return b"".join(self.value(item, {}) for _ in range(count))

    def scalar(self, type: Type) -> int:
        is_family = type.table and type.table[0].name == "AF_UNSPEC"
        return self.pick(FAMILIES) if is_family and self.chance(0.7) else super().scalar(type)

    def message_type(self) -> int:
        described = self.described.parts[f"netlink_type_{self.protocol}"]
        number = self.scalar(described) & 0xFFFF
        if self.protocol == PROTOCOLS["netfilter"] and self.chance(0.9):
            return (number << 8 | self.random.randrange(self.pick([4, 40]))) & 0xFFFF
        return number if described.table else self.random.randrange(16, self.pick([17, 40]))

    def message(self) -> bytes:
        members: Settled = {"nlmsg_flags": self.pick([0, 1, 0x301, self.number(2) & 0xFFFF])}
        if self.chance(0.08) and self.depth < 2:
            members["nlmsg_type"] = self.pick([0, 1, ERROR, ERROR, ERROR, DONE, DONE, 4, 15])
            self.depth += 1
            body = pack(-self.random.randrange(140), 4)
            if members["nlmsg_type"] == ERROR:
                body += padded(self.message())
                body += self.attribute(self.random.randrange(8), self.text() + b"\0") * self.pick(
                    [0, 1]
                )
            self.depth -= 1
            body = self.resized(body)
        else:
            members["nlmsg_type"] = self.message_type()
            members["family"] = (
                self.pick(FAMILIES) if self.chance(0.9) else self.pick([128, 129, 45, 32])
            )
            declared = self.described.parts[f"netlink_body_{self.protocol}"]
            body = self.span(declared, members)
            if body and self.protocol in (PROTOCOLS["route"], PROTOCOLS["diag"]):
                body = pack(members["family"], 1) + body[1:]
        header = struct.pack("<HHII", members["nlmsg_type"], members["nlmsg_flags"], 1, 0)
        return pack(self.length_of(bytes(16) + body), 4) + header + body

    def make(self) -> Call:
        self.protocol = PROTOCOLS[self.call.topic.removeprefix("netlink_")]
        data = self.message()
        while self.chance(0.1):
            data = padded(data) + self.message()
        if self.protocol == PROTOCOLS["uevent"]:
            data = self.pick([b"libudev\0", b"add@/"]) + self.unknown(self.pick([31, 32, 40, 80]))
        size = len(data)
        if self.chance(0.12):  # the end cannot be read
            data = data[: self.pick([-1, -4, self.random.randrange(size)])]
        self.call.name = "sendto"
        self.call.arguments = [FIRST_NETLINK_FD + self.protocol, self.call.place(data), size]
        return self.call


NETLINK_GENERATORS = {f"netlink_{name}": NetlinkGenerator for name in PROTOCOLS}

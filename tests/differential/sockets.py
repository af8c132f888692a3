"""Makes socket addresses, options and control messages, which only hooks reach."""

import struct

from .descriptions import Kind, Type
from .generator import LENGTHS, Generator, Settled
from .memory import Call, pack, padded

CALL_SIGN_LETTERS = [b"AZ09", b"AB12 ", b" ", b"aB ,", b"\0A"]


class SocketGenerator(Generator):
    def chosen(self, part: str, members: Settled) -> bytes:
        type = self.resolve(self.described.parts[part], members)
        if not type or type.kind == Kind.VOID:
            return self.unknown(self.pick(LENGTHS))
        return self.resized(self.value(type, {}) * self.pick([1, 1, 1, 2]))

    def finish(self, name: str, *arguments: int) -> Call:
        self.call.name, self.call.arguments = name, [4, *arguments]
        return self.call


class AddressGenerator(SocketGenerator):
    def value(self, declared: Type, members: Settled) -> bytes:
        if declared.fields and declared.fields[0].name == "ax25_call":
            return self.call_sign()
        return super().value(declared, members)

    def call_sign(self) -> bytes:
        letters = bytes(self.random.choices(self.pick(CALL_SIGN_LETTERS), k=self.pick([1, 4, 6])))
        shifted = bytes(2 * each + self.chance(0.02) for each in letters.ljust(6))
        return shifted + pack(self.number(1), 1)

    def make(self) -> Call:
        family = self.pick(self.described.parts["socket_address"].table)
        type, size = family.type, 0
        if type.kind == Kind.CHOICE:  # by its size
            _, size, _, type = self.pick(type.table)
        data = self.struct(type, {"sa_family": family.value})
        if family.name == "AF_AX25":
            data += b"".join(self.call_sign() for _ in range(self.pick([0, 1, 3, 8])))
        size = size or self.pick([len(data), len(data), type.least, type.least + 4, 36])
        data = self.resized(data.ljust(size, b"\0")[:size])
        return self.finish("connect", self.address_of(data), len(data))


class OptionGenerator(SocketGenerator):
    def make(self) -> Call:
        name = self.pick(["setsockopt", "getsockopt"])
        data = self.chosen(name, {})
        size = self.length_of(data)
        level, option = (self.arguments.get(index, self.number(1)) for index in (1, 2))
        length = size if name == "setsockopt" else self.address_of(pack(size, 4))
        return self.finish(name, level % 2**32, option % 2**32, self.address_of(data), length)


class ControlGenerator(SocketGenerator):
    def message(self) -> bytes:
        members: Settled = {}
        data = self.chosen("control_message", members)
        kind = (members.get(name, self.number(1)) % 2**32 for name in ("cmsg_level", "cmsg_type"))
        data = struct.pack("<II", *kind) + data
        return pack(self.length_of(bytes(self.word) + data), self.word) + data

    def make(self) -> Call:
        data = self.message()
        while self.chance(0.3):
            data = padded(data, self.word) + self.message()
        data = self.resized(data)
        header = (0, 0, 0, 0, self.address_of(data), len(data), 0)
        return self.finish("sendmsg", self.call.place(b"".join(pack(n, self.word) for n in header)))


SOCKET_GENERATORS = {
    "socket_address": AddressGenerator,
    "socket_option": OptionGenerator,
    "control_message": ControlGenerator,
}

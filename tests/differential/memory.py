"""A call and the memory that it points to, in the form that tests/programs/play_calls.c reads."""

import errno
import struct
from dataclasses import dataclass, field

FIRST_SLOT, SLOT_COUNT, SLOT_SIZE, SLOT_DISTANCE = 0x10000000, 12, 0x2000, 0x10000
UNMAPPED = FIRST_SLOT + SLOT_SIZE
END = struct.pack("<I", 0xFFFF)
FAILURE = -errno.EINVAL
HEADER = struct.Struct("<IHH7Q")


def pack(number: int, size: int) -> bytes:
    return (number % (1 << 8 * size)).to_bytes(size, "little")


def padded(data: bytes, alignment: int = 4) -> bytes:
    return data + bytes(-len(data) % alignment)


def number_of(encoded: bytes) -> int:
    return int.from_bytes(encoded[:4], "little")


@dataclass
class Call:
    name: str
    arguments: list[int] = field(default_factory=list)
    pieces: list[tuple[int, bytes]] = field(default_factory=list)
    topic: str = ""  # what it was generated for: its name, or one such as netlink_route
    taken: int = 0  # bytes of the last slot, which the pieces share once the others are used
    result: int | None = None  # by default, that of the whole run
    written: list[tuple[int, bytes]] = field(default_factory=list)  # by the call

    def place(self, data: bytes) -> int:
        """Puts `data` just before unmapped memory, while there are such places left."""
        data = data[:SLOT_SIZE]
        slot = min(len(self.pieces), SLOT_COUNT - 1)
        offset = SLOT_SIZE - len(data)
        if slot == SLOT_COUNT - 1:
            offset -= self.taken
            if offset < 0:
                return UNMAPPED
            self.taken += len(data)
        self.pieces.append((FIRST_SLOT + slot * SLOT_DISTANCE + offset, data))
        return self.pieces[-1][0]

    def encode(self, number: int, usual_result: int) -> bytes:
        result = usual_result if self.result is None else self.result
        words = [each % 2**64 for each in (result, *self.arguments, 0, 0, 0, 0, 0, 0)[:7]]
        parts = [HEADER.pack(number, len(self.pieces), len(self.written), *words)]
        for address, data in self.pieces + self.written:
            parts += struct.pack("<II", address, len(data)), padded(data)
        return b"".join(parts)

    @staticmethod
    def decode(topic: str, data: bytes) -> "Call":
        _, given, _, result, *arguments = HEADER.unpack_from(data)
        pieces, offset = [], HEADER.size
        while offset < len(data):
            address, size = struct.unpack_from("<II", data, offset)
            pieces.append((address, data[offset + 8 : offset + 8 + size]))
            offset += 8 + size + -size % 4
        name = topic.split()[0]
        return Call(name, arguments, pieces[:given], topic, result=result, written=pieces[given:])

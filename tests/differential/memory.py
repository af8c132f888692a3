"""A call and the memory that it points to, in the form that tests/programs/play_calls.c reads."""

import struct
from dataclasses import dataclass, field

FIRST_SLOT, SLOT_COUNT, SLOT_SIZE, SLOT_DISTANCE = 0x10000000, 12, 0x2000, 0x10000
UNMAPPED = FIRST_SLOT + SLOT_SIZE
END = struct.pack("<I", 0xFFFF)
SET_UP_CALLS = {"execve": 1, "prctl": 2, "mmap": SLOT_COUNT + 1, "mmap2": SLOT_COUNT + 1}


def pack(number: int, size: int) -> bytes:
    return (number % (1 << 8 * size)).to_bytes(size, "little")


def padded(data: bytes, alignment: int = 4) -> bytes:
    return data + bytes(-len(data) % alignment)


@dataclass
class Call:
    name: str
    arguments: list[int] = field(default_factory=list)
    pieces: list[tuple[int, bytes]] = field(default_factory=list)
    topic: str = ""  # what it was generated for: its name, or one such as netlink_route
    taken: int = 0  # bytes of the last slot, which the pieces share once the others are used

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

    def encode(self, number: int) -> bytes:
        words = b"".join(pack(each, 8) for each in (self.arguments + 6 * [0])[:6])
        memory = (struct.pack("<II", at, len(data)) + padded(data) for at, data in self.pieces)
        return struct.pack("<II", number, len(self.pieces)) + words + b"".join(memory)

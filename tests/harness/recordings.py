"""Makes recordings, and takes them apart as docs/recording-format.md describes them."""

import ctypes
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .paths import ROOT
from .processes import Argument
from .xtrace import Xtrace

KEPT = ROOT / "tests" / "recordings"
FILE_HEAD = b"\x89xtrace\n" + struct.pack("<I", 2)
BLOCK_HEAD = struct.Struct("<4s4I2QI")


def record(xtrace: Xtrace, *arguments: Argument, **options: Any) -> Path:
    path = xtrace.processes.new_path("recording")
    result = xtrace.run("--record", path, *arguments, **options)
    assert path.exists(), result.stderr
    return path


@dataclass
class Block:
    kind: str
    sequence: int
    start: int
    end: int
    size: int
    packed: bytes

    @property
    def contents(self) -> bytes:
        room = ctypes.create_string_buffer(self.size)
        sizes = ctypes.c_size_t(self.size), ctypes.c_size_t(len(self.packed))
        ctypes.CDLL("libzstd.so.1").ZSTD_decompress(room, sizes[0], self.packed, sizes[1])
        return room.raw

    def rewritten(self, contents: bytes) -> bytes:
        """The bytes of this block, with other contents. The frame holds them as they are."""
        frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(contents))
        frame += (len(contents) << 3 | 1).to_bytes(3, "little") + contents
        sizes = len(frame), len(contents)
        head = BLOCK_HEAD.pack(
            b"\xb7xtb",
            ord(self.kind),
            self.sequence,
            *sizes,
            self.start,
            self.end,
            zlib.crc32(frame)
        )
        return head + struct.pack("<I", zlib.crc32(head)) + frame


def blocks_of(path: Path) -> list[Block]:
    """The whole ones."""
    data, blocks = path.read_bytes()[len(FILE_HEAD) :], []
    while len(data) >= BLOCK_HEAD.size:
        _, kind, sequence, packed_size, size, start, end, _ = BLOCK_HEAD.unpack_from(data)
        packed, data = data[44 : 44 + packed_size], data[44 + packed_size :]
        if len(packed) == packed_size:
            blocks.append(Block(chr(kind), sequence, start, end, size, packed))
    return blocks

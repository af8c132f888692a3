"""Makes calls from their descriptions, with valid, boundary and invalid arguments."""

from random import Random

from .descriptions import Descriptions, Entry, From, Kind, Shape, Source, Type
from .memory import UNMAPPED, Call, pack, padded

DESCRIPTORS = [0, 1, 3, 4, 5, -1, -100, 999]  # see runner.py
BOUNDARIES = [
    *(
        edge + step
        for edge in (0, 2**7, 2**8, 2**15, 2**16, 2**31, 2**32, 2**63)
        for step in (-1, 0)
    ),
    *(
        -2,
        -100,
        1024,
        4096,
        999_999,
        10**6,
        10**9 - 1,
        10**9,
        2**30 - 1,
        2**30 - 2,
        1_500_000_000,
    ),
]
COUNTS = [0, 1, 1, 2, 2, 3, 4, 5, 8, 9]
LENGTHS = [0, 1, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 8, 12, 16, 20, 24, 31, 32, 33, 40, 64, 65, 128, 300]
TEXTS = [
    b"",
    b"a",
    b"lo",
    b"/dev/null",
    b"some/path",
    b'\t"q"\\\x01\x0012\xff',
    32 * b"x",
    33 * b"y",
]
DEPTH_LIMIT = 5

# The numbers that a call's or a struct's pointers and choices have settled, by argument or name.
Settled = dict[int | str, int]


class Generator:
    """For one call. `result` is what it will return, or 0 for a failure."""

    def __init__(self, described: Descriptions, random: Random, name: str, result: int):
        self.described, self.word = described, described.word
        self.random, self.result = random, result
        self.call = Call(name, topic=name)
        self.arguments: Settled = {}
        self.depth = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, items):
        return items[int(self.random.random() * len(items))]

    def number(self, size: int = 8) -> int:
        roll = self.random.random()
        if roll < 0.15:
            return 0
        if roll < 0.5:
            return self.random.randrange(self.pick([4, 16, 70, 300]))
        if roll < 0.65:
            return 1 << self.random.randrange(8 * size or 1)
        return self.pick(BOUNDARIES) if roll < 0.8 else self.random.getrandbits(8 * size)

    def scalar(self, type: Type) -> int:
        if type.is_descriptor and self.chance(0.9):
            return self.pick(DESCRIPTORS)
        if not type.table or self.chance(0.35):
            return self.number(type.size)
        value = self.pick(type.table).value
        while type.is_flags and self.chance(0.5):
            value |= self.pick(type.table).value if self.chance(0.8) else self.number(type.size)
        return value + self.pick([1, 2, 3]) if self.chance(0.1) else value

    def text(self) -> bytes:
        return self.pick(TEXTS) if self.chance(0.8) else self.random.randbytes(self.pick(LENGTHS))

    def unknown(self, size: int) -> bytes:
        """Bytes of a layout that only a hook knows: numbers of several widths, and pointers."""
        unit = self.pick([2, 4, 4, 4, self.word, self.word])
        zeroes = self.pick([0, 0.3, 0.8])
        pointers = 0.6 if unit == self.word and size <= 64 and self.chance(0.4) else 0
        parts = []
        for _ in range(0, min(size, 512), unit):
            if self.chance(pointers):
                parts.append(pack(self.call.place(self.text() + b"\0"), unit))
            else:
                parts.append(pack(0 if self.chance(zeroes) else self.number(unit), unit))
        return b"".join(parts).ljust(size, b"\0")[:size]

    def resized(self, data: bytes) -> bytes:
        roll = self.random.random()
        if roll < 0.1:
            return data[: self.pick([-1, self.random.randrange(len(data) + 1)])]
        return data + self.unknown(self.pick(LENGTHS[:16])) if roll < 0.22 else data

    def length_of(self, data: bytes) -> int:
        if self.chance(0.98):
            return len(data)
        return max(len(data) + self.pick([-1, 1, 4, -4, 100, -len(data)]), 0)

    def _scope(self, source: Source, members: Settled) -> Settled | None:
        if source.kind in (From.ARG, From.INT_ARG, From.REQUEST):
            return self.arguments
        return members if source.kind == From.FIELD else None

    def count(self, source: Source, members: Settled, wanted: int) -> int:
        """Makes `source` come to `wanted` if it still can. Returns how much to provide."""
        if source.kind == From.CONSTANT:
            return int(source.index)
        if source.kind == From.REQUEST_SIZE:
            return self.arguments.get(source.index, 0) >> 16 & 0x3FFF
        if source.kind == From.RESULT:
            return self.result
        if source.kind == From.POINTED and source.index not in self.arguments:
            self.arguments[source.index] = self.address_of(pack(wanted, 4))
        elif (scope := self._scope(source, members)) is not None and self.chance(0.9):
            return min(scope.setdefault(source.index, wanted) % 2**32, max(wanted, 40))
        return wanted

    def choose(self, choice: Type, members: Settled) -> Type | None:
        if choice.selector.kind in (From.VERBOSE, From.LIKE_STRACE):
            return choice.table[0].type
        scope = self._scope(choice.selector, members)
        if scope is None:
            selector = self.word
        elif choice.selector.index in scope and choice.selector.kind != From.REQUEST:
            selector = scope[choice.selector.index]
        elif self.chance(0.75):
            entry = self.pick(choice.table)
            others = ~self._mask(choice, entry) & self.number(4) & 0xFFFFFFFF
            selector = scope[choice.selector.index] = entry.value | others
        elif choice.selector.index in scope:
            selector = scope[choice.selector.index]
        else:
            return choice.target
        for entry in choice.table:
            if entry.type and selector & self._mask(choice, entry) == entry.value & 0xFFFFFFFF:
                return entry.type
        return choice.target

    @staticmethod
    def _mask(choice: Type, entry: Entry) -> int:
        return (entry.mask or choice.mask or -1) & 0xFFFFFFFF

    def resolve(self, type: Type | None, members: Settled) -> Type | None:
        while type and type.kind == Kind.CHOICE:
            type = self.choose(type, members)
        return type

    def struct(self, type: Type, members: Settled) -> bytes:
        data = bytearray(self.unknown(type.size) if self.chance(0.5) else type.size)
        for field in type.fields:
            value = self.value(field.type, members)
            if field.type.size:  # else it trails the struct
                value = value[: max(type.size - field.offset, 0)]
            if self.chance(0.15) and field.type.kind != Kind.POINTER:
                value = bytes(len(value))
            data[field.offset : field.offset + len(value)] = value
        for field in type.fields:
            if field.name in members:
                size = field.type.size
                data[field.offset : field.offset + size] = pack(members[field.name], size)
        return bytes(data)

    def value(self, declared: Type, members: Settled) -> bytes:
        """The bytes of a value in place."""
        type = self.resolve(declared, members)
        if not type or type.kind in (Kind.VOID, Kind.CALL):
            return self.unknown(declared.size)
        if type.kind == Kind.SCALAR:
            return pack(self.scalar(type), type.size)
        if type.kind == Kind.POINTER:
            return pack(self.pointer(type, members), type.size)
        if type.kind == Kind.TRAILING and type.target:
            return self.pointed(type.target, members)
        if type.kind == Kind.STRUCT and type.fields:
            return self.struct(type, {})
        if type.kind == Kind.ARRAY and type.target and type.size <= 1024:
            return b"".join(self.value(type.target, members) for _ in range(type.count.index))
        if type.target:  # bytes that a hook shows, and the type that it goes by
            return self.value(type.target, {}).ljust(type.size, b"\0")[: type.size]
        if type.kind == Kind.CHARS and self.chance(0.7):
            return self.text().ljust(type.size, self.pick([b"\0", b"\0", b"z"]))[: type.size]
        return self.unknown(type.size)

    def address_of(self, data: bytes) -> int:
        roll = self.random.random()
        if roll < 0.05:
            return 0
        if roll < 0.08:
            return self.pick([UNMAPPED, -1, 1])
        if roll < 0.14 and data:
            return self.call.place(data[: self.pick([-1, self.random.randrange(len(data))])])
        return self.call.place(data + self.unknown(16) if roll < 0.4 else data)

    def pointer(self, type: Type, members: Settled) -> int:
        if self.depth == DEPTH_LIMIT:
            return 0
        self.depth += 1
        data = self.pointed(type, members)
        self.depth -= 1
        return self.address_of(data)

    def pointed(self, type: Type, members: Settled) -> bytes:
        target = self.resolve(type.target, members)
        if type.shape == Shape.STRING:
            text = self.text() + b"\0"
            self.count(type.count, members, len(text))
            return text
        if type.shape == Shape.IOVEC:
            return self.vector(type, self.count(type.count, members, self.pick(COUNTS)))
        if target and type.shape == Shape.ARRAY:
            count = self.count(type.count, members, self.pick(COUNTS))
            return b"".join(self.value(target, members) for _ in range(min(count, 64)))
        if target and type.shape == Shape.SIZED:
            edge = self.pick([type.least or target.size, target.size, target.size])
            size = self.pick([edge, edge, edge, edge - 1, edge + 1, edge + 8, self.pick(LENGTHS)])
            size = self.count(type.count, members, max(size, 0))
            tail = self.unknown(64) if self.chance(0.5) else bytes(64)
            return (self.value(target, {}) + tail)[:size]
        if target and type.shape == Shape.ONE:
            return self.value(target, members)
        if type.shape == Shape.BITS:
            count = self.count(type.count, members, self.pick(LENGTHS))
            return padded(self.unknown((count + 7) // 8), self.word)
        size = self.count(type.count, members, self.pick(LENGTHS))
        if type.shape == Shape.ONE:
            return self.unknown(self.pick([size, 8 * size]))
        return self.unknown(size) if type.is_hooked and self.chance(0.7) else self.data(size)

    def data(self, size: int) -> bytes:
        return (self.text() * size).ljust(size, b"\0")[:size]

    def vector(self, type: Type, count: int) -> bytes:
        buffers = (self.data(self.pick(LENGTHS)) for _ in range(count))
        return b"".join(
            pack(self.address_of(each), self.word) + pack(len(each), self.word) for each in buffers
        )

    def parameters(self, call: Type) -> list[int]:
        words = [self.number() for _ in range(8)]
        fields, register, in_block = list(call.fields), 0, False
        while fields:
            field = fields.pop(0)
            type = self.resolve(field.type, {})
            if type and type.kind == Kind.CALL:
                fields, in_block = list(type.fields), in_block or bool(type.count.index)
                continue
            if field.at.kind == From.ARG:
                register = int(field.at.index)
            is_split = type and type.kind == Kind.SCALAR and type.size > self.word
            if type and type.kind == Kind.POINTER:
                if register not in self.arguments:
                    self.arguments.setdefault(register, self.pointer(type, {}))
            elif is_split:
                words[register + 1], words[register] = divmod(self.scalar(type), 2**32)
            elif type and type.kind == Kind.SCALAR:
                words[register] = self.scalar(type)
                if type.size < self.word and self.chance(0.3):
                    words[register] ^= self.random.getrandbits(64) << 8 * type.size
            register += 2 if is_split else 1
        words = [self.arguments.get(i, each) for i, each in enumerate(words[:6])]
        if in_block:
            words[0] = self.address_of(b"".join(pack(each, self.word) for each in words))
        return words

    def make(self) -> Call:
        self.call.arguments = self.parameters(self.described.calls[self.call.name])
        return self.call

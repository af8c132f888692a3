"""A call as a few numbers in memory that is otherwise zero, so that one can be changed at a time."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..memory import FIRST_SLOT, SLOT_DISTANCE, SLOT_SIZE, Call, pack

REGISTERS = -1  # in place of a slot: the six arguments, and then the result
USUAL_ROOM = 1024


class Place(NamedTuple):
    slot: int
    offset: int
    size: int = 8


class Pointer(NamedTuple):
    slot: int


Values = dict[Place, int | Pointer]

ARGUMENTS = [Place(REGISTERS, index) for index in range(6)]
RESULT = Place(REGISTERS, 6)


@dataclass(frozen=True)
class Probe:
    number: int
    values: Values
    rooms: dict[int, int] = field(default_factory=dict)  # the readable bytes of some slots
    written: Values = field(default_factory=dict)

    def having(self, values: Values) -> "Probe":
        return Probe(self.number, self.values | values, self.rooms, self.written)

    def cut(self, slot: int, room: int) -> "Probe":
        return replace(self, rooms=self.rooms | {slot: room})

    def slots(self) -> list[int]:
        return sorted({each.slot for each in self.values.values() if isinstance(each, Pointer)})

    def room(self, slot: int) -> int:
        return self.rooms.get(slot, USUAL_ROOM)

    def _address(self, slot: int) -> int:
        return FIRST_SLOT + slot * SLOT_DISTANCE + SLOT_SIZE - self.room(slot)

    def _number(self, value: int | Pointer) -> int:
        return self._address(value.slot) if isinstance(value, Pointer) else value

    def _pieces(self, values: Values) -> list[tuple[int, bytes]]:
        return [
            (self._address(slot) + offset, pack(self._number(value), size)[:left])
            for (slot, offset, size), value in values.items()
            if slot != REGISTERS and (left := self.room(slot) - offset) > 0
        ]

    def encode(self) -> bytes:
        arguments = [self._number(self.values.get(place, 0)) for place in ARGUMENTS]
        call = Call("", arguments, self._pieces(self.values), written=self._pieces(self.written))
        return call.encode(self.number, self._number(self.values.get(RESULT, 0)))

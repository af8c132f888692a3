"""xtrace's descriptions of syscalls, as describe.c prints them. See src/decode/type.h."""

import json
import subprocess
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from harness.paths import BUILD, locked

Kind = IntEnum("Kind", "SCALAR POINTER STRUCT ARRAY CHARS CHOICE CALL VOID TRAILING", start=0)
Shape = IntEnum("Shape", "ONE ARRAY SIZED BYTES STRING IOVEC BITS", start=0)
From = IntEnum(
    "From",
    "NONE CONSTANT ARG INT_ARG RESULT POINTED FIELD STACK FLOAT FLOAT_RESULT WORD_SIZE VERBOSE"
    " REQUEST REQUEST_SIZE LIKE_STRACE",
    start=0,
)


class Source(NamedTuple):
    kind: int
    index: int | str


class Entry(NamedTuple):
    name: str | None
    value: int
    mask: int
    type: "Type | None"


class Field(NamedTuple):
    name: str | None
    type: "Type"
    offset: int
    at: Source


class Type:
    kind: int
    size: int
    shape: int
    least: int
    most: int
    has_attributes: bool
    mask: int
    is_flags: bool
    is_descriptor: bool
    is_payload: bool
    is_control: bool
    is_hooked: bool
    label: str | None
    target: "Type | None"
    table: list[Entry]
    count: Source
    selector: Source
    fields: list[Field]


@dataclass
class Descriptions:
    word: int
    numbers: dict[str, int] = field(default_factory=dict)
    calls: dict[str, Type] = field(default_factory=dict)
    parts: dict[str, Type] = field(default_factory=dict)  # types that only hooks reach


@cache
def _describer():
    target = "tests/differential/describe"
    with locked(BUILD / "make.lock"):
        subprocess.run(["make", "--silent", "V=1", "-C", BUILD, target], check=True)
    return BUILD / target


@cache
def load(word: int) -> Descriptions:
    text = subprocess.run([_describer(), str(word)], stdout=subprocess.PIPE, check=True).stdout
    records = [json.loads(line) for line in text.splitlines()]
    types = {each["id"]: Type() for each in records if each["type"] == "type"}
    tables = {
        each["id"]: [Entry(n, int(v), int(m), types.get(t)) for n, v, m, t in each["entries"]]
        for each in records
        if each["type"] == "table"
    }
    found = Descriptions(word)
    for each in records:
        if each["type"] == "type":
            vars(types[each["id"]]).update(
                each,
                target=types.get(each["target"]),
                table=tables.get(each["table"], []),
                count=Source(*each["count"]),
                selector=Source(*each["selector"]),
                fields=[Field(n, types[t], o, Source(*at)) for n, t, o, at in each["fields"]],
            )
        elif each["type"] == "syscall":
            found.numbers[each["name"]] = each["number"]
            found.calls[each["name"]] = types[each["id"]]
        elif each["type"] == "part":
            found.parts[each["name"]] = types[each["id"]]
    return found

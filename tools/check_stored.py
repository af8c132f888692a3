"""Fails if a description for recordings leaves out a member of its struct, or a constant of its
enum. src/sources/recording/fields.h says how they are written."""

import re
from collections.abc import Iterator
from pathlib import Path

DESCRIBERS = "src/sources/recording/*.c", "src/decode/packed_values.c"
# With the comment before it, if there is one.
DESCRIPTION = re.compile(r"((?:/\*(?:(?!\*/).)*\*/\n)?)#define T ([^\n]*)(.*?)#undef T", re.DOTALL)
TYPE = re.compile(r"\b(?:struct|enum) \w+")
DEFINITION = re.compile(r"^((?:struct|enum) \w+) \{(.*?)^\};", re.DOTALL | re.MULTILINE)
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def names_in(kind: str, body: str) -> list[str]:
    body = COMMENT.sub("", body)
    if kind.startswith("enum"):
        names = re.findall(r"(?:^|,)\s*(\w+)", body)
        return [name for name in names if not name.endswith("_COUNT")]
    return re.findall(r"(\w+)(?:\[\w*\])*\s*[,;}]", body)


def forgotten_fields(root: Path) -> Iterator[str]:
    describers = [path for pattern in DESCRIBERS for path in sorted(root.glob(pattern))]
    definitions: dict[str, list[str]] = {}
    for path in [*sorted(root.glob("src/**/*.h")), *describers]:
        for kind, body in DEFINITION.findall(path.read_text()):
            definitions.setdefault(kind, []).append(body)
    for path in describers:
        for comment, subjects, text in DESCRIPTION.findall(path.read_text()):
            mentioned = set(re.findall(r"\w+", subjects + text))
            mentioned |= set(re.findall(r"(?<=`)\w+(?=`)|\b[A-Z_]{2,}\b", comment))
            for kind in TYPE.findall(subjects):
                bodies = definitions.get(kind, [])
                if len(bodies) != 1:
                    yield f"{path.relative_to(root)}: {kind} has {len(bodies)} definitions"
                    continue
                for name in names_in(kind, bodies[0]):
                    if name not in mentioned:
                        yield f"{path.relative_to(root)}: describe {name} of {kind} for recordings"

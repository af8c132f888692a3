"""Writes each src/decode/uapi/NAME.h, with what the files that include it ask for."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from headers import IDENTIFIER, Constant
from kernel import Kernel

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
LIST = re.compile(r'\b(ALL|ENUMERATORS)\((\w+)((?:,\s*"[^"]*")*)\)')
STRETCH = re.compile(r"\w+-\w+")


def literal(value: int) -> str:
    if value < -(1 << 31):
        value += 1 << 64
    return f"({value})" if value < 0 else str(value) if value < 256 else hex(value)


def passes(constant: Constant, filters: list[str]) -> bool:
    headers = [each for each in filters if each.endswith(".h")]
    excluded = [each[1:] for each in filters if each.startswith("!")]
    ranges = [each for each in filters if ".." in each]
    wanted = [each for each in filters if each not in headers + ranges and not each.startswith("!")]
    bounds = [[int(bound) for bound in each.split("..")] for each in ranges]
    return (
        all(low <= constant.value <= high for low, high in bounds)
        and any(fnmatchcase(constant.header, each) for each in headers or ["[!+]*"])
        and any(fnmatchcase(constant.name, each) for each in wanted or "*")
        and not any(fnmatchcase(constant.name, each) for each in excluded)
    )


def members(kernel: Kernel, abi: str, kind: str, key: str, filters: list[str]) -> list[Constant]:
    if kind == "ALL":
        found = [each for each in kernel.constants[abi] if each.name.startswith(key)]
    elif (member := kernel.by_name[abi].get(key)) and member.enum:
        found = [each for each in kernel.constants[abi] if each.enum == member.enum]
    else:
        found = []
    for stretch in filter(STRETCH.fullmatch, filters):
        names = [each.name for each in found]
        first, last = map(names.index, stretch.split("-"))
        found = found[first : last + 1]
    filters = [each for each in filters if not STRETCH.fullmatch(each)]
    return [
        each
        for each in found
        if not each.is_limit and not each.name.startswith("__") and passes(each, filters)
    ]


def by_port(macro: str, x86_64: str, aarch64: str) -> str:
    if x86_64 == aarch64:
        return f"#define {macro} {x86_64}\n"
    return (
        f"#ifdef __aarch64__\n#define {macro} {aarch64}\n"
        f"#else\n#define {macro} {x86_64}\n#endif\n"
    )


def list_definitions(kernel: Kernel, code: str) -> Iterator[str]:
    lists: dict[tuple[str, str], list[str]] = {}
    for kind, key, rest in LIST.findall(code):
        if lists.setdefault((kind, key), STRING.findall(rest)) != STRING.findall(rest):
            sys.exit(f"uapi: {kind}({key}) has two sets of filters; give one a shorter prefix")
    for (kind, key), filters in sorted(lists.items()):
        x86_64, aarch64 = (
            ",".join(
                f' \\\n    {{"{each.name}", {literal(each.value)}}}'
                for each in members(kernel, abi, kind, key, filters)
            ).lstrip(" ")
            for abi in ("x86_64", "aarch64")
        )
        if not x86_64 and not aarch64:
            sys.exit(f"uapi: no constant matches {kind}({key})")
        yield "\n" + by_port(f"UAPI_{kind}_{key}", x86_64 or aarch64, aarch64 or x86_64)


def definitions(kernel: Kernel, code: str) -> Iterator[str]:
    # Any word may be a constant, as a table may be written with macros of its own.
    for name in sorted(set(IDENTIFIER.findall(STRING.sub("", LIST.sub("", code))))):
        if kernel.has(name) and not name.islower():
            values = (literal(kernel.value(name, abi)) for abi in ("x86_64", "aarch64"))
            yield by_port(f"UAPI_{name}", *values)
    yield from list_definitions(kernel, code)


def constant_headers(kernel: Kernel, sources: Path) -> Iterator[tuple[str, str]]:
    """The name and the text of each header."""
    users: dict[str, str] = defaultdict(str)
    for path in sorted(sources.rglob("*.[ch]")):
        text = path.read_text()
        for name in re.findall(r'^#include "decode/uapi/(\w+\.h)"', text, re.MULTILINE):
            users[name] += COMMENT.sub("", text)
    opening = '#pragma once\n\n#include "decode/uapi.h"\n\n/* clang-format off */\n'
    for name, code in users.items():
        yield name, kernel.banner + opening + "".join(definitions(kernel, code))

"""Finds every integer constant in the kernel's UAPI headers, by having clang work each one out."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ABIS = ("x86_64", "i386", "aarch64")

# The headers expect a few things of the C library, and the machine's own serves only one ABI.
LIBC_HEADERS = """arpa/inet.h endian.h fcntl.h inttypes.h netinet/if_ether.h netinet/in.h stdio.h
    stdlib.h string.h sys/ioctl.h sys/socket.h sys/time.h sys/types.h time.h unistd.h""".split()
PRELUDE = """
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <linux/ioctl.h>
#include <linux/socket.h>
#include <linux/time.h>
#include <linux/types.h>
typedef int pid_t;
typedef unsigned uid_t;
typedef long off_t, time_t, ssize_t;
typedef long long loff_t;
typedef unsigned short sa_family_t, domid_t;
typedef unsigned grant_ref_t;
struct sockaddr { sa_family_t sa_family; char sa_data[14]; };
#define MSG_FIN 0x200
#define BIT(n) (1UL << (n))
#define sockaddr_storage __kernel_sockaddr_storage
"""
# Other architectures' and other ABIs' versions of what asm/ gives, and lists of syscalls.
SKIPPED = re.compile(r"asm-generic/|[^/]+-linux-|asm/(unistd|posix_types_)|.*big_endian|linux/coda")
# An enumerator that only counts those before it.
SENTINEL = re.compile(r"(^|_)(MAX|LAST|NUM|NR|COUNT|CNT)(_|$)")
LIMIT = re.compile(r"_(MAX|CNT)$")
IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")


class Constant(NamedTuple):
    name: str
    header: str
    value: int = 0
    enum: str = ""  # the first enumerator of its enum
    is_limit: bool = False  # not a value in its own right
    is_encoded_ioctl: bool = False
    is_alias: bool = False


class Compiler:
    def __init__(self, include: Path, libc: Path, abi: str) -> None:
        self.folders = [include / f"{abi}-linux-gnu", include]
        self.command = ["clang", f"--target={abi}-linux-gnu", "-ffreestanding", "-nostdlibinc"]
        self.command += ["-ferror-limit=0", "-fno-caret-diagnostics", "-fno-spell-checking"]
        self.command += ["-Wno-everything", "-Werror=macro-redefined", "-xc", "-", "-o-"]
        self.command += [f"-I{folder}" for folder in (*self.folders, libc)]

    def run(self, source: str, *options: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.command, *options], input=source, capture_output=True, text=True, check=False
        )

    def failing_lines(self, source: str) -> set[int]:
        """The lines of the source that have an error, or include one."""
        lines, line = set(), 0
        for message in self.run(source, "-fsyntax-only").stderr.splitlines():
            place = re.match(r"(?:In file included from )?<stdin>:(\d+):", message)
            if place and ": note: " not in message:
                line = int(place[1])
            if "error: " in message:
                lines.add(line)
        return lines

    def header_name(self, path: str) -> str:
        for folder in self.folders:
            if Path(path).is_relative_to(folder):
                return str(Path(path).relative_to(folder))
        return ""

    def headers(self) -> list[str]:
        """Those of linux/ come first, so that they win where two define one name."""
        names = {
            str(path.relative_to(folder)) for folder in self.folders for path in folder.rglob("*.h")
        }
        usable = (name for name in names if not SKIPPED.match(name))
        return sorted(
            usable, key=lambda name: (name[0] == "+", Path(name).parent.name != "linux", name)
        )


def including(headers: list[str]) -> str:
    return PRELUDE + "#line 1\n" + "".join(f"#include <{header}>\n" for header in headers)


def compatible_sets(compiler: Compiler) -> Iterator[list[str]]:
    """Some headers clash with others. Few large sets compile much faster than each header alone."""
    waiting = compiler.headers()
    while waiting:
        chosen, first, waiting = waiting, waiting[0], []
        while chosen and (failing := compiler.failing_lines(including(chosen))):
            refused = [name for line, name in enumerate(chosen, 1) if line in failing] or chosen
            chosen = [name for name in chosen if name not in refused]
            waiting += (name for name in refused if name != first)
        if chosen:
            yield chosen


def enumerators(body: str, header: str) -> Iterator[Constant]:
    names = re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)", body)
    for name in names:
        counts = name == names[-1] and bool(SENTINEL.search(name))
        counts |= bool(LIMIT.search(name) and re.search(rf"\b{name}\s*=[^,]*[A-Z]", body))
        yield Constant(name, header, enum=names[0], is_limit=counts)


def candidates(compiler: Compiler, source: str) -> list[Constant]:
    """The enumerators, and the macros that may be numbers, in the order of their definition."""
    found: dict[str, Constant] = {}
    encoders = {"_IOC"}
    header = code = ""
    for line in compiler.run(source, "-E", "-dD").stdout.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            header = compiler.header_name(marker[1])
        elif macro := re.match(r"#define (\w+)(\(?)(.*)", line):
            name, has_parameters, body = macro.groups()
            used = IDENTIFIER.findall(body)
            if encoders.intersection(used):
                encoders.add(name)
            if header and body.strip() not in ("", name) and not has_parameters:
                if not re.search(r'[{};"]', body):
                    is_limit = bool(used and LIMIT.search(name))
                    found[name] = Constant(
                        name, header, 0, "", is_limit, name in encoders, [body.strip()] == used
                    )
        elif not line.startswith("#"):
            code += line + " "
            if ";" in line:
                for body in re.findall(r"\benum\b[^{};=]*\{([^}]*)\}", code):
                    found.update((each.name, each) for each in enumerators(body, header))
                code = ""
    return list(found.values())


def evaluate(compiler: Compiler, source: str) -> Iterator[Constant]:
    def defining(constants: list[Constant]) -> str:
        lines = (f"long long value_{each.name} = ({each.name}) | 0;\n" for each in constants)
        return source + "#line 1\n" + "".join(lines)

    constants = candidates(compiler, source)
    while failing := compiler.failing_lines(defining(constants)):
        constants = [each for line, each in enumerate(constants, 1) if line not in failing]
    code = compiler.run(defining(constants), "-S", "-emit-llvm").stdout
    values = dict(re.findall(r"^@value_(\w+) = .* i64 (-?\d+),", code, re.MULTILINE))
    for constant in constants:
        if constant.name in values:
            value = int(values[constant.name])
            # As an int, 1 << 31 is negative, but it is meant as a flag.
            yield constant._replace(value=-value if value == -(1 << 31) else value)


def read_constants(include: Path, abi: str) -> list[Constant]:
    """`include` is laid out as Debian's /usr/include, with asm/ in a folder for each ABI."""
    with tempfile.TemporaryDirectory() as libc:
        for name in LIBC_HEADERS:
            Path(libc, name).parent.mkdir(exist_ok=True)
            Path(libc, name).touch()
        compiler = Compiler(include, Path(libc), abi)
        found: dict[tuple[str, str], Constant] = {}
        for headers in compatible_sets(compiler):
            for constant in evaluate(compiler, including(headers)):
                found.setdefault((constant.header, constant.name), constant)
        return list(found.values())

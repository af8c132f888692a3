"""First inputs for each target, in the layout that the target reads."""

import struct
from collections.abc import Callable, Iterator

from differential import descriptions
from differential.comparison import make_calls
from differential.netlink import NETLINK_GENERATORS
from differential.runner import FIRST_NETLINK_FD
from harness.paths import ROOT
from harness.programs import build
from harness.recordings import KEPT, blocks_of

SYSCALL_NUMBERS = range(472)
TYPED_REQUESTS = 720  # or a few more than there are
POINTER = 0x10000
SEED_BLOCK_SIZES = {"E": 12000, "S": 1000}  # longer ones would make each run slow
# Small numbers, pointers and text, in a size that POINTER is a multiple of.
MEMORY = struct.pack("<8Q", POINTER + 64, 4, POINTER + 80, 2, 1, 0, POINTER, 16) + (
    b"%s %d %.*f\n\0\x1b[0m/etc/passwd".ljust(64, b"\0")
)


def call(*arguments: int, result: int = 2) -> bytes:
    """What view_call reads."""
    return struct.pack("<2x6Qq", *(arguments * 6)[:6], result) + MEMORY


def arguments() -> Iterator[bytes]:
    for abi in 0, 1:
        for number in SYSCALL_NUMBERS:
            for words in (POINTER,), (3, POINTER):
                yield struct.pack("<BHx", abi, number) + call(*words)


def ioctls() -> Iterator[bytes]:
    """The target takes a request by its place among those that have types."""
    for place in range(TYPED_REQUESTS):
        abi, option_set = place % 2, place % 3
        yield struct.pack("<BHB", abi, place, option_set) + call(3, 64 << 16, POINTER)


def netlink() -> Iterator[bytes]:
    topics = [*NETLINK_GENERATORS, *20 * ["netlink_route"], *6 * ["netlink_diag"]]
    for seed, topic in enumerate(topics):
        for each in make_calls(descriptions.load(8), [topic], 15, str(seed), 0):
            (fd, _, size), message = each.arguments, each.pieces[-1][1]
            words = call(fd - FIRST_NETLINK_FD, POINTER * len(message), size)
            yield bytes([0, seed % 2]) + words.removesuffix(MEMORY) + message


def record(kind: int, parts: int, subject: int, value: int, body: bytes, form: int = 0) -> bytes:
    """A `struct record` of src/agent/layout.h, and what follows it."""
    words = 4 + len(body) // 8
    header = struct.pack("<HBBIQQQ", words, kind | form << 4, parts, subject, 1000, POINTER, value)
    return header + body


def records() -> Iterator[bytes]:
    entry, leave, syscall_entry, syscall_exit = range(4)
    integers, floats, errno, registers = 1, 2, 4, 8
    settings, caller = bytes(2), 0x401000
    word = struct.pack("<Q", POINTER)
    chunk = struct.pack("<QQ", POINTER, len(MEMORY)) + MEMORY

    def syscall(number: int) -> bytes:
        entered = record(syscall_entry, 0, number, caller, word * 6 + chunk)
        return entered + record(syscall_exit, 0, number, 2, chunk)

    for number in SYSCALL_NUMBERS[::8]:
        yield settings + syscall(number)
    yield settings + record(entry, 0, 0, caller, b"") + record(leave, integers, caller, 1, word)
    for callee, form in (0, 0), (1, 1), (2, 2), (3, 3), (3, 4), *((n, 0) for n in range(4, 9)):
        parts = integers | floats | registers
        entered = record(entry, parts, callee, caller, word * 31 + chunk, form)
        left = record(leave, integers | floats | errno, caller, 1, word * 4 + chunk)
        yield settings + entered + syscall(1) + left


def recording() -> Iterator[bytes]:
    """Each kept recording, for each command line of recording.c."""
    for path in sorted(KEPT.glob("*.xtrace")):
        contents = [
            (block.kind.encode(), block.contents[: SEED_BLOCK_SIZES.get(block.kind)])
            for block in blocks_of(path)
        ]
        blocks = b"".join(kind + struct.pack("<H", len(data)) + data for kind, data in contents)
        for command_line in range(9):
            yield bytes([command_line]) + blocks


def elf() -> Iterator[bytes]:
    small = "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro,--build-id"
    for flags in (
        ["-s"],
        ["-s", "-m32"],
        ["-g0", "-fcf-protection", "-Wl,-z,ibtplt,-z,now,--hash-style=sysv"],
        ["-g0", "-fno-asynchronous-unwind-tables", "-fuse-ld=lld"],
        ["-s", "-fno-asynchronous-unwind-tables", "-DGO_TABLE"],
        ["-g0", "-O0", "-fno-asynchronous-unwind-tables"],
        ["-gdwarf-5"],
        ["-gdwarf-4", "-m32", "-gz"],
    ):
        yield build("fuzz_seed", *small, *flags).read_bytes()


def prototypes() -> Iterator[bytes]:
    shipped = sorted((ROOT / "src/decode/prototypes/shipped").glob("*.conf"))
    texts = [line for path in shipped for line in path.read_bytes().splitlines()[::4]]
    texts += [path.read_bytes() for path in sorted((ROOT / "tests/e2e/prototypes").glob("*.conf"))]
    texts += [
        b"typedef node = struct;\ntypedef node = struct(int, node*, node*);\nvoid walk(node*);",
        b"void f(int, +array(struct(int, array(char, elt1)*), arg1)*, string(array(char, zero(9))*));",
        b"enum[short](A, B=-3) f(hide(int), hex(ulong), oct(int), bool(int), bitvec(int), format);",
    ]
    for text in texts:
        yield text + b"\0\0" + call(POINTER, 3)


def patterns() -> Iterator[bytes]:
    yield b"mem*,!memcpy@libc,str[a-c]??@/lib/*\nmemset\n/lib/libc.so.6"
    yield b"!app:ns::f(int, char),operator<<,v<a,b>::*\n_ZN2ns1fEic\n/bin/app-1.2"
    yield b"crate::*@lib*\n_RNvCs1234_5crate4main\nlibcrate.so"


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    make.__name__: make
    for make in (arguments, ioctls, netlink, recording, records, elf, prototypes, patterns)
}

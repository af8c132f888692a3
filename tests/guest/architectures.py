"""What differs between the kinds of guest."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.paths import BUILD, ROOT, Unavailable


@dataclass(frozen=True)
class Architecture:
    name: str
    debian_name: str
    qemu: list[str]
    kernel_options: list[str]
    # Besides those that packages.txt lists for every guest.
    packages: list[str]
    # The command of ./dev that builds its xtrace, and the folder where that goes.
    dev_command: str
    build: Path
    # The host's compiler that stands in for "gcc", "clang" and so on. May raise Unavailable.
    compiler: Callable[[str], str]
    # The tests that run by default have one of these.
    marks: list[str]


X86_64 = Architecture(
    name="x86_64",
    debian_name="amd64",
    # These features only make emulation slower, and xtrace cannot tell that they are gone.
    qemu="qemu-system-x86_64 -machine q35 -cpu max,la57=off,erms=off,smap=off,smep=off".split(),
    kernel_options=["console=ttyS0", "tsc=reliable", "no_timer_check"],
    packages=["libc6-i386", "lib32gcc-s1", "lib32stdc++6"],
    dev_command="build",
    build=BUILD,
    compiler=lambda name: name,
    marks=["guest", "old_kernel"],
)


def _cross_compiler(name: str) -> str:
    if name == "javac":
        return name
    path = ROOT / "build" / "cross" / "bin" / f"aarch64-linux-gnu-{name}"
    if not path.exists():
        raise Unavailable(f"there is no {name} for aarch64")
    return str(path)


AARCH64 = Architecture(
    name="aarch64",
    debian_name="arm64",
    # The architected algorithm for pointer authentication is many times slower to emulate.
    qemu=["qemu-system-aarch64", "-machine", "virt", "-cpu", "max,pauth-impdef=on"],
    # The loader's syscalls here depend on where mappings fall, and some tests compare two runs.
    kernel_options=["console=ttyAMA0", "norandmaps"],
    packages=[],
    dev_command="cross",
    build=ROOT / "build" / "aarch64",
    compiler=_cross_compiler,
    marks=["arch"],
)

ARCHITECTURES = {architecture.name: architecture for architecture in (X86_64, AARCH64)}

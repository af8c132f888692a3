"""Builds the programs in tests/programs on demand, and keeps them in build/programs."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

from .guest import IN_GUEST, build_on_host
from .machine import IS_X86
from .paths import PROGRAM_CACHE, PROGRAM_SOURCES, Unavailable, locked

COMPILERS = {".c": "gcc", ".S": "gcc", ".cc": "g++", ".go": "go", ".rs": "rustc", ".java": "javac"}
OUTPUT_OPTIONS = {".go": ["build", "-o"], ".java": ["-d"]}
C_FLAGS = ["-g", "-O2", "-Wall", "-D_GNU_SOURCE", "-pthread", f"-I{PROGRAM_SOURCES}"]
# gcc-multilib would link the kernel's headers into place, but it conflicts with cross compilers.
FLAGS_FOR_32_BITS = ["-idirafter", "/usr/include/x86_64-linux-gnu"]
X86_FLAGS = re.compile(
    r"-m32|-fcf-protection|-mretpoline|-mindirect-branch|-mlvi|-Wl,-z,(ibt|retpoline)plt"
)


def build(name: str, *flags: str | Path, cc: str | None = None, output: str | None = None) -> Path:
    """Returns the executable made from tests/programs/NAME.{c,S,cc,go,rs}; for Java, the class path.

    `flags` follow the defaults, so "-O0", "-m32", "-static", "-shared" and libraries all work.
    `cc` names another compiler, such as "clang" or "musl-gcc". The file is called `output`, or
    else after its source. It is shared between tests: copy it before changing it.
    """
    if not IS_X86:
        if x86_flags := [flag for flag in flags if X86_FLAGS.match(str(flag))]:
            raise Unavailable(f"{x86_flags[0]} is particular to x86")
        flags = tuple(flag for flag in flags if flag != "-m64")
    if IN_GUEST:
        return build_on_host(name, flags, cc, output)
    source = _source_of(name)
    compiler = cc or default_compiler(name)
    if not shutil.which(compiler):
        raise Unavailable(f"{compiler} is not installed")
    arguments = _arguments(source, [str(flag) for flag in flags])
    inputs = [source, *(flag for flag in flags if isinstance(flag, Path) and flag.is_file())]
    digest = hashlib.sha256(repr((compiler, arguments, output)).encode())
    for path in _with_includes(inputs):
        digest.update(path.read_bytes())

    folder = PROGRAM_CACHE / digest.hexdigest()[:16]
    executable = folder / (output or source.stem)
    with locked(folder / ".lock"):
        if not (folder / ".built").exists():
            output_option = OUTPUT_OPTIONS.get(source.suffix, ["-o"])
            _compile([compiler, *output_option, str(executable), *arguments])
            (folder / ".built").touch()
    return executable


def default_compiler(name: str) -> str:
    return COMPILERS[_source_of(name).suffix]


def _source_of(name: str) -> Path:
    for suffix in ["", *COMPILERS]:
        if (source := PROGRAM_SOURCES / f"{name}{suffix}").is_file():
            return source
    raise FileNotFoundError(f"{PROGRAM_SOURCES} has no program called {name}")


def _arguments(source: Path, flags: list[str]) -> list[str]:
    if source.suffix in (".go", ".java"):
        return [*flags, str(source)]
    if source.suffix == ".rs":
        return ["-g", "-O", *flags, str(source)]
    return [*C_FLAGS, str(source), *flags, *(FLAGS_FOR_32_BITS if "-m32" in flags else [])]


def _with_includes(sources: list[Path]) -> list[Path]:
    found = list(sources)
    for source in found:
        for name in re.findall(rb'^#include "(.+)"', source.read_bytes(), re.MULTILINE):
            for folder in source.parent, PROGRAM_SOURCES:
                if (header := (folder / name.decode()).resolve()).exists() and header not in found:
                    found.append(header)
    return found


def _compile(command: list[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(command)}\n{result.stderr}")

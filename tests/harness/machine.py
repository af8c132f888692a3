"""The kind of processor that the tests run on."""

import platform
from pathlib import Path

import pytest

MACHINE = platform.machine()
IS_X86 = MACHINE == "x86_64"
LIBRARIES = Path(f"/lib/{MACHINE}-linux-gnu")
LOADER = Path("/lib64/ld-linux-x86-64.so.2" if IS_X86 else "/lib/ld-linux-aarch64.so.1")
MODERN_FORMS = dict(
    dup2="dup3", epoll_wait="epoll_pwait", pause="ppoll", poll="ppoll", rmdir="unlinkat"
)


def only_on(machine: str, subject: str) -> pytest.MarkDecorator:
    """Marks a test of something that other processors lack."""
    return pytest.mark.only_on(machine, subject)


def syscall_for(function: str) -> str:
    """The syscall that a function of libc makes: newer ports lack x86's oldest."""
    return function if IS_X86 else MODERN_FORMS.get(function, function)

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
    # For pytest's -k: the tests that run by default.
    selection: str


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
    # Each under one engine. The hazards that storm their thread with signals take too long.
    selection="guest or (test_attach.py or test_command.py) and not (auto or ptrace)"
    " or (test_job_control.py or test_stack_view.py) and not (agent or ptrace)"
    " or test_hazards.py and auto and (test_started or test_children_followed or test_attached_to)"
    " and not (interrupted or late_handler or tracer_signals or timer_signals)",
)


def _cross_compiler(name: str) -> str:
    path = ROOT / "build" / "cross" / "bin" / f"aarch64-linux-gnu-{name}"
    if not path.exists():
        raise Unavailable(f"there is no {name} for aarch64")
    return str(path)


def _any_of(*selections: str) -> str:
    return "(" + " or ".join(f"({selection})" for selection in selections) + ")"


# What the port has its own code for. None of these measures time, which emulation distorts.
AARCH64_UNDER_ONE_ENGINE = [
    "test_decode.py and (admin or async or ioctl or ipc or memory or process or signal)",
    "test_attach.py and (detaches or again)",
    "test_dwarf_arguments.py or test_prototypes.py",
    "test_function_probes.py or test_library_calls.py",
    "test_stack_view.py",
    "test_attached_for_a_round and tree and (aarch64_guarded or aarch64_moved or aarch64_registers)",
    "test_attached_for_a_round and tree and (own_traps or no_room_nearby)",
    "other_machines",
]
AARCH64_UNDER_EVERY_ENGINE = [
    "test_every_way_to_pass_a_value or test_usdt_operands or has_its_direct_caller",
    "test_started and plain-live",
    "test_attached_for_a_round and awkward_code-tree",
]
AARCH64_ENGINE = [
    "(waits_are_not or wait_in_progress or no_port) and agent",
    "inside_hooks or keep_to_stops or shared_thread or hot_site_stops and summary and auto",
]

AARCH64 = Architecture(
    name="aarch64",
    debian_name="arm64",
    # The architected algorithm for pointer authentication is many times slower to emulate.
    qemu=["qemu-system-aarch64", "-machine", "virt", "-cpu", "max,pauth-impdef=on"],
    kernel_options=["console=ttyAMA0"],
    packages=[],
    dev_command="cross",
    build=ROOT / "build" / "aarch64",
    compiler=_cross_compiler,
    selection=_any_of(
        f"{_any_of(*AARCH64_UNDER_ONE_ENGINE)} and not (ptrace or agent)",
        *AARCH64_UNDER_EVERY_ENGINE,
        "for_a_round and agent and (awkward_code or aarch64_registers or full_stack)",
        f"(test_attach.py or test_tiers.py or test_limits.py) and {_any_of(*AARCH64_ENGINE)}",
    ),
)

ARCHITECTURES = {architecture.name: architecture for architecture in (X86_64, AARCH64)}

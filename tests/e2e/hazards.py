"""The programs of tests/programs/hazards: how each is built, and what a tracer must count."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness.machine import MACHINE
from harness.paths import PROGRAM_SOURCES
from harness.processes import SLOWDOWN, Process
from harness.programs import build

HOT = 300
TIMEOUT = 120 * SLOWDOWN


@dataclass(frozen=True)
class Hazard:
    program: str
    arguments: str = ""
    flags: str = ""
    cc: str | None = None
    more_flags: Callable[[], list[str | Path]] = list
    # The exact calls of one round, by kind and name, besides the ticks.
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    child_ticks: int = 0
    status: int = 0
    ends: bool = False  # the process does not outlive its first round
    threaded: bool = False  # so its private mappings vary from round to round
    needs_root: bool = False
    # It can have no working standby, so by default it gets no probes: "always", "if attached", or
    # "if slow", where that depends on how long it keeps a signal pending.
    lacks_standby: str = ""
    machine: str = MACHINE  # the only one that it runs on
    slow: bool = False

    @property
    def name(self) -> str:
        words = [self.program, *self.arguments.split(), self.cc, *self.flags.split()]
        return "-".join(word.lstrip("-") for word in words if word)

    @property
    def is_go(self) -> bool:
        return (PROGRAM_SOURCES / "hazards" / f"{self.program}.go").exists()

    @property
    def has_imports(self) -> bool:
        return "-static" not in self.flags and not self.is_go

    @property
    def can_run(self) -> bool:
        return os.geteuid() == 0 or not self.needs_root

    def command(self) -> list[str | Path]:
        flags = [*self.flags.split(), *self.more_flags()]
        return [build(f"hazards/{self.program}", *flags, cc=self.cc), *self.arguments.split()]


def ticks_in(stderr: str) -> list[int]:
    return [int(count) for count in re.findall(r"^ticks (\d+)$", stderr, re.MULTILINE)]


def run_round(target: Process) -> None:
    """Returns once the program waits at the end of one more round."""
    rounds = target.stdout.count("done\n")
    target.send("+")
    target.wait_for(lambda: target.stdout.count("done\n") > rounds, "the round to end", TIMEOUT)


@dataclass
class Rounds:
    """Keeps a program that has run one round supplied with more."""

    target: Process
    asked: int = 1

    def feed(self) -> int:
        """Returns how many it has finished."""
        finished = self.target.stdout.count("done\n")
        self.target.send("+" * (finished + 8 - self.asked))
        self.asked = finished + 8
        return finished

    def are_finished(self) -> bool:
        return self.target.stdout.count("done\n") == self.asked


def assembly(name: str) -> Callable[[], list[str | Path]]:
    return lambda: [PROGRAM_SOURCES / "hazards" / f"{name}.S"]


def plugin_search_path() -> list[str | Path]:
    libraries = [
        build("hazards/plugin", "-shared", "-fPIC", f"-DVALUE={value}", output=name)
        for name, value in [("libfirst.so", 1), ("libsecond.so", 4)]
    ]
    return [f"-Wl,-rpath,$ORIGIN/../{library.parent.name}" for library in libraries]


def each(*names: str, times: int = HOT) -> dict[str, int]:
    return dict.fromkeys(names, times)


BUILDS = [
    Hazard("plain"),
    Hazard("plain", flags="-static"),
    Hazard("plain", flags="-static-pie"),
    Hazard("plain", flags="-m32", machine="x86_64"),
    Hazard("plain", flags="-O0", cc="clang"),
    Hazard("plain", cc="musl-gcc"),
    Hazard("plain", flags="-static", cc="musl-gcc"),
    Hazard("moving_stacks", counts={"function": {"main.descend": 404}}, threaded=True),
]

CALLS = [
    Hazard(
        "aliases",
        flags="-fno-builtin",
        counts={
            "libcall": each("memmove", "strchr", "index", "strspn") | {"memcpy": 2 * HOT},
            "function": each("chosen", "tail_calls_libc", "tail_calls_function"),
        },
    ),
    Hazard(
        "plugins",
        more_flags=plugin_search_path,
        counts={"syscall": {"getegid": 4 * HOT}, "libcall": each("dlopen", "dlclose", times=4)},
    ),
    Hazard(
        "syscall_origins",
        counts={"syscall": {"getegid": 5 * HOT, "sched_get_priority_max": HOT}},
    ),
    Hazard("bad_pointers", flags="-fno-builtin", counts={"syscall": {"writev": HOT // 2}}),
    Hazard("float_calls", counts={"libcall": each("snprintf", "strtold", "strtod", "ldiv")}),
    Hazard("sudden_end", "crash", status=-4, ends=True),
    Hazard("sudden_end", "kill", status=-9, ends=True, counts={"syscall": {"kill": 1}}),
]

CODE = [
    Hazard(
        "awkward_code",
        more_flags=assembly(f"awkward_code_{MACHINE}"),
        counts={
            "syscall": {"getegid": 2 * HOT // 3},
            "function": {"one_byte": 5 * HOT + HOT // 2, "three_bytes": 2 * HOT}
            | each("loop_at_entry", "branch_at_entry", "call_at_entry", "pc_relative")
            | each("calls_back_to_back", "jump_past_return_site", "branch_around_syscall"),
        },
    ),
    Hazard(
        f"{MACHINE}_registers",
        more_flags=assembly(f"{MACHINE}_registers_around"),
        counts={"syscall": each("getegid"), "function": each("changes_nothing")},
    ),
    Hazard("own_code", counts={"function": each("answer", times=2 * HOT)}),
    Hazard("own_segment", machine="x86_64"),
    Hazard("own_segment", "unseen", machine="x86_64"),
    Hazard("never_returns", counts={"function": each("fail", "neighbour")}, machine="x86_64"),
    Hazard(
        "large_heap",
        flags="-no-pie",
        counts={"function": each("crowded", times=2 * HOT)},
        machine="x86_64",
    ),
    Hazard("own_traps", counts={"function": each("begins_with_load")}),
]

AARCH64 = [
    Hazard(
        "aarch64_moved",
        more_flags=assembly("aarch64_moved_code"),
        counts={
            "function": each("begins_with_adr", "loads_word", "loads_signed_word", "loads_quad")
            | each("tests_bit", "takes_flags", "branches_away", "takes_lock", "takes_lock_later")
        },
        threaded=True,
    ),
    Hazard(
        "aarch64_guarded",
        flags="-mbranch-protection=standard -Wl,-z,now",
        counts={"libcall": each("_setjmp"), "function": each("leaf", "signs_its_return")},
    ),
    *(
        Hazard("aarch64_thread_pointer", way, counts={"function": {"busy": 6 * HOT}}, threaded=True)
        for way in ("inherited", "borrowed", "changing")
    ),
    # Linked so that the last page of its code has no room to spare either.
    Hazard("no_room_nearby", flags="-Wl,-z,norelro,-z,max-page-size=4096"),
]

STACKS = [
    Hazard("caller", counts={"libcall": {"dlsym": HOT, "backtrace": HOT // 2}}),
    Hazard(
        "exceptions", "300", counts={"libcall": each("qsort"), "function": each("throwing_compare")}
    ),
    # Here the unwinder's own functions are traced too.
    Hazard("exceptions", "10", "-static", counts={"function": {"throwing_compare": 10}}, slow=True),
    *(
        Hazard(
            "leaf_calls",
            flags=f"-fno-builtin {variant}",
            counts={"libcall": {"strnlen": 50 * 41, "strdup": 50}},
            machine="x86_64",
        )
        for variant in ("", "-fno-plt", "-DOWN_ALLOCATOR", "-DOWN_STREAM")
    ),
    *(
        Hazard("failing_new", flags=flags, counts={"function": each("on_failure")})
        for flags in ("", "-fno-plt")
    ),
    Hazard("longjmp", counts={"libcall": each("qsort"), "function": each("jumping_compare")}),
    Hazard("coroutines", counts={"libcall": {"swapcontext": 2 * HOT}}),
    Hazard("coroutines", "migrate", counts={"function": each("give_way")}, threaded=True),
    Hazard("recursion", "1000", counts={"function": {"descend": 1000}}),
    Hazard("recursion", "100000", counts={"function": {"descend": 100_000}}, slow=True),
    Hazard("full_stack", "guard"),
    Hazard("full_stack", "data"),
]

SIGNALS = [
    Hazard("handlers", counts={"function": each("on_inner", "on_outer", times=HOT // 2)}),
    Hazard("handlers", "altstack"),
    Hazard("timer_signals"),
    Hazard("timer_signals", "jump"),
    Hazard("interrupted"),
    Hazard("ignored_signals"),
    Hazard("sigchld"),
    Hazard("tracer_signals", "blocked", lacks_standby="if slow"),
    Hazard("tracer_signals", "ignored", lacks_standby="if slow"),
    Hazard("tracer_signals", "handled"),
    Hazard("tracer_signals", "threads", threaded=True),
    Hazard("late_handler", threaded=True),
    Hazard("all_blocked", threaded=True),
    Hazard("own_dispatch", machine="x86_64", lacks_standby="always"),
]

THREADS = [
    Hazard("threads", threaded=True),
    Hazard("threads", cc="musl-gcc", threaded=True),
    Hazard("thread_churn", counts={"libcall": {"pthread_exit": HOT // 5}}, threaded=True),
    Hazard("cancel", threaded=True),
    Hazard("cancel", flags="-fexceptions", threaded=True),
    Hazard("cancel", cc="musl-gcc", threaded=True),  # checks the pc, as glibc does from 2.41
    Hazard("leader_exits", status=5, ends=True),
]

PROCESSES = [
    Hazard("children", "fork", child_ticks=HOT),
    Hazard("children", "vfork", child_ticks=HOT),
    Hazard("children", "posix_spawn", child_ticks=HOT),
    Hazard("children", "clone3", child_ticks=HOT),
    Hazard("children", "shared-memory", child_ticks=HOT),
    Hazard("fork_in_threads", child_ticks=HOT, threaded=True),
    Hazard("exec", status=7, ends=True),
    Hazard("exec", "thread", status=7, ends=True),
]

RESTRICTIONS = [
    Hazard("seccomp", lacks_standby="always"),
    Hazard("seccomp", "late", lacks_standby="always"),
    Hazard("restricted", "close-all"),
    Hazard("restricted", "address-space", lacks_standby="if attached"),
    Hazard("restricted", "no-descriptors"),
    Hazard("restricted", "undumpable", needs_root=True),
    Hazard("restricted", "user", needs_root=True),
    Hazard("restricted", "chroot", needs_root=True),
]

HAZARDS = [
    hazard
    for hazard in BUILDS + CALLS + CODE + STACKS + SIGNALS + THREADS + PROCESSES + RESTRICTIONS
    if hazard.machine == MACHINE
] + (AARCH64 if MACHINE == "aarch64" else [])

"""Java and Node in each version, and the programs that the tests run in them."""

import re
import shutil
import subprocess
from pathlib import Path

from .conda import conda_program
from .guest import IN_GUEST
from .paths import GUEST_RUNTIMES, PROGRAM_SOURCES, Unavailable
from .processes import SLOWDOWN, Argument, Process, Processes
from .programs import build
from .samples import sample_for, sampled_stacks
from .xtrace import Record, Xtrace, unexpected_of_sampling

SERVICE_JS = PROGRAM_SOURCES / "languages" / "service.js"
SERVICE_JAVA = PROGRAM_SOURCES / "languages" / "Service.java"


def _in_guest(name: str, is_there: bool) -> Path:
    found = list(GUEST_RUNTIMES.glob(f"*/{name}"))
    if not found or not is_there:
        raise Unavailable("a guest has only Java 21 and Node 20, and only with --runtimes")
    return found[0]


def java_of(version: int) -> Path:
    if IN_GUEST:
        return _in_guest("java", version == 21)
    for debians in Path("/usr/lib/jvm").glob(f"java-{version}-*/bin/java"):
        return debians
    return conda_program("java", f"openjdk={version}")


def node_of(version: int) -> Path:
    if IN_GUEST:
        return _in_guest("node", version == 20)
    own = shutil.which("node")
    if own and subprocess.check_output([own, "-v"], text=True).startswith(f"v{version}."):
        return Path(own)
    return conda_program("node", f"nodejs={version}")


def java_classes() -> Path:
    return build("languages/Service", "--release", "17")


def java_service(version: int, *options: str) -> list[Argument]:
    """Takes a mode of Service.java after it."""
    return [java_of(version), "-XX:-UsePerfData", *options, "-cp", java_classes(), "Service"]


def start_stuck_java(processes: Processes, version: int, *options: str) -> Process:
    library = build("languages/jni_method", "-shared", "-fPIC", output="libmethod.so")
    # A thread then waits for the compiler, so that what has run often is compiled for certain.
    orders = "quiet", "exclude,Service::warmThenRest", "exclude,Service::maybeRest"
    compiling = "-Xbatch", *(f"-XX:CompileCommand={order}" for order in orders)
    target = processes.start(*java_service(version, *compiling, *options), "stuck", library)
    target.wait_for_output(f"{target.pid}\n")
    return target


def start_node_in_every_tier(processes: Processes, version: int) -> Process:
    addon = build("languages/node_addon", "-shared", "-fPIC", output="addon.node")
    options = "--allow-natives-syntax", "--sparkplug"
    target = processes.start(node_of(version), *options, SERVICE_JS, "tiers", addon)
    target.wait_for(lambda: target.stdout.count("\n") == 2, "both threads' own stacks")
    return target


def places_in(language: str, frames: list[Record]) -> list[tuple[str, str | None, int]]:
    """Each frame of that language, as its function, file and line."""
    return [
        (frame["function"], frame.get("file"), frame.get("line", 0))
        for frame in frames
        if frame.get("language") == language
    ]


def line_with(source: Path, text: str) -> int:
    (line,) = [at for at, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return line


def functions_in(source: Path) -> dict[str, dict[int, str]]:
    """The lines of each function that is declared with a keyword, by their numbers."""
    text = source.read_text()
    declaration = r"^( *)(?:static|function|async) (?:[\w ]+ )?(\w+)\(.*\{\n(?:.*\n)*?\1\}"
    return {
        found[2]: dict(enumerate(found[0].splitlines(), 1 + text.count("\n", 0, found.start())))
        for found in re.finditer(declaration, text, re.MULTILINE)
    }


def check_busy_profile(xtrace: Xtrace, target: Process, language: str, source: Path) -> set[str]:
    """Holds the stacks to the program's source, and returns the name of every frame in them."""
    trace = sample_for(xtrace, target, 2.0 * SLOWDOWN, "--profile=cpu", f"--rate={499 // SLOWDOWN}")
    assert target.running and not unexpected_of_sampling(trace.notices)
    functions = functions_in(source)
    whole = total = 0
    seen = set()
    for frames, weight in sampled_stacks(trace):
        seen |= {frame["name"] for frame in frames}
        total += weight
        whole += weight * (frames[0]["name"] != "[truncated]")
        caller = None
        for function, file, line in places_in(language, frames):
            name = function.rpartition(".")[2]
            lines = functions.get(name, {}) if Path(file or "").name == source.name else {}
            assert not lines or line in lines, f"{function} has no line {line}"
            assert not lines or not caller or name in caller, f"{caller} does not call {name}"
            # Where V8 has kept no positions, a frame has the line on which its function starts.
            is_exact = lines and (language == "java" or line != min(lines))
            caller = lines[line] if is_exact else None
    assert whole >= 0.99 * total
    return seen

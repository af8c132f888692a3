"""Fails if a file includes a header from a later layer, a view asks the machine, a folder has too
many C files, or recordings leave a field out."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from check_stored import forgotten_fields

# Each may use only those before it. docs/architecture.md says what they hold.
LAYERS = [
    *("base", "arch", "model", "standby", "agent", "host", "symbols", "decode", "find"),
    *("sources", "report", "views", "watch", "session", "cli"),
]
# The layout of what lies in the target's memory, which a port's code and the model share.
LAYOUT_HEADER = re.compile(
    r"(agent|standby)/(capture|format|layout|offsets|short_counts|action)\.h"
)
# A view is a function of its events, so that a replay gives what a live run does.
ASKS_MACHINE = re.compile(
    r'"host/[^"]+"|"symbols/mappings\.h"|"/proc/|\b(?:procfs_\w+|clock_now|clock_epoch_offset|'
    r"clock_gettime|gettimeofday|time|getpagesize|sysconf|uname|process_memory_of)\("
)
MOST_FILES = 25
TABLES = Path("src/decode/syscalls")


def layer_of(path: Path) -> str:
    return path.parts[1] if path.parts[0] == "src" else path.parts[0]


def wrong_includes(path: Path, text: str) -> Iterator[str]:
    layer = layer_of(path)
    for header in re.findall(r'^#include "(\w+/[^"]+)"', text, re.MULTILINE):
        used = layer_of(Path(header))
        if LAYERS.index(used) > LAYERS.index(layer) and not (
            layer != "base" and LAYOUT_HEADER.fullmatch(header)
        ):
            yield f"{path}: {layer} may not include {header}"


def problems(root: Path) -> Iterator[str]:
    files = sorted(
        path.relative_to(root) for top in ("arch", "src") for path in (root / top).rglob("*.[chS]")
    )
    for path in files:
        text = (root / path).read_text()
        yield from wrong_includes(path, text)
        for use in ASKS_MACHINE.findall(text) if layer_of(path) == "views" else []:
            yield f"{path}: a view may not use {use.rstrip('(')}; have a source send it as an event"
    yield from forgotten_fields(root)
    for folder, count in Counter(path.parent for path in files if path.suffix == ".c").items():
        if count > MOST_FILES and not folder.is_relative_to(TABLES):
            yield f"{folder}: {count} C files are more than {MOST_FILES}; split the folder"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)

"""Fails if a file includes a header from a later layer, or a folder has too many C files."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# Each may use only those before it. docs/architecture.md says what they hold.
LAYERS = [
    *("base", "arch", "model", "standby", "agent", "host", "symbols", "decode", "find"),
    *("sources", "report", "views", "watch", "session", "cli"),
]
# The layout of what lies in the target's memory, which a port's code and the model share.
LAYOUT_HEADER = re.compile(
    r"(agent|standby)/(capture|format|layout|offsets|short_counts|action)\.h"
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
        yield from wrong_includes(path, (root / path).read_text())
    for folder, count in Counter(path.parent for path in files if path.suffix == ".c").items():
        if count > MOST_FILES and not folder.is_relative_to(TABLES):
            yield f"{folder}: {count} C files are more than {MOST_FILES}; split the folder"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)

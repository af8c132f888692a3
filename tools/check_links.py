"""Fails if the docs link to a page or heading, or name a source file, that is not there."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def problems(root: Path) -> Iterator[str]:
    code = [path for top in ("arch", "src", "tests", "tools") for path in (root / top).rglob("*")]
    known = "\n".join(f"/{path.relative_to(root)}" for path in code) + "\n"
    for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
        text = page.read_text()
        for name, anchor in re.findall(r"\]\(([\w./-]+\.\w+)?(?:#([\w-]+))?\)", text):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page}: nothing is at {name}#{anchor}"
        for name in re.findall(r"`(\w+/[a-z0-9_/]+\.(?:c|h|def|py))`", text):
            if f"/{name}\n" not in known and not name.startswith(("linux/", "asm/", "sys/")):
                yield f"{page}: there is no {name}"
    for path in filter(Path.is_file, [*code, root / "docs/xtrace.1"]):
        for name in re.findall(rb"\bdocs/[\w-]+\.md", path.read_bytes()):
            if "__pycache__" not in path.parts and not (root / name.decode()).exists():
                yield f"{path}: there is no {name.decode()}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)

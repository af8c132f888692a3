"""Writes src/decode/uapi/ from the kernel's UAPI headers. See docs/decoding.md."""

import argparse
from pathlib import Path

from kernel import CACHE, Kernel, update_cache
from tables import constant_headers

SOURCES = Path(__file__).resolve().parents[2] / "src"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 tools/uapi", description=__doc__)
    parser.add_argument("--update", action="store_true", help="fetch the newest headers first")
    parser.add_argument("--package", type=Path, help="take them from this linux-libc-dev .deb")
    options = parser.parse_args()
    if options.update or options.package or not CACHE.exists():
        update_cache(options.package)

    kernel = Kernel()
    for name, text in constant_headers(kernel, SOURCES):
        path = SOURCES / "decode/uapi" / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main()

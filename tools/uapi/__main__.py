"""Writes src/decode/uapi/ from the kernel's UAPI headers. See docs/decoding.md."""

import argparse
from pathlib import Path

from kernel import CACHE, Kernel, update_cache
from tables import constant_headers
from requests_table import request_table

SOURCES = Path(__file__).resolve().parents[2] / "src"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 tools/uapi", description=__doc__)
    parser.add_argument("--update", action="store_true", help="fetch the newest headers first")
    parser.add_argument(
        "--packages", type=Path, nargs="+", default=[], help="take them from these .deb files"
    )
    options = parser.parse_args()
    if options.update or options.packages or not CACHE.exists():
        update_cache(options.packages)

    kernel = Kernel()
    for name, text in (*constant_headers(kernel, SOURCES), ("requests.def", request_table(kernel))):
        path = SOURCES / "decode/uapi" / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    main()

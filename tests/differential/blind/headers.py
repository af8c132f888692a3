"""The constants of the kernel's headers, as tools/uapi has cached them."""

import json
import os
from bisect import bisect_left
from functools import cache
from itertools import takewhile
from pathlib import Path

CACHE = Path(
    os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "xtrace/kernel-constants.json"
)


@cache
def _constants() -> list[tuple[str, int, bool]]:
    rows = (row for abi in json.loads(CACHE.read_text()).values() for row in abi)
    return sorted({(name, value, is_request) for name, _, value, _, _, is_request, _ in rows})


def values_named(prefix: str) -> set[int]:
    following = _constants()[bisect_left(_constants(), (prefix,)) :]
    return {each[1] for each in takewhile(lambda each: each[0].startswith(prefix), following)}


def requests() -> set[int]:
    return {value % 2**32 for _, value, is_request in _constants() if is_request}

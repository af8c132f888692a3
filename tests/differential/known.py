"""The differences that are meant. docs/strace.md lists them."""

import re

# What strace's line has, in a line that may then differ.
PATTERNS = [
    r"\bsi_signo=.*\bsi_code=.*\b(SEGV_BNDERR|SEGV_PKUERR|BUS_MCEERR_A[RO])\b",
]
_ANY = re.compile("|".join(f"(?:{pattern})" for pattern in PATTERNS))


def is_known(expected: str) -> bool:
    return bool(_ANY.search(expected))

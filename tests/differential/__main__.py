"""Generates calls from xtrace's descriptions, and compares its text for them with strace 7.2's."""

import argparse
import re
import sys

from harness.conda import conda_prefix

from . import descriptions
from .comparison import (
    SPECIAL,
    UNPLAYABLE,
    VARIANTS,
    add_report_options,
    compare,
    make_calls,
    report,
)
from .runner import Runner
from .sweep import sweep


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev differential", description=__doc__)
    add = parser.add_argument
    add(
        "calls",
        nargs="*",
        default=[".*"],
        help=f"regular expressions for syscall names, or for these: {list(SPECIAL)}",
    )
    add("--skip", default="", help="a regular expression for names to leave out")
    add("--count", type=int, default=20, help="calls of each name in each variant")
    add("--seed", default="1")
    add("--bits", type=int, choices=[64, 32], default=64)
    add("--variants", help=f"their numbers, with commas: {dict(enumerate(VARIANTS))}")
    add("--sweep", action="store_true", help="add every netlink attribute in turn")
    add_report_options(parser)
    return parser.parse_args()


def main() -> int:
    options = parse()
    prefix = conda_prefix("strace=7.2")
    if not prefix:
        sys.exit("differential: it needs micromamba, to install strace 7.2")
    described = descriptions.load(options.bits // 8)
    names = [
        name
        for name in (*described.calls, *SPECIAL)
        if re.fullmatch("|".join(options.calls), name)
        and not (name in UNPLAYABLE or re.fullmatch(options.skip, name))
    ]
    if not names:
        sys.exit("differential: no syscall has such a name")
    chosen = map(int, options.variants.split(",")) if options.variants else range(len(VARIANTS))
    found, total = [], 0
    with Runner(prefix / "bin" / "strace", described.word) as runner:
        for number in chosen:
            words, result = VARIANTS[number]
            seed = f"{options.seed} {number}"
            calls = make_calls(described, names, options.count, seed, result or 0)
            calls += sweep(described) if options.sweep else []
            found += compare(runner, described, calls, words, result)
            total += len(calls)
    return report(found, total, options)


if __name__ == "__main__":
    sys.exit(main())

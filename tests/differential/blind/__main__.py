"""Explores strace 7.2's decoding, and compares xtrace's text for the calls that it tried."""

import argparse
import pickle
import re
import sys
from collections.abc import Iterator
from hashlib import sha1

from harness.conda import conda_prefix

from .. import descriptions
from ..comparison import UNPLAYABLE, Difference, add_report_options, report
from ..known import is_known
from ..memory import Call
from ..runner import Runner
from . import corpus, explorer, headers

VARIANTS = [
    explorer.OPTIONS,
    "",
    "-X raw -v",
    "-X verbose -v",
    "-s2 -y",
    "-s0 -yy -xx",
    "-e verbose=none",
    "-e raw=all",
]
BATCH = 30000


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev differential-blind", description=__doc__)
    add = parser.add_argument
    add("calls", nargs="*", default=[".*"], help="regular expressions for syscall names")
    add("--skip", default="", help="a regular expression for names to leave out")
    add("--commands", default="", help="a regular expression for the commands to compare")
    add("--explore", action="store_true", help="again, even what has been explored before")
    add("--variants", help=f"their numbers, with commas: {dict(enumerate(VARIANTS))}")
    add("--one-in", type=int, default=1, help="compare only a sample")
    add_report_options(parser)
    return parser.parse_args()


def reference(runner: Runner, options: str, tried: list[corpus.Tried]) -> list[str]:
    if options == explorer.OPTIONS:
        return [each.line for each in tried]
    calls = [each.call for each in tried]
    cached = corpus.FOLDER / f"lines-{sha1(b''.join([options.encode(), *calls])).hexdigest()}"
    if not cached.exists():
        cached.write_bytes(pickle.dumps(runner.reference(options, calls)))
    lines: list[str] = pickle.loads(cached.read_bytes())
    return lines


def compare(runner: Runner, options: str, tried: list[corpus.Tried]) -> Iterator[Difference]:
    lines = runner.trace(runner.link, options, [each.call for each in tried])
    for each, expected, actual in zip(tried, reference(runner, options, tried), lines, strict=True):
        if expected and expected != actual and not is_known(expected, actual):
            yield Difference(Call.decode(each.topic, each.call), options, expected, actual)


def main() -> int:
    options = parse()
    prefix = conda_prefix("strace=7.2")
    if not prefix or not headers.CACHE.exists():
        sys.exit("differential: it needs micromamba, and a run of `python3 tools/uapi`")
    numbers = {
        name: number
        for name, number in descriptions.load(8).numbers.items()
        if re.fullmatch("|".join(options.calls), name)
        and not (name in UNPLAYABLE or re.fullmatch(options.skip, name))
    }
    chosen = map(int, options.variants.split(",")) if options.variants else range(len(VARIANTS))
    found, total = [], 0
    with Runner(prefix / "bin" / "strace") as runner:
        unexplored = [name for name in numbers if not (corpus.FOLDER / name).exists()]
        corpus.explore(runner, numbers if options.explore else {n: numbers[n] for n in unexplored})
        tried = [each for name in numbers for each in corpus.kept(name)]
        tried = [each for each in tried if re.search(options.commands, each.topic)]
        # With no signal, xtrace takes a restart for its own doing, and hides it.
        tried = [each for each in tried if ") = ? ERESTART" not in each.line]
        notable = list({each.line or each.call: each for each in tried if each.is_notable}.values())
        for number in chosen:
            sample = (notable if number else tried)[number % options.one_in :: options.one_in]
            total += len(sample)
            for start in range(0, len(sample), BATCH):
                found += compare(runner, VARIANTS[number], sample[start : start + BATCH])
    return report(found, total, options)


if __name__ == "__main__":
    sys.exit(main())

"""The calls that CI compares. They are kept in a file, so that no change to a decoder redraws them.

Run as a program, this chooses them anew: of the generated and the explored calls that both tracers
print alike, each that brings a member, a form or a constant that no earlier one has.
"""

import json
import lzma
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness.conda import conda_prefix

from . import descriptions
from .blind import corpus, explorer, variants
from .comparison import SPECIAL, UNPLAYABLE, VARIANTS, make_calls
from .known import is_known
from .memory import FAILURE
from .runner import Runner
from .sweep import edges, sweep

FILE = Path(__file__).with_name("kept_calls.json.xz")
LONGEST_CALL = 1200  # bytes
# What depends on the moment, on other processes, or on memory that xtrace may map.
UNSTEADY = re.compile(r"^kcmp|ERESTART|EINTR|if_nametoindex\(\"(?!lo\")|\b0x[2-7]\w{5}\b")


def load() -> dict[str, list[bytes]]:
    """The encoded calls for each set of options."""
    kept = json.loads(lzma.decompress(FILE.read_bytes()))
    return {options: [bytes.fromhex(call) for call in calls] for options, calls in kept.items()}


def features(topic: str, line: str, with_constants: bool) -> set[object]:
    members = explorer.forms(explorer.members(line))
    found: set[object] = {
        (topic, label, explorer.SYMBOL.sub("A", form)[:4]) for label, form in members
    }
    constants = explorer.symbols(explorer.STRING.sub("", line)) if with_constants else set()
    return found | constants | {topic}


def novel(tried: list[corpus.Tried], seen: set[object], with_constants: bool) -> Iterator[bytes]:
    for each in tried:
        is_usable = each.line and len(each.call) < LONGEST_CALL and not UNSTEADY.search(each.line)
        if is_usable and not (found := features(each.topic, each.line, with_constants)) <= seen:
            seen |= found
            yield each.call


def explored(described: descriptions.Descriptions) -> Iterator[tuple[str, list[bytes]]]:
    """Every constant is kept once, and the forms take turns under the other options."""
    tried = [
        each
        for name in described.numbers
        if (corpus.FOLDER / name).exists()
        for each in variants.distinct(list(corpus.kept(name)))
    ]
    yield explorer.OPTIONS, list(novel(tried, set(), True))
    forms = list(novel([each for each in tried if each.is_notable], set(), False))
    others = [options for options, choose in variants.VARIANTS if choose is variants.notable]
    for turn, options in enumerate(others):
        yield options, forms[turn :: len(others)]


def generated(described: descriptions.Descriptions) -> Iterator[tuple[str, list[bytes]]]:
    syscalls = [name for name in described.calls if name not in UNPLAYABLE]
    for options, result in VARIANTS:
        if options == "-Y":  # it names whichever processes have the ids that were drawn
            continue
        seed = f"{options} {result}"
        calls = make_calls(described, syscalls, 1, seed, result or 0)
        calls += make_calls(described, list(SPECIAL), 15, seed, result or 0)
        calls += make_calls(described, ["ioctl"], 100, seed, result or 0)
        if not options and result is None:
            calls += [*list(sweep(described))[::9], *edges()]
        usual = FAILURE if result is None else result
        encoded = (call.encode(described.numbers[call.name], usual) for call in calls)
        yield options, [each for each in encoded if len(each) < LONGEST_CALL]


def main() -> None:
    prefix = conda_prefix("strace=7.2")
    if not prefix or not corpus.FOLDER.exists():
        sys.exit("differential: it needs micromamba, and a run of `./dev differential blind`")
    described = descriptions.load(8)
    kept = defaultdict(list)
    with Runner(prefix / "bin" / "strace") as runner:
        for options, calls in (*explored(described), *generated(described)):
            lines = zip(runner.reference(options, calls), runner.own(options, calls), strict=True)
            kept[options] += [
                call.hex()
                for call, (expected, actual) in zip(calls, lines)
                if expected == actual and not is_known(actual) and not UNSTEADY.search(actual)
            ]
            print(f"[{options}] has {len(kept[options])} calls, after {len(calls)} more were tried")
    FILE.write_bytes(lzma.compress(json.dumps(kept).encode()))


if __name__ == "__main__":
    main()

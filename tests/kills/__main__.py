"""Prints each harm as it is found, and then a table."""

import argparse
import random
import sys

from harness.processes import clean_up_on_termination
from harness.xtrace import ENGINES

from . import __doc__ as description
from .targets import TARGETS
from .trials import PHASES, STAGES, Outcome, kill_repeatedly


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev kills", description=description)
    add = parser.add_argument
    add("--engine", action="append", choices=ENGINES, help="default: all")
    add("--target", action="append", choices=TARGETS, help="default: all")
    add("--phase", action="append", choices=PHASES, help="default: all")
    add("--kills", type=int, default=1000, help="for each engine; default: %(default)s")
    add("--seed", type=int, default=random.randrange(1 << 32))
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be 1 or more")
    return options


def table_line(*cells: object) -> str:
    return "{:8}{:12}{:>14}{:>14}{:>14}".format(*cells)


def scores(outcomes: list[Outcome]) -> list[str]:
    return [
        f"{sum(outcome.stages_passed > stage for outcome in outcomes)}/{len(outcomes)}"
        for stage in range(len(STAGES))
    ]


def main() -> int:
    options = parse_options()
    clean_up_on_termination()
    names, phases = options.target or TARGETS, options.phase or list(PHASES)
    print(f"seed {options.seed}", flush=True)
    table = [table_line("engine", "target", *STAGES)]
    everything = []
    for engine in options.engine or ENGINES:
        of_engine = []
        for index, name in enumerate(names):
            share = len(range(index, options.kills, len(names)))
            outcomes = []
            for outcome in kill_repeatedly(name, engine, share, options.seed, phases):
                outcomes.append(outcome)
                if outcome.harm:
                    stage = STAGES[outcome.stages_passed]
                    print(f"{name}, {outcome.trial}: not {stage}: {outcome.harm:.600}", flush=True)
            table.append(table_line(engine, name, *scores(outcomes)))
            of_engine += outcomes
        table.append(table_line(engine, "all", *scores(of_engine)))
        everything += of_engine
    print("", *table, sep="\n")
    return 0 if everything and not any(outcome.harm for outcome in everything) else 1


sys.exit(main())

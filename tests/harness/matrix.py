"""Thins out the cases of tests that run under each engine."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Hashable

import pytest

from .xtrace import ENGINES

# A case's parameters, as pairs of a name and a value.
Case = frozenset[tuple[str, Hashable]]

MATRICES = {
    "full": "every case under every engine",
    "pairs": "enough cases that every two values of a test's parameters meet",
    "once": "every case under one engine; they take turns",
    "sample": "as once, but at most three cases of each test",
}


def covering_pairs(cases: list[Case]) -> set[Case]:
    """A greedy choice, in which every two values that meet in `cases` still meet."""
    unmet = {case: _pairs_in(case) for case in cases}
    sharers = defaultdict(list)
    for case, pairs in unmet.items():
        for pair in pairs:
            sharers[pair].append(case)
    chosen = set()
    while unmet[best := max(cases, key=lambda case: len(unmet[case]))]:
        chosen.add(best)
        for pair in list(unmet[best]):
            for case in sharers[pair]:
                unmet[case].discard(pair)
    return chosen


def taking_turns(cases: list[Case], first_turn: int) -> set[Case]:
    """One of each set of cases that differ only in their engine."""
    alike = defaultdict(list)
    for case in cases:
        alike[case - {("engine", engine) for engine in ENGINES}].append(case)
    return {group[turn % len(group)] for turn, group in enumerate(alike.values(), first_turn)}


def thin_out(items: list[pytest.Item], matrix: str) -> list[pytest.Item]:
    """Every worker makes the same choice, as xdist requires."""
    if matrix == "full":
        return items
    tests: dict[str, dict[Case, pytest.Item]] = defaultdict(dict)
    for item in items:
        if (case := _case_of(item)) and not _is_skipped(item):
            tests[item.nodeid.partition("[")[0]][case] = item
    left_out = set()
    for name, cases in tests.items():
        if matrix == "pairs":
            kept = covering_pairs(list(cases))
        else:
            kept = taking_turns(list(cases), zlib.crc32(name.encode()))
        left_out |= {item for case, item in cases.items() if case not in kept}
    kept_items = [item for item in items if item not in left_out]
    return sample_of(kept_items) if matrix == "sample" else kept_items


def sample_of(items: list[pytest.Item]) -> list[pytest.Item]:
    tests = defaultdict(list)
    for item in items:
        tests[item.nodeid.partition("[")[0]].append(item)
    chosen = {cases[at] for cases in tests.values() for at in (0, len(cases) // 2, -1)}
    return [item for item in items if item in chosen]


def is_marked(item: pytest.Item, name: str) -> bool:
    """A mark that names engines holds only under those."""
    engine = dict(_case_of(item) or ()).get("engine")
    return any(not mark.args or engine in (None, *mark.args) for mark in item.iter_markers(name))


def _case_of(item: pytest.Item) -> Case | None:
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "engine" not in parameters:
        return None
    return frozenset(
        (name, value if isinstance(value, str) else repr(value))
        for name, value in parameters.items()
    )


def _is_skipped(item: pytest.Item) -> bool:
    """Such a case must not stand in for one that would run."""
    conditions = [mark.args[0] for mark in item.iter_markers("skipif")]
    return any(conditions) or bool(item.get_closest_marker("skip"))


def _pairs_in(case: Case) -> set[Case]:
    return {frozenset(pair) for pair in itertools.combinations(case, 2)} or {case}

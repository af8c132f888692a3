"""The fixtures. docs/testing.md shows how to use them."""

import fcntl
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest
from harness.guest import IN_GUEST
from harness.machine import MACHINE
from harness.matrix import MATRICES, is_marked, thin_out
from harness.paths import Unavailable
from harness.processes import Processes, clean_up_on_termination
from harness.terminal import Terminal
from harness.xtrace import ENGINES, Xtrace


def pytest_addoption(parser: pytest.Parser) -> None:
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in MATRICES.items())
    parser.addoption("--matrix", choices=list(MATRICES), default="pairs", help=meanings)
    parser.addoption("--marked", action="append", help="keep the tests with any of these marks")


def pytest_itemcollected(item: pytest.Item) -> None:
    for machine, subject in [mark.args for mark in item.iter_markers("only_on")]:
        if machine == "aarch64":
            item.add_marker(pytest.mark.arch)
        if machine != MACHINE:
            item.add_marker(pytest.mark.skip(f"{subject} is particular to {machine}"))


def pytest_configure(config: pytest.Config) -> None:
    clean_up_on_termination()
    if IN_GUEST and config.option.basetemp:  # its parent was made on the host
        Path(config.option.basetemp).mkdir(parents=True, exist_ok=True)


@pytest.hookimpl(trylast=True)  # type: ignore[misc]
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Runs after -k and -m have chosen, so that only what they chose is thinned out."""
    kept = items
    if not IN_GUEST and not config.option.collectonly:
        kept = [item for item in kept if not item.get_closest_marker("guest")]
    if marks := config.getoption("marked"):
        kept = [item for item in kept if any(is_marked(item, mark) for mark in marks)]
        if IN_GUEST:  # where even a skip takes time
            kept = [item for item in kept if not item.get_closest_marker("skip")]
    kept = thin_out(kept, config.getoption("matrix"))
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept
    # First, when there is no long test to wait for.
    items.sort(key=lambda item: not item.get_closest_marker("alone"))
    items.sort(key=lambda item: any(mark.kwargs.get("last") for mark in item.iter_markers("guest")))


@pytest.fixture(params=ENGINES)
def engine(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def processes(tmp_path: Path) -> Iterator[Processes]:
    """Starts commands in the test's temporary folder, and kills what is left of them."""
    started = Processes(tmp_path)
    yield started
    started.close()


@pytest.fixture
def xtrace(processes: Processes, engine: str) -> Xtrace:
    """A test that asks for this runs once under each engine."""
    return Xtrace(processes, engine)


@pytest.fixture
def plain_xtrace(processes: Processes) -> Xtrace:
    """xtrace with no --engine option, for what no engine takes part in."""
    return Xtrace(processes)


@pytest.fixture
def terminal(processes: Processes) -> Iterator[Terminal]:
    """A shell on a screen of 80 by 24."""
    opened = Terminal(processes)
    yield opened
    opened.close()


@pytest.fixture(autouse=True)
def take_turn(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[None]:
    """A neighbour's ptrace stops preempt a thread so often that its clocks disagree."""
    common = tmp_path_factory.getbasetemp().parent
    is_alone = request.node.get_closest_marker("alone")
    with open(common / "turn", "w") as turn:
        # Without a queue, tests that share their turns could keep one that does not waiting.
        with open(common / "queue", "w") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(turn, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        yield


@pytest.fixture(autouse=True)
def fail_on_sanitizer_reports(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[None]:
    """The engine's exit status and standard error may go unread, so reports are sent to files."""
    folder = tmp_path_factory.mktemp("sanitizer")
    monkeypatch.setenv("ASAN_OPTIONS", f"log_path={folder}/report")
    monkeypatch.setenv("UBSAN_OPTIONS", f"log_path={folder}/report:print_stacktrace=1")
    yield
    reports = [report.read_text() for report in folder.iterdir()]
    assert not reports, "\n".join(reports)


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    """Turns a missing tool into a skip."""
    if call.excinfo and isinstance(call.excinfo.value, Unavailable):
        try:
            pytest.skip(str(call.excinfo.value))
        except pytest.skip.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()
    yield

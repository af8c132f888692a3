"""--stalls."""

import re
import threading
from contextlib import contextmanager

import pytest
from harness.servers import Nginx, Redis
from harness.troubles import start_trouble

pytestmark = pytest.mark.host("under emulation every turn of a loop is slow")


def functions(stall):
    return [frame["function"] for frame in stall["frames"]]


def stalls_of(xtrace, *arguments):
    """The first few that are seen from end to end."""
    tracing = xtrace.start("--format=json", "--interval=200ms", *arguments)
    tracing.process.wait_for(
        lambda: tracing.text.count('"reason"') and tracing.text.count('"stall"') > 2, "stalls"
    )
    return [each for each in tracing.detach().records("stall")[1:] if each["frames"]]


def test_a_poll_inside_a_stall_does_not_end_it(xtrace, processes):
    target = start_trouble(processes, "c", "blocking")
    stalls = stalls_of(xtrace, "--stalls=100ms", "-p", target.pid)
    assert any("resolve_name" in functions(each) for each in stalls), stalls
    assert all(each["dur_ns"] >= 100e6 and each["pid"] == target.pid for each in stalls)


def test_a_stall_pulls_the_trigger(plain_xtrace, processes):
    target = start_trouble(processes, "c", "blocking")
    options = ["--record=saved", "--trigger=slower=100ms", "-p", target.pid]
    assert plain_xtrace.json("--stalls", *options).records("stall")


def test_text_leads_with_the_code(plain_xtrace, processes):
    target = start_trouble(processes, "c", "loop")
    tracing = plain_xtrace.start("--stalls=15ms", "--interval=300ms", "-p", target.pid)
    tracing.wait_for_trace("most of all in checksum")
    assert re.search(r"% +user CPU +.*render > checksum", tracing.detach().text)


def test_no_stall_and_no_loop_are_told_apart(plain_xtrace, processes):
    target = start_trouble(processes, "c", "idle")
    quiet = plain_xtrace.trace("--stalls", "--duration=100ms", "-p", target.pid)
    assert quiet.text.startswith("No stall of 50.0 ms")
    assert "no event loop" in plain_xtrace.json("--stalls", "true").notices[-1]
    assert plain_xtrace.run("--stalls=0", "true").status == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "language, fault, function",
    [
        ("node", "hash", "hashPassword"),
        ("node", "exec", "convertImage"),
        ("python", "blocking", "load_profile"),
    ],
)
def test_a_runtimes_loop(plain_xtrace, processes, language, fault, function):
    target = start_trouble(processes, language, fault)
    stalls = stalls_of(plain_xtrace, "--stalls=20ms", "-p", target.pid)
    assert any(function in functions(each) for each in stalls), stalls


@contextmanager
def asking(server, question, ending):
    done = threading.Event()

    def ask_until_done():
        with server.connect() as client:
            while not done.wait(0.05):
                client.ask(question, ending)

    asker = threading.Thread(target=ask_until_done)
    asker.start()
    try:
        yield
    finally:
        done.set()
        asker.join()


@pytest.mark.slow
def test_a_script_in_redis(plain_xtrace):
    with Redis() as server, asking(server, 'EVAL "for i=1,2e7 do end return 7" 0\r\n', ":7\r\n"):
        stalls = stalls_of(plain_xtrace, "--stalls=20ms", "-p", server.process.pid)
    assert any("evalGenericCommand" in functions(each) for each in stalls), stalls


@pytest.mark.slow
def test_a_huge_template_in_a_worker_of_nginx(plain_xtrace):
    with Nginx() as server:
        skipped = "<!--# echo var='args' -->" * 800_000
        (server.folder / "huge").write_text(f"<!--# if expr='$no' -->{skipped}<!--# endif -->end")
        with asking(server, "GET /huge HTTP/1.1\r\nHost: a\r\n\r\n", "end\r\n0\r\n\r\n"):
            stalls = stalls_of(plain_xtrace, "--stalls=20ms", "-f", "-p", server.process.pid)
        assert {each["pid"] for each in stalls} <= set(server.pids[1:])
    assert any("ngx_http_output_filter" in functions(each) for each in stalls), stalls

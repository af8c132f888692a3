"""Slow queries of real servers, with their text."""

import re
import subprocess

import pytest
from harness import procfs
from harness.processes import wait_until
from harness.servers import MariaDB, PostgreSQL, find_file

pytestmark = pytest.mark.slow

SLOW = "SELECT pg_sleep(0.3), 'longer than the limit on strings';"
SPAN = ["--span", "query__start,query__done"]


@pytest.fixture(scope="module")
def postgres():
    with PostgreSQL() as server:
        yield server


def attach_to_all(xtrace, server, *options):
    children = procfs.children(server.process.pid)
    tracing = xtrace.attach(server.process.pid, "--children", *options)
    wait_until(
        lambda: all(procfs.tracer(pid) or not procfs.is_alive(pid) for pid in children),
        "the attach to the backends",
    )
    # A new connection is served only once xtrace has finished attaching.
    with server.connect() as client:
        client.request(0)
    return tracing


def test_slow_queries_of_old_and_new_backends(xtrace, postgres):
    with postgres.connect() as old:
        old.request(1)
        tracing = attach_to_all(xtrace, postgres, *SPAN, "--slower", "250ms")
        with postgres.connect() as new:
            for client in old, new:
                for number in range(150):
                    client.request(number)
                client.ask(SLOW + "\n")
                client.request(1)
        trace = tracing.detach()
        old.request(2)
    line = rf'^(\d+) +query__start\("{re.escape(SLOW)}"\) += <void> <([\d.]+)>$'
    found = re.findall(line, trace.text, re.MULTILINE)
    assert len({pid for pid, _ in found}) == len(found) == 2
    assert all(float(seconds) > 0.25 for _, seconds in found)
    assert trace.text.count("query__start") < 10


def test_a_latency_histogram(xtrace, postgres):
    with postgres.connect() as client:
        client.request(1)
        tracing = attach_to_all(xtrace, postgres, *SPAN, "-c", "--histogram")
        for number in range(200):
            client.request(number)
        text = tracing.detach().text
    assert re.search(r" 20[01] +query__start$", text, re.MULTILINE), text
    assert "query__start: p50 " in text


def test_prepared_statements_have_their_text(xtrace, postgres, tmp_path):
    span = "query__execute__start,query__execute__done"
    tracing = attach_to_all(xtrace, postgres, "--format=json", "--span", span, *SPAN)
    (script := tmp_path / "script.sql").write_text("\\set n 1\nSELECT :n::int + 41;\n")
    pgbench = [find_file("usr/lib/postgresql/*/bin/pgbench"), "-n", "-M", "prepared", "-t", "150"]
    target = ["-h", postgres.folder, "-U", "test", "postgres"]
    subprocess.run([*pgbench, "-f", script, *target], check=True, capture_output=True)
    calls = tracing.detach().calls(args={"query": "SELECT $1::int + 41;"})
    assert [call["name"] for call in calls] == ["query__execute__start"] * 150


def test_slow_queries_of_mariadb(xtrace):
    prototype = "int dispatch_command(int command, addr, string[arg4] query, uint length)"
    options = ["-g", "dispatch_command", "--prototype", prototype, "--slower", "250ms"]
    with MariaDB() as server, server.connect() as client:
        client.request(1)
        tracing = xtrace.attach(server.process.pid, "--format=json", *options)
        for number in range(150):
            client.request(number)
        client.ask("SELECT SLEEP(0.3);\n")
        client.request(1)
        trace = tracing.detach()
        client.request(2)
    queries = [call["args"]["query"] for call in trace.calls()]
    assert queries.count("SELECT SLEEP(0.3)") == 1 and len(queries) < 10

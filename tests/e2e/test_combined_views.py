"""Several views in one run: each reports what it would have alone."""

import gzip
import json

import pytest
from harness.programs import build

EXACT = {
    "-c": ("summary", "kind", "name", "calls", "errors"),
    "--tree": ("tree", "name", "depth", "calls"),
    "--io": ("io", "name", "read_bytes", "write_bytes", "read_calls", "write_calls"),
    "--memory": ("allocation_total", "calls", "bytes", "live_blocks"),
    "--locks": ("lock", "name", "acquisitions"),
}


@pytest.fixture
def program():
    return build("many_sides", "-fno-builtin")


def figures(trace, view):
    type, *fields = EXACT[view]
    records = [r for r in trace.records(type) if r.get("scope", "file") == "file"]
    return sorted([record[field] for field in fields] for record in records)


@pytest.mark.parametrize(
    "views",
    [("-c", "--io"), ("-c", "--locks"), ("--tree", "--memory"), ("--memory", "--locks", "--io")],
    ids=" ".join,
)
def test_each_is_as_it_is_alone(xtrace, program, views):
    together = xtrace.json(*views, "--profile", program)
    assert len(together.records("header")) == 1
    for view in views:
        assert figures(together, view) == figures(xtrace.json(view, program), view) != []


def test_reports_come_under_their_names(plain_xtrace, program):
    lines = plain_xtrace.trace("-c", "--io", "--profile", program).lines
    assert [line for line in lines if line.startswith("== ")] == [
        "== -c",
        "== --io",
        "== --profile=cpu",
    ]


def test_a_file_for_each_format(plain_xtrace, program, tmp_path):
    outputs = [f"--output=tree.{ending}" for ending in ("txt", "json", "svg", "pprof")]
    assert plain_xtrace.run("--tree", *outputs, program).status == 0
    assert "post" in (tmp_path / "tree.txt").read_text()
    assert "post" in (tmp_path / "tree.svg").read_text()
    assert b"post" in gzip.decompress((tmp_path / "tree.pprof").read_bytes())
    records = map(json.loads, (tmp_path / "tree.json").read_text().splitlines())
    assert [record["calls"] for record in records if record.get("name") == "post"] == [200]


def test_the_last_file_of_a_format_wins_as_in_strace(plain_xtrace, tmp_path):
    result = plain_xtrace.run("-c", "-o", "a.json", "-o", "b.jsonl", "true")
    assert result.status == 0 and "-o a.json is not written" in result.stderr
    assert [path.name for path in tmp_path.glob("*.json*")] == ["b.jsonl"]

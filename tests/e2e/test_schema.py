"""docs/schema.json itself. Every test that reads records holds them to it."""

import json
import re

import pytest
from harness.paths import ROOT
from harness.schema import RECORDS, SCHEMA, closed, read_records


def fields_of(node):
    if isinstance(node, dict):
        yield from node.get("properties", ())
        for child in node.values():
            yield from fields_of(child)


def test_the_manual_explains_every_record_and_field():
    named = set(re.findall(r"\w+", " ".join((ROOT / "docs/json.md").read_text().split("`")[1::2])))
    for type, record in RECORDS.items():
        fields = {re.sub(r"^self_|^write_(?=.)", "", name) for name in fields_of(closed(record))}
        assert type in named
        assert not {name for name in fields if not {name, f"read_{name}"} & named}, type


def test_it_has_every_type_that_the_source_writes():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    written = set(re.findall(r'(?:json_begin_record\([^,]+, |\.record = )"(\w+)"', source))
    assert "header" in written and written <= set(RECORDS)


@pytest.mark.parametrize(
    "record",
    [
        {"type": "notice"},
        {"type": "notice", "message": 1},
        {"type": "notice", "message": "", "more": 1},
        {"type": "stop", "pid": 1, "ts_ns": 1, "signal": "SIGSTOP"},
        {"type": "news"},
    ],
)
def test_a_wrong_record_fails(record):
    with pytest.raises(AssertionError):
        read_records(json.dumps(record))


def test_a_stock_validator_takes_the_file_as_it_is(plain_xtrace):
    validate = pytest.importorskip("fastjsonschema").compile(SCHEMA)
    records = plain_xtrace.json("-C", "-k", "--io", "--stats", "cat", __file__).records()
    assert {"call", "summary", "io", "stats"} <= {validate(record)["type"] for record in records}

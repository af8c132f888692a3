"""Holds xtrace's JSON records to docs/schema.json."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from .guest import IN_GUEST
from .paths import ROOT

SCHEMA = json.loads((ROOT / "docs" / "schema.json").read_text())
RECORDS = {record["properties"]["type"]["const"]: record for record in SCHEMA["oneOf"]}


def closed(node: Any) -> Any:
    """With references put in place, and no field allowed that the schema does not name."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return closed(SCHEMA["definitions"][node["$ref"].rsplit("/")[-1]])
    node = {key: closed(value) for key, value in node.items()}
    if "properties" in node:
        for group in node.pop("allOf", []):
            node["properties"] = group["properties"] | node["properties"]
            node["required"] = node.get("required", []) + group.get("required", [])
        node["additionalProperties"] = False
    return node


@cache
def _validator(type: str) -> Callable[[Any], Any]:
    import fastjsonschema  # type: ignore[import]

    assert type in RECORDS, f"docs/schema.json has no record of the type {type}"
    validator: Callable[[Any], Any] = fastjsonschema.compile(closed(RECORDS[type]))
    return validator


def read_records(text: str) -> list[dict[str, Any]]:
    records = [json.loads(line) for line in text.split("\n") if line]
    # Under emulation it would take longer than the tests, which the host runs too.
    for record in [] if IN_GUEST else records:
        try:
            _validator(record["type"])(record)
        except ValueError as error:
            raise AssertionError(f"against docs/schema.json, {error}: {record}") from None
    return records

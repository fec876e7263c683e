"""The JSON Schemas of `clinker.toml`, manifests, overlays and groups, against the example workspace."""

import json
import tomllib

import jsonschema
import pytest

from tests.support import ROOT, plain_yaml


@pytest.mark.parametrize(
    ("kind", "pattern", "mistake"),
    [
        ("workspace", "clinker.toml", {"channel": {"shard": "first"}}),
        ("workspace", "clinker.toml", {"storage": {"staging": {"enabled": "yes"}}}),
        ("manifest", "channel/*/channel.cfg.yaml", {"overrides": []}),
        ("overlay", "channel/*/invoices.yaml", {"overrides": [{"op": "bypass"}]}),
        ("group", "group/*.yaml", {"group": {"name": "a", "priorty": 1}}),
    ],
)
def test_a_schema_takes_the_example_and_refuses_a_mistake(kind, pattern, mistake):
    validator = jsonschema.Draft7Validator(json.loads((ROOT / f"schemas/{kind}.schema.json").read_text()))
    paths = list((ROOT / "examples/tenants").glob(pattern))
    assert paths
    for path in paths:
        data = tomllib.loads(path.read_text()) if kind == "workspace" else plain_yaml(path)
        validator.validate(data)
        assert not validator.is_valid(data | mistake)


def test_the_schema_of_a_schema_file():
    validator = jsonschema.Draft7Validator(json.loads((ROOT / "schemas/columns.schema.json").read_text()))
    validator.validate([{"name": "id", "type": "int"}, {"name": "note", "type": {"nullable": "string"}}])
    assert not validator.is_valid([{"name": "id", "typ": "int"}])

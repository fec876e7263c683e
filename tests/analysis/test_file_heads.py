"""A check that has seen only the head of a file does not claim that something is absent from it."""

import json

import pytest

from tests.support import analyse_file, write_files

CUSTOMERS = [{"id": number, "name": "x" * 50} for number in range(3000)]
ID = "{name: id, type: int}"


def codes(folder, name, data, config, sink=""):
    pipeline = f"""\
pipeline: {{name: p}}
nodes:
  - {{type: source, name: s, config: {{name: s, type: {name.split(".")[1]}, path: {name}, {config}}}}}
  - {{type: sink, name: out, input: s, config: {{name: out, type: json, path: out.json{sink}}}}}
"""
    write_files(folder, {"p.yaml": pipeline, name: data})
    return [found.code.name for found in analyse_file(folder / "p.yaml").diagnostics]


def test_json_records_may_lie_past_the_head(tmp_path):
    data = json.dumps({"customers": CUSTOMERS, "orders": [{"id": 1}]})
    assert codes(tmp_path, "in.json", data, f"options: {{record_path: orders}}, schema: [{ID}]") == []


@pytest.mark.parametrize(("path", "found"), [("shop/order", []), ("order", ["wrong-record-path"])])
def test_xml_records_may_too_but_the_root_is_known(tmp_path, path, found):
    customers = "<customer><id>1</id></customer>" * 6000
    data = f"<shop>{customers}<order><id>1</id></order></shop>"
    assert codes(tmp_path, "in.xml", data, f"options: {{record_path: {path}}}, schema: [{ID}]") == found


def test_an_optional_key_may_come_late(tmp_path):
    data = json.dumps([*CUSTOMERS, {"id": 1, "Name": "Ana"}])
    schema = f"schema: [{ID}, {{name: Name, type: {{nullable: string}}}}]"
    assert codes(tmp_path, "in.json", data, schema) == []


@pytest.mark.parametrize(("rows", "found"), [(CUSTOMERS, []), (CUSTOMERS[:3], ["ignored-column"])])
def test_an_excluded_key_may_come_late(tmp_path, rows, found):
    assert codes(tmp_path, "in.json", json.dumps(rows), f"schema: [{ID}]", ", exclude: [secret]") == found


def test_a_wide_schema_over_another_file_is_one_mistake(tmp_path):
    schema = ", ".join(f"{{name: order_{number}_net, type: int}}" for number in range(400))
    data = ",".join(f"other_{number}_net" for number in range(400)) + "\n" + ",".join("1" * 400) + "\n"
    assert codes(tmp_path, "in.csv", data, f"schema: [{schema}]") == ["column-not-in-file"]


@pytest.mark.parametrize("opening", ["[", "[{", '[{"a":'])
def test_json_that_nests_without_end(tmp_path, opening):
    data = opening * (200_000 // len(opening))
    assert codes(tmp_path, "in.json", data, f"schema: [{ID}]") == ["malformed-data"]

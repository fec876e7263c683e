"""Keys and values that do not fit the model: what is said, where, and the fix."""

import pytest

from tests.config.support import (
    BASE,
    accepts,
    blames,
    changed,
    in_header,
    in_sink,
    in_source,
    in_transform,
    read,
)
from tests.support import check_fix


def test_a_misspelt_key_is_read_as_the_one_that_was_meant():
    check_fix(
        """
        - type: transform
          name: calc
          inptu: orders
        # ^^^^^ unknown-key: did you mean `input`
          config: {cxl: emit n = qty + 1}
        - {type: sink, name: out, input: calc, config: {name: out, type: csv, path: out.csv}}
        """,
        becomes="input: orders",
    )


@pytest.mark.parametrize(
    ("text", "said", "becomes"),
    [
        (changed("nodes:", "«steps»:"), "unknown-key: did you mean `nodes`", "nodes:"),
        (changed("- type: sink", "- «kind»: sink"), "unknown-key: did you mean `type`", "- type: sink"),
        (changed("path: in.csv", "«file»: in.csv"), "unknown-key: did you mean `path`", "path: in.csv"),
        (in_source("options: {«sep»: ','}"), "unknown-key: did you mean `delimiter`", "{delimiter: ','}"),
        (
            changed("schema: [", "schema: {«columns»: [", changed("int}]", "int}]}")),
            "unknown-key: write the list directly",
            "schema: [{name: id",
        ),
        (in_header("«owner»: me"), "unknown-key: it also takes `vars`", "name: p\nnodes"),
        (in_sink("«include_headers»: false"), "ignored-key: `include_header`", "include_header: false"),
        (in_sink("«delimiter»: ';'"), "ignored-key: under `options`", "options:\n        delimiter: ';'"),
        (in_header("«date_locale»: de"), "retired-key: give each date column", "name: p\nnodes"),
        (
            changed("    input: src\n    config:\n", "    config:\n      «input»: src\n"),
            "unknown-key: one level up",
            "+ 1\n    input: src",
        ),
        (
            changed("input: src", "input: src\n    «batch_size»: 3"),
            "unknown-key: under `config`",
            "+ 1\n      batch_size: 3",
        ),
        (
            changed("config:\n      name: out\n", "«config»:\n"),
            "missing-key: needs `name`",
            "out.csv\n      name: out",
        ),
    ],
)
def test_keys(text, said, becomes):
    blames(text, said, becomes=becomes)


@pytest.mark.parametrize(
    ("text", "said", "becomes"),
    [
        (changed("type: transform", "type: «Transform»"), "invalid-value", "type: transform"),
        (changed("type: int", "type: «integer»"), "invalid-value: did you mean `int`", "type: int}"),
        (changed("type: int", "type: «int?»"), "invalid-value", "type: {nullable: int}}"),
        (changed("input: src", "input: «[src]»"), "wrong-type: not a list", "input: src"),
        (in_sink("exclude: «id, qty»"), "wrong-type: must be a list", "exclude: [id, qty]"),
        (in_sink("include_header: «0»"), "wrong-type: `true` or `false`", "include_header: false"),
        (in_sink("split: {max_records: «1e3»}"), "wrong-type: a whole number", "max_records: 1000"),
        (in_sink("sort_order: [«n»]"), "wrong-type: as a boolean", '["n"]'),
        (in_source("options: {has_header: «'true'»}"), "wrong-type: remove the quotes", "has_header: true"),
        (in_source("on_unmapped: «drop»"), "wrong-type: a mapping with `mode`", "{mode: drop}"),
        (in_source("max_size: «5 M»"), "invalid-value: a size", "max_size: 5MB"),
        (in_source("modified_after: «2020-01-31»"), "invalid-value", "2020-01-31T00:00:00Z"),
        (changed("name: p", "name: «null»"), "wrong-type: must be a string", 'name: "null"'),
    ],
)
def test_values(text, said, becomes):
    blames(text, said, becomes=becomes)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            changed(
                "  - type: transform\n    name: calc\n    input: src", "  - «type: transform»\n    name: calc"
            ),
            "missing-key: this transform node needs `input`",
        ),
        (changed("- type: sink\n    name: out", "- «name»: out"), "missing-key: needs `type`"),
        (changed("input: calc", "«input»:"), "wrong-type: it is blank"),
        (in_sink("«if_exists»:"), "wrong-type: it is blank"),
        (in_sink("unique_suffix_width: «256»"), "invalid-value: at most 255"),
        (in_transform("max_expansion: «-1»"), "invalid-value: at least 0"),
        (in_source("correlation_key: «[]»"), "wrong-type: at least one"),
        (changed("name: p", "name: !!int «3»"), "wrong-type: the tag `!!int`"),
    ],
)
def test_mistakes_without_a_sure_fix(text, said):
    assert blames(text, said)[0].fixes == ()


@pytest.mark.parametrize(
    "text",
    [
        changed("name: p", "name: 810"),
        in_header("batch_size: '0x10'", "memory:", "vars:", "date_locale: ~"),
        in_sink("include_header: 'Off'", "exclude:", "split:"),
        in_sink("sort_order: [id, {field: n, order: desc}]", "x-owner: me"),
        in_source("correlation_key: id", "transport: file", "max_size: 1000"),
        changed("type: int", "type: {nullable: {nullable: int}}"),
    ],
)
def test_what_clinker_lets_through_is_accepted(text):
    accepts(text)


def test_scalars_before_a_nodes_type_decide_their_own():
    accepts(changed("    name: calc\n", "    name: calc\n    description: no\n"))
    blames(changed("- type: transform", "- description: «no»\n    type: transform"), "wrong-type: in quotes")


def test_shorthands_and_notations_are_decoded():
    config = read(in_source("correlation_key: id", "sort_order: [id]", "min_size: 2KB")).nodes[0].config
    assert (config.correlation_key, config.min_size) == (("id",), 2000)
    assert [(key.field, key.order) for key in config.sort_order] == [("id", "asc")]


def test_only_a_near_spelling_is_a_safe_fix():
    near, far = (
        blames(changed("input: src", f"«{key}»: src"), "unknown-key")[0] for key in ("inptu", "from")
    )
    assert (near.fixes[0].safe, far.fixes[0].safe) == (True, False)


def test_a_broken_value_is_marked_up_to_its_node():
    node = read(in_sink("split: {max_records: many}")).nodes[-1]
    assert (node.broken, node.config.broken, node.config.split.broken) == (
        {"config"},
        {"split"},
        {"max_records"},
    )
    assert read(BASE).sound


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "[]", "text", "pipeline:\nnodes: 3\n", "nodes:\n- 3\n-\n"]
)
def test_anything_at_all_gives_a_model_and_an_error(text):
    document = read(text)
    assert document.diagnostics
    assert not document.sound
    assert all(node.kind == "unknown" for node in document.nodes)

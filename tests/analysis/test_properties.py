"""What is known about a stream besides its columns."""

from typing import get_args

import pytest

from clinker_engine.config.model.nodes import AnyNode
from clinker_engine.config.model.traits import Traits
from tests.support import analyse_file

PIPELINE = """
pipeline: {name: p}
nodes:
  - type: source
    name: east
    config: {name: east, type: csv, glob: "e*.csv", sort_order: [id], schema: &ids [{name: id, type: int}]}
  - {type: source, name: west, config: {name: west, type: csv, path: w.csv, schema: *ids}}
  - {type: transform, name: adds, input: east, config: {cxl: emit twice = id * 2}}
  - {type: transform, name: rewrites, input: adds, config: {cxl: emit id = 0}}
  - {type: route, name: split, input: adds, config: {conditions: {big: id > 9}, default: small}}
  - {type: merge, name: both, inputs: [east, west]}
  - {type: envelope, name: framed, body: both, config: {strategy: concat}}
  - type: combine
    name: joined
    input: {e: east, w: west}
    config: {where: e.id == w.id, drive: w, cxl: emit id = e.id, propagate_ck: driver}
  - {type: merge, name: broken, inputs: [east, nowhere]}
"""


@pytest.fixture
def streams(tmp_path):
    analysis = analyse_file(tmp_path / "p.yaml", PIPELINE)
    return {node.name: analysis.stream_from(node) for node in analysis.nodes}


def names(nodes):
    return [node.name for node in nodes]


def test_an_order_lasts_until_its_column_is_rewritten_or_rows_are_mixed(streams):
    assert streams["adds"].order == streams["split"].order == ("id",)
    assert streams["rewrites"].order == streams["both"].order == ()


def test_the_root_is_seen_through_a_route(streams):
    assert streams["split"].root.name == "adds"


def test_a_merge_keeps_files_apart_until_an_envelope_joins_them(streams):
    merged, framed = streams["both"], streams["framed"]
    assert (names(merged.files_apart), merged.several_documents) == (["east", "west"], True)
    assert (names(framed.files_apart), framed.several_documents) == ([], False)
    assert (streams["split"].partitioned_by.name, merged.partitioned_by) == ("east", None)


def test_a_combine_follows_its_driver(streams):
    assert names(streams["joined"].sources) == ["east", "west"]
    assert names(streams["joined"].driving_sources) == ["west"]


def test_a_broken_input_hides_sources(streams):
    assert (names(streams["broken"].sources), streams["broken"].known_sources) == (["east"], ())


def test_every_kind_of_node_declares_all_its_traits():
    assert not Traits._field_defaults
    for model in get_args(get_args(AnyNode)[0]):
        assert isinstance(vars(model)["traits"], Traits)

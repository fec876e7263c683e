"""Every check. To add one, write a function in a module beside this one and list it here."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from clinker_engine.analysis.checks import (
    aggregates,
    combine,
    composition_bodies,
    composition_calls,
    inputs,
    keys,
    names,
    reshape_cull,
    route_merge,
    sink_columns,
    unread,
    variables,
    windows,
)
from clinker_engine.analysis.checks.data import contents, lookups, outputs, paths
from clinker_engine.analysis.checks.options import (
    dead_letters,
    doc_sections,
    formats,
    framing,
    header,
    multi_value,
    output_paths,
    schemas,
    sinks,
    sources,
    transforms,
)
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem

# By the kind of node. They may look at nothing but the node: they run again only when it changes.
NODE_CHECKS: Mapping[str, tuple[Callable[[Node[Any]], Iterable[Problem]], ...]] = {
    "source": (
        names.check_config_name,
        keys.check_source_keys,
        keys.check_repeated_columns,
        sources.check_matchers,
        sources.check_sort_order,
        schemas.check_layout,
        schemas.check_columns,
        formats.check_options,
        multi_value.check_splits,
        doc_sections.check_sections,
    ),
    "transform": (
        keys.check_log_fields,
        transforms.check_transform,
    ),
    "aggregate": (keys.check_group_by,),
    "route": (
        route_merge.check_default,
        route_merge.check_shadowed,
    ),
    "merge": (
        route_merge.check_repeated_inputs,
        route_merge.check_merged_columns,
    ),
    "combine": (
        combine.check_combine_inputs,
        combine.check_combine_body,
        combine.check_join,
    ),
    "reshape": (
        keys.check_partition,
        reshape_cull.check_set,
        reshape_cull.check_overrides,
        reshape_cull.check_conflicts,
        reshape_cull.check_null_order,
    ),
    "cull": (
        keys.check_partition,
        reshape_cull.check_cull,
        reshape_cull.check_null_order,
    ),
    "composition": (composition_calls.check_call,),
    "sink": (
        names.check_config_name,
        sink_columns.check_sink_keys,
        sinks.check_mapping,
        sinks.check_split,
        schemas.check_layout,
        formats.check_options,
        multi_value.check_joins,
    ),
}

# For pipelines and compositions alike. They run on every keystroke, so start from `graph.of(...)`.
GRAPH_CHECKS: tuple[Callable[[Graph], Iterable[Problem]], ...] = (
    names.check_node_names,
    names.check_dialect,
    inputs.check_inputs,
    unread.check_unread,
    aggregates.check_aggregates,
    windows.check_windows,
    composition_calls.check_call_surroundings,
    composition_bodies.check_body,
)

# Only for pipelines.
PIPELINE_CHECKS: tuple[Callable[[Graph], Iterable[Problem]], ...] = (
    names.check_has_source,
    header.check_header,
    dead_letters.check_error_handling,
    dead_letters.check_document_rejection,
    output_paths.check_output_paths,
    multi_value.check_writable,
    doc_sections.check_doc_paths,
    framing.check_framing,
    keys.check_log_shapes,
    sink_columns.check_ignored_columns,
    variables.check_variables,
    variables.check_init_phase,
    composition_calls.check_neighbours,
    composition_bodies.check_pipeline_resources,
    paths.check_paths,
    outputs.check_outputs,
    contents.check_contents,
    lookups.check_lookups,
)

# By the kind of a YAML file.
FILE_CHECKS = {"pipeline": GRAPH_CHECKS + PIPELINE_CHECKS, "composition": GRAPH_CHECKS, "schema": ()}

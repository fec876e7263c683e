"""Every check. To add one, write a function in a module beside this one and list it here."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from clinker_engine.analysis.checks import (
    aggregates,
    bodies,
    branches,
    calls,
    combine,
    data_flow,
    inputs,
    keys,
    names,
    rules,
    sink_columns,
    unread,
    windows,
)
from clinker_engine.analysis.checks.data import contents, lookups, outputs, paths
from clinker_engine.analysis.checks.options import (
    dead_letters,
    doc_sections,
    formats,
    framing,
    header,
    output_paths,
    schemas,
    several_values,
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
        several_values.check_splits,
        doc_sections.check_sections,
    ),
    "transform": (
        keys.check_log_fields,
        transforms.check_transform,
    ),
    "aggregate": (keys.check_group_by,),
    "route": (
        branches.check_default,
        branches.check_shadowed,
    ),
    "merge": (
        branches.check_repeated_inputs,
        branches.check_merged_columns,
    ),
    "combine": (
        combine.check_combine_inputs,
        combine.check_combine_body,
        combine.check_join,
    ),
    "reshape": (
        keys.check_partition,
        rules.check_set,
        rules.check_overrides,
        rules.check_conflicts,
        rules.check_null_order,
    ),
    "cull": (
        keys.check_partition,
        rules.check_cull,
        rules.check_null_order,
    ),
    "envelope": (),
    "composition": (calls.check_call,),
    "sink": (
        names.check_config_name,
        sink_columns.check_sink_keys,
        sinks.check_mapping,
        sinks.check_split,
        schemas.check_layout,
        formats.check_options,
        several_values.check_joins,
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
    calls.check_call_surroundings,
    bodies.check_body,
)

# Only for pipelines.
PIPELINE_CHECKS: tuple[Callable[[Graph], Iterable[Problem]], ...] = (
    names.check_has_source,
    header.check_header,
    dead_letters.check_error_handling,
    dead_letters.check_document_rejection,
    output_paths.check_output_paths,
    several_values.check_writable,
    doc_sections.check_doc_paths,
    framing.check_framing,
    keys.check_log_shapes,
    sink_columns.check_ignored_columns,
    data_flow.check_variables,
    data_flow.check_init_phase,
    calls.check_neighbours,
    bodies.check_pipeline_resources,
    paths.check_paths,
    outputs.check_outputs,
    contents.check_contents,
    lookups.check_lookups,
)

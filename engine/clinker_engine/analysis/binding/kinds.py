"""The binder of each kind of node. That of a composition, which needs its file, is in `calls`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from clinker_engine.analysis.binding.context import BindContext
from clinker_engine.analysis.columns import (
    CORRELATION,
    GROUP_INDEX,
    NO_COLUMNS,
    PROVENANCE,
    RESHAPE_MARKS,
    UNKNOWN_COLUMNS,
    WIDENED,
    Column,
    Columns,
)
from clinker_engine.analysis.node import Expression, Input, Node
from clinker_engine.analysis.schemas import columns_of, entries, inline
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import Section, Text
from clinker_engine.config.model.route_merge_combine import CombineConfig, NamedKeys
from clinker_engine.config.model.schema import MultiRecordSchema
from clinker_engine.config.tree import Place
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.formats.options import RECORD_TYPE
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.wording import nearest
from clinker_engine.values.types import ARRAY, STRING, Kind


def bind_source(context: BindContext[models.SourceNode]) -> Node[Any]:
    config, file = context.model.config, context.dependencies.schema_file
    schema = inline(config.schema, file)
    written = entries(schema)
    found = columns_of(written, context.name, shared=isinstance(schema, MultiRecordSchema))
    if isinstance(schema, MultiRecordSchema) and schema.generated:
        from clinker_engine.formats.edi.columns import generated_columns

        found = [Column(name, STRING, context.name) for name in generated_columns(config)]
    elif isinstance(schema, MultiRecordSchema):
        found.insert(0, Column(RECORD_TYPE, STRING, context.name))
    elif FORMATS[config.type].delimited:
        found = [one._replace(csv_text=True) if one.type.kind is Kind.STRING else one for one in found]

    keys = (CORRELATION + key for key in config.correlation_key)
    widened = [WIDENED] if config.on_unmapped.mode == "auto_widen" else []
    columns = NO_COLUMNS.adding(*found).with_system(*keys, *widened, *PROVENANCE)
    if not found or "schema" in config.broken or (file and any(d.code.rejected for d in file.diagnostics)):
        columns = columns if schema == () and "schema" not in config.broken else columns.incomplete()
    places = {} if file else {str(column.name): column.name.place for column in reversed(written)}
    return context.node(columns, blocking=bool(config.correlation_key), definitions=places)


def bind_transform(context: BindContext[models.TransformNode]) -> Node[Any]:
    config = context.model.config
    windowed = config.has("analytic_window")
    program = context.check(config.cxl, CxlContext.TRANSFORM, window=windowed or not config.yaml.complete)
    conditions = (
        context.check(event.condition, CxlContext.LOG_CONDITION, imports_from=config.cxl)
        for event in config.log
        if event.condition is not None
    )
    columns = context.emitting(context.incoming, program)
    return context.node(
        columns, (program, *conditions), blocking=windowed, definitions=context.emit_places(program)
    )


def bind_aggregate(context: BindContext[models.AggregateNode]) -> Node[Any]:
    config, incoming = context.model.config, context.incoming
    program = context.check(
        config.cxl, CxlContext.AGGREGATE, group_keys=_group_keys(config, "group_by", incoming)
    )
    keys = NO_COLUMNS.adding(*(incoming[key] for key in config.group_by if key in incoming))
    columns = context.emitting(keys, program)
    if set(incoming.correlation_keys) - set(config.group_by):
        columns = columns.with_system(GROUP_INDEX + context.name)
    if incoming.widened:
        columns = columns.with_system(WIDENED)
    if "group_by" in config.broken or any(key not in incoming and key[:1] != "$" for key in config.group_by):
        columns = columns.incomplete()
    return context.node(
        columns.opened() if incoming.open else columns,
        [program],
        blocking=config.strategy != "streaming",
        definitions=context.emit_places(program),
    )


def bind_reshape(context: BindContext[models.ReshapeNode]) -> Node[Any]:
    def expressions() -> Iterator[Expression]:
        for rule in context.model.config.rules:
            yield context.check(rule.when, CxlContext.RESHAPE_WHEN)
            for values in (rule.mutate and rule.mutate.set, rule.synthesize and rule.synthesize.overrides):
                for column, value in (values or {}).items():
                    yield context.check(value, CxlContext.RESHAPE_VALUE, target=str(column))

    checked = list(expressions())
    columns = _no_longer_csv(context.incoming, {expression.scope.target for expression in checked})
    return context.node(columns.with_system(*RESHAPE_MARKS), checked, blocking=True)


def bind_cull(context: BindContext[models.CullNode]) -> Node[Any]:
    config = context.model.config
    keys = _group_keys(config, "partition_by", context.incoming)
    tests = (context.check(rule.drop_group_when, CxlContext.CULL, group_keys=keys) for rule in config.rules)
    return context.node(context.incoming, tests, (None, *_port_names(config.removed_to)), blocking=True)


def bind_route(context: BindContext[models.RouteNode]) -> Node[Any]:
    config = context.model.config
    tests = (context.check(condition, CxlContext.ROUTE_CONDITION) for condition in config.conditions.values())
    return context.node(
        context.incoming, tests, _port_names(*config.conditions, config.default), blocking=False
    )


def bind_merge(context: BindContext[models.MergeNode]) -> Node[Any]:
    others = {edge.columns for edge in context.dependencies.inputs[1:]}
    nullable = {column.name for columns in others for column in columns.values() if not column.csv_text}
    return context.node(_no_longer_csv(context.incoming, nullable), blocking=False)


def bind_combine(context: BindContext[models.CombineNode]) -> Node[Any]:
    config = context.model.config
    edges = {str(edge.alias): edge for edge in context.dependencies.inputs}
    driver = str(config.drive) if config.drive in edges else next(iter(edges), "")
    # A row that finds no match is null throughout, whatever its file holds.
    rows = {name: edge.columns.row.replace(csv_strings=()) for name, edge in edges.items()}
    trusted = len(edges) > 1 and "input" not in context.model.broken and all(map(is_qualifier, edges))
    where = context.check(
        config.where, CxlContext.COMBINE_WHERE, inputs=rows, trusted=trusted, beside=str(config.cxl)
    )
    collects = config.match == "collect"
    program = context.check(
        config.cxl,
        CxlContext.COMBINE_BODY,
        inputs=rows,
        trusted=trusted and not collects,
        beside=str(config.where),
    )

    driving = edges[driver].columns if edges else UNKNOWN_COLUMNS
    others = [edge for name, edge in edges.items() if name != driver]
    if collects:
        columns = driving.adding(*(Column(str(edge.alias), ARRAY, context.name) for edge in others))
        places: Mapping[str, Place] = {
            str(name): name.place for name in context.model.input if name != driver
        }
    else:
        kept = (name for name in driving.system_columns if name == WIDENED or name.startswith(CORRELATION))
        columns, places = (
            context.emitting(NO_COLUMNS, program).with_system(*kept),
            context.emit_places(program),
        )
    columns = columns.with_system(*_propagated(config, others))
    if not (trusted and places) or "match" in config.broken or (collects and config.cxl.strip()):
        columns = columns.incomplete()
    return context.node(columns, (where, program), blocking=True, definitions=places, driver=driver)


def bind_envelope(context: BindContext[models.EnvelopeNode]) -> Node[Any]:
    config = context.model.config
    fields = (
        context.check(value, role)
        for role, sections in (
            (CxlContext.ENVELOPE_HEADER, config.header),
            (CxlContext.ENVELOPE_FOOTER, config.footer),
        )
        for section in sections.values()
        for value in section.values()
    )
    return context.node(context.incoming, fields, blocking=True)


def bind_sink(context: BindContext[models.SinkNode]) -> Node[Any]:
    return context.node(context.incoming, blocking=bool(context.model.config.sort_order))


BINDERS: Mapping[str, Callable[[BindContext[Any]], Node[Any]]] = {
    "source": bind_source,
    "transform": bind_transform,
    "aggregate": bind_aggregate,
    "reshape": bind_reshape,
    "cull": bind_cull,
    "route": bind_route,
    "merge": bind_merge,
    "combine": bind_combine,
    "envelope": bind_envelope,
    "sink": bind_sink,
    "unknown": lambda context: context.node(UNKNOWN_COLUMNS, blocking=False),
}


def is_qualifier(name: str) -> bool:
    return not name.startswith("$") and "." not in name


def _group_keys(config: Section, key: str, incoming: Columns) -> tuple[str, ...]:
    """The columns that a node groups by. A misspelt one counts as the nearest, so no more errors follow."""
    if key in config.broken:
        return tuple(incoming)
    return tuple(
        str(name if name in incoming else nearest(name, incoming) or name) for name in getattr(config, key)
    )


def _port_names(*names: Text) -> list[str]:
    return [str(name) for name in names if name.known and name.strip()]


def _no_longer_csv(columns: Columns, names: set[Any]) -> Columns:
    """The named columns may now hold a null, which text straight from a CSV file never does."""
    changed = (column for column in columns.values() if column.csv_text and column.name in names)
    return columns.adding(*(column._replace(csv_text=False) for column in changed))


def _propagated(config: CombineConfig, others: list[Input]) -> Iterator[str]:
    """The correlation columns that a combine takes over from the inputs that do not drive."""
    yield from (
        name for edge in others for name in edge.columns.system_columns if name.startswith(GROUP_INDEX)
    )
    wanted = config.propagate_ck
    for key in (key for edge in others for key in edge.columns.correlation_keys):
        if wanted == "all" or (isinstance(wanted, NamedKeys) and key in wanted.named):
            yield CORRELATION + key

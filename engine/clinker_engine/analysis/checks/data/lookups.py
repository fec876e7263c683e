"""Lookup files that repeat a key, where a combine with `match: first` expects each key once."""

from collections.abc import Iterator
from functools import lru_cache

from clinker_engine.analysis.checks.data.contents import blame
from clinker_engine.analysis.checks.data.files import checked_read_options, heads_of
from clinker_engine.analysis.checks.data.issue import named, place_in
from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.joins import join_of
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl import syntax
from clinker_engine.diagnostics.codes.data import REPEATED_LOOKUP_KEY
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.formats.coercion import shown
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.sampling import Head, sample_of
from clinker_engine.text.wording import listed
from clinker_engine.values.values import Value, to_literal, to_text


def check_lookups(graph: PipelineGraph) -> Iterator[Problem]:
    for combine in graph.of(CombineNode):
        config = combine.model.config
        if config.match != "first" or config.broken or combine.driver is None or len(combine.inputs) != 2:
            continue
        edge = next((edge for edge in combine.inputs if edge.alias != combine.driver), None)
        source = graph.by_name[edge.node] if edge and edge.node else None
        if not (edge and source and source.kind == "source"):
            continue
        keys, read_options = _key_columns(combine, edge.alias), checked_read_options(source)
        body = combine.expression(config.cxl).checked
        read = frozenset(column.name for column in body.columns_read if column.qualifier == edge.alias)
        for head in heads_of(source, graph)[:1] if keys else ():
            if read_options and (repeat := _repeat(head, read_options, keys, read)):
                values, earlier, later = repeat
                message = (
                    f"{named(head)} has {', '.join(map(shown, values))} in {listed(keys)} on lines "
                    f"{earlier} and {later}, and with `match: first` the combine `{combine.name}` takes "
                    "only the last; make the key unique, or write `match: all`"
                )
                related = (
                    Related[Place](place_in(head, later, to_text(values[0])), "the key is repeated here"),
                    Related[Place](config.at("match" if config.has("match") else "where"), "looked up here"),
                )
                # A file that is sorted by more than its key may be so in order that the latest row wins.
                code = REPEATED_LOOKUP_KEY.hint_if(not set(graph.stream_from(source).order) <= set(keys))
                yield Diagnostic(code, blame(source, keys[0], "name"), message, related=related)


def _key_columns(combine: Node[CombineNode], qualifier: str | None) -> tuple[str, ...]:
    """One input's key columns. Empty unless the join only tests plain columns for equality."""
    join = join_of(combine)
    sides = [
        side.expr
        for link in join.equalities
        for side in (link.left, link.right)
        if side.qualifier == qualifier
    ]
    names = [side.parts[1].text for side in sides if isinstance(side, syntax.Dotted) and len(side.parts) == 2]
    return () if join.ranges or join.residual or len(names) < len(sides) else tuple(names)


@lru_cache(maxsize=64)
def _repeat(
    head: Head, read_options: ReadOptions, keys: tuple[str, ...], read: frozenset[str]
) -> tuple[tuple[Value, ...], int, int] | None:
    """The first key that two rows share though they differ in a column of `read`, and their lines."""
    sample = sample_of(head, read_options)
    places = {field.name: index for index, field in enumerate(read_options.fields)}
    if not places.keys() >= set(keys):
        return None
    seen: dict[tuple[str, ...], tuple[int, tuple[Value, ...]]] = {}
    for line, *row in zip(sample.lines, *map(sample.values, range(len(read_options.fields))), strict=True):
        values = tuple(row[places[key]] for key in keys)
        taken = tuple(row[places[name]] for name in read if name in places)
        earlier, other = seen.setdefault(tuple(map(to_literal, values)), (line, taken))
        if None not in values and other != taken:
            return values, earlier, line
    return None

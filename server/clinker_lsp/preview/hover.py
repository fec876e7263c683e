"""Rows in a hover: a port's first rows, a rule's work, a join's misses, a column's values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinker_engine.analysis.columns import Column
from clinker_engine.analysis.graph import Analysis
from clinker_engine.config.tree import Place
from clinker_engine.record import Record
from clinker_engine.run.trace.model import MOST_FIRST_VALUES, TracedNode, TracedPort, TracedRow, TracedRule
from clinker_engine.text import markdown
from clinker_engine.text.wording import counted, visible
from clinker_engine.values.values import Value
from clinker_lsp.ide.names.occurrences import occurrence_at
from clinker_lsp.ide.names.symbols import SymbolKind
from clinker_lsp.preview.display import assignments, bare
from clinker_lsp.preview.hints import caveat, firings
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.statistics import glance_summary, lookup_summary

_MOST_ROWS = 8
_MOST_COLUMNS = 12
_MOST_SEGMENTS = 16


class HoverSubject(NamedTuple):
    node: str
    # Every port where this is None.
    ports: tuple[str | None, ...] | None = None
    rule: str | None = None
    # A column that the node defines.
    column: str | None = None
    # The `section.field` of a `$doc` that is read from its rows.
    doc_field: str | None = None


class HoverSection(Record):
    title: str
    lines: Sequence[str] = ()
    port: TracedPort | None = None
    # Each row of the port to show, after its label.
    rows: Sequence[tuple[str, TracedRow]] = ()
    left_out: int = 0


def subject_at(analysis: Analysis, offset: int) -> HoverSubject | None:
    """What has rows to show at `offset`. It needs no run, so other hovers never wait for one."""
    if not (document := analysis.document) or analysis.kind != "pipeline":
        return None

    def at(place: Place) -> bool:
        return document.span(place).touches(offset)

    for node in analysis.nodes:
        if at(node.model.yaml.place):
            if at(node.model.name.place):
                return HoverSubject(node.name)
            for edge in node.inputs:
                if edge.node and at(edge.reference.place):
                    return HoverSubject(edge.node, (edge.port,))
            for rule in node.model.config.rules if node.kind in ("reshape", "cull") else ():
                if at(rule.name.place) or any(at(entry.key.place) for entry in rule.yaml.entries.values()):
                    return HoverSubject(node.name, rule=str(rule.name))
            if node.kind == "combine" and at(node.model.config.key_at("where")):
                return HoverSubject(node.name, ports=())
    occurrence = occurrence_at(analysis, offset)
    if occurrence and isinstance(column := occurrence.meaning, Column):
        return HoverSubject(column.origin, column=column.name)
    if occurrence and occurrence.symbol.name.startswith("doc.") and (reader := occurrence.fragment.node):
        edges = (edge for edge in reader.inputs if reader.driver in (None, edge.alias))
        if occurrence.symbol.kind is SymbolKind.BUILTIN and (driving := next(edges, None)) and driving.node:
            field = occurrence.symbol.name.removeprefix("doc.")
            return HoverSubject(driving.node, (driving.port,), doc_field=field)
    return None


def rows_hover(preview: Preview, subject: HoverSubject, as_markdown: bool) -> str | None:
    node = preview.trace.nodes.get(subject.node)
    sections = _sections(node, subject) if node else ()
    return "\n\n".join(map(_markdown if as_markdown else _plain, sections)) or None


def _sections(node: TracedNode, subject: HoverSubject) -> Iterator[HoverSection]:
    if subject.column is not None:
        for port in node.ports:
            for segments in (
                one.by_segment for one in port.columns if one.name == subject.column and one.by_segment
            ):
                lines = [
                    f"{bare(segment)}: {_first(values)}" for segment, values in segments[:_MOST_SEGMENTS]
                ]
                title = f"By segment, in the first rows of {node.name}"
                yield HoverSection(title, lines, left_out=len(segments) - len(lines))
            for glance in (one.glance for one in port.columns if one.name == subject.column and one.glance):
                yield HoverSection(
                    f"In the {counted(port.count, 'row')} of {node.name}", [glance_summary(glance)]
                )
    elif node.problem:
        yield HoverSection(f"No preview: {node.problem}")
    elif subject.doc_field is not None:
        for port in node.ports:
            if port.name in (subject.ports or ()) and port.doc_fields is not None and port.count:
                values = dict(port.doc_fields).get(subject.doc_field, (None,))
                yield HoverSection(f"In the first rows of {node.name}", [_first(values)])
    elif subject.rule is None:
        for lookup in () if subject.ports or node.approximate else node.lookups:
            yield HoverSection(f"Lookups in {lookup.input}{caveat(node)}", [lookup_summary(lookup)])
        for port in node.ports:
            if subject.ports is None or port.name in subject.ports:
                name = node.name + (f".{port.name}" if port.name else "")
                rows = [("+" * row.synthesized, row) for row in port.rows[:_MOST_ROWS]]
                title = f"{name}: {counted(port.count, 'row')}{caveat(node)}"
                yield HoverSection(title, (), port, rows, port.count - len(rows))
    else:
        yield from (_rule(rule, node) for rule in node.rules if rule.name == subject.rule)


def _first(values: Sequence[Value]) -> str:
    return ", ".join([*map(bare, values[:MOST_FIRST_VALUES]), *["…"] * (len(values) > MOST_FIRST_VALUES)])


def _rule(rule: TracedRule, node: TracedNode) -> HoverSection:
    title = f"{rule.name} {firings(rule)}{caveat(node)}"
    if rule.kind == "cull":
        lines = [
            f"{', '.join(map(bare, group.key)) or 'all rows'}: {assignments(group.values)}"
            for group in rule.removed[:_MOST_ROWS]
        ]
        return HoverSection(title, lines, left_out=rule.fired - len(lines))
    shown = rule.rewrites[: _MOST_ROWS // 2]
    rows = []
    for rewrite in shown:
        rows.append(("before", rewrite.before))
        rows += [("+ new" if row.synthesized else "after", row) for row in rewrite.after]
    return HoverSection(title, (), node.ports[0], rows, rule.fired - len(shown))


def _grid(section: HoverSection) -> tuple[list[str], list[list[tuple[str, bool]]]]:
    """The header, and each cell with whether it changed. A wide port keeps its changed columns in view."""
    columns = section.port.columns if section.port else ()
    changed = {index for _, row in section.rows for index in row.changed}
    shown = sorted(sorted(range(len(columns)), key=lambda index: index not in changed)[:_MOST_COLUMNS])
    labelled, cut = any(label for label, _ in section.rows), len(shown) < len(columns)
    header = [""] * labelled + [columns[index].name for index in shown] + ["…"] * cut
    return header, [
        [(label, False)] * labelled
        + [(bare(row.cells[index]), index in row.changed) for index in shown]
        + [("…", False)] * cut
        for label, row in section.rows
    ]


def _markdown(section: HoverSection) -> str:
    parts = [f"**{markdown.escaped(section.title.strip())}**"]
    parts += ["\n".join(f"- {markdown.code(line)}" for line in section.lines)]
    if section.rows:
        header, rows = _grid(section)
        cells = [
            [f"**{markdown.escaped(text)}**" if new else markdown.escaped(text) for text, new in row]
            for row in rows
        ]
        parts.append(markdown.table(list(map(markdown.escaped, header)), cells))
    return "\n\n".join(filter(None, [*parts, markdown.escaped(_footer(section, "bold"))]))


def _plain(section: HoverSection) -> str:
    lines = [section.title, *section.lines]
    if section.rows:
        header, rows = _grid(section)
        lines += [" | ".join(header), *(" | ".join(text + "*" * new for text, new in row) for row in rows)]
    return "\n".join(map(visible, filter(None, [*lines, _footer(section, "*")])))


def _footer(section: HoverSection, changed_mark: str) -> str:
    notes = {
        f"and {section.left_out:,} more": section.left_out,
        f"{changed_mark}: changed here": any(row.changed for _, row in section.rows),
        "+: synthesized": any(row.synthesized for _, row in section.rows),
    }
    return " · ".join(note for note, applies in notes.items() if applies)

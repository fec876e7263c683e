"""Where a tenant's preview is shown: in its pipeline's file, or beside the ops and values of one layer."""

from collections.abc import Iterator
from pathlib import Path

from clinker_engine.analysis.channels.tenant import NodeChange
from clinker_engine.config.document import Document
from clinker_engine.config.tree import Place, YamlMap, YamlSeq
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.run.trace.model import TracedNode
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.preview.findings import findings, new_findings
from clinker_lsp.preview.hints import Hint, Label, first_values, labels, placed, summary
from clinker_lsp.preview.inline import Inline, inline
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.report import Json, finding_report, report

_TOP = Span(0, 0)


def inline_in(preview: Preview, path: Path | None) -> Inline:
    """The hints and findings of the open file at `path`."""
    if layer := _layer(preview, path):
        return Inline(layer.hints(), layer.moved(new_findings(preview)))
    if path != preview.analysis.source.path:
        return Inline([], [])
    if preview.analysis.tenant and preview.trace.nodes:
        return Inline(placed(preview.analysis, _pipeline_labels(preview)), new_findings(preview))
    return inline(preview)


def report_in(preview: Preview, path: Path | None, rows: int) -> Json:
    """The report, with lines that count in the open file at `path`."""
    found, layer = report(preview, rows), _layer(preview, path)
    for node in found["nodes"]:
        if layer:
            node |= _lines(layer.source, next(layer.parts(node["name"]), _TOP))
        elif path != preview.analysis.source.path:
            # The picked tenant no longer has the open layer.
            node |= _lines(preview.analysis.source, _TOP)
        elif span := _stand_in(preview, node["name"]):
            node |= _lines(preview.analysis.source, span)
    if layer:
        moved = layer.moved(findings(preview))
        found["findings"] = [finding_report(one, preview, layer.source) for one in moved]
    return found


def _lines(source: SourceText, span: Span) -> Json:
    first = source.position(span.start).line + 1
    last = source.position(span.start + len(span.of(source.text).rstrip())).line + 1
    return {"line": first, "end_line": last, "name_line": first}


def _items(document: Document, key: str) -> list[Place]:
    """The items of a list at the top of a file, as it is written."""
    listed = document.tree.get(key) if isinstance(document.tree, YamlMap) else None
    return [item.place for item in listed.items] if isinstance(listed, YamlSeq) else []


def _stand_in(preview: Preview, name: str) -> Span | None:
    """Where the pipeline shows a node that a layer brings: at the one it replaces, or under another."""
    document, source = preview.analysis.document, preview.analysis.source
    if not (document and document.layer_of(preview.analysis.by_name[name].model.yaml.place)):
        return None
    anchor = preview.name_span(name)
    near = next(
        (one for one in map(document.span, _items(document, "nodes")) if one.touches(anchor.start)), None
    )
    if near is None or anchor.of(source.text).strip("'\"") == name:
        return near or anchor
    last = source.position(near.start + len(near.of(source.text).rstrip())).line
    below = source.line_span(last + 1) if "\n" in source.text[source.line_span(last).end :] else None
    return below if below and not below.of(source.text).strip() else source.line_span(last)


def _pipeline_labels(preview: Preview) -> Iterator[Label]:
    tenant, trace = preview.analysis.tenant, preview.trace
    assert tenant
    for name, node in trace.nodes.items():
        (at, counts, _), *within = labels(node, preview)
        if changes := tenant.changes.get(name):
            counts += f"; {_cause(changes[-1])}"
        stand_in = _stand_in(preview, name)
        if stand_in and not stand_in.touches(at.start):
            yield stand_in, f"{name}: {counts}", "rows"
        else:
            yield at, counts, "rows"
        # The rules and the CXL that a layer brings are shown in that layer.
        yield from (label for label in within if not (changes and label[0] == at))
    for name, (*_, last) in tenant.changes.items():
        if last.op in ("remove", "bypass") and name not in trace.nodes:
            yield preview.span(last.at), f"no {name}: {_cause(last)}", "rows"


def _cause(change: NodeChange) -> str:
    # An overlay's file is often named as its pipeline's is.
    where = change.layer.source.name if change.layer.kind == "group" else f"the {change.layer.kind}"
    return f"`{change.op}` in {where}"


def _layer(preview: Preview, path: Path | None) -> "_Layer | None":
    tenant = preview.analysis.tenant
    document = next((one for one in tenant.layers if one.source.path == path), None) if tenant else None
    return _Layer(preview, document) if document else None


class _Layer:
    """A manifest, an overlay or a group. Its first line stands for the nodes that it leaves alone."""

    def __init__(self, preview: Preview, document: Document) -> None:
        self._preview, self._document, self.source = preview, document, document.source

    def parts(self, node: str) -> Iterator[Span]:
        """The ops, patches and values by which it changes a node."""
        document, tenant = self._document, self._preview.analysis.tenant
        assert tenant
        changes = [one.at for one in tenant.changes.get(node, ()) if one.layer is document]
        for op in reversed(_items(document, "overrides")):
            if any(map(op.holds, changes)):
                yield document.span(op)
        for section in ("sources", "config", "resources"):
            given = document.tree.get(section) if isinstance(document.tree, YamlMap) else None
            for key, entry in given.entries.items() if isinstance(given, YamlMap) else ():
                if key.partition(".")[0] == node:
                    yield document.span(entry.place)

    def hints(self) -> list[Hint]:
        return placed(self._preview.analysis, self._labels(), self.source)

    def moved(self, found: list[Diagnostic[Span]]) -> list[Diagnostic[Span]]:
        """Of the findings in nodes that it leaves alone, only the serious ones concern it."""
        moved = []
        for one in found:
            if part := next((part for node in one.nodes for part in self.parts(node)), None):
                end = self.source.line_span(self.source.position(part.start).line).end
                moved.append(one.replace(at=Span(part.start, min(part.end, end))))
            elif one.code.severity.serious:
                message = f"in `{self._preview.analysis.source.name}`: {one.message}"
                moved.append(one.replace(at=self.source.line_span(0), message=message))
        return moved

    def _labels(self) -> Iterator[Label]:
        trace, channel = self._preview.trace, self._preview.analysis.channel
        sinks = [f"{name}: {summary(one, trace)}" for name, one in trace.nodes.items() if one.kind == "sink"]
        outcome = "; ".join(sinks) if trace.nodes else f"no preview: {trace.problem}"
        header = self._document.tree
        if outcome and isinstance(header, YamlMap) and header.entries:
            at = self._document.span(next(iter(header.entries.values())).key.place)
            yield at, f"for {channel}, {outcome}" if channel else outcome, "rows"
        for name, node in trace.nodes.items():
            for part in self.parts(name):
                yield Span(part.start, part.start), f"{name}: {summary(node, trace)}", "rows"
            yield from self._values(node)

    def _values(self, node: TracedNode) -> Iterator[Label]:
        definitions = self._preview.analysis.by_name[node.name].definitions
        names = [emit.name for emit in node.emits]
        for emit in node.emits:
            place = definitions.get(emit.name)
            # Of a column that is emitted twice, only one place is known.
            if emit.values and place and self._document.owns(place) and names.count(emit.name) == 1:
                yield self._document.span(place), first_values(emit, node), "values"

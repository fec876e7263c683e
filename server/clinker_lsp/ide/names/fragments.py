"""The texts in which names can occur: each string of a YAML file's model, or all of a `.cxl` file."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.schemas import entries, inline
from clinker_engine.config.document import Document
from clinker_engine.config.model.base import NameKind, Section, Text
from clinker_engine.config.model.composition import Composition
from clinker_engine.config.model.layers import Layer
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.diagnostic import Edit
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide.names.layer_names import placed_texts


class Fragment(Record):
    """A text that can hold names. YAML's quotes, escapes and folds make its offsets unlike the file's."""

    analysis: Analysis
    # Both None for a `.cxl` file. For a string of a schema file, `document` is that file.
    document: Document | None = None
    written: Text | None = None
    node: Node[Any] | None = None

    @property
    def source(self) -> SourceText:
        return self.document.source if self.document else self.analysis.source

    @property
    def text(self) -> str:
        return self.source.text if self.written is None else self.written

    @property
    def role(self) -> NameKind | None:
        return NameKind.CXL if self.written is None else self.written.role

    @property
    def checked(self) -> Checked | None:
        if self.written is None:
            return self.analysis.module
        expressions = self.node.expressions if self.node else ()
        return next((found.checked for found in expressions if found.text is self.written), None)

    def span(self, inner: Span) -> Span:
        """Where a part of the text lies in the file."""
        if self.document is None or self.written is None:
            return inner
        return self.document.span(self.written.scalar.locate(inner))

    def offset(self, outer: int) -> int:
        """The offset in this text that is nearest to the file offset `outer`."""
        if self.document is None or self.written is None:
            return outer
        # A block scalar's final line break is outside its span, so a cursor cannot be past it.
        return min(self.written.scalar.offset(self.document.place(outer)), len(self.text.rstrip("\n")))

    def edits(self, *changes: Edit[Span]) -> list[Edit[Span]]:
        """Edits of this text as edits of the file. Empty if they would overwrite a `${VAR}`."""
        if self.document is None or self.written is None:
            return list(changes)
        return [Edit(self.document.span(edit.at), edit.text) for edit in self.written.scalar.edits(*changes)]


def fragments(analysis: Analysis) -> Iterator[Fragment]:
    """Every fragment of the file, of its nodes' schema files, and of the layers that were applied to it."""
    yield from _outside_nodes(analysis)
    for layer in analysis.tenant.layers if analysis.tenant and not analysis.caller else ():
        yield from _of_layer(layer, analysis)
    for node in analysis.nodes:
        yield from _of_node(analysis, node)
        for text in _schema_texts(node.schema_file) if node.schema_file else ():
            yield Fragment(analysis, node.schema_file, text, node)


def fragment_at(analysis: Analysis, offset: int) -> Fragment | None:
    if analysis.document is None:
        return Fragment(analysis)
    node, cursor = node_at(analysis, offset), analysis.document.place(offset)
    near = _of_node(analysis, node) if node else _outside_nodes(analysis)
    return next((one for one in near if one.written is not None and one.written.place.holds(cursor)), None)


def node_at(analysis: Analysis, offset: int) -> Node[Any] | None:
    """The node, or the input port of a composition, whose text a cursor touches."""
    listed = analysis.document.nodes if analysis.document else ()
    index = bisect_right(listed, offset, key=lambda model: analysis.span(model.yaml.place).start)
    near = listed[index - 1] if index else None
    candidates = (node for node in analysis.nodes if node.model is near or node.kind == "port")
    return next((node for node in candidates if analysis.span(node.model.yaml.place).touches(offset)), None)


def _of_node(analysis: Analysis, node: Node[Any]) -> Iterator[Fragment]:
    document, texts = analysis.document, _texts(node.model)
    if document and document.layers:
        texts = tuple(text for text in texts if document.owns(text.place))
    return (Fragment(analysis, document, text, node) for text in texts)


def _of_layer(layer: Document, applied: Analysis) -> Iterator[Fragment]:
    assert isinstance(layer.model, Layer)
    return (Fragment(home, layer, text, node) for text, home, node in placed_texts(layer.model, applied))


def _outside_nodes(analysis: Analysis) -> Iterator[Fragment]:
    document = analysis.document
    if document is None:
        yield Fragment(analysis)
    elif isinstance(document.model, Pipeline | Composition):
        in_ports = {id(text) for node in analysis.nodes if node.kind == "port" for text in _texts(node.model)}
        texts = document.model.replace(nodes=()).texts()
        yield from (
            Fragment(analysis, document, text) for text in texts if text.role and id(text) not in in_ports
        )
    elif analysis.applied:
        yield from _of_layer(document, analysis.applied)
    elif isinstance(document.model, Section) and document.kind != "schema":
        yield from (Fragment(analysis, document, text) for text in _texts(document.model))
    else:
        yield from (Fragment(analysis, document, text) for text in _schema_texts(document))


def _schema_texts(file: Document) -> list[Text]:
    return [text for column in entries(inline(None, file)) for text in _texts(column)]


@lru_cache(maxsize=4096)
def _texts(section: Section) -> tuple[Text, ...]:
    return tuple(text for text in section.texts() if text.role)

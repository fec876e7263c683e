"""The outline of a file."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.model.base import NameKind
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.semantic_model import Member
from clinker_engine.cxl.syntax import Emit, Function, walk
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide.completion.suggestion import Category
from clinker_lsp.ide.names.fragments import Fragment, fragments
from clinker_lsp.ide.names.occurrences import occurrences
from clinker_lsp.ide.names.symbols import Occurrence, SymbolKind

_CATEGORIES = {
    SymbolKind.COLUMN: Category.COLUMN,
    SymbolKind.PORT: Category.PORT,
    SymbolKind.VARIABLE: Category.VARIABLE,
    SymbolKind.MEMBER: Category.LOCAL,
}


class OutlineItem(Record):
    name: str
    category: Category
    detail: str
    # The whole item, and its name within it.
    span: Span
    name_span: Span
    children: tuple["OutlineItem", ...] = ()


def outline(analysis: Analysis) -> list[OutlineItem]:
    """Each node, with the columns, ports, variables and rules that it defines."""
    defined: dict[Node[Any] | None, list[OutlineItem]] = {None: [], **{node: [] for node in analysis.nodes}}
    for fragment in fragments(analysis):
        for occurrence in occurrences(fragment) if fragment.source is analysis.source else ():
            if occurrence.defines and occurrence.symbol.kind in _CATEGORIES:
                # What a layer defines belongs to a node of another file.
                defined.get(fragment.node, defined[None]).append(_definition(occurrence))
        if fragment.role is NameKind.CXL and fragment.written and not (fragment.node or analysis.applied):
            defined[None] += _emitted(fragment)
    nodes = (_node(analysis, node, defined[node]) for node in analysis.nodes)
    return _in_order([*defined[None], *nodes])


def flattened(items: list[OutlineItem]) -> Iterator[tuple[OutlineItem, OutlineItem | None]]:
    """Every item of an outline, paired with its parent."""
    for item in items:
        yield item, None
        yield from ((child, item) for child in item.children)


def _definition(occurrence: Occurrence) -> OutlineItem:
    name, meaning, span = occurrence.symbol.name, occurrence.meaning, occurrence.span
    if isinstance(meaning, Member):
        category = Category.FUNCTION if isinstance(meaning.definition, Function) else Category.LOCAL
        return OutlineItem(name, category, "", meaning.definition.span, span)
    detail = getattr(meaning, "type", occurrence.symbol.kind.value)
    return OutlineItem(name, _CATEGORIES[occurrence.symbol.kind], str(detail), span, span)


def _emitted(fragment: Fragment) -> Iterator[OutlineItem]:
    """The columns of CXL that is not checked, as its layer is applied to no pipeline."""
    for part in walk(parse(str(fragment.text))):
        if isinstance(part, Emit):
            span = fragment.span(part.name.span)
            yield OutlineItem(part.name.text, Category.COLUMN, SymbolKind.COLUMN.value, span, span)


def _node(analysis: Analysis, node: Node[Any], children: list[OutlineItem]) -> OutlineItem:
    whole = _trimmed(analysis.span(node.model.yaml.place), analysis.source)
    if node.kind == "port" and analysis.signature:
        name = next(analysis.span(key.place) for key in analysis.signature.inputs if key == node.name)
        whole = Span(name.start, max(name.end, whole.end))
    else:
        name = analysis.span(node.model.name.place)
    for rule in node.model.config.rules if node.kind in ("reshape", "cull") else ():
        span = _trimmed(analysis.span(rule.yaml.place), analysis.source)
        name_span = _inside(span, analysis.span(rule.name.place))
        children.append(OutlineItem(str(rule.name), Category.METHOD, "rule", span, name_span))
    own = [child for child in children if _inside(whole, child.span) == child.span]
    label = node.name or f"({node.kind})"
    return OutlineItem(label, Category.NODE, node.kind, whole, _inside(whole, name), tuple(_in_order(own)))


def _trimmed(span: Span, source: SourceText) -> Span:
    """`span` without the trailing blank lines that YAML includes in a block."""
    return Span(span.start, span.start + len(span.of(source.text).rstrip()))


def _inside(whole: Span, part: Span) -> Span:
    """`part` if it lies in `whole`, or else the start of `whole`: a missing or aliased name may not."""
    return part if whole.touches(part.start) and whole.touches(part.end) else Span(whole.start, whole.start)


def _in_order(items: list[OutlineItem]) -> list[OutlineItem]:
    return sorted((item for item in items if item.name.strip()), key=lambda item: item.span)

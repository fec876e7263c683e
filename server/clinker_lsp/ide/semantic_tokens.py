"""Semantic tokens: CXL wherever it stands, and the names that YAML gives and uses."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.cxl import syntax
from clinker_engine.cxl.parser.lexer import Token, tokens
from clinker_engine.cxl.semantic_model import Checked, Member
from clinker_engine.text.source import Source, Span
from clinker_lsp.ide.names.fragments import Passage, passages
from clinker_lsp.ide.names.occurrences import mentions
from clinker_lsp.ide.names.symbols import Kind, Mention


class Colour(Enum):
    """Named as editors' themes name them."""

    KEYWORD = "keyword"
    OPERATOR = "operator"
    STRING = "string"
    NUMBER = "number"
    COMMENT = "comment"
    PROPERTY = "property"
    VARIABLE = "variable"
    NAMESPACE = "namespace"
    FUNCTION = "function"
    METHOD = "method"
    CLASS = "class"
    ENUM_MEMBER = "enumMember"


class Coloured(NamedTuple):
    span: Span
    colour: Colour
    defines: bool = False


_BY_SYMBOL = {
    Kind.NODE: Colour.CLASS,
    Kind.PORT: Colour.ENUM_MEMBER,
    Kind.COLUMN: Colour.PROPERTY,
    Kind.QUALIFIER: Colour.NAMESPACE,
    Kind.MODULE: Colour.NAMESPACE,
}
_BY_TOKEN = {
    **dict.fromkeys(syntax.KEYWORDS, Colour.KEYWORD),
    **dict.fromkeys([*syntax.ARITHMETIC, *syntax.COMPARISONS, "??", "=", "=>"], Colour.OPERATOR),
    **dict.fromkeys(["STRING", "OPEN_STRING"], Colour.STRING),
    **dict.fromkeys(["INT", "FLOAT", "DATE"], Colour.NUMBER),
    # Without a colour of their own they would keep that of a YAML string.
    **dict.fromkeys("()[]{},.:", Colour.OPERATOR),
    "COMMENT": Colour.COMMENT,
    "NAME": Colour.VARIABLE,
    "$": Colour.NAMESPACE,
}


def colours(analysis: Analysis, within: Span | None = None) -> list[Coloured]:
    """In order. None overlaps another, or goes past the end of its line."""
    found: list[Coloured] = []
    for passage in passages(analysis):
        if passage.source is analysis.source and (within is None or _meets(passage, within)):
            for inner, colour, defines in _of_passage(passage):
                found += (
                    Coloured(part, colour, defines) for part in _lines(passage.span(inner), analysis.source)
                )
    kept: list[Coloured] = []
    for one in sorted(found, key=lambda one: one.span):
        if not kept or kept[-1].span.end <= one.span.start:
            kept.append(one)
    return kept


def _meets(passage: Passage, span: Span) -> bool:
    return passage.span(Span(0, len(passage.text))).meets(span)


def _of_passage(passage: Passage) -> Iterator[Coloured]:
    named = [mention for mention in mentions(passage) if mention.symbol.kind is not Kind.FILE]
    if passage.checked is None:
        yield from (Coloured(mention.inner, _of_mention(mention), mention.defines) for mention in named)
        return
    by_end = {mention.inner.end: mention for mention in named}
    calls = _calls(passage.checked)
    previous = None
    for token in tokens(passage.text):
        mention = by_end.get(token.span.end)
        if (
            colour := calls.get(token.span)
            or (mention and _of_mention(mention))
            or _of_token(token, previous)
        ):
            yield Coloured(token.span, colour, bool(mention and mention.defines))
        previous = token


def _calls(checked: Checked) -> dict[Span, Colour]:
    found = {}
    for node in checked.nodes:
        if isinstance(node, syntax.AggregateCall | syntax.WindowCall):
            found[node.function.span] = Colour.FUNCTION
        elif isinstance(node, syntax.MethodCall) and node not in checked.references:
            found[node.method.span] = Colour.METHOD
    return found


def _of_mention(mention: Mention) -> Colour:
    if isinstance(mention.meaning, Member) and isinstance(mention.meaning.definition, syntax.Function):
        return Colour.FUNCTION
    return _BY_SYMBOL.get(mention.symbol.kind, Colour.VARIABLE)


def _of_token(token: Token, previous: Token | None) -> Colour | None:
    if previous and previous.type == "$":
        return Colour.NAMESPACE
    if previous and (previous.text, token.text) == ("emit", "each"):
        return Colour.KEYWORD
    return _BY_TOKEN.get(token.type)


def _lines(span: Span, source: Source) -> Iterator[Span]:
    """A token that YAML folds is written on several lines."""
    start = span.start
    for line in span.of(source.text).replace("\r", "\n").split("\n"):
        if line.strip():
            yield Span(start + len(line) - len(line.lstrip()), start + len(line))
        start += len(line) + 1

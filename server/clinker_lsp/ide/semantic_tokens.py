"""Semantic tokens: CXL wherever it stands, and the names that YAML gives and uses."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from clinker_engine.analysis.graph import Analysis
from clinker_engine.cxl import syntax
from clinker_engine.cxl.parser.lexer import Token, tokens
from clinker_engine.cxl.semantic_model import Checked, Member
from clinker_engine.text.source import SourceText, Span
from clinker_lsp.ide.names.fragments import Fragment, fragments
from clinker_lsp.ide.names.occurrences import occurrences
from clinker_lsp.ide.names.symbols import Occurrence, SymbolKind


class TokenType(Enum):
    """The standard token types, which editors' themes colour."""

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


class SemanticToken(NamedTuple):
    span: Span
    token_type: TokenType
    defines: bool = False


_BY_SYMBOL = {
    SymbolKind.NODE: TokenType.CLASS,
    SymbolKind.PORT: TokenType.ENUM_MEMBER,
    SymbolKind.COLUMN: TokenType.PROPERTY,
    SymbolKind.QUALIFIER: TokenType.NAMESPACE,
    SymbolKind.MODULE: TokenType.NAMESPACE,
}
_BY_TOKEN = {
    **dict.fromkeys(syntax.KEYWORDS, TokenType.KEYWORD),
    **dict.fromkeys([*syntax.ARITHMETIC, *syntax.COMPARISONS, "??", "=", "=>"], TokenType.OPERATOR),
    **dict.fromkeys(["STRING", "OPEN_STRING"], TokenType.STRING),
    **dict.fromkeys(["INT", "FLOAT", "DATE"], TokenType.NUMBER),
    # Without a colour of their own they would keep that of a YAML string.
    **dict.fromkeys("()[]{},.:", TokenType.OPERATOR),
    "COMMENT": TokenType.COMMENT,
    "NAME": TokenType.VARIABLE,
    "$": TokenType.NAMESPACE,
}


def semantic_tokens(analysis: Analysis, within: Span | None = None) -> list[SemanticToken]:
    """The file's tokens in order. They never overlap, and each lies on one line."""
    found: list[SemanticToken] = []
    for fragment in fragments(analysis):
        is_wanted = within is None or fragment.span(Span(0, len(fragment.text))).meets(within)
        if fragment.source is analysis.source and is_wanted:
            for inner, token_type, defines in _of_fragment(fragment):
                found += (
                    SemanticToken(part, token_type, defines)
                    for part in _lines(fragment.span(inner), analysis.source)
                )
    kept: list[SemanticToken] = []
    for one in sorted(found, key=lambda one: one.span):
        if not kept or kept[-1].span.end <= one.span.start:
            kept.append(one)
    return kept


def _of_fragment(fragment: Fragment) -> Iterator[SemanticToken]:
    named = [
        occurrence for occurrence in occurrences(fragment) if occurrence.symbol.kind is not SymbolKind.FILE
    ]
    if fragment.checked is None:
        yield from (
            SemanticToken(occurrence.inner, _of_occurrence(occurrence), occurrence.defines)
            for occurrence in named
        )
        return
    by_end = {occurrence.inner.end: occurrence for occurrence in named}
    calls = _calls(fragment.checked)
    previous = None
    for token in tokens(fragment.text):
        occurrence = by_end.get(token.span.end)
        if (
            token_type := calls.get(token.span)
            or (occurrence and _of_occurrence(occurrence))
            or _of_token(token, previous)
        ):
            yield SemanticToken(token.span, token_type, bool(occurrence and occurrence.defines))
        previous = token


def _calls(checked: Checked) -> dict[Span, TokenType]:
    found = {}
    for node in checked.nodes:
        if isinstance(node, syntax.AggregateCall | syntax.WindowCall):
            found[node.function.span] = TokenType.FUNCTION
        elif isinstance(node, syntax.MethodCall) and node not in checked.references:
            found[node.method.span] = TokenType.METHOD
    return found


def _of_occurrence(occurrence: Occurrence) -> TokenType:
    if isinstance(occurrence.meaning, Member) and isinstance(occurrence.meaning.definition, syntax.Function):
        return TokenType.FUNCTION
    return _BY_SYMBOL.get(occurrence.symbol.kind, TokenType.VARIABLE)


def _of_token(token: Token, previous: Token | None) -> TokenType | None:
    if previous and previous.type == "$":
        return TokenType.NAMESPACE
    if previous and (previous.text, token.text) == ("emit", "each"):
        return TokenType.KEYWORD
    return _BY_TOKEN.get(token.type)


def _lines(span: Span, source: SourceText) -> Iterator[Span]:
    """Splits a span by line, since YAML can fold a token over several."""
    start = span.start
    for line in span.of(source.text).replace("\r", "\n").split("\n"):
        if line.strip():
            yield Span(start + len(line) - len(line.lstrip()), start + len(line))
        start += len(line) + 1

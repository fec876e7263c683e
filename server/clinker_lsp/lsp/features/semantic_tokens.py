"""Semantic tokens."""

from lsprotocol import types

from clinker_lsp.ide.semantic_tokens import SemanticToken, TokenType, semantic_tokens
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View

_NUMBERS = {token_type: number for number, token_type in enumerate(TokenType)}
_LEGEND = types.SemanticTokensLegend([token_type.value for token_type in TokenType], ["declaration"])


@server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
def all_tokens(view: View, params: types.SemanticTokensParams) -> types.SemanticTokens:
    return _encoded(view, semantic_tokens(view.analysis))


@server.document_feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
def tokens_in_range(view: View, params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
    return _encoded(view, semantic_tokens(view.analysis, view.positions.span(params.range)))


def _encoded(view: View, found: list[SemanticToken]) -> types.SemanticTokens:
    """Five numbers a token, its position counted from the token before."""
    source, width = view.analysis.source, view.positions.width
    data: list[int] = []
    last_line = last_start = 0
    for span, token_type, defines in found:
        line, column = source.position(span.start)
        gap = source.text[last_start if line == last_line else span.start - column : span.start]
        data += (
            line - last_line,
            width(gap),
            width(span.of(source.text)),
            _NUMBERS[token_type],
            int(defines),
        )
        last_line, last_start = line, span.start
    return types.SemanticTokens(data)

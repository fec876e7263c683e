"""Hover: what the analysis knows, then the preview's rows."""

from lsprotocol import types

from clinker_lsp.ide.descriptions import paragraphs
from clinker_lsp.ide.hover import hover_at
from clinker_lsp.ide.plain_text import without_markdown
from clinker_lsp.lsp.presentation import takes_markdown
from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


@server.document_feature(types.TEXT_DOCUMENT_HOVER)
async def hover(view: View, params: types.HoverParams) -> types.Hover | None:
    offset, rich = (
        view.positions.offset(params.position),
        takes_markdown("text_document.hover.content_format"),
    )
    found = hover_at(view.analysis, offset)
    known = found and (found.markdown if rich else without_markdown(found.markdown))
    text = paragraphs(known, await previews.rows_markdown(view, offset, markdown=rich))
    if not text:
        return None
    kind = types.MarkupKind.Markdown if rich else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text), view.positions.range(found.span) if found else None)

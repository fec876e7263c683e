"""Inlay hints."""

from lsprotocol import types

from clinker_lsp.lsp.comparisons import comparisons
from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


@server.document_feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
    if not (run := await previews.sampled(view.uri)):
        return []
    # A comparison's come first, since VS Code cuts a line's hints short.
    hints, positions = [*comparisons.hints(view.uri), *run.shown.hints], run.view.positions
    shown, hidden = positions.span(params.range), server.session.client.hidden_hints
    return [
        types.InlayHint(positions.position(hint.offset), hint.label, padding_left=True)
        for hint in hints
        if shown.touches(hint.offset) and hint.kind not in hidden
    ]

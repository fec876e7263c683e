"""Inlay hints."""

from lsprotocol import types

from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.preview.hints import problem_hints


@server.document_feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
    if not (run := await previews.finished(view.uri)):
        return []
    reply, positions = run.reply.result(), run.view.positions
    hints = reply.answer.hints if reply.answer else problem_hints(run.view.analysis, reply.problem)
    shown, hidden = positions.span(params.range), server.session.client.hidden_hints
    return [
        types.InlayHint(positions.position(hint.offset), hint.label, padding_left=True)
        for hint in hints
        if shown.touches(hint.offset) and hint.kind not in hidden
    ]

"""Inlay hints."""

import asyncio
from weakref import WeakKeyDictionary

from lsprotocol import types

from clinker_lsp.lsp.comparisons import comparisons
from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import OpenFile, View
from clinker_lsp.preview.hints import Hint

# The version of each document, and all its hints, when Neovim last asked.
_answered = WeakKeyDictionary[OpenFile, tuple[int, list[Hint]]]()


@server.document_feature(types.TEXT_DOCUMENT_INLAY_HINT)
async def inlay_hints(view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
    run, client = await previews.sampled(view.uri), server.session.client
    # A comparison's come first, since VS Code cuts a line's hints short.
    found = [*comparisons.hints(view.uri), *run.shown.hints] if run else []
    hints = [hint for hint in found if hint.kind not in client.hidden_hints]
    if client.name == "Neovim" and (file := server.session.file(view.uri)):
        _have_changes_drawn(file, hints)
    positions = (run.view if run else view).positions
    shown = positions.span(params.range)
    return [
        types.InlayHint(positions.position(hint.offset), hint.label, padding_left=True)
        for hint in hints
        if shown.touches(hint.offset)
    ]


def _have_changes_drawn(file: OpenFile, hints: list[Hint]) -> None:
    """Neovim draws hints once after an edit or a refresh, and if our answer is not there yet, the old ones.

    So an answer that changes the hints of the same text is followed by one more refresh.
    """
    version, before = _answered.get(file, (None, None))
    _answered[file] = file.version, hints
    if version == file.version and hints != before and (answering := asyncio.current_task()):
        answering.add_done_callback(lambda _: server.refresh_hints())

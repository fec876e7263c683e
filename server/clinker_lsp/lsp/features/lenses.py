"""A lens on each node that opens the preview panel, for clients that have one."""

from lsprotocol import types

from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


@server.document_feature(types.TEXT_DOCUMENT_CODE_LENS)
def code_lenses(view: View, params: types.CodeLensParams) -> list[types.CodeLens]:
    analysis = view.analysis
    if not (server.session.client.has_preview_panel and analysis.kind == "pipeline" and analysis.document):
        return []
    lenses = []
    for node in analysis.nodes:
        start = view.positions.position(analysis.document.span(node.model.yaml.place).start)
        command = types.Command("Preview rows", "clinker.showPreview", arguments=[view.uri, str(node.name)])
        lenses.append(types.CodeLens(types.Range(start, start), command))
    return lenses

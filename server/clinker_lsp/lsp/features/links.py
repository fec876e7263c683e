"""Links to files."""

from lsprotocol import types

from clinker_lsp.ide.links import links
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


@server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkOptions())
def document_links(view: View, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    return [
        types.DocumentLink(view.positions.range(link.span), server.session.uri_of(link.path))
        for link in links(view.analysis)
    ]

"""Definition, references and highlights."""

from lsprotocol import types

from clinker_lsp.ide import navigation
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


@server.document_feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(view: View, params: types.DefinitionParams) -> list[types.Location]:
    found = navigation.definitions(view.analysis, view.positions.offset(params.position))
    return [server.session.location(one.source, one.span, view) for one in found]


@server.document_feature(types.TEXT_DOCUMENT_REFERENCES)
def references(view: View, params: types.ReferenceParams) -> list[types.Location]:
    found = navigation.references(view.analysis, view.positions.offset(params.position))
    wanted = (one for one in found if params.context.include_declaration or not one.defines)
    return [server.session.location(one.source, one.span, view) for one in wanted]


@server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def highlights(view: View, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(view.positions.range(one.span), kinds.Write if one.defines else kinds.Read)
        for one in navigation.highlights(view.analysis, view.positions.offset(params.position))
    ]

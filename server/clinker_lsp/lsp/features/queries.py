"""The requests that only read: folding, links, lenses, hover, signature help and navigation."""

from lsprotocol import types

from clinker_engine.text.markdown import without_markdown
from clinker_lsp.ide import navigation
from clinker_lsp.ide.descriptions import paragraphs
from clinker_lsp.ide.folding import folds
from clinker_lsp.ide.hover import hover_at
from clinker_lsp.ide.navigation import links
from clinker_lsp.ide.signature import signature_at
from clinker_lsp.lsp.features.users import users_lens
from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.lsp.to_proto import documentation, takes_markdown


@server.document_feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
def folding_ranges(view: View, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    return [
        types.FoldingRange(
            fold.first, fold.last, kind=types.FoldingRangeKind.Comment if fold.is_comment else None
        )
        for fold in folds(view.analysis)
    ]


@server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkOptions())
def document_links(view: View, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    return [
        types.DocumentLink(view.positions.range(link.span), server.session.uri_of(link.path))
        for link in links(view.analysis)
    ]


@server.feature(types.TEXT_DOCUMENT_CODE_LENS)
def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
    if not (file := server.session.file(params.text_document.uri)):
        return None
    view, lenses = server.session.view(file), users_lens(file)
    return lenses + _preview_lenses(view) if view else lenses or None


def _preview_lenses(view: View) -> list[types.CodeLens]:
    analysis = view.analysis
    if not (server.session.client.has_preview_panel and analysis.kind == "pipeline" and analysis.document):
        return []
    lenses = []
    for node in analysis.nodes:
        start = view.positions.position(analysis.document.span(node.model.yaml.place).start)
        command = types.Command("Preview rows", "clinker.showPreview", arguments=[view.uri, str(node.name)])
        lenses.append(types.CodeLens(types.Range(start, start), command))
    return lenses


@server.document_feature(types.TEXT_DOCUMENT_HOVER)
async def hover(view: View, params: types.HoverParams) -> types.Hover | None:
    offset, rich = (
        view.positions.offset(params.position),
        takes_markdown("text_document.hover.content_format"),
    )
    # A node that the tenant lacks is still there to be read.
    found = hover_at(view.as_picked, offset) or (hover_at(view.analysis, offset) if view.channel else None)
    known = found and (found.markdown if rich else without_markdown(found.markdown))
    text = paragraphs(known, await previews.rows_markdown(view, offset, markdown=rich))
    if not text:
        return None
    kind = types.MarkupKind.Markdown if rich else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text), view.positions.range(found.span) if found else None)


_SIGNATURE = "text_document.signature_help.signature_information"


@server.document_feature(
    types.TEXT_DOCUMENT_SIGNATURE_HELP,
    types.SignatureHelpOptions(trigger_characters=["(", ","], retrigger_characters=[")"]),
)
def signature_help(view: View, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
    found = signature_at(view.analysis, view.positions.offset(params.position))
    if found is None:
        return None
    by_offsets = server.session.client.declares(f"{_SIGNATURE}.parameter_information.label_offset_support")
    parameters, end = [], found.label.index("(")
    for text in found.parameters:
        start = found.label.index(text, end)
        end = start + len(text)
        parameters.append(types.ParameterInformation((start, end) if by_offsets else text))
    doc = documentation(found.doc, f"{_SIGNATURE}.documentation_format")
    # The signature's own `activeParameter` is always sent, and wins over the outer one even if it is null.
    signature = types.SignatureInformation(found.label, doc, parameters, found.active)
    return types.SignatureHelp([signature], 0, found.active)


@server.document_feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(view: View, params: types.DefinitionParams) -> list[types.Location]:
    found = navigation.definitions(view.analysis, view.positions.offset(params.position))
    return [server.session.location(one.source, one.span, view.uri) for one in found]


@server.document_feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def highlights(view: View, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(view.positions.range(one.span), kinds.Write if one.defines else kinds.Read)
        for one in navigation.highlights(view.analysis, view.positions.offset(params.position))
    ]

"""Signature help."""

from lsprotocol import types

from clinker_lsp.ide.signature import signature_at
from clinker_lsp.lsp.presentation import documentation
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View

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
    return types.SignatureHelp([types.SignatureInformation(found.label, doc, parameters)], 0, found.active)

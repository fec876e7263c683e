"""Folding."""

from lsprotocol import types

from clinker_lsp.ide.folding import folds
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View


@server.document_feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
def folding_ranges(view: View, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    return [
        types.FoldingRange(
            fold.first, fold.last, kind=types.FoldingRangeKind.Comment if fold.is_comment else None
        )
        for fold in folds(view.analysis)
    ]

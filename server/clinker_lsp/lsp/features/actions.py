"""Code actions."""

from lsprotocol import types

from clinker_engine.text.wording import visible
from clinker_lsp.ide.actions import Purpose, actions
from clinker_lsp.lsp import to_proto
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.lsp.to_proto import workspace_edit

_KINDS = {
    Purpose.QUICK_FIX: "quickfix",
    Purpose.REWRITE: "refactor.rewrite",
    Purpose.FIX_ALL: "source.fixAll.clinker",
}


@server.document_feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(list(_KINDS.values())))
def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    wanted = frozenset(purpose for purpose in Purpose if _is_asked_for(purpose, params.context))
    return [
        types.CodeAction(
            visible(action.fix.title),
            _KINDS[action.purpose],
            diagnostics=[to_proto.diagnostic(view, action.diagnostic)] if action.diagnostic else None,
            is_preferred=action.preferred or None,
            edit=workspace_edit(view, {view.analysis.source: action.fix.edits}),
        )
        for action in actions(view.analysis, view.positions.span(params.range), wanted)
    ]


def _is_asked_for(purpose: Purpose, context: types.CodeActionContext) -> bool:
    if context.only:
        return any(not kind or f"{_KINDS[purpose]}.".startswith(kind + ".") for kind in context.only)
    # Editors ask at every move of the cursor, and fixing everything takes several analyses.
    return purpose is not Purpose.FIX_ALL or context.trigger_kind != types.CodeActionTriggerKind.Automatic

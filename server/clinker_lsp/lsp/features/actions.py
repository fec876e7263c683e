"""Code actions."""

import asyncio
import time
from collections.abc import Sequence

from lsprotocol import types

from clinker_engine.diagnostics.diagnostic import Fix
from clinker_engine.formats.inference.model import CannotInfer
from clinker_engine.text.source import Span
from clinker_engine.text.wording import counted, visible
from clinker_lsp.ide.actions import Purpose, actions
from clinker_lsp.ide.infer_schema import SchemaJob, schema_job
from clinker_lsp.lsp import to_proto
from clinker_lsp.lsp.progress import showing_progress
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import View
from clinker_lsp.lsp.to_proto import workspace_edit

_SECONDS_BETWEEN_REPORTS = 0.2
_APPLY_EDIT = "clinker.applyEdit"
_KINDS = {
    Purpose.QUICK_FIX: "quickfix",
    Purpose.REWRITE: "refactor.rewrite",
    Purpose.FIX_ALL: "source.fixAll.clinker",
}


@server.document_feature(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(list(_KINDS.values()), resolve_provider=True)
)
def code_actions(view: View, params: types.CodeActionParams) -> Sequence[types.CodeAction | types.Command]:
    declares = server.session.client.declares
    if declares("text_document.code_action.code_action_literal_support"):
        return _literals(view, params)
    if not declares("workspace.apply_edit"):
        return []
    with_edits = (one for one in _literals(view, params) if one.edit)
    return [types.Command(one.title, _APPLY_EDIT, arguments=[one.edit]) for one in with_edits]


@server.command(_APPLY_EDIT)
async def apply_edit(edit: types.WorkspaceEdit) -> None:
    """For a client that takes only commands as code actions."""
    await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))


def _literals(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    wanted = frozenset(purpose for purpose in Purpose if _is_asked_for(purpose, params.context))
    selection = view.positions.span(params.range)
    later = {"uri": view.uri, "version": view.version, "offset": selection.start}
    defer = "edit" in (
        server.session.client.declares("text_document.code_action.resolve_support.properties") or ()
    )
    return [
        types.CodeAction(
            visible(action.fix.title),
            _KINDS[action.purpose],
            diagnostics=[to_proto.diagnostic(view, action.diagnostic)] if action.diagnostic else None,
            is_preferred=action.preferred or None,
            disabled=types.CodeActionDisabled(visible(action.refusal)) if action.refusal else None,
            edit=workspace_edit(view.uri, {view.analysis.source: action.fix.edits})
            if action.fix.edits
            else None,
            data=later if action.deferred else None,
        )
        for action in actions(view.analysis, selection, wanted, defer=defer)
    ]


@server.feature(types.CODE_ACTION_RESOLVE)
async def resolve(action: types.CodeAction) -> types.CodeAction:
    """Reads the whole file for "Write the schema"."""
    if not isinstance(later := action.data, dict):
        return action
    view = server.view(later["uri"])
    job = schema_job(view.analysis, later["offset"]) if view and view.version == later["version"] else None
    try:
        fix = await _reading_all(job) if job else None
    except CannotInfer as reason:
        _say(f"No schema can be written from this file: {reason}")
        return action
    now = server.view(later["uri"])
    if not (view and job and now and now.version == view.version):
        _say("The pipeline was edited while its data was read. Ask for the schema again.")
    elif fix:
        action.edit = workspace_edit(view.uri, {view.analysis.source: fix.edits})
    else:
        _say("The schema already fits the whole file.")
    return action


async def _reading_all(job: SchemaJob) -> Fix[Span] | None:
    """In a thread, so that other requests are answered meanwhile."""
    loop, is_wanted, shown_at = asyncio.get_running_loop(), True, time.monotonic()

    def progress(rows: int) -> None:
        nonlocal shown_at
        if not is_wanted:
            raise asyncio.CancelledError
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_REPORTS:
            shown_at = time.monotonic()
            loop.call_soon_threadsafe(report, counted(rows, "row"))

    with showing_progress(f"Reading {visible(job.head.path.name)}") as report:
        try:
            return await asyncio.to_thread(job.fix, progress)
        finally:
            is_wanted = False


def _say(text: str) -> None:
    server.window_show_message(types.ShowMessageParams(types.MessageType.Info, visible(text)))


def _is_asked_for(purpose: Purpose, context: types.CodeActionContext) -> bool:
    if context.only:
        return any(not kind or f"{_KINDS[purpose]}.".startswith(kind + ".") for kind in context.only)
    # Editors ask at every move of the cursor, and fixing everything takes several analyses.
    return purpose is not Purpose.FIX_ALL or context.trigger_kind != types.CodeActionTriggerKind.Automatic

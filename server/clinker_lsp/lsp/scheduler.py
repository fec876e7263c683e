"""When to analyse, preview and publish: at once, but never for a text that a newer one has outdated."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from lsprotocol import types

from clinker_lsp.crashes import crash_report
from clinker_lsp.lsp import to_proto
from clinker_lsp.lsp.preview_run import PreviewRun
from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import OpenFile, View

# Not every client can watch files for us, and none watches outside its folders.
_POLL_SECONDS = 1.0


class Scheduler:
    def __init__(self) -> None:
        self._waiting: set[OpenFile] = set()
        # Files that were never ours get no message at all.
        self._published: set[str] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        with previews.worker:
            polling = asyncio.create_task(self._poll())
            try:
                yield
            finally:
                polling.cancel()

    def refresh(self, files: Iterable[OpenFile]) -> None:
        for file in files:
            file.outdate()
            previews.cancel(file.uri)
            if file not in self._waiting:
                self._waiting.add(file)
                asyncio.get_running_loop().call_soon(self._analyse, file)

    def refresh_users(self, used: OpenFile) -> None:
        """The files that read `used`, whose buffer has changed."""
        files = server.session.files.values()
        self.refresh(
            [f for f in files if f is not used and f.workspace and used.source.path in f.workspace.touched]
        )

    def refresh_stale(self) -> None:
        """The files that read something which has changed on disk."""
        files, buffers = server.session.files.values(), server.session.buffers()
        self.refresh([file for file in files if file.workspace and file.workspace.changed(buffers)])

    def forget(self, file: OpenFile) -> None:
        self._waiting.discard(file)
        previews.forget(file.uri)
        self._clear(file.uri, None)

    def _analyse(self, file: OpenFile) -> None:
        if file not in self._waiting:
            return
        self._waiting.remove(file)
        try:
            view = server.session.view(file)
        except Exception as error:
            server.report_server_error(error, None)
            start = types.Range(types.Position(0, 0), types.Position(0, 0))
            crash = types.Diagnostic(start, crash_report(error), types.DiagnosticSeverity.Error)
            self._send(file.uri, file.version, [crash])
            return
        if not view:
            self._clear(file.uri, file.version)
            return
        self._publish(view, [])
        if view.analysis.kind == "pipeline":
            previews.start(view, self._previewed)

    def _previewed(self, run: PreviewRun) -> None:
        """After the sample, and again after the pass."""
        view, shown = run.view, run.shown
        if run.exact or shown.findings:
            self._publish(view, [to_proto.diagnostic(view, finding) for finding in shown.findings])
        server.protocol.notify("clinker/previewChanged", {"uri": view.uri, "version": view.version})
        if server.session.client.declares("workspace.inlay_hint.refresh_support"):
            server.workspace_inlay_hint_refresh(None)

    def _publish(self, view: View, from_run: Sequence[types.Diagnostic]) -> None:
        found = [*(to_proto.diagnostic(view, one) for one in view.analysis.diagnostics), *from_run]
        self._send(view.uri, view.version, found)

    def _send(self, uri: str, version: int, found: Sequence[types.Diagnostic]) -> None:
        self._published.add(uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    def _clear(self, uri: str, version: int | None) -> None:
        if uri in self._published:
            self._published.remove(uri)
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, [], version))

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self.refresh_stale()


scheduler = Scheduler()

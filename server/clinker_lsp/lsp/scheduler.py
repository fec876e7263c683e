"""When to analyse, preview and publish: at once, but never for a text that a newer one has outdated."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from lsprotocol import types

from clinker_engine.collector import without_collector
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.text.source import Span
from clinker_engine.workspace.paths import remembering_paths
from clinker_lsp.crashes import crash_report
from clinker_lsp.lsp import to_proto
from clinker_lsp.lsp.comparisons import comparisons
from clinker_lsp.lsp.indexer import indexer
from clinker_lsp.lsp.preview_run import PreviewRun
from clinker_lsp.lsp.previews import previews
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import OpenFile, View
from clinker_lsp.lsp.tenant_checks import tenant_checks
from clinker_lsp.lsp.watching import watcher


class _Later:
    """What is found of one view after its own diagnostics."""

    # They take the place of its own.
    for_all_tenants: Sequence[Diagnostic[Span]] | None = None
    from_run: Sequence[Diagnostic[Span]] = ()


class Scheduler:
    def __init__(self) -> None:
        # Files that were never ours get no message at all.
        self._published: set[str] = set()
        self._analysed_versions: dict[OpenFile, int] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        with previews.worker, tenant_checks.worker, indexer.worker:
            polling = asyncio.create_task(watcher.poll(self.refresh_stale))
            try:
                yield
            finally:
                polling.cancel()

    def refresh(self, files: Iterable[OpenFile]) -> None:
        for file in files:
            file.outdate()
            previews.cancel(file.uri)
            comparisons.cancel(file.uri)
            tenant_checks.cancel(file.uri)
            if file not in previews.outdated:
                previews.outdated.add(file)
                asyncio.get_running_loop().call_soon(self._analyse, file)

    def refresh_users(self, used: OpenFile) -> None:
        """The files that read `used`, whose buffer has changed."""
        watcher.notice_edit(used.source.path)
        files = server.session.files.values()
        self.refresh(
            [f for f in files if f is not used and f.workspace and used.source.path in f.workspace.touched]
        )

    def refresh_stale(self, reported: Collection[Path] | None = None) -> None:
        """The files that read something which has changed on disk, or are compared with a commit that has."""
        files = server.session.files.values()
        self.refresh(
            [file for file in files if file.workspace and watcher.has_changed(file.workspace, reported)]
        )
        self.refresh([file for file in files if comparisons.is_stale(file.uri)])

    def forget(self, file: OpenFile) -> None:
        previews.outdated.discard(file)
        self._analysed_versions.pop(file, None)
        previews.forget(file.uri)
        comparisons.forget(file.uri)
        tenant_checks.cancel(file.uri)
        self._clear(file.uri, None)

    def _analyse(self, file: OpenFile) -> None:
        if file not in previews.outdated:
            return
        previews.outdated.remove(file)
        # A collection can take longer than the analysis, so it waits until the diagnostics are out.
        pause = ExitStack()
        pause.enter_context(without_collector())
        asyncio.get_running_loop().call_soon(pause.close)
        try:
            with remembering_paths({}):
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
        if self._analysed_versions.get(file) == file.version:
            self._have_client_ask_again()
        self._analysed_versions[file] = file.version
        later = _Later()
        self._publish(view, later)
        if view.previewed:
            previews.start(view, partial(self._previewed, later))
            comparisons.start(view, self._announce)
            tenant_checks.start(view, partial(self._tenants_checked, view, later))

    def _have_client_ask_again(self) -> None:
        """By itself, a client asks for a file's lenses and tokens only after an edit to that file."""
        server.refresh_lenses()
        server.refresh_tokens()

    def _tenants_checked(self, view: View, later: _Later, found: Sequence[Diagnostic[Span]]) -> None:
        later.for_all_tenants = found
        self._publish(view, later)

    def _previewed(self, later: _Later, run: PreviewRun) -> None:
        """After the sample, and again after the pass."""
        view, shown = run.view, run.shown
        if run.exact or shown.findings:
            later.from_run = shown.findings
            self._publish(view, later)
        self._announce(view)

    def _announce(self, view: View) -> None:
        server.protocol.notify("clinker/previewChanged", {"uri": view.uri, "version": view.version})
        server.refresh_hints()

    def _publish(self, view: View, later: _Later) -> None:
        checked = view.analysis.diagnostics if later.for_all_tenants is None else later.for_all_tenants
        found = (*checked, *later.from_run)
        self._send(view.uri, view.version, [to_proto.diagnostic(view, one) for one in found])

    def _send(self, uri: str, version: int, found: Sequence[types.Diagnostic]) -> None:
        self._published.add(uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))

    def _clear(self, uri: str, version: int | None) -> None:
        if uri in self._published:
            self._published.remove(uri)
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, [], version))


scheduler = Scheduler()

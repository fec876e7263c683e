"""The server that the features register with."""

import inspect
import logging
from collections.abc import Callable
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from clinker_lsp import __version__
from clinker_lsp.lsp.protocol import Protocol, lenient_converter
from clinker_lsp.lsp.session import Session, View

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__(
            "clinker-lsp",
            __version__,
            types.TextDocumentSyncKind.Incremental,
            protocol_cls=Protocol,
            converter_factory=lenient_converter,
        )
        self.session = Session()
        self._warned: set[str] = set()

    def view(self, uri: str) -> View | None:
        file = self.session.file(uri)
        return self.session.view(file) if file else None

    def document_feature(self, method: str, options: Any = None) -> Callable[[Handler], Handler]:
        """Register `handler(view, params)`, plain or async. Other people's files get a null answer."""

        def register(handler: Handler) -> Handler:
            def plain(params: Any) -> Any:
                view = self.view(params.text_document.uri)
                return handler(view, params) if view else None

            async def waiting(params: Any) -> Any:
                view = self.view(params.text_document.uri)
                return await handler(view, params) if view else None

            self.feature(method, options)(waiting if inspect.iscoroutinefunction(handler) else plain)
            return handler

        return register

    def refresh_hints(self) -> None:
        if self.session.client.declares("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    def refresh_lenses(self) -> None:
        if self.session.client.declares("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def refresh_tokens(self) -> None:
        if self.session.client.declares("workspace.semantic_tokens.refresh_support"):
            self.workspace_semantic_tokens_refresh(None)

    def warn_once(self, problem: str | None) -> None:
        """Only once, since each pause in typing would meet the same limit again."""
        if problem and problem not in self._warned:
            self._warned.add(problem)
            self.window_show_message(
                types.ShowMessageParams(types.MessageType.Warning, f"Clinker: {problem}.")
            )

    def report_server_error(self, error: Exception, source: Any) -> None:
        """To the log: the default is a popup, which would come back with every keystroke."""
        logging.getLogger(__name__).error("%s", error, exc_info=error)


server = Server()

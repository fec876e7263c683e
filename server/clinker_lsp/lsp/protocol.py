"""Where we depart from pygls's protocol."""

import asyncio
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.protocol.json_rpc import JsonRPCRequestMessage, JsonRPCResponseMessage, RPCMessage


class Protocol(LanguageServerProtocol):
    loop: asyncio.AbstractEventLoop

    def handle_message(self, message: RPCMessage) -> None:
        """Called on the thread that reads. What arrives during an analysis is handled before the next."""
        self.loop.call_soon_threadsafe(super().handle_message, message)

    def structure_message(self, data: dict[str, Any]) -> Any:
        if "jsonrpc" in data and "id" in data and str(data.get("method")).startswith("clinker/"):
            # Keep our own parameters as plain JSON; pygls would make named tuples of them.
            return JsonRPCRequestMessage(data["id"], data["method"], data["jsonrpc"], data.get("params"))
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            # pygls would leave a malformed request without an answer.
            if "id" in data and "method" in data:
                self.loop.call_soon_threadsafe(
                    self._send_response, data["id"], None, error.to_response_error()
                )
            raise

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        if isinstance(data, JsonRPCResponseMessage):
            # Our own results are plain JSON already, and pygls would convert each cell of a preview.
            return {"jsonrpc": data.jsonrpc, "id": data.id, "result": data.result}
        return super()._serialize_message(data)

    # pygls's copy of a document drifts after a form feed or U+2028, and each edit leaks a future.
    # These pass it by: the session keeps the text.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)

"""Where we depart from pygls's protocol."""

import asyncio
import json
import logging
from collections.abc import Sequence
from enum import EnumType
from types import NoneType
from typing import Any, get_args, get_origin

from lsprotocol import types
from pygls import exceptions
from pygls.protocol import LanguageServerProtocol, default_converter, lsp_method
from pygls.protocol.json_rpc import JsonRPCRequestMessage, JsonRPCResponseMessage, RPCMessage


def lenient_converter() -> Any:
    """Ignores the values of an enumeration that are newer than pygls, as the specification asks."""

    def enumeration(kind: Any) -> Any:
        first, *rest = get_args(kind) or [None]
        is_list = get_origin(kind) is Sequence
        return first if isinstance(first, EnumType) and (is_list or rest == [NoneType]) else None

    def known(given: Any, kind: Any) -> Any:
        members = {member.value: member for member in enumeration(kind)}
        if get_origin(kind) is Sequence:
            return tuple(members[value] for value in given if value in members)
        return members.get(given)

    converter = default_converter()  # type: ignore[no-untyped-call]
    converter.register_structure_hook_func(lambda kind: enumeration(kind) is not None, known)
    return converter


class Protocol(LanguageServerProtocol):
    loop: asyncio.AbstractEventLoop

    def receive(self, body: bytes | None) -> None:
        """Called on the thread that reads. What arrives during an analysis is handled before the next."""
        data: dict[str, Any] = {"id": None, "method": None}
        try:
            data = _parsed(body)
            self.loop.call_soon_threadsafe(self._handle_in_turn, self.structure_message(data))
        except exceptions.JsonRpcException as error:
            # pygls would leave a malformed request without an answer.
            if "id" in data and "method" in data:
                self.loop.call_soon_threadsafe(self._refuse, data["id"], error)

    def structure_message(self, data: dict[str, Any]) -> Any:
        if data.get("jsonrpc") != self.VERSION:
            raise exceptions.JsonRpcInvalidRequest('a message needs `"jsonrpc": "2.0"`')
        if "id" in data and str(data.get("method")).startswith("clinker/"):
            # Keep our own parameters as plain JSON; pygls would make named tuples of them.
            return JsonRPCRequestMessage(data["id"], data["method"], data["jsonrpc"], data.get("params"))
        return super().structure_message(data)

    def _handle_in_turn(self, message: RPCMessage) -> None:
        """Out of turn, a request is refused and a notification is dropped."""
        method, has_begun = getattr(message, "method", None), self._workspace is not None
        error: exceptions.JsonRpcException
        if method in (None, types.EXIT) or (not self._shutdown and has_begun != (method == types.INITIALIZE)):
            self.handle_message(message)
            return
        if not has_begun:
            error = exceptions.JsonRpcServerNotInitialized("the first request must be `initialize`")
        else:
            state = "has shut down" if self._shutdown else "is initialized already"
            error = exceptions.JsonRpcInvalidRequest(f"the server {state}")
        if hasattr(message, "id"):
            self._refuse(message.id, error)

    def _refuse(self, request: int | str | None, error: exceptions.JsonRpcException) -> None:
        logging.getLogger(__name__).warning("refused a message: %s", error.message)
        # Written by hand, since pygls would leave out an id that is null.
        reason = {"code": error.code, "message": error.message}
        self._send_data({"jsonrpc": self.VERSION, "id": request, "error": reason})

    def _serialize_message(self, data: Any) -> dict[str, Any]:
        if isinstance(data, JsonRPCResponseMessage | types.WorkspaceSymbolResponse):
            # These results are plain JSON already, and pygls would convert each symbol, or cell of a preview.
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


def _parsed(body: bytes | None) -> dict[str, Any]:
    if body is None:
        raise exceptions.JsonRpcParseError("a message needs a `Content-Length` that is a number of bytes")
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise exceptions.JsonRpcParseError(f"this is not JSON, or its length is wrong: {error}") from None
    if not isinstance(data, dict):
        raise exceptions.JsonRpcInvalidRequest("a message must be an object")
    return data

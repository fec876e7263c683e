"""A small client that drives the real server over standard input and output."""

import itertools
import json
import queue
import subprocess
import sys
import threading
import time

SERVER = [sys.executable, "-m", "clinker_lsp", "serve", "--stdio"]
PATIENCE = 60
CAPABILITIES = {
    "textDocument": {
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "hover": {"contentFormat": ["markdown"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"relatedInformation": True, "tagSupport": {"valueSet": [1]}},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "source"]}}},
        "rename": {"prepareSupport": True},
    },
    "workspace": {"workspaceEdit": {"documentChanges": True}, "inlayHint": {"refreshSupport": True}},
}


class Refused(Exception):
    """The server answered with an error."""


class Client:
    """Use it in a `with` block. Documents are named by URI."""

    def __init__(
        self,
        folder,
        *,
        capabilities=CAPABILITIES,
        encoding=None,
        options=None,
        command=SERVER,
        configuration=None,
    ):
        self.folder = folder
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.configuration = configuration or {}
        self.versions = {}
        self.asked = {}  # the parameters of the server's own requests, by method
        self.published = {}  # the last diagnostics of each URI that have been seen
        self._incoming = queue.Queue()
        self._unread = []
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        if encoding:
            capabilities = {**capabilities, "general": {"positionEncodings": [encoding]}}
        self.initialized = self.request(
            "initialize",
            processId=None,
            rootUri=folder.as_uri(),
            workspaceFolders=[{"uri": folder.as_uri(), "name": folder.name}],
            capabilities=capabilities,
            initializationOptions=options,
        )
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def open(self, name, text=None, *, uri=None):
        """Open the file `name`, with other text than the disk's if that is given. Returns its URI."""
        uri = uri or (self.folder / name).as_uri()
        text = (self.folder / name).read_bytes().decode() if text is None else text
        self.versions[uri] = self.versions.get(uri, 0) + 1
        language = "cxl" if name.endswith(".cxl") else "yaml"
        item = {"uri": uri, "languageId": language, "version": self.versions[uri], "text": text}
        self.notify("textDocument/didOpen", textDocument=item)
        return uri

    def change(self, uri, text, start=None, end=None):
        """Replace the whole text, or what lies between two (line, character) pairs."""
        self.versions[uri] += 1
        change = {"text": text} | ({"range": lsp_range(start, end or start)} if start else {})
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[change])

    def close(self, uri):
        self.notify("textDocument/didClose", textDocument={"uri": uri})

    def diagnostics(self, uri, until=lambda found: True):
        """The next diagnostics published for the newest version that satisfy `until`."""

        def wanted(params):
            current = params["uri"] == uri and params.get("version") in (None, self.versions[uri])
            return current and until(params["diagnostics"])

        return self.notification("textDocument/publishDiagnostics", wanted)["diagnostics"]

    def hints(self, uri):
        """Each inlay hint's label, by its line."""
        found = self.ask("textDocument/inlayHint", uri, range=lsp_range((0, 0), (10**6, 0)))
        return {hint["position"]["line"]: hint["label"] for hint in found or []}

    def ask(self, method, uri, at=None, **params):
        """A request about a document, at a (line, character) if one is given."""
        position = {"position": {"line": at[0], "character": at[1]}} if at else {}
        return self.request(method, textDocument={"uri": uri}, **position, **params)

    def request(self, method, **params):
        return self.answer(self.send(method, **params))

    def send(self, method, **params):
        """Send a request without waiting. Returns its id."""
        self._write(id=(number := next(self._ids)), method=method, params=params or None)
        return number

    def answer(self, number):
        reply = self._next(lambda message: message.get("id") == number and "method" not in message)
        if "error" in reply:
            raise Refused(reply["error"]["message"])
        return reply.get("result")

    def notify(self, method, **params):
        self._write(method=method, params=params)

    def notification(self, method, wanted=lambda params: True):
        return self._next(lambda message: message.get("method") == method and wanted(message["params"]))[
            "params"
        ]

    def forget(self):
        """Drop the messages that have come, and that nothing has waited for."""
        while not self._incoming.empty():
            self._receive(0)
        self._unread.clear()

    def _next(self, wanted):
        for index, message in enumerate(self._unread):
            if wanted(message):
                return self._unread.pop(index)
        deadline = time.monotonic() + PATIENCE
        while True:
            if wanted(self._receive(max(0, deadline - time.monotonic()))):
                return self._unread.pop()

    def _receive(self, seconds):
        message = self._incoming.get(timeout=seconds)
        assert isinstance(message, dict), f"the server ended, or wrote outside a message: {message!r}"
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]["diagnostics"]
        self._unread.append(message)
        return message

    def _write(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self):
        stream = self.process.stdout
        while (header := stream.readline()).startswith(b"Content-Length: "):
            while stream.readline().strip():
                pass
            message = json.loads(stream.read(int(header.split()[1])))
            if "id" not in message or "method" not in message:
                self._incoming.put(message)
            elif not self.process.stdin.closed:
                self.asked.setdefault(message["method"], []).append(message.get("params"))
                asked = message["params"]["items"] if message["method"] == "workspace/configuration" else ()
                sections = [self.configuration.get(item.get("section"), {}) for item in asked]
                applied = {"applied": True} if message["method"] == "workspace/applyEdit" else None
                self._write(id=message["id"], result=sections or applied)
        self._incoming.put(header)


def lsp_range(start, end):
    return {"start": {"line": start[0], "character": start[1]}, "end": {"line": end[0], "character": end[1]}}

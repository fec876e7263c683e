"""Serve on standard input and output."""

import asyncio
import gc
import logging
import os
import sys
import threading
from importlib import import_module
from typing import BinaryIO

from pygls import io_

from clinker_engine.lazy import modules_below
from clinker_lsp.lsp import features
from clinker_lsp.lsp.framing import bodies
from clinker_lsp.lsp.scheduler import scheduler
from clinker_lsp.lsp.server import server


def serve() -> int:
    # The protocol gets streams of its own, so that a stray `print` lands in the log.
    stdin, stdout = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING)
    for module in modules_below(features.__path__[0]):
        import_module(f"{features.__name__}.{module}")
    server.protocol.set_writer(io_.StdoutWriter(stdout))
    # What is loaded by now lives for ever; the collector need not walk it during a keystroke.
    gc.freeze()
    asyncio.run(_serve(stdin))
    return 0


async def _serve(stdin: BinaryIO) -> None:
    server.protocol.loop = loop = asyncio.get_running_loop()
    input_ended = asyncio.Event()

    def read() -> None:
        for body in bodies(stdin):
            server.protocol.receive(body)
        loop.call_soon_threadsafe(input_ended.set)

    # A daemon, so that `exit` need not wait for the client to close its end.
    threading.Thread(target=read, daemon=True).start()
    with scheduler.running():
        await input_ended.wait()

"""Starts the server inside the extension, as `python -I FOLDER`, which puts the folder on `sys.path`."""

import runpy
import sys

if sys.version_info < (3, 11):  # noqa: UP036 - any Python may run this file
    sys.exit("clinker-lsp needs Python 3.11 or newer, and this is " + sys.version.split()[0])

runpy.run_module("clinker_lsp", run_name="__main__")

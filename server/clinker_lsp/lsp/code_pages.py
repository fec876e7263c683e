"""The pages that a diagnostic's code links to. They are local files, so they fit this version, offline."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from clinker_engine.diagnostics.code import Code
from clinker_lsp.explanations import explanation

_pages: dict[str, str] = {}


@cache
def _folder() -> "TemporaryDirectory[str]":
    """It is removed when the server ends."""
    return TemporaryDirectory(prefix="clinker-lsp-codes-", ignore_cleanup_errors=True)


def page_of(code: Code) -> str | None:
    """The URI of what `explain` says of a code. None if it cannot be written."""
    if code.name not in _pages:
        try:
            page = Path(_folder().name, f"{code.name}.md")
            page.write_text(f"# {code.name}\n\n{explanation(code)}\n", encoding="utf-8")
        except OSError:
            return None
        _pages[code.name] = page.as_uri()
    return _pages[code.name]

"""`check --fix` and `check --diff`."""

import argparse
import codecs
import sys
from difflib import unified_diff
from pathlib import Path

from clinker_engine.text.source import LINE_BREAK, SourceText
from clinker_engine.text.wording import counted, visible
from clinker_engine.workspace.paths import real_path
from clinker_engine.workspace.saving import save_all
from clinker_lsp.cli.inputs import InputFile
from clinker_lsp.cli.terminal import Paint, shown_path
from clinker_lsp.ide.fixes import fix_all


def fixed(found: InputFile, arguments: argparse.Namespace, *, piped: bool) -> InputFile:
    """Saves or prints the fixes of a file. Returns it as it is afterwards."""
    path = found.source.path
    if not (found.analysis and path):
        return found
    analysis, count = fix_all(found.analysis, found.workspace, unsafe=arguments.unsafe_fixes)
    if arguments.diff:
        _print_diff(found.source, analysis.source)
        return found
    if piped:
        sys.stdout.buffer.write(analysis.source.text.encode())
    elif count:
        try:
            if not found.workspace.owns(path):
                raise PermissionError(0, "it is a link to a file outside the workspace")
            _save(real_path(path), analysis.source.text)
        except OSError as error:
            print(f"{visible(shown_path(path))}: cannot save the fixes: {error.strerror}", file=sys.stderr)
            return found
        print(f"{visible(shown_path(path))}: fixed {counted(count, 'finding')}", file=sys.stderr)
    return found.replace(source=analysis.source, analysis=analysis)


def _save(path: Path, text: str) -> None:
    # Opened for writing too, so that a read-only file is refused.
    with path.open("r+b") as file:
        mark = codecs.BOM_UTF8 if file.read(3) == codecs.BOM_UTF8 else b""
    save_all({path: mark + text.encode()})


def _print_diff(before: SourceText, after: SourceText) -> None:
    paint, name = Paint(sys.stdout), shown_path(before.path)
    for line in unified_diff(_lines(before), _lines(after), name, name):
        if sys.stdout.isatty():
            print(
                paint(visible(LINE_BREAK.sub("", line)), {"+": "green", "-": "red", "@": "cyan"}.get(line[0]))
            )
        else:
            sys.stdout.write(
                line if line.endswith(("\n", "\r")) else line + "\n\\ No newline at end of file\n"
            )


def _lines(source: SourceText) -> list[str]:
    ends = [*source.line_starts[1:], len(source.text)]
    return [
        source.text[start:end] for start, end in zip(source.line_starts, ends, strict=True) if start < end
    ]

"""`clinker-lsp init`: writes a first pipeline for a data file."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from clinker_engine.formats.inference.infer import format_of, infer
from clinker_engine.formats.inference.model import CannotInfer, Inferred
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.sampling import head_of
from clinker_engine.run.outcome import Progress
from clinker_engine.text.wording import visible
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.invocation import UNSPECIFIED
from clinker_engine.workspace.paths import absolute, real_path
from clinker_engine.workspace.saving import save_all
from clinker_lsp.cli import pipeline
from clinker_lsp.cli.progress import progress_line
from clinker_lsp.cli.terminal import shown_path
from clinker_lsp.cli.usage import Flags, UsageError, existing_file
from clinker_lsp.ide.new_pipeline import new_pipeline, notes_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=existing_file, metavar="DATA_FILE", help="CSV, JSON, XML or the like")
    parser.add_argument(
        "--output",
        type=absolute,
        metavar="FILE",
        help="the pipeline to write; by default it is named after the data, and goes in the current folder "
        "if the data is below that, or else beside the data",
    )


def main(arguments: argparse.Namespace) -> int:
    data: Path = arguments.data
    folder = Path.cwd() if data.is_relative_to(Path.cwd()) else data.parent
    path: Path = arguments.output or folder / f"{data.stem.lstrip('.')}.yaml"
    data = _as_seen_from(path.parent, data)
    _refuse_to_overwrite(path)
    try:
        format, found = _inferred(data)
    except CannotInfer as reason:
        print(f"clinker-lsp init: {visible(f'{shown_path(data)}: {reason}')}", file=sys.stderr)
        return 1
    # Reading may have taken long.
    _refuse_to_overwrite(path)
    save_all({path: new_pipeline(path, data, format, found).encode()})
    for note in notes_of(found):
        if not note.is_guess:
            print(f"note: {visible(note.text)}", file=sys.stderr)
    # The guesses are among these.
    if analysis := pipeline.load(path, Flags((), UNSPECIFIED)):
        pipeline.show(analysis.source, [one for one in analysis.diagnostics if one.code.severity.serious])
    shown = visible(shown_path(path))
    print(f"Wrote {shown}. To see its rows: clinker-lsp preview {_quoted(shown)}")
    return 0


def _quoted(word: str) -> str:
    """For a shell. `cmd` of Windows knows only double quotes, which no file's name has there."""
    quoted = shlex.quote(word)
    return f'"{word}"' if sys.platform == "win32" and quoted != word else quoted


def _as_seen_from(folder: Path, data: Path) -> Path:
    """The data file's path through the pipeline's folder. Clinker reads nothing outside that."""
    if real_path(data).is_relative_to(real_path(folder)):
        return (
            data if data.is_relative_to(folder) else folder / real_path(data).relative_to(real_path(folder))
        )
    raise UsageError(
        f"Clinker reads only files in or below a pipeline's folder; choose an --output in or above "
        f"{str(real_path(data).parent)!r}, or copy the data"
    )


def _refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise UsageError(f"{shown_path(path)} already exists; name another file with --output")


def _inferred(data: Path) -> tuple[str, Inferred]:
    workspace = Workspace(real_path(data).parent)
    if (head := head_of(data, workspace)) is None:
        raise CannotInfer("it cannot be read; is it an ordinary file, and may you read it?")
    format = format_of(data, head)
    with progress_line() as show:
        found = infer(
            head,
            ReadOptions(format),
            workspace,
            progress=lambda rows: show and show(Progress(data.name, rows)),
        )
    if found.obstacle:
        raise CannotInfer(found.obstacle)
    return format, found

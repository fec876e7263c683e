"""What the index keeps of one file. It rests on the file's own text, its settings and its catalog alone."""

from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.analyse import analyse
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import KindName, kind_of
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_lsp.ide.completion.suggestion import Category
from clinker_lsp.ide.document_symbols import flattened, outline
from clinker_lsp.ide.index.uses import FileUse, is_indexed, is_stored, uses_in

# The name, what it is, and the node that holds it; its line, and its columns there in code points; and the
# text of that line, unless it is ASCII. A plain tuple, as a thousand of them answer one keystroke.
IndexedSymbol = tuple[str, Category, str | None, int, int, int, str]


class IndexEntry(Record):
    path: Path
    source: SourceText
    # None for settings and for a fixture test.
    kind: KindName | None
    uses: tuple[FileUse, ...]
    symbols: tuple[IndexedSymbol, ...]
    # The names of the symbols without case, each between two line breaks, so that one search covers all.
    names: str


class User(NamedTuple):
    entry: IndexEntry
    use: FileUse


def entry_for(path: Path, workspace: Workspace) -> IndexEntry | None:
    """None for a file that cannot be read, or is not Clinker's."""
    try:
        source = workspace.read(path)
    except Unreadable:
        return None
    if not is_indexed(source, workspace):
        return None
    # The edits would keep the file's whole tree alive.
    uses = tuple(use.replace(retyped=None) for use in uses_in(source, workspace))
    if is_stored(path):
        return IndexEntry(path, source, None, uses, (), "")
    symbols = _symbols(source, workspace)
    names = "".join(f"\n{' '.join(name.casefold().splitlines())}" for name, *_ in symbols)
    return IndexEntry(path, source, kind_of(source), uses, symbols, f"{names}\n")


def _symbols(source: SourceText, workspace: Workspace) -> tuple[IndexedSymbol, ...]:
    # An analysis that may read nothing opens no data, and no edit of another file outdates it.
    alone = analyse(source, Workspace(None, environment=workspace.environment))
    found, lines = list[IndexedSymbol](), dict[int, str]()
    for item, parent in flattened(outline(alone)):
        line, start = source.position(item.name_span.start)
        text = lines[line] if line in lines else lines.setdefault(line, source.line(line))
        end = min(start + item.name_span.end - item.name_span.start, len(text))
        holder = str(parent.name) if parent else None
        found.append(
            (str(item.name), item.category, holder, line, start, end, "" if text.isascii() else text)
        )
    return tuple(found)

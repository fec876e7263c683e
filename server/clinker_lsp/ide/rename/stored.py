"""Carries a rename into the files that name nodes and columns from outside: settings and fixture tests."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.columns import CORRELATION
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.config.toml.reader import quoted, read_toml
from clinker_engine.config.tree import Scalar
from clinker_engine.cxl import syntax
from clinker_engine.diagnostics.diagnostic import Edit, apply_edits
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace import fixture_tests
from clinker_engine.workspace.files import SETTINGS_FILE, Unreadable
from clinker_engine.workspace.fixture_tests import DEAD_LETTERS, MANIFEST, BrokenTest, FixtureTest, file_for
from clinker_engine.workspace.paths import absolute, real_path
from clinker_lsp.ide.index.index import WorkspaceIndex
from clinker_lsp.ide.names.index import NameIndex
from clinker_lsp.ide.names.symbols import SymbolKind
from clinker_lsp.ide.rename.result import Refusal, Renaming

_JSON_TOKEN = r'"(?:[^"\\\r\n]|\\.)*"|[\[\]{}]'


def follow(index: NameIndex, new: str, renaming: Renaming) -> None:
    """Adds the changes of settings and tests to `renaming`. Raises `Refusal`."""
    symbol = index.symbol
    if symbol.kind is SymbolKind.ID and symbol.owner == "channels":
        _follow_channel(index, new, renaming)
    if symbol.kind not in (SymbolKind.NODE, SymbolKind.COLUMN, SymbolKind.QUALIFIER):
        return
    pipelines = {
        real_path(one.source.path): one
        for one in index.analyses
        if one.source.path and one.pipeline and not one.tenant
    }
    renamed = (
        pipelines.get(real_path(symbol.file)) if symbol.kind is SymbolKind.NODE and symbol.file else None
    )
    if renamed and symbol.name not in renamed.by_name:
        renamed = None  # A layer adds it.
    try:
        if renamed and renamed.by_name[symbol.name].kind == "source":
            _follow_settings(renamed, index, new, renaming)
        for test in _tests(index):
            analysis = pipelines.get(real_path(test.pipeline))
            if analysis and analysis is renamed:
                _follow_node(test, analysis, analysis.by_name[symbol.name], new, renaming)
            elif analysis and symbol.kind is not SymbolKind.NODE:
                _follow_column(test, analysis, index, new, renaming)
    except Unreadable as reason:
        raise Refusal(f"a file of a test that would have to follow {reason}") from None


def _follow_channel(index: NameIndex, new: str, renaming: Renaming) -> None:
    root, workspace = index.symbol.file and index.symbol.file.parent, index.analyses[0].workspace.copy()
    for test in _tests(index):
        if root and test.pipeline.is_relative_to(root):
            source = workspace.read(test.folder / MANIFEST)
            channel = read_toml(source.text).root.get("channel")
            if isinstance(channel, Scalar) and channel.text == index.symbol.name:
                renaming.add(source, Edit(Span(channel.start, channel.end), quoted(new)))


def _tests(index: NameIndex) -> Iterator[FixtureTest]:
    workspace = index.analyses[0].workspace.copy()
    for folder in index.files.tests():
        try:
            yield fixture_tests.load(folder, workspace)
        except BrokenTest:
            continue


def _follow_settings(analysis: Analysis, index: NameIndex, new: str, renaming: Renaming) -> None:
    settings, path, old = analysis.settings, analysis.source.path, index.symbol.name
    fixtures = settings.options.preview.fixtures
    if new in settings.fixtures(path):
        raise Refusal(f"`{SETTINGS_FILE}` has a fixture for `{new}` already")
    if settings.folder is None or old not in settings.fixtures(path):
        return
    source = analysis.workspace.copy().read(settings.folder / SETTINGS_FILE)
    own = [key for key, value in fixtures.items() if not isinstance(value, str) and old in value]
    if own := [key for key in own if absolute(key, settings.folder) == path]:
        renaming.add(source, _key_renamed(source, ("preview", "fixtures", own[-1]), old, new))
        return
    others = set(_other_sources(analysis, index.files, old, new))
    if new in others:
        raise Refusal(f"the fixture in `{SETTINGS_FILE}` would also stand in for another pipeline's `{new}`")
    renaming.add(source, _key_renamed(source, ("preview", "fixtures"), old, new, keep=old in others))


def _other_sources(analysis: Analysis, files: WorkspaceIndex, *names: str) -> Iterator[str]:
    """The sources of the other pipelines that have the same settings, and hold one of `names`."""
    workspace = analysis.workspace.copy()
    for entry in files.entries:
        if (
            entry.kind
            and entry.path != analysis.source.path
            and any(one in entry.source.text for one in names)
        ):
            other = analyse(entry.source, workspace)
            if other.settings.folder == analysis.settings.folder:
                yield from (node.name for node in other.nodes if node.kind == "source")


def _key_renamed(
    source: SourceText, table: tuple[str, ...], old: str, new: str, *, keep: bool = False
) -> Edit[Span]:
    """The edit that renames a key of a TOML table, or with `keep` copies it.

    `tomllib` gives no positions, so each place where the name is written is tried until one reads right.
    """
    wanted = tomllib.loads(source.text)
    values: dict[str, Any] = wanted
    for step in table:
        values = values[step]
    values[new] = values[old] if keep else values.pop(old)
    spellings = "|".join(map(re.escape, (_json(old), json.dumps(old), f"'{old}'", old)))
    for found in re.finditer(rf"(?:{spellings})(?=[ \t]*=)", source.text):
        key = new if found[0] == old and re.fullmatch(r"[A-Za-z0-9_-]+", new) else _json(new)
        at, entry = Span(*found.span()), f"{key} = {_json(values[new])}"
        lead = source.text[source.line_span(source.position(at.start).line).start : at.start]
        for text in (f"{entry}\n{lead}{found[0]}", f"{entry}, {found[0]}") if keep else (key,):
            try:
                if tomllib.loads(apply_edits(source, [Edit(at, text)]).text) == wanted:
                    return Edit(at, text)
            except tomllib.TOMLDecodeError:
                continue
    raise Refusal(f"`{old}` cannot be renamed in `{source.path and source.path.name}`")


def _follow_node(
    test: FixtureTest, analysis: Analysis, node: Node[Any], new: str, renaming: Renaming
) -> None:
    workspace, old = analysis.workspace.copy(), node.name
    if new in test.manifest.fixtures:
        raise Refusal(f"the test `{test.folder.name}` has a fixture for `{new}` already")
    if old in test.manifest.fixtures:
        manifest = workspace.read(test.folder / MANIFEST)
        renaming.add(manifest, _key_renamed(manifest, ("fixtures",), old, new))
    before, after = (test.expected_folder / file_for(name) for name in (old, new))
    if node.kind == "sink" and workspace.is_file(before):
        if workspace.is_file(after) and not after.samefile(before):
            raise Refusal(f"the test `{test.folder.name}` expects a file `{after.name}` already")
        renaming.moves[before] = after
    copied, computed = _uses_of_source_name(analysis) if node.kind == "source" else (False, False)
    for path in test.expected_files(workspace):
        is_letters = path.name == file_for(DEAD_LETTERS)
        if not (is_letters or copied or computed):
            continue
        source = workspace.read(path)
        for key, text, span in _strings(source):
            if key is None:
                continue
            if text == old and (copied or (is_letters and key == "node")):
                renaming.add(source, Edit(span, _json(new)))
            elif computed and old.casefold() in text.casefold():
                raise Refusal(f"the test `{test.folder.name}` expects a value made from `$source.name`")


def _uses_of_source_name(analysis: Analysis) -> tuple[bool, bool]:
    """Whether `$source.name` is emitted as it is, and whether other values are computed from it."""
    copies = comparisons = uses = 0
    for node in analysis.nodes:
        for part in (part for expression in node.expressions for part in expression.checked.nodes):
            match part:
                case syntax.Variable(key="source.name"):
                    uses += 1
                case syntax.Emit(value=syntax.Variable(key="source.name")):
                    copies += 1
                case syntax.Binary(left=syntax.Variable(key="source.name"), right=syntax.Literal()):
                    comparisons += 1
    return copies > 0, uses > copies + comparisons


def _follow_column(
    test: FixtureTest, analysis: Analysis, index: NameIndex, new: str, renaming: Renaming
) -> None:
    workspace, old = analysis.workspace.copy(), index.symbol.name
    is_read = any(index.carries(analysis, node.outgoing) for node in analysis.nodes if node.kind == "source")
    for sink in analysis.nodes:
        path = test.expected_folder / file_for(sink.name)
        if sink.kind != "sink" or not workspace.is_file(path):
            continue
        # A sink can write a correlation key, under a name that is made from its column's.
        names = {CORRELATION + old: CORRELATION + new} if is_read else {}
        # A name that `mapping` gives is the file's, and stays.
        is_given = any(name == old and name is not column for name, column in sink.model.config.mapped)
        if index.carries(analysis, sink.incoming) and not is_given:
            names[old] = new
        if not names:
            continue
        source = workspace.read(path)
        keys = [(text, span) for key, text, span in _strings(source) if key is None]
        if old in names and {old, new} <= {text for text, _ in keys}:
            raise Refusal(f"the test `{test.folder.name}` expects a column `{new}` of `{sink.name}` already")
        renaming.add(source, *(Edit(span, _json(names[text])) for text, span in keys if text in names))


def _strings(source: SourceText) -> Iterator[tuple[str | None, str, Span]]:
    """The strings in expected rows, each with the column that holds it. A column's own name has None."""
    depth, column = 0, ""
    for found in re.finditer(rf"({_JSON_TOKEN})(?=([ \t]*:)?)", source.text):
        if not found[1].startswith('"'):
            depth += (found[1] in "[{") - (found[1] in "]}")
            continue
        try:
            text = json.loads(found[1])
        except ValueError:
            continue
        if depth == 1 and found[2]:
            column = text
            yield None, text, Span(*found.span())
        else:
            yield column, text, Span(*found.span())


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)

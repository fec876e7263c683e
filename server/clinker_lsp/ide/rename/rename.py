"""Renames a symbol everywhere, without changing what the pipeline does."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.checks.data.files import file_columns
from clinker_engine.analysis.edges import split
from clinker_engine.analysis.graph import Analysis
from clinker_engine.analysis.node import Node
from clinker_engine.analysis.schemas import entries, inline, schema_of
from clinker_engine.config.edits import set_key
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.model.schema import MultiRecordSchema
from clinker_engine.config.yaml.styles import written
from clinker_engine.cxl.syntax import Literal, Variable, is_name
from clinker_engine.diagnostics.diagnostic import Edit, apply_edits
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.paths import real_path
from clinker_lsp.ide.index.folder import OnStep
from clinker_lsp.ide.index.index import quietly
from clinker_lsp.ide.names.fragments import Fragment
from clinker_lsp.ide.names.index import NameIndex
from clinker_lsp.ide.names.occurrences import occurrence_at, occurrences
from clinker_lsp.ide.names.symbols import Occurrence, Symbol, SymbolKind, port_symbol
from clinker_lsp.ide.rename import stored
from clinker_lsp.ide.rename.result import Refusal, Renaming

_BARE_NAMES = (
    SymbolKind.COLUMN,
    SymbolKind.LOCAL,
    SymbolKind.QUALIFIER,
    SymbolKind.MEMBER,
    SymbolKind.MODULE,
)


def prepare_rename(analysis: Analysis, offset: int) -> Occurrence | None:
    """The occurrence at `offset` that would be renamed. Raises `Refusal` if it cannot be."""
    occurrence = occurrence_at(analysis, offset)
    if occurrence is None:
        return None
    kind, name = occurrence.symbol.kind, occurrence.symbol.name
    if kind in (SymbolKind.FILE, SymbolKind.MODULE):
        raise Refusal(f"`{name}` is a {kind.value}; rename it on the disk")
    if kind is SymbolKind.BUILTIN or (kind is SymbolKind.LOCAL and name == "it"):
        raise Refusal(f"`{name}` is built in")
    return occurrence


def rename(analysis: Analysis, offset: int, new: str, step: OnStep = quietly) -> Renaming:
    """The changes that rename the symbol at `offset` to `new`. Raises `Refusal`."""
    occurrence = prepare_rename(analysis, offset)
    if occurrence is None:
        raise Refusal("there is no name of a node, a port, a column or a variable here")
    index = NameIndex(occurrence, step).widened(new)
    if new == index.symbol.name:
        return Renaming()
    found = index.occurrences()
    for reason in (
        *_bad_name(index.symbol, found, new),
        *_obstacles(index, found),
        *_compared_names(index, found),
        *_collisions(index, found, new),
        *_undeclared_columns(index, new),
    ):
        raise Refusal(reason)
    renaming = _changes(index, found, new)
    stored.follow(index, new, renaming)
    workspace = index.analyses[0].workspace
    for path in (*(source.path for source in renaming.edits), *renaming.moves):
        if path and workspace.root and not workspace.owns(path):
            raise Refusal(f"`{index.symbol.name}` is also named in `{path.name}`, outside the workspace")
    _verify(index, renaming)
    return renaming


def _bad_name(symbol: Symbol, found: list[Occurrence], new: str) -> Iterator[str]:
    if not new or new != new.strip() or not new.isprintable():
        yield "a name cannot be blank, start or end with a space, or hold a control character"
    if "$" in new:
        yield "Clinker keeps `$` for its own names and for `${VARIABLES}`"
    if "." in new and symbol.kind not in (SymbolKind.COLUMN, SymbolKind.ID):
        yield f"the name of a {symbol.kind.value} cannot hold a dot"
    if not is_name(new) and any(occurrence.fragment.role is NameKind.CXL for occurrence in found):
        yield (
            f"CXL uses `{symbol.name}`, and cannot spell `{new}`: "
            "a name is ASCII letters, digits and `_`, starts with no digit, and is no keyword"
        )


def _obstacles(index: NameIndex, found: list[Occurrence]) -> Iterator[str]:
    """The reasons why the symbol cannot be renamed, whatever the new name."""
    name = index.symbol.name
    if not any(occurrence.defines for occurrence in found):
        yield f"Clinker itself names `{name}`"
    for analysis in index.analyses:
        for node in analysis.nodes:
            if node.kind == "source" and isinstance(schema_of(node), MultiRecordSchema):
                if index.carries(analysis, node.outgoing):
                    yield f"`{node.name}` reads several kinds of record, whose columns go by their names"
            elif node.kind == "combine" and node.model.config.match == "collect":
                looked_up = (edge.columns for edge in node.inputs if edge.alias != node.driver)
                if any(index.carries(analysis, columns) for columns in looked_up):
                    yield f"`{node.name}` collects `{name}` into maps, where its uses cannot be followed"
            for expression in node.expressions:
                if expression.checked.program.errors and name in expression.text:
                    yield f"the CXL of `{node.name}` has a syntax error, which may hide a use of `{name}`"


def _collisions(index: NameIndex, found: list[Occurrence], new: str) -> Iterator[str]:
    symbol = index.symbol
    for analysis in index.analyses:
        if symbol.kind is SymbolKind.NODE and analysis.source.path == symbol.file and new in analysis.by_name:
            yield f"there is a node `{new}` already"
        for node in analysis.nodes:
            if port_symbol(analysis, node, symbol.name) == symbol and port_symbol(analysis, node, new):
                yield f"`{node.name}` has a port `{new}` already"
            if new in node.outgoing and index.carries(analysis, node.outgoing):
                yield f"the rows of `{node.name}` have a column `{new}` already"
            is_named = any(text == new and text.role is NameKind.COLUMN for text in node.model.texts())
            if is_named and index.carries(analysis, node.incoming):
                yield f"`{node.name}` names a column `{new}` already, and would then mean this one"
    for occurrence in found:
        if _is_looked_up(occurrence):
            for other in filter(_is_looked_up, occurrences(occurrence.fragment)):
                both_columns = other.symbol.kind is symbol.kind is SymbolKind.COLUMN
                if other.inner.of(other.fragment.text) == new and not both_columns:
                    line = other.source.position(other.span.start).line + 1
                    yield f"`{new}` is a {other.symbol.kind.value} already, on line {line}"


def _is_looked_up(occurrence: Occurrence) -> bool:
    """Whether it is a CXL name that can shadow another or be shadowed. An `emit` target is not."""
    kind = occurrence.symbol.kind
    return (
        occurrence.fragment.role is NameKind.CXL
        and kind in _BARE_NAMES
        and not (kind is SymbolKind.COLUMN and occurrence.defines)
    )


def _undeclared_columns(index: NameIndex, new: str) -> Iterator[str]:
    """A file's column that the schema omits travels with the rows, unless one of its name replaces it."""
    old = index.symbol.name
    for analysis in index.analyses:
        for node in analysis.nodes:
            if not index.carries(analysis, node.outgoing):
                continue
            for source in (node,) if node.kind == "source" else analysis.stream_from(node).widening_sources:
                declared = {column.source_name or column.name for column in entries(schema_of(source))}
                undeclared = (file_columns(source, analysis) or frozenset()) - declared
                if new in undeclared:
                    yield f"the file of `{source.name}` has a column `{new}` already, which its schema omits"
                if old in undeclared and source is not node:
                    yield f"`{old}` replaces a column in the file of `{source.name}`, which would reappear"


def _compared_names(index: NameIndex, found: list[Occurrence]) -> Iterator[str]:
    """A source's name is data too, and only a plain comparison with `$source.name` can be followed."""
    name = index.symbol.name
    if not any(isinstance(one.meaning, Node) and one.meaning.kind == "source" for one in found):
        return
    followed = {(one.fragment.written, one.inner.start - 1) for one in found}
    parts = [
        (node, expression.text, part)
        for analysis in index.analyses
        for node in analysis.nodes
        for expression in node.expressions
        for part in expression.checked.nodes
    ]
    if any(isinstance(part, Variable) and part.key == "source.name" for _, _, part in parts):
        for node, text, part in parts:
            if isinstance(part, Literal) and part.value == name and (text, part.span.start) not in followed:
                yield f'`{node.name}` has the text "{name}", which it may compare with `$source.name`'


def _changes(index: NameIndex, found: list[Occurrence], new: str) -> Renaming:
    inner: dict[Fragment, list[Edit[Span]]] = defaultdict(list)
    for occurrence in found:
        inner[occurrence.fragment].append(Edit(occurrence.inner, new))
    for fragment, port in _implicit_ports(index, new):
        inner[fragment].append(Edit(Span(len(fragment.text), len(fragment.text)), f".{port}"))
    renaming = Renaming()
    for fragment, edits in inner.items():
        if not (outer := fragment.edits(*edits)):
            raise Refusal(f"`{index.symbol.name}` comes from a `${{VARIABLE}}` in one place")
        renaming.add(fragment.source, *outer)
    for occurrence in found:
        renaming.add(occurrence.source, *_keep_header(occurrence))
    return renaming


def _implicit_ports(index: NameIndex, new: str) -> Iterator[tuple[Fragment, str]]:
    """The inputs that select a port implicitly by their node's name, and the port each must now name."""
    symbol = index.symbol
    for analysis in index.analyses:
        if analysis.source.path != symbol.file or analysis.tenant:
            continue
        for node in analysis.nodes:
            for edge in node.inputs:
                if edge.port == symbol.name and not split(edge.reference)[1]:
                    fragment = Fragment(analysis, analysis.document, edge.reference, node)
                    if symbol.kind is SymbolKind.NODE:
                        yield fragment, symbol.name
                    elif symbol.kind is SymbolKind.PORT and symbol.owner == edge.node:
                        yield fragment, new
        return


def _keep_header(occurrence: Occurrence) -> Iterator[Edit[Span]]:
    """Adds `source_name` to a source's renamed column, so that it still reads the same field."""
    document, node = occurrence.fragment.document, occurrence.fragment.node
    if not document or not (node.kind == "source" if node else document.kind == "schema"):
        return
    for column in entries(schema_of(node) if node else inline(None, document)):
        if column.name is occurrence.fragment.written and not column.has("source_name"):
            if not (edits := set_key(column.yaml, "source_name", written(column.name), after="name")):
                raise Refusal(f"there is no room for a `source_name` beside `{column.name}`")
            yield from (Edit(document.span(edit.at), edit.text) for edit in edits)


def _verify(index: NameIndex, renaming: Renaming) -> None:
    """Analyses the edited files, and refuses if a new problem appears or a node's input changes."""
    edited = {source.path: apply_edits(source, edits) for source, edits in renaming.edits.items()}
    buffers = {path: source.text for path, source in edited.items() if path}
    workspace = index.analyses[0].workspace.copy(buffers)
    real = {path and real_path(path): source for path, source in edited.items()}
    for done, before in enumerate(index.analyses):
        index.step("to check", len(index.analyses) - done)
        # A tenant's problems show in the analyses of its layers.
        if before.caller is None and before.tenant is None:
            path = before.source.path
            after = analyse(
                SourceText(real.get(path and real_path(path), before.source).text, path), workspace
            )
            added = Counter(one.code for one in after.diagnostics)
            added -= Counter(one.code for one in before.diagnostics)
            for problem in after.diagnostics:
                if problem.code in added and problem.code.severity.serious:
                    raise Refusal(f"it would cause a problem: {problem.message}")
            for old, node in zip(before.nodes, after.nodes, strict=False):
                if [edge.port is None for edge in old.inputs] != [edge.port is None for edge in node.inputs]:
                    raise Refusal(f"`{old.name}` would read another port, which shares its name")

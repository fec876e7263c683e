"""The values of a column further down the graph, as far as the head of a source's file shows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from clinker_engine.analysis.checks.data.files import checked_read_options, found_files
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Input, Node
from clinker_engine.cxl import syntax
from clinker_engine.formats.options import ReadOptions
from clinker_engine.formats.sampling import Head, head_of, sample_of
from clinker_engine.lazy import LazyModule
from clinker_engine.values.values import Value

if TYPE_CHECKING:
    from clinker_engine.analysis import provenance
else:
    provenance = LazyModule("clinker_engine.analysis.provenance")


class FileColumn(NamedTuple):
    """A column of a source's first file. It is equal across edits, so what is found in it can be cached."""

    head: Head
    read_options: ReadOptions
    position: int
    only_file: bool
    # Whether a node on the way down may drop rows.
    filtered: bool

    @property
    def values(self) -> list[Value]:
        return sample_of(self.head, self.read_options).values(self.position)

    @property
    def rows(self) -> list[tuple[int, Value]]:
        """Each line with its value, but for the rows that fail as they are read."""
        sample = sample_of(self.head, self.read_options)
        failed = {rows.raw.lines[index] for rows in sample.rows for index in rows.bad}
        return [row for row in zip(sample.lines, self.values, strict=True) if row[0] not in failed]

    @property
    def complete(self) -> bool:
        """Whether these are all of the source's values, so that another is surely absent."""
        return self.only_file and sample_of(self.head, self.read_options).whole


def file_column(edge: Input, column: str, graph: Graph) -> FileColumn | None:
    """Where a column of `edge` is read. None if it is computed, or if rows may be dropped because of it."""
    path = provenance.ancestry(edge, column, graph)
    if not path or path[-1].node.kind != "source":
        return None
    *between, (source, name) = path
    droppers = set(graph.where(drops_rows))
    dropping = [
        (node, given.column) for (node, _), given in zip(between, path[1:], strict=True) if node in droppers
    ]
    if any(
        read.name == given
        for node, given in dropping
        for one in node.expressions
        for read in one.checked.columns_read
    ):
        return None
    read_options, files = checked_read_options(source), found_files(source, graph)
    head = head_of(files[0].path, graph.workspace) if files else None
    if not (head and read_options) or read_options.record_types:
        return None
    names: Sequence[str] = [field.name for field in read_options.fields]
    if name not in names:
        return None
    return FileColumn(head, read_options, names.index(name), len(files) == 1, bool(dropping))


def drops_rows(node: Node[Any]) -> bool:
    if node.kind != "transform" or not node.program:
        return True
    statements = node.program.checked.program.statements
    return any(isinstance(one, syntax.Filter | syntax.Distinct | syntax.EmitEach) for one in statements)

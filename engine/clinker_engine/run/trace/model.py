"""A `Trace`: what each node did, in counts and in its first rows. It is plain data, and pickles.

Only that of `trace_pipeline` has every row, with its `parents`, and each node's `dropped` rows.
Spans are of the pipeline's file; whatever lies inside a composition points at the node that calls it.
"""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.record import Record
from clinker_engine.run.coverage.branches import Branch
from clinker_engine.run.errors import EventKind, RunError
from clinker_engine.text.source import Span
from clinker_engine.values.types import Type

if TYPE_CHECKING:
    from clinker_engine.run.slices.slice import Slice


# So many different values of a `$doc` field or of a segment's element are shown.
MOST_FIRST_VALUES = 3


class RowId(NamedTuple):
    node: str
    port: str | None
    # Counts from 0.
    row: int


class SourceLine(NamedTuple):
    node: str
    path: Path | None
    # Counts from 1.
    line: int


class TracedRow(NamedTuple):
    # CXL values, one for each column of the port.
    cells: tuple[Any, ...]
    # `$source.name` and `$source.row`, which are the same in a sample, a slice and the whole run.
    origin: tuple[str, int] = ("", 0)
    # The rows upstream that it was made from, the main one first. A source's rows have `source` instead.
    parents: tuple[RowId, ...] = ()
    source: SourceLine | None = None
    # The names of this node's rules or route conditions that touched it.
    rules: tuple[str, ...] = ()
    # The indexes of the cells that this node wrote with another value than they had, or added.
    changed: tuple[int, ...] = ()
    synthesized: bool = False
    # In a reshape, cull or aggregate, the number of its group: the same on both ports of a cull.
    group: int | None = None


class Glance(NamedTuple):
    """What a column holds in the whole run."""

    nulls: int
    # The least and the greatest number or date.
    range: tuple[Any, Any] | None = None
    # Of strings and booleans: a few with their counts, out of so many; or that there are too many to count.
    commonest: tuple[tuple[Any, int], ...] = ()
    different: int = 0
    varied: bool = False


class TracedColumn(NamedTuple):
    name: str
    type: Type
    # Only at the node that defines the column.
    glance: Glance | None = None
    # Of an element of an EDI source: each kind of segment that fills it, with its first different values.
    by_segment: tuple[tuple[str, tuple[Any, ...]], ...] = ()


class TracedPort(Record):
    name: str | None
    # The declared columns, then any that a source's file holds undeclared, whose type is `any`.
    columns: tuple[TracedColumn, ...]
    # The first of `count`.
    rows: tuple[TracedRow, ...]
    count: int
    # After a search, `rows` are some of the `matched`, and `places` says where in the port they are.
    matched: int | None = None
    places: tuple[int, ...] = ()
    searched: Literal["condition", "text"] | None = None
    # Where its rows have documents: each `section.field` that they fill, with its first different values.
    doc_fields: tuple[tuple[str, tuple[Any, ...]], ...] | None = None


# `failed`: its error ends the real run. `held back`: a slice lacks rows that decide what becomes of it.
Reason = Literal[
    "filtered", "duplicate", "unmatched", "dead-lettered", "failed", "group conflict", "held back", "dropped"
]


class Dropped(NamedTuple):
    """A row that came in and left on no port. At a source it is a line that never became a row."""

    row: RowId | SourceLine
    reason: Reason
    # A phrase that says more, such as the error; may be empty.
    detail: str = ""
    # Of the row as the node was given it: see `RecordedRun.marked`.
    mark: int | None = None


class RemovedGroup(NamedTuple):
    # One value for each column of `partition_by`.
    key: tuple[Any, ...]
    # Each aggregate call of the rule as written, and its value: `("count(*)", 4)`.
    values: tuple[tuple[str, Any], ...]
    size: int
    # `TracedRow.group` of its rows.
    number: int


class Rewrite(NamedTuple):
    """One firing of a reshape rule."""

    before: TracedRow
    # The row itself, then the one that the rule synthesized, if any. Empty if its group was lost.
    after: tuple[TracedRow, ...]


class TracedRule(Record):
    """A reshape or cull rule, a route condition (or the default branch), or a `filter` or `distinct`."""

    kind: Literal["reshape", "cull", "route", "filter", "distinct"]
    # A statement's name is its text.
    name: str
    # A rule's or branch's name, or the whole statement.
    span: Span
    # Out of `tested`: the rows that it held for (that a `filter` kept), or the groups that it removed.
    fired: int
    tested: int
    # The first few of each.
    removed: tuple[RemovedGroup, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()


class TracedEmit(Record):
    name: str
    # The whole statement.
    span: Span
    # The first few.
    values: tuple[Any, ...]


class NearMiss(NamedTuple):
    """A key that found no match, and a key of the lookup that is spelt nearly alike."""

    key: tuple[Any, ...]
    other: tuple[Any, ...]
    # `case`, `padding` or `leading zeros`.
    by: str


class TracedLookup(NamedTuple):
    """How the rows of a combine fared with one lookup input."""

    input: str
    misses: int
    # The first few that missed: the driving side of each equality, then of each range.
    keys: tuple[tuple[Any, ...], ...]
    more_keys: bool
    # How many rows found more than one match.
    several: int
    near: NearMiss | None


class RunEvent(Record):
    """Something that went wrong in the run."""

    kind: EventKind
    failure: RunError
    # The cells of the row that the node was given, where there is one.
    cells: tuple[tuple[str, Any], ...] = ()
    # Whether this alone would end the real run.
    stops_run: bool = False
    # How many more at the same place were only counted.
    more: int = 0
    # Whether it is a bad cell in the head of a file, which `check` reads too.
    in_head: bool = False


class TracedNode(Record):
    name: str
    kind: str
    # Each input's node and port.
    inputs: tuple[tuple[str, str | None], ...] = ()
    # A sentence on why it did not run. Such a node has no ports, rules or emits.
    problem: str | None = None
    # Whether the whole run gives it other rows too, so that its counts are not the whole run's.
    sampled: bool = False
    # Whether a row of it may not be a row of the whole run.
    approximate: bool = False
    # The file that a source reads in place of its own.
    fixture: Path | None = None
    # A source's counts its bad rows too; a combine's, only its driver's.
    rows_in: int = 0
    # The main port first. A sink has one, the rows that it would write.
    ports: tuple[TracedPort, ...] = ()
    # How many rows were `changed` or `synthesized`, where a node counts that.
    totals: Mapping[str, int] = MappingProxyType({})
    losses: Mapping[Reason, int] = MappingProxyType({})
    dropped: tuple[Dropped, ...] = ()
    rules: tuple[TracedRule, ...] = ()
    emits: tuple[TracedEmit, ...] = ()
    lookups: tuple[TracedLookup, ...] = ()
    # The columns that it defines, and that are null in every row.
    only_nulls: tuple[str, ...] = ()
    # Whether any row took each, those in the compositions and modules that it uses too.
    branches: Mapping[Branch, bool] = MappingProxyType({})

    def port(self, name: str | None) -> TracedPort | None:
        return next((port for port in self.ports if port.name == name), None)


class Trace(Record):
    # The pipeline's own nodes by name, in run order. A composition is one node.
    nodes: Mapping[str, TracedNode] = MappingProxyType({})
    # A sentence on why nothing at all could run.
    problem: str | None = None
    findings: tuple[RunEvent, ...] = ()
    # What would end the real run, which then writes nothing. The preview goes on past a bad row even under
    # `fail_fast`, and shows the rest as `continue` would.
    stop: RunError | None = None
    # The faults of whole files or columns. The rows that fail by them are not among the findings.
    causes: tuple[Diagnostic[Span], ...] = ()
    # What it ran on, so that it can be run again to follow a row. A pass has no slice.
    fixtures: Mapping[str, Path] = MappingProxyType({})
    slice: "Slice | None" = None

    @property
    def sampled(self) -> bool:
        return any(node.sampled for node in self.nodes.values())

    def row(self, row: RowId) -> TracedRow:
        return next(port for port in self.nodes[row.node].ports if port.name == row.port).rows[row.row]

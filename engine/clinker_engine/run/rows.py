"""How rows travel: tuples, in batches.

A row is its declared cells in the order of its port's `RowSchema`, then one last item, its tag. The tag holds
all that rides along unseen. An operator that makes a row from another only has to copy `row[-1]`.

Nearly always the tag is a bare origin, an int that a source draws from a `range`. It grows into a `Tag`
only for a row that has more to carry.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from clinker_engine.cxl.compiler.bindings import Row as Row
from clinker_engine.formats.documents import DataDocument
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.values.types import Type

Item = TypeVar("Item")
# Several operators may be given one batch, so none may change it.
Batch = list[Row]
# The main port has no name.
Port = str | None

BATCH_ROWS = 1024


class Tag(NamedTuple):
    # The source file and row: see `Origins`.
    origin: int
    # The columns that the source does not declare, in file order.
    extras: Mapping[str, Any] | None = None
    # What `emit $record.name` wrote.
    variables: Mapping[str, Any] | None = None
    # The correlation key as it was read, one value for each of `RowSchema.keys`.
    keys: tuple[Any, ...] = ()
    # From a source with a `watermark`: nanoseconds since 1970, less the delay.
    event_time: int | None = None
    # The reshape rules that touched it, but only where a bare `distinct` may tell rows apart by them.
    rules: tuple[str, ...] = ()
    # In a preview, the rows that this one was made from.
    marks: tuple[int, ...] = ()
    # What `$doc` reads. None where the row's file is one document without sections.
    document: DataDocument | None = None


def tag_of(row: Row) -> Tag:
    tag: int | Tag = row[-1]
    return Tag(tag) if isinstance(tag, int) else tag


def origin_of(row: Row) -> int:
    tag: int | Tag = row[-1]
    return tag if isinstance(tag, int) else tag.origin


def retagged(row: Row, **changes: Any) -> Row:
    return (*row[:-1], tag_of(row)._replace(**changes))


def joined(tag: int | Tag, others: Iterable[Row]) -> int | Tag:
    """The tag for a row that was also made from `others`, so that a preview can follow it back to them."""
    if isinstance(tag, int) or not tag.marks:
        return tag
    return tag._replace(marks=(*tag.marks, *(mark for row in others for mark in tag_of(row).marks)))


def batches(items: Iterable[Item], size: int = BATCH_ROWS) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def look_up_all(table: Mapping[Hashable, Item], keys: Iterable[Hashable]) -> Sequence[Item]:
    """The value of each key. Raises `KeyError`.

    In a large table most of the time goes in waiting for memory. Strings remember their hash, so once that
    is known the loop of `itemgetter` is short enough for the CPU to wait for several keys at once.
    """
    hash(wanted := tuple(keys))
    return itemgetter(*wanted)(table) if len(wanted) > 1 else [table[key] for key in wanted]


def add_to_groups(
    groups: defaultdict[Hashable, list[Item]], keys: Iterable[Hashable], rows: Iterable[Item]
) -> None:
    """Append each row to the group of its key."""
    for group, row in zip(look_up_all(groups, keys), rows, strict=True):
        group.append(row)


class RowSchema(Record):
    """The shape of the rows on one port. Derive it from an input's with `replace`."""

    # The cells, in order. A type here is a promise about every value, unlike a static one: where Clinker's
    # run can break the static type, this says `ANY`.
    types: Mapping[str, Type]
    # The columns that make up the correlation key.
    keys: tuple[str, ...] = ()
    # The sources whose files are still separate documents here, each of which an aggregate sums on its own;
    # and the envelopes that have joined some.
    documents: tuple[str, ...] = ()
    # After a reshape the documents go on, but empty: the rows belong to none of them.
    outside_documents: bool = False
    # Whether a row's tag may hold a `DataDocument`. If not, no one need look for one.
    tagged_documents: bool = False
    # A source whose fixture is a plain table, so that nothing says what `$doc` would hold.
    sections_unknown_of: str | None = None
    # The `$record` variables that still hold here, each with its value for a row whose tag lacks it.
    variables: Mapping[str, Any] = MappingProxyType({})
    # If not empty, the rows that have one group key in these columns come one after another.
    grouped_by: frozenset[str] = frozenset()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.types)

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {name: index for index, name in enumerate(self.types)}

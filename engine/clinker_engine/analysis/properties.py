"""What is known about a stream of rows besides its columns: its sources, its order and its documents.

One pass over the nodes works all of it out, when a check or the plan first asks `Graph.stream_into`.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from clinker_engine.analysis.node import Node
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.cxl.syntax import Distinct
from clinker_engine.formats.registry import FORMATS

Sources = tuple[Node[SourceNode], ...]


class Stream(NamedTuple):
    """The properties of the rows that leave a node. They are the same on each of its ports."""

    # The node that they come from, seen through any routes. A window holds that node's rows.
    root: Node[Any] | None = None

    # Every source upstream, in the order of the inputs.
    sources: Sources = ()
    # False where a broken input or a composition's port hides some of those.
    complete: bool = False
    # The sources that are left if each combine is followed only to its driver. `$doc` reads their documents.
    driving_sources: Sources = ()
    # The sources whose undeclared columns the rows still carry.
    widening_sources: Sources = ()
    # Whether a later row may carry undeclared columns that the first one lacks.
    ragged: bool = False
    # The nearest merge or combine upstream.
    mixed_by: Node[Any] | None = None

    # The columns that the rows are sorted by, and the node that last set or lost that order.
    order: tuple[str, ...] = ()
    ordered_by: Node[Any] | None = None
    # Their source, if no node since has moved a row.
    in_order_of: Node[SourceNode] | None = None
    # A composition that may have moved rows. Clinker does not look inside it, and still trusts `order`.
    shuffled_by: Node[Any] | None = None

    # The sources whose files an aggregate would still group apart.
    files_apart: Sources = ()
    # The source of several files for each of which a sink can write a file. A merge ends that.
    partitioned_by: Node[SourceNode] | None = None
    several_documents: bool = False
    # The node that took the rows out of their documents, unless an envelope has framed them since.
    documents_lost_by: Node[Any] | None = None
    # The aggregate or reshape since which no row has had the sections of its file, or a frame of its own.
    sections_lost_by: Node[Any] | None = None
    # Whether an envelope or a composition may have made sections since.
    has_made_sections: bool = False

    @property
    def known_sources(self) -> Sources:
        """For a check that needs every source: empty where some are hidden."""
        return self.sources if self.complete else ()

    def is_sorted_by(self, keys: Sequence[str]) -> bool:
        """Whether rows with equal `keys` are next to each other."""
        return len(self.order) >= len(keys) and set(self.order[: len(keys)]) == set(keys)


UNKNOWN_STREAM = Stream()


def stream_of(node: Node[Any], inputs: Sequence[Stream]) -> Stream:
    """The stream that leaves a node, given that of each of its inputs."""
    return _read(node) if node.kind == "source" else _changed(_arriving(node, inputs), node)


def _read(source: Node[SourceNode]) -> Stream:
    config, itself = source.model.config, (source,)
    # A correlation key sorts the rows too.
    order = dict.fromkeys([*config.correlation_key, *(key.field for key in config.sort_order or ())])
    return Stream(
        root=source,
        sources=itself,
        complete=True,
        driving_sources=itself,
        widening_sources=itself if source.outgoing.widened else (),
        ragged=not FORMATS[config.type].delimited,
        order=tuple(order),
        ordered_by=source,
        in_order_of=source,
        files_apart=itself,
        partitioned_by=source if config.path is None else None,
        several_documents=len(config.paths or ()) > 1,
    )


def _arriving(node: Node[Any], inputs: Sequence[Stream]) -> Stream:
    """All of a node's inputs as one stream. Where they cannot be united, the driver or the first counts."""
    if len(inputs) < 2:
        return inputs[0] if inputs else UNKNOWN_STREAM
    driving = [
        one for one, edge in zip(inputs, node.inputs, strict=True) if node.driver in (None, edge.alias)
    ]
    stream = driving[0]._replace(
        sources=_union(one.sources for one in inputs),
        complete=all(one.complete for one in inputs),
        driving_sources=_union(one.driving_sources for one in driving),
        widening_sources=_union(one.widening_sources for one in driving),
        ragged=any(one.ragged for one in inputs),
        mixed_by=_first(one.mixed_by for one in inputs),
        partitioned_by=_first(one.partitioned_by for one in inputs),
        documents_lost_by=_first(one.documents_lost_by for one in inputs),
        has_made_sections=any(one.has_made_sections for one in driving),
    )
    if node.kind == "merge":
        if not all(one.sections_lost_by for one in inputs):
            stream = stream._replace(sections_lost_by=None)
        return stream._replace(files_apart=_union(one.files_apart for one in inputs), several_documents=True)
    return stream


def _changed(given: Stream, node: Node[Any]) -> Stream:
    """What a node makes of the stream that it is given: first by its traits, then by its own config."""
    traits = node.traits
    stream = given._replace(root=node)
    if not traits.keeps_order:
        stream = stream._replace(order=(), ordered_by=node, in_order_of=None)
    if not traits.keeps_files:
        stream = stream._replace(files_apart=())
    if not traits.keeps_documents:
        stream = stream._replace(several_documents=False, documents_lost_by=node)
    if stream.widening_sources and not node.outgoing.widened:
        stream = stream._replace(widening_sources=())
    if node.kind in ("aggregate", "reshape"):
        stream = stream._replace(sections_lost_by=node, has_made_sections=False)
    elif node.kind == "composition":
        stream = stream._replace(sections_lost_by=None, has_made_sections=True)
    elif node.kind == "envelope" and (
        node.model.header or node.model.config.header or node.model.config.footer
    ):
        stream = stream._replace(has_made_sections=True)

    match node.kind:
        case "route":
            return stream._replace(root=given.root)
        case "transform" if given.order and _disturbs(node, given.order):
            return stream._replace(order=(), ordered_by=node)
        case "aggregate":
            config = node.model.config
            in_order = config.strategy != "hash" and given.is_sorted_by(config.group_by)
            order = given.order[: len(config.group_by)] if in_order else ()
            return stream._replace(order=order, widening_sources=())
        case "merge":
            return stream._replace(mixed_by=node, ragged=True, partitioned_by=None)
        case "combine":
            return stream._replace(mixed_by=node)
        case "composition":
            shuffles = given.order and _shuffles(node, given.order)
            return stream._replace(ragged=True, shuffled_by=node if shuffles else given.shuffled_by)
        case "envelope" if node.model.config.strategy == "concat":
            return stream._replace(files_apart=(), several_documents=False, documents_lost_by=None)
    return stream


def _disturbs(transform: Node[Any], order: tuple[str, ...]) -> bool:
    """Clinker no longer trusts an order after a `distinct`, or once one of its columns is emitted anew."""
    checked = transform.expression(transform.model.config.cxl).checked
    has_distinct = any(isinstance(part, Distinct) for part in checked.nodes)
    return has_distinct or not checked.emits.keys().isdisjoint(order)


def _shuffles(call: Node[Any], order: tuple[str, ...]) -> bool:
    return any(
        _shuffles(node, order)
        if node.body
        else not (node.traits.keeps_order and node.definitions.keys().isdisjoint(order))
        for node in (call.body.nodes if call.body else ())
        if node.kind != "port"
    )


def _union(groups: Iterable[Sources]) -> Sources:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _first(nodes: Iterable[Node[Any] | None]) -> Node[Any] | None:
    return next(filter(None, nodes), None)

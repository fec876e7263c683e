"""Joins whose files show that rows will miss their match, or find two."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cmp_to_key, lru_cache
from itertools import pairwise
from typing import Any

from clinker_engine.analysis.checks.data.issue import named, on_line, place_in
from clinker_engine.analysis.checks.data.known_values import FileColumn, file_column
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.joins import JoinKey, join_of, key_pairs
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl.syntax import MIRRORED
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, Related
from clinker_engine.formats.coercion import shown
from clinker_engine.text.source import Span
from clinker_engine.values.values import Value, compare, to_literal, to_text

# How two spellings of a key may differ: what makes them alike, and the CXL that does the same.
_DIFFERENCES: dict[str, tuple[Callable[[str], str], str]] = {
    "spaces": (str.strip, ".trim()"),
    "case": (lambda key: key.strip().lower(), ".trim().lower()"),
    "leading zeros": (lambda key: (key.lstrip("0") or "0") if key.isdecimal() else key, ".try_int()"),
}


def check_join_values(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.of(CombineNode):
        if not node.model.config.broken and len(node.inputs) == 2:
            yield from _spellings(node, graph)
            yield from _bands(node, graph)


def _column(key: JoinKey, graph: Graph) -> FileColumn | None:
    return file_column(key.edge, key.column, graph)


def _spellings(node: Node[CombineNode], graph: Graph) -> Iterator[Problem]:
    where = node.expression(node.model.config.where)
    for link, keys in key_pairs(node):
        driving, looked_up = (_column(key, graph) for key in keys)
        if not (driving and looked_up and (found := _near_miss(driving, looked_up))):
            continue
        difference, (line, key), (other_line, other) = found
        cleanup = _DIFFERENCES[difference][1]
        message = (
            f"{shown(key)} on {on_line(driving.head, line)} does not match {shown(other)} on "
            f"{on_line(looked_up.head, other_line)}, as they differ in {difference}; add `{cleanup}` to "
            "both keys"
        )
        edits = tuple(Edit(Span(one.expr.span.end, one.expr.span.end), cleanup) for one in keys)
        # Keys that are no numbers would all become null.
        fixes = () if cleanup == ".try_int()" else (Fix(f"Add `{cleanup}` to both keys", edits),)
        related = (Related[Place](place_in(looked_up.head, other_line, other), "here in the file"),)
        problem = Diagnostic(codes.KEY_SPELLING, link.test.span, message, fixes=fixes)
        yield where.text.scalar.embed(problem).replace(related=related)


@lru_cache(maxsize=256)
def _near_miss(
    driving: FileColumn, looked_up: FileColumn
) -> tuple[str, tuple[int, str], tuple[int, str]] | None:
    """A key of each file that differ only in their spelling, and in what."""
    wanted, offered = (
        {key: line for line, key in reversed(column.rows) if type(key) is str and key.strip()}
        for column in (driving, looked_up)
    )
    missed = sorted(wanted.keys() - offered.keys(), key=wanted.__getitem__)
    # If some keys match, the rest of a long lookup may well hold the others.
    if not missed or (len(missed) < len(wanted) and not looked_up.complete):
        return None
    for difference, (plain, _) in _DIFFERENCES.items():
        alike = {plain(key): key for key in offered}
        near = [key for key in missed if plain(key) in alike]
        # Where case or zeros tell keys apart, a few are alike by chance.
        by_chance = len(alike) < len(offered) or len(near) * 2 < len(missed)
        if near and (difference == "spaces" or not by_chance):
            other = alike[plain(near[0])]
            return difference, (wanted[near[0]], near[0]), (offered[other], other)
    return None


def _bands(node: Node[CombineNode], graph: Graph) -> Iterator[Problem]:
    """A join of one value to the band, from a lower to an upper column of the lookup, that it lies in."""
    ranges = key_pairs(node, ranges=True)
    if len(ranges) != 2 or len({value.column for _, (value, _) in ranges}) != 1:
        return
    join, equalities = join_of(node), key_pairs(node)
    if join.residual or len(join.ranges) != 2 or len(join.equalities) != len(equalities):
        return
    # Each test as `value OPERATOR bound`.
    tests = {}
    for link, (value, bound) in ranges:
        operator = link.test.operator.text
        tests[operator if value.expr is link.test.left else MIRRORED[operator]] = bound
    if {operator[0] for operator in tests} != {"<", ">"}:
        return
    below, above = sorted(tests)
    lower, upper = tests[above], tests[below]
    keys = [lower, upper, *(key for _, (_, key) in equalities)]
    columns = tuple(column for key in keys if (column := _column(key, graph)) and not column.filtered)
    if len(columns) < len(keys):
        return
    closed_ends: int | None = above.count("=") + below.count("=")
    if closed_ends == 2 and node.model.config.match == "first":
        closed_ends = None
    if found := _band_problem(columns, closed_ends):
        line, message = found
        where = node.expression(node.model.config.where)
        at = Span(ranges[0][0].test.span.start, ranges[1][0].test.span.end)
        related = (Related[Place](place_in(columns[0].head, line), "here in the file"),)
        yield Diagnostic(codes.BAND_EDGES, where.at(at), message, related=related)


@lru_cache(maxsize=64)
def _band_problem(columns: tuple[FileColumn, ...], closed_ends: int | None) -> tuple[int, str] | None:
    """What is wrong, and on which line. `columns` are the lower bound, the upper one and any other keys."""
    lower = columns[0]
    groups: dict[tuple[str, ...], list[tuple[Any, Any, int]]] = defaultdict(list)
    for (line, low), (_, high), *keys in zip(*(column.rows for column in columns), strict=True):
        if low is not None and high is not None:
            groups[tuple(to_literal(key) for _, key in keys)].append((low, high, line))
    bands = [band for group in groups.values() for band in group]
    if bands and all(compare(low, high) == 1 for low, high, _ in bands):
        low, high, line = bands[0]
        return line, (
            f"on {on_line(lower.head, line)} this asks for a value above {to_text(low)} and below "
            f"{to_text(high)}, which none is; swap the bounds"
        )
    order: Any = cmp_to_key(lambda a, b: compare(a, b) or 0)
    neighbours = [
        pair for group in groups.values() for pair in pairwise(sorted(group, key=lambda band: order(band[0])))
    ]
    steps = {_step(first[1], second[0]) for first, second in neighbours}
    if not neighbours or any(compare(low, high) == 0 for low, high, _ in bands if closed_ends == 2):
        return None
    (_, edge, line), _ = neighbours[0]
    file, edge = named(lower.head), to_text(edge)
    if steps == {0} and closed_ends == 2:
        outcome = f"so {edge} matches two of them and its row is doubled; write `<` for the upper bound"
    elif steps == {0} and closed_ends == 0 and lower.complete:
        outcome = f"so {edge} matches none of them; write `>=` for the lower bound"
    elif steps == {1} and closed_ends in (0, 1) and lower.complete:
        return (
            line,
            f"the bands of {file} share no bound, so a value on one may match none; use `>=` and `<=`",
        )
    else:
        return None
    return line, f"each band of {file} ends where the next begins, {outcome}"


def _step(end: Value, start: Value) -> int | None:
    """How far a band starts after the one before has ended. None if that is no whole number."""
    if compare(end, start) == 0:
        return 0
    return start - end if type(end) is int and type(start) is int else None

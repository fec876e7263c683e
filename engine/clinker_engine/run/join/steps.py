"""The order in which a combine joins its lookups, and what links each to those before."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clinker_engine.analysis.joins import Join, JoinComparison, Side
from clinker_engine.cxl.syntax import MIRRORED


class JoinStep(NamedTuple):
    """The join of one lookup input. In each comparison the driving side comes first."""

    qualifier: str
    equalities: list[tuple[Side, Side]]
    ranges: list[tuple[Side, Side]]
    # The operator of each range.
    tests: list[str]
    is_last: bool


def join_steps(join: Join, qualifiers: Sequence[str], driver: str) -> Iterator[JoinStep]:
    done = {driver}

    def linking(links: Iterable[JoinComparison], new: str) -> list[JoinComparison]:
        return [link for link in links if {link.left.qualifier, link.right.qualifier} - done == {new}]

    while len(done) < len(qualifiers):
        new = next(one for one in qualifiers if linking((*join.equalities, *join.ranges), one))
        ranges = linking(join.ranges, new)
        yield JoinStep(
            new,
            [_sides(link, new) for link in linking(join.equalities, new)],
            [_sides(link, new) for link in ranges],
            [_operator(link, new) for link in ranges],
            len(done) + 1 == len(qualifiers),
        )
        done.add(new)


def _sides(link: JoinComparison, lookup: str) -> tuple[Side, Side]:
    return (link.right, link.left) if link.left.qualifier == lookup else (link.left, link.right)


def _operator(link: JoinComparison, lookup: str) -> str:
    written = link.test.operator.text
    return MIRRORED[written] if link.left.qualifier == lookup else written

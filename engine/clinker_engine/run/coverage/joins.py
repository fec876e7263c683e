"""The two branches of a join with one lookup input: a row finds a match there, or none."""

from clinker_engine.config.tree import Place
from clinker_engine.run.coverage.branches import Branches
from clinker_engine.run.join.table import Pair
from clinker_engine.run.rows import Batch, origin_of


class JoinBranches:
    def __init__(self, branches: Branches, place: Place, *, may_miss: bool) -> None:
        """A miss that ends the run is no branch, as no test can take it."""
        self._askers = branches.askers
        self._hits = branches.at("hit", place)
        self._misses = branches.at("miss", place) if may_miss else None
        # What an altered miss is matched with.
        self._any_match: Batch = []

    def offer(self, lookup_rows: Batch) -> None:
        self._any_match = self._any_match or lookup_rows[:1]

    def passing(self, pairs: list[Pair]) -> list[Pair]:
        self._hits.add(row for row, matches in pairs if matches)
        if len(self._askers) < self._hits.most:
            self._askers |= {
                origin_of(match): origin_of(row) for row, matches in pairs for match in matches[-2:]
            }
        if self._misses:
            self._misses.add(row for row, matches in pairs if not matches)
            if self._misses.altered:
                pairs = [(row, matches or self._any_match) for row, matches in pairs]
        return [pair for pair in pairs if not pair[1]] if self._hits.altered else pairs

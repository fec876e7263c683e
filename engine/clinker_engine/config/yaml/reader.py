"""Parses one chunk: substitutes its variables, and repairs its syntax errors one by one until it parses."""

from bisect import bisect_left
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from clinker_engine.config.tree import Chunk, Place, Scalar, YamlMap, YamlNode
from clinker_engine.config.yaml.composer import MAX_VALUES, Composed, Unparsable, compose
from clinker_engine.config.yaml.interpolation import Values, substitutions
from clinker_engine.config.yaml.rewrite import Rewritten
from clinker_engine.diagnostics.codes.yaml import YAML_SYNTAX
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.lazy import LazyModule
from clinker_engine.text.source import Span

if TYPE_CHECKING:
    from clinker_engine.config.yaml import recovery
else:
    recovery = LazyModule("clinker_engine.config.yaml.recovery")

# Each guess parses the chunk again. Past these bounds, what follows an error is dropped.
MAX_REPAIRS = 20
MAX_REPARSED_CHARACTERS = 1_000_000
# In a longer chunk, the first guess that parses is taken.
MAX_COMPARED_CHARACTERS = 10_000


def read_yaml(
    text: str,
    values: Values | None = (),
    room: int = MAX_VALUES,
    depth: int = 0,
    count_errors: Callable[[YamlNode], int] = lambda root: 0,
    *,
    repair: bool = True,
) -> Composed:
    """Parses `text`, substituting `values` unless that is None. Raises `OverLimit`.

    Without `repair`, a syntax error raises `Unparsable`.
    `count_errors` counts the mistakes in a tree, which tells a right repair from one that merely parses.
    """
    made = [] if values is None else list(substitutions(text, values))
    mark = [(Span(0, 1), "")] if text.startswith("\ufeff") else []
    parsed = Rewritten(text).changed([*mark, *((one.at, one.text) for one in made)])
    problems = [one.problem for one in made if one.problem]
    uncertain = [problem.at for problem in problems]

    reader = _Recovery(text, room, depth, count_errors)
    outcome = reader.attempt(parsed, repaired=False)
    while isinstance(outcome, Unparsable):
        if not repair:
            raise outcome
        guess, repaired, outcome = reader.recover(parsed, outcome)
        if guess:
            problems.append(_diagnostic(guess, parsed))
            uncertain += [problems[-1].at] * guess.uncertain
        parsed = repaired

    chunk = outcome.root.chunk
    if uncertain:
        _mark_unknown(outcome.root, sorted(uncertain))
    outcome.diagnostics.extend(problem.moved(lambda span: Place(chunk, *span)) for problem in problems)
    return outcome


class _Step(NamedTuple):
    # None where there is nothing more to report.
    repair: "recovery.Repair | None"
    repaired: Rewritten
    outcome: Composed | Unparsable


class _Recovery:
    def __init__(self, text: str, room: int, depth: int, count_errors: Callable[[YamlNode], int]) -> None:
        self.text = text
        self.room = room
        self.depth = depth
        self.count_errors = count_errors
        self.repairs_left = MAX_REPAIRS
        self.characters_left = MAX_REPARSED_CHARACTERS
        self.gave_up = False

    def attempt(self, parsed: Rewritten, repaired: bool = True) -> Composed | Unparsable:
        self.characters_left -= len(parsed.text)
        try:
            return compose(Chunk(self.text, parsed, repaired), self.room, self.depth)
        except Unparsable as error:
            return error.with_traceback(None)

    def recover(self, parsed: Rewritten, error: Unparsable) -> _Step:
        if self.gave_up:
            # Cutting the text short left something open.
            opened = min(error.since, error.at if error.flow_start is None else error.flow_start)
            cut = parsed.text.rfind("\n", 0, min(opened, len(parsed.text) - 1)) + 1
            shorter = parsed.changed([(Span(cut, len(parsed.text)), "")])
            return _Step(None, shorter, self.attempt(shorter))
        self.repairs_left -= 1
        if best := self._best_guess(parsed, error):
            return best
        self.gave_up = True
        return self._step(parsed, recovery.last_resort(parsed.text, error))

    def _best_guess(self, parsed: Rewritten, error: Unparsable) -> _Step | None:
        """The repair that parses with the fewest mistakes, or else the one that parses furthest."""
        best, fewest, furthest = None, None, _line_reached(parsed, error.at, self.text)
        for repair in recovery.repairs(parsed.text, error):
            if self.repairs_left < 0 or self.characters_left < 0:
                break
            step = _, repaired, outcome = self._step(parsed, repair)
            if isinstance(outcome, Composed):
                if len(self.text) > MAX_COMPARED_CHARACTERS:
                    return step
                # Dropping a line hides whatever is wrong in it.
                count = len(outcome.diagnostics) + self.count_errors(outcome.root) + (repair.title is None)
                if not count:
                    return step
                if fewest is None or count < fewest:
                    best, fewest = step, count
            elif fewest is None and (reached := _line_reached(repaired, outcome.at, self.text)) > furthest:
                best, furthest = step, reached
        return best

    def _step(self, parsed: Rewritten, repair: "recovery.Repair") -> _Step:
        repaired = parsed.changed(repair.changes)
        return _Step(repair, repaired, self.attempt(repaired))


def _line_reached(parsed: Rewritten, offset: int, text: str) -> int:
    return text.rfind("\n", 0, parsed.original(offset, offset)[0])


def _diagnostic(repair: "recovery.Repair", parsed: Rewritten) -> Diagnostic[Span]:
    fixes = []
    if repair.title and not any(parsed.is_rewritten(at) for at, _ in repair.changes):
        edits = (Edit(Span(*parsed.original(*at)), text) for at, text in repair.changes)
        fixes.append(Fix(repair.title, tuple(edits)))
    return Diagnostic(YAML_SYNTAX, Span(*parsed.original(*repair.at)), repair.message, fixes=tuple(fixes))


def _mark_unknown(root: YamlNode, uncertain: list[Span]) -> None:
    """Marks the scalars that overlap any span of `uncertain` as not known."""
    pending = [root]
    while pending:
        value = pending.pop()
        if isinstance(value, Scalar):
            _, start, end = value.place
            index = bisect_left(uncertain, Span(end, 0))
            if index and uncertain[index - 1].end > start:
                value.known = False
        elif isinstance(value, YamlMap):
            pending += (part for key, inner, _ in value.entries.values() for part in (key, inner))
        else:
            pending += value.items

"""Changed rows, in words: for `diff`, for a failing fixture test and for the editors."""

from collections.abc import Iterator, Mapping

from clinker_engine.run.diff.compare import Failure
from clinker_engine.run.diff.rows import Changes, RowChange
from clinker_engine.text.wording import counted, shortened, visible
from clinker_engine.values.values import Value, to_literal
from clinker_lsp.preview.display import assignments, brief

SIGNS = {"removed": "-", "added": "+", "changed": "~"}
_MOST_NAMES = 6
_MOST_CHARACTERS = 40
# How much of what two long values share is shown before the place where they part.
_LEAD = 12


def summary(changes: Changes) -> str:
    """`1 removed, 290 changed (shipping, total); new column vat`."""
    counts = {"added": changes.added, "removed": changes.removed, "changed": changes.changed}
    rows = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    parts = [f"{rows} ({_names(tuple(changes.columns))})" if changes.columns else rows]
    for word, names in (("new", changes.new_columns), ("lost", changes.lost_columns)):
        parts += [f"{word} column{'s' * (len(names) > 1)} {_names(names)}"] if names else []
    return "; ".join(filter(None, parts)) or "no change"


def change_lines(changes: Changes) -> Iterator[str]:
    """A line for each row that was kept, led by its sign; then how many more there are."""
    for row in changes.rows:
        yield f"{SIGNS[row.kind]} {described(row)}"
    if more := rows_left_out(changes):
        yield f"… {more}"


def rows_left_out(changes: Changes) -> str:
    more = changes.added + changes.removed + changes.changed - len(changes.rows)
    return counted(more, "more row") if more else ""


def described(row: RowChange) -> str:
    """All of a row that came or went. Of a changed one: `id = 7: total 9.5 → 9.9`."""
    if row.old is None or row.new is None:
        return visible(assignments((row.old or row.new or {}).items()))
    cells = ", ".join(
        f"{name} {' → '.join(old_and_new(row.old[name], row.new[name]))}" for name in row.changed
    )
    return visible(": ".join(filter(None, [label(row), cells])))


def label(row: RowChange) -> str:
    """The first cell that did not change, which most often names the row."""
    cells: Mapping[str, Value] = row.new or row.old or {}
    return assignments([cell for cell in cells.items() if cell[0] not in row.changed][:1])


def old_and_new(old: Value, new: Value) -> tuple[str, str]:
    """Long values are cut so that the place where they part still shows."""
    if brief(old) != brief(new):
        return brief(old), brief(new)
    texts = to_literal(old), to_literal(new)
    parting = next(
        (at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts))
    )
    start = max(parting - _LEAD, 0)
    before, after = ("…" * bool(start) + shortened(text[start:], _MOST_CHARACTERS) for text in texts)
    return before, after


def failure_text(failure: Failure, against: str) -> str:
    error = failure.error
    side = f"the version at {against}" if failure.is_old else "this version"
    place = f" (line {failure.line})" if failure.line else ""
    row = f" ({error.file.name}, line {error.line})" if error.file and error.line else ""
    return f"{side} cannot run{place}: {error.message}{row}"


def _names(names: tuple[str, ...]) -> str:
    more = [f"{len(names) - _MOST_NAMES} more"] if len(names) > _MOST_NAMES else []
    return visible(", ".join([*names[:_MOST_NAMES], *more]))

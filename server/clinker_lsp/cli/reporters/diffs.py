"""What `diff` prints: for a terminal, for a pull request's comment, and as JSON."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from clinker_engine.run.diff.compare import Comparison, NodeChanges
from clinker_engine.run.diff.recorded import DataLine
from clinker_engine.run.diff.rows import Changes, RowChange
from clinker_engine.text import markdown
from clinker_engine.text.wording import listed, visible
from clinker_lsp.cli.terminal import Paint, shown_path
from clinker_lsp.preview.changes import SIGNS, described, failure_text, rows_left_out, summary

_STYLES = {"removed": "red", "added": "green", "changed": "yellow"}
# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_COMMENT = 60_000


class DiffEntry(NamedTuple):
    pipeline: str
    channel: str | None
    comparison: Comparison
    is_new: bool
    is_gone: bool
    # The file that stood in for a source's own, by the source's name.
    fixtures: Mapping[str, str]

    @property
    def title(self) -> str:
        return self.pipeline + (f", for {self.channel}" if self.channel else "")

    def problem(self, against: str) -> str | None:
        failure = self.comparison.failure
        return failure and failure_text(failure, against)


def text(entries: Sequence[DiffEntry], against: str) -> str:
    paint, lines = Paint(sys.stdout), []
    for entry in entries:
        lines += [paint(visible(entry.title), "bold")]
        lines += (f"  {paint(visible(note), 'dim')}" for note in _preface(entry, against))
        if problem := entry.problem(against):
            lines.append(f"  {paint(visible(problem), 'red')}")
        for sink in _changed_sinks(entry):
            lines.append(f"  {paint(visible(sink.name), 'cyan')}: {_sink_summary(sink)}")
        lines += (f"  {visible(note)}" for note in _notes(entry))
        for sink in _changed_sinks(entry):
            changes = sink.ports[None]
            lines += ["", f"  {paint(visible(sink.name), 'cyan')}"] if changes.rows else []
            for row in changes.rows:
                sign, place = paint(SIGNS[row.kind], _STYLES[row.kind]), paint(visible(_place(row)), "dim")
                lines.append(f"    {sign} {described(row)}  {place}".rstrip())
            if changes.rows and (more := rows_left_out(changes)):
                lines.append(f"    {paint(f'… {more}', 'dim')}")
        lines.append("")
    return "\n".join([*lines, visible(_verdict(entries, against))])


def comment(entries: Sequence[DiffEntry], against: str) -> str:
    """Where all would be too long for a comment, the rows are left out, and then the last pipelines."""
    for with_rows in (True, False):
        sections = ["\n\n".join(_section(entry, against, with_rows=with_rows)) for entry in entries]
        if sum(map(len, sections)) <= _LONGEST_COMMENT:
            break
    shown, room = [f"**{markdown.escaped(_verdict(entries, against))}**"], _LONGEST_COMMENT
    for number, section in enumerate(sections):
        if (room := room - len(section) - 2) < 0:
            shown.append(f"… and {len(sections) - number:,} more.")
            break
        shown.append(section)
    return "\n\n".join(shown)


def as_json(entries: Sequence[DiffEntry], against: str) -> str:
    return json.dumps([_object(entry, against) for entry in entries], indent=2)


FORMATS: Mapping[str, Callable[[Sequence[DiffEntry], str], str]] = {
    "text": text,
    "markdown": comment,
    "json": as_json,
}


def _section(entry: DiffEntry, against: str, *, with_rows: bool) -> Iterator[str]:
    yield f"### {markdown.code(entry.pipeline)}" + (
        f" for {markdown.code(entry.channel)}" if entry.channel else ""
    )
    yield from map(_sentence, filter(None, [*_preface(entry, against), entry.problem(against)]))
    if sinks := _changed_sinks(entry):
        cells = ([markdown.escaped(sink.name), markdown.escaped(_sink_summary(sink))] for sink in sinks)
        yield markdown.table(["sink", "rows"], cells)
    yield from map(_sentence, _notes(entry))
    for sink in sinks if with_rows else ():
        if (changes := sink.ports[None]).rows:
            yield markdown.code(sink.name)
            yield markdown.block("\n".join(_diff_lines(changes)), "diff")


def _diff_lines(changes: Changes) -> Iterator[str]:
    for row in changes.rows:
        # Highlighters of diffs know a changed line by `!`.
        yield visible(f"{SIGNS[row.kind].replace('~', '!')} {described(row)}  {_place(row)}".rstrip())
    if more := rows_left_out(changes):
        yield f"  … {more}"


def _sentence(note: str) -> str:
    """What a message has in backticks stays code."""
    pieces = enumerate(f"{note[0].upper()}{note[1:]}.".split("`"))
    return "".join(markdown.code(piece) if at % 2 else markdown.escaped(piece) for at, piece in pieces)


def _object(entry: DiffEntry, against: str) -> dict[str, object]:
    comparison = entry.comparison
    return {
        "pipeline": entry.pipeline,
        "channel": entry.channel,
        "first_differs": comparison.first_differs,
        "sinks": [
            {
                "name": sink.name,
                "added": changes.added,
                "removed": changes.removed,
                "changed": changes.changed,
                "columns": changes.columns,
                **_those_set(new_columns=changes.new_columns, lost_columns=changes.lost_columns),
            }
            for sink in comparison.sinks
            for changes in sink.ports.values()
        ],
        **_those_set(
            problem=entry.problem(against),
            new=entry.is_new,
            deleted=entry.is_gone,
            dead_letters=any(comparison.dead_letters)
            and dict(zip(("old", "new"), comparison.dead_letters, strict=True)),
        ),
    }


def _those_set(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value}


def _changed_sinks(entry: DiffEntry) -> list[NodeChanges]:
    return [
        sink for sink in entry.comparison.sinks if sink.differs or sink.form or sink.is_new or sink.is_gone
    ]


def _sink_summary(sink: NodeChanges) -> str:
    said = summary(sink.ports[None])
    if sink.is_new or sink.is_gone:
        return f"{'a new sink' if sink.is_new else 'the sink is gone'}; {said if sink.differs else 'no rows'}"
    return said + (f"; written with another {', '.join(sink.form)}" if sink.form else "")


def _preface(entry: DiffEntry, against: str) -> Iterator[str]:
    what = "tenant" if entry.channel else "pipeline"
    if entry.is_new:
        yield f"this {what} is new since {against}, so every row counts as added"
    if entry.is_gone:
        yield f"this {what} is gone since {against}, so every row counts as removed"
    yield from (f"`{name}` reads the fixture {file}" for name, file in entry.fixtures.items())


def _notes(entry: DiffEntry) -> Iterator[str]:
    comparison = entry.comparison
    if comparison.failure:
        return
    same = [sink.name for sink in comparison.sinks if sink not in _changed_sinks(entry)]
    if same:
        yield f"no change in {listed(same)}"
    if (letters := comparison.dead_letters)[0] != letters[1]:
        yield f"dead letters: {letters[0]:,} → {letters[1]:,}"
    if comparison.first_differs and comparison.differs:
        yield f"rows first differ at {listed(comparison.first_differs)}"


def _place(row: RowChange) -> str:
    return f"{shown_path(row.origin.path)}:{row.origin.line}" if isinstance(row.origin, DataLine) else ""


def _verdict(entries: Sequence[DiffEntry], against: str) -> str:
    if not entries:
        return f"No pipeline has changed since {against}."
    failed = sum(bool(entry.comparison.failure) for entry in entries)
    differing = sum(entry.comparison.differs for entry in entries)
    among = f" in {differing:,} of {len(entries):,} runs" if len(entries) > 1 else ""
    rows = (
        f"Output rows differ from {against}{among}."
        if differing
        else f"No output row differs from {against}."
    )
    if failed == len(entries):
        return "Nothing could be compared."
    return rows + (f" {failed:,} could not be compared." if failed else "")

"""A preview's report, drawn for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from clinker_engine.text.wording import counted, visible
from clinker_lsp.cli.terminal import Paint, clipped, width
from clinker_lsp.preview.report import Json

_WIDEST_CELL = 40
# Columns shrink to this before any is left out.
_NARROWEST_CELL = 12
_MOST_LINE_NUMBERS = 10
_GAP = "  "
_MARGIN = "    "
_NUMBERS = ("int", "float", "decimal")


class _Cell(NamedTuple):
    text: str
    style: str | None = None


def node_lines(node: Json, columns: int, paint: Paint) -> Iterator[str]:
    summary = f"no preview: {node['problem']}" if node["problem"] else node["summary"]
    if node.get("fixture"):
        summary += f", from the fixture {node['fixture']}"
    styled = paint(visible(summary), "yellow" if node["problem"] else "cyan")
    yield f"{paint(visible(node['name']), 'bold')} {paint(f'''({node['type']})''', 'dim')}  {styled}"
    for rule in node["rules"]:
        yield visible(f"  {rule['name']}: {rule['summary']}")
    for port in node["ports"]:
        if port["name"] or len(node["ports"]) > 1 or "matched" in port:
            name = visible(node["name"] + (f".{port['name']}" if port["name"] else ""))
            count = counted(port["row_count"], "row")
            count = f"found {port['matched']:,} of {count}" if "matched" in port else count
            yield f"  {paint(name, 'bold')}: {count}"
        if port["rows"]:
            # A transform changes every row alike, so marking its rows would say nothing.
            yield from _table(port, columns, paint, marks_changes=node["type"] == "reshape")


def _table(port: Json, room: int, paint: Paint, *, marks_changes: bool) -> Iterator[str]:
    grid = [
        [_Cell(heading, "bold") for heading in port["headings"]],
        [_Cell(column["type"], "dim") for column in port["columns"]],
        *(
            [_Cell(text, _style(row[index], index, mark)) for index, text in enumerate(texts)]
            for row, texts, mark in zip(port["rows"], port["texts"], port["marks"], strict=True)
        ),
    ]
    numeric = [column["type"].rstrip("?") in _NUMBERS for column in port["columns"]]
    if "matched" in port:
        numbers = ["#", "", *(str(mark["row"]) for mark in port["marks"])]
        grid = [[_Cell(number, "dim"), *cells] for number, cells in zip(numbers, grid, strict=True)]
        numeric.insert(0, True)
    widths = _fitted([max(width(cell.text) for cell in column) for column in zip(*grid, strict=True)], room)

    def line(sign: str, cells: Sequence[_Cell]) -> str:
        drawn = []
        for (text, style), size, right in zip(cells, widths, numeric, strict=False):
            padding = " " * (size - width(text := clipped(text, size)))
            drawn.append(padding + paint(text, style) if right else paint(text, style) + padding)
        return f"{sign:>{len(_MARGIN) - 1}} {_GAP.join(drawn)}".rstrip()

    yield line("", grid[0])
    yield line("", grid[1])
    yield line("", [_Cell("─" * size, "dim") for size in widths])
    for cells, mark in zip(grid[2:], port["marks"], strict=True):
        yield line("+" if mark["synthesized"] else "~" * (marks_changes and bool(mark["changed"])), cells)
    rest = {
        "more row": port["matched" if "matched" in port else "row_count"] - len(port["rows"]),
        "more column": len(numeric) - len(widths),
    }
    if notes := [counted(count, noun) for noun, count in rest.items() if count]:
        yield _MARGIN + paint(f"… {', '.join(notes)}", "dim")


def _style(value: Any, index: int, mark: Json) -> str | None:
    if mark["synthesized"]:
        return "green"
    return "yellow" if index in mark["changed"] else "dim" if value is None else None


def _fitted(natural: list[int], room: int) -> list[int]:
    """The widths of the columns that fit: first the widest shrink, then the last are left out."""

    def needed(widths: list[int]) -> int:
        return len(_MARGIN) + sum(widths) + len(_GAP) * (len(widths) - 1)

    for most in range(_WIDEST_CELL, _NARROWEST_CELL - 1, -1):
        widths = [min(size, most) for size in natural]
        if needed(widths) <= room:
            break
    while len(widths) > 1 and needed(widths) > room:
        widths.pop()
    return widths


def lineage_lines(lineage: Json, paint: Paint) -> Iterator[str]:
    """The source lines, then the steps; but the steps first where the lines are too many to list."""
    files: dict[str, list[str]] = {}
    for source in lineage["sources"]:
        files.setdefault(source["path"], []).append(str(source["line"]))
    sources = [
        paint(visible(f"From {path}, {_line_numbers(lines)}"), "bold") for path, lines in files.items()
    ]
    if lineage["folded"]:
        sources.append(paint(f"… and from {counted(lineage['folded'], 'more row')}, not followed", "dim"))
    names = [
        visible(step["node"] + (f".{step['port']}" if step["port"] else "")) for step in lineage["steps"]
    ]
    steps = [
        f"  {paint(name, 'cyan')}{' ' * (max(map(width, names)) - width(name))}  {visible(step['text'])}"
        for name, step in zip(names, lineage["steps"], strict=True)
    ]
    is_folded = lineage["folded"] or any(len(lines) > _MOST_LINE_NUMBERS for lines in files.values())
    yield from steps + sources if is_folded else sources + steps


def _line_numbers(lines: list[str]) -> str:
    more = len(lines) - _MOST_LINE_NUMBERS
    numbers = ", ".join(lines[:_MOST_LINE_NUMBERS])
    return f"line{'s' * (len(lines) > 1)} {numbers}" + f" and {more:,} more" * (more > 0)


def explanation_lines(lineage: Json, paint: Paint) -> Iterator[str]:
    for entry in lineage["explanation"]:
        parts = [visible(entry["text"])]
        if entry["name"] is not None:
            parts.insert(0, paint(visible(f"{entry['name']} = {entry['value']}"), "bold"))
        if entry["cell"]:
            parts[-1] += f", cell {entry['cell']}"
        elif entry["name"] is not None and entry["text"] and entry["character"] is not None:
            parts.append(paint(visible(f"({entry['node']}, {entry['path']}:{entry['line']})"), "dim"))
        yield _GAP * entry["depth"] + _GAP.join(filter(None, parts))

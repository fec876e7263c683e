"""Edits of YAML that keep its comments and style. An edit that cannot be made is an empty tuple."""

import re
from typing import TYPE_CHECKING

from clinker_engine.config.tree import NO_CHUNK, Place, Scalar, YamlEntry, YamlMap, YamlNode, YamlSeq
from clinker_engine.config.yaml.styles import written
from clinker_engine.diagnostics.diagnostic import Edit, Fix
from clinker_engine.lazy import LazyModule
from clinker_engine.text.source import LINE_BREAK, Span

if TYPE_CHECKING:
    import textwrap
else:
    textwrap = LazyModule("textwrap")

Edits = tuple[Edit[Place], ...]
# What can be written: a `str` is a string, and gets quotes if it needs them.
Data = str | bool | int | list["Data"] | dict[str, "Data"]


def make_fixes(
    title: str, edits: Edits, *, safe: bool = False, manual: bool = False
) -> tuple[Fix[Place], ...]:
    """A diagnostic's `fixes`: one, or none if there are no edits."""
    return (Fix(title, edits, safe and not manual, manual),) if edits else ()


def retyped(scalar: Scalar, text: str, *, safe: bool = False) -> tuple[Fix[Place], ...]:
    """The fix that gives a scalar another text."""
    return make_fixes(
        f"Replace with `{text}`", scalar.edits(Edit(Span(0, len(scalar.text)), text)), safe=safe
    )


def removal(mapping: YamlMap, key: str, *, safe: bool = False) -> tuple[Fix[Place], ...]:
    """The fix that removes a key. If its value is more than a word, it is someone's work: a manual fix."""
    value = mapping.get(key)
    if isinstance(value, Scalar):
        is_block = len(value.text.split()) > 1 or value.style in ("|", ">")
    else:
        is_block = bool(value and (value.items if isinstance(value, YamlSeq) else value.entries))
    return make_fixes(f"Remove `{key}`", remove_key(mapping, key), safe=safe, manual=is_block)


def flow(data: Data) -> str:
    """`data` as YAML in flow style, on one line."""
    if isinstance(data, dict):
        return "{" + ", ".join(f"{written(key)}: {flow(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(flow, data)) + "]"
    return written(data) if isinstance(data, str) else str(data).lower()


def remove_key(mapping: YamlMap, key: str) -> Edits:
    own = _own(mapping)
    entry = mapping.entries.get(key)
    if entry is None or entry not in own:
        return ()
    return _remove([one.place for one in own], own.index(entry), mapping)


def remove_item(sequence: YamlSeq, index: int) -> Edits:
    places = [item.place for item in sequence.items]
    return _remove(places, index, sequence) if all(map(sequence.place.holds, places)) else ()


def set_key(mapping: YamlMap, key: str, value: str, after: str | None = None) -> Edits:
    """Replaces a key's value, or adds the key after `after` or at the end. `value` is YAML on one line."""
    if mapping.chunk is NO_CHUNK or (mapping.flow and not mapping.place.text.startswith("{")):
        return ()
    own = {entry.key.text: entry for entry in _own(mapping)}
    if key in own:
        return (Edit(own[key].key.place.after.to(own[key].place), f": {value}"),)
    text, anchor = f"{written(key)}: {value}", own[after].place if after in own else None
    if mapping.flow:
        return (Edit(anchor.after, f", {text}"),) if anchor else _add_in_brackets(mapping, text)
    return (Edit(_line_end(anchor or mapping.place), f"\n{' ' * mapping.place.column}{text}"),)


def append_item(sequence: YamlSeq, item: str) -> Edits:
    """Adds `item`, which is YAML on one line, to the end of a list."""
    if sequence.flow:
        return _add_in_brackets(sequence, item)
    return (Edit(_line_end(sequence.place), f"\n{' ' * sequence.place.column}- {item}"),)


def add_node(nodes: YamlSeq, node: dict[str, Data], after: YamlNode | None = None) -> Edits:
    """Adds a node after the item `after`, or else at the end, in the style of that neighbour."""
    neighbour = after or (nodes.items[-1] if nodes.items else None)
    if nodes.flow or neighbour is None:
        return (Edit(after.place.after, f", {flow(node)}"),) if after else append_item(nodes, flow(node))
    margin = " " * nodes.place.column
    if isinstance(neighbour, YamlMap) and neighbour.flow:
        return (Edit(_line_end(neighbour.place), f"\n{margin}- {flow(node)}"),)
    lines = textwrap.indent(
        "\n".join(f"{written(key)}: {flow(value)}" for key, value in node.items()), margin + "  "
    )
    return (Edit(_line_end(neighbour.place), f"\n\n{margin}- {lines.lstrip()}"),)


def move_key(origin: YamlMap, key: str, target: YamlMap, path: tuple[str, ...] = ()) -> Edits:
    """Moves a key from `origin` to `target`, nested under the new keys of `path`."""
    removed = remove_key(origin, key)
    if not removed or (*path, key)[0] in target.entries or len(origin.entries) == 1:
        return ()
    entry = origin.entries[key].place
    lines = LINE_BREAK.split(entry.text)
    if target.flow:
        if len(lines) > 1 or not _suits_flow(origin.entries[key].value):
            return ()
        text = "".join(f"{step}: {{" for step in path) + entry.text + "}" * len(path)
        return _joined(removed, _add_in_brackets(target, text))
    margin = " " * target.place.column
    text = "".join(f"\n{margin}{'  ' * depth}{step}:" for depth, step in enumerate(path))
    margin += "  " * len(path)
    moved = [lines[0], *(line.removeprefix(" " * entry.column) for line in lines[1:])]
    text += "".join(f"\n{margin}{line}" if line else "\n" for line in moved)
    return _joined(removed, (Edit(_line_end(target.place), text),))


def unwrap(mapping: YamlMap, entry: YamlEntry) -> Edits:
    """Puts the value of a mapping's only entry in the mapping's place."""
    if entry not in _own(mapping) or not entry.place.holds(entry.value.place):
        return ()
    first, *rest = LINE_BREAK.split(entry.value.place.text)
    surplus = " " * (entry.value.place.column - mapping.place.column) * (not mapping.flow)
    return (Edit(mapping.place, "\n".join([first, *(line.removeprefix(surplus) for line in rest)])),)


def _suits_flow(value: YamlNode) -> bool:
    if not isinstance(value, Scalar):
        return value.flow
    return value.in_flow or value.style in ("'", '"') or not re.search(r"[,\[\]{}]", value.text)


def _joined(removed: Edits, added: Edits) -> Edits:
    """Combines a removal and an insertion, as a single edit if they touch."""
    if not added or not removed[0].at.holds(added[0].at):
        return removed + added if added else ()
    return (Edit(removed[0].at, removed[0].text + added[0].text),)


def _own(mapping: YamlMap) -> list[YamlEntry]:
    """A mapping's entries, without those merged in by `<<`."""
    return [entry for entry in mapping.entries.values() if mapping.start <= entry.key.start < mapping.end]


def _remove(places: list[Place], index: int, collection: YamlMap | YamlSeq) -> Edits:
    chunk, start, end = gone = places[index]
    is_only = len(places) == 1 and collection.place.end == end and "<<" not in collection.place.text
    if is_only and not collection.flow:
        return (Edit(collection.place, "{}" if isinstance(collection, YamlMap) else "[]"),)
    if collection.flow:
        if comma := re.compile(r"\s*,\s*").match(chunk.text, end):
            return (Edit(Place(chunk, start, comma.end()), ""),)
        comma_before = re.sub(r"(?s).*?(,\s*)?\Z", r"\1", chunk.text[:start][-200:])
        return (Edit(Place(chunk, start - len(comma_before), end), ""),)
    line_start = start - gone.column
    lead = chunk.text[line_start:start]
    if isinstance(collection, YamlMap) and lead.strip():
        # The first key of a list item shares its line with the dash.
        return (Edit(gone.to(places[index + 1].before), ""),) if places[index + 1 :] else ()
    if not line_start:
        rest = chunk.text[_line_end(gone).end :].lstrip("\r\n")
        return (Edit(Place(chunk, 0, len(chunk.text) - len(rest)), ""),)
    above = line_start - (2 if chunk.text.endswith("\r\n", 0, line_start) else 1)
    return (Edit(Place(chunk, above, _line_end(gone).end), ""),)


def _add_in_brackets(collection: YamlMap | YamlSeq, text: str) -> Edits:
    chunk, start, end = collection.place
    inside = chunk.text[start + 1 : end - 1].rstrip()
    if not chunk.text.startswith(("[", "{"), start) or re.search(r"\s#[^\n'\"]*\Z", inside):
        return ()
    comma = "" if not inside else " " if inside.endswith(",") else ", "
    return (Edit(Place(chunk, start + 1 + len(inside), start + 1 + len(inside)), comma + text),)


def _line_end(place: Place) -> Place:
    """The end of the last line of `place`, after any comment."""
    found = LINE_BREAK.search(place.chunk.text, place.end)
    end = found.start() if found else len(place.chunk.text)
    return Place(place.chunk, end, end)

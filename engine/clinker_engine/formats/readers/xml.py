"""XML. Elements are flattened into dotted names, and text is typed before the schema is looked at."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

from clinker_engine.formats.chunks import Cells, Opened, gathered
from clinker_engine.formats.errors import Repeated
from clinker_engine.formats.options import ReadOptions, RowSplit
from clinker_engine.formats.readers.xml_tokens import SPACE, Markup, XmlToken, attributes, tokens, unescaped
from clinker_engine.formats.splitting import split_value
from clinker_engine.formats.text import as_text
from clinker_engine.values.values import Value, parse_float, parse_int

_WORDS = {"": None, "true": True, "false": False}

# A piece of text: its number among those of its record, its dotted name and the text.
XmlField = tuple[int, str, str]


class Element(NamedTuple):
    """One record, before `split_to_rows`."""

    line: int
    pieces: list[XmlField]
    # For each field of `split_to_rows`, the pieces that each occurrence of it holds.
    occurrences: dict[str, list[range]]
    # The names of empty children, which give no piece.
    empty: list[str]


def read(file: BinaryIO, read_options: ReadOptions) -> Opened:
    found = elements(file, read_options)
    for element in found:
        if rows := _split_to_rows(element, read_options):
            header = tuple(dict.fromkeys([*(name for _, name, _ in rows[0]), *element.empty]))
            return Opened(header, gathered(_rows(chain([element], found), read_options)))
    return Opened((), iter(()))


def typed(text: str) -> Value:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    number: Value = parse_int(text)
    if number is None and any(mark in text for mark in ".eE"):
        number = parse_float(text)
    return text if number is None else number


def elements(file: BinaryIO, read_options: ReadOptions) -> Iterator[Element]:
    """The records. Quirk: once `record_path` has matched, any element at that depth is one.

    The path then stays matched one step too far, so records under a later parent are missed.
    """
    path = read_options.record_path.split("/") if read_options.record_path else []
    stream = tokens(as_text(file))
    multiple = read_options.multiple_keys
    depth = matched = 0
    for token in stream:
        _, kind, name, _, _ = token
        if kind is Markup.END:
            depth -= 1
            matched -= depth < matched
        elif kind is Markup.START or kind is Markup.EMPTY:
            opens = kind is Markup.START
            if matched < len(path) and local_name(name, read_options) != path[matched]:
                _skip(stream, opens)
            elif matched < len(path) - 1:
                depth, matched = depth + opens, matched + opens
            else:
                matched = len(path) if opens else matched
                yield _element(token, stream, read_options, multiple)


def elements_at(
    file: BinaryIO, paths: Collection[tuple[str, ...]], read_options: ReadOptions, kept_empty: frozenset[str]
) -> Iterator[tuple[tuple[str, ...], Element]]:
    """Each element whose way down from the root is one of `paths`. It looks into none of those for more."""
    stream = tokens(as_text(file))
    above: tuple[str, ...] = ()
    for token in stream:
        _, kind, name, _, _ = token
        if kind is Markup.END:
            above = above[:-1]
        elif kind is Markup.START or kind is Markup.EMPTY:
            path = (*above, local_name(name, read_options))
            if path in paths:
                yield path, _element(token, stream, read_options._replace(split_to_rows=()), kept_empty)
            elif kind is Markup.START and any(path == one[: len(path)] for one in paths):
                above = path
            else:
                _skip(stream, kind is Markup.START)


def local_name(name: str, read_options: ReadOptions) -> str:
    return name.partition(":")[2] if ":" in name and read_options.namespace_handling == "strip" else name


def _skip(stream: Iterator[XmlToken], depth: int) -> None:
    while depth:
        kind = next(stream)[1]
        depth += (kind is Markup.START) - (kind is Markup.END)


def _element(
    first: XmlToken, stream: Iterator[XmlToken], read_options: ReadOptions, multiple: frozenset[str]
) -> Element:
    element = Element(first[4], [], {split.field: [] for split in read_options.split_to_rows}, [])
    pieces = element.pieces

    def add(name: str, text: str) -> None:
        pieces.append((len(pieces), name, text))

    def add_attributes(prefix: str, raw: str, line: int) -> None:
        for key, text in attributes(raw, line).items():
            add(f"{prefix}{read_options.attribute_prefix}{key}", text)

    def add_empty(name: str) -> None:
        final = name
        for split in read_options.split_to_rows:
            final = _lifted(final, split) if final.startswith(f"{split.field}.") else final
        if final in multiple:
            add(name, "")
        elif name not in element.occurrences:
            element.empty.append(final)

    add_attributes("", first[3], first[4])
    # The dotted name of each open child, and the number of its first piece.
    opened: list[tuple[str, int]] = []
    has_content = False
    for before, kind, name, raw, line in stream if first[1] is Markup.START else ():
        if (text := before.strip(SPACE)) and (text := unescaped(text, line)) and opened:
            add(opened[-1][0], text)
            has_content = True
        if kind is Markup.CDATA and raw and opened:
            add(opened[-1][0], raw)
            has_content = True
        elif kind is Markup.START or kind is Markup.EMPTY:
            local = local_name(name, read_options)
            name = f"{opened[-1][0]}.{local}" if opened else local
            opened.append((name, len(pieces)))
            has_content = False
            if raw:
                add_attributes(f"{name}.", raw, line)
        if kind is Markup.END or kind is Markup.EMPTY:
            if not opened:
                break
            name, start = opened.pop()
            end = len(pieces)
            if not has_content:
                add_empty(name)
            if name in element.occurrences and not any(outer in element.occurrences for outer, _ in opened):
                element.occurrences[name].append(range(start, end if kind is Markup.EMPTY else len(pieces)))
            has_content = True
    return element


def _lifted(name: str, split: RowSplit) -> str:
    if not split.extract:
        return name
    return name.removeprefix(split.field).lstrip(".") or split.field.rpartition(".")[2]


def _split_to_rows(element: Element, read_options: ReadOptions) -> list[list[XmlField]]:
    rows = [element.pieces]
    for split in read_options.split_to_rows:
        if occurrences := element.occurrences[split.field]:
            rows = [row for parent in rows for row in _split_row(parent, split, occurrences)]
        elif not split.keep_empty:
            return []
    return rows


def _split_row(parent: list[XmlField], split: RowSplit, occurrences: list[range]) -> Iterator[list[XmlField]]:
    owners = {number: index for index, numbers in enumerate(occurrences) for number in numbers}
    owned: list[list[XmlField]] = [[] for _ in occurrences]
    before: list[XmlField] = []
    after: list[XmlField] = []
    for number, name, text in parent:
        if number in owners:
            owned[owners[number]].append((number, _lifted(name, split), text))
        else:
            (before if 0 <= number < occurrences[0].start else after).append((number, name, text))
    for position, own in enumerate(owned, 1):
        own = [piece for piece in own if piece[1] != split.position_column]
        hidden = {split.position_column, *(name for _, name, _ in own if split.extract)}
        if split.position_column is not None:
            own.append((-1, split.position_column, str(position)))
        yield [
            *(piece for piece in before if piece[1] not in hidden),
            *own,
            *(piece for piece in after if piece[1] not in hidden),
        ]


def _rows(found: Iterator[Element], read_options: ReadOptions) -> Iterator[tuple[int, Cells]]:
    multiple = read_options.multiple_keys
    for element in found:
        for pieces in _split_to_rows(element, read_options):
            cells: Cells = {}
            for _, name, text in pieces:
                if name in multiple:
                    cells.setdefault(name, []).append(typed(text))
                elif name in cells:
                    raise Repeated(name, element.line)
                else:
                    cells[name] = typed(text)
            for split in read_options.split_values:
                if split.field in cells:
                    cells[split.field] = split_value(cells[split.field], split.delimiter)
            yield element.line, cells

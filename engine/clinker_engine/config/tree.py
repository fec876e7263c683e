"""The YAML tree. Positions are relative to a chunk, so an edit elsewhere in the file leaves them valid."""

from typing import NamedTuple

from clinker_engine.config.yaml.rewrite import Rewritten
from clinker_engine.config.yaml.styles import ScalarSpelling, Style, decoded, escaped, fits, quoted, spelling
from clinker_engine.config.yaml.values import NULLS, Plain, untyped
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import Span


def column_of(text: str, offset: int) -> int:
    line_start = text.rfind("\n", 0, offset) + 1
    return offset - max(line_start, text.rfind("\r", line_start, offset) + 1)


class Chunk(Record):
    """A part of a file that is read on its own: one node, or all but the nodes, or the whole file."""

    text: str
    # What the parser saw: variables substituted and syntax errors repaired.
    parsed: Rewritten
    repaired: bool = False

    def __repr__(self) -> str:
        return f"Chunk({self.text[:30]!r})"

    def place(self, start: int, end: int) -> "Place":
        """Maps a range of the parsed text back to the text as written."""
        return Place(self, *self.parsed.original(start, end))


class Place(NamedTuple):
    """A range in the text of a chunk, as written. `Document.span` turns it into file offsets."""

    chunk: Chunk
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.chunk.text[self.start : self.end]

    @property
    def before(self) -> "Place":
        return Place(self.chunk, self.start, self.start)

    @property
    def after(self) -> "Place":
        return Place(self.chunk, self.end, self.end)

    @property
    def column(self) -> int:
        return column_of(self.chunk.text, self.start)

    def to(self, last: "Place") -> "Place":
        return Place(self.chunk, self.start, last.end)

    def holds(self, other: "Place") -> bool:
        """Whether `other` lies inside this place, edges included."""
        return self.chunk is other.chunk and self.start <= other.start and other.end <= self.end


class _Positioned:
    """The base of tree nodes. They are built by the thousand, so they are plain classes, kept unchanged."""

    chunk: Chunk
    # Offsets into the parsed text.
    start: int
    end: int

    @property
    def place(self) -> Place:
        """Where it is written, without its anchor or tag. An alias has the place of its anchor's value."""
        return self.chunk.place(self.start, self.end)


class Scalar(_Positioned):
    tag: str | None = None
    # False where it holds an unset `${VAR}`, or a syntax error makes its text a guess.
    known = True

    def __init__(self, chunk: Chunk, start: int, end: int, text: str, style: Style, in_flow: bool) -> None:
        self.chunk = chunk
        self.start = start
        self.end = end
        self.text = text
        self.style = style
        self.in_flow = in_flow

    def __repr__(self) -> str:
        return f"Scalar({self.text!r})"

    @property
    def is_null(self) -> bool:
        if self.tag in ("str", "null"):
            return self.tag == "null"
        return not self.style and self.text in NULLS

    @property
    def is_typed(self) -> bool:
        """Whether it has a type tag such as `!!int`, which Clinker accepts only for a key of that type."""
        return self.tag in ("int", "float", "bool", "timestamp", "seq", "map")

    @property
    def value(self) -> Plain:
        """The value that its text implies, for use where no key decides its type."""
        if self.is_null:
            return None
        return self.text if self.style or self.tag == "str" else untyped(self.text)

    def locate(self, span: Span) -> Place:
        """Where a part of `text` is written, through quotes, escapes, folds and substitution."""
        return self.chunk.place(*self._spelling.written(span))

    def offset(self, cursor: Place) -> int:
        """The offset in `text` that is nearest to a cursor."""
        return self._spelling.offset(self.chunk.parsed.rewritten(cursor.start))

    def embed(self, diagnostic: Diagnostic[Span]) -> Diagnostic[Place]:
        """A diagnostic about `text` as one about the file, its fixes quoted as this scalar needs."""
        fixes = (Fix(fix.title, self.edits(*fix.edits), fix.safe, fix.manual) for fix in diagnostic.fixes)
        moved = diagnostic.replace(fixes=()).moved(self.locate)
        return moved.replace(
            at=moved.at if moved.at.start < moved.at.end or self.text else self.place,
            fixes=tuple(fix for fix in fixes if fix.edits),
        )

    def edits(self, *changes: Edit[Span]) -> tuple[Edit[Place], ...]:
        """Edits of `text` as edits of the file. Empty if they would overwrite a `${VAR}`."""
        ordered = sorted(changes, key=lambda change: change.at)
        result = Rewritten(self.text).changed((one.at, one.text) for one in ordered).text
        old = self._spelling
        replacements = [(old.written(one.at), escaped(one.text, old)) for one in ordered]
        if not (fits(result, old, changes, self.in_flow) and self._reads_as(result, replacements)):
            replacements = [(Span(self.start, self.end), quoted(result))]
        if any(self.chunk.parsed.is_rewritten(span) for span, _ in replacements):
            return ()
        return tuple(Edit(self.chunk.place(*span), text) for span, text in replacements)

    def _reads_as(self, text: str, replacements: list[tuple[Span, str]]) -> bool:
        """Whether the edited scalar has this text. Outside a block, YAML drops spaces at a line break."""
        if self.style in ("|", ">"):
            return True
        source = Rewritten(self.chunk.parsed.text[: self.end]).changed(replacements).text
        return decoded(source, self.start, len(source), self.style, text) == text

    @cached_property
    def _spelling(self) -> ScalarSpelling:
        return spelling(self.chunk.parsed.text, self.start, self.end, self.style, self.text)


class YamlSeq(_Positioned):
    def __init__(self, chunk: Chunk, start: int, end: int, flow: bool) -> None:
        self.chunk, self.start, self.end = chunk, start, end
        self.flow = flow
        self.items: list[YamlNode] = []

    def __repr__(self) -> str:
        return f"YamlSeq({self.items})"


class YamlEntry(NamedTuple):
    key: Scalar
    value: "YamlNode"
    # In the parsed text. Where the value is an alias, this is the end of the alias.
    end: int

    @property
    def place(self) -> Place:
        """From the key to the end of the value."""
        return self.key.chunk.place(self.key.start, self.end)


class YamlMap(_Positioned):
    def __init__(self, chunk: Chunk, start: int, end: int, flow: bool) -> None:
        self.chunk, self.start, self.end = chunk, start, end
        self.flow = flow
        # By the text of the key: its own, then those that `<<` brings in.
        self.entries: dict[str, YamlEntry] = {}
        # False where a syntax error may have cost it a key.
        self.complete = not chunk.repaired

    def __repr__(self) -> str:
        return f"YamlMap({ {key: entry.value for key, entry in self.entries.items()} })"

    def get(self, key: str) -> "YamlNode | None":
        entry = self.entries.get(key)
        return entry.value if entry else None


YamlNode = Scalar | YamlSeq | YamlMap

# The chunk of values that are not in the text, such as defaults. It maps to the start of the file.
NO_CHUNK = Chunk("", Rewritten(""))


def plain(value: YamlNode) -> object:
    """A tree as plain Python data, with each scalar's type inferred from its text."""
    if isinstance(value, Scalar):
        return value.value
    if isinstance(value, YamlSeq):
        return list(map(plain, value.items))
    # A comprehension would take a second stack frame for each level of nesting.
    values = map(plain, [entry.value for entry in value.entries.values()])
    return dict(zip(value.entries, values, strict=True))

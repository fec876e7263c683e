"""Keys that a section does not know, and keys that it lacks: often the two halves of one mistake."""

from collections.abc import Iterator
from typing import NamedTuple

from clinker_engine.config.edits import fixes, move_key, removal, retyped
from clinker_engine.config.model.base import Section
from clinker_engine.config.shapes import Key, Keyed, Variants, keys_of
from clinker_engine.config.tree import Entry, Mapping, Place, Scalar
from clinker_engine.text.codes.yaml import IGNORED_KEY, MISSING_KEY, RETIRED_KEY, UNKNOWN_KEY
from clinker_engine.text.diagnostic import Diagnostic, Fix
from clinker_engine.text.words import listed, nearest


class Level(NamedTuple):
    """A mapping, the section that it is read as, and the key that holds it."""

    section: type[Section]
    mapping: Mapping
    key: Scalar | None

    def variant(self, shape: Variants) -> type[Section] | None:
        tag = self.mapping.get(shape.key)
        return shape.sections.get(tag.text) if isinstance(tag, Scalar) else None

    def strays(self, name: str) -> bool:
        return name in self.mapping.entries and name not in keys_of(self.section)

    def children(self) -> Iterator[tuple[str, type[Section], Mapping | None]]:
        """The sections directly below, with their mappings where they are written."""
        for name, key in keys_of(self.section).items():
            shape, inner = key.shape, self.mapping.get(name)
            section = self.variant(shape) if isinstance(shape, Variants) and shape.sibling else None
            if section := shape.section if isinstance(shape, Keyed) else section:
                yield name, section, inner if isinstance(inner, Mapping) else None

    @property
    def title(self) -> str:
        kind = getattr(self.section, "kind", None)
        if self.key:
            return f"`{self.key.text}`"
        return f"this {kind} node" if isinstance(kind, str) else "this mapping"

    @property
    def place(self) -> Place:
        """What to blame for a missing key."""
        mapping, key = self.mapping, self.key
        if mapping.flow and mapping.start < mapping.end:
            return key.place.to(mapping.place) if key and key.end <= mapping.start else mapping.place
        if key or not mapping.entries:
            return (key or mapping).place
        first = next(iter(mapping.entries.values()))
        return first.place if isinstance(first.value, Scalar) else first.key.place


class Review(NamedTuple):
    # By the key that each is read as.
    entries: dict[str, Entry]
    diagnostics: list[Diagnostic[Place]]
    broken: set[str]


def review_keys(level: Level, outer: list[Level], excused: frozenset[str]) -> Review:
    section, mapping, _ = level
    keys, written = keys_of(section), mapping.entries
    missing = [name for name, key in keys.items() if key.required and name not in written]
    if not missing and written.keys() <= keys.keys() and not section.exclusive:
        return Review(written, [], set())

    review = Review(
        {name: entry for name, entry in written.items() if name in keys}, [], {*missing} - excused
    )
    parent = outer[-1] if outer and level.key else None
    # A key that is written one level off is reported there.
    missing = [name for name in missing if not (name in excused or _is_nearby(name, level, parent))]
    unknown = [entry for name, entry in written.items() if name not in keys]
    is_alone = len(unknown) == 1
    if _is_misconceived(level, parent, unknown) and not missing:
        del unknown[1:]
    for entry in unknown:
        if entry.key.known:
            review.diagnostics.extend(_stray(entry, level, parent, missing, is_alone, review))
    if missing and mapping.complete and all(entry.key.known for entry in unknown):
        message = f"{level.title} needs {listed(missing)}"
        if len(missing) == 1:
            message += f": {_summary(keys[missing[0]])}"
        review.diagnostics.append(Diagnostic(MISSING_KEY, level.place, message))
    if section.exclusive and len(review.entries) != 1:
        review.broken.update(keys)
        if not unknown and mapping.complete:
            message = f"{level.title} takes exactly one of {listed(keys, 'or')}"
            at = list(written.values())[1].key.place if written else level.place
            review.diagnostics.append(Diagnostic(UNKNOWN_KEY if written else MISSING_KEY, at, message))
    return review


def _is_misconceived(level: Level, parent: Level | None, unknown: list[Entry]) -> bool:
    """Whether no key is anything like a right one, so that one diagnostic will do for them all."""
    names = [entry.key.text for entry in unknown]
    if level.section.open or len(names) < max(len(level.mapping.entries), 2):
        return False
    return not any(nearest(name, keys_of(level.section)) or _home(name, level, parent) for name in names)


def _is_nearby(name: str, level: Level, parent: Level | None) -> bool:
    if parent and parent.strays(name):
        return True
    return any(
        name in inner.entries and name not in keys_of(section)
        if inner
        else child == name and any(map(level.strays, keys_of(section)))
        for child, section, inner in level.children()
    )


def _stray(
    entry: Entry, level: Level, parent: Level | None, missing: list[str], alone: bool, review: Review
) -> Iterator[Diagnostic[Place]]:
    """Takes from `missing` the key that this one was meant to be, and reads it as that."""
    section, mapping, _ = level
    name, at, keys = entry.key.text, entry.key.place, keys_of(section)
    if retired := section.retired.get(name):
        if not (retired.null_passes and isinstance(entry.value, Scalar) and entry.value.is_null):
            message = f"Clinker refuses `{name}`: {retired.advice}"
            yield Diagnostic(RETIRED_KEY, at, message, retired.clinker_code, removal(mapping, name))
        return

    mends: tuple[Fix[Place], ...] = ()
    one_of = (
        section.one_of if section.one_of and review.entries.keys().isdisjoint(section.one_of.keys) else None
    )
    needed = [*missing, *(one_of.keys if one_of else ())]
    meant = nearest(name, needed)
    elsewhere = None if meant else _home(name, level, parent)
    if not meant and not elsewhere:
        meant = nearest(name, [key for key in keys if key not in review.entries])
        meant = meant or (needed[0] if alone and needed and len(missing) <= 1 else None)
    is_fatal = not section.open or meant in needed or bool(elsewhere and elsewhere.required)
    clinker_code = one_of.clinker_code if one_of and meant in one_of.keys else None
    if elsewhere:
        advice, mends = elsewhere.advice, elsewhere.fixes
        if is_fatal and elsewhere.child:
            review.broken.add(elsewhere.child)
    elif meant:
        advice = f"did you mean `{meant}`?"
        mends = retyped(entry.key, meant, safe=is_fatal and nearest(name, [meant]) is not None)
        if is_fatal:
            review.entries[meant] = entry
            review.broken.add(meant)
            missing[:] = [key for key in missing if key != meant]
    else:
        others = [key for key in keys if key not in review.entries and not key.startswith("_")]
        advice = f"it also takes {listed(others, most=12)}" if others else "remove it"
        mends = removal(mapping, name)
    if is_fatal:
        yield Diagnostic(UNKNOWN_KEY, at, f"{level.title} has no key `{name}`; {advice}", clinker_code, mends)
    elif elsewhere or meant or not name.startswith(("_", "x-")):
        yield Diagnostic(
            IGNORED_KEY, at, f"Clinker ignores `{name}` here without a word; {advice}", fixes=mends
        )


class _Home(NamedTuple):
    """Where a misplaced key belongs."""

    advice: str
    fixes: tuple[Fix[Place], ...]
    required: bool
    child: str | None = None


def _home(name: str, level: Level, parent: Level | None) -> _Home | None:
    for child, section, inner in level.children():
        if (key := keys_of(section).get(name)) and not (inner and name in inner.entries):
            edits = move_key(level.mapping, name, inner) if inner else ()
            if child not in level.mapping.entries and not any(
                other.required for other in keys_of(section).values() if other is not key
            ):
                edits = move_key(level.mapping, name, level.mapping, (child,))
            required = key.required and (inner is not None or keys_of(level.section)[child].required)
            return _Home(
                f"it belongs under `{child}`", fixes(f"Move it under `{child}`", edits), required, child
            )
    if (
        parent
        and level.key
        and name not in parent.mapping.entries
        and (key := keys_of(parent.section).get(name))
    ):
        edits = move_key(level.mapping, name, parent.mapping)
        advice = f"it belongs beside `{level.key.text}`, one level up"
        return _Home(advice, fixes("Move it one level up", edits), key.required)
    return None


def _summary(key: Key) -> str:
    sentence = key.doc.split(". ")[0].rstrip(".")
    return sentence[0].lower() + sentence[1:] if sentence[1].islower() or sentence[1] == " " else sentence

"""Completion of keys, and of whole nodes."""

import re
from collections.abc import Iterator

from clinker_engine.config.decode.shapes import Key, Keyed, MapOf, Variants
from clinker_engine.config.model.nodes import NodeConfig
from clinker_engine.config.tree import YamlMap
from clinker_engine.config.yaml.styles import written
from clinker_lsp.ide import descriptions
from clinker_lsp.ide.completion.expected import ExpectedValue, keys_in
from clinker_lsp.ide.completion.suggestion import Category, Suggestion, literal
from clinker_lsp.ide.completion.templates import Template
from clinker_lsp.ide.completion.values import names_for, values_for
from clinker_lsp.ide.cursor import Cursor, word_before


def complete_key(cursor: Cursor, slot: ExpectedValue) -> Iterator[Suggestion]:
    before, after = cursor.line
    colon = "" if re.match(r"""\w*["']?\s*:""", after) else ": "
    # On the line of a dash, the lines that follow must be indented past it.
    margin = "\n" + " " * (len(before.lstrip()) - len(word_before(before)))
    if slot.is_first_word and cursor.is_alone:
        yield from (
            one.replace(snippet=one.snippet and one.snippet.replace("\n", margin))
            for one in _wholes(cursor, slot)
        )
    for key in _missing_keys(slot):
        snippet = key.name + colon
        if cursor.is_alone and isinstance(slot.parent, YamlMap) and not slot.parent.flow:
            snippet = Template(cursor).of_key(key).replace("\n", margin)
        yield Suggestion(
            key.name, Category.KEY, "required" * key.required, descriptions.key_doc(key), snippet
        )
    for shape in slot.shapes:
        for one in names_for(cursor, slot, shape.key.role) if isinstance(shape, MapOf) else ():
            yield one.replace(snippet=literal(written(one.label) + colon))


def _wholes(cursor: Cursor, slot: ExpectedValue) -> Iterator[Suggestion]:
    """What can stand in place of a mapping that has only been begun."""
    yield from values_for(cursor, slot, "")
    for shape in slot.shapes:
        for tag, section in shape.sections.items() if isinstance(shape, Variants) else ():
            if issubclass(section, NodeConfig) and tag != _other_dialect(cursor):
                snippet = Template(cursor).of_node(tag, section)
                yield Suggestion(
                    tag, Category.TEMPLATE, "a whole node", descriptions.class_doc(section), snippet
                )


def _missing_keys(slot: ExpectedValue) -> list[Key]:
    assert isinstance(slot.parent, YamlMap)
    present = slot.neighbours
    if present and any(isinstance(shape, Keyed) and shape.section.exclusive for shape in slot.shapes):
        return []
    missing = (key for name, key in keys_in(slot.shapes, slot.parent).items() if name not in present)
    return sorted(missing, key=lambda key: not key.required)


def _other_dialect(cursor: Cursor) -> str:
    """The spelling of the terminal node that this file must not use."""
    analysis = cursor.typed
    spelt = {node.model.type for node in analysis.nodes if node.kind == "sink"}
    return "sink" if "output" in {*spelt, analysis.settings.options.dialect} else "output"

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


def complete_key(cursor: Cursor, expected: ExpectedValue) -> Iterator[Suggestion]:
    before, after = cursor.line
    colon = "" if re.match(r"""[\w.-]*["']?\s*:""", after) else ": "
    # On the line of a dash, the lines that follow must be indented past it.
    margin = "\n" + " " * (len(before.lstrip()) - len(word_before(before)))
    # Deeper lines below will be the key's value, so it must bring none of its own.
    is_free = cursor.is_alone and _next_indent(cursor) <= len(before) - len(word_before(before))
    if expected.is_first_word and is_free:
        yield from (
            one.replace(snippet=one.snippet and one.snippet.replace("\n", margin))
            for one in _whole_values(cursor, expected)
        )
    for key in _missing_keys(expected):
        snippet = key.name + colon
        if is_free and isinstance(expected.parent, YamlMap) and not expected.parent.flow:
            snippet = Template(cursor).of_key(key).replace("\n", margin)
        yield Suggestion(
            key.name, Category.KEY, "required" * key.required, descriptions.key_doc(key), snippet
        )
    for shape in expected.shapes:
        for one in names_for(cursor, expected, shape.key.role) if isinstance(shape, MapOf) else ():
            yield one.replace(snippet=literal(written(one.label) + colon))


def _next_indent(cursor: Cursor) -> int:
    """The indentation of the next line that is neither blank nor a comment."""
    line = re.compile(r"\n( *)[^\s#]").search(cursor.typed.source.text, cursor.typed_offset)
    return len(line[1]) if line else 0


def _whole_values(cursor: Cursor, expected: ExpectedValue) -> Iterator[Suggestion]:
    """Whole values and node templates that can replace a mapping whose first key is being typed."""
    yield from values_for(cursor, expected, "")
    for shape in expected.shapes:
        for tag, section in shape.sections.items() if isinstance(shape, Variants) else ():
            if issubclass(section, NodeConfig) and tag != _other_dialect(cursor):
                snippet = Template(cursor).of_node(tag, section)
                yield Suggestion(
                    tag, Category.TEMPLATE, "a whole node", descriptions.class_doc(section), snippet
                )


def _missing_keys(expected: ExpectedValue) -> list[Key]:
    assert isinstance(expected.parent, YamlMap)
    present = expected.neighbours
    if present and any(isinstance(shape, Keyed) and shape.section.exclusive for shape in expected.shapes):
        return []
    missing = (key for name, key in keys_in(expected.shapes, expected.parent).items() if name not in present)
    return sorted(missing, key=lambda key: not key.required)


def _other_dialect(cursor: Cursor) -> str:
    """Of `sink` and `output`, the node type that this file's dialect does not use."""
    analysis = cursor.typed
    spelt = {node.model.type for node in analysis.nodes if node.kind == "sink"}
    return "sink" if "output" in {*spelt, analysis.settings.options.dialect} else "output"

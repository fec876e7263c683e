"""The Markdown that hover and completion show for keys, nodes, columns and functions."""

from collections.abc import Iterable
from inspect import cleandoc
from itertools import islice, takewhile
from typing import Any

from clinker_engine.analysis.columns import Columns
from clinker_engine.analysis.node import Node
from clinker_engine.config.decode.shapes import (
    Choice,
    Formatted,
    Key,
    Keyed,
    ListOf,
    Shape,
    Variants,
    keys_of,
    shape_of,
)
from clinker_engine.config.model.base import Section
from clinker_engine.config.model.nodes import AnyNode
from clinker_engine.cxl.builtins.base import Builtin
from clinker_engine.cxl.semantic_model import Member
from clinker_engine.cxl.syntax import Function
from clinker_engine.text import markdown
from clinker_engine.text.wording import counted, visible
from clinker_engine.values.types import UNKNOWN
from clinker_lsp.ide.completion.expected import forms

_MOST_COLUMNS = 30
_NODES = shape_of(AnyNode)

KEYWORDS = {
    "emit": "`emit name = value` adds a column, or replaces one. Later lines still read the old value.",
    "emit each": "`emit each item in array { ... }` makes one row for each item of an array.",
    "let": "`let name = value` names a value for the lines below. It is not a column.",
    "filter": "`filter test` keeps the row only if the test is true. The test may not be nullable: use `??`.",
    "distinct": "`distinct` drops duplicate rows; `distinct by column` compares one column.",
    "trace": "`trace message` writes to the run's log.",
    "use": "`use a.b` loads the module `rules/a/b.cxl`, whose members are then read as `b.name`.",
    "fn": "`fn name(parameters) = value` defines a function of a module.",
    "if": "`if test then a else b`. Without `else`, the value is null when the test is not true.",
    "match": "`match value { pattern => result, _ => other }` takes the first matching arm. It needs `_`.",
    "??": "`a ?? b` is `b` where `a` is null. It binds loosest, so write `(a ?? 0) > 2`.",
    "now": "The current date and time.",
}


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def typed(name: str, kind: object) -> str:
    return markdown.block(f"{visible(name)}: {kind}", "cxl")


def class_doc(model: type) -> str:
    """A model class's docstring, with each paragraph on one line."""
    return paragraphs(*(" ".join(part.split()) for part in cleandoc(model.__doc__ or "").split("\n\n")))


def key_doc(key: Key) -> str:
    example = key.example and markdown.block(key.example, "yaml")
    return paragraphs(key.doc, example, _choices(key.shape))


def key_heading(key: Key) -> str:
    default = key.default
    has_default = isinstance(default, str | int | float) and not key.required
    state = f"default {markdown.code(str(default).lower())}" if has_default else "optional"
    return f"{markdown.code(key.name)}: {'required' if key.required else state}"


def choice_doc(key: Key | None, value: str) -> str:
    """The documentation of an enum value: that of the node kind if it names one, or else of its key."""
    assert isinstance(_NODES, Variants)
    if key and getattr(key.shape, "values", None) == tuple(_NODES.sections) and value in _NODES.sections:
        return class_doc(_NODES.sections[value])
    return key.doc if key else ""


def variable_doc(section: Section) -> str:
    default, note = section.yaml.get("default"), getattr(section, "description", None)
    return paragraphs(
        note and markdown.escaped(" ".join(note.split())),
        f"Default: {markdown.code(default.place.text)}" if default else None,
    )


def builtin_doc(builtin: Builtin) -> str:
    return paragraphs(
        builtin.doc, markdown.block(f"{builtin.example.cxl}  # {builtin.example.result}", "cxl")
    )


def member_signature(member: Member) -> str:
    definition = member.definition
    if isinstance(definition, Function):
        return f"{definition.name.text}({', '.join(word.text for word in definition.parameters)})"
    return f"{definition.name.text}: {member.module.checked.types.get(definition.value, UNKNOWN)}"


def member_doc(member: Member) -> str:
    """The documentation of a module's member: the comment above it, then its definition."""
    text, span = member.module.checked.text, member.definition.span
    above = [line.strip() for line in reversed(text[: span.start].split("\n")[:-1])]
    comment = [line.lstrip("# ") for line in takewhile(lambda line: line.startswith("#"), above)]
    return paragraphs(markdown.escaped(" ".join(reversed(comment))), markdown.block(span.of(text), "cxl"))


def node_doc(node: Node[Any]) -> str:
    """The documentation of a node: its kind, its ports and its columns."""
    if node.kind == "port":
        return paragraphs(f"{markdown.code(node.name)}: input port", columns_doc(node.outgoing))
    mode = "blocking: it holds rows back until its input ends" if node.blocking else "streaming"
    note = node.model.description
    ports = [f"{node.name}.{port}" if port else node.name for port in node.ports]
    return paragraphs(
        f"{markdown.code(node.name)}: {node.kind}, {mode}",
        markdown.escaped(" ".join(note.split())) if note else None,
        f"Ports: {_code_list(ports)}" if any(node.ports) else None,
        columns_doc(node.outgoing),
    )


def columns_doc(columns: Columns) -> str:
    shown = list(islice(columns.values(), _MOST_COLUMNS))
    width = max((len(column.name) for column in shown), default=0) + 1
    lines = [f"{visible(column.name) + ':':{width}} {column.type}" for column in shown]
    if len(columns) > len(shown):
        lines.append(f"# and {counted(len(columns) - len(shown), 'more column')}")
    if not columns.complete:
        lines.append("# a mistake here or upstream may hide other columns")
    return markdown.block("\n".join(lines), "cxl") if lines else ""


def _choices(shape: Shape) -> str | None:
    for form in forms(shape):
        if isinstance(form, Choice):
            return f"One of {_code_list(form.values)}."
        if isinstance(form, Formatted):
            return f"It is {form.notation.description}."
        if isinstance(form, Keyed):
            return f"Keys: {_code_list(keys_of(form.section))}." if keys_of(form.section) else None
        if isinstance(form, ListOf) and isinstance(form.item, Keyed):
            return f"Each item's keys: {_code_list(keys_of(form.item.section))}."
    return None


def _code_list(names: Iterable[str]) -> str:
    return ", ".join(map(markdown.code, names))

"""What the checks of options share."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeVar

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import removal
from clinker_engine.config.model.base import Section, Text
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes.options import INERT_SETTING, OUT_OF_RANGE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related, relayed

Identity = TypeVar("Identity", bound=Hashable)


def pipeline_of(graph: Graph) -> Pipeline:
    assert graph.pipeline
    return graph.pipeline


def sound(section: Section, *keys: str) -> bool:
    """Whether these keys were read without a mistake. A key with one has been reported already."""
    return section.broken.isdisjoint(keys)


def key_and_value(section: Section, key: str) -> Place:
    """What to underline for an entry: its key, and its value too if that is on the same line."""
    name, value = section.key_at(key), section.at(key)
    return name.to(value) if name.chunk is value.chunk and name.start <= value.start else name


def unwanted_key(
    code: Code, section: Section, key: str, message: str, clinker_code: str | None = None
) -> Problem:
    """A key that cannot stand where it does, with the fix that removes it."""
    return Diagnostic(code, key_and_value(section, key), message, clinker_code, removal(section.yaml, key))


def inert_key(section: Section, key: str, message: str) -> Problem:
    """A key that Clinker accepts and does not act on, with the fix that removes it."""
    return Diagnostic(INERT_SETTING, section.key_at(key), message, fixes=removal(section.yaml, key))


def repeats(items: Iterable[tuple[Identity, Text]]) -> Iterator[tuple[Text, tuple[Related[Place]]]]:
    """Each text whose identity an earlier text has too, with a note that points at the earlier one."""
    seen: dict[Identity, Text] = {}
    for key, text in items:
        if text.known and (first := seen.setdefault(key, text)) is not text:
            yield text, (Related[Place](first.place, "first given here"),)


def repeated(
    code: Code, texts: Iterable[Text], where: str, clinker_code: str | None = None
) -> Iterator[Problem]:
    for text, first in repeats((text, text) for text in texts):
        yield Diagnostic(
            code, text.place, f"`{text}` is in {where} twice; keep one", clinker_code, related=first
        )


def zeros(section: Section, *keys: str) -> Iterator[Problem]:
    for key in keys:
        if getattr(section, key) == 0 and sound(section, key):
            yield Diagnostic(OUT_OF_RANGE, section.at(key), f"`{key}` must be at least 1")


def in_schema(node: Node[Any], problem: Problem) -> Problem:
    """A problem of a node's schema, moved to the `schema` key if it lies in a schema file."""
    if file := node.schema_file:
        at = node.model.config.at("schema")
        return relayed(problem.moved(file.span), file.source, at).replace(origin=None)
    return problem

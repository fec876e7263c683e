"""The `$` variables that a file's CXL can see."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import Section, Text
from clinker_engine.config.model.composition import (
    Composition,
    CompositionParameter,
    CompositionSignature,
    SharedVariable,
)
from clinker_engine.config.model.pipeline import Pipeline, VariableConfig
from clinker_engine.config.model.transform import Declaration
from clinker_engine.cxl.scope import WRITABLE_NAMESPACES
from clinker_engine.values.types import BY_NAME, DATE_TIME, STRING, UNKNOWN, Type


class DeclaredVariables(NamedTuple):
    """The type of each variable, by a key such as `vars.limit`."""

    types: Mapping[str, Type]
    # False if a broken declaration may hide some.
    complete: bool
    # In a composition's body: the caller's variables that `scoped_vars` does not list.
    hidden: frozenset[str] = frozenset()

    @property
    def known(self) -> Mapping[str, Type] | None:
        return self.types if self.complete else None


class Declared(NamedTuple):
    key: str
    name: Text
    section: VariableConfig | Declaration | CompositionParameter | SharedVariable

    @property
    def type(self) -> Type:
        if "type" in self.section.broken:
            return UNKNOWN
        name = self.section.type
        return {"datetime": DATE_TIME, "path": STRING}.get(name) or BY_NAME[name]


def pipeline_variables(
    pipeline: Pipeline, nodes: Sequence[models.NodeConfig] | None = None
) -> DeclaredVariables:
    """`nodes` are those of the pipeline that `may_declare`, for a caller that has them at hand."""
    header = pipeline.pipeline
    nodes = list(filter(may_declare, pipeline.nodes)) if nodes is None else nodes
    transforms = [node.config for node in nodes if type(node) is models.TransformNode]
    declared = [*constants(pipeline), *(one for config in transforms for one in declares(config.declares))]
    complete = (
        _is_intact(header, "vars")
        and not any("declares" in config.broken for config in transforms)
        and not any(type(node) is models.UnknownNode for node in nodes)
    )
    return DeclaredVariables({one.key: one.type for one in declared}, complete)


def may_declare(node: models.NodeConfig) -> bool:
    """Whether a node declares variables, or is so broken that it might."""
    if type(node) is models.TransformNode:
        return bool(node.config.declares) or "declares" in node.config.broken
    return type(node) is models.UnknownNode


def body_variables(composition: Composition, outer: Iterable[str]) -> DeclaredVariables:
    """The variables of a composition: its parameters and `scoped_vars`, but not its own `declares`."""
    signature = composition.signature
    parameters = (Declared(f"config.{name}", name, one) for name, one in signature.config_schema.items())
    types = {one.key: one.type for one in (*parameters, *shared(signature))}
    hidden = (key for key in outer if key.startswith(WRITABLE_NAMESPACES) and key not in types)
    complete = composition.has("_compose") and _is_intact(signature, "config_schema", "scoped_vars")
    return DeclaredVariables(types, complete, frozenset(hidden))


def constants(pipeline: Pipeline) -> Iterator[Declared]:
    return (Declared(f"vars.{name}", name, one) for name, one in pipeline.pipeline.vars.items())


def declares(entries: Iterable[Declaration]) -> Iterator[Declared]:
    return (
        Declared(f"{one.scope}.{one.name}", one.name, one) for one in entries if "scope" not in one.broken
    )


def shared(signature: CompositionSignature) -> Iterator[Declared]:
    for scope in WRITABLE_NAMESPACES:
        for name, one in getattr(signature.scoped_vars, scope).items():
            yield Declared(f"{scope}.{name}", name, one)


def _is_intact(section: Section, *keys: str) -> bool:
    return section.yaml.complete and section.broken.isdisjoint(keys)

"""The parameters, variables and resources that layers set: which value wins, and what is wrong with any."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from clinker_engine.analysis.channels.tenant import Setting
from clinker_engine.analysis.checks.composition_calls import value_problem
from clinker_engine.analysis.checks.options.header import misfit_default
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.variables import Declared, constants, declares
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.document import Document
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Section, Text
from clinker_engine.config.model.composition import CompositionParameter
from clinker_engine.config.model.layers import Layer, ParameterValue, VariableValue
from clinker_engine.config.model.nodes import CompositionNode, SourceNode, TransformNode
from clinker_engine.config.tree import Place, Scalar, YamlNode, YamlSeq
from clinker_engine.cxl.scope import BUILTIN_VARIABLES
from clinker_engine.diagnostics.codes import channels as codes
from clinker_engine.diagnostics.codes.compositions import PARAMETER_VALUE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.lazy import cached_property

LayeredValues = Mapping[str, tuple[Setting, ...]]


def settings_of(layers: Sequence[Document]) -> tuple[LayeredValues, list[Problem]]:
    """Each value by its key, as `Tenant.settings` has them, and the attempts to change a fixed one."""
    settings: dict[str, tuple[Setting, ...]] = {}
    problems = []
    for layer in layers:
        for key, name, given in _given(layer.model) if isinstance(layer.model, Layer) else ():
            value = given.default if isinstance(given, VariableValue) else given.yaml.get("value")
            lower = settings.get(key, ())
            if value is None or given.broken:
                continue
            if not (lower and lower[-1].fixed):
                settings[key] = (*lower, Setting(value, layer, name.place, getattr(given, "fixed", False)))
            elif not key.startswith("resources."):
                # A fixed resource wins in silence.
                message = f"`{lower[-1].layer.source.name}` has fixed `{name}`, so no higher layer may set it"
                related = (Related[Place](lower[-1].at, "fixed here"),)
                at = name.place.to(given.yaml.place) if given.yaml.flow else name.place
                problems.append(Diagnostic(codes.INVALID_OVERRIDE, at, message, "E103", related=related))
    return settings, problems


def _given(layer: Layer) -> Iterator[tuple[str, Text, Section]]:
    yield from ((f"config.{key}", key, given) for key, given in layer.config.items())
    yield from ((f"resources.{key}", key, given) for key, given in layer.resources.items())
    for scope, source, name, variable in _variables(layer):
        yield ".".join(filter(None, (scope, source, name))), name, variable


def _variables(layer: Layer) -> Iterator[tuple[str, Text | None, Text, VariableValue]]:
    given = layer.vars
    for scope, values in (("vars", given.static), ("pipeline", given.pipeline), ("record", given.record)):
        yield from ((scope, None, name, value) for name, value in values.items())
    for source, values in given.source.items():
        yield from (("source", source, name, value) for name, value in values.items())


class Declarations:
    """What layers may set in a pipeline to which their ops have been applied."""

    def __init__(self, base: Graph, applied: Graph) -> None:
        self._base, self._applied = base, applied
        self._variables, self._added = declared_variables(base), declared_variables(applied)
        self._parameters: dict[str, tuple[CompositionParameter, YamlNode | None]] = {}
        self._counted: dict[Graph, Counter[str]] = {}
        self._all_known = True
        self._counts = self._count(applied)

    def _count(self, graph: Graph) -> Counter[str]:
        """How many calls, at any depth, each `CALL.PARAMETER` stands for."""
        if graph not in self._counted:
            counts = self._counted[graph] = Counter[str]()
            for call in graph.of(CompositionNode):
                signature = call.body and call.body.signature
                self._all_known &= bool(signature and not signature.broken and not call.model.broken)
                for name, parameter in signature.config_schema.items() if signature else ():
                    key = f"{call.name}.{name}"
                    self._parameters[key] = parameter, call.model.config.get(name, parameter.default)
                    counts[key] += 1
                counts.update(self._count(call.body) if call.body else ())
        return self._counted[graph]

    @cached_property
    def _sources(self) -> list[str]:
        return [node.name for node in self._base.of(SourceNode)]

    def faults(self, layer: Layer, *, faithful: bool) -> Iterator[Problem]:
        """Clinker checks a value though a higher layer replaces it. Not `faithful`: calls may be missing."""
        for key, given in layer.config.items():
            if key in self._parameters:
                yield from self._parameter_faults(key, given)
            elif faithful and self._all_known:
                message = f"no call of a composition has the parameter `{key}`"
                if "." not in key:
                    message += ", which is written as `CALL.PARAMETER`"
                yield did_you_mean(codes.INVALID_OVERRIDE, key, message, self._parameters, "E113")
        for source in layer.vars.source:
            if source not in self._sources:
                message = f"the pipeline has no source `{source}`"
                yield did_you_mean(codes.INVALID_OVERRIDE, source, message, self._sources, "E118")
        for scope, _, name, variable in _variables(layer):
            yield from self._variable_faults(scope, name, variable)

    def _parameter_faults(self, key: Text, given: ParameterValue) -> Iterator[Problem]:
        parameter, own = self._parameters[key]

        def refusal(message: str, clinker_code: str, at: Place = key.place) -> Problem:
            return Diagnostic(codes.INVALID_OVERRIDE, at, message, clinker_code)

        if not re.fullmatch(r"\w+\.\w+", key, re.ASCII):
            yield refusal("a layer can name only calls and parameters of letters, digits and `_`", "E113")
        elif own is None:
            yield refusal(f"`{key}` can be set only once its call or its `default` gives it a value", "E113")
        elif self._counts[key] > 1:
            yield refusal(f"`{key}` is ambiguous: several calls have that name; rename one", "E118")
        elif given.broken:
            return
        elif (wanted := _kind(own)) != (kind := _kind(given.value)) and wanted and kind:
            yield refusal(f"`{key}` takes {wanted}, but this is {kind}", "E103", given.at("value"))
        elif fault := value_problem(given.value, parameter):
            yield Diagnostic(PARAMETER_VALUE, given.at("value"), f"`{key}` {fault}")

    def _variable_faults(self, scope: str, name: Text, given: VariableValue) -> Iterator[Problem]:
        key = f"{scope}.{name}"
        declared = self._variables.get(key)
        if key in BUILTIN_VARIABLES:
            message = f"`${key}` is Clinker's own, and cannot be set"
            yield Diagnostic(codes.INVALID_OVERRIDE, name.place, message, "E117")
        elif declared and declared.section.type != given.type and not given.broken | declared.section.broken:
            wanted, written = declared.section.type, given.yaml.get("type")
            yield Diagnostic(
                codes.INVALID_OVERRIDE,
                given.at("type"),
                f"the pipeline declares `${key}` as `{wanted}`, and a layer cannot change that",
                "E116",
                retyped(written, wanted) if isinstance(written, Scalar) else (),
                (Related[Place](declared.name.place, "declared here"),),
            )
        else:
            misfits = misfit_default(given)
            yield from (one.replace(code=codes.INVALID_OVERRIDE, clinker_code="E116") for one in misfits)

    def undeclared(self, layer: Layer) -> Iterator[tuple[str, Problem]]:
        """The variables that a layer sets and this pipeline lacks, each by its key."""
        for scope, _, name, _ in _variables(layer):
            key = f"{scope}.{name}"
            if not (key in self._variables or key in self._added or key in BUILTIN_VARIABLES):
                known = [one.name for one in self._variables.values() if one.key.startswith(f"{scope}.")]
                message = f"the pipeline declares no `${key}`, so this value is never read"
                yield key, did_you_mean(codes.IGNORED_OVERRIDE, name, message, known)


@lru_cache(maxsize=8)
def declared_variables(graph: Graph) -> dict[str, Declared]:
    written = (one for node in graph.of(TransformNode) for one in declares(node.model.config.declares))
    return {one.key: one for one in (*(constants(graph.pipeline) if graph.pipeline else ()), *written)}


def _kind(value: YamlNode) -> str | None:
    """All that Clinker compares of two values. None for a null, which passes for anything."""
    if not isinstance(value, Scalar):
        return "a list" if isinstance(value, YamlSeq) else "a mapping"
    kinds = {str: "a string", bool: "a boolean", int: "a number", float: "a number"}
    return kinds.get(type(value.value)) if value.known else None

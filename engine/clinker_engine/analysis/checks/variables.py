"""Whether a variable's value can reach those who read it."""

from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.variables import Declared, constants, declares
from clinker_engine.config.model.nodes import CompositionNode, TransformNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl import syntax
from clinker_engine.cxl.lints.reads import tests_for_null
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.codes import variables as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related

_Owners = dict[str, tuple[Node[TransformNode], Declared]]


def check_variables(graph: PipelineGraph) -> Iterator[Problem]:
    owners: _Owners = {}
    for node in graph.where(_declares):
        for variable in declares(node.model.config.declares):
            owner, first = owners.setdefault(variable.key, (node, variable))
            if owner is not node and variable.name.known:
                message = (
                    f"`{owner.name}` declares `${variable.key}` already; a variable has one owner, "
                    "so rename this"
                )
                related = (Related[Place](first.name.place, "first declared here"),)
                yield Diagnostic(codes.DUPLICATE_VARIABLE, variable.name.place, message, related=related)
    if owners and graph.where(_reads_variables):
        yield from _reach(graph, owners)
    declared = [
        *(constants(graph.pipeline) if graph.pipeline else ()),
        *(one for _, one in owners.values()),
    ]
    yield from _unset(
        graph,
        [one for one in declared if "default" not in one.section.yaml.entries and not one.section.broken],
    )


def check_init_phase(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.where(_is_init):
        late = [(reader, edge) for reader, edge in graph.readers[node.name] if not _is_init(reader)]
        if late:
            message = f"`{late[0][0].name}` reads this node, but only other `phase: init` transforms may"
            related = tuple(Related[Place](edge.reference.place, "read here") for _, edge in late)
            yield Diagnostic(
                codes.INIT_FEEDS_RUNTIME, node.model.config.at("phase"), message, "E164", related=related
            )


def _declares(node: Node[Any]) -> bool:
    return node.kind == "transform" and bool(node.model.config.declares)


def _is_init(node: Node[Any]) -> bool:
    return node.kind == "transform" and node.model.config.phase == "init"


def _reads_variables(node: Node[Any]) -> bool:
    return bool(node.program and node.program.checked.variables_read)


def _reach(graph: Graph, owners: _Owners) -> Iterator[Problem]:
    """Reads of a variable that its writer cannot have set yet. Clinker looks only at those in a `cxl`."""
    bits = {owner: 1 << index for index, (owner, _) in enumerate(owners.values())}
    above: dict[str | None, int] = {None: -1}  # the owners upstream of each node; a broken input may be any
    for node in graph.nodes:
        seen = bits.get(node, 0)
        for edge in node.inputs:
            seen |= above[edge.node]
        above[node.name] = seen
        program = node.program
        for read in program.checked.variables_read if program and program.trusted else ():
            if read.key not in owners or len(read.path) > 1 or program is None:
                continue
            owner, variable = owners[read.key]
            if _is_init(node) and not _is_init(owner):
                fault, clinker_code = f"is written by `{owner.name}`, which runs after the init phase", "E175"
            elif _is_init(node) == _is_init(owner) and not seen & bits[owner]:
                fault, clinker_code = (
                    f"is written by `{owner.name}`, which is not upstream; read from that node",
                    "E171",
                )
            elif read.namespace == "source" and (merge := graph.stream_from(node).mixed_by):
                fault = (
                    f"cannot be read once `{merge.name}` has mixed sources; `emit` it as a column before that"
                )
                clinker_code = "E172"
            else:
                continue
            related = (Related[Place](variable.name.place, "declared here"),)
            message = f"`${read.key}` {fault}"
            yield Diagnostic(
                codes.VARIABLE_OUT_OF_REACH, program.at(read.span), message, clinker_code, related=related
            )


def _unset(graph: Graph, empty: list[Declared]) -> Iterator[Problem]:
    if not empty:
        return
    bodies = [node for call in graph.of(CompositionNode) if call.body for node in call.body.nodes]
    checked = [
        found.checked for node in (*graph.where(_may_name_variables), *bodies) for found in node.expressions
    ]
    written = {write.target.key for one in checked for write in one.variables_written}
    read = {variable.key for one in checked for variable in _unguarded(one)}
    for variable in empty:
        if graph.tenant and graph.tenant.sets_variable(variable.key):
            continue
        if variable.key in read - written and all(one.complete for one in checked):
            unwritten = "" if variable.key.startswith("vars.") else " and nothing writes it"
            message = f"`${variable.key}` has no `default`{unwritten}, so it reads as null; give it one"
            yield Diagnostic(codes.UNSET_VARIABLE, variable.name.place, message)


def _may_name_variables(node: Node[Any]) -> bool:
    return any("$" in one.text or not one.checked.complete for one in node.expressions)


def _unguarded(checked: Checked) -> set[syntax.Variable]:
    """The variables that some CXL reads without a fallback, and without ever testing them for null."""
    uses = [(read, checked.parents[read]) for read in checked.variables_read]
    tested = {read.key for read, use in uses if tests_for_null(use)}
    return {read for read, use in uses if read.key not in tested and not _falls_back(read, use)}


def _falls_back(read: syntax.Variable, use: syntax.SyntaxNode) -> bool:
    if isinstance(use, syntax.MethodCall):
        return use.method.text == "catch" and use.receiver is read
    return isinstance(use, syntax.Binary) and use.operator.text == "??" and use.left is read

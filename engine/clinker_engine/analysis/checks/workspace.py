"""A pipeline against its workspace: `clinker.toml`, and what Clinker finds only with `--base-dir`."""

import os
from collections.abc import Iterator
from pathlib import Path

from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.modules import imports_of
from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.base import NameKind, Text
from clinker_engine.config.model.nodes import CompositionNode
from clinker_engine.config.tree import NO_CHUNK, Place
from clinker_engine.diagnostics.codes.data import UNSAFE_PATH
from clinker_engine.diagnostics.codes.workspace import INVALID_CATALOG, NEEDS_BASE_DIR
from clinker_engine.diagnostics.diagnostic import Diagnostic, relayed
from clinker_engine.text.source import Span
from clinker_engine.workspace.spelling import relative_name

_TOP = Place(NO_CHUNK, 0, 0)


def workspace_problems(graph: Graph) -> Iterator[Problem]:
    """The mistakes in the `clinker.toml` of a file, other than those that reading it shows."""
    from clinker_engine.analysis.project.catalog import catalog_problems, root_problem
    from clinker_engine.analysis.project.operation import observability_problems, storage_problems

    model, root, invocation = graph.catalog.model, graph.catalog.root, graph.invocation
    if not (model and root):
        return
    yield from catalog_problems(model.catalog, root, graph.workspace)
    yield from storage_problems(model.storage, graph)
    yield from observability_problems(model.observability) if model.observability else ()
    # Clinker looks at these two only when it needs them.
    is_own, pipeline = graph.kind == "workspace", graph.pipeline
    rules, groups = model.catalog.rules_root, model.group.root
    is_overridden = invocation.rules_path or (pipeline and pipeline.pipeline.rules_path is not None)
    if (
        rules
        and (problem := root_problem(rules, root))
        and (is_own or (_imports(graph) and not is_overridden))
    ):
        yield problem.replace(clinker_code=None)
    if (
        groups
        and (is_own or invocation.channel or invocation.groups)
        and (problem := root_problem(groups, root))
    ):
        yield problem.replace(clinker_code="E123")


def check_workspace(graph: PipelineGraph) -> Iterator[Problem]:
    file, invocation, path = graph.catalog.document, graph.invocation, graph.source.path
    is_read = invocation.base_dir or invocation.channel or invocation.groups
    if file and path and (is_read or graph.catalog.root == path.parent):
        for problem in (*file.diagnostics, *workspace_problems(graph)):
            if problem.code.rejected or problem.fails_run:
                found = relayed(problem.moved(file.span), file.source, _TOP)
                yield found.replace(fails_run=problem.fails_run)


def check_rules_root(graph: PipelineGraph) -> Iterator[Problem]:
    flag, folder, workspace = graph.invocation.rules_path, graph.rules_folder, graph.workspace
    if flag and ".." in flag.split("/") and (places := _imports(graph)):
        yield Diagnostic(UNSAFE_PATH, places[0], "Clinker refuses a `--rules-path` with `..`")
    elif folder and graph.catalog.rules and workspace.holds(folder) and not workspace.is_folder(folder):
        # A module that is not found has been reported.
        is_sound = not any(found.code.rejected for node in graph.nodes for found in node.diagnostics)
        if is_sound and (places := _imports(graph)):
            message = (
                f"Clinker needs the folder of modules, `{folder.name}`, even for one that the catalog lists"
            )
            yield Diagnostic(INVALID_CATALOG, places[0], message)


def check_base_dir(graph: PipelineGraph) -> Iterator[Problem]:
    if graph.invocation.fixes_workspace or not (graph.source.path and graph.catalog.root):
        return
    folder, root = graph.source.path.parent, graph.catalog.root
    needs = list(_needs_above(graph, folder))
    if needs:
        base = os.path.commonpath([root, *(path for _, _, path in needs)])
        at, what, _ = needs[0]
        message = (
            f"Clinker finds this {what} only with a `--base-dir` that names the workspace, "
            f"which from this pipeline's folder is `{relative_name(Path(base), folder)}`"
        )
        yield Diagnostic(NEEDS_BASE_DIR, at, message)


def _needs_above(graph: Graph, folder: Path) -> Iterator[tuple[Place, str, Path]]:
    """What the pipeline takes from above its folder: where it says so, what that is, and its folder."""
    root = graph.catalog.root or folder
    for call in graph.of(CompositionNode):
        for body in _bodies(call.body):
            if body.source.path and not body.source.path.is_relative_to(folder):
                yield call.model.use.place, "composition", body.source.path.parent
        if root != folder:
            listed = (name for name in call.model.resources.values() if name in graph.catalog.resources)
            yield from ((name.place, "resource", root) for name in listed)
    if root != folder:
        yield from ((place, "module", root) for place in _imports(graph))


def _bodies(body: Graph | None) -> list[Graph]:
    """A composition's body, and those that it calls."""
    found = [body] if body else []
    for one in found:
        found += {call.body: None for call in one.of(CompositionNode) if call.body and call.body not in found}
    return found


def _imports(graph: Graph) -> list[Place]:
    """Where the pipeline asks for modules: each node's first `use`, or the call of a body that has one."""
    places = []
    for node in graph.nodes:
        if any(imports_of(inner.model) for body in _bodies(node.body) for inner in body.nodes):
            places.append(node.model.use.place)
        elif any("use" in found.text for found in node.expressions) and (names := imports_of(node.model)):
            texts = (text for text in node.model.texts() if text.role is NameKind.CXL and names[0] in text)
            places.append(_place_in(next(texts, node.model.name), names[0]))
    return places


def _place_in(text: Text, word: str) -> Place:
    start = text.find(word)
    return text.scalar.locate(Span(start, start + len(word))) if start >= 0 else text.place

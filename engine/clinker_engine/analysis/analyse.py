"""From the text of a file to its `Analysis`."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from clinker_engine.analysis.binding.calls import bind_call, bind_ports
from clinker_engine.analysis.binding.context import BindContext, Dependencies
from clinker_engine.analysis.binding.incremental import bind_nodes, declared_schema
from clinker_engine.analysis.binding.kinds import BINDERS
from clinker_engine.analysis.checks.registry import file_checks, node_checks
from clinker_engine.analysis.columns import Columns
from clinker_engine.analysis.compositions import MOST_DEPTH, read_composition
from clinker_engine.analysis.concealment import conceal
from clinker_engine.analysis.graph import Analysis, Caller, Graph
from clinker_engine.analysis.ignores import ignorer, unknown_codes
from clinker_engine.analysis.memo import ListMemo
from clinker_engine.analysis.modules import load_all, rules_folder
from clinker_engine.analysis.node import Input, Node, Problem
from clinker_engine.analysis.node_table import NO_NODES, NodeTable
from clinker_engine.analysis.project_config import Catalog, catalog_for
from clinker_engine.analysis.schemas import read_schema
from clinker_engine.analysis.shared_text import found_in, naming_uses
from clinker_engine.analysis.variables import (
    DeclaredVariables,
    body_variables,
    may_declare,
    pipeline_variables,
)
from clinker_engine.config.document import Document, read_document
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.composition import Composition
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.cxl.modules import Modules
from clinker_engine.diagnostics.codes.compositions import UNUSABLE_COMPOSITION
from clinker_engine.diagnostics.diagnostic import Diagnostic, relayed
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText, Span
from clinker_engine.workspace.file_kinds import LAYER_KINDS, kind_of
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.settings import settings_for

if TYPE_CHECKING:
    from clinker_engine.analysis.channels.apply import Tenants
    from clinker_engine.analysis.channels.tenant import Tenant

# The work on the channels of each workspace, for files that are analysed together while none changes.
Shared = dict[object, "Tenants"]


def analyse(
    source: SourceText,
    workspace: Workspace,
    shared: Shared | None = None,
    *,
    quick: bool = False,
    once: bool = False,
) -> Analysis:
    """Analyses a file of any kind: a pipeline with the layers that the invocation asks for. Never raises.

    With `quick`, a group is checked only for its first tenants, as there may be thousands.
    `once` says that no analysis of an edited text will follow, so none need be prepared for.
    """
    file = read_file(source, workspace, once=once)
    asked = file.invocation
    if not (file.kind in LAYER_KINDS or (file.kind == "pipeline" and (asked.channel or asked.groups))):
        return analyse_alone(file)
    # Most checks meet no tenant.
    from clinker_engine.analysis.channels import reports, tenant

    tenants = reports.tenants_for(file, shared)
    if file.kind in LAYER_KINDS:
        return reports.analyse_layer(file, tenants, quick=quick)
    choice = tenant.LayerChoice(asked.channel, asked.groups, asked.auto_groups)
    return tenants.apply(analyse_alone(file), choice).analysis


def read_file(
    source: SourceText, workspace: Workspace, catalog: Catalog | None = None, *, once: bool = False
) -> Graph:
    """A file with its settings and its catalog, but no nodes yet."""
    path, kind = source.path, kind_of(source)
    settings = settings_for(path, workspace)
    invocation = settings.invocation(workspace.invocation)
    catalog = catalog or catalog_for(source, kind, workspace, invocation)
    document = None if kind == "module" else read_document(source, workspace.environment, kind, once=once)
    folder = rules_folder(path, document, catalog, workspace, invocation.rules_path)
    return Graph(source, document, settings, workspace, catalog=catalog, rules_folder=folder)


def analyse_alone(file: Graph) -> Analysis:
    """Analyses a file without any layer."""
    if file.document:
        analysis, cache = _Pass(file).run(file.document)
        _last_cache(file.source.path)[0] = cache
        return analysis
    module = Modules(file.workspace, file.rules_folder, file.catalog.rules).check_file(file.source)
    return conclude(file, (*file.settings.diagnostics, *module.diagnostics), module=module)


def analyse_changed(
    base: Graph, document: Document, bodies: Mapping[str, Document], tenant: "Tenant"
) -> Analysis:
    """Analyses a pipeline that layers have changed. `bodies` stand in for the files of some of its calls.

    It reuses the nodes of the pipeline's last analysis, and leaves them for the next.
    """
    file = Graph(**{name: getattr(base, name) for name in Graph.__match_args__})
    return _Pass(file.replace(tenant=tenant), bodies).run(document)[0]


_Results = dict[models.NodeConfig, tuple[Dependencies, Node[Any]]]


class _Bound(Record):
    """The nodes of one file, for the next analysis to reuse. An unchanged node is the same object in both."""

    listed: ListMemo[models.NodeConfig] = ListMemo()
    variables: DeclaredVariables | None = None
    table: NodeTable = NO_NODES
    # What each node was bound from, and the result before the problems of its schema file were added.
    results: _Results = {}  # noqa: RUF012


# For the file itself under None, and for each composition that it calls under its path and its arguments.
_Cache = dict[object, _Bound]
_NOTHING_BOUND = _Bound()


@lru_cache(maxsize=128)
def _last_cache(path: Path | None) -> list[_Cache]:
    return [{}]


class _Pass:
    """One analysis of a file, and of the compositions that it calls."""

    def __init__(self, file: Graph, patched: Mapping[str, Document] = MappingProxyType({})) -> None:
        self._file, self._patched = file, patched
        self._modules = Modules(file.workspace, file.rules_folder, file.catalog.rules)
        self._earlier = _last_cache(file.source.path)[0]
        self._cache: _Cache = {}
        self._calls = [file.source.path]
        # Each body is analysed once. Otherwise compositions that call the next twice take exponential time.
        self._bodies: dict[object, Analysis] = {}

    def run(self, document: Document) -> tuple[Analysis, _Cache]:
        return self._analyse(document, {}, None, None), self._cache

    def _analyse(
        self, document: Document, given: Mapping[str, Columns], caller: Caller | None, key: object
    ) -> Analysis:
        self._cache[key] = bound = self._bind(document, given, caller, self._earlier.get(key, _NOTHING_BOUND))
        graph = self._file.replace(
            source=document.source, document=document, table=bound.table, caller=caller
        )
        problems = [
            *document.diagnostics,
            *(found_in(node, problem) for node in graph.where(_problems) for problem in node.diagnostics),
            *(problem for check in file_checks(graph) for problem in check(graph)),
        ]
        found = [document.located(problem) for problem in naming_uses(problems, graph)]
        return conclude(graph, found if caller else (*graph.settings.diagnostics, *found))

    def _bind(
        self, document: Document, given: Mapping[str, Columns], caller: Caller | None, last: _Bound
    ) -> _Bound:
        listed = ListMemo(document.nodes, last.listed)
        ports: list[Node[Any]] = []
        if isinstance(document.model, Pipeline):
            variables = pipeline_variables(document.model, listed.where(may_declare))
        elif isinstance(document.model, Composition):
            variables = body_variables(document.model, (caller and caller.variables) or ())
            ports += bind_ports(document.model.signature, given)
        else:
            return _NOTHING_BOUND

        certain = self._file.kind == "pipeline" and self._file.rules_folder is not None
        results = dict(last.results)

        def bind(model: models.NodeConfig, inputs: tuple[Input, ...], imports: tuple[str, ...]) -> Node[Any]:
            modules = load_all(imports, self._modules, certain=certain) if imports else {}
            if isinstance(model, models.CompositionNode):
                names = {*(one.name for one in listed.items), *(caller.nodes if caller else ())}
                context = BindContext(model, Dependencies(inputs, variables, modules))
                return self._call(context, document, Caller(names, variables.known))
            file, problems = read_schema(declared_schema(model), document, self._file)
            node = _node(model, Dependencies(inputs, variables, modules, file), results)
            return _with_problems(node, problems)

        is_same = variables == last.variables and len(listed.items) == len(last.listed.items)
        table = bind_nodes(ports, listed, bind, last.table, same_surroundings=is_same)
        # Now and then, those of nodes that are gone are dropped.
        if len(results) > 2 * len(listed.items):
            results = {model: results[model] for model in listed.items if model in results}
        return _Bound(listed, variables, table, results)

    def _call(
        self, context: BindContext[models.CompositionNode], document: Document, caller: Caller
    ) -> Node[Any]:
        use = context.model.use
        file, problems = read_composition(use, document, self._file)
        if file and (file.source.path in self._calls or len(self._calls) > MOST_DEPTH):
            message = (
                f"`{use}` would call itself without end; move what both need into a third composition"
                if file.source.path in self._calls
                else f"compositions nest at most {MOST_DEPTH} deep"
            )
            file, problems = None, [Diagnostic(UNUSABLE_COMPOSITION, use.place, message)]
        if file and len(self._calls) == 1:
            file = self._patched.get(context.name, file)
        given = {str(edge.alias): edge.columns for edge in context.dependencies.inputs}
        body = self._body(file, given, caller) if file else None
        if body:
            serious = (d for d in body.diagnostics if d.code.severity.serious)
            problems += (relayed(fault, body.source, use.place) for fault in serious)
        return _with_problems(_checked(bind_call(context, body)), problems)

    def _body(self, file: Document, given: Mapping[str, Columns], caller: Caller) -> Analysis:
        system_columns = tuple((port, *columns.system_columns) for port, columns in given.items())
        variables = None if caller.variables is None else tuple(caller.variables.items())
        key = file if file.layers else file.source.path, system_columns, variables
        if key not in self._bodies:
            self._calls.append(file.source.path)
            self._bodies[key] = self._analyse(file, given, caller, (file.source.path, *key[1:]))
            self._calls.pop()
        return self._bodies[key]


def _node(model: models.NodeConfig, dependencies: Dependencies, results: _Results) -> Node[Any]:
    """The node in `results` if it was bound from the same, or else a new one, which takes its place there."""
    then, node = results.get(model, (None, None))
    if node is None or then != dependencies:
        only_inputs_differ = then is not None and then[1:] == dependencies[1:]
        context = BindContext(model, dependencies, node if only_inputs_differ else None)
        node = _checked(BINDERS[model.kind](context))
        results[model] = dependencies, node
    return node


def _problems(node: Node[Any]) -> tuple[Problem, ...]:
    return node.diagnostics


def _checked(node: Node[Any]) -> Node[Any]:
    return _with_problems(node, [found for check in node_checks(node) for found in check(node)])


def _with_problems(node: Node[Any], problems: list[Problem]) -> Node[Any]:
    return node.replace(diagnostics=(*node.diagnostics, *problems)) if problems else node


def conclude(graph: Graph, found: Iterable[Diagnostic[Span]], **facts: Any) -> Analysis:
    """Sorts the diagnostics, and drops those that are repeated or ignored."""
    found = (*found, *unknown_codes(graph))
    if graph.kind == "pipeline" and "${" in graph.source.text:
        found = (conceal(one, graph.source, graph.workspace.environment) for one in found)
    # An alias, or a file that is used twice, can report one problem more than once.
    distinct = {(one.at, one.code.name, one.message, _origin(one)): one for one in found}
    ordered = [distinct[key] for key in sorted(distinct)]
    silenced_inside = (
        relayed(blocking_error, node.body.source, graph.span(node.model.use.place))
        for node in graph.of(models.CompositionNode)
        if node.body
        for blocking_error in node.body.blocking_errors
        if blocking_error not in node.body.diagnostics
    )
    ignores = ignorer(graph)
    return Analysis(
        **vars(graph),
        diagnostics=tuple(one for one in ordered if not ignores(one.code, one.at)),
        blocking_errors=(*(one for one in ordered if one.code.stops_run), *silenced_inside),
        run_failures=tuple(one for one in ordered if one.fails_run),
        ignores=ignores,
        **facts,
    )


def _origin(diagnostic: Diagnostic[Span]) -> Span:
    return diagnostic.origin.diagnostic.at if diagnostic.origin else diagnostic.at

"""Compiles a pipeline for a tenant, and works out which layer is to blame for each new problem."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from clinker_engine.analysis.analyse import analyse_changed
from clinker_engine.analysis.channels import quirks
from clinker_engine.analysis.channels.layers import Layers
from clinker_engine.analysis.channels.ops import EditedNodes, OpApplier
from clinker_engine.analysis.channels.selection import select, serves
from clinker_engine.analysis.channels.tenant import LayerChoice, Tenant
from clinker_engine.analysis.channels.values import Declarations, declared_variables, settings_of
from clinker_engine.analysis.graph import Analysis, Graph
from clinker_engine.analysis.ignores import ignorer
from clinker_engine.analysis.node import Problem
from clinker_engine.config.document import Document
from clinker_engine.config.model.layers import Layer, Manifest
from clinker_engine.config.tree import Place
from clinker_engine.diagnostics.diagnostic import Diagnostic, Elsewhere, FileDiagnostic, Related
from clinker_engine.lazy import cached_property
from clinker_engine.record import Record
from clinker_engine.text.source import Span

Found = Diagnostic[Span]


class Fault(NamedTuple):
    """A problem that the pipeline has only for a tenant."""

    # In the pipeline's file. Its `origin` is in the layer that is to blame, if one is.
    shown: Found
    # Whether the text that fails is the pipeline's, or a composition's.
    in_base: bool = False
    # Whether it comes of applying the layers, and so could come of a change to the pipeline.
    of_applying: bool = True


class TenantOutcome(Record):
    """One pipeline for one tenant."""

    tenant: Tenant
    faults: list[Fault]
    compiled: "_Compiled"

    @cached_property
    def analysis(self) -> Analysis:
        compiled, faults = self.compiled, [fault.shown for fault in self.faults]
        analysis = compiled.analysis
        shown = (one for one in faults if not is_ignored(one, analysis))
        return analysis.replace(
            tenant=self.tenant,
            diagnostics=tuple(sorted([*compiled.unchanged, *shown], key=lambda one: one.at)),
            blocking_errors=(*(one for one in faults if one.code.stops_run), *compiled.other_errors),
            run_failures=(*(one for one in faults if one.fails_run), *analysis.run_failures),
        )


def is_ignored(found: Found, graph: Graph) -> bool:
    """Whether the settings, or a comment in the file that is to blame, silence it."""
    source, span = (
        (found.origin.source, found.origin.diagnostic.at) if found.origin else (graph.source, found.at)
    )
    layers = graph.document.layers if graph.document else ()
    layer = next((one for one in layers if one.source is source), None)
    own = graph if source is graph.source else Graph(source, layer, graph.settings, graph.workspace)
    return ignorer(own)(found.code, span)


class Tenants:
    """Compiles the pipelines of one workspace. Tenants that differ only in values share the work."""

    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self._compiled: dict[object, _Compiled] = {}
        self._outcomes: dict[tuple[Analysis, LayerChoice], TenantOutcome] = {}

    def apply(self, base: Analysis, choice: LayerChoice) -> TenantOutcome:
        if (base, choice) not in self._outcomes:
            self._outcomes[base, choice] = self._apply(base, choice)
        return self._outcomes[base, choice]

    def _apply(self, base: Analysis, choice: LayerChoice) -> TenantOutcome:
        layers, problems = select(self.layers, base, choice)
        settings, refused = settings_of(layers)
        is_served = serves(self.layers, base, choice)
        tenant = Tenant(choice.channel, layers, settings, is_served=is_served, named_groups=choice.groups)
        key = base, _structure(tenant, base)
        compiled = self._compiled.get(key) or _Compiled(base, tenant)
        if not (compiled.faults and any(name.startswith("resources.") for name in settings)):
            # A binding's faults point at one tenant's own text.
            self._compiled[key] = compiled
        tenant = tenant.replace(changes=compiled.editor.changes, removed_sinks=compiled.editor.removed_sinks)

        values = list(refused)
        for layer in layers:
            model = cast(Layer, layer.model)
            values += compiled.declarations.faults(model, faithful=compiled.editor.faithful)
            undeclared = compiled.declarations.undeclared(model)
            values += (problem for name, problem in undeclared if not self._is_for_another(layer, name))
        # The pipeline's own mistakes are reported already.
        own = base.document.diagnostics if base.document else ()
        misfits = self.layers.misfits(base, layers[-1] if layers else None)
        faults = [
            Fault(self._located(problem, compiled), of_applying=problem in values or problem in misfits)
            for problem in (*problems, *values)
            if problem not in own
        ]
        # What Clinker refuses before it applies an op would be found again when it is applied.
        taken = {_blamed(fault.shown) for fault in faults if fault.shown.code.rejected}
        faults += (fault for fault in compiled.faults if _blamed(fault.shown) not in taken)
        return TenantOutcome(tenant, faults, compiled)

    def _located(self, problem: Problem, compiled: "_Compiled") -> Found:
        document = compiled.analysis.document
        assert document
        places = (problem.at, *(note.at for note in problem.related if isinstance(note.at, Place)))
        files = (self.layers.documents.get(place.chunk) for place in places if not document.owns(place))
        return document.replace(layers=(*filter(None, files), *document.layers)).located(problem)

    def _is_for_another(self, layer: Document, variable: str) -> bool:
        """Whether a variable that this pipeline lacks belongs to another that the layer serves."""
        model = layer.model
        others = model.channel.targets if isinstance(model, Manifest) else self.layers.catalog.pipelines
        bases = map(self.layers.base, others if layer.kind != "overlay" else ())
        return any(variable in declared_variables(base) for base in bases if base)


def _structure(tenant: Tenant, base: Analysis) -> object:
    """All of a tenant that its compiled pipeline depends on."""
    edits = (
        one
        for one in tenant.layers
        if getattr(one.model, "overrides", ()) or getattr(one.model, "sources", ())
    )
    resources = (
        (key, given.value, given.fixed)
        for layer in tenant.layers
        for key, given in cast(Layer, layer.model).resources.items()
    )
    unset = (key for key, one in declared_variables(base).items() if not one.section.has("default"))
    return tuple(edits), tuple(resources), tuple(filter(tenant.sets_variable, unset)), tenant.channel is None


class _Compiled:
    """A pipeline with the ops of some layers, and how its problems differ from those without them."""

    def __init__(self, base: Analysis, tenant: Tenant) -> None:
        assert base.document
        self._base, self._tenant = base, tenant
        self.editor = editor = OpApplier(base, base.document, tenant.layers)
        editor.apply(tenant.settings)
        self._problems_of: dict[int, set[object]] = {0: set(map(_identity, _all_found(base)))}
        self.analysis = analysis = self._analyse(editor.versions[-1])
        self.declarations = Declarations(base, analysis)
        document = editor.document(editor.versions[-1])
        own = (*editor.problems, *quirks.unloaded_modules(analysis, base))
        self.faults = [Fault(document.located(problem)) for problem in own]
        # What is no fault of the tenant: those to show, and those that stop a run.
        self.unchanged: list[Found] = []
        self.other_errors: list[Found] = []
        for found in _all_found(analysis):
            self._sort(found, document)

    def _analyse(self, version: EditedNodes) -> Analysis:
        return analyse_changed(self._base, self.editor.document(version), version.bodies, self._tenant)

    def _sort(self, found: Found, document: Document) -> None:
        is_new = _identity(found) not in self._problems_of[0]
        if found.origin and any(found.origin.source is layer.source for layer in self._tenant.layers):
            self.faults.append(Fault(found))
        elif is_new and found.code.severity.serious and self.editor.faithful:
            self.faults.append(Fault(self._blame(found, document), in_base=True))
        else:
            # After an op that failed, a new problem may only follow from that.
            if found in self.analysis.diagnostics and (self.editor.faithful or not is_new):
                self.unchanged.append(found.replace(fixes=()) if is_new else found)
            self.other_errors += [found] * found.code.stops_run

    def _blame(self, found: Found, document: Document) -> Found:
        """Replays the changes, to find the last before which the pipeline did not have this problem."""
        versions, index = self.editor.versions, len(self.editor.versions) - 1
        while index > 0 and _identity(found) in self._problems_after(index - 1):
            index -= 1
        at = versions[index].at
        layer = at and document.layer_of(at)
        if not (at and layer):
            return found.replace(fixes=())
        effect = found.origin or FileDiagnostic(self._base.source, found)
        there = Related[Span](Elsewhere(effect.source, effect.diagnostic.at), "the problem is here")
        message = f"after this change, in `{effect.source.name}`, {effect.diagnostic.message}"
        cause = Diagnostic(found.code, layer.span(at), message, found.clinker_code, related=(there,))
        because = Related[Span](Elsewhere(layer.source, cause.at), "after this change")
        return found.replace(fixes=(), related=(because,), origin=FileDiagnostic(layer.source, cause))

    def _problems_after(self, index: int) -> set[object]:
        if index not in self._problems_of:
            analysis = self._analyse(self.editor.versions[index])
            self._problems_of[index] = set(map(_identity, _all_found(analysis)))
        return self._problems_of[index]


def _all_found(analysis: Analysis) -> Iterable[Found]:
    return dict.fromkeys((*analysis.diagnostics, *analysis.blocking_errors))


def _identity(found: Found) -> object:
    """Equal for the same problem in two versions, though its advice differ."""
    return found.code, found.at, _blamed(found)


def _blamed(found: Found) -> object:
    return (found.origin.source.path, found.origin.diagnostic.at) if found.origin else found.at

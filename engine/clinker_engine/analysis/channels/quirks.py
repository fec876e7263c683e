"""The half-wired ops that `run/quirks.py` names, where they change what is analysed.

Clinker chooses files and loads modules before it applies any op.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from clinker_engine.analysis.channels.trees import with_entries
from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Problem
from clinker_engine.config.model.nodes import CompositionNode, SinkNode, SourceNode
from clinker_engine.config.model.source import MATCHERS
from clinker_engine.config.tree import plain
from clinker_engine.cxl.semantic_model import Checked, Module
from clinker_engine.cxl.syntax import Use
from clinker_engine.diagnostics.codes import channels as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic

_FILE_KEYS = {
    "source": (*MATCHERS, "exclude", "min_size", "max_size", "modified_after", "modified_before", "files"),
    "sink": ("path",),
}


def keep_files_of_base(new: SourceNode | SinkNode, old: SourceNode | SinkNode) -> tuple[Any, list[Problem]]:
    """A source or a sink in the place of another brings its format and schema, but not its files."""
    keys, config, problems = _FILE_KEYS[new.kind], new.config, []
    for key in keys:
        mine, theirs = config.yaml.get(key), old.config.yaml.get(key)
        if mine and key not in config.broken and (theirs is None or plain(mine) != plain(theirs)):
            fate, remedy = (
                ("reads", "bind a `resource` of a composition")
                if new.kind == "source"
                else ("writes", "write `{channel}` in the pipeline's `path`")
            )
            message = f"Clinker ignores this `{key}`, and {fate} what the pipeline names; {remedy} instead"
            problems.append(Diagnostic(codes.IGNORED_OVERRIDE, config.at(key), message))
    kept = config.replace(
        yaml=with_entries(config.yaml, {key: old.config.yaml.entries.get(key) for key in keys}),
        broken=config.broken | (old.config.broken & set(keys)),
        **{key: getattr(old.config, key) for key in keys},
    )
    return new.replace(config=kept), problems


def has_no_file(added: SourceNode | SinkNode) -> Problem:
    """A source or a sink that the pipeline lacks passes the dry run, and fails the run."""
    message = (
        f"Clinker opens files only for the pipeline's own {added.kind}s, so every run fails on this one; "
        "put it in the pipeline"
    )
    return Diagnostic(codes.ADDED_ENDPOINT, added.name.place, message, fails_run=True)


def unloaded_modules(applied: Graph, base: Graph) -> Iterator[Problem]:
    """A module that only an op's CXL imports is never loaded."""
    wanted = [
        (node, expression, use)
        for node in applied.nodes
        for expression in node.expressions
        for use in expression.checked.program.statements
        if isinstance(use, Use) and applied.document and applied.document.layer_of(expression.text.place)
    ]
    loaded = _modules_of(base) if wanted else {}
    for _, expression, use in wanted:
        module = expression.checked.references.get(use)
        if isinstance(module, Module) and module.source and use.module not in loaded:
            message = (
                f"Clinker loads only the modules that the pipeline imports; add `use {use.module}` there"
            )
            yield Diagnostic(codes.INVALID_OP, expression.at(use.span), message, "E203")


def _modules_of(graph: Graph) -> dict[str, Module]:
    graphs, programs = [graph], list[Checked]()
    for one in graphs:
        graphs += {call.body for call in one.of(CompositionNode) if call.body}.difference(graphs)
        programs += (expression.checked for node in one.nodes for expression in node.expressions)
    loaded: dict[str, Module] = {}
    for checked in programs:
        found: Iterable[object] = checked.references.values()
        for module in found:
            if isinstance(module, Module) and module.name not in loaded:
                loaded[module.name] = module
                programs.append(module.checked)
    return loaded

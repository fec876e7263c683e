"""The files that a pipeline writes, against those that it reads."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clinker_engine.analysis.checks.data.files import found_files, names_files
from clinker_engine.analysis.checks.options.dead_letters import queues_of
from clinker_engine.analysis.folders import other_starts, pipeline_folder, start_folder
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.sources import files_place
from clinker_engine.config.edits import make_fixes, set_key
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.config.tree import Place
from clinker_engine.config.yaml.styles import written
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.diagnostics.codes.workspace import OVERWRITTEN_FROM_ROOT
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.formats.file_matching import would_read
from clinker_engine.formats.paths import part_name, refusal, rendered, tokens_in
from clinker_engine.workspace.paths import absolute, folder_of, identity_of
from clinker_engine.workspace.spelling import folded


class WrittenPath(NamedTuple):
    written: Text
    # The file, or one of the files if there are several.
    path: Path
    # Whether that is its only file.
    is_exact: bool = True
    replaces: bool = True


def outputs_of(graph: Graph, folder: Path) -> Iterator[WrittenPath]:
    for sink in graph.of(SinkNode):
        config = sink.model.config
        if config.path.known and config.path and "\0" not in config.path:
            name = rendered(config.path, lambda token, _: {"n": "", "channel": graph.channel}.get(token, "1"))
            if config.split and not config.split.broken:
                name = part_name(name, config.split.naming, 1)
            is_exact = not (config.split or tokens_in(config.path))
            yield WrittenPath(config.path, absolute(name, folder), is_exact, config.if_exists == "overwrite")
    for queue in queues_of(graph.pipeline.error_handling) if graph.pipeline else ():
        if queue.path and queue.path.known and "\0" not in queue.path:
            yield WrittenPath(queue.path, absolute(queue.path, folder))


def named_inputs(graph: Graph) -> Iterator[Text]:
    """Every file that a source names by its path, not by a pattern."""
    for source in graph.of(SourceNode):
        config = source.model.config
        names = (config.path, *(config.paths or ()), config.schema)
        yield from (name for name in names if isinstance(name, Text) and name.known and "\0" not in name)


def check_outputs(graph: PipelineGraph) -> Iterator[Problem]:
    # A buffer that was never saved can still overwrite its own input.
    folder, workspace = pipeline_folder(graph) or Path("/"), graph.workspace
    start = start_folder(graph) or folder
    schemas = [node.model.config.schema for node in graph.of(SourceNode)]
    inputs = {
        identity_of(absolute(name, start if any(name is one for one in schemas) else folder)): name
        for name in named_inputs(graph)
    }
    searches = [node.model.config for node in graph.of(SourceNode) if names_files(node.model.config)]
    searches = [config for config in searches if config.glob is not None or config.regex is not None]
    for output in outputs_of(graph, start):
        name, path = output.written, output.path
        file = identity_of(path)
        if output.is_exact and output.replaces and file in inputs:
            message = (
                f"`{name}` is also read by this pipeline, and Clinker overwrites it; write to another file"
            )
            yield Diagnostic(
                codes.INPUT_OVERWRITTEN,
                name.place,
                message,
                related=(Related(inputs[file].place, "read here"),),
            )
        elif output.is_exact and output.replaces and file == identity_of(graph.source.path or Path("/")):
            message = f"`{name}` is this pipeline itself; write to another file"
            yield Diagnostic(codes.INPUT_OVERWRITTEN, name.place, message)
        elif reader := next((config for config in searches if would_read(config, folder, path)), None):
            yield _read_again(output, reader)
        elif graph.source.path and _lacks_folder(output, start, graph) and workspace.holds(path.parent):
            message = (
                f"there is no folder `{os.path.dirname(name)}` here, and Clinker fails rather than create it"
            )
            yield Diagnostic(codes.MISSING_FOLDER, name.place, message)


def check_outputs_from_root(graph: PipelineGraph) -> Iterator[Problem]:
    folder = pipeline_folder(graph)
    if folder is None or graph.invocation.run_from or not other_starts(graph):
        return
    inputs = {absolute(name, folder): name.place for name in named_inputs(graph)}
    for node in graph.of(SourceNode):
        inputs |= {file.path: files_place(node) for file in found_files(node, graph)}
    # A glob may match thousands of files, so only those of a like name are looked up on the disk.
    by_name = defaultdict[str, list[Path]](list)
    for path in inputs:
        by_name[folded(path.name)].append(path)

    def input_at(path: Path) -> Path | None:
        alike = by_name.get(folded(path.name), ())
        return next((one for one in alike if identity_of(one) == identity_of(path)), None)

    for output in (one for root in other_starts(graph) for one in outputs_of(graph, root)):
        overwritten = output.is_exact and output.replaces and input_at(output.path)
        # What is overwritten from the pipeline's folder too has been reported.
        if overwritten and not input_at(absolute(output.written, folder)):
            message = (
                f"started in the workspace's root, Clinker would write `{output.written}` over this "
                "pipeline's input, as an output's path begins where Clinker is started; write to another file"
            )
            related = (Related[Place](inputs[overwritten], "read here"),)
            yield Diagnostic(OVERWRITTEN_FROM_ROOT, output.written.place, message, related=related)


def _lacks_folder(output: WrittenPath, folder: Path, graph: Graph) -> bool:
    parent = folder_of(output.path)
    if parent == folder or tokens_in(os.path.dirname(output.written)):
        return False
    return not graph.workspace.is_folder(parent) and not refusal(output.written, folder, graph.workspace)


def _read_again(output: WrittenPath, source: SourceConfig) -> Problem:
    key, name = "glob" if source.glob is not None else "regex", output.path.name
    message = (
        f"the `{key}` of `{source.name}` matches this file, so each run reads the last run's output as "
        "input; write it elsewhere, or `exclude` it there"
    )
    can_exclude = output.is_exact and output.replaces and "exclude" not in source.yaml.entries
    edits = set_key(source.yaml, "exclude", f"[{written(name)}]", after=key) if can_exclude else ()
    fix = make_fixes(f"Exclude `{name}` from the source", edits)
    related = (Related[Place](source.at(key), "matched by this"),)
    return Diagnostic(codes.OUTPUT_READ_AGAIN, output.written.place, message, None, fix, related)

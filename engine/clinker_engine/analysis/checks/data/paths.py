"""Paths that Clinker refuses, and sources that find no file."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from clinker_engine.analysis.checks.data.files import found_files, names_files
from clinker_engine.analysis.checks.data.outputs import named_inputs, outputs_of
from clinker_engine.analysis.folders import other_starts, pipeline_folder, start_folder
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.config.model.source import SourceConfig
from clinker_engine.diagnostics.codes import data as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.formats.file_matching import DANGLING, found_at, why_no_file, would_read
from clinker_engine.formats.paths import refusal
from clinker_engine.formats.registry import FORMAT_OF_SUFFIX
from clinker_engine.text.wording import listed, nearest, visible
from clinker_engine.workspace.files import Outside
from clinker_engine.workspace.globs import BadGlob, anchored, glob_regex, has_wildcard
from clinker_engine.workspace.paths import absolute
from clinker_engine.workspace.spelling import relative_name
from clinker_engine.workspace.walk import is_hidden, walk

_DATA_SUFFIXES = frozenset({*FORMAT_OF_SUFFIX, ".txt", ".dat", ".edi"})
_MOST_FOLDERS = 30
_FAILS = "the dry run passes, and the run fails"


def check_paths(graph: PipelineGraph) -> Iterator[Problem]:
    folder, model = pipeline_folder(graph), graph.pipeline
    paths = [node.model.config.path for node in graph.of(SourceNode)]
    paths += (node.model.config.path for node in graph.of(SinkNode))
    for path in (*paths, model.pipeline.rules_path if model else None):
        if path and path.known and (reason := refusal(path, folder, graph.workspace)):
            yield Diagnostic(codes.UNSAFE_PATH, path.place, reason, "E-SEC-001")
    for node in graph.of(SourceNode):
        if names_files(node.model.config):
            malformed = list(_malformed(node.model.config))
            yield from malformed if malformed or folder is None else _missing(node, folder, graph)


def _malformed(config: SourceConfig) -> Iterator[Problem]:
    for pattern in filter(None, (config.glob, *config.exclude)):
        try:
            glob_regex(pattern)
        except BadGlob as reason:
            meant = re.sub(r"(?<=[^/*])\*{2,}|\*{2,}(?=[^/*])|\*{3,}", "*", pattern)
            fixes = retyped(pattern.scalar, meant) if "[" not in meant else ()
            message = f"this pattern is malformed: {reason}; {_FAILS}"
            yield Diagnostic(codes.MALFORMED_MATCHER, pattern.place, message, "E212", fixes)
    if config.regex is not None:
        from clinker_engine.values.regex.parse import problem

        if wrong := problem(config.regex):
            message = f"this regex is malformed: {wrong}; {_FAILS}"
            yield Diagnostic(codes.MALFORMED_MATCHER, config.regex.place, message, "E213")
    if config.files.take_first is not None and config.files.take_last is not None:
        message = f"`take_first` and `take_last` exclude each other; {_FAILS}"
        yield Diagnostic(codes.MALFORMED_MATCHER, config.files.key_at("take_last"), message, "E218")


def _missing(node: Node[SourceNode], folder: Path, graph: Graph) -> Iterator[Problem]:
    config, workspace = node.model.config, graph.workspace
    if found_files(node, graph) or node.name in graph.settings.fixtures(graph.source.path):
        return
    if (pattern := config.glob or config.regex) is not None:
        yield _unmatched(config, pattern, folder, graph)
    for name in config.paths or ([config.path] if config.path else []):
        path = absolute(name, folder)
        if (
            "\0" in name
            or workspace.is_file(path)
            or (name is config.path and refusal(name, folder, workspace))
        ):
            continue
        if not workspace.holds(path):
            yield Diagnostic(codes.MISSING_DATA, name.place, f"`{name}` {Outside(graph.workspace)}")
        elif has_wildcard(name):
            message = f"this is taken as a plain file name, so {_FAILS}; a pattern needs `glob`"
            renamed = Fix("Replace `path` with `glob`", (Edit(config.key_at("path"), "glob"),))
            can_rename = name is config.path and "[" not in name and "**" not in name
            yield Diagnostic(
                codes.MISTYPED_PATH, name.place, message, "E216", (renamed,) if can_rename else ()
            )
        elif workspace.is_folder(path):
            message = f"`{name}` is a folder, so {_FAILS}; to read the files in it, use `glob`"
            yield Diagnostic(codes.MISTYPED_PATH, name.place, message, "E216")
        elif reason := why_no_file(path, workspace):
            # A link to what is not there may lead to data that is not made yet.
            code = codes.MISSING_DATA if reason == DANGLING else codes.MISTYPED_PATH
            yield Diagnostic(code, name.place, f"`{name}` {reason}, so {_FAILS}", "E216")
        elif there := _from_another_start(name, graph):
            message = (
                f"a source's path begins at the pipeline's folder, which has no `{name}`, so {_FAILS}; "
                f"the file is at `{visible(relative_name(there, folder))}`"
            )
            inside = there.is_relative_to(folder)
            fixes = retyped(name.scalar, found_at(there, folder).name) if inside else ()
            yield Diagnostic(codes.MISTYPED_PATH, name.place, message, "E216", fixes)
        # Without its folder, the data is probably not made yet.
        elif workspace.is_folder(path.parent) and (meant := _intended_file(path, folder, graph)):
            spelt = "./" * name.startswith("./") + found_at(meant, folder).name
            message = f"there is no file `{name}`, so {_FAILS}; did you mean `{visible(spelt)}`?"
            yield Diagnostic(codes.MISTYPED_PATH, name.place, message, "E216", retyped(name.scalar, spelt))
        else:
            message = f"there is no file `{name}` here, so the schema is not compared with it"
            yield Diagnostic(codes.MISSING_DATA, name.place, message, "E216")


def _from_another_start(name: str, graph: Graph) -> Path | None:
    """The file that a source's path would name, if it began at the root or the starting folder."""
    return next(filter(graph.workspace.is_file, (absolute(name, one) for one in other_starts(graph))), None)


def _unmatched(config: SourceConfig, pattern: Text, folder: Path, graph: Graph) -> Problem:
    top = anchored(pattern, folder)[0] if config.glob is not None else folder
    beside = _spare_files(graph.workspace.children(top), folder, graph)
    # What the source leaves out on purpose, by its limits or its `exclude`, is not a typo.
    if (
        beside
        and config.files.on_no_match == "error"
        and not any(would_read(config.replace(exclude=()), folder, path) for path in beside)
    ):
        names = listed((visible(path.name) for path in beside), most=3)
        message = f"this matches no file, though its folder has {names}; {_FAILS}"
        return Diagnostic(codes.MISTYPED_PATH, pattern.place, message, "E216")
    message = "no file matches here, so the schema is not compared with any data"
    return Diagnostic(codes.MISSING_DATA, pattern.place, message, "E216")


def _spare_files(paths: list[Path], folder: Path, graph: Graph) -> list[Path]:
    """The data files among `paths` that the pipeline has no other use for."""
    used = {
        *(absolute(name, folder) for name in named_inputs(graph)),
        *(file.path for node in graph.of(SourceNode) for file in found_files(node, graph)),
        *(output.path for output in outputs_of(graph, start_folder(graph) or folder)),
        *graph.settings.fixtures(graph.source.path).values(),
    }
    return [
        path
        for path in paths
        if path.suffix.lower() in _DATA_SUFFIXES and path not in used and os.path.isfile(path)
    ]


def _intended_file(path: Path, folder: Path, graph: Graph) -> Path | None:
    """The file that a missing path probably means: a like name beside it, or its name elsewhere."""
    beside = {
        other.stem: other for other in _spare_files(graph.workspace.children(path.parent), folder, graph)
    }
    near = (
        path.stem if path.stem in beside else path.name if path.name in beside else nearest(path.stem, beside)
    )
    # Another day's export is not a typo.
    if near and (near == path.stem or re.sub(r"\d", "", near) != re.sub(r"\d", "", path.stem)):
        return beside[near]
    listings = walk(folder, graph.workspace, skip=is_hidden, follow_links=True)
    elsewhere = [listing.path / path.name for listing in islice(listings, _MOST_FOLDERS)]
    return next(iter(_spare_files(elsewhere, folder, graph)), None)

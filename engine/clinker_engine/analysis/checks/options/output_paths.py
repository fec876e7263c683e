"""The tokens in a sink's `path`, and outputs that share a file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from clinker_engine.analysis.checks.options.common import pipeline_of, repeats
from clinker_engine.analysis.checks.options.dead_letters import queues_of
from clinker_engine.analysis.folders import start_folder
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.formats.paths import PER_FILE_TOKENS, rendered, stem_of
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed, nearest
from clinker_engine.workspace.spelling import comparable

_WITH_ARGUMENT = ("source_name", "pipeline_hash", *PER_FILE_TOKENS)
_TOKENS = (*_WITH_ARGUMENT, "channel", "timestamp", "execution_id", "batch_id", "n")


def check_output_paths(graph: PipelineGraph) -> Iterator[Problem]:
    queues = [queue.path for queue in queues_of(pipeline_of(graph).error_handling) if queue.path]
    files = [(_comparable(path, graph), path) for path in queues]
    for sink in graph.of(SinkNode):
        path = sink.model.config.path
        faults = list(_token_faults(sink, graph)) if path.known and re.search("[{}]", path) else []
        yield from map(path.scalar.embed, faults)
        if path and not faults:
            files.append((_comparable(_file_of(sink, graph), graph), path))
    for path, first in repeats(files):
        clinker_code = "E318" if any(path is queue for queue in queues) else "E322"
        message = (
            f"`{path}` is written twice, and one would overwrite the other; give each output its own file"
        )
        yield Diagnostic(codes.SHARED_OUTPUT, path.place, message, clinker_code, related=first)


def _comparable(name: str, graph: Graph) -> str:
    return comparable(os.path.normpath(name), start_folder(graph) or Path.cwd())


def _file_of(sink: Node[SinkNode], graph: Graph) -> str:
    """A sink's path as Clinker expands it to find two sinks that write one file."""

    def value_of(token: str, argument: str | None) -> str:
        if token != "source_name":
            return {"n": "", "channel": graph.channel}.get(token, f"{{{token}:{argument}}}")
        sources = [one.model.config for one in graph.stream_into(sink).known_sources]
        named = (config for config in sources if argument in (None, config.name))
        return next((stem_of(config.path or "") for config in named), sink.name)

    return rendered(sink.model.config.path, value_of)


def _token_faults(sink: Node[SinkNode], graph: Graph) -> Iterator[Diagnostic[Span]]:
    for token in re.finditer(r"\{\{|\}\}|\{([^}]*)\}|(\{\w*|\})", sink.model.config.path):
        at = Span(*token.span())
        if token[2]:
            message = f"this `{token[2][0]}` is unmatched; for a brace in the name, write it twice"
            fixes = (replacement(at, token[2] + "}"),) if token[2][1:] in _TOKENS else ()
            yield Diagnostic(codes.PATH_TEMPLATE, at, message, fixes=fixes)
        elif token[1] is not None:
            name, *rest = token[1].split(":")
            if name not in _TOKENS:
                near = nearest(name, _TOKENS) or (
                    "timestamp" if re.search("date|time|now|today", name) else None
                )
                advice = f"did you mean `{{{near}}}`?" if near else f"write {listed(_TOKENS, 'or', 9)}"
                fixes = (replacement(at, f"{{{near}}}"),) if near else ()
                yield Diagnostic(
                    codes.PATH_TEMPLATE, at, f"a path has no token `{{{name}}}`; {advice}", fixes=fixes
                )
            elif fault := _argument_fault(name, rest, sink, graph):
                yield Diagnostic(codes.PATH_TEMPLATE, at, fault)


def _argument_fault(name: str, rest: list[str], sink: Node[SinkNode], graph: Graph) -> str | None:
    argument = rest[0] if len(rest) % 2 else None
    if len(rest) > 3:
        return "a token has at most an argument, a prefix and a suffix, each after a colon"
    if argument is not None and name not in _WITH_ARGUMENT:
        return f"`{{{name}}}` takes no argument, only a prefix and a suffix, as in `{{{name}:_:}}`"
    if name == "pipeline_hash" and argument is not None:
        is_valid = re.fullmatch(r"full|\+?0*([1-9]|[1-5][0-9]|6[0-4])", argument)
        return None if is_valid else "`pipeline_hash` takes `full`, or a length from 1 to 64"
    if name == "source_name" and (sources := graph.stream_into(sink).known_sources):
        names = [source.model.config.name for source in sources]
        choice = listed((f"{{source_name:{one}}}" for one in names), "or")
        if argument is None and len(names) > 1:
            return f"several sources feed this sink; say which, with {choice}"
        if argument is not None and argument not in names and all(one.known for one in names):
            return f"`{argument}` is no source of this sink; write {choice}"
    return None

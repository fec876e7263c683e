"""Guesses that were made in writing a schema from a file, and that nobody has confirmed."""

import re
from collections.abc import Iterator

from clinker_engine.analysis.graph import PipelineGraph
from clinker_engine.analysis.node import Problem
from clinker_engine.config.edits import make_fixes, set_key
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.schema import ColumnConfig
from clinker_engine.diagnostics.codes import guesses as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit

GUESS = "# clinker-lsp: guess:"


def check_guesses(graph: PipelineGraph) -> Iterator[Problem]:
    text, document = graph.source.text, graph.document
    if GUESS not in text or document is None:
        return
    for line in re.finditer(rf"(?m)^ *({GUESS} *([^\r\n]*))\r?\n?", text):
        start, comment = document.place(line.start(1)), document.place(line.end(1))
        whole = start._replace(start=start.start - (line.start(1) - line.start()))
        removal = (Edit(whole._replace(end=whole.start + len(line[0])), ""),)
        fixes = make_fixes("Keep the guess, and remove this comment", removal, manual=True)
        # A comment about a column may end with the other reading.
        other = re.search(r"write `((type|format): (.+))`\Z", line[2])
        if other and (column := _column_on(graph.source.position(line.start()).line + 1, graph)):
            if getattr(column, other[2]) == other[3].strip('"'):
                continue
            edits = set_key(column.yaml, other[2], other[3], after="type")
            fixes += make_fixes(f"Set `{other[1]}`", edits and (*removal, *edits), manual=True)
        message = f"this is a guess: {line[2]}. Remove the comment once you have decided"
        yield Diagnostic(codes.UNCONFIRMED_GUESS, start.to(comment), message, fixes=fixes)


def _column_on(line: int, graph: PipelineGraph) -> ColumnConfig | None:
    for node in graph.of(SourceNode):
        for column in node.model.config.schema if isinstance(node.model.config.schema, tuple) else ():
            if graph.source.position(graph.span(column.yaml.place).start).line == line:
                return column
    return None

"""The `ignore` setting, and `# clinker-lsp: ignore[code, ...]` comments.

A comment silences its own line or, where it stands alone, the next line that is no comment. In a `|` block it
is a CXL comment and works the same. Other scalars of several lines cannot hold one, so a comment for the line
on which any CXL starts covers all of that CXL.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from clinker_engine.analysis.graph import Graph
from clinker_engine.diagnostics import codes
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes.ignores import UNKNOWN_IGNORE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, replacement
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import nearest

_COMMENT = r"#[ \t]*clinker-lsp:[ \t]*ignore\[([^\]\r\n]*)\]"


def ignorer(graph: Graph) -> Callable[[Code, Span], bool]:
    """A test of whether a code is ignored at a place."""
    source, everywhere = graph.source, graph.settings.options.ignore
    silenced = {(line, name.of(source.text)) for line, name in _comments(source)}
    scripts = _scripts(graph) if silenced else []

    def ignores(code: Code, at: Span) -> bool:
        lines = (source.position(offset).line for offset in (at.start, _start_of(scripts, at.start)))
        return code.name in everywhere or (
            bool(silenced) and any((line, code.name) in silenced for line in lines)
        )

    return ignores


def ignoring(diagnostic: Diagnostic[Span], graph: Graph) -> Fix[Span]:
    """Adds the comment that silences `diagnostic`, on a line of its own."""
    source, offset = graph.source, diagnostic.at.start
    start = _start_of(_scripts(graph), offset)
    line = source.line_span(source.position(offset if source.text.startswith("|", start) else start).line)
    text = line.of(source.text)
    comment = f"{text[: len(text) - len(text.lstrip())]}# clinker-lsp: ignore[{diagnostic.code.name}]\n"
    return Fix(
        f"Ignore `{diagnostic.code.name}` on this line", (Edit(Span(line.start, line.start), comment),)
    )


def _comments(source: SourceText) -> Iterator[tuple[int, Span]]:
    """Each code that a comment names, with the line that it is silenced on."""
    if "clinker-lsp:" not in source.text:
        return
    for comment in re.finditer(_COMMENT, source.text):
        line = source.position(comment.start()).line
        while source.line(line).lstrip().startswith("#"):
            line += 1
        for name in re.finditer(r"[^,\s]+", comment[1]):
            yield line, Span(*name.span()).shifted(comment.start(1))


def unknown_codes(source: SourceText) -> Iterator[Diagnostic[Span]]:
    for _, span in _comments(source):
        if (name := span.of(source.text)) not in codes.by_name():
            near = nearest(name, codes.by_name())
            message = f"there is no code `{name}`, so this silences nothing"
            if near:
                message += f"; did you mean `{near}`?"
            yield Diagnostic(UNKNOWN_IGNORE, span, message, fixes=(replacement(span, near),) if near else ())


def _scripts(graph: Graph) -> list[Span]:
    return sorted(graph.span(found.text.place) for node in graph.nodes for found in node.expressions)


def _start_of(scripts: list[Span], offset: int) -> int:
    """The start of the CXL that holds `offset`, or else `offset` itself."""
    index = bisect_right(scripts, offset, key=lambda span: span.start)
    return scripts[index - 1].start if index and offset <= scripts[index - 1].end else offset

"""The `ignore` setting, and `# clinker-lsp: ignore[code, ...]` comments.

A comment silences its own line or, where it stands alone, the next line that is no comment. In CXL it is a
CXL comment and works the same. Inside any other value it would be data, so a comment for the line on which a
value starts covers all of that value.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache

from clinker_engine.analysis.graph import Graph
from clinker_engine.config.document import Document
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.tree import Chunk, Scalar, YamlNode, YamlSeq
from clinker_engine.cxl.parser.lexer import tokens
from clinker_engine.diagnostics import codes
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes.ignores import UNKNOWN_IGNORE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import nearest

_COMMENT = r"#[ \t]*clinker-lsp:[ \t]*ignore\[([^\]\r\n]*)\]"


def ignorer(graph: Graph) -> Callable[[Code, Span], bool]:
    """A test of whether a code is ignored at a place."""
    source, everywhere = graph.source, graph.settings.options.ignore
    silenced = {(line, name.of(source.text)) for lines, name in _comments(graph) for line in lines}

    def ignores(code: Code, at: Span) -> bool:
        return code.name in everywhere or (
            bool(silenced) and any((line, code.name) in silenced for line in _covering_lines(graph, at.start))
        )

    return ignores


def ignoring(diagnostic: Diagnostic[Span], graph: Graph) -> Fix[Span]:
    """Adds the comment that silences `diagnostic`, on a line of its own."""
    lines = list(_covering_lines(graph, diagnostic.at.start))
    line = graph.source.line_span(next((line for line in lines if _takes_comment(graph, line)), lines[-1]))
    text = line.of(graph.source.text)
    comment = f"{text[: len(text) - len(text.lstrip(' '))]}# clinker-lsp: ignore[{diagnostic.code.name}]\n"
    return Fix(
        f"Ignore `{diagnostic.code.name}` on this line", (Edit(Span(line.start, line.start), comment),)
    )


def unknown_codes(graph: Graph) -> Iterator[Diagnostic[Span]]:
    for _, span in _comments(graph):
        if (name := span.of(graph.source.text)) not in codes.by_name():
            near = nearest(name, codes.by_name())
            message = f"there is no code `{name}`, so this silences nothing"
            if near:
                message += f"; did you mean `{near}`?"
            yield Diagnostic(UNKNOWN_IGNORE, span, message, fixes=(replacement(span, near),) if near else ())


def _comments(graph: Graph) -> Iterator[tuple[range, Span]]:
    """Each code that a comment names, with the lines that it is silenced on."""
    source = graph.source
    for comment in re.finditer(_COMMENT, source.text) if "clinker-lsp:" in source.text else ():
        if _is_comment(graph, comment.start()):
            first = last = source.position(comment.start()).line
            while source.line(last).lstrip().startswith("#"):
                last += 1
            for name in re.finditer(r"[^,\s]+", comment[1]):
                yield range(first, last + 1), Span(*name.span()).shifted(comment.start(1))


def _is_comment(graph: Graph, offset: int) -> bool:
    """Whether the `#` at `offset` is part of a comment, and not of a value."""
    if graph.document is None:
        return not _in_string(graph.source.text, offset)
    span, scalar = _scalar_around(graph, offset)
    if scalar is None:
        return True
    if scalar.style in ("|", ">") and offset < graph.source.line_span(_line_of(graph, span.start)).end:
        return True
    return _is_cxl_code(graph.document, scalar, offset)


def _takes_comment(graph: Graph, line: int) -> bool:
    """Whether a comment on a new line above this one would change no value."""
    start = graph.source.line_span(line).start
    if graph.document is None:
        return not _in_string(graph.source.text, start)
    _, scalar = _scalar_around(graph, start)
    # Only `|` keeps the line break that ends a CXL comment, and a blank line has no indentation to copy.
    return scalar is None or (
        scalar.style == "|"
        and bool(graph.source.line(line).strip())
        and _is_cxl_code(graph.document, scalar, start)
    )


def _covering_lines(graph: Graph, offset: int) -> Iterator[int]:
    """The lines whose comments apply at `offset`: its own, then that on which the value around it starts."""
    while True:
        yield (line := _line_of(graph, offset))
        start = graph.source.line_span(line).start
        span, scalar = _scalar_around(graph, start)
        if scalar:
            offset = span.start
        elif graph.document is None and _in_string(graph.source.text, start):
            offset = start - 1
        else:
            return


def _line_of(graph: Graph, offset: int) -> int:
    return graph.source.position(offset).line


def _is_cxl_code(document: Document, scalar: Scalar, offset: int) -> bool:
    return scalar in _cxl_scalars(document, scalar.chunk) and not _in_string(
        scalar.text, scalar.offset(document.place(offset))
    )


def _in_string(cxl: str, offset: int) -> bool:
    return any(one.type == "STRING" and one.span.start < offset < one.span.end for one in tokens(cxl))


def _scalar_around(graph: Graph, offset: int) -> tuple[Span, Scalar | None]:
    """The scalar that starts before `offset` and ends after it, if there is one."""
    scalars = _scalars(graph.document, graph.document.place(offset).chunk) if graph.document else []
    index = bisect_right(scalars, offset - 1, key=lambda pair: pair[0].start)
    return scalars[index - 1] if index and offset < scalars[index - 1][0].end else (Span(0, 0), None)


@lru_cache(maxsize=16)
def _scalars(document: Document, chunk: Chunk) -> list[tuple[Span, Scalar]]:
    """Every key and value of a chunk and of the frame, in the order of the text."""
    pending: list[YamlNode] = [document.tree]
    seen = set(pending)
    for node in pending:
        if not isinstance(node, Scalar):
            parts = (
                node.items if isinstance(node, YamlSeq) else (p for e in node.entries.values() for p in e[:2])
            )
            fresh = {part for part in parts if part.chunk is chunk or part.chunk is node.chunk} - seen
            seen |= fresh
            pending += fresh
    found = ((document.span(node.place), node) for node in pending if isinstance(node, Scalar))
    return sorted(found, key=lambda pair: pair[0])


@lru_cache(maxsize=16)
def _cxl_scalars(document: Document, chunk: Chunk) -> set[Scalar]:
    """Those of a chunk, at least. A node that a layer has changed has parts of several."""
    nodes = (node for node in document.nodes if document.layers or node.yaml.chunk is chunk)
    return {text.scalar for node in nodes for text in node.texts() if text.role is NameKind.CXL}

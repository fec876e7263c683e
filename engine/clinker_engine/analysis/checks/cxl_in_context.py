"""CXL whose mistake shows only in where its rows come from."""

from collections.abc import Callable, Iterator
from typing import Any

from clinker_engine.analysis.checks.data.issue import named
from clinker_engine.analysis.checks.data.known_values import file_column
from clinker_engine.analysis.columns import PROVENANCE
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Expression, Node, Problem
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import ColumnRef, Findings
from clinker_engine.cxl.syntax import Binary, Literal, MethodCall, Word
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.wording import listed, visible


def check_assumptions(graph: PipelineGraph) -> Iterator[Problem]:
    for node in graph.where(_suspects):
        for expression, rule in _suspects(node):
            yield from map(expression.text.scalar.embed, rule(expression, node, graph))


def _suspects(node: Node[Any]) -> list[tuple[Expression, Callable[[Expression, Node[Any], Graph], Findings]]]:
    """A look at the text spares most expressions the walk."""
    rules = ("distinct", _distinct_across_files), (".catch", _caught_division), ("|", _choice_as_text)
    return [
        (expression, rule)
        for expression in (node.expressions if node.kind in ("transform", "route") and node.inputs else ())
        for sign, rule in rules
        if sign in expression.text and expression.sound
    ]


def _distinct_across_files(expression: Expression, node: Node[Any], graph: Graph) -> Findings:
    sources = graph.stream_into(node).files_apart
    if len(sources) > 1 and PROVENANCE[0] in node.incoming.system_columns:
        for statement in expression.checked.program.statements:
            if isinstance(statement, syntax.Distinct) and statement.by is None:
                message = (
                    "a bare `distinct` compares each row's source too, so a row that is in both "
                    f"{listed(source.name for source in sources[:2])} stays twice; write `distinct by` a key"
                )
                yield Diagnostic(traps.DISTINCT_KEY, statement.span, message)


def _caught_division(expression: Expression, node: Node[Any], graph: Graph) -> Findings:
    def is_never_null(part: syntax.SyntaxNode) -> bool:
        if not isinstance(part, syntax.Name):
            return isinstance(part, Binary) or (isinstance(part, Literal) and part.value is not None)
        # A column that a node has made may be null in spite of its type, as after a join.
        column = isinstance(checked.references.get(part), ColumnRef) and node.incoming[part.name]
        origin = graph.by_name.get(column.origin) if column and not column.type.may_be_null else None
        return origin is not None and origin.kind == "source"

    checked = expression.checked
    for call in checked.nodes:
        match call:
            case MethodCall(
                method=Word(text="catch"), receiver=Binary(operator=Word(text="/" | "%")) as quotient
            ) if all(map(is_never_null, syntax.walk(quotient))) and node.incoming.complete:
                message = (
                    "dividing by zero fails the row, and `catch` replaces only null; test first with "
                    f"`if {checked.written(quotient.right)} == 0`"
                )
                yield Diagnostic(traps.UNCAUGHT_FAILURE, call.span, message)


def _choice_as_text(expression: Expression, node: Node[Any], graph: Graph) -> Findings:
    """`contains("a|b")`, where the file's values hold one of the choices, and no bar."""
    checked = expression.checked
    for call in checked.nodes:
        match call:
            case MethodCall(
                method=Word(text="contains" | "starts_with" | "ends_with" | "replace" | "split" as name),
                receiver=syntax.Name(name=read) as receiver,
                arguments=[Literal(value=str(text)) as argument, *_],
            ) if "|" in text and "(" not in text and isinstance(checked.references.get(receiver), ColumnRef):
                choices = text.split("|")
            case _:
                continue
        column = all(map(str.strip, choices)) and file_column(node.inputs[0], read, graph)
        if not column or "|" in (values := "\n".join(map(str, column.values))):
            continue
        if found := next((choice for choice in choices if choice in values), None):
            message = (
                f"`{name}` takes plain text, so `|` does not mean `or`, and the `{visible(found)}` in "
                f"{named(column.head)} is not found; only `matches`, `find` and `capture` take a regex"
            )
            fixes = (replacement(call.method.span, "matches"),) if name == "contains" else ()
            yield Diagnostic(traps.REGEX_AS_TEXT, argument.span, message, fixes=fixes)

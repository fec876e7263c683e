"""Checks a module's definitions: only `use`, `let` and `fn`, no duplicates, and no recursion."""

from graphlib import CycleError, TopologicalSorter

from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked, Findings, Member
from clinker_engine.diagnostics.codes.cxl import INVALID_MODULE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.text.source import Span

Definition = syntax.Let | syntax.Function


def check_definitions(checked: Checked) -> Findings:
    first: dict[tuple[type, str], Span] = {}
    for statement in checked.program.statements:
        if not isinstance(statement, Definition | syntax.Use):
            yield Diagnostic(INVALID_MODULE, statement.span, "a module holds only `use`, `let` and `fn`")
            continue
        name = statement.name
        if (earlier := first.setdefault((type(statement), name.text), name.span)) != name.span:
            related = (Related[Span](earlier, "first defined here"),)
            yield Diagnostic(INVALID_MODULE, name.span, f"`{name.text}` is defined twice", related=related)
    yield from _cycle(checked)


def _cycle(checked: Checked) -> Findings:
    uses: dict[Definition, dict[Definition, Span]] = {}
    for statement in checked.program.statements:
        if isinstance(statement, Definition):
            members = ((checked.references.get(node), node.span) for node in syntax.bottom_up(statement))
            uses[statement] = {found.definition: at for found, at in members if isinstance(found, Member)}
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle: list[Definition] = error.args[1][::-1]
        path = " → ".join(definition.name.text for definition in cycle)
        message = f"`{cycle[0].name.text}` is defined in terms of itself ({path}); CXL has no recursion"
        yield Diagnostic(INVALID_MODULE, uses[cycle[0]][cycle[1]], message)

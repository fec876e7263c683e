"""Column lineage: which input columns, and which statements, give each column that a node's CXL writes."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked, ColumnRef, Local


class Lineage(NamedTuple):
    """What some values are computed from."""

    # The input columns that they read, directly or through a `let`.
    columns: frozenset[ColumnRef]
    # The statements that compute them, in the order of the text.
    statements: tuple[syntax.SyntaxNode, ...]


def lineage_of(checked: Checked, column: str) -> Lineage:
    """Of a column that `checked` emits."""
    return _closure(checked, (emit for emit in checked.emit_statements if emit.name.text == column))


def lineage_of_statement(checked: Checked, statement: syntax.Statement) -> Lineage:
    return _closure(checked, [statement])


def deciding(checked: Checked, columns: Collection[str]) -> Lineage:
    """All in a program that decides which rows leave it, and what they hold in `columns`."""
    return _closure(
        checked,
        (
            statement
            for statement in checked.program.statements
            if not isinstance(statement, syntax.Let | syntax.Emit)
            or (isinstance(statement, syntax.Emit) and statement.name.text in columns)
        ),
    )


def copied_columns(checked: Checked) -> Mapping[str, ColumnRef]:
    """The emitted columns that are an input column unchanged, each with that column."""
    copies: dict[str, ColumnRef | None] = {}
    for emit in checked.emit_statements:
        copy = column_read_by(checked, emit.value) if emit in checked.program.statements else None
        copies[emit.name.text] = copy if copies.get(emit.name.text, copy) == copy else None
    return {name: copy for name, copy in copies.items() if copy}


def column_read_by(checked: Checked, expr: syntax.Expr) -> ColumnRef | None:
    """The input column that `expr` merely names, directly or through a `let`."""
    while isinstance(expr, syntax.Name | syntax.Dotted):
        match checked.references.get(expr):
            case ColumnRef() as column:
                return column
            # An `emit each` can change a `let` that stands before it.
            case Local(binder=syntax.Let() as let) if not _fans_out(checked):
                expr = let.value
            case _:
                break
    return None


def _fans_out(checked: Checked) -> bool:
    return any(isinstance(statement, syntax.EmitEach) for statement in checked.program.statements)


def _closure(checked: Checked, statements: Iterable[syntax.SyntaxNode]) -> Lineage:
    pending = list(statements)
    found, columns = set(pending), set()
    while pending:
        for node in syntax.walk(pending.pop()):
            match checked.references.get(node):
                case ColumnRef() as column:
                    columns.add(column)
                case Local(binder=syntax.Let() | syntax.EmitEach() as binder) if binder not in found:
                    found.add(binder)
                    pending.append(binder)
    return Lineage(frozenset(columns), tuple(sorted(found, key=lambda statement: statement.span)))

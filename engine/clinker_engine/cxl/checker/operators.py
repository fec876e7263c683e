"""The types of binary operators, and what their use of a bare name implies about it."""

from typing import NamedTuple

from clinker_engine.cxl import syntax
from clinker_engine.cxl.checker.signatures import NUMBERS, Mismatch, conversion, with_advice
from clinker_engine.cxl.scope import CxlContext
from clinker_engine.cxl.semantic_model import Checked, Local
from clinker_engine.cxl.syntax import ARITHMETIC, COMPARISONS, LOGICAL, Binary, Expr, Name
from clinker_engine.diagnostics.diagnostic import Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.values.types import ANY, BOOL, DECIMAL, NUMERIC, UNKNOWN, Kind, Type, unify

_TIMES = frozenset({Kind.DATE, Kind.DATE_TIME})
_VERBS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "divide"}


class _Usage(NamedTuple):
    type: Type
    at: Span


class Operators:
    """Types binary operators. Each also constrains an operand that is a bare name to the type it needs.

    Clinker does that by name alone, over the whole program: against the column of that name if there is one,
    even where a `let` hides it, and else against the name's first use.
    """

    def __init__(self, checked: Checked) -> None:
        self._checked = checked
        self._first_uses: dict[str, _Usage] = {}

    def binary(self, node: Binary) -> Type:
        operator = node.operator.text
        left, right = self._checked.types[node.left], self._checked.types[node.right]
        if UNKNOWN in (left, right):
            return UNKNOWN
        if operator == "??":
            return unify(left.not_null(), right) or right
        both = BOOL if operator in LOGICAL else unify(left.not_null(), right.not_null())
        if both is None and {left.kind, right.kind} != {Kind.DECIMAL, Kind.NUMERIC}:
            raise self._clash(node, left, right)
        for side, other in ((node.left, right), (node.right, left)):
            if isinstance(side, Name) and not self._is_parameter(side):
                self._constrain(
                    node, side, other if operator in COMPARISONS else BOOL if operator in LOGICAL else NUMERIC
                )
        result = (both or ANY) if operator in ARITHMETIC else BOOL
        nullable = (left.may_be_null or right.may_be_null) and operator not in ("==", "!=")
        return result.or_null() if nullable else result

    def _is_parameter(self, name: Name) -> bool:
        local = self._checked.references.get(name)
        inline = isinstance(local, Local) and isinstance(local.binder, syntax.Closure | syntax.Comprehension)
        return inline or self._checked.scope.role is CxlContext.MODULE

    def _constrain(self, node: Binary, name: Name, used: Type) -> None:
        if used == ANY:
            return
        scope = self._checked.scope
        owners = scope.owners(name.name)
        if len(owners) == 1:
            declared = scope.row_of(owners[0]).types[name.name]
            if not unify(declared, used) and (used, declared.not_null()) != (NUMERIC, DECIMAL):
                raise self._misused(node, name, declared, used)
            return
        first = self._first_uses.setdefault(name.name, _Usage(used, name.span))
        if not unify(first.type, used):
            message = (
                f"`{name.name}` is used as `{used}` here but as `{first.type}` before, and Clinker types a "
                "local by its first use; write its value out here, or give it a second name"
            )
            raise Mismatch(name.span, message, related=(Related(first.at, f"used as `{first.type}` here"),))

    def _misused(self, node: Binary, name: Name, declared: Type, used: Type) -> Mismatch:
        operator, fix = node.operator.text, None
        needed = "true or false" if used == BOOL else "a number"
        message = f"`{operator}` needs {needed}, but `{name.name}` is `{declared}`"
        if isinstance(self._checked.references.get(name), Local):
            message = (
                f"this local is used as `{used}`, but Clinker types it as the `{declared}` column that it "
                "hides; rename it"
            )
        elif operator in COMPARISONS:
            message = f"`{name.name}` is `{declared}`, so it cannot be compared with `{used}`"
        elif operator == "+" and declared.kind is Kind.STRING:
            fix = self._concatenation(node)
            message = with_advice(f"`+` does not join a string column such as `{name.name}`", fix)
        elif operator == "or":
            message += "; for a fallback, use `??`"
        elif declared.kind in _TIMES and operator in ("+", "-"):
            return self._date_arithmetic(node)
        return Mismatch(name.span, message, fix)

    def _clash(self, node: Binary, left: Type, right: Type) -> Mismatch:
        operator, kinds = node.operator.text, {left.kind, right.kind}
        if operator in ("+", "-") and left.kind in _TIMES:
            return self._date_arithmetic(node)
        message = f"cannot {_VERBS.get(operator, 'compare')} `{left}` and `{right}`"
        fix: Fix[Span] | None
        if operator == "+" and Kind.STRING in kinds and self._has_text(node):
            fix = self._concatenation(node)
        elif isinstance(node.right, syntax.Literal) and node.right.value == "" and operator in ("==", "!="):
            fix = replacement(node.right.span, "null")
            message += ", and a blank cell of this type is null"
        elif operator in COMPARISONS or kinds <= NUMBERS:
            fix = self._agreement(node)
        else:
            text = node.left if left.kind is Kind.STRING else node.right
            fix = conversion(self._checked, text, Kind.NUMERIC)
        return Mismatch(node.span, with_advice(message, fix), fix)

    def _agreement(self, node: Binary) -> Fix[Span] | None:
        """The fix that converts one operand to the other's kind: a constant first, then a string."""
        checked = self._checked

        def preference(sides: tuple[Expr, Expr]) -> tuple[bool, bool]:
            constant = not any(
                isinstance(part, Name | syntax.Dotted | syntax.AggregateCall)
                for part in syntax.walk(sides[0])
            )
            return not constant, checked.types[sides[0]].kind is not Kind.STRING

        choices = sorted([(node.right, node.left), (node.left, node.right)], key=preference)
        fixes = (conversion(checked, side, checked.types[other].kind) for side, other in choices)
        return next(filter(None, fixes), None)

    def _chain(self, node: Binary) -> tuple[Binary, list[Expr]]:
        """The whole run of `+` that `node` is part of, and its terms."""
        while (
            isinstance(parent := self._checked.parents[node], Binary)
            and parent.operator.text == "+"
            and parent.left is node
        ):
            node = parent
        return node, syntax.operands(node, "+")

    def _has_text(self, node: Binary) -> bool:
        return any(
            isinstance(term, syntax.Literal) and isinstance(term.value, str) for term in self._chain(node)[1]
        )

    def _concatenation(self, node: Binary) -> Fix[Span]:
        checked = self._checked
        whole, terms = self._chain(node)

        def as_text(term: Expr) -> str:
            # The terms after this operator have no type yet, save what a column's name tells.
            known = checked.types.get(term) or checked.scope.row.types.get(checked.written(term), ANY)
            converts = known.kind not in (Kind.STRING, Kind.ANY)
            return f"{checked.operand(term)}.to_string()" if converts else checked.operand(term)

        first, *rest = map(as_text, terms)
        return replacement(whole.span, f"{first}.concat({', '.join(rest)})")

    def _date_arithmetic(self, node: Binary) -> Mismatch:
        checked, fix = self._checked, None
        start, other = checked.operand(node.left), checked.types[node.right].kind
        if other is Kind.INT:
            adds = node.operator.text == "+"
            days = checked.written(node.right) if adds else f"-{checked.operand(node.right)}"
            fix = replacement(node.span, f"{start}.add_days({days})")
        elif other is Kind.DATE and node.operator.text == "-":
            fix = replacement(node.span, f"{start}.diff_days({checked.written(node.right)})")
        message = f"`{node.operator.text}` does not work on dates"
        return Mismatch(
            node.span, with_advice(message, fix) if fix else f"{message}; use `add_days` or `diff_days`", fix
        )

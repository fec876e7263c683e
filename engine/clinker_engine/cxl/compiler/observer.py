"""Seeing the value of every part of some CXL as it runs. It is slow, so it is for a few rows."""

from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Local, Referent
from clinker_engine.record import Record
from clinker_engine.values.values import Value


class ObservedExpr(Record):
    """An expression where it was compiled. The body of a module's function is a part at each call."""

    expr: syntax.Expr
    referent: Referent | None
    parts: list["ObservedExpr"]
    # For a name, the value of its `let`, unless that is compiled at each use and so is in `parts`.
    definition: "ObservedExpr | None"


class Observer:
    """Put one in the `Bindings` of what is compiled."""

    def __init__(self) -> None:
        # The last value of each part. A branch that was not taken has none.
        self.values: dict[ObservedExpr, Value] = {}
        # The expressions that are no part of another.
        self.roots: list[ObservedExpr] = []
        self._open: list[ObservedExpr] = []

    def enter(self, expr: syntax.Expr, referent: Referent | None) -> ObservedExpr:
        """The compiler calls this before it compiles an expression, and `leave` after."""
        definition = None
        if isinstance(referent, Local) and isinstance(let := referent.binder, syntax.Let):
            definition = next((root for root in reversed(self.roots) if root.expr is let.value), None)
        part = ObservedExpr(expr, referent, [], definition)
        (self._open[-1].parts if self._open else self.roots).append(part)
        self._open.append(part)
        return part

    def leave(self) -> None:
        self._open.pop()

    def forget(self, part: ObservedExpr) -> None:
        """Compiled code calls this before it evaluates a part, which it may have done before."""
        for inner in part.parts:
            self.values.pop(inner, None)

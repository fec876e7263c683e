"""The branches that an expression took and the names that it read, from what an `Observer` saw."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from clinker_engine.cxl import syntax
from clinker_engine.cxl.compiler.observer import ObservedExpr
from clinker_engine.cxl.semantic_model import ColumnRef, Local, Member
from clinker_engine.record import Record
from clinker_engine.run.explain.entries import Entry, Where, one_line, where_in
from clinker_engine.text.source import Span
from clinker_engine.values.values import Value


class Evaluated(Record):
    """One piece of CXL, run on one row."""

    node: str
    text: str
    values: Mapping[ObservedExpr, Value]
    place: Callable[[Span], Where]
    # Explains a column that it reads, or else gives None.
    column: Callable[[ColumnRef], Entry | None]
    # Explains an aggregate call.
    call: Callable[[syntax.AggregateCall], Iterable[Entry]] = staticmethod(lambda call: ())

    def written(self, expr: syntax.SyntaxNode) -> str:
        return one_line(expr.span.of(self.text))

    def entry(self, name: str, part: ObservedExpr) -> Entry:
        """For the value of `part`, which goes by `name`."""
        text, where = self.written(part.expr), self.place(part.expr.span)
        below = partial(self.operands, [part])
        return Entry(self.node, text, name, self.values[part], where, below=below, identity=(self, part))

    def named(self, part: ObservedExpr) -> Entry:
        """For the value of `part`, which goes by its own text."""
        name = self.written(part.expr)
        return self._operand(name, part) or self.entry(name, part)

    def operands(self, parts: Iterable[ObservedExpr]) -> Iterator[Entry]:
        """In the order of the text, each name once."""
        pending, named = list(parts)[::-1], set[str]()
        while pending:
            part = pending.pop()
            if part not in self.values:
                continue
            if (name := self.written(part.expr)) in named:
                continue
            if entry := self._operand(name, part):
                named.add(name)
                yield entry
                continue
            if branch := self._branch(part):
                yield Entry(self.node, branch[0], where=self.place(branch[1].span))
            pending += reversed(self._inner(part))

    def _operand(self, name: str, part: ObservedExpr) -> Entry | None:
        """None for what is made of other operands."""
        expr, referent = part.expr, part.referent
        entry = Entry(self.node, "", name, self.values[part], self.place(expr.span))
        if isinstance(referent, Member) and part.parts:
            return self._member(entry, referent, part)
        if isinstance(expr, syntax.WindowCall) or (isinstance(expr, syntax.MethodCall) and referent):
            return entry.replace(text="from the rows of its window")
        if isinstance(expr, syntax.AggregateCall):
            return entry.replace(below=partial(self.call, expr))
        if isinstance(referent, ColumnRef):
            column = self.column(referent)
            return column.replace(name=name, value=entry.value) if column else entry
        if isinstance(referent, Local):
            let = part.parts[0] if part.parts else part.definition
            if let and let in self.values and isinstance(referent.binder, syntax.Let):
                return self.entry(name, let).replace(value=entry.value)
            if isinstance(each := referent.binder, syntax.EmitEach):
                source = (one for one in self.values if one.expr is each.source)
                text = f"an element of {self.written(each.source)}"
                return entry.replace(text=text, below=partial(self.operands, list(source)))
            return entry
        return entry if isinstance(expr, syntax.Variable | syntax.Now | syntax.Dotted) else None

    def _member(self, entry: Entry, member: Member, call: ObservedExpr) -> Entry:
        *arguments, body = call.parts
        source = member.module.source
        inside = self.replace(
            text=member.module.program.text,
            place=lambda span: where_in(source, span.start) if source else Where(),
        )
        parameters = getattr(member.definition, "parameters", ())
        given = dict(zip((word.text for word in parameters), arguments, strict=False))

        def below() -> Iterator[Entry]:
            for operand in inside.operands([body]):
                argument = given.get(name := operand.name or "")
                yield self.named(argument).replace(name=name) if argument else operand

        return entry.replace(text=inside.written(body.expr), where=inside.place(body.expr.span), below=below)

    def _branch(self, part: ObservedExpr) -> tuple[str, syntax.SyntaxNode] | None:
        """Which way a choice went, in words, and what to point at."""
        taken = {inner.expr for inner in part.parts if inner in self.values}
        match part.expr:
            case syntax.If(condition=condition, then=then) if then in taken:
                return f"takes `then {self.written(then)}`, as `{self.written(condition)}` is true", then
            case syntax.If(otherwise=syntax.If()):
                return None
            case syntax.If(otherwise=syntax.Expr() as otherwise):
                return f"takes `else {self.written(otherwise)}`", otherwise
            case syntax.If():
                return "gives null, as no condition is true and there is no `else`", part.expr
            case syntax.Match(arms=arms):
                arm = next((arm for arm in arms if arm.value in taken), None)
                return (f"takes `{self.written(arm)}`", arm) if arm else ("no arm matches", part.expr)
            case syntax.Binary(operator=syntax.Word(text="??"), left=left, right=right) if right in taken:
                return f"takes `?? {self.written(right)}`, as `{self.written(left)}` is null", right
        return None

    def _inner(self, part: ObservedExpr) -> list[ObservedExpr]:
        """Of what runs once for each element of an array, only the names from outside have one value."""
        match part.expr:
            case syntax.Comprehension() | syntax.MethodCall(arguments=(syntax.Closure(), *_)):
                found, pending = part.parts[:1], part.parts[:0:-1]
            case _:
                return part.parts
        while pending:
            inner = pending.pop()
            if isinstance(inner.referent, ColumnRef) or inner.definition:
                found.append(inner)
            else:
                pending += reversed(inner.parts)
        return found

"""Resolves each name to what it refers to. `unresolved.py` reports the names that are left."""

from collections.abc import Iterable, Mapping

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.base import ArgumentKind
from clinker_engine.cxl.builtins.table import WINDOW_FUNCTIONS
from clinker_engine.cxl.builtins.windows import POSITIONAL
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.scope import Scope
from clinker_engine.cxl.semantic_model import ColumnRef, Local, Module, Referent
from clinker_engine.cxl.syntax import Name, Program, Statement, SyntaxNode, Word
from clinker_engine.record import Record


class Resolved(Record):
    references: dict[SyntaxNode, Referent]
    # The names, dotted names and calls of a module's function that refer to nothing.
    unknown: list[syntax.Expr]
    # The comprehensions whose binding is already a name.
    shadowing: list[syntax.Comprehension]
    # By alias. None where there is no loader.
    imports: dict[str, Module | None]


def resolve(program: Program, scope: Scope, module: Module | None) -> Resolved:
    """Resolves the names of `program`. If it is a module's source, `module` is that module."""
    resolver = _Resolver(scope, module)
    if scope.imports_from:
        for statement in parse(scope.imports_from).statements:
            if isinstance(statement, syntax.Use):
                resolver.use(statement)
    resolver.block(program.statements, {}, 0)
    return resolver.found


def reads_neighbour(call: syntax.MethodCall) -> bool:
    """Whether it is `$window.lag(1).column`, or the like."""
    window = call.receiver
    return isinstance(window, syntax.WindowCall) and window.function.text in POSITIONAL and not call.arguments


def tests_each_row(call: syntax.WindowCall) -> bool:
    function = WINDOW_FUNCTIONS.get(call.function.text)
    return bool(function and function.parameters and function.parameters[0].role is ArgumentKind.PREDICATE)


class _Resolver:
    def __init__(self, scope: Scope, module: Module | None) -> None:
        self.scope, self.module = scope, module
        self.found = Resolved({}, [], [], {})

    def use(self, use: syntax.Use) -> Module | None:
        load = self.scope.load_module
        self.found.imports[use.name.text] = module = load(use.module) if load else None
        return module

    def block(self, statements: Iterable[Statement], lets: dict[str, Local], slot: int) -> None:
        for statement in statements:
            match statement:
                case syntax.Use():
                    if module := self.use(statement):
                        self.found.references[statement] = module
                case syntax.Function(parameters=parameters, body=body):
                    if self.module:
                        self.expression(body, {word.text: Local(word, statement) for word in parameters}, 0)
                case syntax.EmitEach(binding=binding, source=source, body=inner):
                    self.expression(source, lets, slot)
                    self.block(inner, lets | self.bind(statement, binding, slot), slot + 1)
                case syntax.Distinct(by=Name() as by):
                    # Clinker does not check this name.
                    self.refer(by, lets.get(by.name) or self.column(by.name), needed=False)
                case _:
                    self.expression(statement, lets, slot)
                    if isinstance(statement, syntax.Let) and not self.module:
                        lets |= self.bind(statement, statement.name, slot)
                        slot += 1

    def bind(self, binder: SyntaxNode, word: Word, slot: int) -> dict[str, Local]:
        self.found.references[binder] = local = Local(word, binder, slot)
        return {word.text: local}

    def expression(self, root: SyntaxNode, lets: Mapping[str, Local], first_slot: int) -> None:
        pending: list[tuple[SyntaxNode, dict[str, Local], int]] = [(root, {}, first_slot)]
        while pending:
            node, inner, slot = pending.pop()
            children = node.children
            match node:
                case syntax.Literal():
                    continue
                case Name(name=name):
                    constant = self.module and self.module.constants.get(name)
                    self.refer(node, inner.get(name) or lets.get(name) or constant or self.column(name))
                case syntax.Dotted():
                    self.dotted(node)
                case syntax.MethodCall(receiver=Name(name=name) as receiver):
                    hidden = self.module is not None and (name in inner or name in lets)
                    if not hidden and self.module_call(node, receiver):
                        children = node.arguments
                case syntax.MethodCall() if reads_neighbour(node):
                    self.refer(node, self.column(node.method.text))
                case syntax.Closure(span=span):
                    inner = inner | self.bind(node, Word(span._replace(end=span.start + 2), "it"), slot)
                    slot += 1
                case syntax.WindowCall() if tests_each_row(node) and "it" not in inner and "it" not in lets:
                    inner = inner | {"it": Local(Word(node.function.span, "it"), node, -1)}
                case syntax.Comprehension(binding=binding, source=source):
                    taken = binding.text in inner or binding.text in lets or self.scope.owners(binding.text)
                    if taken and not self.module:
                        self.found.shadowing.append(node)
                    pending.append((source, inner, slot))
                    children = tuple(child for child in children if child is not source)
                    inner, slot = inner | self.bind(node, binding, slot), slot + 1
            pending += [(child, inner, slot) for child in reversed(children)]

    def refer(self, node: syntax.Expr, referent: Referent | None, *, needed: bool = True) -> None:
        if referent is not None:
            self.found.references[node] = referent
        elif needed:
            self.found.unknown.append(node)

    def column(self, name: str) -> ColumnRef | None:
        owners = self.scope.owners(name)
        return ColumnRef(name, owners[0]) if len(owners) == 1 else None

    def dotted(self, node: syntax.Dotted) -> None:
        first, second, *more = (word.text for word in node.parts)
        if self.scope.inputs:
            known = not more and first in self.scope.owners(second)
            self.refer(node, ColumnRef(second, first) if known else None)
        elif first in self.found.imports and not more:
            module = self.found.imports[first]
            self.refer(node, module and module.constants.get(second))
        else:
            # Elsewhere Clinker drops the qualifier, and reads null if there is no such column.
            self.refer(node, self.column(node.parts[-1].text), needed=self.module is not None)

    def module_call(self, call: syntax.MethodCall, receiver: Name) -> bool:
        if receiver.name in self.found.imports:
            module = self.found.imports[receiver.name]
            self.refer(receiver, module, needed=False)
            self.refer(call, module and module.functions.get(call.method.text))
            return True
        if sibling := self.module and self.module.functions.get(receiver.name):
            self.refer(receiver, sibling)
            self.refer(call, sibling if call.method.text == "call" else None)
        return bool(sibling)

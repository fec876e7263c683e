"""Builds one Python function from templates.

A template is our own Python text, whose upper-case names are holes. It is parsed before it is filled, so
what fills a hole is a node of the tree and never source text.
"""

import ast
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import count
from textwrap import dedent
from typing import Any, TypeAlias, TypeVar

from clinker_engine.cxl.compiler.bindings import Cell, Computed, Fixed, Rest
from clinker_engine.record import Record
from clinker_engine.values.errors import SITES, ErrorSite, EvalError, FatalError
from clinker_engine.values.types import ANY, BOOL, NULL, Kind, Type
from clinker_engine.values.values import CLASSES, KINDS

Block: TypeAlias = list[ast.stmt]

_Node = TypeVar("_Node", bound=ast.AST)

_LITERALS = (type(None), bool, int, float, str)


def _at(line: int, node: _Node) -> _Node:
    vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return node


class Operand(Record):
    """A value in generated code."""

    node: ast.expr
    # The type that every value of it has: see `runtime_type`.
    type: Type = ANY
    # What must run first. A template puts it before the statement that has the hole.
    setup: tuple[ast.stmt, ...] = ()

    @property
    def may_be_null(self) -> bool:
        return self.type.may_be_null or self.type == ANY

    @property
    def truth(self) -> "Operand":
        """The operand as a Python test: truthy only if the value is exactly true."""
        if self.type.kind is Kind.BOOL:
            return self
        if self.type != ANY:
            return Operand(_at(0, ast.Constant(False)), BOOL, self.setup)
        test = ast.Compare(self.node, [ast.Is()], [_at(0, ast.Constant(True))])
        return Operand(_at(0, test), BOOL, self.setup)


def runtime_type(promised: Type) -> Type:
    """The type that generated code can rely on: `promised` if it is one class of values, else `ANY`."""
    return promised if promised.kind in CLASSES else ANY


def either(*types: Type) -> Type:
    """The runtime type of a value that has one of these."""
    kinds = {one.kind for one in types} - {Kind.NULL}
    if len(kinds) != 1:
        return ANY if kinds else NULL
    return runtime_type(Type(kinds.pop(), any(one.may_be_null for one in types)))


@lru_cache(maxsize=512)
def _parsed(template: str) -> Block:
    return ast.parse(dedent(template)).body


class AstBuilder:
    """Fills templates, and compiles them.

    A hole takes an `Operand`, a slot, a list of those (for a tuple), or any other object as a constant.
    A hole that stands alone as a statement takes a `Block`. In a call or a display, `*HOLE` spreads a list.
    """

    def __init__(self) -> None:
        self._sites: list[ErrorSite | None] = [None]
        self._globals: dict[str, Any] = {SITES: self._sites, "EvalError": EvalError}
        self._numbers = count()
        # The line number of new nodes, which is how an error finds its `ErrorSite`.
        self.line = 0

    def line_for(self, site: ErrorSite) -> int:
        self._sites.append(site)
        return len(self._sites) - 1

    def variable(self, type: Type = ANY) -> Operand:
        """A new local variable."""
        return Operand(_at(self.line, ast.Name(f"_{next(self._numbers)}", ast.Load())), type)

    def operand(self, given: object) -> Operand:
        match given:
            case Operand():
                return given
            case Cell(index, promised, row):
                return self.expression("ROW[INDEX]", runtime_type(promised), ROW=self.name(row), INDEX=index)
            case Computed(read, promised, row):
                return self.expression("READ(ROW)", runtime_type(promised), ROW=self.name(row), READ=read)
            case Rest(start, row, stop):
                return self.expression("*ROW[START:STOP]", ANY, ROW=self.name(row), START=start, STOP=stop)
            case list():
                return self.expression("(*ITEMS,)", ANY, ITEMS=given)
        value: Any = given.value if isinstance(given, Fixed) else given
        known = runtime_type(Type(KINDS.get(type(value), Kind.ANY)))
        if type(value) in _LITERALS:
            return Operand(_at(self.line, ast.Constant(value)), known)
        name = f"_constant_{id(value)}"
        self._globals[name] = value
        return Operand(self.name(name).node, known)

    def name(self, name: str) -> Operand:
        """A variable that a template spells."""
        return Operand(_at(self.line, ast.Name(name, ast.Load())))

    def expression(self, template: str, type: Type, /, **holes: object) -> Operand:
        (statement,) = _parsed(template)
        assert isinstance(statement, ast.Expr)
        setup: Block = []
        return Operand(self._fill(statement.value, holes, setup), type, tuple(setup))

    def block(self, template: str, /, **holes: object) -> Block:
        return self._fill_block(_parsed(template), holes)

    def function(self, template: str, /, **holes: object) -> Callable[..., Any]:
        """The function that the template's last statement defines."""
        body = self.block(template, **holes)
        assert isinstance(body[-1], ast.FunctionDef)
        try:
            compiled = compile(ast.Module(body, []), "<cxl>", "exec")
        except (RecursionError, SyntaxError) as error:
            raise FatalError("this CXL is nested too deeply to run here") from error
        exec(compiled, self._globals)
        function: Callable[..., Any] = self._globals.pop(body[-1].name)
        return function

    def _fill_block(self, statements: Block, holes: Mapping[str, Any]) -> Block:
        filled: Block = []
        for statement in statements:
            match statement:
                case ast.Expr(ast.Name(hole)) if isinstance(holes.get(hole), list):
                    filled += holes[hole]
                case _:
                    done = self._fill(statement, holes, filled)
                    filled.append(done)
        return filled or [_at(self.line, ast.Pass())]

    def _fill(self, part: Any, holes: Mapping[str, Any], setup: Block) -> Any:
        if type(part) is list:
            if part and isinstance(part[0], ast.stmt):
                return self._fill_block(part, holes)
            return [filled for item in part for filled in self._spread(item, holes, setup)]
        if not isinstance(part, ast.AST) or not part._fields:
            return part
        if type(part) is ast.Name and part.id in holes:
            return self._use(holes[part.id], part.ctx, setup)
        fields = {field: self._fill(getattr(part, field, None), holes, setup) for field in part._fields}
        if type(part) in (ast.FunctionDef, ast.arg):
            named = "arg" if type(part) is ast.arg else "name"
            if fields[named] in holes:
                fields[named] = _identifier(holes[fields[named]].node)
        return _at(self.line, type(part)(**fields))

    def _spread(self, item: Any, holes: Mapping[str, Any], setup: Block) -> list[Any]:
        match item:
            case ast.Starred(ast.Name(hole), context) if isinstance(holes.get(hole), list):
                return [self._use(given, context, setup) for given in holes[hole]]
        return [self._fill(item, holes, setup)]

    def _use(self, given: object, context: ast.expr_context, setup: Block) -> ast.expr:
        operand = self.operand(given)
        setup += operand.setup
        if isinstance(context, ast.Load):
            return operand.node
        return _at(self.line, ast.Name(_identifier(operand.node), context))


def _identifier(node: ast.expr) -> str:
    assert isinstance(node, ast.Name)
    return node.id

"""`Builtin`, the definition of a method or a function, and helpers for writing one."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple

from clinker_engine.record import Record
from clinker_engine.values.types import ANY, ARRAY, INT, NULL, STRING, UNKNOWN, Kind, Type, unify
from clinker_engine.values.values import Value, saturated


class ArgumentKind(Enum):
    """What an argument is, beyond its type."""

    VALUE = "value"
    # `it => ...`
    CLOSURE = "closure"
    # Counts only when it is a string literal.
    REGEX = "regex"
    DATE_PATTERN = "date pattern"
    # Counts only when it is a bare column name.
    COLUMN = "column"
    # Evaluated on every row of the window.
    PREDICATE = "predicate"


class Parameter(Record):
    name: str
    type: Type = ANY
    # Kinds that Clinker also takes, though they do not unify with `type`.
    also: tuple[Kind, ...] = ()
    role: ArgumentKind = ArgumentKind.VALUE
    optional: bool = False
    repeats: bool = False
    # Whether a value of another kind makes the call null before the implementation sees it.
    strict: bool = False

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of value that it takes; empty if it takes any."""
        if self.type == ANY:
            return ()
        return (
            *((Kind.INT, Kind.FLOAT) if self.type.kind is Kind.NUMERIC else (self.type.kind,)),
            *self.also,
        )

    def accepts(self, given: Type) -> bool:
        """Clinker's test of an argument. Pass a receiver's type as `not_null()`."""
        return unify(given, self.type) is not None or (not given.nullable and given.kind in self.also)

    def __str__(self) -> str:
        if self.role is ArgumentKind.CLOSURE:
            return f"it => {self.name}"
        text = self.name if self.type == ANY else f"{self.name}: {self.type}"
        return f"[{text}]" if self.optional else f"{text}, ..." if self.repeats else text


class Example(NamedTuple):
    cxl: str
    # As `values.to_literal` prints it.
    result: str


class Accumulator(Record):
    """An aggregate as a fold: `finish(step(step(start, batch), ...))`. Two arguments come as pairs."""

    start: Any
    step: Callable[[Any, list[Any]], Any]
    finish: Callable[[Any], Value]


class Builtin(Record):
    """A method or a function of CXL, defined once for checking, completion, running and the reference."""

    name: str
    # None for an aggregate or a window function.
    receiver: Parameter | None
    parameters: tuple[Parameter, ...]
    # The type that Clinker's checker gives, but see `result_type`.
    result: Type
    # Markdown.
    doc: str
    example: Example
    # A method takes its receiver, never null unless `takes_null`, and its arguments.
    run: Callable[..., Any] | None
    # Given the receiver's type (never nullable) and arguments that are all constants: a quicker `run` that
    # takes the receiver alone, if there is one.
    specialise: Callable[..., Callable[[Value], Value] | None] | None = None
    # The implementation when the argument is a closure.
    each: Callable[..., Any] | None = None
    # The implementation of an aggregate.
    fold: Accumulator | None = None
    # Where the result's type depends on those of the receiver (if any) and the arguments.
    typing: Callable[[Sequence[Type]], Type | None] | None = None
    # What `run` really gives for a receiver of this type (never nullable), where that is not `result`.
    gives: Callable[[Type], Type] | None = None
    takes_null: bool = False
    # What a warning advises where `gives` says that the call is always null.
    null_advice: str = ""
    # For a conversion: the kind of receiver that it cannot convert, and the calls that do.
    detour: tuple[Kind, str] | None = None
    # A warning for every call, of a method that does not do what its name says.
    warning: str = ""

    @property
    def least(self) -> int:
        """The fewest arguments."""
        return sum(not parameter.optional for parameter in self.parameters)

    @property
    def most(self) -> int | None:
        return None if any(parameter.repeats for parameter in self.parameters) else len(self.parameters)

    @property
    def signature(self) -> str:
        """`substring(start: int, [length: int]) -> string`"""
        return f"{self.name}({', '.join(map(str, self.parameters))}) -> {self.result}"

    @property
    def with_closure(self) -> "Builtin":
        """The form that takes an array and `it => ...`."""
        gives = always(ANY) if self.run else None
        return self.replace(receiver=Parameter("items", ARRAY, strict=True), run=self.each, gives=gives)

    def parameter(self, index: int) -> Parameter | None:
        """The parameter that takes the argument at `index`."""
        if index < len(self.parameters):
            return self.parameters[index]
        return self.parameters[-1] if self.most is None else None

    def real_type(self, receiver: Type) -> Type:
        """The type that a method really returns at run time: `NULL` if it only ever gives null."""
        return self.gives(receiver.not_null()) if self.gives else self.result

    def result_type(self, *given: Type) -> Type:
        """Clinker's type of a call, from those of its receiver, if it has one, and its arguments."""
        if self.typing and UNKNOWN in (given[:1] if self.receiver else given):
            return UNKNOWN
        result = (self.typing and self.typing(given)) or self.result
        return result.or_null() if self.receiver and given[0].may_be_null and not self.takes_null else result


def text(name: str, role: ArgumentKind = ArgumentKind.VALUE) -> Parameter:
    return Parameter(name, STRING, role=role, strict=True)


def count(name: str, *, optional: bool = False) -> Parameter:
    return Parameter(name, INT, optional=optional)


def keeps(kept: Type) -> Callable[[Sequence[Type]], Type | None]:
    """The typing of a builtin whose result is of type `kept` when its first input is."""
    return lambda given: kept if given and given[0].kind is kept.kind else None


def always(given: Type) -> Callable[[Type], Type]:
    return lambda _: given


def only_for(wanted: Type, given: Type) -> Callable[[Type], Type]:
    """The run-time typing of a method that returns `given` on `wanted`, and null on any other receiver."""
    return lambda receiver: given if receiver == wanted else given.or_null() if receiver == ANY else NULL


def whole(value: Value) -> int | None:
    """An argument as a count: an int, or a float truncated to one. None for any other value."""
    return value if type(value) is int else saturated(value) if type(value) is float else None


def wrapped(number: int) -> int:
    """Wraps an int to 32 bits, as Clinker does with some counts."""
    return (number + 2**31) % 2**32 - 2**31

"""CXL's static types."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """A type without its nullability. The value is its name in a schema."""

    NULL = "null"
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    DECIMAL = "decimal"
    STRING = "string"
    DATE = "date"
    DATE_TIME = "date_time"
    ARRAY = "array"
    MAP = "map"
    # An int or a float.
    NUMERIC = "numeric"
    # Clinker's own: known only at run time.
    ANY = "any"
    # Not in Clinker: the type of an expression with an error. It suppresses follow-on errors.
    UNKNOWN = "unknown"


class Type(NamedTuple):
    kind: Kind
    # False for `NULL` itself: ask `may_be_null`.
    nullable: bool = False

    @property
    def may_be_null(self) -> bool:
        return self.nullable or self.kind is Kind.NULL

    def or_null(self) -> "Type":
        return self if self.nullable or self in (NULL, UNKNOWN) else Type(self.kind, True)

    def not_null(self) -> "Type":
        return Type(self.kind) if self.nullable else self

    def __str__(self) -> str:
        return f"{self.kind}?" if self.nullable else f"{self.kind}"


NULL = Type(Kind.NULL)
BOOL = Type(Kind.BOOL)
INT = Type(Kind.INT)
FLOAT = Type(Kind.FLOAT)
DECIMAL = Type(Kind.DECIMAL)
STRING = Type(Kind.STRING)
DATE = Type(Kind.DATE)
DATE_TIME = Type(Kind.DATE_TIME)
ARRAY = Type(Kind.ARRAY)
MAP = Type(Kind.MAP)
NUMERIC = Type(Kind.NUMERIC)
ANY = Type(Kind.ANY)
UNKNOWN = Type(Kind.UNKNOWN)
BY_NAME = {kind.value: Type(kind) for kind in Kind}

_MIXED_NUMBERS = {
    frozenset({NUMERIC, INT}): INT,
    frozenset({NUMERIC, FLOAT}): FLOAT,
    frozenset({INT, FLOAT}): FLOAT,
    frozenset({INT, DECIMAL}): DECIMAL,
}


def unify(a: Type, b: Type) -> Type | None:
    """The type that holds both, by Clinker's rules, or None if they clash."""
    if a == b:
        return a
    if UNKNOWN in (a, b):
        return UNKNOWN
    if ANY in (a, b):
        return b if a == ANY else a
    if a.nullable or b.nullable:
        both = unify(a.not_null(), b.not_null())
        return both and both.or_null()
    if NULL in (a, b):
        return (b if a == NULL else a).or_null()
    return _MIXED_NUMBERS.get(frozenset({a, b}))

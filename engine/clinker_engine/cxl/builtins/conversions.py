"""Methods of any value: conversions, and questions about the value itself."""

import re
from collections.abc import Callable
from decimal import Decimal

from clinker_engine.cxl.builtins.base import ArgumentKind, Builtin, Example, Parameter, always
from clinker_engine.text.wording import listed, shortened
from clinker_engine.values import decimals
from clinker_engine.values.date_patterns import ISO_DATE, ISO_DATE_TIME, parse_date, parse_datetime
from clinker_engine.values.errors import EvalError
from clinker_engine.values.types import ANY, BOOL, DATE, DATE_TIME, DECIMAL, FLOAT, INT, STRING, Kind, Type
from clinker_engine.values.values import (
    INT_MAX,
    INT_MIN,
    Value,
    kind_of,
    parse_float,
    parse_int,
    saturated,
    to_literal,
    to_text,
)

_VALUE = Parameter("value")
_PATTERN = (Parameter("pattern", STRING, role=ArgumentKind.DATE_PATTERN, optional=True),)
# The calls that give the date of a date_time.
DATE_PART = 'format_date("%F").to_date()'
# The conversions that fail a row.
FAILING_CONVERSIONS = frozenset({"to_int", "to_float", "to_decimal", "to_bool", "to_date", "to_datetime"})
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _try_int(value: Value) -> int | None:
    cls = type(value)
    if cls is str:
        return parse_int(value)
    return saturated(value) if cls is float else int(value) if cls in (int, bool) else None


def _int_or_decimal(value: Value) -> int | None:
    if type(value) is Decimal:
        return int(value) if INT_MIN <= int(value) <= INT_MAX else None
    return _try_int(value)


def _try_float(value: Value) -> float | None:
    cls = type(value)
    return parse_float(value) if cls is str else float(value) if cls in (int, float) else None


def _float_or_decimal(value: Value) -> float | None:
    return decimals.to_float(value) if type(value) is Decimal else _try_float(value)


def _try_decimal(value: Value) -> Decimal | None:
    cls = type(value)
    if cls is str:
        return decimals.parse(value)
    return decimals.from_float(value) if cls is float else Decimal(value) if cls in (int, Decimal) else None


def _try_bool(value: Value) -> bool | None:
    cls = type(value)
    return _TRUTHS.get(value.lower()) if cls is str else bool(value) if cls in (int, bool) else None


def _reader(parse: Callable[[str, str], Value], default: str) -> Callable[..., Value]:
    def read(value: Value, pattern: Value = None) -> Value:
        return parse(value, pattern if type(pattern) is str else default) if type(value) is str else None

    return read


def _advice(value: Value, result: Type) -> str:
    """How to convert a text that a conversion refuses, as the end of a message."""
    if type(value) is not str or not value:
        return ""
    if result == BOOL:
        return f"; only {listed(_TRUTHS)} convert, so compare it instead, as in `== {to_literal(value[:20])}`"
    if result in (FLOAT, DECIMAL) and re.fullmatch(r"[-+]?\d+,(\d{1,2}|\d{4,})", value):
        return '; for a decimal comma, call `replace(",", ".")` first'
    return ""


def _conversions(
    name: str,
    result: Type,
    doc: str,
    examples: tuple[Example, Example],
    convert: Callable[..., Value],
    strictly: Callable[..., Value] | None = None,
    detour: tuple[Kind, str] | None = None,
) -> tuple[Builtin, Builtin]:
    """`to_x`, which fails the row, and `try_x`, which gives null."""
    attempt = strictly or convert

    def convert_or_fail(value: Value, *pattern: Value) -> Value:
        if (converted := attempt(value, *pattern)) is None:
            how = f" with the pattern {to_literal(pattern[0])}" if pattern else ""
            shown = shortened(to_literal(value), 80)
            message = f"cannot convert the {kind_of(value)} {shown} to {result}{how}"
            raise EvalError(message + _advice(value, result), to_text(value))
        return converted

    parameters = _PATTERN if result in (DATE, DATE_TIME) else ()
    doc = f"{doc} Anything else fails the row."
    to = Builtin(f"to_{name}", _VALUE, parameters, result, doc, examples[0], convert_or_fail, detour=detour)
    doc = f"Like `to_{name}`, but gives null where that fails."
    if strictly:
        doc += " A decimal gives null too."
    gives = always(result.or_null())
    return to, to.replace(name=f"try_{name}", doc=doc, example=examples[1], run=convert, gives=gives)


# fmt: off
CONVERSION_METHODS = (
    *_conversions(
        "int", INT,
        "The int that a number, a boolean or a string of digits stands for. A fraction is cut off a number, "
        "but a string may have neither a fraction nor spaces.",
        (Example('"-17".to_int()', "-17"), Example('"17.0".try_int()', "null")), _try_int, _int_or_decimal,
    ),
    *_conversions(
        "float", FLOAT,
        "The float that a number or a string stands for. A string may have an exponent, but no spaces.",
        (Example('"2.5e3".to_float()', "2500.0"), Example('"1,5".try_float()', "null")),
        _try_float, _float_or_decimal,
    ),
    *_conversions(
        "decimal", DECIMAL,
        "The exact decimal that a number or a string stands for. A string keeps its places. "
        'A float keeps its binary error, so write `"0.1".to_decimal()`.',
        (Example('"19.90".to_decimal()', "19.90"), Example('"n/a".try_decimal()', "null")), _try_decimal,
    ),
    *_conversions(
        "bool", BOOL,
        "The boolean that a string or an int stands for. It reads `true`, `yes`, `1`, `false`, `no` and `0` "
        "in any case, and every int but 0 is true.",
        (Example('"Yes".to_bool()', "true"), Example('"Y".try_bool()', "null")), _try_bool,
    ),
    *_conversions(
        "date", DATE,
        "The date in a string, read by a pattern of `%` codes or as `2025-03-14`. "
        "It takes only strings, not even a date.",
        (
            Example('"14.03.2025".to_date("%d.%m.%Y")', "#2025-03-14#"),
            Example('"2025-02-30".try_date()', "null"),
        ),
        _reader(parse_date, ISO_DATE), detour=(Kind.DATE_TIME, DATE_PART),
    ),
    *_conversions(
        "datetime", DATE_TIME,
        "The date_time in a string, read by a pattern of `%` codes or as `2025-03-14T17:05:09`. "
        "A pattern needs the hour and the minute; an offset is read and dropped.",
        (
            Example('"2025-03-14 17:05".to_datetime("%F %R")', "#2025-03-14T17:05:00#"),
            Example('"2025-03-14 17:05:09".try_datetime()', "null"),
        ),
        _reader(parse_datetime, ISO_DATE_TIME),
        detour=(Kind.DATE, 'format_date("%FT00:00:00").to_datetime()'),
    ),
    Builtin(
        "to_string", _VALUE, (), STRING,
        "The value as text. A whole float has no `.0`, and null stays null.",
        Example("3.0.to_string()", '"3"'), to_text,
    ),
    Builtin(
        "format", _VALUE, (Parameter("pattern", STRING),), STRING,
        "The same as `to_string`: Clinker ignores the pattern. Use `round`, `pad_left` or `format_date`.",
        Example('3.14159.format("%.2f")', '"3.14159"'), lambda value, _: to_text(value),
        warning="`format` ignores its pattern and works as `to_string`; "
        "use `round`, `pad_left` or `format_date`",
    ),
)

INSPECTION_METHODS = (
    Builtin(
        "type_of", _VALUE, (), STRING,
        "The name of the value's type. It is one of `null`, `bool`, `int`, `float`, `decimal`, `string`, "
        "`date`, `datetime`, `array` and `map`.",
        Example("(7 / 2).type_of()", '"int"'), lambda value: kind_of(value).replace("_", ""), takes_null=True,
    ),
    Builtin(
        "is_null", _VALUE, (), BOOL,
        "Whether the value is null. A blank cell of a CSV string column is not: use `is_empty`.",
        Example('"".is_null()', "false"), lambda value: value is None, takes_null=True,
    ),
    Builtin(
        "is_empty", _VALUE, (), BOOL,
        "Whether the value is null, an empty string or an empty array. A map is never empty.",
        Example('" ".is_empty()', "false"), lambda value: value is None or value in ("", []), takes_null=True,
    ),
    Builtin(
        "catch", _VALUE, (Parameter("fallback"),), ANY,
        "The value, or `fallback` if it is null. It catches no error: use a `try_` conversion before it.",
        Example('"x".try_int().catch(0)', "0"),
        lambda value, fallback: fallback if value is None else value, takes_null=True,
    ),
    Builtin(
        "debug", _VALUE, (Parameter("label", STRING, optional=True),), ANY,
        "The value, unchanged. Clinker also logs it, at the `trace` level.",
        Example('12.debug("qty") + 1', "13"), lambda value, *_: value, gives=lambda receiver: receiver,
    ),
)
# fmt: on

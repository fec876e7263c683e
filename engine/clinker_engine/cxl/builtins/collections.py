"""Methods of arrays and maps. Each makes a new value and leaves its receiver alone."""

import re
from collections.abc import Callable

from clinker_engine.cxl.builtins.base import ArgumentKind, Builtin, Example, Parameter, always, text
from clinker_engine.values.types import ARRAY, BOOL, INT, MAP
from clinker_engine.values.values import Value

_ITEMS = Parameter("items", ARRAY, strict=True)
_MAP = Parameter("map", MAP, strict=True)
_TEST = (Parameter("test", role=ArgumentKind.CLOSURE),)
_CHANGE = (Parameter("value", role=ArgumentKind.CLOSURE),)
# Stands for a value that is not there, since null is a value.
_ABSENT = object()


def _flat_map(items: list[Value], change: Callable[[Value], Value]) -> list[Value]:
    flat = []
    for value in map(change, items):
        if value is not None:
            flat += value if type(value) is list else [value]
    return flat


def _remove(items: list[Value], index: int) -> list[Value]:
    return items[:index] + items[index + 1 :] if index >= 0 else items


def _remove_field(entries: dict[str, Value], key: str) -> dict[str, Value]:
    return {name: value for name, value in entries.items() if name != key}


def _steps(path: str) -> list[str | int] | None:
    """Splits a path: `a.b[0]` is `a`, `b`, 0. None if it is malformed."""
    steps: list[str | int] = []
    for part in path.split("."):
        if not (found := re.fullmatch(r"([^\[]*)((?:\[\+?[0-9]{1,19}\])*)", part)):
            return None
        steps += [found[1], *map(int, re.findall("[0-9]+", found[2]))]
    return steps


def _rewritten(root: dict[str, Value], path: str, value: Value) -> Value:
    """A copy with `value` at `path`, or without that entry for `_ABSENT`. None if the path cannot exist."""
    if (steps := _steps(path)) is None:
        return None
    holders: list[Value] = [root]
    for step in steps:
        holder = holders[-1]
        if type(step) is str and type(holder) is dict and (step in holder or value is not _ABSENT):
            holders.append(holder.get(step, {}))
        elif type(step) is int and type(holder) is list and step < len(holder):
            holders.append(holder[step])
        else:
            return None
    for holder, step in reversed(list(zip(holders, steps, strict=False))):
        copy = holder.copy()
        if value is _ABSENT:
            del copy[step]
        else:
            copy[step] = value
        value = copy
    return value


def _unset(entries: dict[str, Value], path: str) -> Value:
    changed = _rewritten(entries, path, _ABSENT)
    return entries if changed is None else changed


# fmt: off
ARRAY_METHODS = (
    Builtin(
        "filter", _ITEMS, _TEST, ARRAY,
        "The elements for which the test is true.",
        Example("[3, 8, 12].filter(it => it > 5)", "[8, 12]"), None,
        each=lambda items, test: [item for item in items if test(item) is True],
    ),
    Builtin(
        "map", _ITEMS, _CHANGE, ARRAY,
        "A new value for each element.",
        Example('["a", "b"].map(it => it.upper())', '["A", "B"]'), None,
        each=lambda items, change: [change(item) for item in items],
    ),
    Builtin(
        "flat_map", _ITEMS, _CHANGE, ARRAY,
        "Like `map`, but the arrays that it gives are joined into one. Nulls are dropped.",
        Example('["a b", "c"].flat_map(it => it.split(" "))', '["a", "b", "c"]'), None, each=_flat_map,
    ),
    Builtin(
        "any", _ITEMS, _TEST, BOOL,
        "Whether the test is true for some element.",
        Example("[3, 8].any(it => it > 10)", "false"), None,
        each=lambda items, test: any(test(item) is True for item in items),
    ),
    Builtin(
        "remove", _ITEMS, (Parameter("index", INT, strict=True),), ARRAY,
        "The array without the element at `index`, counting from 0. If there is none, nothing changes.",
        Example('["a", "b", "c"].remove(1)', '["a", "c"]'), _remove,
    ),
)

MAP_METHODS = (
    Builtin(
        "keys", _MAP, (), ARRAY,
        "The keys, in the map's order.",
        Example("{qty: 2, sku: 7}.keys()", '["qty", "sku"]'), list,
    ),
    Builtin(
        "values", _MAP, (), ARRAY,
        "The values, in the map's order.",
        Example("{qty: 2, sku: 7}.values()", "[2, 7]"), lambda entries: list(entries.values()),
    ),
    Builtin(
        "merge", _MAP, (_MAP.replace(name="other"),), MAP,
        "The entries of both maps. Where both have a key, `other` wins.",
        Example("{a: 1, b: 2}.merge({b: 9})", '{"a": 1, "b": 9}'), dict.__or__,
    ),
    Builtin(
        "set", _MAP, (text("path"), Parameter("value")), MAP,
        "The map with `value` at a path such as `a.b[0]`. Missing maps on the way are made. "
        "It gives null if something else is in the way, or an array is too short.",
        Example('{id: 1}.set("ship.city", "Oslo")', '{"id": 1, "ship": {"city": "Oslo"}}'),
        _rewritten, gives=always(MAP.or_null()),
    ),
    Builtin(
        "unset", _MAP, (text("path"),), MAP,
        "The map without what is at a path such as `a.b[0]`. If nothing is there, nothing changes.",
        Example('{tags: ["x", "y"]}.unset("tags[0]")', '{"tags": ["y"]}'), _unset,
    ),
    Builtin(
        "remove_field", _MAP, (text("key"),), MAP,
        "The map without one key. A dot in `key` is part of the name, not a path.",
        Example('{id: 1, pin: 2}.remove_field("pin")', '{"id": 1}'), _remove_field,
    ),
)
# fmt: on

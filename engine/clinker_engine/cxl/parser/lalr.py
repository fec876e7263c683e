"""Runs the tables that Lark has built. Lark could too, but it takes longer to import than a check does."""

from collections.abc import Callable
from functools import cache
from typing import Any

from clinker_engine.cxl.parser import build
from clinker_engine.cxl.parser.tables import END_STATE, RULES, STATES, SYMBOLS

# The symbol that it makes, how many it takes, and how. Without a function, it only renames one.
Rule = tuple[str, int, Callable[[build.Parts], object] | None]


@cache
def actions(state: int) -> dict[str, int | Rule]:
    """For each symbol that may come next, the state to shift to or the rule to reduce by."""
    symbols, targets, reductions = STATES[state]
    found: dict[str, int | Rule] = dict(zip(SYMBOLS[symbols].split(), targets, strict=True))
    for rule, lookaheads in reductions:
        symbol, size, alias = RULES[rule]
        found |= dict.fromkeys(SYMBOLS[lookaheads].split(), (symbol, size, build.callback(alias)))
    return found


@cache
def _goto(state: int, symbol: str, lookahead: str) -> int:
    """The state after a symbol, past the rules that only rename it: one for each level of precedence."""
    after = actions(state)[symbol]
    assert isinstance(after, int)
    rule = actions(after).get(lookahead)
    return _goto(state, rule[0], lookahead) if isinstance(rule, tuple) and not rule[2] else after


def feed(token: Any, states: list[int], values: list[Any] | None = None) -> bool:
    """Advances the stacks, and says whether the token fits. Without `values`, no tree is built."""
    kind = token.type
    while (action := actions(states[-1]).get(kind)) is not None:
        if isinstance(action, int):
            states.append(action)
            if values is not None:
                values.append(token)
            return True
        symbol, size, make = action
        del states[len(states) - size :]
        if make and values is not None:
            first = len(values) - size
            values[first:] = [make(values[first:])]
        states.append(after := _goto(states[-1], symbol, kind))
        if after == END_STATE:
            return True
    return False

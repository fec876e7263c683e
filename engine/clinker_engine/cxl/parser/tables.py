"""The LALR tables of `grammar.lark`. Building them takes longer than a whole check, so they are saved."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from lark.grammar import NonTerminal, Rule, Symbol
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift

from clinker_engine.record import Record

GRAMMAR = Path(__file__).with_name("grammar.lark")
SAVED = Path(__file__).with_name("tables.json")
START = "start"


class Tables(Record):
    """The parser's tables. Keywords and operators are named by their text, the rest as in the grammar."""

    patterns: dict[str, str]
    literals: list[str]
    rules: list[Rule]
    lalr: IntParseTable


@cache
def tables() -> Tables:
    saved = json.loads(SAVED.read_bytes())
    rules = [
        Rule(NonTerminal(origin), [Symbol(name) for name in expansion], alias=alias)
        for origin, expansion, alias in saved["rules"]
    ]
    states: dict[int, dict[str, Any]] = {}
    for number, (shifts, reductions) in enumerate(saved["states"]):
        states[number] = actions = {symbol: (Shift, to) for symbol, to in shifts.items()}
        for rule, lookaheads in reductions:
            actions.update(dict.fromkeys(saved["lookaheads"][lookaheads], (Reduce, rules[rule])))
    lalr = IntParseTable(states, {START: 0}, {START: saved["end"]})  # type: ignore[no-untyped-call]
    return Tables(saved["patterns"], saved["literals"], rules, lalr)


def render() -> str:
    """Builds the contents of `SAVED`. States are renumbered, since Lark's numbers vary by process."""
    from lark import Lark

    lark = Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr", lexer="basic", start=START)
    table = lark.parser.parser._parse_table
    patterns = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "re"}
    literals = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "str"}

    def spelt(symbol: str) -> str:
        return literals.get(symbol, symbol)

    numbers = {table.start_states[START]: 0}
    order = list(numbers)
    rule_numbers = {rule: number for number, rule in enumerate(lark.rules)}
    lookaheads: dict[tuple[str, ...], int] = {}
    states = []
    for state in order:
        shifts: dict[str, int] = {}
        reductions: dict[int, list[str]] = {}
        for symbol, (action, argument) in sorted(table.states[state].items()):
            if action is Reduce:
                reductions.setdefault(rule_numbers[argument], []).append(spelt(symbol))
                continue
            if argument not in numbers:
                numbers[argument] = len(order)
                order.append(argument)
            shifts[spelt(symbol)] = numbers[argument]
        shared = [
            (rule, lookaheads.setdefault(tuple(on), len(lookaheads))) for rule, on in reductions.items()
        ]
        states.append((shifts, shared))

    def builder(rule: Rule) -> str | None:
        return rule.alias or (None if rule.options.expand1 else rule.origin.name)

    saved = {
        "patterns": patterns,
        "literals": sorted(literals.values()),
        "rules": [(r.origin.name, [spelt(s.name) for s in r.expansion], builder(r)) for r in lark.rules],
        "lookaheads": list(lookaheads),
        "states": states,
        "end": numbers[table.end_states[START]],
    }
    return json.dumps(saved, separators=(",", ":")) + "\n"

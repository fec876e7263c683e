"""Has Lark build the LALR tables of CXL's grammar. That takes longer than a check, so they are saved."""

from pathlib import Path

from lark import Lark
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Reduce

from clinker_engine.cxl import parser

GRAMMAR = Path(parser.__file__).with_name("grammar.lark")
SAVED = GRAMMAR.with_name("tables.py")
START = "start"

_MODULE = '''\
"""The LALR tables of `grammar.lark`, written by `make generate`. Do not edit.

Keywords and operators are named by their text, and other symbols as in the grammar.
"""
# ruff: noqa: E501
# fmt: off

PATTERNS = {patterns!r}
LITERALS = frozenset({literals!r})
END_STATE = {end}
# The symbol that each rule makes, how many it takes, and its function in `build.py`.
RULES: tuple[tuple[str, int, str | None], ...] = ({rules})
# Lists of symbols, with spaces between.
SYMBOLS: tuple[str, ...] = ({symbols})
# Each state's shifts, as a list of `SYMBOLS` and the state after each; then its rules and their lookaheads.
STATES: tuple[tuple[int, tuple[int, ...], tuple[tuple[int, int], ...]], ...] = ({states})
'''


def grammar() -> Lark:
    return Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr", lexer="basic", start=START)


def render() -> str:
    """The contents of `SAVED`. States are renumbered, since Lark's numbers vary by process."""
    lark = grammar()
    table = lark.parser.parser._parse_table
    literals = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "str"}
    numbers = {table.start_states[START]: 0}
    order = list(numbers)
    rule_numbers = {rule: number for number, rule in enumerate(lark.rules)}
    lists: dict[str, int] = {}

    def listed(symbols: list[str]) -> int:
        return lists.setdefault(" ".join(literals.get(one, one) for one in symbols), len(lists))

    states = []
    for state in order:
        shifts: dict[str, int] = {}
        reductions: dict[int, list[str]] = {}
        for symbol, (action, argument) in sorted(table.states[state].items()):
            if action is Reduce:
                reductions.setdefault(rule_numbers[argument], []).append(symbol)
                continue
            if argument not in numbers:
                numbers[argument] = len(order)
                order.append(argument)
            shifts[symbol] = numbers[argument]
        rules = tuple((rule, listed(lookaheads)) for rule, lookaheads in reductions.items())
        states.append((listed(list(shifts)), tuple(shifts.values()), rules))
    return _MODULE.format(
        patterns={t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "re"},
        literals=sorted(literals.values()),
        end=numbers[table.end_states[START]],
        rules=_lines([(str(rule.origin.name), len(rule.expansion), _builder(rule)) for rule in lark.rules]),
        symbols=_lines(list(lists)),
        states=_lines(list(states)),
    )


def _builder(rule: Rule) -> str | None:
    name = rule.alias or (None if rule.options.expand1 else rule.origin.name)
    return name and str(name)


def _lines(items: list[object]) -> str:
    return "".join(f"\n    {item!r}," for item in items) + "\n"

"""Literal arguments that a method takes, but not as their author expects."""

import re

from clinker_engine.cxl.parser.literals import quoted
from clinker_engine.cxl.semantic_model import Checked, Findings
from clinker_engine.cxl.syntax import MethodCall, WindowCall, Word, constant
from clinker_engine.diagnostics.codes import cxl_traps as traps
from clinker_engine.diagnostics.diagnostic import Diagnostic, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import an, counted
from clinker_engine.values.types import Kind

# What a regex often holds and plain text hardly ever does, not even `C:\data`, `[2020-2024]` or `US$`.
_SIGNS_OF_REGEX = r"""(?x)
    (?<![\w:]) \\[dsw] (?![A-Za-z]) | \\[dswDSW] [+*{] | ^\\[DSW]$ | \\p\{
  | \[\^ [^]]{2,} \] | \[ (?:a-z|A-Z|a-f|A-F|[01]-9)+ [^]\w]* _? \] | \[ [^]]+ \] (?:[+*]|\{\d)
  | ^\[ (?!([^]])\1*\]) [^]\w]{2,} \]$
  | \w\.[*+]. | ^\^?\.[*+]. | \(\.[*+] | \{\d+,\d*\}$ | \(\?[i:] | \(\w+(?:\|\w+)+\) | ^\^.[+*] | .[+*]\$$
"""
_MONTH_OR_DAY = set("mbBhdejFDx")


def plain_text(checked: Checked, call: MethodCall) -> Findings:
    name = call.method.text
    if name not in ("replace", "split", "contains", "starts_with", "ends_with") or not call.arguments:
        return
    argument = call.arguments[0]
    if call in checked.references or not isinstance(text := constant(argument), str):
        return
    problem = f"`{name}` takes plain text, not a regex, and looks for these very characters"
    fixes = []
    # To `replace` an escaped character by itself is to unescape it.
    if re.fullmatch(r"\\[.|$^*+?()]", text) and text[1] not in map(constant, call.arguments):
        meant = text[1]
    elif (name == "starts_with" and re.fullmatch(r"\^[\w -]+", text)) or (
        name == "ends_with" and re.fullmatch(r"\*\.\w+", text)
    ):
        meant = text[1:]
    elif re.search(_SIGNS_OF_REGEX, text):
        if name == "contains":
            fixes.append(replacement(call.method.span, "matches"))
        message = f"{problem}; only `matches`, `find` and `capture` take a regex"
        yield Diagnostic(traps.REGEX_AS_TEXT, argument.span, message, fixes=tuple(fixes))
        return
    else:
        return
    better = quoted(meant, checked.text[argument.span.start])
    fix = replacement(argument.span, better)
    yield Diagnostic(traps.REGEX_AS_TEXT, argument.span, f"{problem}; write `{better}`", fixes=(fix,))


def capture(checked: Checked, call: MethodCall) -> Findings:
    if call.method.text != "capture" or call in checked.references:
        return
    match [constant(argument) for argument in call.arguments]:
        case [str(pattern), int(number)] if number > 0:
            from clinker_engine.values.regex.parse import count_groups

            if (groups := count_groups(pattern)) is not None and number > groups:
                message = (
                    f"the regex has {counted(groups, 'group')}, so group {number} is always null; groups are "
                    "in parentheses and count from 1, and 0 is the whole match"
                )
                yield Diagnostic(traps.ALWAYS_NULL, call.arguments[1].span, message)
        # One group that neither holds a choice nor is repeated can only be there to be taken out.
        case [str(pattern)] if (
            parts := re.fullmatch(r"\^?([^()|]*)(?<![\\[])\([^()|?]+\)(?![?*+{])([^()|]*?)\$?", pattern)
        ) and any(parts.groups()):
            end = call.arguments[0].outer.end
            fix = replacement(Span(end, end), ", 1", "Take group 1")
            message = "without a number `capture` gives the whole match, not the group; add `, 1`"
            yield Diagnostic(traps.MISREAD_ARGUMENT, call.arguments[0].span, message, fixes=(fix,))


def negative_count(checked: Checked, call: MethodCall) -> Findings:
    name = call.method.text
    negative = [one for one in call.arguments if type(count := constant(one)) is int and count < 0]
    if not negative or call in checked.references:
        return
    argument, kind = negative[0], checked.types[call.receiver].kind
    if name == "substring" and argument is call.arguments[0]:
        form = f"right({-constant(argument)})"
        message = f"a negative start counts as 0, not from the end; `{form}` gives the end of the text"
        fix = replacement(Span(call.method.span.start, call.span.end), form)
        yield Diagnostic(
            traps.MISREAD_ARGUMENT, argument.span, message, fixes=(fix,) if len(call.arguments) == 1 else ()
        )
    elif name == "substring":
        message = "a negative length takes all the rest, and cuts nothing off; work it out from `length()`"
        yield Diagnostic(traps.MISREAD_ARGUMENT, argument.span, message)
    elif name in ("left", "right", "pad_left", "pad_right", "repeat"):
        yield Diagnostic(traps.ALWAYS_NULL, argument.span, f"`{name}` of a negative number always gives null")
    elif (name, kind) in (("round", Kind.INT), ("round", Kind.DECIMAL), ("round_to", Kind.DECIMAL)):
        message = f"for {an(kind)} negative places count as 0; to round to tens, use `to_float()` first"
        yield Diagnostic(traps.MISREAD_ARGUMENT, argument.span, message)


def negative_offset(checked: Checked, call: WindowCall) -> Findings:
    other = {"lag": "lead", "lead": "lag"}.get(call.function.text)
    if other and call.arguments and type(rows := constant(call.arguments[0])) is int and rows < 0:
        form = f"{other}({-rows})"
        message = f"a negative offset counts as 0, so this is the row itself; write `{form}`"
        fix = replacement(Span(call.function.span.start, call.span.end), form)
        yield Diagnostic(traps.MISREAD_ARGUMENT, call.arguments[0].span, message, fixes=(fix,))


def fill(checked: Checked, call: MethodCall) -> Findings:
    if call.method.text in ("pad_left", "pad_right") and len(call.arguments) == 2:
        text = constant(call.arguments[1])
        if isinstance(text, str) and text.isascii() and len(set(text)) > 1:
            message = f"`{call.method.text}` fills with the first of these characters, and ignores the rest"
            yield Diagnostic(traps.MISREAD_ARGUMENT, call.arguments[1].span, message)


def bounds(checked: Checked, call: MethodCall) -> Findings:
    match call:
        case MethodCall(method=Word(text="clamp"), arguments=[low, high]):
            problem = "the lower bound comes first, so this gives one of the two bounds for every value"
            start = call.method.span.start
        case MethodCall(
            method=Word(text="min" | "max" as outer),
            arguments=[second],
            receiver=MethodCall(method=Word(text="min" | "max") as inner, arguments=[first]),
        ) if inner.text != outer:
            low, high = (second, first) if outer == "max" else (first, second)
            problem = f"`min` caps a value and `max` raises it, so this is always {checked.written(second)}"
            start = inner.span.start
        case _:
            return
    least, most = constant(high), constant(low)
    if {type(least), type(most)} <= {int, float} and least < most and call not in checked.references:
        at, form = Span(start, call.span.end), f"clamp({checked.written(high)}, {checked.written(low)})"
        message = f"{problem}; write `{form}`"
        yield Diagnostic(traps.MISREAD_ARGUMENT, at, message, fixes=(replacement(at, form),))


def week_year(checked: Checked, call: MethodCall) -> Findings:
    argument = call.arguments[0] if call.method.text == "format_date" and call.arguments else None
    if not (argument and isinstance(pattern := constant(argument), str)):
        return
    codes = set(re.findall("%[-_0]?(.)", pattern))
    if "V" in codes and codes & set("Yy") and not codes & {*"Gg", *_MONTH_OR_DAY}:
        problem, swaps = "`%V` is the ISO week, whose year is `%G`", {"%Y": "%G", "%y": "%g"}
    elif codes & set("Gg") and codes & {*"UW", *_MONTH_OR_DAY} and not codes & set("VYyF"):
        problem, swaps = "`%G` is the year of the ISO week, not of the calendar", {"%G": "%Y", "%g": "%y"}
    else:
        return
    better = re.sub("%.", lambda code: swaps.get(code[0], code[0]), argument.span.of(checked.text))
    message = f"{problem}, so days around New Year get the wrong year"
    yield Diagnostic(traps.DATE_PATTERN, argument.span, message, fixes=(replacement(argument.span, better),))


LINTS = (
    (MethodCall, plain_text),
    (MethodCall, capture),
    (MethodCall, negative_count),
    (WindowCall, negative_offset),
    (MethodCall, fill),
    (MethodCall, bounds),
    (MethodCall, week_year),
)

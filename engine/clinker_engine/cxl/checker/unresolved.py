"""Explains names that refer to nothing, and offers what was probably meant."""

import re
from collections.abc import Iterable

from clinker_engine.cxl import syntax
from clinker_engine.cxl.builtins.table import METHODS
from clinker_engine.cxl.checker.resolve import Resolved
from clinker_engine.cxl.parser.errors import common_mistake_at
from clinker_engine.cxl.parser.literals import quoted
from clinker_engine.cxl.scope import BUILTIN_VARIABLES, CxlContext
from clinker_engine.cxl.semantic_model import Checked, Findings, Local, Module
from clinker_engine.cxl.syntax import Dotted, MethodCall, Name, Variable, Word, is_name
from clinker_engine.diagnostics.code import Code
from clinker_engine.diagnostics.codes import cxl as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed, nearest
from clinker_engine.values.types import Kind

_CONSTANTS = {"true": "true", "false": "false", "now": "now"} | dict.fromkeys(("null", "none", "nil"), "null")
_DECLARED_IN = {
    "vars": "declare it under `pipeline.vars`",
    "config": "`$config` holds the parameters of a composition, from its `config_schema`",
}


def unresolved(checked: Checked, resolved: Resolved) -> Findings:
    for node in resolved.unknown:
        if isinstance(node, Name):
            yield from _name(checked, node)
        elif isinstance(node, Dotted):
            yield from _dotted(checked, node, resolved)
        elif isinstance(node, MethodCall):
            yield from _call(checked, node, resolved)
    for comprehension in resolved.shadowing:
        binding = comprehension.binding
        message = f"`{binding.text}` is already a name here; a comprehension must bind a new one"
        yield Diagnostic(codes.SHADOWED_BINDING, binding.span, message, "E203")


def misspelling(
    code: Code, word: Word, problem: str, known: Iterable[str], clinker_code: str | None, advice: str = ""
) -> Diagnostic[Span]:
    """A diagnostic of `problem`, with a fix to the nearest known name, or else with `advice`."""
    near = nearest(word.text, known)
    if near is None:
        return Diagnostic(code, word.span, f"{problem}; {advice}" if advice else problem, clinker_code)
    if not is_name(near):
        message = f"{problem}; CXL cannot spell `{near}`, so rename that column with `source_name`"
        return Diagnostic(code, word.span, message, clinker_code)
    fix = replacement(word.span, near)
    return Diagnostic(code, word.span, f"{problem}; did you mean `{near}`?", clinker_code, (fix,))


def _name(checked: Checked, node: Name) -> Findings:
    scope, name = checked.scope, node.name

    def error(message: str, *fixes: Fix[Span]) -> Diagnostic[Span]:
        return Diagnostic(codes.UNKNOWN_NAME, node.span, message, "E203", fixes)

    if owners := scope.owners(name):
        choices = [f"{owner}.{name}" for owner in owners]
        message = f"more than one input has a column `{name}`; write {listed(choices, 'or')}"
        fixes = tuple(replacement(node.span, choice) for choice in choices)
        yield Diagnostic(codes.AMBIGUOUS_COLUMN, node.span, message, "E200", fixes)
    elif name == "it":
        yield error("`it` exists only in a closure; write `it => ...` as the method's argument")
    elif not all(row.complete for row in scope.rows) or _may_be_defined(checked, name):
        return
    elif mistake := common_mistake_at(checked.text, node.span, parsed=True):
        yield mistake.replace(clinker_code="E203")
    elif keyword := _CONSTANTS.get(name.lower()):
        yield error(f"CXL writes `{keyword}`, not `{name}`", replacement(node.span, keyword, safe=True))
    elif definition := _definition_elsewhere(checked, node):
        yield _out_of_scope(checked, node, definition)
    elif name in scope.inputs:
        yield error(f"`{name}` is an input, not a column; write `{name}.column`")
    elif f"vars.{name}" in scope.variables:
        yield error(f"`{name}` is a variable; write `$vars.{name}`", replacement(node.span, f"$vars.{name}"))
    else:
        yield _unknown_name(checked, node)


def _may_be_defined(checked: Checked, name: str) -> bool:
    """Whether a statement that did not parse seems to define it."""
    nodes = checked.nodes if checked.program.errors else ()
    broken = (node for node in nodes if isinstance(node, syntax.Broken))
    return any(re.search(rf"\b{name}\s*(=(?!=)|\sin\b)", node.span.of(checked.text)) for node in broken)


def _definition_elsewhere(checked: Checked, node: Name) -> syntax.SyntaxNode | None:
    for other in checked.nodes:
        if isinstance(other, syntax.Emit | syntax.Let) and other.name.text == node.name:
            if not other.span.touches(node.span.start) or isinstance(other, syntax.Let):
                return other
        elif isinstance(local := checked.references.get(other), Local) and local.word.text == node.name:
            return local.binder
    return None


def _out_of_scope(checked: Checked, node: Name, definition: syntax.SyntaxNode) -> Diagnostic[Span]:
    name = node.name
    fixes = []
    if isinstance(definition, syntax.Emit):
        advice = "repeat its aggregate" if checked.scope.role.aggregates else "name the value with `let`"
        message = f"`{name}` is emitted here, and a block cannot read what it emits; {advice}"
        if definition.span.end <= node.span.start:
            start, end = definition.span
            edits = (
                Edit(Span(start, start + len("emit")), "let"),
                Edit(Span(end, end), f"\nemit {name} = {name}"),
            )
            fixes.append(Fix(f"Name the value with `let {name}`", edits))
    elif definition.span.end > node.span.start:
        message = f"`{name}` is not defined yet; a `let` can be read only after its own statement"
    else:
        message = f"`{name}` exists only inside the block that defines it"
    there = definition.name.span if isinstance(definition, syntax.Emit | syntax.Let) else definition.span
    related = (Related[Span](there, "defined here"),)
    return Diagnostic(codes.UNKNOWN_NAME, node.span, message, "E203", tuple(fixes), related)


def _unknown_name(checked: Checked, node: Name) -> Diagnostic[Span]:
    scope, name = checked.scope, node.name
    columns = [column for row in scope.rows for column in row.types]
    locals_ = [found.word.text for found in checked.references.values() if isinstance(found, Local)]
    problem = f"there is no column `{name}`"
    advice = f"the columns are {listed(columns)}" if columns else ""
    parent = checked.parents[node]
    if scope.role is CxlContext.MODULE:
        problem, advice = f"`{name}` is not defined", "a module sees no columns, so pass it as a parameter"
    elif isinstance(parent, MethodCall) and parent.receiver is node and parent.method.text not in METHODS:
        advice = f"if it is a module, start with `use {name}`"
    found = misspelling(codes.UNKNOWN_NAME, Word(node.span, name), problem, columns + locals_, "E203", advice)
    if not (words := _unquoted_text(checked, node)):
        return found
    text = quoted(words.of(checked.text), "'")
    fix = replacement(words, text, f"Quote it: `{text}`")
    shown = f'"{text}"' if node is checked.value or words != node.span else text
    if found.fixes:
        return found.replace(message=f"{found.message} For text, write `{shown}`", fixes=(*found.fixes, fix))
    return found.replace(at=words, message=f"{problem}; to mean the text, quote it: `{shown}`", fixes=(fix,))


def _unquoted_text(checked: Checked, node: Name) -> Span | None:
    """The span to put in quotes, if an unknown name stands where a string is expected."""
    scope, parent = checked.scope, checked.parents[node]
    if scope.role is CxlContext.RESHAPE_VALUE and re.fullmatch(r"[A-Za-z][\w /-]*\s*", checked.text):
        target = scope.row.types.get(scope.target or "")
        is_prose = not checked.columns_read or isinstance(parent, syntax.Bare)
        if is_prose and (target is None or target.kind in (Kind.STRING, Kind.ANY)):
            return Span(0, len(checked.text.rstrip()))
    peers: Iterable[syntax.SyntaxNode | None] = ()
    match parent:
        case syntax.Binary(operator=Word(text="==" | "!=" | "??")):
            peers = parent.children
        case syntax.If(then=then, otherwise=otherwise) if node is not parent.condition:
            peers = then, otherwise
        case syntax.Arm(pattern=pattern) if pattern is node:
            peers = checked.parents[parent].children[:1]
    types = (checked.types[peer] for peer in peers if isinstance(peer, syntax.Expr))
    return node.span if any(found.kind is Kind.STRING for found in types) else None


def _dotted(checked: Checked, node: Dotted, resolved: Resolved) -> Findings:
    scope, (first, second, *more) = checked.scope, node.parts
    code = "E304" if scope.role is CxlContext.COMBINE_WHERE else "E308"
    if not scope.inputs:
        if first.text in resolved.imports and not more:
            yield from _member(resolved.imports[first.text], first.text, second, node)
        else:
            message = f'`{first.text}` is not a module that this one imports; read a map with `m["key"]`'
            yield Diagnostic(codes.UNKNOWN_NAME, node.span, message)
    elif first.text in resolved.imports:
        message = "a combine cannot read a module's constant; wrap it in a function of the module"
        yield Diagnostic(codes.UNKNOWN_MEMBER, node.span, message, code)
    elif first.text not in scope.inputs:
        problem, advice = f"there is no input `{first.text}`", f"the inputs are {listed(scope.inputs)}"
        yield misspelling(codes.UNKNOWN_NAME, first, problem, scope.inputs, code, advice)
    elif more:
        method = more[-1].text in METHODS
        advice = "a method needs parentheses" if method else "a column is written `input.column`"
        fix = replacement(Span(node.span.end, node.span.end), "()", "Add `()`")
        message = f"this name has too many parts; {advice}"
        yield Diagnostic(codes.UNKNOWN_NAME, node.span, message, code, (fix,) if method else ())
    elif (row := scope.inputs[first.text]).complete:
        problem = f"input `{first.text}` has no column `{second.text}`"
        if owners := scope.owners(second.text):
            message, fix = f"{problem}; `{owners[0]}` has", replacement(first.span, f"{owners[0]}")
            yield Diagnostic(codes.UNKNOWN_NAME, node.span, message, code, (fix,))
        else:
            yield misspelling(
                codes.UNKNOWN_NAME, second, problem, row.types, code, f"it has {listed(row.types)}"
            )


def _call(checked: Checked, call: MethodCall, resolved: Resolved) -> Findings:
    name, scope = call.method.text, checked.scope
    if not isinstance(call.receiver, Name):
        if all(row.complete for row in scope.rows):
            yield misspelling(
                codes.UNKNOWN_NAME, call.method, f"there is no column `{name}`", scope.row.types, "E200"
            )
    elif (alias := call.receiver.name) in resolved.imports:
        yield from _member(resolved.imports[alias], alias, call.method, call)
    else:
        message = f"a function of the same module is called as `{alias}.call(...)`"
        yield Diagnostic(
            codes.UNKNOWN_MEMBER, call.method.span, message, None, (replacement(call.method.span, "call"),)
        )


def _member(module: Module | None, alias: str, word: Word, node: Dotted | MethodCall) -> Findings:
    if module is None or module.problem or module.program.errors:
        return
    called = isinstance(node, MethodCall)
    full = f"{alias}.{word.text}"
    if word.text in module.members:
        advice = (
            f"a constant; write `{full}` without parentheses"
            if called
            else f"a function; call it: `{full}(...)`"
        )
        fixes = (replacement(node.span, full),) if called else ()
        yield Diagnostic(codes.UNKNOWN_MEMBER, node.span, f"`{full}` is {advice}", "E203", fixes)
    else:
        kind, known = ("function", module.functions) if called else ("constant", module.constants)
        problem = f"module `{module.name}` has no {kind} `{word.text}`"
        yield misspelling(
            codes.UNKNOWN_MEMBER, word, problem, known, "E203", f"it has {listed(known) or 'none'}"
        )


def undeclared(checked: Checked, variable: Variable) -> Diagnostic[Span]:
    scope, key, namespace = checked.scope, variable.key, variable.namespace
    if mistake := common_mistake_at(checked.text, variable.span, parsed=True):
        return mistake.replace(clinker_code="E203")
    if key in scope.hidden_variables:
        message = f"`${key}` belongs to the caller; let it in under `_compose.scoped_vars.{namespace}`"
        return Diagnostic(codes.UNKNOWN_VARIABLE, variable.span, message, "E173")
    word = variable.path[-1]
    keys = [*scope.variables, *(BUILTIN_VARIABLES if len(variable.path) == 1 else ())]
    if namesake := next((other for other in keys if other.partition(".")[2] == word.text), None):
        message = f"there is no `${key}`; did you mean `${namesake}`?"
        fix = replacement(variable.span, f"${namesake}")
        return Diagnostic(codes.UNKNOWN_VARIABLE, variable.span, message, "E203", (fix,))
    known = [other.partition(".")[2] for other in keys if other.startswith(f"{namespace}.")]
    advice = _DECLARED_IN.get(namespace, "declare it under `declares` in the transform that writes it")
    advice = f"`${namespace}` has {listed(known)}" if known else advice
    found = misspelling(
        codes.UNKNOWN_VARIABLE, word, f"there is no `{variable.span.of(checked.text)}`", known, "E203", advice
    )
    return found.replace(at=variable.span)

"""Finds what the grammar allows but Clinker's parser refuses, including its size limits."""

from collections.abc import Iterator

from clinker_engine.cxl import syntax
from clinker_engine.cxl.parser.lexer import tokens
from clinker_engine.cxl.scope import NAMESPACES, WRITABLE_NAMESPACES
from clinker_engine.cxl.syntax import COMPARISONS, Binary, Expr, Statement, SyntaxNode
from clinker_engine.diagnostics.codes.cxl import CXL_SYNTAX, CXL_TOO_LARGE
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, Related, replacement
from clinker_engine.text.source import Span
from clinker_engine.text.wording import listed, nearest

MAX_BYTES = 64 * 1024
MAX_DEPTH = 256
MAX_BLOCK_DEPTH = 32


def too_long(text: str) -> Diagnostic[Span] | None:
    size = len(text.encode(errors="replace"))
    if size <= MAX_BYTES:
        return None
    message = f"this CXL is {size:,} bytes long, and Clinker reads at most {MAX_BYTES:,}; split it up"
    return Diagnostic(CXL_TOO_LARGE, Span(0, len(text[:80].partition("\n")[0])), message)


def too_deep(statements: tuple[Statement, ...]) -> Diagnostic[Span] | None:
    """Checks the nesting limits. As in Clinker's parser, a left operand or a receiver adds no level."""
    pending: list[tuple[SyntaxNode, int, int]] = [(statement, 0, 0) for statement in statements]
    while pending:
        node, depth, blocks = pending.pop()
        blocks += isinstance(node, syntax.EmitEach)
        if blocks > MAX_BLOCK_DEPTH:
            message = f"`emit each` blocks nest at most {MAX_BLOCK_DEPTH} deep; flatten some with `flat_map`"
            return Diagnostic(CXL_TOO_LARGE, Span(node.span.start, node.span.start + len("emit")), message)
        if depth > MAX_DEPTH:
            message = f"expressions nest at most {MAX_DEPTH} deep; move part of this one into a `let`"
            return Diagnostic(CXL_TOO_LARGE, Span(node.span.start, node.span.start + 1), message)
        flat = node.children[0] if isinstance(node, Binary | syntax.Subscript | syntax.MethodCall) else None
        for child in node.children:
            nests = isinstance(child, Expr) and not isinstance(child, syntax.Closure | syntax.Broken)
            levels = len(child.parentheses) + (nests and child is not flat) if isinstance(child, Expr) else 0
            pending.append((child, depth + levels, blocks))
    return None


def syntax_errors(
    text: str, statements: tuple[Statement, ...], nodes: list[SyntaxNode]
) -> Iterator[Diagnostic[Span]]:
    yield from _late_imports(text, statements)
    for node in nodes:
        if isinstance(node, Binary):
            if _is_comparison(node) and isinstance(node.left, Binary) and _is_comparison(node.left):
                yield from _chained(text, node, node.left)
        elif isinstance(node, syntax.Variable) and node.namespace not in NAMESPACES:
            yield _unknown_namespace(node)
        elif isinstance(node, syntax.EmitVariable):
            yield from _unwritable(node.target)
        elif isinstance(node, syntax.MapLiteral):
            yield from _bad_keys(node)
        elif isinstance(node, syntax.Distinct) and not node.by:
            yield from _missing_by(text, node)


def _late_imports(text: str, statements: tuple[Statement, ...]) -> Iterator[Diagnostic[Span]]:
    first = next((s for s in statements if not isinstance(s, syntax.Use)), None)
    for use in statements:
        if first and isinstance(use, syntax.Use) and use.span > first.span:
            top = Span(first.span.start, first.span.start)
            line = Span(
                len(text[: use.span.start].rstrip(" \t").removesuffix("\n").rstrip("\r")), use.span.end
            )
            fix = Fix("Move it to the top", (Edit(top, use.span.of(text) + "\n"), Edit(line, "")))
            alone = text[use.span.end : use.span.end + 1] in "\r\n"
            message = "`use` must come before every other statement"
            yield Diagnostic(CXL_SYNTAX, use.span, message, fixes=(fix,) if alone else ())


def _is_comparison(node: Expr) -> bool:
    return isinstance(node, Binary) and node.operator.text in COMPARISONS


def _chained(text: str, node: Binary, left: Binary) -> Iterator[Diagnostic[Span]]:
    if left.parentheses:
        message = (
            "CXL cannot compare the result of a comparison, even in parentheses; put it in a `let` first"
        )
        yield Diagnostic(CXL_SYNTAX, node.span, message)
    elif not _is_comparison(left.left):
        after = Span(left.span.end, left.span.end)
        fix = replacement(after, f" and {left.right.outer.of(text)}", "Join the comparisons with `and`")
        message = "comparisons do not chain; write each on its own and join them with `and`"
        yield Diagnostic(CXL_SYNTAX, node.span, message, fixes=(fix,))


def _unknown_namespace(variable: syntax.Variable) -> Diagnostic[Span]:
    at = Span(variable.span.start, variable.span.start + len(variable.namespace) + 1)
    near = nearest(variable.namespace, NAMESPACES)
    advice = {
        "env": "to read the environment, write `${NAME}` in the YAML",
        "meta": "CXL cannot read the columns that a reshape adds",
        "ck": "read the key's own column instead",
    }.get(variable.namespace, f"there are {listed('$' + name for name in NAMESPACES)}")
    message = f"there is no `${variable.namespace}`; " + (f"did you mean `${near}`?" if near else advice)
    return Diagnostic(CXL_SYNTAX, at, message, fixes=(replacement(at, f"${near}"),) if near else ())


def _unwritable(target: syntax.Variable) -> Iterator[Diagnostic[Span]]:
    if target.namespace in NAMESPACES and target.namespace not in WRITABLE_NAMESPACES:
        writable = listed(("$" + name for name in WRITABLE_NAMESPACES), "or")
        message = f"`${target.namespace}` is read-only; `emit` writes a column, or a variable of {writable}"
        yield Diagnostic(CXL_SYNTAX, target.span, message)


def _bad_keys(literal: syntax.MapLiteral) -> Iterator[Diagnostic[Span]]:
    seen: dict[str, Span] = {}
    for entry in literal.entries:
        if entry.computed or not isinstance(entry.key, syntax.Literal):
            continue
        at, written = entry.key.span, str(entry.key.value)
        key = written.removeprefix("\\")
        if key != written and not (key.startswith(("@", "\\")) or key == "#text"):
            message = "a key may start with a backslash only before `@`, `#text` or another backslash"
            yield Diagnostic(CXL_SYNTAX, at, message)
        elif seen.setdefault(key, at) != at:
            first = Related[Span](seen[key], "first given here")
            yield Diagnostic(CXL_SYNTAX, at, f"this map has the key `{key}` twice", related=(first,))


def _missing_by(text: str, distinct: syntax.Distinct) -> Iterator[Diagnostic[Span]]:
    end = distinct.span.end
    after = tokens(text[end : end + 200])[:1]
    if after and after[0].type == "NAME":
        at = after[0].span.shifted(end)
        fix = replacement(Span(at.start, at.start), "by ", "Insert `by`", safe=True)
        yield Diagnostic(CXL_SYNTAX, at, f"write `distinct by {after[0].text}`", fixes=(fix,))

"""A combine's inputs, keys and body."""

from collections.abc import Iterator

from clinker_engine.analysis.binding.kinds import is_qualifier
from clinker_engine.analysis.joins import Join, JoinComparison, join_of
from clinker_engine.analysis.node import Expression, Node, Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.nodes import CombineNode
from clinker_engine.cxl import syntax
from clinker_engine.cxl.semantic_model import Checked
from clinker_engine.diagnostics.codes import joins as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix
from clinker_engine.text.source import Span
from clinker_engine.text.wording import an, counted, listed
from clinker_engine.values.types import Kind

_MOST_INPUTS = 8
_NUMBERS = {Kind.INT, Kind.FLOAT, Kind.DECIMAL}
_ORDERED = ({Kind.INT, Kind.FLOAT}, {Kind.INT, Kind.DECIMAL}, {Kind.DATE}, {Kind.DATE_TIME})


def check_combine_inputs(node: Node[CombineNode]) -> Iterator[Problem]:
    model, drive = node.model, node.model.config.drive
    if "input" in model.broken or "input" not in model.yaml.entries:
        return
    if not 2 <= len(model.input) <= _MOST_INPUTS:
        advice = "add another under `input`" if len(model.input) < 2 else "chain a second combine"
        message = (
            f"a combine joins 2 to {_MOST_INPUTS} inputs, but this has {counted(len(model.input), 'input')}; "
            f"{advice}"
        )
        yield Diagnostic(codes.COMBINE_INPUT_COUNT, model.key_at("input"), message, "E300")
    elif len(model.input) > 2 and model.config.match == "collect":
        message = "`match: collect` works with two inputs only, so the run fails; chain a second combine"
        yield Diagnostic(codes.COLLECT_MANY, model.config.at("match"), message)
    for name in model.input:
        if not is_qualifier(name):
            message = f"`{name}` cannot qualify columns: it may not start with `$` or hold a dot"
            yield Diagnostic(codes.INVALID_QUALIFIER, name.place, message, "E301")
    if drive is not None and drive.known and drive not in model.input:
        problem = did_you_mean(
            codes.UNKNOWN_DRIVER, drive, f"`{drive}` is not a key of `input`", model.input, "E306"
        )
        meant = next((name for name, reference in model.input.items() if reference == drive), None)
        yield problem.replace(fixes=retyped(drive.scalar, meant, safe=True)) if meant else problem


def check_combine_body(node: Node[CombineNode]) -> Iterator[Problem]:
    config = node.model.config
    body = node.expression(config.cxl)
    if not config.cxl.known or "match" in config.broken:
        return
    if config.match == "collect" and config.cxl.strip():
        message = '`match: collect` makes the row itself and runs no `cxl`; write `cxl: ""`, or `match: all`'
        yield Diagnostic(codes.COMBINE_BODY, config.at("match"), message, "E311")
    elif config.match != "collect" and body.sound and not body.checked.emits:
        message = "a combine passes no column on by itself; `emit` each one that you want"
        yield Diagnostic(codes.COMBINE_BODY, config.at("cxl"), message, "E309")


def check_join(node: Node[CombineNode]) -> Iterator[Problem]:
    where = node.expression(node.model.config.where)
    if not (where.sound and where.checked.value) or len(node.inputs) > _MOST_INPUTS:
        return
    join = join_of(node)
    if apart := _unjoined(join, [str(name) for name in node.model.input]):
        first = node.inputs[0].alias
        message = (
            f"nothing links {listed(apart)} to `{first}`; compare them, as in `{first}.id == {apart[0]}.id`, "
            "outside any `or` or `not`"
        )
        yield Diagnostic(codes.UNJOINED_INPUT, where.at(where.checked.value.span), message, "E305")
    for link in join.ranges:
        kinds = _kind(link.left.expr, join.where), _kind(link.right.expr, join.where)
        is_definite = Kind.NUMERIC not in {
            join.where.types[side.expr].kind for side in (link.left, link.right)
        }
        ordered = any(set(kinds) <= allowed for allowed in _ORDERED) and (is_definite or kinds[0] is kinds[1])
        if not ordered and Kind.UNKNOWN not in kinds:
            message = (
                f"a join cannot compare `{kinds[0]}` with `{kinds[1]}` by `{link.test.operator.text}`; "
                "it takes numbers of a known kind, dates or date-times, so convert both or move this "
                "to a `filter` in `cxl`"
            )
            yield Diagnostic(codes.RANGE_KEY_TYPE, where.at(link.test.span), message, "E327")
    for link in join.equalities:
        yield from _key_types(link, where)


def _unjoined(join: Join, qualifiers: list[str]) -> list[str]:
    joined = {qualifiers[0]}
    for _ in qualifiers:
        for link in (*join.equalities, *join.ranges):
            if joined & (ends := {link.left.qualifier, link.right.qualifier}):
                joined |= ends
    return [name for name in qualifiers if name not in joined]


def _kind(expr: syntax.Expr, where: Checked) -> Kind:
    """The kind of a join key. `abs`, `min`, `max` and `clamp` keep a kind that all their operands share."""
    kinds, pending = set(), [expr]
    while pending:
        part = pending.pop()
        kind = where.types[part].kind
        if kind is Kind.NUMERIC and isinstance(part, syntax.MethodCall):
            pending += part.receiver, *part.arguments
        else:
            kinds.add(kind)
    return Kind.UNKNOWN if Kind.UNKNOWN in kinds else kinds.pop() if len(kinds) == 1 else Kind.NUMERIC


def _key_types(link: JoinComparison, where: Expression) -> Iterator[Problem]:
    sides = {_kind(side.expr, where.checked): side.expr for side in (link.left, link.right)}
    # Clinker types `round` as a float, though it leaves an int as it is.
    match sides.get(Kind.FLOAT):
        case syntax.MethodCall(method=syntax.Word(text="round"), receiver=receiver):
            if where.checked.types[receiver].kind is Kind.INT:
                return
    if len(sides) == 2 and Kind.INT in sides and sides.keys() <= _NUMBERS:
        whole = sides.pop(Kind.INT)
        (other,) = sides
        written = whole.span.of(where.text)
        operand = written if isinstance(whole, syntax.Dotted | syntax.MethodCall) else f"({written})"
        converted = f"{operand}.to_{other}()"
        message = f"as join keys an `int` never equals {an(other)}, so no row matches; write `{converted}`"
        fix = Fix[Span](f"Replace with `{converted}`", (Edit(whole.span, converted),))
        yield where.text.scalar.embed(Diagnostic(codes.JOIN_KEY_TYPES, link.test.span, message, None, (fix,)))

"""The rules of a reshape and of a cull."""

from collections.abc import Iterator

from clinker_engine.analysis.graph import Graph
from clinker_engine.analysis.node import Node, Problem, cached_on_node
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.edits import retyped
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.groups import ReshapeRule
from clinker_engine.config.model.nodes import CullNode, ReshapeNode
from clinker_engine.config.tree import Place
from clinker_engine.cxl.satisfiability import cases_of
from clinker_engine.diagnostics.codes import groups as codes
from clinker_engine.diagnostics.codes.columns import IGNORED_COLUMN, UNKNOWN_KEY_COLUMN
from clinker_engine.diagnostics.diagnostic import Diagnostic, Fix, Related, replacement
from clinker_engine.text.wording import listed, nearest

# How many earlier rules on the same column each rule is compared with.
_MOST_COMPARED = 16


def check_set(node: Node[ReshapeNode]) -> Iterator[Problem]:
    config, columns = node.model.config, node.incoming
    for rule in config.rules:
        written = rule.mutate.set if rule.mutate else {}
        for name in written:
            if name in config.partition_by:
                message = (
                    f"`{name}` is in `partition_by`, and a row cannot leave its group; set it in a transform"
                )
                yield Diagnostic(codes.FIXED_COLUMN, name.place, message, "E200")
            elif name.startswith("$"):
                yield Diagnostic(codes.FIXED_COLUMN, name.place, f"only Clinker can set `{name}`", "E200")
            elif name.known and columns.lacks(name):
                free = [
                    other for other in columns if other not in written and other not in config.partition_by
                ]
                yield _no_such_column(name, free, "").replace(code=UNKNOWN_KEY_COLUMN, clinker_code="E200")


def check_overrides(node: Node[ReshapeNode]) -> Iterator[Problem]:
    columns = node.incoming
    for synthesis in filter(None, (rule.synthesize for rule in node.model.config.rules)):
        missing = [name for name in columns if name not in synthesis.overrides]
        unknown = [name for name in synthesis.overrides if name.known and columns.lacks(name)]
        if synthesis.copy_from == "none" and missing and not synthesis.broken:
            typos = {near: name for name in unknown if (near := nearest(name, missing))}
            at = synthesis.at("copy_from")
            fixes: tuple[Fix[Place], ...] = (replacement(at, "trigger"),)
            if len(typos) == len(missing) == 1:
                at, fixes = typos[missing[0]].place, retyped(typos[missing[0]].scalar, missing[0])
                unknown.remove(typos[missing[0]])
            message = (
                f"`copy_from: none` starts from an empty row, but `overrides` lacks {listed(missing)}; give "
                "every column a value, or write `copy_from: trigger`"
            )
            yield Diagnostic(codes.INCOMPLETE_ROW, at, message, "E200", fixes)
        yield from (_no_such_column(name, missing, ", so Clinker drops this value") for name in unknown)


def _no_such_column(name: Text, free: list[str], harm: str) -> Problem:
    message = f"there is no column `{name}`{harm}"
    if nearest(name, free):
        return did_you_mean(IGNORED_COLUMN, name, message, free)
    advice = "a reshape cannot add columns, so `emit` it in a transform first"
    return Diagnostic(IGNORED_COLUMN, name.place, f"{message}; {advice}")


def check_conflicts(graph: Graph) -> Iterator[Problem]:
    for node in graph.of(ReshapeNode):
        for problem, columns in _conflicts(node):
            origins = (
                graph.by_name.get(node.incoming[name].origin) for name in columns if name in node.incoming
            )
            # Computed columns, such as two flags, may exclude each other in a way that is not seen here.
            is_computed = len(columns) > 1 and any(one and one.kind != "source" for one in origins)
            yield problem.replace(code=problem.code.hint_if(is_computed))


@cached_on_node
def _conflicts(node: Node[ReshapeNode]) -> list[tuple[Problem, set[str]]]:
    """Each with the columns that the two rules test."""
    found = []
    setters: dict[str, list[tuple[ReshapeRule, Text]]] = {}
    for rule in node.model.config.rules:
        for column in rule.mutate.set if rule.mutate else ():
            earlier = setters.setdefault(column, [])
            for other, there in earlier[-_MOST_COMPARED:]:
                if _overlap(node, other, rule):
                    message = (
                        f"a row can match both `{other.name}` and `{rule.name}`, which both set `{column}`; "
                        "Clinker then drops its whole group, so make the two `when` exclude each other"
                    )
                    related = (Related[Place](there.place, f"`{other.name}` sets it here"),)
                    tests = (node.expression(one.when).checked for one in (other, rule))
                    tested = {read.name for test in tests for read in test.columns_read}
                    found.append(
                        (Diagnostic(codes.RULE_CONFLICT, column.place, message, related=related), tested)
                    )
                    break
            earlier.append((rule, column))
    return found


def _overlap(node: Node[ReshapeNode], *rules: ReshapeRule) -> bool:
    tests = [node.expression(rule.when) for rule in rules]
    cases = all(test.sound for test in tests) and cases_of([test.checked for test in tests])
    return bool(cases and cases.independent and cases.meeting[0] & cases.meeting[1] & cases.likely)


def check_null_order(node: Node[ReshapeNode | CullNode]) -> Iterator[Problem]:
    for key in node.model.config.order_by:
        really = "last" if key.order == "asc" else "first"
        if key.null_order not in (None, really) and not key.broken:
            advice = (
                "`filter` them out in a transform"
                if key.null_order == "drop"
                else "sort in the sink's `sort_order`"
            )
            message = f"a {node.kind} ignores `null_order`: under `{key.order}` nulls come {really}; {advice}"
            column = node.incoming.get(key.field)
            code = codes.IGNORED_NULL_ORDER.hint_if(bool(column and not column.type.may_be_null))
            yield Diagnostic(code, key.key_at("null_order").to(key.at("null_order")), message)


def check_cull(node: Node[CullNode]) -> Iterator[Problem]:
    config = node.model.config
    port = config.removed_to
    if port.known and (not port.strip() or port == node.name):
        fault = "is the node's own name" if port.strip() else "is blank"
        message = f"`removed_to` {fault}; name the port for the removed groups, as in `removed_to: review`"
        yield Diagnostic(codes.INVALID_SIDE_PORT, port.place, message, "E200")
    if not config.rules and "rules" in config.yaml.entries and "rules" not in config.broken:
        message = "a cull needs at least one rule, with a `name` and a `drop_group_when`"
        yield Diagnostic(codes.CULL_WITHOUT_RULES, config.at("rules"), message, "E200")

"""CXL that Clinker refuses."""

from clinker_engine.diagnostics.code import CodeExample, CxlExample, rejection
from clinker_engine.diagnostics.examples import indented, node, nodes, one_node, sink, transform


def aggregate_example(cxl: str) -> CodeExample:
    return one_node("aggregate", "totals", "group_by: [customer]", "cxl: |", indented(cxl))


def cull_example(predicate: str) -> CodeExample:
    rules = f"rules:\n  - name: big\n    drop_group_when: {predicate}"
    cull = node("cull", "screen", "orders", "partition_by: [customer]", "removed_to: held", rules)
    return nodes(cull, sink("screen"), sink("screen.held", "held"))


def reshape_example(when: str, assignment: str) -> CodeExample:
    rule = f"  - name: bulk\n    when: {when}\n    mutate:\n      set:\n        {assignment}"
    return one_node("reshape", "adjust", "partition_by: [customer]", "rules:", rule)


def combine_example(where: str, cxl: str) -> CodeExample:
    config = (f"where: {where}", "match: all", "propagate_ck: driver", f"cxl: {cxl}")
    return one_node("combine", "paired", *config, reads="{a: orders, b: orders}")


def _envelope_example(part: str, value: str) -> CodeExample:
    return nodes(
        f"- type: envelope\n  name: wrapped\n  body: orders\n  config:\n    {part}:\n      summary:\n"
        f"        about: {value}",
        transform("tag", "wrapped", "emit about = $doc.summary.about"),
        sink("tag"),
    )


CXL_SYNTAX = rejection(
    "cxl-syntax",
    "The CXL does not parse. Its operators are `and`, `or`, `not`, `==` and `!=`, its comments start with "
    "`#`, and an expression ends with its line, even inside parentheses.",
    CxlExample("filter qty > 1 «&&¦and» price < 100.0"),
    "E202",
    "E203",
)
CXL_TOO_LARGE = rejection(
    "cxl-too-large",
    "The CXL is past one of Clinker's limits. They are 64 KiB of text, 256 levels of nesting in an "
    "expression, and 32 levels of `emit each`.",
    None,
)
FUNCTION_CALL = rejection(
    "function-call",
    "CXL has methods, not functions. Write `name.upper()` for `upper(name)`. Only the aggregates are "
    "called with their value between the parentheses.",
    CxlExample("emit buyer = «upper(customer)¦customer.upper()»"),
    "E202",
    "E203",
)
UNKNOWN_AGGREGATE = rejection(
    "unknown-aggregate",
    "There is no such aggregate, and in particular no `any` or `all`. Count the rows that meet the "
    "condition, with `sum(if c then 1 else 0)`, and compare the count.",
    cull_example("«any(qty > 10)¦sum(if qty > 10 then 1 else 0) > 0»"),
    "E202",
    "E203",
)
NOT_ONE_EXPRESSION = rejection(
    "not-one-expression",
    "A condition or a value is exactly one expression, with no `filter` or `emit` before it.",
    reshape_example("«filter ¦»qty > 10", "qty: qty - 1"),
    "E202",
    "E373",
)
UNKNOWN_NAME = rejection(
    "unknown-name",
    "The name is neither a column of the input nor a `let`. Text needs quotes of its own inside the "
    "YAML's, and a column cannot be read in the block that emits it.",
    CxlExample("emit total = «qyt¦qty» * price"),
    "E200",
    "E203",
    "E304",
    "E308",
)
UNKNOWN_VARIABLE = rejection(
    "unknown-variable",
    "The `$` variable is not declared where this CXL can see it. `$vars` come from `pipeline.vars`, "
    "`$config` from a composition's `config_schema`, and the others from a transform's `declares`.",
    CxlExample("emit line = $source.«line¦row»"),
    "E173",
    "E203",
)
AMBIGUOUS_COLUMN = rejection(
    "ambiguous-column",
    "More than one input of the combine has this column. Put the input's qualifier before it.",
    combine_example("a.customer == b.customer", "emit other = «¦b.»id"),
    "E200",
)
SHADOWED_BINDING = rejection(
    "shadowed-binding",
    "The name that a comprehension binds must be new. It cannot be that of a column or of another local.",
    CxlExample('emit parts = [«id¦part».upper() for «id¦part» in customer.split("-")].join("")'),
    "E203",
)
TYPE_MISMATCH = rejection(
    "type-mismatch",
    "The types do not fit the operation. CXL converts nothing by itself, except an int to a float or a "
    "decimal: use `to_string()`, `to_float()` and the like.",
    CxlExample('filter placed > «"2025-02-01"¦#2025-02-01#»'),
    "E200",
    "E303",
)
NULLABLE_CONDITION = rejection(
    "nullable-condition",
    "A condition that selects rows must never be null. A comparison with a nullable column can be "
    "null, even behind an `is_null` guard, so say what null means with `?? false`.",
    CxlExample("filter «coupon > 2¦(coupon > 2) ?? false»"),
    "E200",
    "E303",
)
WRONG_ARGUMENTS = rejection(
    "wrong-arguments",
    "The call has too many arguments, too few, or one that cannot stand there.",
    CxlExample("emit initial = customer.left(«¦1»)"),
    "E200",
    "E203",
)
MATCH_WITHOUT_DEFAULT = rejection(
    "match-without-default",
    "Every `match` needs a `_` arm, even when its other arms cover every value.",
    CxlExample('emit size = match qty { 1 => "one"«¦, _ => "more"» }'),
    "E200",
)
INVALID_REGEX = rejection(
    "invalid-regex",
    "The pattern is not a regular expression of Rust's `regex` crate, which Clinker uses. It has no "
    "look-around and no back-references.",
    CxlExample('filter id.matches("«*1¦.*1»")'),
    "E200",
)
MISPLACED_AGGREGATE = rejection(
    "misplaced-aggregate",
    "An aggregate stands where there is no group. They belong in the `emit` of an aggregate node, in "
    "`drop_group_when` and in an envelope's footer, and never in a `let`, a `filter` or one another.",
    CxlExample("emit at_least_five = «max(qty, 5)¦qty.max(5)»"),
    "E200",
    "E210",
)
UNGROUPED_COLUMN = rejection(
    "ungrouped-column",
    "A value of one row is read where a whole group is meant. Put it inside an aggregate. A cull removes "
    "whole groups: to remove single rows, use `filter` in a transform.",
    cull_example("«qty¦max(qty)» > 10"),
    "E200",
)
STATEMENT_IN_AGGREGATE = rejection(
    "statement-in-aggregate",
    "An aggregate node cannot hold `distinct`, `emit each` or the write of a variable. Move it to a "
    "transform.",
    aggregate_example("«distinct by id\n¦»emit units = sum(qty)"),
    "E210",
)
UNKNOWN_WINDOW_FUNCTION = rejection(
    "unknown-window-function", "`$window` has no function of this name.", None, "E200"
)
MISPLACED_WINDOW = rejection(
    "misplaced-window",
    "`$window` needs a transform with an `analytic_window`, and cannot be used in the condition of "
    "another window function.",
    CxlExample("emit units = «$window.sum(qty)¦qty»"),
    "E003",
    "E200",
)
HEADER_READS_COLUMN = rejection(
    "header-reads-column",
    "An envelope's header is written before any row, so it can read variables but no column.",
    _envelope_example("header", "«customer¦$pipeline.name»"),
    "E353",
)
FOOTER_AGGREGATE = rejection(
    "footer-aggregate",
    "A footer takes only `count`, `sum`, `avg`, `min` and `max`, each of one plain column. Compute anything "
    "else in a transform first.",
    _envelope_example("footer", "sum(qty« * price¦»)"),
    "E354",
)
MISPLACED_DOC = rejection(
    "misplaced-doc",
    "`$doc` cannot be read in a reshape, nor be indexed by anything but a literal. Copy the value to a "
    "column in a transform first.",
    reshape_example("qty > «$doc.head.limit¦10»", "qty: qty - 1"),
    "E200",
    "E340",
)
CLOSURE_IN_LET = rejection(
    "closure-in-let",
    "Clinker crashes when an `emit` reads a `let` that holds a closure or a comprehension. Write the "
    "expression in the `emit` itself.",
    CxlExample('«let¦emit» loud = id.split("-").map(it => it.upper())«\nemit code = loud¦».join("")'),
)
_MONEY = {"rules/money.cxl": "fn net(x) = x * 0.8"}
UNUSABLE_MODULE = rejection(
    "unusable-module",
    "The module of a `use` is missing, holds an error, or imports itself. `use a.b` reads `a/b.cxl` in "
    "the folder `pipeline.rules_path`, which is `rules` unless it is set.",
    CxlExample("use «mony as ¦»money\nemit net = money.net(price)", _MONEY),
)
UNKNOWN_MEMBER = rejection(
    "unknown-member",
    "The module has no such function or constant. A function is called with parentheses and a constant is "
    "read without.",
    CxlExample("use money\nemit net = money.«nett¦net»(price)", _MONEY),
    "E203",
    "E308",
)
INVALID_MODULE = rejection(
    "invalid-module",
    "A module holds only `use`, `let` and `fn`. It defines each name once, and none in terms of itself.",
    None,
)

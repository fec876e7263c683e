"""CXL that Clinker accepts, but that does not do what it says."""

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE, Code, CodeExample, CxlExample, Severity, trap
from clinker_engine.diagnostics.codes import cxl
from clinker_engine.diagnostics.examples import one_node

UNKNOWN_METHOD = Code(
    "unknown-method",
    Severity.ERROR,
    "There is no such method. Clinker's dry run lets it pass; the run then fails on every row where the "
    "value before the dot is not null.",
    CxlExample("emit buyer = customer.«to_upper¦upper»()"),
)
FAILS_WHEN_RUN = trap(
    "fails-when-run",
    "The dry run passes, but this fails as soon as a row reaches it.",
    CxlExample("emit share = price / «0.0¦4.0»"),
)
ALWAYS_NULL = trap(
    "always-null",
    "The expression gives null on every row. Clinker has not implemented `diff_months` and `diff_years`, "
    "some methods work on only one of `date` and `date_time`, and a regex must be a string literal.",
    CxlExample("emit age = #2026-01-01#.«diff_months¦diff_days»(placed)"),
)
NO_EFFECT = trap(
    "no-effect",
    "Clinker accepts this and then ignores it.",
    CxlExample('emit shown = price.«format("%.2f")¦round(2).to_string()»'),
)
DATE_PATTERN = trap(
    "date-pattern",
    "The date pattern does not do what it seems to. Patterns are made of `%` codes, as in `%Y-%m-%d`. "
    "Clinker aborts on an unknown code, and on a time code for a date.",
    CxlExample('emit day = placed.format_date("«yyyy-MM-dd¦%Y-%m-%d»")'),
)
DATE_VARIABLE = trap(
    "date-variable",
    "A `date` or `datetime` in `pipeline.vars` is checked as one, but is a string when the pipeline runs. "
    "Convert it with `to_date()` or `to_datetime()`.",
    CodeExample(
        SAMPLE_PIPELINE.replace("sample}", "sample, vars: {since: {type: date, default: 2025-02-01}}}")
        + "  - type: transform\n    name: recent\n    input: orders\n"
        "    config:\n      cxl: filter placed >= $vars.since«¦.to_date()»\n"
        "  - {type: sink, name: out, input: recent, config: {name: out, type: csv, path: out.csv}}\n"
    ),
)
INTEGER_DIVISION = trap(
    "integer-division",
    "Dividing one int by another drops the remainder, so `15 / 100` is 0. Make one side a float. It "
    "is only a hint where the quotient is not 0 and scales nothing.",
    CxlExample("emit discount = price * (15«¦.0» / 100)"),
)
COALESCE_PRECEDENCE = trap(
    "coalesce-precedence",
    "`??` binds more loosely than every other operator, so `a ?? 0 + 1` means `a ?? (0 + 1)`. It is "
    "only a hint where the fallback starts with something other than 0, 1 or a blank, as in `a ?? 10 + b`.",
    CxlExample("emit more = «coupon ?? 0¦(coupon ?? 0)» + 1"),
)
NON_ASCII_LITERAL = trap(
    "non-ascii-literal",
    "Clinker garbles every character beyond ASCII in a string literal: `é` becomes `Ã©`. Data and "
    "variables are safe, so put the text in `pipeline.vars`.",
    CxlExample('filter customer != "«zoë¦zoe»"'),
)
BLANK_IS_NOT_NULL = trap(
    "blank-is-not-null",
    'A blank cell in a string column of a CSV file is `""`, never null, even if the column is nullable. '
    "Test it with `is_empty()`.",
    CxlExample("filter not customer.«is_null¦is_empty»()"),
)
CONSTANT_CONDITION = trap(
    "constant-condition",
    "The test has the same answer on every row, or an earlier `match` arm always wins.",
    CxlExample('filter customer.upper() == "«ana¦ANA»"'),
)
NOT_A_CONDITION = trap(
    "not-a-condition",
    "A value that is not a boolean stands where a condition is wanted. Only `true` is true in CXL: a "
    "number or a string never is.",
    CxlExample('emit parity = if qty % 2«¦ == 1» then "odd" else "even"'),
)
COUNT_OF_CONDITION = trap(
    "count-of-condition",
    "`count(x)` counts the rows where `x` is not null, and `false` is not null. To count the rows that "
    "meet a condition, write `sum(if c then 1 else 0)`.",
    cxl.cull_example("«count(qty > 10)¦sum(if qty > 10 then 1 else 0)» > 0"),
)
AFTER_AGGREGATE = trap(
    "after-aggregate",
    "Outside its aggregate calls, a group's expression can hold only operators, `if` and literals. A method, "
    "a `match`, an index or a variable there ends the run with an internal error.",
    cxl.aggregate_example("emit first_year = «min(placed).year()¦min(placed.year())»"),
)
MIXED_EQUALITY = trap(
    "mixed-equality",
    "Outside the aggregate calls, `==` and `!=` do not convert numbers: a float or a decimal never equals an "
    "int. `<` and `>` do convert.",
    cxl.cull_example("sum(price) == 0«¦.0»"),
)
CHANGED_TYPE = trap(
    "changed-type",
    "A reshape rule writes a value that is not of its column's type. Clinker writes it as it is, and the "
    "nodes after it still assume the declared type.",
    cxl.reshape_example("qty > 10", "placed: '«2025-01-31¦#2025-01-31#»'"),
)
DISCARDED_VALUE = trap(
    "discarded-value",
    "A value is computed and thrown away: an expression with no `filter` or `emit`, a second expression "
    "where only the first counts, or an `emit` that a later one replaces.",
    CxlExample("«¦filter »qty > 5\nemit total = qty * price"),
)
UNUSED_LET = trap(
    "unused-let",
    "Nothing reads this `let`. It makes no column: use `emit` for that. A name that starts with `_` is not "
    "reported, and a conversion such as `to_int()`, which may be there to fail bad rows, is only a hint.",
    CxlExample("«let¦emit» total = qty * price"),
)
SWALLOWED_BY_COMMENT = trap(
    "swallowed-by-comment",
    "YAML folds the lines of a `>` block into one, so a `#` comment swallows the statements after it. Use a "
    "`|` block.",
    one_node("transform", "calc", "cxl: «>¦|»\n  emit net = price  # before tax\n  emit tax = price * 0.2"),
)
STALE_READ = trap(
    "stale-read",
    "A column that the block has overwritten still reads as its input value. Hold the new value in a `let`. "
    "It is only a hint where the input value may be meant: it is kept in a `let`, the column was given a "
    "constant or another type, or two columns are computed from each other.",
    CxlExample("«emit price¦let half» = price * 0.5\n«¦emit price = half\n»emit total = qty * «price¦half»"),
)
DISTINCT_BY_NOTHING = trap(
    "distinct-by-nothing",
    "`distinct by` names neither an input column nor a `let`. Every row then has the same key, so Clinker "
    "keeps one row in all.",
    CxlExample("distinct by «custommer¦customer»"),
)
OVERWRITTEN_KEY = trap(
    "overwritten-key",
    "An aggregate emits a column named like one of its group keys, and so overwrites the key.",
    cxl.aggregate_example("emit «customer¦orders» = count(*)"),
)
DOT_READS_COLUMN = trap(
    "dot-reads-column",
    "Outside a combine, `a.b` reads the column `b`, whatever `a` is, and gives null if there is none. Read a "
    'map with `a["b"]`, and call a method with parentheses.',
    CxlExample('let rates = {fast: 9, slow: 4}\nemit fee = rates«.fast¦["fast"]»'),
)
UNWIRED_COLUMN = trap(
    "unwired-column",
    "A combine reads this column as null. Clinker passes it only the columns that it finds written as "
    "`input.column`, and it does not look beside an index or inside a closure.",
    cxl.combine_example("a.customer == b.customer", "emit units = «[b.qty][0]¦b.qty»"),
)
FAULTY_DEFINITION = trap(
    "faulty-definition",
    "A module's function or constant holds a type error. Clinker loads the module, and refuses the first "
    "pipeline that calls the function.",
    None,
)
REGEX_AS_TEXT = trap(
    "regex-as-text",
    "A regex is given to a method that takes plain text. Only `matches`, `find` and `capture` take a regex.",
    CxlExample('filter id.«contains¦matches»("[0-9]+")'),
)
MISREAD_ARGUMENT = trap(
    "misread-argument",
    "Clinker takes an argument otherwise than it seems meant. Nothing counts from the end, `clamp` takes the "
    "lower bound first, and `capture` gives a group only by its number.",
    CxlExample("emit ending = id.«substring(-1)¦right(1)»"),
)
UNCAUGHT_FAILURE = trap(
    "uncaught-failure",
    "`catch` and `??` replace only null, so a `to_` conversion before them still fails the row. A `try_` "
    "conversion gives null instead.",
    CxlExample("emit number = id.«to_int¦try_int»().catch(0)"),
)
FLOAT_ERROR = trap(
    "float-error",
    "A conversion makes a float's tiny binary error visible. `1.19.to_decimal()` is 1.18999…, and "
    "`(19.99 * 100).to_int()` is 1998.",
    CxlExample('emit rate = «1.19¦"1.19"».to_decimal()'),
)
DISTINCT_KEY = trap(
    "distinct-key",
    "A `distinct` compares other values than it seems to. Without `by` it compares the input's rows, not "
    "what is emitted, and all the `distinct`s of a transform share one set of values.",
    CxlExample("distinct by id«\ndistinct by customer¦»"),
)

"""Findings of the preview."""

from clinker_engine.diagnostics.code import Code, Severity

# These come from running the pipeline, so editors and `preview` show them and `check` does not.

FAILED_ROW = Code(
    "failed-row",
    Severity.WARNING,
    "An expression fails on a row of the preview. Under `fail_fast` that ends the run; under `continue` the "
    "row becomes a dead letter. Guard the expression, or use a `try_` conversion.",
)
BAD_CELL = Code(
    "bad-cell",
    Severity.WARNING,
    "A cell that the preview read does not fit its column's type. Correct the file, or declare the type that "
    "the cells really have.",
)
CONFLICT_IN_GROUP = Code(
    "conflict-in-group",
    Severity.WARNING,
    "Two rules of a reshape set the same cell of a row in the preview. Clinker then drops the row's whole "
    "group. Make the rules' conditions exclude each other.",
)
RUN_PROBLEM = Code(
    "run-problem",
    Severity.WARNING,
    "The preview met something that ends the run or loses rows, such as a short row, or a file that is "
    "not in its `sort_order`.",
)
NO_ROWS = Code(
    "no-rows",
    Severity.HINT,
    "No row leaves this node in the preview. It is shown on the first node where the rows run out.",
)
ONLY_NULLS = Code(
    "only-nulls",
    Severity.HINT,
    "This column is null in every row of the preview. In CXL a value of the wrong type gives null.",
)
NEVER_FIRES = Code(
    "never-fires",
    Severity.HINT,
    "This rule or route condition matches nothing in the preview. Either it is mistaken, or the fixture "
    "does not test it.",
)
NEVER_TAKEN = Code(
    "never-taken",
    Severity.HINT,
    "No row of the whole files takes this arm of an `if` or a `match`, so editors fade it. Either its "
    "condition is mistaken, or it is for rows that today's data lacks.",
    fades=True,
)

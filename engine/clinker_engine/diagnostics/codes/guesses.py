"""Schemas that were written from a file."""

from clinker_engine.diagnostics.code import Code, Severity, trap
from clinker_engine.diagnostics.examples import reading, sink

UNCONFIRMED_GUESS = trap(
    "unconfirmed-guess",
    'A comment marks a guess that `clinker-lsp init` or "Write the schema" had to make, because the file can '
    "be read in more than one way. Keep the guess or change it, and remove the comment.",
    reading(
        "type: csv\npath: in.csv\nschema:\n«  # clinker-lsp: guess: the day comes first\n¦»"
        '  - {name: placed, type: date, format: "%d/%m/%Y"}',
        sink("orders"),
        files={"in.csv": "placed\n03/04/2025\n"},
    ),
)
UNCONVERTED_TEXT = Code(
    "unconverted-text",
    Severity.HINT,
    "A `string` column of a CSV file holds numbers or bools in a spelling that Clinker cannot read, such as "
    "a decimal comma or `Y` and `N`. The fix adds a transform that converts them. A column that some CXL "
    "already mentions is not reported.",
    reading(
        "type: csv\npath: in.csv\nschema:\n  - {name: paid, type: string}",
        "- {type: transform, name: calc, input: orders, config: {cxl: 'emit «n = 1¦paid = paid == \"Y\"»'}}",
        sink("calc"),
        files={"in.csv": "paid\nY\nN\n"},
    ),
)

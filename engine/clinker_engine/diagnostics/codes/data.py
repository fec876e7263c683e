"""Data files and paths."""

from clinker_engine.diagnostics.code import SAMPLE_DATA, Code, CodeExample, Severity, trap
from clinker_engine.diagnostics.examples import node, nodes, reading, sink, source


def _reading(config: str, files: dict[str, str] | None = None, output: str = "out.csv") -> CodeExample:
    """A source with this `config`, copied to a sink."""
    copy = f"- {{type: sink, name: out, input: orders, config: {{name: out, type: csv, path: {output}}}}}"
    return reading(config, copy, files=files)


def _of_file(column: str, data: str, options: str = "") -> CodeExample:
    return _reading(f"type: csv\npath: in.csv\n{options}schema:\n  - {column}", {"in.csv": data})


def _at(matcher: str, output: str = "out.csv") -> CodeExample:
    config = f"type: csv\n{matcher}\nschema:\n  - {{name: id, type: string}}"
    return _reading(config, {"in/january.csv": SAMPLE_DATA} if "in/" in matcher else None, output)


UNSAFE_PATH = Code(
    "unsafe-path",
    Severity.ERROR,
    "Clinker refuses a path that could leave the pipeline's folder. That is one with `..` and, unless it "
    "is run with `--allow-absolute-paths`, an absolute one or a link to elsewhere. Set "
    "`CLINKER_ALLOW_ABSOLUTE_PATHS` to allow those in both tools. A preview still runs, and so does `run` "
    "if a fixture replaces the file.",
    _at("path: orders.csv", "«../¦»out.csv"),
    ("E-SEC-001",),
    rejected=True,
)
INPUT_OVERWRITTEN = Code(
    "input-overwritten",
    Severity.ERROR,
    "An output has the path of a file that the pipeline reads. Clinker silently replaces that file.",
    _at("path: orders.csv", "«orders¦out».csv"),
    stops_run=True,
)
OUTPUT_READ_AGAIN = trap(
    "output-read-again",
    "A source's pattern matches a file that the pipeline writes, so each run reads the last run's output.",
    _at("glob: in/*.csv", "«in/¦»all.csv"),
)
MALFORMED_MATCHER = trap(
    "malformed-matcher",
    "A source's `glob`, `regex`, `exclude` or `files` is malformed. The dry run passes, and the run fails.",
    _at("glob: in/«**¦*».csv"),
    "E212",
    "E213",
    "E218",
)
MISTYPED_PATH = trap(
    "mistyped-path",
    "A source finds no file, and it looks like a typo: a file of a similar name is there or elsewhere, "
    "`path` holds a wildcard or names what is no plain file, "
    "or a pattern misses the data files in its folder.",
    _at("path: «order¦orders».csv"),
    "E216",
)
MISSING_DATA = Code(
    "missing-data",
    Severity.INFO,
    "A source's file is not on this machine, so the schema is not compared with it. For a preview, name a "
    "fixture in `clinker-lsp.toml`.",
    _at("path: «exports/today¦orders».csv"),
    ("E216",),
)
MISSING_FOLDER = Code(
    "missing-folder",
    Severity.INFO,
    "The folder of an output is not on this machine. Clinker does not create it, and fails; `clinker-lsp "
    "run` does.",
    _at("path: orders.csv", "«reports/¦»out.csv"),
)
DATA_ENCODING = trap(
    "data-encoding",
    "The data file is not in the encoding that it is read in. Clinker reads UTF-8 and, for CSV with "
    "`encoding: latin-1`, Latin-1. Other bytes stop the run, even under `continue`.",
    _of_file("{name: guest, type: string}", "guest\nRenée\n", "options: {encoding: «latin-1¦utf-8»}\n"),
)
WRONG_DELIMITER = trap(
    "wrong-delimiter",
    "The data file separates its cells with another character than the source's `delimiter`, so Clinker "
    "finds none of the declared columns.",
    _of_file("{name: qty, type: int}", "id;qty\nA1;2\n", 'options: {delimiter: "«,¦;»"}\n'),
)
MISPLACED_HEADER = trap(
    "misplaced-header",
    "The first line of a CSV file is not its header. Clinker cannot skip a title, so remove it from the "
    "file.",
    _of_file("{name: qty, type: int}", "«Orders of May\n¦»id,qty\nA1,2\n"),
)
WRONG_RECORD_PATH = trap(
    "wrong-record-path",
    "The records of a JSON or XML file are not where `record_path` says.",
    _reading(
        "type: xml\npath: in.xml\noptions: {record_path: «order¦shop/order»}\nschema:\n  - "
        "{name: qty, type: int}",
        {"in.xml": "<shop><order><qty>2</qty></order></shop>"},
    ),
)
COLUMN_NOT_IN_FILE = trap(
    "column-not-in-file",
    "The data file lacks a declared column. Names must match exactly, in case and spaces too; `source_name` "
    "gives the file's spelling. Every row fails, or has a null there if the column is nullable. A "
    "nullable column whose name only resembles one in the file is a hint.",
    _of_file("{name: qty, «¦source_name: Qty, »type: int}", "id,Qty\nA1,2\n"),
    "E126",
)
COLUMN_LEFT_NULL = Code(
    "column-left-null",
    Severity.INFO,
    "The header of a CSV file lacks a nullable column, which is then null in every row.",
    _of_file("{name: coupon, type: {nullable: int}}", "«id\nA1¦id,coupon\nA1,5»\n"),
)
MALFORMED_DATA = trap(
    "malformed-data",
    "The data file is not well formed: a row has too few or too many cells, the JSON or XML is broken, a "
    "header repeats a name, or a source's files disagree. Most of these stop the run, even under "
    "`continue`.",
    _of_file("{name: firm, type: string}", 'firm,staff\n«Birch, Ltd¦"Birch, Ltd"»,40\n'),
)
CELL_MISFIT = trap(
    "cell-misfit",
    "A cell of the data file is not of its column's type. Clinker stops there, or under `continue` "
    "dead-letters the row. Only the head of the file is checked; a preview of the whole file finds every "
    "such cell.",
    _of_file('{name: placed, type: date«¦, format: "%d/%m/%Y"»}', "placed\n25/04/2025\n"),
    "E126",
)
CELL_CHANGED = trap(
    "cell-changed",
    "A cell fits its column's type, but is not read as it is meant: a code loses its leading zeros, or a "
    "two-digit year lands in the first century.",
    _of_file("{name: postcode, type: «int¦string»}", "postcode\n01067\n"),
)
AMBIGUOUS_DATES = Code(
    "ambiguous-dates",
    Severity.INFO,
    "Dates such as `03/04/2025` have no `format`, so Clinker reads the month first. Say which is meant.",
    _of_file('{name: placed, type: date«¦, format: "%d/%m/%Y"»}', "placed\n03/04/2025\n"),
)
_LOOKUP = ("where: o.customer == h.customer", "match: «first¦all»", "cxl: emit city = h.city")
REPEATED_LOOKUP_KEY = trap(
    "repeated-lookup-key",
    "A combine with `match: first` looks up a key that its file holds more than once. Clinker takes the last "
    "such row, and silently drops the others. Rows that agree in all that the combine reads are not "
    "reported, and it is only a hint where the source's `sort_order` decides which is last.",
    nodes(
        source("homes", "{name: customer, type: string}, {name: city, type: string}", path="homes.csv"),
        node("combine", "located", "{o: orders, h: homes}", *_LOOKUP, "propagate_ck: driver"),
        sink("located"),
        files={"homes.csv": "customer,city\nana,Porto\nben,Ghent\nana,Braga\n"},
    ),
)


def _looking_up(columns: str, data: str, where: str) -> CodeExample:
    config = (f"where: {where}", "match: all", "cxl: emit id = o.id", "propagate_ck: driver")
    return nodes(
        source("lookup", columns, path="lookup.csv"),
        node("combine", "joined", "{o: orders, l: lookup}", *config),
        sink("joined"),
        files={"lookup.csv": data},
    )


KEY_SPELLING = trap(
    "key-spelling",
    "The two files of a join spell a key differently, so its rows do not match. Spaces, case and leading "
    "zeros all count.",
    _looking_up("{name: who, type: string}", "who\nANA\nBEN\n", "o.customer == l.who«¦.lower()»"),
)
BAND_EDGES = trap(
    "band-edges",
    "A range join does not suit the bands in its lookup file. A value on a bound matches two bands or none, "
    "or the bounds are swapped.",
    _looking_up(
        "{name: low, type: int}, {name: high, type: int}",
        "low,high\n0,7\n7,20\n",
        "o.qty >= l.low and o.qty «<=¦<» l.high",
    ),
)
ROUNDED_KEY = trap(
    "rounded-key",
    "An int key is too long for the float that Clinker groups by. From 16 digits on, close keys may become "
    "one. Read such a column as a `string`.",
    nodes(
        source("moves", "{name: account, type: «int¦string»}", path="moves.csv"),
        node("aggregate", "totals", "moves", "group_by: [account]", "cxl: emit moves = count(*)"),
        sink("totals"),
        sink("orders", "copy"),
        files={"moves.csv": "account\n4000123412341234001\n"},
    ),
)
NULL_WINDOW_KEY = trap(
    "null-window-key",
    "A column in a window's `group_by` is null in the file. An aggregate makes a group of the nulls, but a "
    "window fails on them.",
    nodes(
        node(
            "transform",
            "shared",
            "orders",
            "analytic_window: {group_by: [«coupon¦customer»]}",
            "cxl: emit uses = $window.count()",
        ),
        sink("shared"),
    ),
)
VALUE_CUT = trap(
    "value-cut",
    "A value in the file is too long for its field in a fixed-width sink. Clinker cuts text, and fails on a "
    "number. If cutting is meant, write `truncation: silent`.",
    nodes(
        node(
            "sink",
            "out",
            "orders",
            "name: out\ntype: fixed_width\npath: out.dat\nexclude: [customer, qty, price, coupon, placed]",
            "schema: [{name: id, type: string, start: 0, width: «1¦2»}]",
        )
    ),
)
SHIFTED_FIELDS = trap(
    "shifted-fields",
    "The fields of a fixed-width file are read one byte off. `start` counts from 0, and `end` is the byte "
    "after the field.",
    _reading(
        "type: fixed_width\npath: in.dat\nschema:\n  - {name: id, type: string, start: «1¦0», width: 2}",
        {"in.dat": "A1 \nB2 \n"},
    ),
)
SKIPPED_RECORDS = trap(
    "skipped-records",
    "Clinker reads only some of a file's records, and says nothing. In XML it reads those under the first "
    "parent that `record_path` matches; in CSV a quote that is never closed swallows the rest.",
    _of_file("{name: id, type: string}", 'id\n"A1«¦"»\nA2\n'),
)

"""YAML and its keys."""

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE, Code, CodeExample, Severity, rejection, trap
from clinker_engine.diagnostics.examples import sink_with

YAML_SYNTAX = rejection(
    "yaml-syntax",
    "The text is not valid YAML. The rest of the file is still checked, as if the likeliest repair had been "
    "made. CXL that holds `: ` or ` #`, or starts with a quote, is safest in a `|` block.",
    sink_with('path: "out.csv«¦"»'),
)
DUPLICATE_KEY = rejection(
    "duplicate-key",
    "A mapping has the same key twice. Clinker refuses that; neither value wins.",
    sink_with("path: out.csv\n«path: other.csv¦include_header: true»"),
)
BAD_ALIAS = rejection(
    "bad-alias",
    "An alias or a merge key cannot be resolved. `*name` needs an anchor `&name` above it and outside it, "
    "and `<<` takes only mappings.",
    sink_with("path: &file out.csv\n_notes: «*files¦*file»"),
)
SEVERAL_DOCUMENTS = rejection(
    "several-documents",
    "The file holds more than one YAML document. Give each pipeline a file of its own.",
    CodeExample(SAMPLE_PIPELINE + "«---\npipeline: {name: second}¦»"),
)
YAML_LIMIT = rejection(
    "yaml-limit",
    "The file is past one of Clinker's limits on YAML. They are 32 MiB of text, 100,000 values once aliases "
    "are expanded, 256 levels of nesting, 10,000 merge keys and, from 100 aliases on, ten aliases for each "
    "anchor. Nothing else in such a file is checked.",
    None,
)
UNSET_ENVIRONMENT = Code(
    "unset-environment",
    Severity.INFO,
    "A `${NAME}` has no default, and is not set on this machine. Clinker replaces variables in the raw text, "
    "comments included, and refuses the file if one is unset. It may well be set where the pipeline runs, so "
    "the value that holds it is simply not checked. Write `$$` for a plain `$`.",
    sink_with("path: «${REPORT_FILE}¦${REPORT_FILE:-out.csv}»"),
    rejected=True,
)
BAD_VARIABLE_NAME = rejection(
    "bad-variable-name",
    "The name in a `${NAME}` has a lower-case letter. Clinker takes only capitals, digits and `_`.",
    sink_with("path: ${«report_file¦REPORT_FILE»:-out.csv}"),
)
MISSING_HEADER = Code(
    "missing-header",
    Severity.WARNING,
    "The file has `nodes:` but no `pipeline:` header. Examples are often printed that way. It can be "
    "previewed and run here, but Clinker refuses it.",
    CodeExample(SAMPLE_PIPELINE.replace("pipeline: {name: sample}\n", "«¦pipeline: {name: sample}\n»")),
    rejected=True,
)
UNKNOWN_KEY = rejection(
    "unknown-key",
    "A mapping has a key that Clinker does not know there. It is misspelt, or belongs at another level. "
    "Notes and anchors can be kept under `_notes`.",
    sink_with("path: out.csv\nsplit: {«max_record¦max_records»: 100}"),
    "E211",
)
IGNORED_KEY = trap(
    "ignored-key",
    "Clinker silently ignores this key. Unknown keys are refused nearly everywhere, but not directly in the "
    "`config` of a source or a sink, so a misspelt or misplaced setting there has no effect. A "
    "remark such as `description` is only a hint.",
    sink_with("path: out.csv\n«include_headers¦include_header»: false"),
)
RETIRED_KEY = rejection(
    "retired-key",
    "Clinker refuses this key, though older pipelines and other tools have it. The message says what to "
    "write instead.",
    CodeExample(SAMPLE_PIPELINE.replace("{name: sample}", "{name: sample«, date_locale: de¦»}")),
    *("E119", "E124", "E125", "E360", "E377"),
)
MISSING_KEY = rejection(
    "missing-key",
    "A mapping lacks a key that Clinker requires.",
    sink_with("«include_header: true¦path: out.csv»"),
)
WRONG_TYPE = rejection(
    "wrong-type",
    "A value is not of the kind that its key takes. Mostly the key decides what a scalar is, so `no` and "
    "`810` are strings where a string is wanted. But the scalar decides in a source's `config` (outside "
    "`schema`), a sink's `options`, bare items of `mapping` and `sort_order`, a variable's `default`, and "
    "the keys of a node that come before its `type`: there, quote such strings, and do not quote booleans "
    "and numbers.",
    sink_with("path: out.csv\nexclude: «coupon¦[coupon]»"),
    "E364",
)
INVALID_VALUE = rejection(
    "invalid-value",
    "A value is not one of those that its key allows. Case matters.",
    sink_with("path: out.csv\nif_exists: «overwite¦overwrite»"),
)

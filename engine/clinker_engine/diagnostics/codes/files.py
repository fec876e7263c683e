"""Files and settings."""

from clinker_engine.diagnostics.code import SAMPLE_PIPELINE, Code, CodeExample, Severity, rejection

UNREADABLE_FILE = rejection(
    "unreadable-file",
    "The file cannot be read as text. It is not UTF-8, it is over 32 MiB, or the system refuses to open it.",
    None,
)
INVALID_SETTING = Code(
    "invalid-setting",
    Severity.WARNING,
    "`clinker-lsp.toml` holds a mistake. That setting keeps its default; the others still apply.",
    CodeExample(SAMPLE_PIPELINE, {"clinker-lsp.toml": 'dialect = "«sinks¦sink»"'}),
)

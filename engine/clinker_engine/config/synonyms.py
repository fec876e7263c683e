"""What people who know other tools write, and Clinker's word for it."""

from collections.abc import Collection

from clinker_engine.text.words import nearest

_SYNONYMS = {
    # Values.
    "int": "integer long bigint int32 int64 i64",
    "float": "double number real float64 f64",
    "string": "str text varchar char",
    "bool": "boolean",
    "date_time": "timestamp",
    "datetime": "timestamp",
    "array": "list",
    "map": "object dict",
    "asc": "ascending",
    "desc": "descending",
    "warn": "warning",
    "csv": "tsv",
    "json": "ndjson jsonl",
    "ndjson": "jsonl lines",
    "transform": "filter map",
    "combine": "join lookup",
    "merge": "union",
    "continue": "skip best_effort",
    # Keys.
    "nodes": "steps stages tasks",
    "input": "from source upstream inputs",
    "type": "format kind",
    "path": "file filename file_path location",
    "glob": "pattern",
    "schema": "columns fields",
    "cxl": "expr expression code script",
    "default": "value",
    "delimiter": "sep separator",
    "has_header": "header headers",
    "include_header": "header headers has_header",
    "width": "length len size",
    "field": "column name",
    "order": "direction",
    "max_records": "max_rows max_lines",
    "threads": "workers",
    "spool_dir": "dir path",
    "root_element": "root",
    "record_element": "record row",
}


def meant_by(word: str, known: Collection[str]) -> str | None:
    """The known word that `word` misspells, or else the first that it is another name for."""
    synonyms = (one for one in known if word.lower() in _SYNONYMS.get(one, "").split())
    return nearest(word, known) or next(synonyms, None)

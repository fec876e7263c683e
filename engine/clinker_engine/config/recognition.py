"""Tells Clinker's YAML from other people's, without parsing it: a broken pipeline must stay ours."""

import re
from typing import Literal

from clinker_engine.text.source import SourceText

FileKind = Literal["pipeline", "composition", "schema"]

_FLAGS = re.MULTILINE
# Only so much of a file is looked at.
_HEAD = 1_000_000
_NODE_TYPE = (
    r"""\btype["']?[ \t]*:[ \t]*["']?"""
    r"(source|transform|aggregate|route|merge|combine|reshape|cull|envelope|composition|sink|output)\b(?![-./])"
)
_OWN_KEY = r"""\b(?:cxl|partition_by|drop_group_when|removed_to|propagate_ck)["']?:"""
_COLUMN_TYPE = r"\btype:[ \t]*(?:\{ *nullable|(?:string|int|float|decimal|bool|date|date_time)\b)"


def kind_of(source: SourceText) -> FileKind:
    name, text = source.path.name if source.path else "", source.text[:_HEAD]
    if name.endswith(".comp.yaml") or ("_compose" in text and _has_key(text, "_compose")):
        return "composition"
    if _has_key(text, "nodes") or _has_key(text, "pipeline"):
        return "pipeline"
    return "schema" if name.endswith((".schema.yaml", ".schema.yml")) or _is_schema(text) else "pipeline"


def looks_like_clinker(source: SourceText) -> bool:
    """Whether a file that nobody named is a pipeline, a composition or a CXL module."""
    name, text = source.path.name if source.path else "", source.text[:_HEAD]
    if name.endswith(".cxl") or ("_compose" in text and _has_key(text, "_compose")):
        return True
    if any(_has_key(text, key) for key in ("apiVersion", "kind", "jobs", "channel", "group")):
        return False
    has_header = re.search(
        r"""(?:^|\A\ufeff|[{,]\s*")pipeline"?:\s*(?:#.*\s*)*\{?\s*"?name"?\s*:""", text, _FLAGS
    )
    if not (_has_key(text, "nodes") or has_header):
        return False
    if re.search(_NODE_TYPE, text):
        has_config = re.search(r"""\bconfig["']?\s*:""", text) and re.search(
            r"""\b(?:input|schema)["']?\s*:""", text
        )
        return bool(_has_key(text, "pipeline") or has_config or re.search(_OWN_KEY, text))
    # A pipeline that has only been begun: nothing in it is anyone else's.
    keys = set(re.findall(r"^([\w-]+):", text, _FLAGS))
    items = re.search(r"^ *- +(?!type\b|name\b)[\w-]+:|^ +(?:steps|stages|tasks|processors):", text, _FLAGS)
    return bool(
        has_header
        and "nodes" in keys
        and keys <= {"pipeline", "nodes", "error_handling", "_notes"}
        and not items
    )


def _has_key(text: str, key: str) -> bool:
    """At the top level; in JSON, at any."""
    if re.match(r"\ufeff?\s*(?:---\s*)?\{", text):
        return bool(re.search(rf"""[{{,]\s*["']?{key}["']?\s*:""", text)) and key not in (
            "kind",
            "group",
            "channel",
        )
    return bool(re.search(rf"""(?:^|\A\ufeff)["']?{key}["']?[ \t]*(?::|\r?$)""", text, _FLAGS))


def _is_schema(text: str) -> bool:
    if _has_key(text, "discriminator") or _has_key(text, "generated"):
        return True
    is_list = re.match(r"\ufeff?(?:\s*(?:#.*|---))*\s*[-\[]", text)
    return bool(is_list and re.search(_COLUMN_TYPE, text) and not re.search(_NODE_TYPE, text))

"""Every kind of file that is Clinker's, and how to tell it from other people's files.

Nothing is parsed, so that a pipeline is still recognised while its YAML is broken.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from clinker_engine.record import Record
from clinker_engine.text.source import SourceText

KindName = Literal["module", "workspace", "composition", "manifest", "overlay", "group", "schema", "pipeline"]
# A question about a file's name and the start of its text.
FileTest = Callable[[str, str], bool]

# The files that change a pipeline for a tenant.
LAYER_KINDS = ("manifest", "overlay", "group")

CATALOG_FILE = "clinker.toml"
COMPOSITION_SUFFIX = ".comp.yaml"
GROUP_SUFFIX = ".group.yaml"
MANIFEST_FILE = "channel.cfg.yaml"

# As a plain number, which `re` looks up faster.
_FLAGS = re.MULTILINE.value
# Only so much of a file is looked at.
_HEAD = 1_000_000
_NODE_TYPES = "source|transform|aggregate|route|merge|combine|reshape|cull|envelope|composition|sink|output"
_NODE_TYPE = rf"""\btype["']?[ \t]*:[ \t]*["']?({_NODE_TYPES})\b(?![-./])"""
_OWN_KEY = r"""\b(?:cxl|partition_by|drop_group_when|removed_to|propagate_ck)["']?:"""
_COLUMN_TYPE = r"\btype:[ \t]*(?:\{ *nullable|(?:string|int|float|decimal|bool|date|date_time)\b)"


class FileKind(Record):
    name: KindName
    # The editors' name for the language, and the endings that a search of a folder looks for.
    language: str
    suffixes: tuple[str, ...]
    # Given that a file is Clinker's, whether it is of this kind.
    matches: FileTest
    # Whether a file that the user did not name is surely of this kind, and so is checked.
    claims: FileTest
    # An editor starts the server for a file in which each of these matches a line. With None it never does.
    # They are copied into the clients, so keep to groups, classes, `^`, `\s` and `\b`.
    client_patterns: tuple[str, ...] | None
    # The one name that such a file has, if that alone is enough for an editor.
    file_name: str = ""


def kind_of(source: SourceText) -> KindName:
    """The kind of a file that is taken to be Clinker's."""
    name, text = _name_and_head(source)
    return next(kind.name for kind in FILE_KINDS if kind.matches(name, text))


def looks_like_clinker(source: SourceText) -> bool:
    """Whether a file that the user did not name is Clinker's."""
    name, text = _name_and_head(source)
    # Pipelines first: they are the commonest, and a test that fails has read the whole text.
    return any(kind.claims(name, text) for kind in reversed(FILE_KINDS))


def _name_and_head(source: SourceText) -> tuple[str, str]:
    return source.path.name if source.path else "", source.text[:_HEAD]


def _is_module(name: str, text: str) -> bool:
    return name.endswith(".cxl")


def _is_workspace(name: str, text: str) -> bool:
    return name == CATALOG_FILE


def _has_signature(name: str, text: str) -> bool:
    return "_compose" in text and _has_key(text, "_compose")


def _is_composition(name: str, text: str) -> bool:
    return name.endswith(COMPOSITION_SUFFIX) or _has_signature(name, text)


def _is_manifest(name: str, text: str) -> bool:
    return name == MANIFEST_FILE


def _is_overlay(name: str, text: str) -> bool:
    return not _has_nodes(text) and (
        _has_key(text, "overrides") or bool(re.search(_CHANNEL_LINE, text, _FLAGS))
    )


def _has_target(name: str, text: str) -> bool:
    header = rf"""{_CHANNEL_LINE}\s*(?:#.*\s*)*\{{?\s*["']?target["']?\s*:"""
    return bool(re.search(header, text, _FLAGS))


def _is_group(name: str, text: str) -> bool:
    return not _has_nodes(text) and (
        name.endswith(GROUP_SUFFIX) or bool(re.search(_GROUP_LINE, text, _FLAGS))
    )


def _has_group_header(name: str, text: str) -> bool:
    marks = r"""\b(?:targets|match|overrides)["']?\s*:"""
    if not name.endswith(GROUP_SUFFIX):
        marks = r"""\btargets["']?\s*:\s*\{?\s*["']?(?:pipelines|compositions)\b"""
    return bool(re.search(_GROUP_LINE, text, _FLAGS) and re.search(marks, text))


def _has_nodes(text: str) -> bool:
    return _has_key(text, "nodes") or bool(re.search(r"^pipeline:", text, _FLAGS))


def _is_pipeline(name: str, text: str) -> bool:
    if any(_has_key(text, key) for key in ("apiVersion", "kind", "jobs", "channel", "group")):
        return False
    has_header = "pipeline" in text and re.search(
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
    """Whether a YAML file has this key at its top level, or a JSON file at any level."""
    if re.match(r"\ufeff?\s*(?:---\s*)?\{", text):
        is_common_word = key in ("kind", "group", "channel")
        return not is_common_word and bool(re.search(rf"""[{{,]\s*["']?{key}["']?\s*:""", text))
    lines = _unindented(text)
    pattern = rf"""(?:^|\A\ufeff)["']?{key}["']?[ \t]*(?::|\r?$)"""
    return key in lines and bool(re.search(pattern, lines, _FLAGS))


@lru_cache(maxsize=1)
def _unindented(text: str) -> str:
    """The lines that may hold a top-level key. To search all of a large file for each key is slow."""
    return "".join([text.partition("\n")[0], *re.findall(r"\n[^ \n].*", text)])


def _is_schema(name: str, text: str) -> bool:
    if _has_key(text, "nodes") or _has_key(text, "pipeline"):
        return False
    if name.endswith((".schema.yaml", ".schema.yml")):
        return True
    if _has_key(text, "discriminator") or _has_key(text, "generated"):
        return True
    is_list = re.match(r"\ufeff?(?:\s*(?:#.*|---))*\s*[-\[]", text)
    return bool(is_list and re.search(_COLUMN_TYPE, text) and not re.search(_NODE_TYPE, text))


_YAML = (".yaml", ".yml")
_NODES_LINE = r"""^(?:\{.*)?["']?nodes["']?\s*:"""
_COMPOSE_LINE = r"""^["']?_compose["']?\s*:"""
_CHANNEL_LINE = r"""^(?:\{\s*)?["']?channel["']?\s*:"""
_GROUP_LINE = r"""^(?:\{\s*)?["']?group["']?\s*:"""
_TARGET_LINE = r"""\btarget["']?\s*:"""
_TARGETS_LINE = r"""\btargets["']?\s*:"""
_PIPELINE_LINE = rf"""^["']?pipeline["']?\s*:|\btype["']?:\s*["']?(?:{_NODE_TYPES})\b"""

# A file is of the first kind that matches it.
FILE_KINDS = (
    FileKind("module", "cxl", (".cxl",), _is_module, _is_module, ()),
    FileKind("workspace", "toml", (CATALOG_FILE,), _is_workspace, _is_workspace, (), CATALOG_FILE),
    FileKind("composition", "yaml", _YAML, _is_composition, _has_signature, (_NODES_LINE, _COMPOSE_LINE)),
    FileKind("manifest", "yaml", _YAML, _is_manifest, _is_manifest, (_CHANNEL_LINE, _TARGETS_LINE)),
    FileKind("group", "yaml", _YAML, _is_group, _has_group_header, (_GROUP_LINE, _TARGETS_LINE)),
    FileKind("overlay", "yaml", _YAML, _is_overlay, _has_target, (_CHANNEL_LINE, _TARGET_LINE)),
    # A list of columns could be anyone's, so a schema file is checked through the pipelines that use it.
    FileKind("schema", "yaml", _YAML, _is_schema, lambda name, text: False, None),
    FileKind("pipeline", "yaml", _YAML, lambda name, text: True, _is_pipeline, (_NODES_LINE, _PIPELINE_LINE)),
)
SUFFIXES = tuple(dict.fromkeys(suffix for kind in FILE_KINDS for suffix in kind.suffixes))

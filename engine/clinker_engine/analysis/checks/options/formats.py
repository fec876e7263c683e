"""The `options` of each format."""

import re
from collections.abc import Iterator
from typing import Any

from clinker_engine.analysis.checks.options.common import key_and_value, repeats, sound, zeros
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.analysis.schemas import schema_of
from clinker_engine.config.edits import make_fixes, retyped, set_key
from clinker_engine.config.model import formats
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SinkNode, SourceNode
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.registry import FORMATS
from clinker_engine.formats.text import encoding_named, how_to_convert

_CHARACTER_NAMES = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_XML_NAME = r"[^\W\d][\w.\-·]*"


def check_options(node: Node[SourceNode | SinkNode]) -> Iterator[Problem]:
    """Checks the `options` of a source or a sink. Formats that share an option share its check."""
    options = node.model.config.options
    for key in ("delimiter", "quote_char"):
        yield from _one_character(getattr(options, key, None), key)
    if isinstance(options, formats.CsvReading):
        yield from _headerless(node, options)
    yield from _encoding(getattr(options, "encoding", None))
    if options and hasattr(options, "record_path") and sound(options, "record_path"):
        yield from _record_path(options.record_path, is_xml=FORMATS[options.of].markup)
    if isinstance(options, formats.Hl7Reading):
        yield from _field_splits(options)


def _one_character(text: Text | None, key: str) -> Iterator[Problem]:
    if text is None or not text.known or (len(text) == 1 and text.isascii()):
        return
    meant = _CHARACTER_NAMES.get(text.lower(), text.strip())
    message = f"`{key}` must be exactly one ASCII character"
    if meant == "\t":
        message += '; write a tab as `"\\t"`, in double quotes'
    fixes = retyped(text.scalar, meant) if len(meant) == 1 and meant.isascii() else ()
    fixes = tuple(fix.replace(title="Write that one character") for fix in fixes)
    yield Diagnostic(codes.FORMAT_OPTION, text.place, message, fixes=fixes)


def _encoding(name: Text | None) -> Iterator[Problem]:
    if name is not None and name.known and encoding_named(name) is None:
        message = (
            f"Clinker knows only `utf-8` and `iso-8859-1`: with `{name}` the dry run passes and the run fails"
        )
        # Only another spelling of the same encoding: a look-alike has other letters for some bytes.
        spelt = re.sub(r"[\W_]", "", name.lower())
        meant = "iso-8859-1" if re.fullmatch("(iso)?(88591(1987)?|latin1?)", spelt) else None
        meant = meant or ("utf-8" if re.search("ascii|utf8", spelt) else None)
        if not meant:
            message += f"; {how_to_convert('windows-1252' if re.search('1252|ansi', spelt) else name)}"
        yield Diagnostic(
            codes.UNKNOWN_ENCODING, name.place, message, fixes=retyped(name.scalar, meant) if meant else ()
        )


def _headerless(node: Node[Any], options: formats.CsvReading) -> Iterator[Problem]:
    columns = schema_of(node)
    if options.has_header or not isinstance(columns, tuple) or not sound(node.model.config, "schema"):
        return
    lost = {
        index: column
        for index, column in enumerate(columns)
        if not re.fullmatch(r"col_[0-9]+", column.source_name or column.name)
    }
    if lost:
        index, first = next(iter(lost.items()))
        message = (
            f"without a header the cells are called `col_0`, `col_1` and so on, so `{first.name}` is never "
            f"filled; give it `source_name: col_{index}`"
        )
        edits = [set_key(one.yaml, "source_name", f"col_{at}", after="name") for at, one in lost.items()]
        can_fix = all(edits) and node.schema_file is None
        fixes = make_fixes("Name each column's cell by its position", sum(edits, ())) if can_fix else ()
        yield Diagnostic(codes.HEADERLESS_COLUMNS, key_and_value(options, "has_header"), message, fixes=fixes)


def _record_path(path: Text | None, *, is_xml: bool) -> Iterator[Problem]:
    if path is None or _is_record_path(path, is_xml):
        return
    separator = "/" if is_xml else "."
    if is_xml:
        message = (
            "`record_path` is no XPath: write the elements from the root down, as in `Shop/Orders/Order`"
        )
    else:
        message = (
            "`record_path` is no JSONPath or pointer: write the keys from the top down, as in `data.items`"
        )
    meant = separator.join(
        filter(None, re.split("/" if is_xml else "[./]", path.removeprefix("$.").removesuffix("[*]")))
    )
    # Where `//` skips levels, only the file can tell which.
    fixes = retyped(path.scalar, meant) if _is_record_path(meant, is_xml) and "//" not in path else ()
    yield Diagnostic(codes.FORMAT_OPTION, path.place, message, "E363", fixes)


def _is_record_path(path: str, is_xml: bool) -> bool:
    if is_xml:
        return all(re.fullmatch(f"{_XML_NAME}(?::{_XML_NAME})?", step) for step in path.split("/"))
    return not path.startswith(("$.", "/")) and all(path.split("."))


def _field_splits(options: formats.Hl7Reading) -> Iterator[Problem]:
    most = formats.HL7_FIELDS if options.max_fields is None else options.max_fields
    positions = []
    for split in options.split_fields:
        yield from zeros(split, "components", "subcomponents", "repetitions")
        found = re.fullmatch(r"f0*([1-9][0-9]{0,18})", split.field)
        if found:
            positions.append((int(found[1]), split.field))
            if int(found[1]) > most and sound(options, "max_fields"):
                message = f"`{split.field}` is past the {most} fields that are read; raise `max_fields`"
                yield Diagnostic(codes.FORMAT_OPTION, split.field.place, message)
        elif split.field.known:
            message = "a field is named by its column, which is `f` and its position, as in `f08`"
            yield Diagnostic(codes.FORMAT_OPTION, split.field.place, message)
    for field, first in repeats(positions):
        yield Diagnostic(
            codes.FORMAT_OPTION, field.place, f"`{field}` is split twice; keep one", related=first
        )

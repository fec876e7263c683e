"""A sink's `mapping` and `split`."""

import re
from collections.abc import Iterator

from clinker_engine.analysis.checks.options.common import (
    inert_key,
    repeated,
    sound,
    unwanted_key,
)
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.edits import make_fixes, removal, remove_item
from clinker_engine.config.model.base import Text
from clinker_engine.config.model.nodes import SinkNode
from clinker_engine.config.tree import Place, YamlSeq
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Edit, Fix, Related, replacement
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.source import Span


def check_mapping(node: Node[SinkNode]) -> Iterator[Problem]:
    config = node.model.config
    items = config.yaml.get("mapping")
    if config.mapping is None or not sound(config, "mapping") or not isinstance(items, YamlSeq):
        return
    if not config.mapping:
        message = "`mapping` needs at least one column; leave it out to write them all"
        yield Diagnostic(
            codes.INVALID_MAPPING, config.at("mapping"), message, "E364", removal(config.yaml, "mapping")
        )
    for item, written in zip(config.mapping, items.items, strict=True):
        if isinstance(item, dict) and len(item) != 1:
            message = "each item of `mapping` is one column, or one `new: old` pair; give each its own `- `"
            yield Diagnostic(codes.INVALID_MAPPING, list(item)[1].place if item else written.place, message)
    yield from repeated(codes.INVALID_MAPPING, (name for name, _ in config.mapped), "the output", "E364")
    for name, column in config.mapped:
        if not (name and column):
            yield Diagnostic(
                codes.INVALID_MAPPING, (column if name else name).place, "a name cannot be empty"
            )
        elif column in config.exclude:
            index, excluded = config.exclude.index(column), config.yaml.get("exclude")
            message = f"`exclude` removes `{column}` before `mapping` reads it; take it out of one of them"
            edits = remove_item(excluded, index) if isinstance(excluded, YamlSeq) else ()
            note = Related[Place](config.exclude[index].place, "excluded here")
            yield Diagnostic(
                codes.INVALID_MAPPING,
                column.place,
                message,
                "E364",
                (*_unmapping(items, column), *make_fixes("Stop excluding it", edits, manual=True)),
                (note,),
            )


def _unmapping(items: YamlSeq, column: Text) -> tuple[Fix[Place], ...]:
    """Takes a column out of `mapping`, unless that would leave it empty."""
    index = next((n for n, item in enumerate(items.items) if item.place.holds(column.place)), None)
    edits = remove_item(items, index) if index is not None and len(items.items) > 1 else ()
    return make_fixes("Take it out of `mapping`", edits)


def check_split(node: Node[SinkNode]) -> Iterator[Problem]:
    config = node.model.config
    split, format = config.split, FORMATS[config.type]
    if split is None:
        return
    if format.edi:
        message = f"`{config.type}` output is one envelope, which cannot be split over files"
        yield unwanted_key(codes.CONFLICTING_SETTINGS, config, "split", message, format.edi.split_error)
    if split.naming is not None and split.naming.known:
        yield from _naming(split.naming)
    if not split.repeat_header and config.include_header and format.delimited and not config.broken:
        message = "Clinker still writes a header in every file, unless `include_header` is `false` too"
        yield inert_key(split, "repeat_header", message)


def _naming(naming: Text) -> Iterator[Problem]:
    tokens = list(re.finditer(r"\{[^{}]*\}|[{}]", naming))
    numbers = [token for token in tokens if re.fullmatch(r"\{seq:0*([1-9]|1[0-9]|20)\}", token[0])]
    wrong = [token for token in tokens if token not in numbers and token[0] not in ("{stem}", "{ext}")]
    if wrong or len(numbers) > 1:
        token = (wrong or numbers[1:])[0]
        at = Span(*token.span())
        message = "`naming` takes `{stem}`, `{ext}` and one `{seq:WIDTH}`, with a width from 1 to 20"
        is_number = not numbers and len(wrong) == 1 and re.match(r"\{(seq|n\b|num|part|index)", token[0])
        fixes = (replacement(at, "{seq:04}"),) if is_number else ()
        yield naming.scalar.embed(Diagnostic(codes.PATH_TEMPLATE, at, message, "E367", fixes))
    elif not numbers:
        dot = naming.rfind(".") if "." in naming else len(naming)
        fixes_in_file = make_fixes("Number the files", naming.scalar.edits(Edit(Span(dot, dot), "_{seq:04}")))
        message = "`naming` needs a `{seq:WIDTH}`, or every file would get the same name"
        yield Diagnostic(codes.PATH_TEMPLATE, naming.place, message, "E367", fixes_in_file)

"""Where a source reads from, and the `sort_order` that it declares."""

from collections.abc import Iterator

from clinker_engine.analysis.checks.options.common import repeated, sound, unwanted_key
from clinker_engine.analysis.node import Node, Problem
from clinker_engine.config.model.nodes import SourceNode
from clinker_engine.config.model.source import MATCHERS
from clinker_engine.config.model.transport import RestTransport
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.formats.registry import FORMATS
from clinker_engine.text.wording import listed


def check_matchers(node: Node[SourceNode]) -> Iterator[Problem]:
    config = node.model.config
    given = [key for key in config.yaml.entries if key in MATCHERS and config.has(key)]
    if config.has("resource") or not sound(config, "transport"):
        return
    if isinstance(config.transport, RestTransport):
        for key in given:
            message = f"a REST source reads its `url`, and no file; remove `{key}`"
            yield unwanted_key(codes.SOURCE_LOCATION, config, key, message, "E219")
        if not FORMATS[config.type].nested and sound(config, "type"):
            message = f"a REST source reads `json` or `xml`, not `{config.type}`"
            yield Diagnostic(codes.SOURCE_LOCATION, config.at("type"), message, "E220")
    elif len(given) > 1:
        message = f"a source takes only one of {listed(given)}; to read several files, use `paths` or `glob`"
        yield unwanted_key(codes.SOURCE_LOCATION, config, given[1], message, "E210")
    elif not given and not _is_reported(node.model):
        message = f"this source does not say what to read; give it {listed(MATCHERS, 'or')}"
        yield Diagnostic(codes.SOURCE_LOCATION, node.model.key_at("config"), message, "E211")


def _is_reported(source: SourceNode) -> bool:
    """Whether another mistake explains why a source names no file: a misspelt key, or one beside `config`."""
    config = source.config
    is_beside = not source.yaml.entries.keys().isdisjoint(MATCHERS)
    return is_beside or not (sound(config, *MATCHERS) and config.yaml.complete and config.yaml.entries)


def check_sort_order(node: Node[SourceNode]) -> Iterator[Problem]:
    config = node.model.config

    def fault(key: str, message: str) -> Problem:
        return unwanted_key(codes.SOURCE_ORDER, config, key, message, "E003")

    if not sound(config, "sort_order"):
        return
    if config.sort_order is None:
        if config.has("on_unsorted"):
            yield fault("on_unsorted", "`on_unsorted` has no meaning without a `sort_order`")
    elif not config.sort_order:
        yield fault("sort_order", "`sort_order` needs at least one column; otherwise leave it out")
    elif (edi := FORMATS[config.type].edi) and edi.nests_documents:
        yield fault(
            "sort_order", f"Clinker cannot sort the nested documents of `{config.type}`; sort in the sink"
        )
    else:
        yield from repeated(
            codes.SOURCE_ORDER, (key.field for key in config.sort_order), "`sort_order`", "E003"
        )
        for key in config.sort_order:
            if key.null_order == "drop":
                message = "a source cannot `drop` nulls; write `first` or `last`, and `filter` in a transform"
                yield Diagnostic(codes.SOURCE_ORDER, key.at("null_order"), message, "E003")

"""The `error_handling` block, and what it rules out."""

from collections.abc import Iterator

from clinker_engine.analysis.checks.data.failing_rows import failing_row
from clinker_engine.analysis.checks.options.common import key_and_value, pipeline_of, sound
from clinker_engine.analysis.graph import Graph, PipelineGraph
from clinker_engine.analysis.node import Problem
from clinker_engine.analysis.wording import did_you_mean
from clinker_engine.config.edits import make_fixes, retyped, set_key
from clinker_engine.config.model.base import Section
from clinker_engine.config.model.nodes import AggregateNode, ReshapeNode, SinkNode, SourceNode, UnknownNode
from clinker_engine.config.model.pipeline import DeadLetterQueue, ErrorHandling
from clinker_engine.config.tree import Place, Scalar
from clinker_engine.diagnostics.code import Severity
from clinker_engine.diagnostics.codes import options as codes
from clinker_engine.diagnostics.diagnostic import Diagnostic, Related
from clinker_engine.formats.paths import is_per_file


def queues_of(handling: ErrorHandling) -> list[DeadLetterQueue]:
    return [handling.dlq, *handling.dlq.per_source.values()] if handling.dlq else []


def check_error_handling(graph: PipelineGraph) -> Iterator[Problem]:
    handling = pipeline_of(graph).error_handling
    yield from _share(handling, "type_error_threshold", "E368", may_be_zero=True)
    for queue in queues_of(handling):
        yield from _share(queue, "max_rate", "E318", may_be_zero=False)
    sources = [source.name for source in graph.of(SourceNode)]
    for name in handling.dlq.per_source if handling.dlq and not graph.of(UnknownNode) else ():
        if name.known and name not in sources:
            yield did_you_mean(codes.UNKNOWN_SOURCE, name, f"there is no source `{name}`", sources, "E317")
    if sound(handling, "strategy", "dlq") and handling.yaml.complete:
        yield from _strategy_against_dlq(handling, graph)


def _share(section: Section, key: str, clinker_code: str, *, may_be_zero: bool) -> Iterator[Problem]:
    share, written = getattr(section, key), section.yaml.get(key)
    if share is None or 0 < share <= 1 or (may_be_zero and share == 0):
        return
    message = f"`{key}` is a share of the rows, {'from 0 to' if may_be_zero else 'above 0 and at most'} 1"
    fixes = retyped(written, f"{share / 100:g}") if 1 < share <= 100 and isinstance(written, Scalar) else ()
    if fixes:
        message += f"; for {share:g}% write `{share / 100:g}`"
    yield Diagnostic(codes.OUT_OF_RANGE, section.at(key), message, clinker_code, fixes)


def _strategy_against_dlq(handling: ErrorHandling, graph: Graph) -> Iterator[Problem]:
    has_file = any(queue.path is not None for queue in queues_of(handling))
    if handling.strategy == "continue" and not has_file:
        message = "without `dlq.path`, `continue` loses each failed row; add a dead-letter file"
        code = codes.LOST_DEAD_LETTERS
        if handling.dlq:
            edits = set_key(handling.dlq.yaml, "path", "dead_letters.csv")
        else:
            if row := failing_row(graph):
                message = message.replace(";", f", such as {row};")
            else:
                code = code.replace(severity=Severity.INFO)
            edits = set_key(handling.yaml, "dlq", "{path: dead_letters.csv}")
        fixes = make_fixes("Add a dead-letter file", edits)
        yield Diagnostic(code, handling.at("strategy"), message, fixes=fixes)
    elif handling.strategy == "fail_fast" and has_file and not _always_dead_letters(graph):
        message = (
            "without `strategy: continue` the first failed row stops the run, and no dead letter is written"
        )
        fixes = make_fixes("Set `strategy: continue`", set_key(handling.yaml, "strategy", "continue"))
        # A strategy that comes from the environment may be `continue` where the pipeline runs.
        code = codes.UNUSED_DEAD_LETTERS.hint_if(
            handling.has("strategy") and "${" in handling.at("strategy").text
        )
        yield Diagnostic(code, handling.key_at("dlq"), message, fixes=fixes)


def _always_dead_letters(graph: Graph) -> bool:
    """Whether rows can be dead-lettered even under `fail_fast`, as late ones and reshape clashes are."""
    return (
        any(sum(bool(rule.mutate) for rule in node.model.config.rules) > 1 for node in graph.of(ReshapeNode))
        or any(node.model.config.time_window for node in graph.of(AggregateNode))
        or any(node.model.config.dlq_granularity == "document" for node in graph.of(SourceNode))
    )


def check_document_rejection(graph: PipelineGraph) -> Iterator[Problem]:
    """Settings that conflict with `dlq_granularity: document`."""
    sources = [node.model.config for node in graph.of(SourceNode)]
    source = next((config for config in sources if config.dlq_granularity == "document"), None)
    if source is None:
        return
    pipeline, at = pipeline_of(graph), key_and_value(source, "dlq_granularity")
    handling = pipeline.error_handling
    if handling.strategy == "fail_fast" and sound(pipeline, "error_handling"):
        message = "`dlq_granularity: document` needs `error_handling.strategy: continue`"
        yield Diagnostic(codes.CONFLICTING_SETTINGS, at, message, "E344")
    if keyed := next((config for config in sources if config.correlation_key), None):
        message = "rows fail either by document or by `correlation_key`; remove one of the two"
        note = Related[Place](keyed.key_at("correlation_key"), "the key is set here")
        yield Diagnostic(codes.CONFLICTING_SETTINGS, at, message, "E370", related=(note,))
    for sink in graph.of(SinkNode):
        path = sink.model.config.path
        if is_per_file(path):
            message = "one output for each input file cannot go with `dlq_granularity: document`"
            note = Related[Place](at, "set here")
            yield Diagnostic(codes.CONFLICTING_SETTINGS, path.place, message, "E343", related=(note,))

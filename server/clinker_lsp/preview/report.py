"""The preview as JSON: what `preview --format json` prints and `clinker/preview` returns."""

from typing import Any

from clinker_engine.diagnostics.diagnostic import Diagnostic
from clinker_engine.run.trace.model import TracedNode, TracedPort
from clinker_engine.text.source import SourceText, Span
from clinker_engine.text.wording import visible
from clinker_lsp.preview.display import as_json, bare
from clinker_lsp.preview.findings import findings, new_findings
from clinker_lsp.preview.hints import firings, summary
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.statistics import glance_summary, lookup_summary

Json = dict[str, Any]
DEFAULT_ROWS = 50
_LONGEST_TEXT = 1000


def report(preview: Preview, rows: int = DEFAULT_ROWS, *, only_new_findings: bool = False) -> Json:
    """`only_new_findings` leaves out the findings that diagnostics show too."""
    trace = preview.trace
    return empty_report(trace.problem) | {
        "sampled": trace.sampled,
        "run_stops": trace.stop is not None,
        "findings": [
            finding_report(finding, preview, preview.analysis.source)
            for finding in (new_findings if only_new_findings else findings)(preview)
        ],
        "nodes": [_node(node, preview, rows) for node in trace.nodes.values()],
    }


def empty_report(problem: str | None) -> Json:
    return {
        "sampled": False,
        "pass": None,
        "problem": problem,
        "run_stops": False,
        "findings": [],
        "nodes": [],
    }


def _node(node: TracedNode, preview: Preview, rows: int) -> Json:
    span = preview.span(preview.analysis.by_name[node.name].model.yaml.place)
    text = span.of(preview.analysis.source.text)
    return {
        "name": node.name,
        "type": node.kind,
        "line": preview.line(span.start),
        "end_line": preview.line(span.start + len(text.rstrip())),
        "name_line": preview.line(preview.name_span(node.name).start),
        "inputs": [{"node": name, "port": port} for name, port in node.inputs],
        "problem": node.problem,
        "sampled": node.sampled,
        "approximate": node.approximate,
        **({"fixture": preview.relative(node.fixture)} if node.kind == "source" else {}),
        **(_lookups(node) if node.kind == "combine" else {}),
        "summary": summary(node, preview.trace),
        "rules": [{"name": rule.name, "fired": rule.fired, "summary": firings(rule)} for rule in node.rules],
        "ports": [port_report(port, rows) for port in node.ports],
    }


def _lookups(node: TracedNode) -> Json:
    # An approximate node may miss what the whole run matches.
    lookups = () if node.approximate else node.lookups
    return {
        "misses": [
            {"input": one.input, "count": one.misses, "keys": [list(map(as_json, key)) for key in one.keys]}
            for one in lookups
        ],
        "lookups": [
            {"input": one.input, "several": one.several, "summary": lookup_summary(one)} for one in lookups
        ],
    }


def port_report(port: TracedPort, most: int) -> Json:
    rows = port.rows[:most]
    places = range(len(rows)) if port.matched is None else port.places
    return {
        "name": port.name,
        "row_count": port.count,
        **({} if port.matched is None else {"matched": port.matched}),
        "columns": [{"name": column.name, "type": str(column.type)} for column in port.columns],
        "headings": [visible(column.name) for column in port.columns],
        "glances": [column.glance and glance_summary(column.glance) for column in port.columns],
        "rows": [list(map(as_json, row.cells)) for row in rows],
        "texts": [[bare(cell, _LONGEST_TEXT) for cell in row.cells] for row in rows],
        "marks": [
            {"row": at + 1, "group": row.group, "changed": list(row.changed), "synthesized": row.synthesized}
            for at, row in zip(places, rows, strict=False)
        ],
    }


def finding_report(finding: Diagnostic[Span], preview: Preview, source: SourceText) -> Json:
    return {
        "line": source.position(finding.at.start).line + 1,
        "severity": finding.code.severity.value,
        "code": finding.code.name,
        "message": finding.message,
        "rows": [
            {"path": preview.relative(path), "line": line, "cell": cell, "message": message}
            for path, line, message, cell in finding.rows
        ],
    }

"""`clinker-lsp preview`."""

import argparse
import asyncio
import json
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import cast

from clinker_engine.analysis.graph import Analysis
from clinker_engine.diagnostics.code import Severity
from clinker_engine.run.search import Query
from clinker_engine.run.trace.model import RowId, Trace
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import listed, visible
from clinker_engine.workspace.files import Workspace
from clinker_lsp.cli import pipeline, tables
from clinker_lsp.cli.reporters.text import headline
from clinker_lsp.cli.terminal import Paint, shown_path, takes_escapes
from clinker_lsp.cli.usage import (
    UsageError,
    add_allow_read,
    add_invocation,
    existing_file,
    flags_of,
    positive,
)
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.passes import pass_report
from clinker_lsp.preview.report import DEFAULT_ROWS, Json, empty_report, report
from clinker_lsp.preview.row_lineage import line_lineage, row_lineage
from clinker_lsp.preview.searching import about_preview, bad_condition
from clinker_lsp.preview.worker.jobs import Job, finished, preview_job, search_job
from clinker_lsp.preview.worker.parent import Worker

_ROWS_IN_A_TABLE = 10
_POLL_SECONDS = 0.2
_CLEAR_SCREEN = "\x1b[H\x1b[2J"

# A node's name, and one of its ports or None.
_Port = tuple[str, str | None]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=existing_file, metavar="FILE")
    add(
        "--node",
        action="append",
        default=[],
        metavar="NAME[.PORT]",
        help="show only this node, or this port; may be repeated",
    )
    add("--where", metavar="CXL", help="show the rows of `--node` that meet this condition, from whole files")
    add(
        "--rows",
        type=positive,
        metavar="N",
        help=f"rows to show a port (default {_ROWS_IN_A_TABLE}; JSON {DEFAULT_ROWS})",
    )
    pipeline.add_fixture(parser)
    add("--format", choices=("text", "json"), default="text")
    add("--whole", action="store_true", help="read whole files, not a sample")
    add("--watch", action="store_true", help="preview again whenever a file changes")
    trace = parser.add_mutually_exclusive_group().add_argument
    trace(
        "--trace", type=_numbered, metavar="NAME[.PORT]:ROW", help="show the path of one row; the first is 1"
    )
    trace(
        "--trace-line",
        type=_numbered,
        metavar="SOURCE:LINE",
        help="show what became of a line of a source's file",
    )
    add("--column", metavar="NAME", help="with `--trace`, explain how this cell of the row got its value")
    add_allow_read(parser)
    add_invocation(parser)


def main(arguments: argparse.Namespace) -> int:
    if arguments.where is not None and (arguments.trace or arguments.trace_line):
        raise UsageError("`--where` finds rows; trace one of them with `--whole --trace`")
    if arguments.where is not None and not arguments.node:
        raise UsageError("`--where` needs `--node`, to say whose rows to search")
    if arguments.column is not None and not arguments.trace:
        raise UsageError("`--column` needs `--trace`, to say in which row")
    return asyncio.run(_main(arguments))


def _numbered(argument: str) -> tuple[str, int]:
    name, _, number = argument.rpartition(":")
    if not name:
        raise argparse.ArgumentTypeError(f"{argument!r} is not NAME:NUMBER")
    return name, positive(number)


async def _main(arguments: argparse.Namespace) -> int:
    with Worker() as worker:
        worker.start()
        while True:
            watched = Workspace(arguments.file.resolve().parent)
            watched.stamp(arguments.file)
            analysis = pipeline.load(arguments.file, flags_of(arguments))
            if not arguments.watch:
                return await _preview(analysis, arguments, worker) if analysis else 1
            if analysis:
                await _preview_again(analysis, arguments, worker)
            while not (watched.changed({}) or (analysis and analysis.workspace.changed({}))):
                await asyncio.sleep(_POLL_SECONDS)


async def _preview_again(analysis: Analysis, arguments: argparse.Namespace, worker: Worker) -> None:
    print(_CLEAR_SCREEN * takes_escapes(sys.stdout), end="", flush=True)
    try:
        await _preview(analysis, arguments, worker)
    except UsageError as error:
        # The chosen node may be back after the next save.
        print(visible(str(error)), file=sys.stderr)
    sys.stdout.flush()
    print("Watching for changes. Ctrl-C stops.", file=sys.stderr)


async def _preview(analysis: Analysis, arguments: argparse.Namespace, worker: Worker) -> int:
    chosen = [_port(reference, analysis) for reference in arguments.node]
    rows = arguments.rows or (DEFAULT_ROWS if arguments.format == "json" else _ROWS_IN_A_TABLE)
    fixtures = pipeline.chosen_fixtures(arguments, analysis)
    make_job = partial(preview_job, analysis, kept=rows, fixtures=fixtures)
    question = partial(report, rows=rows, only_new_findings=arguments.format == "text")
    if arguments.where is None:
        job = make_job(whole=arguments.whole)
    else:
        job = await _searched(analysis, _queries(analysis, chosen, arguments.where, rows), fixtures, worker)
    reply = await worker.ask(job, question)
    if stopped := arguments.whole and reply.problem:
        # The sample is better than no rows.
        reply = await worker.ask(job := make_job(), question)
    analysis.workspace.depend_on(reply.touched or {})
    shown = reply.answer or empty_report(reply.problem)
    if stopped and shown["sampled"]:
        shown |= pass_report(stopped, whole=True)
    nodes = shown["nodes"]
    if chosen:
        shown["nodes"] = [_narrowed(node, chosen) for node in shown["nodes"] if node["name"] in dict(chosen)]
    failed = bool(shown["problem"] or shown["run_stops"] or any(node["problem"] for node in shown["nodes"]))
    if nodes and (arguments.trace or arguments.trace_line):
        await _trace(analysis, arguments, worker, job, nodes)
    elif arguments.format == "json":
        print(json.dumps(shown))
    else:
        _print_tables(shown)
    sys.stdout.flush()
    pipeline.show(analysis.source, [found for found in analysis.diagnostics if found.code.severity.serious])
    if arguments.format == "text":
        _print_findings(shown, analysis)
    return int(failed)


def _port(reference: str, analysis: Analysis) -> _Port:
    name, _, port = reference.partition(".")
    node = analysis.by_name[pipeline.one_of(name, [node.name for node in analysis.nodes], "node")]
    return name, pipeline.one_of(port, [known for known in node.ports if known], "port") if port else None


def _narrowed(node: Json, chosen: list[_Port]) -> Json:
    wanted = {port for name, port in chosen if name == node["name"]}
    return node | {"ports": [port for port in node["ports"] if wanted & {None, port["name"]}]}


def _queries(analysis: Analysis, chosen: list[_Port], condition: str, rows: int) -> list[Query]:
    ports = (
        (name, one) for name, port in chosen for one in ([port] if port else analysis.by_name[name].ports)
    )
    return [
        Query(name, port and str(port), condition, rows, is_condition=True)
        for name, port in dict.fromkeys(ports)
    ]


async def _searched(
    analysis: Analysis, queries: list[Query], fixtures: dict[str, Path], worker: Worker
) -> Job[Preview]:
    """Runs the search, which the worker then has the result of."""
    job = search_job(analysis, queries, fixtures)
    reply = await worker.ask(job, bad_condition)
    if reply.answer:
        pipeline.show(SourceText(reply.answer.text, Path("--where")), reply.answer.errors)
        raise UsageError("`--where` needs a condition on the port's columns, such as `total < 0`")
    return finished(job, Trace(problem=reply.problem)) if reply.problem else cast(Job[Preview], job)


async def _trace(
    analysis: Analysis, arguments: argparse.Namespace, worker: Worker, job: Job[Preview], nodes: list[Json]
) -> None:
    reference, number = arguments.trace or arguments.trace_line
    name, port = _port(reference, analysis)
    node = next(node for node in nodes if node["name"] == name)
    if arguments.trace:
        _require_cell(node, port, reference, number, arguments.column)
        question = partial(row_lineage, row=RowId(name, port, number - 1), column=arguments.column)
    else:
        question = partial(line_lineage, source=name, line=number)
    reply = await worker.ask(job, partial(about_preview, question=question))
    if reply.problem:
        raise UsageError(reply.problem)
    if not (lineage := reply.answer):
        raise UsageError(
            f"the preview of `{reference}` has no {'row' if arguments.trace else 'row from line'} {number}"
        )
    if arguments.format == "json":
        print(json.dumps(lineage | {"sampled": bool(arguments.trace and node["sampled"])}))
        return
    draw = tables.explanation_lines if arguments.column else tables.lineage_lines
    print(*draw(lineage, Paint(sys.stdout)), sep="\n")
    if arguments.trace and node["sampled"]:
        print(f"This is row {number:,} of the sample. `--whole` numbers the rows of the whole run.")
    elif arguments.trace and arguments.whole:
        print(f"This is row {number:,} of the whole run.")


def _require_cell(node: Json, name: str | None, reference: str, number: int, column: str | None) -> None:
    if node["problem"]:
        raise UsageError(f"`{node['name']}` has no preview: {node['problem']}")
    if not (port := next((port for port in node["ports"] if port["name"] == name), None)):
        ports = (f"{node['name']}.{port['name']}" for port in node["ports"])
        raise UsageError(f"say which port: {listed(ports, 'or')}")
    if number > port["row_count"]:
        advice = "; add `--whole` to trace any row of the whole run" * node["sampled"]
        has = f"{'its sample' if node['sampled'] else 'it'} has {port['row_count']:,}"
        raise UsageError(f"the preview of `{reference}` has no row {number}: {has}{advice}")
    if column is not None:
        pipeline.one_of(column, [one["name"] for one in port["columns"]], "column")


def _print_tables(shown: Json) -> None:
    paint = Paint(sys.stdout)
    columns = shutil.get_terminal_size((sys.maxsize, 0)).columns
    for node in shown["nodes"]:
        print(*tables.node_lines(node, columns, paint), "", sep="\n")
    if any(port.get("matched") for node in shown["nodes"] for port in node["ports"]):
        print("Each row has its number, which `--whole --trace NAME[.PORT]:ROW --column NAME` takes.")
    if shown["sampled"] and not shown["problem"]:
        unsure = any(node["approximate"] for node in shown["nodes"])
        but = " but for those of the approximate nodes" * unsure
        print(f"This is a sample. Its rows are rows of the whole run{but}. `--whole` gives the exact counts.")


def _print_findings(shown: Json, analysis: Analysis) -> None:
    paint, path = Paint(sys.stderr), visible(shown_path(analysis.source.path))
    for finding in shown["findings"]:
        line = headline(Severity(finding["severity"]), finding["code"], finding["message"], paint)
        print(f"{path}:{finding['line']}: {line}", file=sys.stderr)
        for row in finding["rows"][1:]:
            print(visible(f"  {row['path']}:{row['line']}: {row['message']}"), file=sys.stderr)
    if shown["problem"]:
        print(headline(Severity.ERROR, None, shown["problem"], paint), file=sys.stderr)

"""Questions for the worker about whole files: a page of a searched port, and the trace of a row."""

from collections.abc import Callable

from clinker_engine.run.search import BadCondition, Query
from clinker_engine.run.trace.model import Trace, TracedPort
from clinker_engine.run.whole_files import WholeFiles
from clinker_lsp.preview.model import Preview
from clinker_lsp.preview.report import Json, port_report

# It is given the files, and the result whose rows the user has seen.
TraceQuestion = Callable[[WholeFiles, Trace], Json | None]


def page(files: WholeFiles, query: Query) -> Json:
    found = files.search(query)
    if isinstance(found, BadCondition):
        problem = found.errors[0].message if found.errors else "this is no condition"
        return empty_page(query, problem) | {"searched": "condition"}
    node = found.nodes.get(query.node)
    if not node or node.problem:
        return empty_page(query, node.problem if node else f"there is no node `{query.node}`")
    if not (port := node.port(query.port)):
        which = f"port `{query.port}`" if query.port else "main port"
        return empty_page(query, f"`{query.node}` has no {which}")
    return port_report(port, query.rows) | {"searched": port.searched, "problem": None}


def about_preview(preview: Preview, question: TraceQuestion) -> Json | None:
    """Asks about the result of a sample or a pass, with nothing read so far."""
    return question(WholeFiles(preview.analysis, preview.trace.fixtures), preview.trace)


def about_files(files: WholeFiles, question: TraceQuestion, shown: Trace) -> Json | None:
    return question(files, shown)


def bad_condition(result: object) -> BadCondition | None:
    return result if isinstance(result, BadCondition) else None


def empty_page(query: Query, problem: str | None) -> Json:
    port = TracedPort(query.port, (), (), 0, matched=0)
    return port_report(port, 0) | {"searched": None, "problem": problem}

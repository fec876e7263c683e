"""Our own requests, `clinker/preview`, `clinker/rows`, `clinker/trace` and those on tenants."""

from functools import partial
from typing import Any, TypeVar

from pygls.exceptions import JsonRpcInvalidParams

from clinker_engine.run.ordering import SortKey
from clinker_engine.run.search import Query
from clinker_engine.run.trace.model import RowId
from clinker_lsp.lsp.comparisons import comparisons
from clinker_lsp.lsp.previews import previews, tenant_report
from clinker_lsp.lsp.scheduler import scheduler
from clinker_lsp.lsp.server import server
from clinker_lsp.lsp.session import OpenFile
from clinker_lsp.lsp.tenant_checks import tenant_checks
from clinker_lsp.preview.report import DEFAULT_ROWS, Json
from clinker_lsp.preview.row_lineage import line_lineage, row_lineage

Answer = TypeVar("Answer")


@server.feature("clinker/preview")
async def preview(params: Any) -> Json | None:
    if not (file := _file(params)):
        return None
    whole, rows = _optional(params, "whole", bool), _optional(params, "rows", int)
    if whole is not None and previews.set_whole(file.uri, whole):
        scheduler.refresh([file])
    if (compare := _optional(params, "compare", bool)) is not None and comparisons.set_wanted(
        file.uri, compare
    ):
        scheduler.refresh([file])
    report = await previews.report(file.uri, DEFAULT_ROWS if rows is None else max(rows, 0))
    return report and report | comparisons.report(file.uri)


@server.feature("clinker/rows")
async def rows(params: Any) -> Json | None:
    file, count, sort = _file(params), _optional(params, "rows", int), _optional(params, "sort", dict)
    query = Query(
        _required(params, "node", str),
        _optional(params, "port", str),
        _optional(params, "search", str) or "",
        DEFAULT_ROWS if count is None else max(count, 0),
        max(_optional(params, "offset", int) or 0, 0),
        SortKey(_required(sort, "column", str), bool(_optional(sort, "descending", bool))) if sort else None,
    )
    return await previews.page(file.uri, query) if file else None


@server.feature("clinker/trace")
async def trace(params: Any) -> Json | None:
    file, node, line = _file(params), _required(params, "node", str), _optional(params, "line", int)
    if line is not None:
        question = partial(line_lineage, source=node, line=line, path=_optional(params, "path", str))
        return await previews.trace(file.uri, question, "best") if file else None
    row = RowId(node, _optional(params, "port", str), _required(params, "row", int))
    question = partial(row_lineage, row=row, column=_optional(params, "column", str))
    whole = _optional(params, "whole", bool)
    return await previews.trace(file.uri, question, "whole" if whole else "reported") if file else None


@server.feature("clinker/channels")
async def channels(params: Any) -> list[str | None]:
    file = _file(params)
    view = file and server.session.view(file)
    return await tenant_checks.channels(view) if view else []


@server.feature("clinker/tenant")
def tenant(params: Any) -> Json | None:
    if not ((file := _file(params)) and (view := server.session.view(file))):
        return None
    if "channel" in params and view.has_tenants and view.analysis.kind in ("pipeline", "group"):
        server.session.picked[view.path] = _optional(params, "channel", str)
        scheduler.refresh([file])
        view = server.session.view(file)
    return tenant_report(view) if view else None


def uri_in(params: Any) -> str:
    return _required(_required(params, "textDocument", dict), "uri", str)


def _file(params: Any) -> OpenFile | None:
    return server.session.file(uri_in(params))


def _optional(params: Any, key: str, kind: type[Answer]) -> Answer | None:
    return None if params.get(key) is None else _required(params, key, kind)


def _required(params: Any, key: str, kind: type[Answer]) -> Answer:
    if not (isinstance(params, dict) and isinstance(value := params.get(key), kind)):
        raise JsonRpcInvalidParams(f"`{key}` is missing, or is not of the type {kind.__name__}")
    return value

"""Short ways to write a pipeline, run it and trace it."""

from textwrap import dedent

from clinker_engine.run.execute import run_pipeline
from clinker_engine.run.preview import trace_pipeline
from tests.support import analyse_file, write_files

CONTINUE = "error_handling: {strategy: continue, dlq: {path: dead.csv}}"
SCHEMA = "[{name: k, type: string}, {name: a, type: int}, {name: b, type: {nullable: int}}]"
ROWS = "k,a,b\nx,1,1\ny,2,0\nx,3,1\n"


def source(name="rows", more="", path=None):
    keys = [f"name: {name}", "type: csv", path or f"path: {name}.csv", f"schema: {SCHEMA}", more]
    return node("source", name, None, ", ".join(filter(None, keys)))


def transform(name, reads, cxl, more=""):
    return node("transform", name, reads, f'cxl: "{cxl}"{more and ", "}{more}')


def sink(reads, name="out"):
    return node("sink", name, reads, f"name: {name}, type: csv, path: {name}.csv")


def node(kind, name, reads, config=""):
    edge = f"{'inputs' if kind == 'merge' else 'input'}: {reads}, " if reads else ""
    return f"{{type: {kind}, name: {name}, {edge}config: {{{' '.join(dedent(config).split())}}}}}"


def analysed(folder, nodes, files=None, top="", header=""):
    text = f"pipeline: {{name: test{header}}}\n{top}\nnodes:\n" + "".join(f"  - {one}\n" for one in nodes)
    write_files(folder, {"rows.csv": ROWS, **(files or {}), "pipeline.yaml": text})
    return analyse_file(folder / "pipeline.yaml")


def run(folder, nodes, files=None, top="", header="", **options):
    analysis = analysed(folder, nodes, files, top, header)
    return run_pipeline(analysis, analysis.workspace, **options)


def trace(folder, nodes, files=None, top="", header="", **options):
    analysis = analysed(folder, nodes, files, top, header)
    return trace_pipeline(analysis, analysis.workspace, **options)


def lines(path):
    """Without the header."""
    return path.read_text().splitlines()[1:]


def shown(folder, span):
    return span.of((folder / "pipeline.yaml").read_text())

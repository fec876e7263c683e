"""What is reused from one analysis to the next must never show."""

from itertools import count
from textwrap import indent

from hypothesis import given
from hypothesis import strategies as st

from clinker_engine.analysis.analyse import analyse
from clinker_engine.diagnostics.code import SAMPLE_PIPELINE
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace
from tests.analysis.support import lines, node, sink, transform

NODES = lines(
    node(
        "transform", "a", "orders", "declares: [{name: top, scope: pipeline, type: int}]", "cxl: emit x = qty"
    ),
    transform("b", "a", "use m\\nemit y = x + m.ONE\\nemit $pipeline.top = x"),
    transform("c", "b", "emit z = y * 2\\ndistinct by x"),
    node("reshape", "r", "c", "partition_by: [id]", "rules: [{name: n, when: z > 1, mutate: {set: {y: x}}}]"),
    node(
        "cull",
        "k",
        "r",
        "partition_by: [x]",
        "removed_to: gone",
        "rules: [{name: n, drop_group_when: sum(y) > x}]",
    ),
    node("route", "t", "k", "conditions: {hi: z > 5, top: z > 9}", "default: lo"),
    "- {type: merge, name: m, inputs: [t.hi, t.lo, k.gone]}",
    node("aggregate", "g", "m", "group_by: [id]", "cxl: emit n = sum(z)"),
    node("combine", "j", "{l: g, r: c}", "where: l.n == r.x", "cxl: emit w = r.y", "propagate_ck: all"),
    "- {type: composition, name: p, input: j, use: p.comp.yaml, inputs: {rows: j}}",
    sink("p"),
)
FILES = {
    "main.yaml": SAMPLE_PIPELINE + indent(NODES, "  "),
    "rules/m.cxl": "let ONE = 1\n",
    "p.comp.yaml": lines(
        "_compose: {name: p, inputs: {rows: {schema: [{name: w, type: int}]}}, outputs: {out: v}}",
        "nodes:",
        transform("v", "rows", "emit v = w + 1"),
    ),
}
WORDS = [
    "qty",
    "price",
    "coupon",
    "id",
    "x",
    "y",
    "z",
    "w",
    "a",
    "c",
    "k",
    "int",
    "float",
    "1",
    "1.5",
    "nope",
]
_SCRATCH = count()


@st.composite
def edited(draw, text):
    if draw(st.integers(0, 3)):
        old = draw(st.sampled_from([word for word in WORDS if f" {word}" in text] or WORDS))
        parts = text.split(f" {old}")
        cut = draw(st.integers(1, max(len(parts) - 1, 1)))
        return f" {old}".join(parts[:cut]) + f" {draw(st.sampled_from(WORDS))}" + f" {old}".join(parts[cut:])
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(st.text(' \n-:{}"#.', max_size=2)) + text[start + draw(st.integers(0, 30)) :]


def analysed(folder, files, name):
    workspace = Workspace(
        folder, buffers={folder / name: text for name, text in files.items()}, environment={}
    )
    return analyse(SourceText(files["main.yaml"], folder / name), workspace)


def summary(analysis):
    return (
        [
            (d.at, d.code.name, d.message, [[vars(e) for e in fix.edits] for fix in d.fixes])
            for d in analysis.diagnostics
        ],
        [
            (
                node.name,
                [(edge.node, edge.port) for edge in node.inputs],
                (
                    list(node.ports),
                    list(node.outgoing.values()),
                    node.outgoing.layout,
                    node.outgoing.complete,
                ),
                [
                    [found.checked.types.get(part) for part in found.checked.nodes]
                    for found in node.expressions
                ],
            )
            for node in analysis.nodes
        ],
    )


@given(data=st.data())
def test_analysis_after_edits_equals_analysis_from_scratch(tmp_path_factory, data):
    folder, files = tmp_path_factory.getbasetemp() / "unsaved", dict(FILES)
    analysed(folder, files, "main.yaml")
    for _ in range(data.draw(st.integers(1, 5))):
        name = data.draw(st.sampled_from(["main.yaml"] * 4 + list(FILES)))
        files[name] = data.draw(edited(files[name]))
        reused = analysed(folder, files, "main.yaml")
        # Nothing is remembered of a file under a new name.
        assert summary(reused) == summary(analysed(folder, files, f"fresh{next(_SCRATCH)}.yaml"))
        assert all(0 <= d.at.start <= d.at.end <= len(files["main.yaml"]) for d in reused.diagnostics)


def test_an_edit_rebinds_one_node_and_a_new_type_rechecks_only_its_readers(tmp_path):
    def version(value):
        chain = [transform("a", "orders", f"emit x = {value}"), transform("b", "a", "emit y = qty")]
        text = SAMPLE_PIPELINE + indent(lines(*chain, transform("c", "b", "emit z = x"), sink("c")), "  ")
        return analysed(tmp_path, {"main.yaml": text}, "main.yaml").nodes

    first, second, third = version("1"), version("2"), version("2.5")
    assert [old is new for old, new in zip(first, second, strict=True)] == [True, False, True, True, True]
    kept = [
        old.program.checked.types is new.program.checked.types
        for old, new in zip(second[1:4], third[1:4], strict=True)
    ]
    assert kept == [False, True, False]

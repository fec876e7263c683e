"""What is reused from one analysis to the next must never show."""

from functools import cache
from textwrap import indent
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from clinker_engine.analysis import analyse as analysing
from clinker_engine.analysis.analyse import analyse
from clinker_engine.analysis.memo import ListMemo
from clinker_engine.config import document
from clinker_engine.diagnostics.code import SAMPLE_PIPELINE
from clinker_engine.record import Record
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.files import Workspace
from tests.analysis.edits import edited
from tests.analysis.support import lines, node, sink, transform
from tests.conformance import cases

NODES = lines(
    node(
        "transform", "a", "orders", "declares: [{name: top, scope: pipeline, type: int}]", "cxl: emit x = qty"
    ),
    transform("b", "a", "use m\\nemit y = x + m.ONE\\nemit $pipeline.top = x"),
    transform("c", "b", "emit z = y * 2 + $pipeline.top\\ndistinct by x"),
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
    "- {type: source, name: more, config: {name: more, type: csv, path: more.csv, schema: more.schema.yaml}}",
    node("transform", "w", "more", "analytic_window: {group_by: [id]}", "cxl: emit n = $window.sum(qty)"),
    "# clinker-lsp: ignore[unread-node]",
    node("aggregate", "s", "w", "group_by: [id]", "strategy: streaming", "cxl: emit n = sum(n)"),
)
FILES = {
    "main.yaml": SAMPLE_PIPELINE + indent(NODES, "  "),
    "more.schema.yaml": "- {name: id, type: int}\n- {name: qty, type: int}\n",
    "more.csv": "id,qty\n9007199254740993,2\n1,x\n",
    "rules/m.cxl": "let ONE = 1\n",
    "p.comp.yaml": lines(
        "_compose: {name: p, inputs: {rows: {schema: [{name: w, type: int}]}}, outputs: {out: v}}",
        "nodes:",
        transform("v", "rows", "emit v = w + 1"),
    ),
}


def analysed(folder, name, text, environment=(), once=False):
    return analyse(
        SourceText(text, folder / name), Workspace(folder, environment=dict(environment)), once=once
    )


def afresh(*version):
    """With empty caches, which leaves the real ones for the next edit."""
    with (
        mock.patch.object(analysing, "_last_cache", cache(analysing._last_cache.__wrapped__)),
        mock.patch.object(document, "_file_cache", cache(document._file_cache.__wrapped__)),
    ):
        return analysed(*version)


def plain(value):
    """Records compare by identity, and these by value."""
    if isinstance(value, Record):
        return [plain(getattr(value, name)) for name in value.__match_args__]
    return list(map(plain, value)) if isinstance(value, tuple) else value


def names_in(value):
    return list(map(names_in, value)) if isinstance(value, tuple) else getattr(value, "name", value)


def described(columns):
    return list(columns.values()), columns.layout, columns.complete, columns.open


def summary(analysis):
    def of_expression(found):
        checked, row = found.checked, found.checked.scope.row
        types = [checked.types.get(part) for part in checked.nodes]
        scope = dict(row.types), row.complete, checked.scope.variables, checked.scope.variables_complete
        return analysis.span(found.text.place), found.sound, types, checked.emits, scope

    return (
        [plain(found) for found in (analysis.diagnostics, analysis.blocking_errors, analysis.run_failures)],
        [
            (
                (node.name, analysis.span(node.model.yaml.place), node.blocking, node.driver),
                [(edge.node, edge.port, described(edge.columns)) for edge in node.inputs],
                [(port, described(columns)) for port, columns in node.ports.items()],
                {column: analysis.span(place) for column, place in node.definitions.items()},
                [(reader.name, edge.port) for reader, edge in analysis.readers[node.name]],
                names_in(analysis.stream_from(node)),
                list(map(of_expression, node.expressions)),
                node.body and summary(node.body),
            )
            for node in analysis.nodes
        ],
        list(analysis.stopped),
    )


def check_edits(folder, files, entry, dice, count):
    """Edits the buffer of `entry`, and the other files on disk. Some edits are undone, as typos are."""
    texts = dict(files)
    cases.materialise({"files": files, "entry": entry}, folder)
    for _ in range(count):
        environment = {"X": dice.choice(["qty", "1"])}
        reused = analysed(folder, entry, texts[entry], environment)
        # What is worked out on demand must also be right after versions that nobody asked about.
        if dice.random() < 0.8:
            once = dice.random() < 0.5
            assert summary(reused) == summary(afresh(folder, entry, texts[entry], environment, once))
        assert all(0 <= d.at.start <= d.at.end <= len(texts[entry]) for d in reused.diagnostics)
        name = entry if dice.random() < 0.75 else dice.choice(list(files))
        texts[name] = edited(files[name] if dice.random() < 0.3 else texts[name], dice)
        if name != entry and dice.random() < 0.1:
            (folder / name).unlink(missing_ok=True)
        elif name != entry:
            cases.materialise({"files": {name: texts[name]}, "entry": entry}, folder)


@given(dice=st.randoms(use_true_random=True), entry=st.sampled_from(["main.yaml"] * 5 + ["p.comp.yaml"]))
def test_analysis_after_edits_equals_analysis_from_scratch(tmp_path_factory, dice, entry):
    check_edits(tmp_path_factory.mktemp("edited"), FILES, entry, dice, 5)


@given(dice=st.randoms(use_true_random=True))
def test_the_same_holds_for_the_recorded_pipelines(tmp_path_factory, dice):
    case = dice.choice([case for case in cases.load() if "entry" in case])
    check_edits(tmp_path_factory.mktemp("edited"), case["files"], case["entry"], dice, 5)


@given(st.lists(st.tuples(st.lists(st.integers(0, 3), max_size=6), st.booleans())))
def test_a_memo_answers_as_if_it_had_no_earlier_version(versions):
    def is_odd(number):
        return number % 2

    memo = None
    for numbers, is_asked in versions:
        memo = ListMemo(numbers, memo)
        if is_asked:
            assert memo.where(is_odd) == list(filter(is_odd, numbers))
            assert memo.map(str) == list(map(str, numbers))


def test_after_an_edit_a_test_of_nodes_is_run_for_the_edited_one_alone(tmp_path):
    tested = []
    for text in (FILES["main.yaml"], FILES["main.yaml"].replace("y * 2", "y * 3")):
        tested.clear()
        analysed(tmp_path, "main.yaml", text).where(tested.append)
    # A node that uses another file is looked at again each time.
    assert {node.name for node in tested} - {"more", "p"} == {"c"}


def test_an_edit_rebinds_one_node_and_a_new_type_rechecks_only_its_readers(tmp_path):
    def version(value):
        chain = [transform("a", "orders", f"emit x = {value}"), transform("b", "a", "emit y = qty")]
        text = SAMPLE_PIPELINE + indent(lines(*chain, transform("c", "b", "emit z = x"), sink("c")), "  ")
        return analysed(tmp_path, "main.yaml", text).nodes

    first, second, third = version("1"), version("2"), version("2.5")
    assert [old is new for old, new in zip(first, second, strict=True)] == [True, False, True, True, True]
    kept = [
        old.program.checked.types is new.program.checked.types
        for old, new in zip(second[1:4], third[1:4], strict=True)
    ]
    assert kept == [False, True, False]

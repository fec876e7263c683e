"""The workspace index: what it answers, and that it keeps up with any change."""

import random
import shutil
from contextlib import suppress

import pytest

from clinker_engine.workspace.files import Workspace
from clinker_lsp.ide.document_symbols import flattened, outline
from clinker_lsp.ide.index import index as index_module
from clinker_lsp.ide.index.index import WorkspaceIndex
from clinker_lsp.ide.rename.rename import rename
from tests.ide.support import CALL, COMPOSITION, MODULE, marked, pipeline, transform
from tests.support import EXAMPLES, analyse_file, write_files

USES_MONEY = pipeline(transform("use money\nemit n = money.tax(price, 1)"))


def index_of(folder, buffers=None, **options):
    return WorkspaceIndex(Workspace(folder, buffers=buffers or {}, environment={}), **options)


def symbols(index, query="", most=10**6):
    return [(entry.path.name, symbol[0]) for entry, symbol in index.symbols(query, most)]


def users(folder, name):
    found = index_of(folder).users(folder / name)
    return [
        (entry.path.relative_to(folder).as_posix(), marked(entry.source, use.span)) for entry, use in found
    ]


def test_symbols_cover_only_clinkers_files(project):
    project.open(CALL)
    project.write({"other.yaml": "nodes:\n  - name: fees\n    role: worker\n"})
    found = symbols(index_of(project.folder), "FE")
    assert found == [("fees.comp.yaml", "fee"), ("pipeline.yaml", "fees")]


def test_the_closest_symbols_come_first_and_so_are_never_cut_off(project):
    project.open(transform("emit s_u_m = 1\nemit summary = 2\nemit sum = 3"))
    index = index_of(project.folder)
    assert [name for _, name in symbols(index, "sum")][:2] == ["sum", "summary"]
    assert ("pipeline.yaml", "s_u_m") in symbols(index, "sum")
    assert symbols(index, "sum", most=1) == [("pipeline.yaml", "sum")]
    assert symbols(index, "]^\\-[") == []


def test_the_symbols_of_a_file_are_those_of_its_outline():
    entries = [entry for entry in index_of(EXAMPLES).entries if entry.kind]
    assert len(entries) > 10
    for entry in entries:
        shown = flattened(outline(analyse_file(entry.path, root=EXAMPLES)))
        assert {symbol[0] for symbol in entry.symbols} >= {item.name for item, _ in shown}, entry.path


def test_the_users_of_a_data_file_a_module_and_a_composition(project):
    project.write(
        {
            "a.yaml": USES_MONEY,
            "b.yaml": pipeline(CALL).replace("path: orders.csv", "glob: '*s.csv'"),
            "deep/c.yaml": pipeline(CALL).replace("use: fees", "use: ../fees"),
            "clinker-lsp.toml": 'preview.fixtures.orders = "orders.csv"',
        }
    )
    assert users(project.folder, "orders.csv") == [
        ("a.yaml", "path: «orders.csv»"),
        ("b.yaml", "glob: '«*s.csv»'"),
        ("clinker-lsp.toml", 'preview.fixtures.orders = «"orders.csv"»'),
    ]
    assert users(project.folder, "rules/money.cxl") == [("a.yaml", "use «money»")]
    assert [name for name, _ in users(project.folder, "fees.comp.yaml")] == ["b.yaml", "deep/c.yaml"]


def test_the_users_of_a_pipeline_are_its_catalog_layers_and_tests():
    found = {name.split("/")[0] for name, _ in users(EXAMPLES / "tenants", "pipeline/invoices.yaml")}
    assert found == {"clinker.toml", "channel", "group", "pipeline"}


def test_a_composition_finds_its_module_in_the_folder_of_its_caller(project):
    calling = COMPOSITION.replace("emit fee = qty * $config.each", '"use money\\nemit fee = money.rate"')
    own_folder = pipeline(CALL).replace("{name: sample}", "{name: sample, rules_path: lib}")
    (project.folder / "rules").rename(project.folder / "lib")
    project.write({"fees.comp.yaml": calling, "p.yaml": own_folder})
    assert [name for name, _ in users(project.folder, "lib/money.cxl")] == ["fees.comp.yaml"]
    renaming = rename(*project.at(MODULE.replace("let rate", "let ra$0te"), "lib/money.cxl"), "share")
    assert {source.path.name for source in renaming.edits} == {"money.cxl", "fees.comp.yaml"}


def test_a_rename_sees_a_file_that_came_after_the_index_was_built(project):
    place = project.at(MODULE.replace("fn tax", "fn t$0ax"), "rules/money.cxl")
    assert len(rename(*place, "vat").edits) == 1
    project.write({"late.yaml": USES_MONEY})
    assert len(rename(*place, "vat").edits) == 2


def test_only_what_has_changed_is_read_again(project):
    project.write({f"p{number}.yaml": USES_MONEY for number in range(5)})
    index_of(project.folder)
    project.write({"p1.yaml": pipeline(CALL), "rules/money.cxl": "let rate = 1", "new.csv": "a\n"})
    steps = []
    index_of(project.folder, step=lambda doing, left: steps.append(left))
    assert steps == [2, 1]


TEXTS = {
    ".yaml": [USES_MONEY, pipeline(CALL), pipeline(transform("emit other = 1")), "jobs: {}", ""],
    ".comp.yaml": [COMPOSITION, COMPOSITION.replace("fee =", "due =")],
    ".cxl": [MODULE, "use money\nlet half = 0.5"],
    "clinker.toml": ["", '[catalog]\nrules_root = "a"', '[catalog.rules]\nmoney = "b/money.cxl"'],
    "clinker-lsp.toml": ['exclude = ["q.yaml"]', 'exclude = ["a"]', 'clinker.rules_path = "b"', ""],
    ".gitignore": ["p.yaml", "b/", ""],
}
NAMES = ["p.yaml", "q.yaml", "fees.comp.yaml", "money.cxl", "clinker.toml", "clinker-lsp.toml", ".gitignore"]
FOLDERS = ["", "a", "b", "a/b", "rules"]


class Interrupted(Exception):
    pass


def interrupt(doing, left):
    if left == 1:
        raise Interrupted


def answers(folder, buffers):
    index, paths = index_of(folder, buffers), [folder / up / name for up in FOLDERS for name in NAMES[2:4]]
    return (
        [(entry.path, symbol) for entry, symbol in index.symbols("", 10**6)],
        [[(entry.path, use.span) for entry, use in index.users(path)] for path in paths],
        [[entry.path for entry in index.dependents([path])] for path in paths],
    )


def change_something(folder, buffers, chance):
    name = chance.choice(NAMES)
    path, other = (folder / chance.choice(FOLDERS) / name for _ in range(2))
    ending = max((one for one in TEXTS if name.endswith(one)), key=len)
    # Of another size each time, as the disk's clock may not have moved on.
    text = chance.choice(TEXTS[ending]) + "\n" * chance.randrange(1, 5000)
    match chance.choice(["write"] * 4 + ["delete", "move", "move folder", "type", "close", "link"]):
        case "write" if not path.is_symlink():
            write_files(folder, {path: text})
        case "delete":
            path.unlink(missing_ok=True)
        case "move" if path.exists() and other.parent.exists():
            path.replace(other)
        case "move folder" if path.parent != folder and path.parent.exists():
            if other.parent.exists() or other.is_relative_to(path.parent) or not other.parent.parent.exists():
                shutil.rmtree(path.parent)
            else:
                path.parent.rename(other.parent)
        case "type" if name != ".gitignore":
            buffers[path] = text
        case "close" if buffers:
            del buffers[chance.choice(list(buffers))]
        case "link" if path.exists() and other.parent.exists() and not (other.exists() or other.is_symlink()):
            other.symlink_to(path)


@pytest.mark.hypothesis
@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_the_index_answers_as_a_fresh_one(tmp_path, seed, fuzzing, monkeypatch):
    chance, buffers, answered = random.Random(seed), {}, 0
    (tmp_path / ".git").mkdir()
    for _ in range(2000 if fuzzing else 60):
        for _ in range(chance.randint(1, 3)):
            change_something(tmp_path, buffers, chance)
        with suppress(Interrupted):
            index_of(tmp_path, buffers, step=interrupt) if chance.random() < 0.3 else None
        kept = answers(tmp_path, buffers)
        with monkeypatch.context() as patch:
            patch.setattr(index_module, "_index_of", index_module._index_of.__wrapped__)
            assert kept == answers(tmp_path, buffers)
        answered += any(kept[1])
    assert answered


def test_a_folder_that_comes_back_with_a_gitignore_is_searched_by_it(tmp_path):
    write_files(tmp_path, {"a/p.yaml": USES_MONEY, ".git/HEAD": ""})
    assert len(index_of(tmp_path).entries) == 1
    shutil.rmtree(tmp_path / "a")
    assert index_of(tmp_path).entries == []
    write_files(tmp_path, {"a/p.yaml": USES_MONEY, "a/.gitignore": "p.yaml"})
    assert index_of(tmp_path).entries == []

"""After a move and its edits, every file checks as before, and every pipeline writes the same rows."""

import random
import shutil

import pytest

from clinker_engine.diagnostics.code import SAMPLE_DATA
from clinker_engine.workspace.files import Workspace
from clinker_lsp.ide.index.index import WorkspaceIndex
from clinker_lsp.ide.rename.moves import follow_moves
from tests.ide.support import COMPOSITION, MODULE, apply_renaming
from tests.support import EXAMPLES, analyse_file, command, write_files

SCHEMA = """\
- {name: id, type: string}
- {name: customer, type: string}
- {name: qty, type: int}
- {name: price, type: float}
- {name: coupon, type: {nullable: int}}
- {name: placed, type: date}
"""
PIPELINE = """\
pipeline: {name: sales}
nodes:
  - type: source
    name: orders
    config:
      name: orders
      type: csv
      path: ./data/orders.csv  # from the shop
      schema: 'schemas/orders.schema.yaml'
  - {type: composition, name: fees, input: orders, use: "parts/fees.comp.yaml", inputs: {rows: orders}}
  - type: transform
    name: taxed
    input: fees
    config:
      cxl: |
        use money
        emit tax = money.tax(price, 1)
  - {type: sink, name: out, input: taxed, config: {name: out, type: csv, path: out/sales.csv}}
"""
GLOBBING = PIPELINE.replace("path: ./data/orders.csv", "glob: data/*.csv").replace("sales", "all")
SETTINGS = """\
exclude = ["etl/draft.yaml"]  # not yet
[preview.fixtures."etl/sales.yaml"]
orders = 'etl/few.csv'
"""


@pytest.fixture
def root(tmp_path):
    files = {
        "sales.yaml": PIPELINE,
        "all.yaml": GLOBBING,
        "draft.yaml": PIPELINE.replace("money.tax", "money.nothing"),
        "data/orders.csv": SAMPLE_DATA,
        "few.csv": SAMPLE_DATA.replace("ben", "bo"),
        "schemas/orders.schema.yaml": SCHEMA,
        "parts/fees.comp.yaml": COMPOSITION,
        "rules/money.cxl": MODULE,
        "out/.keep": "",
    }
    write_files(tmp_path / "root/etl", files)
    write_files(tmp_path / "root", {"clinker-lsp.toml": SETTINGS})
    shutil.copytree(EXAMPLES / "tenants", tmp_path / "root/tenants")
    for name in ("sales", "all"):
        assert command("test", "--update", tmp_path / f"root/etl/{name}.yaml").status == 0
    return tmp_path / "root"


def move(root, *names):
    """Makes the edits and then the moves, as an editor does. Returns what could not follow."""
    moves = {root / old: root / new for old, new in zip(names[::2], names[1::2], strict=True)}
    renaming = follow_moves(moves, Workspace(root, environment={}))
    for new in moves.values():
        new.parent.mkdir(parents=True, exist_ok=True)
    apply_renaming(renaming)
    for old, new in moves.items():
        old.rename(new)
    return renaming.left_alone


def behaviour(root):
    """The codes of every file, the rows of every pipeline, and whether the tests pass."""
    entries = [one for one in WorkspaceIndex(Workspace(root, environment={})).entries if one.kind]
    codes = [sorted(d.code.name for d in analyse_file(one.path, root=root).diagnostics) for one in entries]
    rows, out = [], root.parent / "written"
    for entry in entries:
        if entry.kind == "pipeline" and "name: invoices" not in entry.source.text:
            shutil.rmtree(out, ignore_errors=True)
            result = command("run", entry.path, "--out-dir", out)
            assert result.status == 0, result.err
            rows += (path.read_text() for path in out.rglob("*.csv"))
            assert command("test", entry.path).status == 0
    tested = command("test", root)
    assert tested.status == 0, tested.out + tested.err
    return sorted(codes), sorted(rows), tested.out.splitlines()[-1]


@pytest.mark.parametrize(
    ("old", "new", "file", "becomes"),
    [
        ("etl/data/orders.csv", "etl/data/a: b.csv", "etl/sales.yaml", 'path: "./data/a: b.csv"  # from'),
        ("etl/data", "etl/in/2025", "etl/all.yaml", "glob: in/2025/*.csv  # from"),
        ("etl/schemas", "it's", "etl/sales.yaml", "schema: '../it''s/orders.schema.yaml'"),
        ("etl/parts/fees.comp.yaml", "etl/f.comp.yaml", "etl/all.yaml", 'use: "f.comp.yaml"'),
        ("etl/rules/money.cxl", "etl/rules/eu/cash.cxl", "etl/all.yaml", "use eu.cash as money\n"),
        ("etl/rules", "etl/lib", "etl/all.yaml", "{name: all, rules_path: lib}"),
        ("etl/out", "etl/results", "etl/all.yaml", "path: results/all.csv"),
        ("etl/few.csv", "few.csv", "clinker-lsp.toml", "orders = 'few.csv'"),
        ("etl/draft.yaml", "later.yaml", "clinker-lsp.toml", '["/later.yaml"]  # not yet'),
        ("etl/sales.yaml", "etl/b.yaml", "etl/b.tests/default/test.toml", '"../../b.yaml"'),
        ("etl/sales.yaml", "sales.yaml", "sales.yaml", "path: ./etl/data/orders.csv"),
        ("etl/all.yaml", "all.yaml", "all.yaml", "glob: etl/data/*.csv"),
        ("etl", "jobs/daily", "clinker-lsp.toml", '."jobs/daily/sales.yaml"]'),
        ("tenants/pipeline", "tenants/p", "tenants/clinker.toml", '"p/invoices.yaml"'),
        ("tenants/channel/birch", "tenants/b", "tenants/clinker.toml", '"b"'),
        ("tenants/group", "tenants/kinds", "tenants/clinker.toml", '[group]\nroot = "kinds"'),
        ("tenants/composition", "tenants/c", "tenants/pipeline/invoices.yaml", "c/vat.comp.yaml"),
        ("tenants/data", "tenants/rates", "tenants/clinker.toml", "rates/swiss_rates.csv"),
    ],
)
def test_a_move_is_followed(root, old, new, file, becomes):
    before = behaviour(root)
    assert move(root, old, new) == []
    assert becomes in (root / file).read_text()
    assert behaviour(root) == before


def test_what_moves_together_needs_no_edit(root):
    moves = {root / "tenants": root / "deep/er"}
    assert follow_moves(moves, Workspace(root, environment={})).edits == {}


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        # Clinker refuses a `..` in a source's `path`, and finds no module outside its workspace.
        ("etl/sales.yaml", "etl/sub/sales.yaml", "`./data/orders.csv` in `sales.yaml`"),
        ("etl/sales.yaml", "etl/sub/sales.yaml", "its modules in `sales.yaml`"),
        ("etl", "tenants/etl", "its modules in `sales.yaml`"),
        ("etl/data/orders.csv", "etl/data/orders.txt", "`data/*.csv` in `all.yaml`"),
        ("etl/data", "etl/[old]", "`data/*.csv` in `all.yaml`"),
        ("etl/rules/money.cxl", "etl/rules/my-money.cxl", "`money` in `all.yaml`"),
    ],
)
def test_what_cannot_follow_is_left_alone_and_named(root, old, new, left):
    assert left in move(root, old, new)
    written, name = left.split("`")[-4:-1:2] if left[0] == "`" else ("use money", "sales.yaml")
    assert written in next(root.rglob(name)).read_text()


def test_a_path_with_a_variable_is_left_alone(root):
    text = PIPELINE.replace("./data/orders.csv", "${DATA:-data}/orders.csv")
    write_files(root, {"etl/sales.yaml": text})
    assert move(root, "etl/data", "etl/in") == ["`data/orders.csv` in `sales.yaml`"]
    assert (root / "etl/sales.yaml").read_text() == text


def test_an_alias_that_is_a_name_too_is_left_alone(root):
    text = PIPELINE.replace("{name: sales}", "{name: &it data/orders.csv}").replace(
        "./data/orders.csv", "*it"
    )
    write_files(root, {"etl/sales.yaml": text})
    assert move(root, "etl/data", "etl/in") == ["`data/orders.csv` in `sales.yaml`"]


def test_an_output_follows_its_file_only_if_something_reads_it(root):
    write_files(root, {"etl/out/sales.csv": SAMPLE_DATA, "etl/out/all.csv": SAMPLE_DATA})
    write_files(root, {"etl/next.yaml": GLOBBING.replace("glob: data/*.csv", "path: out/sales.csv")})
    assert move(root, "etl/out/sales.csv", "etl/out/s.csv", "etl/out/all.csv", "etl/out/kept.csv") == []
    assert "path: out/s.csv" in (root / "etl/sales.yaml").read_text()
    assert "path: out/s.csv" in (root / "etl/next.yaml").read_text()
    assert (root / "etl/all.yaml").read_text() == GLOBBING


def test_a_path_that_the_move_makes_right_stays(root):
    write_files(root, {"early/data/only.csv": SAMPLE_DATA})
    write_files(root, {"etl/sales.yaml": PIPELINE.replace("data/orders.csv", "data/only.csv")})
    move(root, "etl/sales.yaml", "early/sales.yaml")
    assert "path: ./data/only.csv" in (root / "early/sales.yaml").read_text()


def test_the_composition_that_a_layer_adds_follows(root):
    op = "  - {op: add, composition: ../composition/vat.comp.yaml, alias: again, after: priced}\n"
    overlay = root / "tenants/channel/alder/invoices.yaml"
    overlay.write_text("channel: {target: " + overlay.read_text().split("target: ")[1].split()[0].rstrip("}"))
    overlay.write_text(f"{overlay.read_text()}}}\noverrides:\n{op}")
    move(root, "tenants/composition", "tenants/c")
    assert "composition: ../c/vat.comp.yaml," in overlay.read_text()
    move(root, "tenants/pipeline", "tenants/a/b")
    assert "composition: ../../c/vat.comp.yaml," in overlay.read_text()


def is_movable(path, root):
    """Not what Clinker or a test finds by its name or its place alone."""
    parts = path.relative_to(root).parts
    is_layer = path.suffix == ".yaml" and path.is_file() and "overrides" in path.read_text()
    is_found = path.name.endswith((".toml", ".keep", ".cfg.yaml")) or any(".tests" in one for one in parts)
    return not (is_found or is_layer or (path.parent / "channel.cfg.yaml").exists())


@pytest.mark.hypothesis
@pytest.mark.parametrize("seed", range(2))
def test_any_move_that_is_followed_changes_nothing(root, seed, fuzzing):
    chance, before, followed = random.Random(seed), behaviour(root), 0
    for number in range(200 if fuzzing else 12):
        paths = sorted(path for path in root.rglob("*") if is_movable(path, root))
        old = chance.choice(paths)
        # Nothing goes among the layers, where Clinker would take it for one.
        folders = [one for one in (root, *paths) if one.is_dir() and not one.is_relative_to(old)]
        folders = [
            one for one in folders if not any(one.glob("*.cfg.yaml")) and not any(one.glob("*.group.*"))
        ]
        new = (
            chance.choice([old.parent, old.parent / f"sub{number}", chance.choice(folders)])
            / f"n{number}{old.name}"
        )
        if not follow_moves({old: new}, Workspace(root, environment={})).left_alone:
            move(root, old, new)
            followed += 1
            assert behaviour(root) == before, (old, new)
    assert followed > 2

"""The hooks, installed from this repository by the real pre-commit and run on scratch repositories."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PRE_COMMIT = os.environ.get("PRE_COMMIT_PROGRAM", "pre-commit")

OTHER_YAML = {
    "k8s/app.yaml": "apiVersion: v1\nkind: Service\n---\napiVersion: apps/v1\nkind: Deployment\n",
    "k8s/kind.yaml": "kind: Cluster\nnodes:\n  - role: worker\n",
    "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 0.1.0\n",
    "chart/templates/pod.yaml": "{{- if .Values.on }}\nkind: Pod\nspec: {{ .Spec }}\n{{- end }}\n",
    "benthos/pipeline.yaml": "pipeline:\n  processors: []\n",
}

USES_A_MODULE = """\
pipeline: { name: taxed }
nodes:
  - type: source
    name: orders
    config: { name: orders, type: csv, path: orders.csv, schema: [{ name: net, type: int }] }
  - type: transform
    name: taxed
    input: orders
    config:
      cxl: |
        use tax
        emit gross = tax.gross(net)
  - type: sink
    name: out
    input: taxed
    config: { name: out, type: csv, path: out.csv }
"""


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.git("init")

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True)

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")
        self.git("add", ".")
        self.git("commit", "--message", "Add files")

    def stage_edit(self, name: str, old: str, new: str) -> None:
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new), encoding="utf-8")
        self.git("add", name)

    def try_hook(self, *arguments: str) -> tuple[int, str]:
        done = subprocess.run(
            [PRE_COMMIT, "try-repo", ROOT, *arguments],
            cwd=self.folder,
            env={**os.environ, "PRE_COMMIT_HOME": str(self.folder.parent / "pre-commit")},
            capture_output=True,
            encoding="utf-8",
        )
        return done.returncode, done.stdout + done.stderr


@pytest.fixture
def repository(tmp_path: Path) -> Repository:
    folder = tmp_path / "project"
    (folder / "etl/data").mkdir(parents=True)
    for name in ("backfill.yaml", "data/leases.csv"):
        shutil.copy(ROOT / "examples" / name, folder / "etl" / name)
    repository = Repository(folder)
    repository.commit(OTHER_YAML)
    return repository


def test_a_clean_pipeline_passes_beside_other_yaml(repository):
    status, output = repository.try_hook("--all-files")
    assert status == 0, output
    assert output.count("Passed") == 2


def test_a_port_that_nothing_reads_stops_the_commit(repository):
    repository.stage_edit("etl/backfill.yaml", "input: screen.review", "input: screen")
    status, output = repository.try_hook("clinker-check")
    assert status == 1, output
    assert "etl/backfill.yaml" in output
    assert "removed_to: review" in output


def test_a_changed_module_has_its_pipelines_checked(repository):
    module = "fn gross(net) = net * 2\n"
    repository.commit({"taxed.yaml": USES_A_MODULE, "orders.csv": "net\n1\n", "rules/tax.cxl": module})
    repository.stage_edit("rules/tax.cxl", "fn gross", "fn with_tax")
    status, output = repository.try_hook("clinker-check")
    assert status == 1, output
    assert "taxed.yaml" in output
    assert "tax.gross(net)" in output


def test_a_changed_result_fails_the_fixture_tests(repository):
    update = [sys.executable, "-m", "clinker_lsp", "test", "--update", "etl/backfill.yaml"]
    subprocess.run(update, cwd=repository.folder, check=True, capture_output=True)
    repository.commit({})
    repository.stage_edit("etl/backfill.yaml", "(vacant)", "(empty)")
    status, output = repository.try_hook("clinker-test")
    assert status == 1, output
    assert "(empty)" in output

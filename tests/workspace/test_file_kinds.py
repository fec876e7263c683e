import json
from pathlib import Path

import pytest
import yaml

from clinker_engine.text.source import SourceText
from clinker_engine.workspace.file_kinds import kind_of, looks_like_clinker
from tests.config.support import BASE, changed


@pytest.mark.parametrize(
    "text",
    [
        BASE,
        BASE.replace("\n", "\r\n"),
        changed("type: int}]", "type: int"),
        changed("nodes:", "nodes"),
        changed("pipeline:\n  name: p\n", ""),
        json.dumps(yaml.safe_load(BASE)),
        "pipeline:\n  name: begun\nnodes:\n",
        "_compose:\n  name: clean\n",
    ],
)
def test_ours_is_claimed_even_when_broken(text):
    assert looks_like_clinker(SourceText(text, Path("p.yaml")))


@pytest.mark.parametrize(
    "text",
    [
        "pipeline:\n  processors: []\n",
        "nodes:\n  - role: control-plane\n",
        "kind: Cluster\nnodes:\n  - type: source\n    config: {input: x}\n",
        "apiVersion: v1\nkind: Pod\n---\napiVersion: v1\nkind: Service\n",
        "pipeline:\n  name: ci\n  steps:\n    - run: make\n",
        "jobs:\n  build: {steps: []}\n",
        "nodes:\n  - {id: a, type: output}\n",
        "",
    ],
)
def test_other_peoples_yaml_is_not(text):
    assert not looks_like_clinker(SourceText(text, Path("pipeline.yaml")))


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("p.yaml", BASE, "pipeline"),
        ("p.schema.yaml", BASE, "pipeline"),
        ("m.cxl", "", "module"),
        ("c.comp.yaml", "", "composition"),
        ("c.yaml", "_compose: {name: c}\nnodes: []\n", "composition"),
        ("s.schema.yaml", "", "schema"),
        ("s.yaml", "# Orders\n- {name: id, type: int}\n", "schema"),
        ("s.yaml", "generated: {}\n", "schema"),
    ],
)
def test_the_kind_of_a_file(name, text, kind):
    assert kind_of(SourceText(text, Path(name))) == kind

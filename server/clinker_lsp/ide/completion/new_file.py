"""Completion in a file that is still too short to be recognised as a pipeline."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from clinker_engine.config.yaml.styles import written
from clinker_engine.text.source import SourceText
from clinker_engine.workspace.discovery import is_ours
from clinker_engine.workspace.files import Unreadable, Workspace
from clinker_lsp.ide.completion.suggestion import Category, Suggestion, literal

# At most a pipeline's name, an empty `nodes`, and one word.
_BEGUN = r"\s*+(pipeline:\s*+\{?\s*+(name:.*+\s*+)?)?(nodes:\s*+(- *)?)?\w*+\s*\}?\s*"
_OTHER_TOOLS_FOLDERS = {".github", ".gitea", ".forgejo", ".circleci", "k8s", "kubernetes"}
# The top-level key of a Kubernetes manifest, and of a workflow.
_OTHER_TOOLS_KEY = r"(?m)^(apiVersion|jobs):"
_MOST_NEIGHBOURS = 20

_PIPELINE = """\
pipeline:
  name: ${{1:{name}}}

nodes:
  - type: source
    name: ${{2:rows}}
    config:
      name: ${{2:rows}}
      type: csv
      path: ${{3:input.csv}}
      schema:
        - {{name: ${{4:id}}, type: string}}

  - type: sink
    name: out
    input: ${{2:rows}}
    config: {{name: out, type: csv, path: ${{5:output.csv}}}}
"""


def is_begun(source: SourceText, workspace: Workspace) -> bool:
    """Whether a YAML file may be the start of a pipeline."""
    path = source.path
    if (path and path.suffix == ".toml") or not re.fullmatch(_BEGUN, _without_comments(source)):
        return False
    return not (path and _is_among_other_tools(path, workspace.copy()))


def is_blank(source: SourceText) -> bool:
    """Whether a file that could hold a pipeline has at most one word."""
    is_other_kind = source.path and source.path.name.endswith((".cxl", ".comp.yaml"))
    return not is_other_kind and bool(re.fullmatch(r"\s*+\w*+\s*", _without_comments(source)))


def whole_pipeline(source: SourceText) -> Suggestion:
    snippet = _PIPELINE.format(name=literal(written(source.path.stem if source.path else "pipeline")))
    doc = 'A source and a sink. Once `path` names a file, "Write the schema" fills in its columns.'
    return Suggestion(
        "pipeline with a source and a sink", Category.TEMPLATE, "a whole pipeline", doc, snippet
    )


def _without_comments(source: SourceText) -> str:
    return re.sub(r"(?m)^[ \t]*#.*", "", source.text[:2000])


def _is_among_other_tools(path: Path, workspace: Workspace) -> bool:
    """Whether its folder is one of workflows or of Kubernetes manifests, and has no file of Clinker's."""
    inside = (up.name for up in path.parents if workspace.root and up.is_relative_to(workspace.root))
    is_foreign = not _OTHER_TOOLS_FOLDERS.isdisjoint(inside)
    yaml = (one for one in workspace.children(path.parent) if one != path and one.suffix in (".yaml", ".yml"))
    for neighbour in islice(yaml, _MOST_NEIGHBOURS):
        with suppress(Unreadable):
            if is_ours(source := workspace.read(neighbour), workspace):
                return False
            is_foreign |= bool(re.search(_OTHER_TOOLS_KEY, source.text))
    return is_foreign

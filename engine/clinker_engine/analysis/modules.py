"""Where a file's CXL modules are."""

from collections.abc import Mapping
from pathlib import Path

from clinker_engine.analysis.project_config import Catalog
from clinker_engine.config.document import Document
from clinker_engine.config.model import nodes as models
from clinker_engine.config.model.base import NameKind
from clinker_engine.config.model.pipeline import Pipeline
from clinker_engine.cxl.modules import Modules
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.semantic_model import Module
from clinker_engine.cxl.syntax import Use
from clinker_engine.workspace.files import Workspace
from clinker_engine.workspace.paths import absolute

_WITHOUT_CXL = (models.SourceNode, models.SinkNode)


def rules_folder(
    path: Path | None, document: Document | None, catalog: Catalog, workspace: Workspace, flag: str | None
) -> Path | None:
    """The folder that `use` loads from. Only a pipeline decides that: for other files it is a good guess."""
    if path is None or catalog.root is None:
        return None
    if flag:
        return absolute(flag, catalog.root)
    configured = absolute(catalog.rules_root, catalog.root)
    if document is None:
        above = (
            folder for folder in path.parents if folder == configured or folder.name == Catalog.rules_root
        )
        return next(filter(workspace.holds, above), path.parent)
    written = document.model.pipeline.rules_path if isinstance(document.model, Pipeline) else None
    if written is None:
        return configured
    return absolute(written, catalog.root) if written.known else None


def imports_of(model: models.NodeConfig) -> tuple[str, ...]:
    if isinstance(model, _WITHOUT_CXL):
        return ()
    programs = [parse(str(text)) for text in model.texts() if "use" in text and text.role is NameKind.CXL]
    return tuple(use.module for program in programs for use in program.of(Use))


def load_all(names: tuple[str, ...], modules: Modules, *, certain: bool) -> Mapping[str, Module] | None:
    """The modules by name. None if one is missing and we are not `certain` that the folder is right."""
    found = {name: modules.load(name) for name in names}
    return found if certain or all(module.source for module in found.values()) else None

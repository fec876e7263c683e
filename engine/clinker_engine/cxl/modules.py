"""Loads `.cxl` modules, and checks them."""

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path
from types import MappingProxyType

from clinker_engine.cxl.checker.check import check
from clinker_engine.cxl.parser.parse import parse
from clinker_engine.cxl.scope import CxlContext, Scope
from clinker_engine.cxl.semantic_model import Checked, Module
from clinker_engine.cxl.syntax import Use
from clinker_engine.text.source import SourceText
from clinker_engine.text.wording import nearest
from clinker_engine.workspace.files import Missing, Unreadable, Workspace

MAX_IMPORT_DEPTH = 32


class Modules:
    """Loads the modules of one analysis. Each stays the same object while it and its imports are unchanged.

    `use a.b` reads `a/b.cxl` in `folder`, unless the catalogue gives that name a file.
    """

    def __init__(
        self, workspace: Workspace, folder: Path | None, catalogue: Mapping[str, Path] = MappingProxyType({})
    ) -> None:
        self._workspace, self._folder, self._catalogue = workspace, folder, catalogue
        self._loaded: dict[str, Module] = {}
        self._loading: list[str] = []

    def load(self, name: str) -> Module:
        if name in self._loading:
            cycle = " → ".join([*self._loading[self._loading.index(name) :], name])
            return _unusable(name, f"imports itself ({cycle})")
        if len(self._loading) > MAX_IMPORT_DEPTH:
            return _unusable(
                name, f"lies more than {MAX_IMPORT_DEPTH} imports deep, which is Clinker's limit"
            )
        if name not in self._loaded:
            self._loaded[name] = self._read(name)
        return self._loaded[name]

    def used_by(self, text: str) -> tuple[Module, ...]:
        statements = parse(text).statements if "use" in text else ()
        return tuple(self.load(statement.module) for statement in statements if isinstance(statement, Use))

    def check_file(self, source: SourceText) -> Checked:
        name = source.path.stem if source.path else ""
        if source.path and self._folder and source.path.is_relative_to(self._folder):
            name = ".".join(source.path.relative_to(self._folder).with_suffix("").parts)
        return self._link(name, source).checked

    def path(self, name: str) -> Path | None:
        return self._catalogue.get(name) or (self._folder and self._folder / f"{name.replace('.', '/')}.cxl")

    def _read(self, name: str) -> Module:
        path = self.path(name)
        if path is None:
            return _unusable(name, "cannot be found until this file is saved")
        shown = path.name
        if self._folder and name not in self._catalogue:
            shown = f"{self._folder.name}/{name.replace('.', '/')}.cxl"
        try:
            return self._link(name, self._workspace.read(path))
        except Missing:
            siblings = self._workspace.children(path.parent)
            near = nearest(path.stem, (other.stem for other in siblings if other.suffix == ".cxl"))
            return _unusable(name, f"has no file `{shown}`" + (f"; did you mean `{near}`?" if near else ""))
        except Unreadable as reason:
            return _unusable(name, f"cannot be used: `{shown}` {reason}")

    def _link(self, name: str, source: SourceText) -> Module:
        self._loading.append(name)
        try:
            return _module(name, source, self.used_by(source.text))
        finally:
            self._loading.pop()


def _check(imports: tuple[Module, ...], module: Module) -> Checked:
    by_name = {imported.name: imported for imported in imports}
    scope = Scope(CxlContext.MODULE, variables_complete=False, load_module=by_name.get)
    return check(module.program.text, scope, module)


@lru_cache(maxsize=256)
def _module(name: str, source: SourceText, imports: tuple[Module, ...]) -> Module:
    return Module(name, source, parse(source.text), partial(_check, imports))


@lru_cache(maxsize=256)
def _unusable(name: str, problem: str) -> Module:
    return Module(name, None, parse(""), partial(_check, ()), problem)

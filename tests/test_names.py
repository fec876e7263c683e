"""A type's name means one thing, so that a search for it finds one declaration."""

import ast
from collections import defaultdict

from tests.support import ROOT


def test_no_class_name_is_declared_twice():
    files = defaultdict(list)
    for path in [*(ROOT / "engine").rglob("*.py"), *(ROOT / "server").rglob("*.py")]:
        for statement in ast.parse(path.read_bytes()).body:
            if isinstance(statement, ast.ClassDef) and not statement.name.startswith("_"):
                files[statement.name].append(path.relative_to(ROOT).as_posix())
    assert len(files) > 100
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}

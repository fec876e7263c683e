"""All diagnostic codes, a module for each area. A module's docstring is its heading in the reference."""

from functools import cache
from importlib import import_module

from clinker_engine.diagnostics.code import Code
from clinker_engine.lazy import modules_below


@cache
def by_area() -> dict[str, list[Code]]:
    areas = (import_module(f"{__name__}.{name}") for name in modules_below(__path__[0]))
    return {
        (area.__doc__ or "").rstrip("."): [code for code in vars(area).values() if isinstance(code, Code)]
        for area in areas
    }


@cache
def by_name() -> dict[str, Code]:
    return {code.name: code for codes in by_area().values() for code in codes}


def named(name: str) -> Code:
    return by_name()[name]

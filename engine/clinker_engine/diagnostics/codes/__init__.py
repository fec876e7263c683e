"""All diagnostic codes, a module for each area. A module's docstring is its heading in the reference."""

from functools import cache
from importlib import import_module

from clinker_engine.diagnostics.code import Code


@cache
def by_area() -> dict[str, list[Code]]:
    from pkgutil import iter_modules

    areas = (import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__))
    return {
        (area.__doc__ or "").rstrip("."): [code for code in vars(area).values() if isinstance(code, Code)]
        for area in areas
    }


@cache
def by_name() -> dict[str, Code]:
    return {code.name: code for codes in by_area().values() for code in codes}


def named(name: str) -> Code:
    return by_name()[name]

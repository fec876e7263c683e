"""Modules and attributes that wait until they are used, so that a file pays only for what it needs."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any


class LazyModule:
    """Stands for a module, and imports it when one of its names is first read.

    Write the real import under `if TYPE_CHECKING:`, and this under `else:`.
    """

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(import_module(self.__name__), name)
        return value


def modules_below(top: str) -> list[str]:
    """The dotted names of the modules in a package's folder. `pkgutil` is slow to import."""
    return sorted(
        os.path.join(folder, name)[len(top) + 1 : -len(".py")].replace(os.sep, ".")
        for folder, _, names in os.walk(top)
        for name in names
        if name.endswith(".py") and name[0].isalpha()
    )


if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property  # noqa: TID251
else:

    class cached_property:
        """As Python 3.12's. That of 3.11 takes a lock, which costs more than most of what we cache."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            # To touch `__dict__` would make one, which an instance otherwise does without.
            setattr(instance, self._name, value := self._compute(instance))
            return value

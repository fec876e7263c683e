"""A typed, immutable record that is cheap to define.

Hundreds of frozen dataclasses would cost `check` more than its whole analysis.
"""

from functools import cache
from types import CodeType, FunctionType
from typing import Any, ClassVar, Self, dataclass_transform


def _is_class_variable(kind: object) -> bool:
    if isinstance(kind, str):
        return kind.startswith("ClassVar")
    return getattr(kind, "__origin__", kind) is ClassVar


@cache
def _initializer(fields: int) -> CodeType:
    """An `__init__` that stores each argument. To give it other names is far cheaper than to compile it."""
    names, scope = [f"field{number}" for number in range(fields)], dict[str, Any]()
    stores = "".join(f"self.{name} = {name}; " for name in names)
    exec(f"def __init__(self, {', '.join(names)}): {stores}pass", scope)
    code: CodeType = scope["__init__"].__code__
    return code


@dataclass_transform(eq_default=False, frozen_default=True)
class Record:
    """Declare fields as in a dataclass. Records compare by identity, so they are quick keys of caches.

    Use a `NamedTuple` where equal values must compare equal.
    """

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = [name for name, kind in cls.__annotations__.items() if not _is_class_variable(kind)]
        type.__setattr__(cls, "__match_args__", tuple(dict.fromkeys([*cls.__match_args__, *own])))
        if cls.__init__.__module__ == __name__:
            # It must not inherit the one that is made for its base's fields.
            type.__setattr__(cls, "__init__", Record.__init__)

    def __init__(self, *values: Any, **named: Any) -> None:
        """Makes the class's own on first use, which is quicker than one for any fields."""
        cls, names = type(self), self.__match_args__
        code = _initializer(len(names)).replace(co_varnames=("self", *names), co_names=names)
        defaults = tuple(getattr(cls, name) for name in names if hasattr(cls, name))
        type.__setattr__(cls, "__init__", FunctionType(code, globals(), None, defaults))
        cls.__init__(self, *values, **named)

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self.__match_args__} | changes)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the defaults to the class, since a read-only mapping cannot be pickled."""
        cls = type(self)
        return {name: value for name, value in vars(self).items() if value is not getattr(cls, name, cls)}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__match_args__)
        return f"{type(self).__name__}({fields})"

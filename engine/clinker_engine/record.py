"""A typed, immutable record that is cheap to define.

Hundreds of frozen dataclasses would cost `check` more than its whole analysis.
"""

from typing import Any, ClassVar, Self, dataclass_transform


def _is_class_variable(kind: object) -> bool:
    if isinstance(kind, str):
        return kind.startswith("ClassVar")
    return getattr(kind, "__origin__", kind) is ClassVar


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

    def __init__(self, *values: Any, **named: Any) -> None:
        # A field that is not given falls back on the class attribute, which is its default.
        self.__dict__ = dict(zip(self.__match_args__, values), **named) if values else named  # noqa: B905

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self.__match_args__} | changes)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__match_args__)
        return f"{type(self).__name__}({fields})"

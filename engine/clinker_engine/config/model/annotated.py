"""`typing.Annotated`, but cheap: the model's hundreds of keys would cost a cold `check` a twentieth."""

from types import GenericAlias
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Annotated as Annotated
else:

    class Annotated:
        """Read it with `get_origin` and `get_args`. A forward reference stays a string."""

        def __class_getitem__(cls, parts: tuple) -> GenericAlias:
            if getattr(parts[0], "__origin__", None) is cls:
                parts = parts[0].__args__ + parts[1:]
            return GenericAlias(cls, parts)

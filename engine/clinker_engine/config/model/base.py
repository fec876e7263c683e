"""What the model is made of: sections, texts, and the markers that annotate a key.

A key is declared as `name: Annotated[type, "doc", "example", markers...]`, and is required unless it has a
default. The example and the markers are optional.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from itertools import chain
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from clinker_engine.config.model.annotated import Annotated
from clinker_engine.config.tree import NO_CHUNK, Place, Scalar, YamlMap, YamlNode
from clinker_engine.record import Record


class NameKind(Enum):
    """What a text names. Completion, rename and links go by it."""

    CXL = "CXL"
    COLUMN = "a column that reaches this node; in a source, one of its own"
    NEW_COLUMN = "a column that is defined here"
    NODE_NAME = "the name that this node is given, or its copy in `config`"
    INPUT = "a node, or a port as `node.port`"
    NODE = "a node, never a port"
    PORT = "a port that is defined here"
    OUTPUT_PORT = "an output of the composition that is defined here"
    CALLED_PORT = "an input port of the composition that is called"
    ARGUMENT = "a parameter of the composition that is called"
    QUALIFIER = "what a combine's CXL calls one of its inputs"
    VARIABLE = "a variable or a parameter that is defined here"
    NEW_ID = "an id that the catalog gives here"
    PIPELINE_ID = "a pipeline of the catalog"
    COMPOSITION_ID = "a composition of the catalog"
    CHANNEL_ID = "a channel of the catalog"
    RESOURCE_ID = "a resource of the catalog"
    CALL_ARGUMENT = "a parameter of a call, as `CALL.PARAMETER`"
    CALL_SLOT = "a resource slot of a call, as `CALL.SLOT`"
    PATCHED_SOURCE = "a source, or one inside a call as `CALL.SOURCE`"
    READER = "the input of a node, as `NODE.input`"
    OVERRIDDEN_VARIABLE = "a variable that the pipeline declares"
    FILE = "a file that is read"
    OUTPUT_FILE = "a file that is written"
    FOLDER = "a folder"


class Text(str):
    """A string that knows where it is written. Equality ignores the place, so do not key a cache by it."""

    __slots__ = ("known", "role", "scalar")

    scalar: Scalar
    role: NameKind | None
    # False where it is missing, broken, or holds an unset `${VAR}`. That has been reported: stay silent.
    known: bool

    @classmethod
    def of(cls, scalar: Scalar, role: NameKind | None = None) -> Self:
        text = cls(scalar.text)
        text.scalar, text.role, text.known = scalar, role, scalar.known
        return text

    @property
    def place(self) -> Place:
        """Where the whole scalar is, with its quotes. `scalar.locate` finds a part."""
        return self.scalar.place


Cxl = Annotated[Text, NameKind.CXL]
ColumnName = Annotated[Text, NameKind.COLUMN]
NewColumn = Annotated[Text, NameKind.NEW_COLUMN]
NodeName = Annotated[Text, NameKind.NODE_NAME]
NodeReference = Annotated[Text, NameKind.NODE]
InputName = Annotated[Text, NameKind.INPUT]
PortName = Annotated[Text, NameKind.PORT]
OutputPortName = Annotated[Text, NameKind.OUTPUT_PORT]
CalledPort = Annotated[Text, NameKind.CALLED_PORT]
Argument = Annotated[Text, NameKind.ARGUMENT]
Qualifier = Annotated[Text, NameKind.QUALIFIER]
VariableName = Annotated[Text, NameKind.VARIABLE]
FilePath = Annotated[Text, NameKind.FILE]
OutputPath = Annotated[Text, NameKind.OUTPUT_FILE]
FolderPath = Annotated[Text, NameKind.FOLDER]


class Typing(Enum):
    """Who decides the type of the scalars at and below a key."""

    BY_KEY = "`no` and `810` are strings where a string is wanted, and quotes do not matter"
    BY_SCALAR = "`no` is a boolean and `810` a number unless they are quoted"


class Between(NamedTuple):
    """The range of a whole number. Without this marker it is any that fits 64 bits, from 0 up."""

    least: int
    most: int = 2**64 - 1


class Notation(Record):
    """A value with a syntax of its own, such as a duration. `parse` gives None for a malformed one."""

    description: str
    pattern: str
    parse: Callable[[str], object]
    # Whether a YAML number will do as well as a string.
    numeric: bool = False


class Tagged(Record):
    """A union of sections, told apart by the value of `key`. One that fits none is decoded as `otherwise`."""

    key: str
    otherwise: "type[Section] | None" = None


class ChosenBy(Record):
    """A union of sections. The one is taken whose `of` equals the value of the key `sibling`."""

    sibling: str


class OneOrMore(Record):
    """A list that may not be empty, and whose only item may be written bare."""


# Marks an optional key that may be left out, but not left blank.
NOT_NULL = object()
# The default of a mapping with free keys. Nothing changes a model, so all can share it.
NO_KEYS: dict[Any, Any] = {}


class Rejected(Record):
    """Clinker's code for a malformed value of this key."""

    clinker_code: str


class OneOf(Record):
    """Keys of which a section needs one. Where all are absent, an unknown key was probably meant as one."""

    keys: tuple[str, ...]
    clinker_code: str


class Retired(Record):
    """A key that Clinker refuses, and which people still write."""

    advice: str
    clinker_code: str | None = None
    null_passes: bool = False


@dataclass_transform(eq_default=False, frozen_default=True, kw_only_default=True)
class _Keys(Record):
    def __init__(self, **given: Any) -> None:
        # It holds only these, in their order. For the rest, the class has the defaults.
        self.__dict__ = given


class Section(_Keys):
    """A decoded mapping. A key that is missing or broken holds its default, or a harmless placeholder."""

    # What it was decoded from. For a shorthand, a made-up mapping of the one key.
    yaml: YamlMap = YamlMap(NO_CHUNK, 0, 0, flow=True)
    # The keys at or below which something is missing, broken or unset. That has been reported.
    broken: frozenset[str] = frozenset()

    # Whether Clinker ignores the keys that it does not know.
    open: ClassVar[bool] = False
    # The key that a bare scalar stands for.
    shorthand: ClassVar[str | None] = None
    # Whether it takes exactly one of its keys.
    exclusive: ClassVar[bool] = False
    one_of: ClassVar[OneOf | None] = None
    typing: ClassVar[Typing | None] = None
    retired: ClassVar[dict[str, Retired]] = {}
    # Keys that it lacks, but that Clinker lets pass while they are null; and those that may be `{}` too.
    null_keys: ClassVar[tuple[str, ...]] = ()
    empty_keys: ClassVar[tuple[str, ...]] = ()

    def has(self, key: str) -> bool:
        """Whether the key is written, and not null."""
        value = self.yaml.get(key)
        return value is not None and not (isinstance(value, Scalar) and value.is_null)

    def at(self, key: str) -> Place:
        """What to blame for a key's value: the value, but its key where it is blank or a block of lines."""
        entry = self.yaml.entries.get(key)
        if entry is None:
            return self.place
        value = entry.value
        brief = value.start < value.end if isinstance(value, Scalar) else value.flow
        return value.place if brief else entry.key.place

    def key_at(self, key: str) -> Place:
        entry = self.yaml.entries.get(key)
        return entry.key.place if entry else self.place

    @property
    def place(self) -> Place:
        """What to blame for the section as a whole: all of a flow mapping, or the first key of a block."""
        first = next(iter(self.yaml.entries.values()), None)
        return self.yaml.place if self.yaml.flow or not first else first.key.place

    def texts(self) -> list[Text]:
        """Every text that is written in it, at any depth, the keys of free mappings included."""
        return _texts_in(vars(self).values())


def _texts_in(parts: Iterable[object]) -> list[Text]:
    found = []
    for part in parts:
        if type(part) is Text:
            if part.scalar.chunk is not NO_CHUNK:
                found.append(part)
        elif type(part) is tuple:
            found += _texts_in(part)
        elif type(part) is dict:
            found += _texts_in(chain.from_iterable(part.items()))
        elif isinstance(part, Section):
            found += _texts_in(vars(part).values())
    return found


Notes = Annotated[YamlNode | None, "Anything at all, for people and tools. Clinker ignores it."]

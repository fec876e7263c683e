"""What an entry of the catalogue of codes holds. The entries are in `codes/`."""

import re
from collections.abc import Mapping
from enum import Enum
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, SupportsIndex

from clinker_engine.lazy import LazyModule
from clinker_engine.record import Record

if TYPE_CHECKING:
    import textwrap

    from clinker_engine.diagnostics import codes
else:
    codes = LazyModule("clinker_engine.diagnostics.codes")
    textwrap = LazyModule("textwrap")


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    HINT = "hint"

    @property
    def serious(self) -> bool:
        """The rest is advice."""
        return self in (Severity.ERROR, Severity.WARNING)


_CHOICE = re.compile(r"«(.*?)¦(.*?)»", re.DOTALL)

SAMPLE_PIPELINE = """\
pipeline: {name: sample}
nodes:
  - type: source
    name: orders
    config:
      name: orders
      type: csv
      path: orders.csv
      schema:
        - {name: id, type: string}
        - {name: customer, type: string}
        - {name: qty, type: int}
        - {name: price, type: float}
        - {name: coupon, type: {nullable: int}}
        - {name: placed, type: date}
"""
SAMPLE_DATA = """\
id,customer,qty,price,coupon,placed
A1,ana,2,9.5,5,2025-01-15
A2,ben,12,120.0,,2025-02-20
A3,ana,7,40.25,1,2025-03-31
"""


class CodeExample(Record):
    """A mistake and its remedy in one text, where `«bad¦good»` marks each difference.

    This kind is a whole `pipeline.yaml`. `orders.csv` and `files`, which may differ too, lie beside it.
    """

    text: str
    files: Mapping[str, str] = MappingProxyType({})

    language = "yaml"

    def shown(self, *, good: bool) -> str:
        return _choose(self.text, good)

    def folder(self, *, good: bool) -> dict[str, str]:
        """Every file of the example, by name."""
        files = {name: _choose(text, good) for name, text in self.files.items()}
        return {"pipeline.yaml": self._pipeline(self.shown(good=good)), "orders.csv": SAMPLE_DATA, **files}

    def _pipeline(self, shown: str) -> str:
        return shown


class NodesExample(CodeExample):
    """Nodes that follow the source `orders` of the sample pipeline."""

    def _pipeline(self, shown: str) -> str:
        return SAMPLE_PIPELINE + textwrap.indent(shown, "  ")


class CxlExample(CodeExample):
    """The CXL of a transform that reads `orders`."""

    language = "cxl"

    def _pipeline(self, shown: str) -> str:
        transform = "  - type: transform\n    name: calc\n    input: orders\n    config:\n      cxl: |\n"
        sink = "  - {type: sink, name: out, input: calc, config: {name: out, type: csv, path: out.csv}}\n"
        return SAMPLE_PIPELINE + transform + textwrap.indent(shown, " " * 8) + sink


def _choose(text: str, good: bool) -> str:
    return _CHOICE.sub(r"\2" if good else r"\1", textwrap.dedent(text)).strip("\n") + "\n"


class Code(Record):
    """One kind of finding. `explain`, the reference and a test of its example all come from here."""

    name: str
    severity: Severity
    # Markdown. The first sentence stands alone as the summary.
    explanation: str
    # None only where the mistake is too large to print, or lies in the machine.
    example: CodeExample | None = None
    # Every `clinker_code` that its diagnostics may carry, so that `explain E203` finds it.
    clinker_codes: tuple[str, ...] = ()
    # Whether Clinker's dry run refuses the pipeline.
    rejected: bool = False
    # Whether it stops `run`, and the preview from that node down.
    stops_run: bool = False
    # Whether editors fade the text, and do not underline it.
    fades: bool = False

    @property
    def summary(self) -> str:
        return re.split(r"(?<=\.)\s", self.explanation.strip(), maxsplit=1)[0]

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Codes compare by identity, so an entry of the catalogue stays itself in another process."""
        is_entry = codes.by_name().get(self.name) is self
        return (codes.named, (self.name,)) if is_entry else super().__reduce_ex__(protocol)

    def hint_if(self, may_be_meant: bool) -> "Code":
        """The code as a mere hint, for a case in which a mistake cannot be told from an intention."""
        return self.replace(severity=Severity.HINT) if may_be_meant else self


def rejection(name: str, explanation: str, example: CodeExample | None, *clinker_codes: str) -> Code:
    """What Clinker refuses."""
    return Code(name, Severity.ERROR, explanation, example, clinker_codes, rejected=True, stops_run=True)


def trap(name: str, explanation: str, example: CodeExample | None, *clinker_codes: str) -> Code:
    """What Clinker accepts, though it is very likely a mistake."""
    return Code(name, Severity.WARNING, explanation, example, clinker_codes)

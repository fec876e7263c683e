"""Ways to write a number or a bool that Clinker cannot read, and the CXL that converts each."""

import re
from collections.abc import Iterable

from clinker_engine.record import Record


class Spelling(Record):
    name: str
    # Every cell that is not blank must match this.
    shape: str
    # Some cell must hold this, or there is no sign of the spelling.
    sign: str
    # The calls that convert a cell.
    calls: str

    @property
    def takes_whole_numbers(self) -> bool:
        return self.covers(["0"])

    def covers(self, texts: Iterable[str]) -> bool:
        return all(map(re.compile(self.shape, re.ASCII).fullmatch, texts))

    def example_in(self, texts: Iterable[str]) -> str | None:
        return next(filter(re.compile(self.sign).search, texts), None)


_WHOLE = r"(0|[1-9]\d*)"
_POINT, _COMMA = r"(\.\d+)?", r"(,\d+)?"
_DECIMAL = ".to_decimal()"


def _grouped(mark: str) -> str:
    return rf"[-+]?({_WHOLE}|[1-9]\d{{0,2}}({mark}\d{{3}})+)"


def _without(*marks: str) -> str:
    return "".join(f'.replace("{mark}", "")' for mark in marks)


_FROM_COMMA = '.replace(",", ".")' + _DECIMAL
_NUMBER = rf"-?{_WHOLE}{_POINT}"
_NO_VALUE = r"(?i:n/?a|#n/a|nan|null|none|nil|-|\?|\\n)"

SPELLINGS = (
    Spelling("commas between thousands", _grouped(",") + _POINT, ",", _without(",") + _DECIMAL),
    Spelling("decimal commas", _grouped(r"\.") + _COMMA, ",", _without(".") + _FROM_COMMA),
    Spelling("dots between thousands", _grouped(r"\."), r"\.\d{3}\Z", _without(".") + ".to_int()"),
    *(
        Spelling(
            "spaces between thousands", _grouped(space) + r"([.,]\d+)?", space, _without(space) + _FROM_COMMA
        )
        for space in " \xa0\u202f"
    ),
    Spelling("apostrophes between thousands", _grouped("'") + _POINT, "'", _without("'") + _DECIMAL),
    Spelling("spaces around a number", f" *{_NUMBER} *", " ", ".trim()" + _DECIMAL),
    *(
        Spelling(
            "a currency sign",
            rf"-?[{sign}]?{_grouped(',')}{_POINT}",
            f"[{sign}]",
            _without(sign, ",") + _DECIMAL,
        )
        for sign in "$€£"
    ),
    Spelling("a percent sign", f"{_NUMBER}%", "%", _without("%") + _DECIMAL),
    Spelling("a word for a missing number", f"{_NUMBER}|{_NO_VALUE}", rf"\A{_NO_VALUE}\Z", ".try_decimal()"),
    *(
        Spelling(
            f"`{yes}` and `{no}`",
            f"{yes}|{no}",
            yes,
            f'.replace("{yes}", "true").replace("{no}", "false").to_bool()',
        )
        for yes, no in ("YN", "yn", "TF")
    ),
)

"""Options: settings that hold for the whole call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tabpy_visstat.calls.columns import (
    FLAG_WORDS,
    Label,
    as_values,
    categories,
    is_null,
    label_text,
)
from tabpy_visstat.calls.errors import InputError, listed, quoted, unknown
from tabpy_visstat.calls.limits import MOST_PREDICTORS

PLAIN_TYPES = (str, int, float, bool, type(None))


@dataclass(frozen=True)
class Option:
    """`parse` turns the user's value, or with `many` the list of them, into the one to use."""

    name: str
    doc: str
    accepts: str
    parse: Callable[[Any], Any]
    default: Any = None
    json_type: str = "string"
    choices: tuple[str, ...] = ()
    many: bool = False
    required: bool = False

    def read(self, given: object) -> Any:
        """The option's value, or None if it is null. Tableau repeats a parameter on each mark."""
        values = distinct_values(self.name, given)
        if not values:
            return None
        if self.many:
            if len(values) > MOST_PREDICTORS:
                raise InputError(f"{self.name} takes at most {MOST_PREDICTORS} values.")
            return self.parse(values)
        if len(values) > 1:
            raise InputError(
                f"{self.name} must be one value for all marks, but {{mark}} differs from those "
                "before it. Pass a parameter or a constant.",
                _first_change(self.name, given),
            )
        return self.parse(values[0])


def distinct_values(name: str, given: Any) -> list[Label]:
    """The values that are not null, in the order in which they first appear."""
    values: Any = as_values(given)
    if values is None:
        values = [given]
    elif isinstance(values, list) and _is_repeated(values):
        values = values[:1]
    if len(values) == 1 and type(values[0]) in PLAIN_TYPES:
        return [] if is_null(values[0]) else [values[0]]
    column = categories(name, values)
    return [column.labels[code] for code in dict.fromkeys(column.codes.tolist()) if code >= 0]


def _is_repeated(values: list[Any]) -> bool:
    try:
        return bool(values) and values.count(values[0]) == len(values)
    except (TypeError, ValueError):
        return False


def _first_change(name: str, given: Any) -> int:
    values: Any = as_values(given)
    codes = categories(name, values).codes
    return int(((codes >= 0) & (codes != codes[codes >= 0][0])).argmax())


def word(value: Label) -> str:
    return label_text(value).strip().lower()


def choice(name: str, doc: str, *choices: str, optional: bool = False) -> Option:
    """One of some words. The first is the default, unless the option is `optional`."""

    def parse(value: Label) -> str:
        if word(value) not in choices:
            raise InputError(unknown(name, value, choices))
        return word(value)

    default = None if optional else choices[0]
    return Option(name, doc, listed(choices, "or"), parse, default, choices=choices)


def number(
    name: str,
    doc: str,
    default: float | None,
    accepts: str,
    allowed: Callable[[float], bool],
    convert: Callable[[float], Any] = float,
    json_type: str = "number",
) -> Option:
    """A finite number that is `allowed`; `accepts` says which those are."""

    def parse(value: Label) -> Any:
        try:
            parsed = float(label_text(value))
        except ValueError:
            parsed = float("nan")
        if not (abs(parsed) < float("inf") and allowed(parsed)):
            raise InputError(f"{name} must be {accepts}, not {quoted(label_text(value))}.")
        return convert(parsed)

    return Option(name, doc, accepts, parse, default, json_type)


def positive(name: str, doc: str, default: float | None = None) -> Option:
    return number(name, doc, default, "a number above 0", lambda value: value > 0)


def whole(name: str, doc: str, default: int | None, lowest: int, highest: int) -> Option:
    return number(
        name,
        doc,
        default,
        f"a whole number from {lowest:,} to {highest:,}",
        lambda value: value.is_integer() and lowest <= value <= highest,
        int,
        "integer",
    )


def level(name: str, doc: str, default: float = 0.95) -> Option:
    """A share. Below one half it is more likely an alpha typed by mistake, so it is refused."""
    share = number(
        name,
        doc,
        default,
        "a level from 0.5 to below 1, such as 0.95, or a percentage, such as 95",
        lambda value: 0.5 <= value < 1 or 50 <= value < 100,
        lambda value: value / 100 if value > 1 else value,
    )
    return replace(share, parse=lambda value: share.parse(word(value).removesuffix("%")))


def switch(name: str, doc: str) -> Option:
    def parse(value: Label) -> bool:
        if word(value) not in FLAG_WORDS:
            raise InputError(f"{name} must be true/false or 0/1, not {quoted(value)}.")
        return bool(FLAG_WORDS[word(value)])

    return Option(name, doc, "true or false", parse, False, "boolean")


def label(name: str, doc: str) -> Option:
    """A value that occurs in a column, to be looked up with `Categories.find`."""
    return Option(name, doc, "a value", lambda value: value)


def texts(name: str, doc: str, accepts: str) -> Option:
    return Option(name, doc, accepts, lambda values: [*map(label_text, values)], many=True)


CONFIDENCE = level("confidence", "The confidence level of the limits.")
SEED = whole("seed", "The same seed gives the same answer on every call.", 0, 0, 2**53)

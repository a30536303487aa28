"""Options: settings that hold for the whole call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from tabpy_visstat.calls.arguments import Argument, Value_co
from tabpy_visstat.calls.errors import InputError, listed, quoted, unknown
from tabpy_visstat.calls.limits import MOST_PREDICTORS
from tabpy_visstat.calls.values.categories import FLAG_WORDS, Label, categories, label_text
from tabpy_visstat.calls.values.raw import as_values, is_null
from tabpy_visstat.stats.core.groups import is_one_value

PLAIN_TYPES = (str, int, float, bool, type(None))


Default = TypeVar("Default", bound=float | None)
Value = TypeVar("Value")

ONE_VALUE = "a value"


@dataclass(frozen=True, eq=False)
class Option(Argument[Value_co]):
    """`parse` turns the user's value, or with `many` the list of them, into the one to use."""

    accepts: str
    parse: Callable[[Any], Value_co]
    default: Any = None
    json_type: str = "string"
    choices: tuple[str, ...] = ()
    many: bool = False
    of_names: bool = False
    """Whether its values name predictors, or their categories."""
    fixed: bool = False
    """Whether it decides how a formula aggregates, and so cannot be a Tableau parameter."""

    def read(self, given: object) -> Value_co | None:
        """The option's value, or None if it is null. Tableau repeats a parameter on each mark."""
        try:
            return self._read(distinct_values(self.name, given), given)
        except InputError as error:
            error.argument = self.name
            raise

    def _read(self, values: list[Label], given: object) -> Value_co | None:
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
    values: Any = None if type(given) in PLAIN_TYPES else as_values(given)
    if values is None:
        values = [given]
    elif isinstance(values, list) and _is_repeated(values):
        values = values[:1]
    elif isinstance(values, np.ndarray) and is_one_value(values):
        values = values[:1].tolist()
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


def choice(name: str, doc: str, *choices: str, fixed: bool = False) -> Option[str]:
    """One of some words. The first is the default."""

    def parse(value: Label) -> str:
        if word(value) not in choices:
            raise InputError(unknown(name, value, choices))
        return word(value)

    return Option(name, doc, listed(choices, "or"), parse, choices[0], choices=choices, fixed=fixed)


def without_default(option: Option[Value]) -> Option[Value | None]:
    return replace(option, default=None)


def number(
    name: str,
    doc: str,
    default: Default,
    accepts: str,
    allowed: Callable[[float], bool],
    convert: Callable[[float], Any] = float,
    json_type: str = "number",
) -> Option[float | Default]:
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


def positive(name: str, doc: str) -> Option[float | None]:
    return number(name, doc, None, "a number above 0", lambda value: value > 0)


def whole(
    name: str, doc: str, default: Default, lowest: int, highest: int
) -> Option[int | Default]:
    option: Option[Any] = number(
        name,
        doc,
        default,
        f"a whole number from {lowest:,} to {highest:,}",
        lambda value: value.is_integer() and lowest <= value <= highest,
        int,
        "integer",
    )
    return option


def level(name: str, doc: str, default: float = 0.95) -> Option[float]:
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


def fraction(
    name: str, doc: str, accepts: str, allowed: Callable[[float], bool]
) -> Option[float | None]:
    """Below 1, or with a percent sign: a bare 5 could be either, so it is refused."""
    plain = number(name, doc, None, accepts, lambda value: value < 1 and allowed(value))
    percent = number(
        name, doc, None, accepts, lambda value: allowed(value / 100), lambda value: value / 100
    )

    def parse(value: Label) -> float | None:
        typed = word(value)
        return percent.parse(typed[:-1]) if typed.endswith("%") else plain.parse(typed)

    return replace(plain, parse=parse)


def switch(name: str, doc: str) -> Option[bool]:
    def parse(value: Label) -> bool:
        if word(value) not in FLAG_WORDS:
            raise InputError(f"{name} must be true/false or 0/1, not {quoted(value)}.")
        return bool(FLAG_WORDS[word(value)])

    return Option(name, doc, "true or false", parse, False, "boolean")


def label(name: str, doc: str) -> Option[Label | None]:
    """A value that occurs in a column, to be looked up with `Categories.find`."""
    return Option(name, doc, ONE_VALUE, lambda value: value)


def text(name: str, doc: str, accepts: str) -> Option[str | None]:
    return Option(name, doc, accepts, label_text)


def texts(name: str, doc: str, accepts: str) -> Option[list[str] | None]:
    return Option(
        name, doc, accepts, lambda values: [*map(label_text, values)], many=True, of_names=True
    )


CONFIDENCE = level("confidence", "The confidence level of the limits.")
FREQUENCY = replace(
    without_default(
        switch(
            "frequency",
            "True if a row's outcome of 1 or 0 is that of all its `count` trials; false if it is a "
            "number of successes. It is needed only where the data could mean either.",
        )
    ),
    fixed=True,
)
EACH_OR_TOTAL = "Add frequency=true if it is the outcome of each of the rows that are counted."
SEED = whole("seed", "The same seed gives the same answer on every call.", 0, 0, 2**53)
POOL = switch(
    "pool", "With `count` and no `group`: one interval for all the marks, not one for each."
)

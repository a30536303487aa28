"""Predictors: numbers are continuous, and text and booleans are categories."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.calls.limits import MOST_PREDICTORS
from tabpy_visstat.calls.matching import match_name, split_names
from tabpy_visstat.calls.values.categories import Categories, categories
from tabpy_visstat.calls.values.numbers import numbers
from tabpy_visstat.calls.values.raw import Coded, Values
from tabpy_visstat.stats.core.arrays import Bools, Floats, any_of
from tabpy_visstat.stats.core.caching import cached_property

PREDICTORS = options.texts("predictors", "With a table: the predictors' columns.", "column names")
CATEGORICAL = options.texts(
    "categorical", "Predictors that are categories, though they hold numbers.", "names, as 'x1,x3'"
)
CONTINUOUS = options.texts(
    "continuous",
    "Predictors that are measurements, though they look like categories.",
    "names, as 'x1,x3'",
)
PREDICTOR_OPTIONS = (PREDICTORS, CATEGORICAL, CONTINUOUS)
TERM = replace(
    options.text(
        "term",
        "The coefficient that a per-term output reports. Required unless there is only one.",
        "a term, as 'x1', 'x2=Gold' or 'intercept'",
    ),
    prompt="Which effect? Enter a predictor, as [Age], or one of its categories, as [Plan]=Gold.",
)

# Text with more different numerals than this may be measurements, or may be codes.
MOST_NUMERALS = 10
_NUMERAL = re.compile(r"[-+($€£¥\s]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?(?:[%€)]\s*)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")


@dataclass(frozen=True)
class Predictor:
    """`name` is the argument's (x1), or with a table the column's."""

    argument: str
    name: str
    values: Floats | Categories
    has_nulls: bool

    @cached_property
    def null(self) -> Bools:
        return self.values.null if isinstance(self.values, Categories) else np.isnan(self.values)


def read_predictors(
    given: Mapping[str, tuple[str, Values]],
    categorical: Iterable[str] | None,
    continuous: Iterable[str] | None = None,
) -> list[Predictor]:
    """`given` maps each argument (x1, x2, ...) to its name and values."""
    refuse_too_many(len(given))
    pairs = [(argument, name) for argument, (name, _) in given.items()]
    as_categories = _positions(pairs, categorical) if categorical else ()
    as_numbers = _positions(pairs, continuous) if continuous else ()
    predictors = []
    for at, (argument, (name, values)) in enumerate(given.items()):
        if at in as_categories and at in as_numbers:
            raise InputError(f"categorical and continuous both name {name}. Keep it in one.")
        read = categories if at in as_categories else numbers if at in as_numbers else _by_type
        column = read(name, values)
        predictors.append(Predictor(argument, name, column, _has_nulls(column)))
    return predictors


def _has_nulls(column: Floats | Categories) -> bool:
    """A sum of squares is NaN only if a value is, and needs no array of flags."""
    return any_of(column.null) if isinstance(column, Categories) else math.isnan(column.dot(column))


def refuse_too_many(count: int) -> None:
    if count > MOST_PREDICTORS:
        raise InputError(f"at most {MOST_PREDICTORS} predictors are allowed, not {count:,}.")


def predictors_named(predictors: Sequence[Predictor], texts: Iterable[str]) -> set[int]:
    """The positions of the predictors that texts such as 'x1,x3' or 'Age' name."""
    return _positions([(p.argument, p.name) for p in predictors], texts)


def _positions(pairs: Sequence[tuple[str, str]], texts: Iterable[str]) -> set[int]:
    # A column that is itself called x1 wins over the argument x1.
    by_argument = {argument: at for at, (argument, _) in enumerate(pairs)}
    aliases = by_argument | {name: at for at, (_, name) in enumerate(pairs)}
    named = dict.fromkeys(split_names(texts, aliases))
    refuse_too_many(len(named))
    return {aliases[match_name("predictor", name, aliases)] for name in named}


def _by_type(name: str, values: Values) -> Floats | Categories:
    if isinstance(values, Coded):
        return _unless_numerals(name, categories(name, values))
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
        return numbers(name, values)
    starts_as_text = len(values) > 0 and isinstance(values[0], str | bool | np.bool_)
    if not starts_as_text and {*map(type, values)} <= {float, int, type(None)}:
        return numbers(name, values)
    column = categories(name, values)
    numeric = [not isinstance(label, str | bool) for label in column.labels]
    if all(numeric):
        return numbers(name, column.lookup([float(label) for label in column.labels]))
    if any(numeric):
        refuse_where(
            column.lookup(numeric) == 0,
            f"{name} mixes numbers with text or true/false, first at {{mark}}. Make those values "
            "null, or name it in categorical.",
        )
    return _unless_numerals(name, column)


def _unless_numerals(name: str, column: Categories) -> Categories:
    """A few words among them, such as "N/A", leave the doubt as it was."""
    if column.labels and all(_DATE.fullmatch(str(label)) for label in column.labels):
        raise InputError(
            f"{name} holds dates, which may be a trend or categories.",
            remedy="For a trend, pass a number, such as the days since a fixed date. For an effect "
            f"of each date, add categorical={name!r}.",
            argument=CATEGORICAL.name,
        )
    if len(column.labels) > MOST_NUMERALS:
        numerals = sum(isinstance(v, str) and bool(_NUMERAL.fullmatch(v)) for v in column.labels)
        if numerals > max(MOST_NUMERALS, len(column.labels) / 2):
            raise InputError(
                f"{name} is text that holds {numerals:,} different numbers.",
                remedy=f"If they are measurements, add continuous={name!r}. If they are codes, "
                f"such as postcodes, add categorical={name!r}.",
                argument=CONTINUOUS.name,
            )
    return column

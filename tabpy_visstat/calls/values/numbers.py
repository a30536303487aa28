"""Numbers and counts."""

import struct
from contextlib import suppress
from typing import Any

import numpy as np

from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.limits import LARGEST_COUNT, LARGEST_NUMBER
from tabpy_visstat.calls.values.raw import Values, is_null
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.groups import is_one_value, repeated

# struct copies a list first, which is quick only while it fits the processor's cache.
MOST_PACKED = 65_536


def numbers(name: str, values: Values) -> Floats:
    """Null and blank text become NaN. Text such as "12.5" is read as its number."""
    if isinstance(values, list):
        # Flags and small counts convert three times faster as bytes; anything else fails at once.
        with suppress(TypeError, ValueError):
            return np.frombuffer(bytearray(values), np.uint8).astype(float)
    if not isinstance(values, np.ndarray):
        result = _converted(name, values)
    elif is_one_value(values):
        return repeated(numbers(name, values[:1]), values.size)
    elif (kind := values.dtype.kind) in "mM":
        raise InputError(f"{name} must be numbers, but it holds dates or time spans.")
    elif kind in "iub":
        return values.astype(float)
    else:
        result = values.astype(float, copy=False) if kind == "f" else _converted(name, values)
    # A small sum of squares shows at once that no value is too large. With nulls it is NaN.
    if not result.dot(result) <= LARGEST_NUMBER:
        refuse_where(
            (result > LARGEST_NUMBER) | (result < -LARGEST_NUMBER),
            f"{name} is infinite or beyond {LARGEST_NUMBER:g} at {{mark}}. Make that value null.",
        )
    return result


def _converted(name: str, values: Values) -> Floats:
    if isinstance(values, list) and len(values) <= MOST_PACKED:
        # Nearly three times faster, unless there is a null or a text. The result is read-only.
        with suppress(struct.error, OverflowError):
            return np.frombuffer(struct.Struct(f"{len(values)}d").pack(*values))
    try:
        return np.fromiter(values, float, len(values))
    except (TypeError, ValueError, OverflowError):
        return np.array([_number(name, value, at) for at, value in enumerate(values)])


def _number(name: str, value: Any, position: int) -> float:
    if is_null(value):
        return np.nan
    try:
        return float(value)
    except OverflowError:
        return np.inf
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be numbers, but {{mark}} holds something else.",
            position,
            "Give it a number type; text needs a decimal point and no thousands separator.",
            name,
        ) from None


def non_negative(name: str, values: Values) -> Floats:
    result = numbers(name, values)
    refuse_where(
        result < 0, f"{name} cannot be negative, but it is at {{mark}}. Correct or exclude it."
    )
    return result


def tallies(name: str, values: Values) -> Floats:
    """True would count as one row, where it most likely describes them all."""
    if isinstance(next((value for value in values if not is_null(value)), None), bool | np.bool_):
        raise InputError(
            f"{name} is true/false, but takes numbers of rows.",
            remedy="Pass that field as the event or label instead.",
            argument=name,
        )
    return counts(name, values)


def counts(name: str, values: Values) -> Floats:
    result = non_negative(name, values)
    refuse_where(
        (np.floor(result) < result) | (result > LARGEST_COUNT),
        f"{name} must be a whole number of rows, at most {LARGEST_COUNT:,.0f}, but at {{mark}} it "
        "is not.",
        Advice("Pass a column of counts.", view="Pass a number of rows, not an average or a rate."),
        name,
    )
    return result

"""True or false, as booleans, numbers or text."""

import numpy as np

from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.values.categories import FLAG_WORDS, categories
from tabpy_visstat.calls.values.numbers import numbers
from tabpy_visstat.calls.values.raw import Values
from tabpy_visstat.stats.core.arrays import Bools, Floats

WORDS = FLAG_WORDS | {"yes": 1.0, "no": 0.0}
PASS_A_FLAG = Advice(
    "Make it true or false.", view="Pass a set, or a comparison such as [Status] = 'Yes'."
)


def flags(name: str, values: Values, remedy: str | Advice = PASS_A_FLAG) -> Floats:
    """1, 0 or NaN for each mark, from true/false, 0/1 or yes/no, also as text."""
    try:
        result = numbers(name, values)
    except InputError:
        words = categories(name, values)
        result = words.lookup([WORDS.get(word.strip().lower(), -1) for word in words.names])
    refuse_where(
        (result != 0) & (result != 1) & ~np.isnan(result),
        f"{name} must be true/false or 0/1, but {{mark}} holds another value.",
        remedy,
        name,
    )
    return result


def membership(name: str, values: Values) -> Bools:
    """Whether each mark is in a set. Null means no."""
    return flags(name, values) == 1


def refuse_missing_else(name: str, value: Floats, otherwise_complete: Bools) -> None:
    """`IF ... THEN 1 END` sends null for no. Leaving those marks out would keep only the yeses."""
    if not (value == 0).any():
        refuse_where(
            np.isnan(value) & otherwise_complete,
            f"{name} is null at {{mark}} and is never false or 0.",
            Advice(
                "If null means no, add ELSE 0 to its calculation (or wrap it in ZN); if it means "
                "unknown, filter those rows out.",
                file="If an empty cell means no, put 0 there; if it means unknown, remove its row.",
            ),
            name,
        )

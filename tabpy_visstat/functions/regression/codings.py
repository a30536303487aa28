"""How one predictor becomes columns, in every group at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.functions.regression.naming import ABSENT_LEVEL, spline_labels
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.regression.splines import natural_spline, spline_knots


class Entry(NamedTuple):
    """A value for each of some marks, and its column: the same for all, or each mark's own."""

    column: Ints | int
    value: Floats


class Coding(NamedTuple):
    """`width` is the most columns that any group has, of which a mark has a value in `filled`.

    `levels` gives what each column stands for in each group, as a position in `labels`. It is
    called only once the width is known to be within the limits.
    """

    width: int
    filled: int
    levels: Callable[[], Ints]
    labels: Callable[[], list[str]]
    entries: Callable[[Ints | slice], list[Entry]]
    known: Bools | None = None
    """For categories, whether the mark's group was trained on its own."""
    lacks_baseline: Bools | None = None


def straight(values: Floats, groups: Groups) -> Coding:
    return Coding(
        1,
        1,
        lambda: np.zeros((groups.size, 1), np.intp),
        list,
        lambda marks: [Entry(0, values[marks])],
    )


def curved(
    values: Floats, groups: Groups, training: Bools | slice, count: Floats | None, df: int
) -> Coding:
    """`count` has the number of rows that each training mark stands for."""
    knots = spline_knots(values[training], groups.take(training), count, df)

    def entries(marks: Ints | slice) -> list[Entry]:
        columns = natural_spline(np.nan_to_num(values[marks]), groups.take(marks), knots)
        return [Entry(at, column) for at, column in enumerate(columns)]

    return Coding(
        df,
        df,
        lambda: np.tile(np.arange(df), (groups.size, 1)),
        lambda: spline_labels(df),
        entries,
    )


def contrasts(
    values: Categories, groups: Groups, training: Bools | slice, baseline: int | None
) -> Coding:
    """Each category of a group's training marks against the baseline, by default its first."""
    every = Groups(values.codes + 1, len(values.labels) + 1)
    cells = every if groups.size == 1 else groups.crossed(every)
    owner, code = np.zeros((2, cells.size), np.intp)
    owner[cells.codes], code[cells.codes] = groups.codes, values.codes
    seen = np.flatnonzero(cells.take(training).rows)
    owner, code = owner[seen], code[seen]
    seen_in = Groups(owner, groups.size)
    is_baseline = np.arange(seen.size) == seen_in.starts[owner]
    lacks_baseline = None
    if baseline is not None:
        lacks_baseline = (seen_in.sum(code == baseline) == 0) & (seen_in.rows > 0)
        is_baseline = np.where(lacks_baseline[owner], is_baseline, code == baseline)
    compared = seen_in.take(~is_baseline)
    place = np.arange(compared.codes.size) - compared.starts[compared.codes]
    column, (value, known) = np.zeros(cells.size, np.intp), np.zeros((2, cells.size))
    column[seen[~is_baseline]], value[seen[~is_baseline]], known[seen] = place, 1, 1

    def levels() -> Ints:
        table = np.full((groups.size, compared.rows.max()), ABSENT_LEVEL)
        table[compared.codes, place] = code[~is_baseline]
        return table

    def entries(marks: Ints | slice) -> list[Entry]:
        own = cells.codes[marks]
        return [Entry(column[own], value[own])]

    return Coding(
        int(compared.rows.max()),
        1,
        levels,
        lambda: values.names,
        entries,
        (known > 0)[cells.codes],
        lacks_baseline,
    )

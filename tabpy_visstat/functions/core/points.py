"""The points of a series. A group's marks with the same `order` make one point."""

from dataclasses import dataclass, replace

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import INSTANT, Column, Role
from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.functions.core.measurements import COUNT, VALUE, Measurements
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.core.moments import means
from tabpy_visstat.stats.core.sorting import order_and_changes, places

FIRST_ROWS = 64

ORDER = Column(
    "order", "The date or number that puts the rows in sequence.", INSTANT, pools_marks=True
)
TIES = replace(
    options.choice(
        "ties",
        "What to do where one value is needed for each `order`, and there are several.",
        "refuse",
        "sum",
        "mean",
        fixed=True,
    ),
    asked_with=ORDER,
)


@dataclass(frozen=True)
class Points:
    """Sorted by group, then by order. A group's marks of null order make one more, at its end."""

    marks: Groups
    """Each mark's point."""
    groups: Groups
    """Each point's group."""

    def in_set(self, call: Call, members: Column[Bools], usable: Bools) -> Bools:
        """The points that have usable marks, and lie in the set if it was given."""
        if members not in call and usable.all():
            return np.ones(self.marks.size, bool)
        used = self.marks.sum(usable)
        if members not in call:
            return used > 0
        inside = self.marks.sum(usable & call[members])
        refuse_where(
            usable & self.marks.expand((inside > 0) & (inside < used)),
            f"{members.name} holds only some of the {call.noun}s with the order of {{mark}}.",
            "It must hold whole points: base it on the same field as order.",
            members.name,
        )
        return inside > 0

    def single_values(self, call: Call, measurements: Measurements) -> Floats:
        """One value for each point, as `ties` says. NaN where it has none."""
        if self.marks.size == call.size and measurements.count is None:
            values = np.empty(call.size)
            values[self.marks.codes] = measurements.value
            values[self.marks.codes[~measurements.usable]] = np.nan
            return values
        rows = measurements.rows(self.marks)
        if call[TIES] == "refuse":
            remedy = (
                "Add ties='sum' to use their total, or ties='mean' for their average. If they "
                "belong to different series, pass the field that tells those apart as group"
            )
            refuse_where(
                measurements.usable & self.marks.expand(rows > 1),
                "there are several values for the order of {mark}.",
                Advice(
                    f"{remedy}.",
                    view=f"{remedy}, or untick it under Compute Using. Ratios neither add nor "
                    "average: for one, take the other dimensions out of the view.",
                ),
                TIES.name,
            )
        mean = means(*measurements.take(self.marks, selection(measurements.usable)))
        return mean * rows if call[TIES] == "sum" else mean


def read_points(call: Call) -> Points:
    # Nulls come last, and tie with each other.
    order = call[ORDER].values
    if not call[ORDER].are_dates:
        _refuse_year_last(order)
    last = np.nextafter(np.fmax.reduce(order, initial=0), np.inf)
    rows, starts = order_and_changes(np.fmin(order, last), call.groups)
    groups = Groups.of_sizes(np.add.reduceat(starts, call.groups.starts, dtype=np.intp))
    return Points(Groups(places(rows, starts), groups.codes.size), groups)


def _as_year_last(order: Floats) -> tuple[Floats, Floats] | None:
    """What comes before the year, and the year, if every number reads as 01.1969 or 01011969."""
    order = order[~np.isnan(order)]
    digits = order * (10_000 if order.max(initial=0) < 13 else 1)
    front, year = np.divmod(digits.round(6), 10_000)
    fits = (front >= 1) & (front < 3200) & (year >= 1900) & (year <= 2100) & (year % 1 == 0)
    return (front, year) if fits.all() else None


def _refuse_year_last(order: Floats) -> None:
    # The first rows rule out nearly every column.
    parts = _as_year_last(order[:FIRST_ROWS]) and _as_year_last(order)
    if parts and all(np.unique(part).size > 1 for part in parts):
        raise InputError(
            "order holds dates written as numbers with the year last, which sort by month or day.",
            remedy="Make it a date, or write the year first, as in 2024-01-31.",
            argument=ORDER.name,
        )


def summed_if_tied(plan: Call) -> dict[Column[object], Role]:
    """With `count`, the value stays a mean, which the count turns into the total."""
    return {VALUE: Role.AMOUNT} if plan[TIES] == "sum" and COUNT not in plan else {}

"""The log likelihood of bounds on event times, with its derivatives, for the regression engine."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints, any_of
from tabpy_visstat.stats.core.groups import indices
from tabpy_visstat.stats.regression.families import row_sums
from tabpy_visstat.stats.regression.fit import Derivatives
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.newton import Likelihood
from tabpy_visstat.stats.survival.event_bounds import Bounds
from tabpy_visstat.stats.survival.parametric.families import Expansion, Family

# An interval this wide in z holds all of the chance that is left, in every family.
WIDEST_INTERVAL = 50


class LogLinearLikelihood:
    """z = x @ weights + sharpness * y, where y is log time, and so just one more column. In these
    parameters the likelihood is concave unless there is late entry. The sharpness is the last, or
    1 if there are only weights.

    `bounds` are values of y, with minus infinity for time 0. `count` includes any weight.
    """

    def __init__(self, family: Family, x: Matrix, bounds: Bounds) -> None:
        self.family, self.x, self.bounds = family, x, bounds
        exact = bounds.exact
        self.ended = exact.astype(float)
        self.exact_count = x.groups.dot(self.ended, bounds.count)
        closed = bounds.ended & ~exact
        self._parts: list[_Points | _Intervals] = [
            _Points(family, x, indices(~closed), bounds.low, self.ended, bounds.count)
        ]
        if any_of(closed):
            self._parts.append(_Intervals(family, x, indices(closed), bounds))
        if any_of(late := bounds.entry > -np.inf):
            # A late entrant's chance is divided by that of lasting until its entry.
            none = np.zeros(late.size)
            self._parts.append(_Points(family, x, indices(late), bounds.entry, none, -bounds.count))

    def of_groups(self, chosen: Ints) -> Likelihood:
        x, rows = self.x.of_groups(chosen)
        return LogLinearLikelihood(self.family, x, self.bounds.take(rows))

    def _with_sharpness(self, parameters: Floats) -> Floats:
        if parameters.shape[1] > self.x.width:
            return parameters
        return np.column_stack([parameters, np.ones(len(parameters))])

    def __call__(self, parameters: Floats) -> Derivatives:
        every = self._with_sharpness(parameters)
        total = self._parts[0].likelihood(every)
        for part in self._parts[1:]:
            total = Derivatives(*map(np.add, total, part.likelihood(every)))
        value, score, information = total
        if every is not parameters:
            return Derivatives(value, score[:, :-1], information[:, :-1, :-1])
        # A density in y has the sharpness as a factor.
        sharpness = parameters[:, -1]
        pull = self.exact_count / sharpness
        value += self.exact_count * np.log(sharpness)
        score[:, -1] += pull
        information[:, -1, -1] += pull / sharpness
        return total

    def scores(self, parameters: Floats) -> Floats:
        """Of one subject in each row: for the linear predictor, and then for any sharpness."""
        every, scores = self._with_sharpness(parameters), np.zeros((2, self.ended.size))
        scores[1] = self.ended / self.x.groups.expand(every[:, -1])
        for part in self._parts:
            scores[:, part.rows] += part.scores(every)
        return scores[: 1 + parameters.shape[1] - self.x.width]


class _Points:
    """Rows of which one time `y` is known: that of the event if it `ended`, or else one before."""

    def __init__(
        self, family: Family, x: Matrix, rows: Ints | slice, y: Floats, ended: Floats, count: Floats
    ) -> None:
        self.rows, self._chance, self._columns = (
            rows,
            family.log_chance,
            x.take(rows).with_last(y[rows]),
        )
        self._ended, self._count = ended[rows], count[rows]
        size = self._count if any_of(self._count != 1) else None
        self.likelihood = row_sums(self._chance, self._columns, self._ended, size)

    def scores(self, parameters: Floats) -> Floats:
        slope = self._chance(self._columns.times(parameters), self._ended)[1] * np.sign(self._count)
        return np.array([slope, slope * self._columns.dense[-1]])


class _Intervals:
    """The chance of lasting to the start of an interval, times that of an event in it, given its
    start. A difference of two survivals would lose a subject who is far out in a tail."""

    def __init__(self, family: Family, x: Matrix, rows: Ints | slice, bounds: Bounds) -> None:
        low, self._high, self._count = bounds.low[rows], bounds.high[rows], bounds.count[rows]
        self.rows, self._family, self._x = rows, family, x.take(rows)
        self._from_zero = low == -np.inf
        self._low = np.where(self._from_zero, 0, low)

    def likelihood(self, parameters: Floats) -> Derivatives:
        x, count = self._x, self._count
        value, slope, slope_y, bend, bend_y, bend_yy = self._of_rows(parameters)
        information = np.empty((x.groups.size, x.width + 1, x.width + 1))
        information[:, :-1, :-1] = x.gram(bend * count)
        information[:, -1, :-1] = information[:, :-1, -1] = x.sums(bend_y * count)
        information[:, -1, -1] = x.groups.dot(bend_yy, count)
        score = np.column_stack([x.sums(slope * count), x.groups.dot(slope_y, count)])
        return Derivatives(x.groups.dot(value, count), score, information)

    def scores(self, parameters: Floats) -> Floats:
        return self._of_rows(parameters)[1:3]

    def _of_rows(self, parameters: Floats) -> Floats:
        linear, sharpness = self._x.times(parameters), self._x.groups.broadcast(parameters[:, -1])
        bottom = linear + sharpness * self._low
        top = np.minimum(linear + sharpness * self._high, bottom.clip(0) + WIDEST_INTERVAL)
        terms = _in_y(self._family.log_chance(bottom, np.zeros(top.size)), self._low)
        terms[:, self._from_zero] = 0
        spent, slope, slope_y, bend, bend_y, bend_yy = terms - _in_y(
            self._family.log_chance(top, np.zeros(top.size)), self._high
        )
        odds = 1 / np.expm1(spent)
        first, first_y = odds * slope, odds * slope_y
        terms += (
            np.log(-np.expm1(-spent)),
            first,
            first_y,
            odds * bend + first * (slope + first),
            odds * bend_y + first * (slope_y + first_y),
            odds * bend_yy + first_y * (slope_y + first_y),
        )
        return terms


def _in_y(expansion: Expansion, y: Floats) -> Floats:
    value, slope, bend = expansion
    return np.array([value, slope, slope * y, bend, bend * y, bend * y * y])

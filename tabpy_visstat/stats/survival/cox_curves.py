"""Each subject's Cox survival curve, exp(-hazard * risk), summarised without ever being built."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.batches import slices
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.core.sorting import sorted_by_group
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.survival.cox import CoxModel
from tabpy_visstat.stats.survival.cox_areas import Stretches, areas
from tabpy_visstat.stats.survival.kaplan_meier import AFTER_STEP, Curves
from tabpy_visstat.stats.survival.timeline import TOLERANCE

# The search for an upper limit moves on by 1 / STRIDE of the event times that are left.
STRIDE = 4
# The arrays of this many stay in the processor's cache during a search.
SUBJECTS_AT_A_TIME = 8192

# From one stretch for each of some subjects to a value for each.
AtStretch = Callable[[Ints], Floats]


@dataclass(frozen=True)
class CoxCurves:
    """Of the subjects in `z`, which is centred. `curves` has a Kaplan-Meier curve per stratum."""

    model: CoxModel
    curves: Curves
    z: Matrix
    strata: Groups
    scored: Bools

    @cached_property
    def _risk(self) -> Floats:
        return np.where(self.scored, np.exp(self.z.times(self.model.fit.parameters)), np.nan)

    @cached_property
    def _is_start(self) -> Bools:
        is_start = self.curves.sets.events > 0
        is_start[self.curves.sets.line.runs.first] = True
        return is_start

    @cached_property
    def _stretch_of_step(self) -> Ints:
        return self._is_start.cumsum() - 1

    @cached_property
    def _stretches(self) -> Stretches:
        line, starts = self.curves.sets.line, self._is_start.nonzero()[0]
        runs = Runs(np.searchsorted(starts, line.runs.bounds))
        return Stretches(
            np.maximum(line.time[starts], 0), self.model.cumulative_hazard[starts], runs
        )

    def survival(self, at: Floats, since: Floats | None = None) -> Floats:
        """Given survival to `since`, if any. Past the follow-up it is 0 if the Kaplan-Meier curve
        has reached 0, and otherwise NaN."""
        reading = self.curves.read_at(at, self.strata)
        hazard = reading.level(self.model.cumulative_hazard)
        if since is not None:
            hazard -= self.curves.read_at(since, self.strata).level(self.model.cumulative_hazard)
        ended = at > self.strata.expand(self.curves.follow_up)
        if reading.place is not None:
            ended &= reading.place == AFTER_STEP
        return np.exp(-hazard * self._risk) * ~ended

    def is_known(self, until: Floats | float) -> Bools:
        return until * (1 - TOLERANCE) <= self.strata.expand(self.curves.known_until)

    def area(self, until: Floats, since: Floats | None = None, decay: float = 0) -> Floats:
        """Under `survival`, from time 0 or `since`, where time u later counts exp(-decay * u)."""
        strata, stretch = self.strata, self._stretch_of_step
        rows = (self.is_known(until) & ~np.isnan(self._risk)).nonzero()[0]
        last = stretch[self.curves.read_at(until, strata).step[rows]]
        if since is None:
            start, first = np.zeros(rows.size), self._stretches.runs.first[strata.codes[rows]]
        else:
            start, first = since[rows], stretch[self.curves.read_at(since, strata).step[rows]]
        stop = np.minimum(until[rows], self.curves.follow_up[strata.codes[rows]])
        result = np.full(until.size, np.nan)
        result[rows] = areas(self._stretches, self._risk[rows], (start, first), (stop, last), decay)
        return result

    def quantile(self, share: float, z: float = 0) -> Floats:
        """When `share` of such subjects have had the event. With a critical value `z`, its lower
        limit if that is negative, or its upper: when that limit of the curve first gets there."""
        stretches, needed = self._stretches, -np.log1p(-share) / self._risk
        result, rows = np.full(needed.size, np.nan), self._by_risk
        if z:
            rows = rows[self.model.has_errors[self.z.groups.codes[rows]]]
        for some in slices(rows.size, SUBJECTS_AT_A_TIME):
            own = rows[some]
            stratum = self.strata.codes[own]
            before, last = stretches.runs.first[stratum], stretches.runs.last[stratum]
            estimate = partial(self._excess, needed[own], None, 0)
            limit = (
                partial(self._excess, needed[own], self._errors.of(self.z, own), z)
                if z
                else estimate
            )
            reached = _bisect(limit if z < 0 else estimate, before, last)
            if z > 0:
                reached = _scan(limit, reached - 1, last)
            time = stretches.time.take(reached, mode="clip")
            result[own] = np.where(reached <= last, time, np.nan)
        return result

    @cached_property
    def _by_risk(self) -> Ints:
        """The scored subjects, in an order in which neighbours read nearby stretches."""
        rows = (~np.isnan(self._risk)).nonzero()[0]
        if self._stretches.time.size <= SUBJECTS_AT_A_TIME:
            return rows
        return rows[sorted_by_group(self._risk[rows], self.strata.take(rows))[0]]

    def _excess(self, needed: Floats, se: AtStretch | None, z: float, stretch: Ints) -> Floats:
        """How far the hazard, or its limit, is past what a subject needs to reach the quantile."""
        excess = self._stretches.hazard.take(stretch) - needed
        return excess - z * se(stretch) if se else excess

    @cached_property
    def _errors(self) -> "HazardErrors":
        model, stretches = self.model, self._stretches
        likelihood, covariance = model.likelihood, model.with_errors.covariance
        nodes = Groups(self._stretch_of_step[model.node_steps.codes], stretches.time.size)

        def running(per_node: Floats) -> Floats:
            return stretches.runs.accumulate(np.add, nodes.sum(per_node / model.at_risk))

        weight = likelihood.changes.mass / likelihood.changes.subjects
        shared = running(likelihood.of_events(likelihood.observed * weight) / model.at_risk)
        q = np.empty((self.z.width, nodes.size))
        for term, mean in enumerate(model.means()):
            q[term] = running(likelihood.weight * mean)
        groups = self.z.groups.take(stretches.runs.expand(self.strata.first))
        for some, mapped in Matrix(q, groups).mapped(covariance):
            shared[some] += np.einsum("ps,ps->s", q[:, some], mapped)
            q[:, some] = mapped
        return HazardErrors(stretches.hazard, shared, q, self.z.quadratic(covariance))


class HazardErrors(NamedTuple):
    """The variance of a subject's cumulative hazard over its risk, as in R's survfit of a coxph.

    With H the hazard, V the covariance and q the hazard-weighted sum of the risk sets' means, it is
    that of H itself plus (Hz - q)'V(Hz - q), or `shared` - 2Hz'`pull` + HH`own`.
    """

    hazard: Floats
    shared: Floats
    pull: Floats
    own: Floats

    def of(self, z: Matrix, rows: Ints) -> AtStretch:
        """Reads the standard errors of some subjects."""
        z, own = z.take(rows), self.own[rows]

        def se(stretch: Ints) -> Floats:
            hazard, cross = self.hazard.take(stretch), np.zeros(rows.size)
            for position, values in zip(z.positions, z.dense, strict=True):
                cross += values * self.pull[position].take(stretch)
            for column, value in z.sparse:
                cross += value * self.pull[column, stretch]
            variance = self.shared.take(stretch) + hazard * (hazard * own - 2 * cross)
            return np.sqrt(np.maximum(variance, 0))

        return se


def _bisect(excess: AtStretch, before: Ints, last: Ints) -> Ints:
    """The first stretch after `before` where a rising `excess` is not negative, or `last` + 1."""
    for power in reversed(range(int((last - before).max()).bit_length())):
        trial = np.minimum(before + (1 << power), last)
        before = before + (trial - before) * (excess(trial) < 0)
    return before + 1


def _scan(excess: AtStretch, before: Ints, last: Ints) -> Ints:
    """As `_bisect`, for an upper limit. Its `excess` can fall again once few are left at risk, so
    this walks forward, in strides that shorten toward the end."""
    while True:
        trial = np.minimum(before + 1 + (last - before) // STRIDE, last)
        going = (excess(trial) < 0) & (before < last)
        if not going.any():
            return _bisect(excess, before, trial)
        before = np.where(going, trial, before)

"""Kaplan-Meier curves and their summaries, for all groups at once. Matches R's survfit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.estimates import WaldEstimate
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.survival.risk_sets import RiskSets
from tabpy_visstat.stats.survival.timeline import TOLERANCE, Timeline


@dataclass(frozen=True)
class Curves:
    """Curves have a value for each step of the risk sets, and summaries one for each group."""

    sets: RiskSets

    def _running_sum(self, values: Floats) -> Floats:
        return self.sets.line.runs.accumulate(np.add, values)

    @cached_property
    def _at_risk(self) -> Floats:
        """1 where nobody is at risk, so that it can divide."""
        return np.maximum(self.sets.at_risk, 1)

    @cached_property
    def _events(self) -> Floats:
        """`WeightedCurves` has sums of weights in place of this and `_at_risk`."""
        return self.sets.events

    @cached_property
    def _survivors(self) -> Floats:
        return self._at_risk - self._events

    @cached_property
    def _per_survivor(self) -> Floats:
        return np.where(self._survivors > 0, 1 / self._survivors, 0)

    @cached_property
    def hazard(self) -> Floats:
        return self._events / self._at_risk

    @cached_property
    def survival(self) -> Floats:
        return self.sets.line.runs.accumulate(np.multiply, self._survivors / self._at_risk)

    @cached_property
    def independent(self) -> Floats:
        """The number of independent subjects in each group."""
        return self.sets.line.runs.sum(self.sets.exits)

    @cached_property
    def _log_variance(self) -> Floats:
        """Greenwood's variance of the log of the survival."""
        return self._running_sum(self.hazard * self._per_survivor)

    @cached_property
    def _hazard_variance(self) -> Floats:
        """Aalen's variance of the cumulative hazard."""
        return self._running_sum(self.hazard / self._at_risk)

    def _mean_variance(self, later_area: Floats) -> Floats:
        return self.sets.line.runs.sum(later_area**2 * self.hazard * self._per_survivor)

    def mean_covariance(self, horizon: float, baseline: int) -> Floats | float:
        """Of each group's restricted mean with that of one of them, through shared subjects."""
        return 0.0

    @cached_property
    def _log_se(self) -> Floats:
        return np.where(self.survival > 0, np.sqrt(self._log_variance), np.nan)

    @property
    def se(self) -> Floats:
        """The standard error of the survival. NaN where that is 0."""
        return self.survival * self._log_se

    def limit(self, z: float, interval: str) -> Floats:
        """The lower limit if `z` is negative, otherwise the upper."""
        return share_limit(self.survival, z * self._log_se, interval)

    @cached_property
    def cumulative_hazard(self) -> Floats:
        """The Nelson-Aalen estimate."""
        return self._running_sum(self.hazard)

    def cumulative_hazard_limit(self, z: float, interval: str) -> Floats:
        """On the log scale unless the interval is plain."""
        total, margin = self.cumulative_hazard, z * np.sqrt(self._hazard_variance)
        if interval == "plain":
            return np.maximum(total + margin, 0)
        return total * _exp_of_ratio(margin, total)

    @cached_property
    def follow_up(self) -> Floats:
        """Each group's last time, or NaN if it has no subjects."""
        last = self.sets.line.time[self.sets.line.runs.last]
        return np.where(last > -np.inf, last, np.nan)

    @cached_property
    def known_until(self) -> Floats:
        """The last time at which each curve is known: for ever once it has reached 0."""
        return np.where(self.survival[self.sets.line.runs.last] == 0, np.inf, self.follow_up)

    def restricted_mean(self, horizon: float) -> WaldEstimate:
        """The area under each curve from 0 to `horizon`. NaN if the curve is not known that far."""
        later_area = self._later_area(horizon)
        known = np.where(horizon * (1 - TOLERANCE) <= self.known_until, 1, np.nan)
        se = np.where(self.independent > 1, np.sqrt(self._mean_variance(later_area)), np.nan)
        return WaldEstimate(later_area[self.sets.line.runs.first] * known, se * known)

    def _later_area(self, horizon: float) -> Floats:
        """The area under the curve from each step to `horizon`."""
        line = self.sets.line
        return line.runs.sum_from_each(step_areas(line, self.survival, horizon))

    def area_from(self, at: Floats, place: "Reading", rate: float) -> Floats:
        """The area under exp(-rate u) S(at + u), up to the end of the follow-up."""
        runs = self.sets.line.runs
        start = np.maximum(self.sets.line.time, 0)
        stop = np.roll(start, -1)
        stop[runs.last] = start[runs.last]
        pieces = self.survival * discounted(stop - start, rate)
        if rate:
            # In logs, as the discount over a long follow-up can be too small for a float.
            logs = runs.reversed.accumulate(np.logaddexp, (np.log(pieces) - rate * start)[::-1])
            from_start = np.exp(logs[::-1] + rate * start)
        else:
            from_start = runs.sum_from_each(pieces)
        from_stop = np.roll(from_start, -1)
        from_stop[runs.last] = 0
        wait = np.maximum(stop.take(place.step) - at, 0)
        later = np.exp(-rate * wait) * from_stop.take(place.step)
        return place.level(self.survival) * discounted(wait, rate) + later

    @property
    def emptied_early(self) -> Bools:
        """Whether late entry leaves a group with nobody at risk between two of its subjects."""
        runs = self.sets.line.runs
        gap = (self.sets.at_risk == 0) & (self._running_sum(self.sets.exits) > 0)
        ends_too_soon = (self.survival == 0) & (self.sets.at_risk > self.sets.events)
        return np.logical_or.reduceat(gap | ends_too_soon, runs.first)

    @property
    def drawn_steps(self) -> Bools | slice:
        """The steps at which subjects leave, and each origin that is needed to start at time 0."""
        line, drawn = self.sets.line, self.sets.exits > 0
        at_zero = np.logical_or.reduceat(drawn & (line.time <= 0), line.runs.first)
        drawn[line.runs.first] = ~at_zero & (line.runs.lengths > 1)
        return selection(drawn)

    def read_at(self, at: Floats, groups: Groups) -> "Reading":
        """Each row's place on the curve of its group. `at` may be NaN."""
        if at.size > groups.size and (at == at[0]).all():
            return self.read_at(at[: groups.size], Groups.each(groups.size)).take(groups.codes)
        line = self.sets.line
        step, on_step = line.locate(np.nan_to_num(at), groups)
        known = (on_step & ~np.isnan(at)) | (at <= groups.expand(self.known_until))
        asked = ~np.isnan(at + groups.expand(self.follow_up))
        place = np.select([~asked, on_step, known], [NOWHERE, ON_STEP, AFTER_STEP], PAST_THE_END)
        return Reading(self, step, place)


ON_STEP, AFTER_STEP, PAST_THE_END, NOWHERE = range(4)


@dataclass(frozen=True)
class Reading:
    """Places on curves: a step each, and how the time lies to it (None if all are on theirs)."""

    curves: Curves
    step: Ints
    place: Ints | None = None

    def take(self, rows: Ints) -> "Reading":
        place = None if self.place is None else self.place[rows]
        return Reading(self.curves, self.step[rows], place)

    def interleaved(self, others: "Reading", own: Bools) -> "Reading":
        """These readings, which are on their steps, where `own` holds, and the others between."""
        step, place = np.empty(own.size, np.intp), np.full(own.size, ON_STEP)
        step[own], step[~own], place[~own] = self.step, others.step, others.place
        return Reading(self.curves, step, place)

    def level(self, curve: Floats) -> Floats:
        """A value that holds until the next step."""
        values = curve.take(self.step)
        if self.place is not None:
            values[self.place >= PAST_THE_END] = np.nan
        return values

    def jump(self, counts: Floats) -> Floats:
        """A count that belongs to the very time of a step."""
        return self._by_place(counts.take(self.step), 0.0)

    @cached_property
    def at_risk(self) -> Floats:
        sets = self.curves.sets
        following = np.roll(sets.at_risk, -1)
        following[sets.line.runs.last] = 0
        return self._by_place(sets.at_risk.take(self.step), following.take(self.step))

    def _by_place(self, on_step: Floats, between: Floats | float) -> Floats:
        if self.place is None:
            return on_step
        off_step = np.where(self.place == NOWHERE, np.nan, between)
        return np.where(self.place == ON_STEP, on_step, off_step)


class EveryStep(NamedTuple):
    """Reads like a `Reading` of all the steps in order, and copies nothing."""

    at_risk: Floats

    def level(self, curve: Floats) -> Floats:
        return curve

    def jump(self, counts: Floats) -> Floats:
        return counts


def share_limit(share: Floats, margin: Floats, interval: str) -> Floats:
    """`margin` is z times the standard error of the share's log. It is overwritten."""
    if interval == "plain":
        return np.clip(share * (1 + margin), 0, 1)
    if interval == "log":
        return np.minimum(share * np.exp(margin), 1)
    log = np.log(share)
    return np.exp(log * _exp_of_ratio(margin, log))


def discounted(length: Floats, rate: float) -> Floats:
    """The area under exp(-rate u) from 0 to `length`."""
    return -np.expm1(-rate * length) / rate if rate else length


def _exp_of_ratio(margin: Floats, estimate: Floats) -> Floats:
    """Works in place in `margin`, which is 0 where the estimate is."""
    np.divide(margin, estimate, out=margin, where=estimate != 0)
    return np.exp(margin, out=margin)


def step_areas(line: Timeline, curve: Floats, horizon: float) -> Floats:
    """The area under each step of a curve, between 0 and `horizon`."""
    start = np.clip(line.time, 0, horizon)
    stop = np.roll(start, -1)
    stop[line.runs.last] = horizon
    return curve * (stop - start)


def median_time(line: Timeline, curve: Floats) -> Floats:
    """When each curve first reaches one half; if it rests there, the middle of that stretch."""
    reaches, passes = _crossing(line, curve, 0.5)
    return np.where(np.isnan(passes), reaches, (reaches + passes) / 2)


def quantile_time(line: Timeline, curve: Floats, share: float) -> Floats:
    """As R's quantile, for which the end of the follow-up also ends a stretch at 1 - `share`."""
    reaches, passes = _crossing(line, curve, 1 - share)
    rests = np.abs(curve[line.runs.last] - (1 - share)) < TOLERANCE
    end = np.where(rests, line.time[line.runs.last], reaches)
    return (reaches + np.where(np.isnan(passes), end, passes)) / 2


def _crossing(line: Timeline, curve: Floats, level: float) -> tuple[Floats, Floats]:
    """When each curve is first at or below a level, and when first below it."""
    reaches = line.runs.first_value(line.time, (curve < level + TOLERANCE) & (curve < 1))
    return reaches, line.runs.first_value(line.time, curve < level - TOLERANCE)


def difference_from(means: WaldEstimate, baseline: int, covariance: Floats | float) -> WaldEstimate:
    """Each of several estimates minus one of them, which gets 0 and no error."""
    se = np.sqrt(np.maximum(means.se**2 + means.se[baseline] ** 2 - 2 * covariance, 0))
    se[baseline] = np.nan
    return WaldEstimate(means.value - means.value[baseline], se)

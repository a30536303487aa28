"""Signs that a fitted curve should not be trusted: within the follow-up, and past it."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.regression.collinearity import apply, independent_columns, inverse
from tabpy_visstat.stats.regression.standardiser import TINY
from tabpy_visstat.stats.regression.wald import Coefficients
from tabpy_visstat.stats.survival.parametric.curves import Curves
from tabpy_visstat.stats.survival.parametric.models import Forecast, Sample
from tabpy_visstat.stats.survival.risk_sets import FollowUp, risk_sets

# In standard errors: Nair's 95% band for a whole curve, which holds away from its thin ends.
BAND = 3.2
FEWEST_IN_BAND = 5
# With very many subjects, even the rounding of times leaves the band. A gap of less than this
# share of the curve's whole fall is let pass.
SMALLEST_GAP = 0.01
Z_DIGITS = 10
FEWEST_EVENTS_FOR_SHAPES = 30


class Gap(NamedTuple):
    largest: Floats
    leaves_band: Bools


def gap_from_kaplan_meier(curves: Curves, sample: Sample) -> Gap:
    """For each group, at its subjects' own times. NaN if an event is known only by its bounds.

    Each time is replaced by its z (a Cox-Snell residual), which puts subjects with different
    predictors on one curve. Without predictors that changes nothing.
    """
    bounds, groups, count = sample.bounds, curves.groups, _effective_count(sample)
    # Subjects who are fitted exactly share a z of 0, up to rounding.
    z, ended = curves.z(bounds.low).round(Z_DIGITS), bounds.exact
    used = selection(np.isfinite(z) & _has_exact_times(sample))
    rows, groups = FollowUp(z, ended * count, count).take(used), groups.take(used)
    unseen = np.zeros(groups.size)
    if bounds.entry.any():
        entry = curves.z(bounds.entry).round(Z_DIGITS)[used]
        unseen = curves.family.cumulative_hazard(groups.min(entry))
        entry = np.where(entry > -np.inf, entry, rows.time.min(initial=0) - 1)
        rows = FollowUp(rows.time, rows.events, rows.count, entry)
    # Not kaplan_meier.Curves, which takes whole subjects: weights can leave under one at risk.
    sets = risk_sets(rows, groups)
    runs, events, at_risk = sets.line.runs, sets.events, sets.at_risk
    hazard = np.where(events > 0, np.minimum(events / at_risk, 1), 0)
    observed = runs.accumulate(np.multiply, 1 - hazard)
    spent = curves.family.cumulative_hazard(sets.line.time) - runs.expand(unseen)
    gap = np.where(sets.exits > 0, np.abs(observed - np.exp(-spent)), np.nan)
    outside = gap > SMALLEST_GAP * runs.expand(1 - observed[runs.last])
    if outside.any():
        variance = runs.accumulate(np.add, np.where(events > 0, hazard / (at_risk - events), 0))
        log = np.log(observed)
        outside &= (log * np.log(-log / spent)) ** 2 > BAND**2 * variance
        outside &= np.minimum(runs.accumulate(np.add, events), at_risk - events) >= FEWEST_IN_BAND
    return Gap(np.fmax.reduceat(gap, runs.first), np.logical_or.reduceat(outside, runs.first))


def shape_changes(curves: Curves, sample: Sample) -> Coefficients:
    """For each column, the share by which one unit of it would change a Weibull curve's shape.

    With time measured as each subject's cumulative hazard h, a sound model has a hazard of 1. This
    is one Newton step toward a hazard of exp(x @ a + log(h) * x @ b), and so a score test of b.
    """
    x, bounds = sample.x, sample.bounds
    until, since = (curves.cumulative_hazard(time) for time in (bounds.low, bounds.entry))
    count = np.where(np.isfinite(until) & _has_exact_times(sample), _effective_count(sample), 0)
    ended, log = count * bounds.exact, np.log(until.clip(TINY))
    plain, once, twice = np.nan_to_num(count * (_log_moments(until) - _log_moments(since)))
    of_level, between = x.gram(plain), x.gram(once)
    share = between @ inverse(of_level, independent_columns(of_level))
    information = x.gram(twice) - share @ between
    score = x.sums(np.nan_to_num(ended * log) - once) - apply(share, x.sums(ended - plain))
    kept = independent_columns(information, x.groups.sum(twice))
    kept &= (x.groups.sum(ended) >= FEWEST_EVENTS_FOR_SHAPES)[:, np.newaxis]
    covariance = inverse(information, kept)
    return Coefficients(apply(covariance, score), covariance, kept, kept)


def _log_moments(spent: Floats) -> Floats:
    """The integrals of 1, log(h) and log(h)^2, from 0 to `spent`."""
    less = np.log(spent.clip(TINY)) - 1
    return np.array([spent, spent * less, spent * (less * less + 1)])


def _effective_count(sample: Sample) -> Floats:
    """With weights, it adds up to the number of unweighted subjects that would be as precise."""
    groups, count = sample.x.groups, sample.total
    if sample.weight is None:
        return count
    return count * groups.broadcast(groups.sum(count) / groups.dot(count, sample.weight))


def _has_exact_times(sample: Sample) -> Bools:
    """False for the rows of a group in which an event is known only by its bounds."""
    groups, bounds = sample.x.groups, sample.bounds
    return groups.broadcast(groups.sum(bounds.ended & ~bounds.exact) == 0)


def overtaken(typical: Forecast, seen: Floats, far: Floats, critical: float) -> Bools:
    """The groups that clearly outlast another at time `seen`, but at their own `far` time have a
    higher hazard than it. `typical` has a curve for each group; NaN in `seen` leaves one out."""
    lower, upper = (typical.survival(seen, side * critical) for side in (-1, 1))
    hazard = typical.hazard(np.tile(far[:, np.newaxis], far.size))
    behind = upper < lower[:, np.newaxis]
    return np.logical_or.reduce(behind & (hazard < hazard.diagonal()[:, np.newaxis]), axis=1)

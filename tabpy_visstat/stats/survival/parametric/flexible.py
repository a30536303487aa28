"""The spline, piecewise and generalized gamma models.

lifelines searches for the maximum. It can report success far from one, and clips small chances, so
the regression engine confirms or finishes the search on the exact likelihood, and gives the errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.regression.fit import Derivatives
from tabpy_visstat.stats.regression.newton import MOST_EVALUATIONS, maximise
from tabpy_visstat.stats.survival.event_bounds import Bounds
from tabpy_visstat.stats.survival.parametric.classic import fit_classic
from tabpy_visstat.stats.survival.parametric.curves import Curves
from tabpy_visstat.stats.survival.parametric.families import EXTREME_VALUE
from tabpy_visstat.stats.survival.parametric.flexible_curves import (
    GeneralizedGamma,
    Piecewise,
    Spline,
)
from tabpy_visstat.stats.survival.parametric.models import Models, Sample, Verdict, reparameterised
from tabpy_visstat.stats.survival.timeline import TOLERANCE

# The most rows times evaluations of the likelihood, which bounds the time of a search that fails.
MOST_WORK = {"spline": 1_500_000, "piecewise": 1_500_000, "generalized-gamma": 600_000}
FLEXIBLE = tuple(MOST_WORK)
QUARTILES = np.linspace(0, 1, 5)
NUDGE = 1e-4
# lifelines is slow, so past either size it searches on an even sample of the rows.
MOST_ROWS_FOR_LIFELINES = 1000
MOST_VALUES_FOR_LIFELINES = 20_000


def fit_flexible(model: str, sample: Sample, knots: Sequence[float] | None = None) -> Models:
    """The search starts from the classic model that is a special case of this one."""
    x, groups = sample.x, sample.x.groups
    simple = fit_classic("exponential" if model == "piecewise" else "weibull", sample)
    verdict, location = simple.verdict.copy(), simple.fit.parameters[:, : x.width].copy()
    log_scale = simple.curves.form.sum(axis=1, keepdims=True)
    unit = np.ones(groups.size)
    curves: Curves
    if model == "generalized-gamma":
        unit, form = np.exp(log_scale[:, 0]), np.column_stack([log_scale, unit])
        curves = GeneralizedGamma(EXTREME_VALUE, groups, simple.curves.location, form)
    else:
        times = np.array(
            [_knots(sample.bounds.take(own), knots, model) for own in groups.members()]
        )
        verdict[np.isnan(times[:, 0]) & (verdict == Verdict.FITTED)] = Verdict.EMPTY_PIECE
        location[:, 0] -= np.log(times[:, 0])
        if model == "spline":
            form = np.log(times[:, 1:] / times[:, :1]) / np.exp(log_scale)
            curves = Spline(EXTREME_VALUE, groups, simple.curves.location, form, times)
        else:
            curves = Piecewise(EXTREME_VALUE, groups, simple.curves.location, 0 * times, times)
    start = np.column_stack([location / np.exp(log_scale), curves.form])
    start[verdict != Verdict.FITTED] = np.nan
    likelihood = _Likelihood(sample, curves, unit)
    start = _searched(likelihood, start, simple.fit.kept[:, : x.width])

    reference = sample.rough_information(sample.events, start.shape[1])
    evaluations = min(MOST_WORK[model] // max(groups.codes.size, 1), MOST_EVALUATIONS)
    fit = maximise(likelihood, x, start, reference, evaluations=evaluations)
    if sample.needs_robust_errors:
        fit = sample.robust(fit, likelihood.scores(fit.parameters))
    curves = likelihood.curves_at(fit.parameters)
    lost = ~fit.converged | fit.infinite[:, x.width :].any(axis=1)
    verdict[lost & (verdict == Verdict.FITTED)] = Verdict.NO_MAXIMUM
    if isinstance(curves, Spline):
        verdict[~curves.falls_throughout & (verdict == Verdict.FITTED)] = Verdict.NOT_FALLING
    units = np.where(np.arange(start.shape[1]) < x.width, unit[:, np.newaxis], 1)
    fit = reparameterised(
        fit, fit.parameters * units, np.eye(start.shape[1]) * units[:, np.newaxis]
    )
    return Models.judged(fit, curves, verdict)


def _knots(bounds: Bounds, inner: Sequence[float] | None, model: str) -> Floats:
    """NaN if a piece would have no event. A spline also has knots at the first and last event."""
    ended = bounds.take(bounds.ended)
    ends = slice(None) if model == "spline" else slice(1, -1)
    if not ended.high.size:
        return np.full(QUARTILES.size if inner is None else len(inner) + 2, np.nan)[ends]
    if inner is not None:
        knots = np.array([ended.high.min(), *inner, ended.high.max()])
    else:
        knots = np.quantile(ended.high, QUARTILES, method="inverted_cdf", weights=ended.count)
        if np.unique(knots).size < knots.size:
            knots = np.quantile(np.unique(ended.high), QUARTILES, method="inverted_cdf")
    if model == "spline":
        return knots if (np.diff(np.log(knots)) > TOLERANCE).all() else knots * np.nan
    # An event at a knot belongs to the piece before it, whatever the rounding.
    knots = knots[ends] * (1 + TOLERANCE)
    first, last = np.searchsorted(knots, [ended.low, ended.high])
    filled = all(((first <= piece) & (piece <= last)).any() for piece in range(knots.size + 1))
    return knots if filled else knots * np.nan


@dataclass(frozen=True)
class _Likelihood:
    """The likelihood of any kind of curves, with derivatives by central differences.

    The coefficients are in each group's `unit` of location, so that one nudge suits them all.
    """

    sample: Sample
    curves: Curves
    unit: Floats

    def curves_at(self, parameters: Floats) -> Curves:
        x = self.sample.x
        location = x.times(parameters) * x.groups.expand(self.unit)
        return replace(self.curves, location=location, form=parameters[:, x.width :])

    def of_rows(self, parameters: Floats, nudge: Floats | None = None) -> Floats:
        if nudge is not None:
            parameters = parameters.copy()
            parameters[:, [0, *range(self.sample.x.width, parameters.shape[1])]] += nudge
        return self.curves_at(parameters).log_chance(self.sample.bounds)

    def _nudges(self) -> Floats:
        return NUDGE * np.eye(1 + self.curves.form.shape[1])

    def scores(self, parameters: Floats) -> Floats:
        rises = [
            self.of_rows(parameters, by) - self.of_rows(parameters, -by) for by in self._nudges()
        ]
        return np.array(rises) / (2 * NUDGE)

    def __call__(self, parameters: Floats) -> Derivatives:
        x, total, nudges = self.sample.x, self.sample.total, self._nudges()
        here = self.of_rows(parameters)

        def slope_and_bend(by: Floats) -> tuple[Floats, Floats]:
            up, down = self.of_rows(parameters, by) - here, self.of_rows(parameters, -by) - here
            return total * (up - down) / (2 * NUDGE), -total * (up + down) / NUDGE**2

        slopes, bends = zip(*map(slope_and_bend, nudges), strict=True)
        score = np.column_stack([x.sums(slopes[0]), *map(x.groups.sum, slopes[1:])])
        information = np.zeros((*score.shape, score.shape[1]))
        information[:, : x.width, : x.width] = x.gram(bends[0])
        for i, j in combinations(range(len(nudges)), 2):
            mixed = (slope_and_bend(nudges[i] + nudges[j])[1] - bends[i] - bends[j]) / 2
            own, other = x.width - 1 + i if i else slice(x.width), x.width - 1 + j
            both = x.groups.sum(mixed) if i else x.sums(mixed)
            information[:, own, other] = information[:, other, own] = both
        for at, bend in enumerate(bends[1:], x.width):
            information[:, at, at] = x.groups.sum(bend)
        return Derivatives(x.groups.sum(total * here), score, information)


def _searched(likelihood: _Likelihood, start: Floats, kept: Bools) -> Floats:
    """For each group, what lifelines finds, if that is more likely than `start`."""
    from tabpy_visstat.stats.survival.parametric.with_lifelines import search

    sample, groups = likelihood.sample, likelihood.sample.x.groups
    most = min(MOST_ROWS_FOR_LIFELINES, MOST_VALUES_FOR_LIFELINES // sample.x.width)
    every = -(-groups.codes.size // most)
    weighted, found = replace(sample.bounds, count=sample.total), start.copy()
    for group, own in enumerate(groups.members()):
        if not np.isnan(start[group]).any():
            rows = own[::every]
            used = np.append(kept[group], np.ones(likelihood.curves.form.shape[1], bool))
            terms = sample.x.block(rows)[kept[group]][1:]
            found[group, used] = search(
                likelihood.curves, group, terms, weighted.take(rows), start[group, used]
            )
    before, after = (groups.sum(sample.total * likelihood.of_rows(at)) for at in (start, found))
    return np.where((after > before)[:, np.newaxis], found, start)

"""Fitted models, one for each group, and their forecasts with limits."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.estimates import WaldEstimate
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import positive
from tabpy_visstat.stats.regression.collinearity import identity
from tabpy_visstat.stats.regression.fit import Fit
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.robust import cluster_counts, score_products
from tabpy_visstat.stats.regression.wald import Coefficients
from tabpy_visstat.stats.survival.event_bounds import Bounds
from tabpy_visstat.stats.survival.parametric.curves import Curves, LogLinear


class Verdict(IntEnum):
    FITTED = 0
    NO_EVENTS = 1
    NO_SPREAD = 2
    NO_MAXIMUM = 3
    EMPTY_PIECE = 4
    NOT_FALLING = 5


class Sample(NamedTuple):
    """The rows to fit. `x` is standardised, and begins with the intercept."""

    x: Matrix
    bounds: Bounds
    weight: Floats | None = None
    """A sampling weight. Its mean should be near 1."""
    clusters: Groups | None = None

    @property
    def total(self) -> Floats:
        return self.bounds.count if self.weight is None else self.bounds.count * self.weight

    @property
    def needs_robust_errors(self) -> bool:
        return self.weight is not None or self.clusters is not None

    @property
    def subjects(self) -> Floats:
        """The number of independent ones in each group."""
        if self.clusters:
            return cluster_counts(self.x.groups, self.clusters)
        return self.x.groups.sum(self.bounds.count)

    @property
    def events(self) -> Floats:
        return self.x.groups.sum(self.total * self.bounds.ended)

    def rough_information(self, events: Floats, parameters: int) -> Floats:
        """What the solver judges collinearity and separation against, as with late entry the
        likelihood is not concave: each group's `events`, spread evenly over its rows."""
        x, total = self.x, self.total
        information = identity(parameters) * events[:, np.newaxis, np.newaxis]
        information[:, : x.width, : x.width] = x.gram(
            total * x.groups.broadcast(events / x.groups.sum(total))
        )
        return information

    def robust(self, fit: Fit, scores: Floats) -> Fit:
        """`scores` are one subject's in each row, for the linear predictor and then the form.

        The covariance is NaN unless there are more subjects than parameters.
        """
        scores = scores * self.total
        if not self.clusters:
            scores /= np.sqrt(self.bounds.count)
        meat = score_products(self.x, scores[0], self.clusters, scores[1:])
        meat[self.subjects <= fit.kept.sum(axis=1)] = np.nan
        return fit.robust(meat)


@dataclass(frozen=True)
class Models:
    """The parameters are the coefficients of the standardised columns, and then the curves' form.

    `curves` are those of the rows that were fitted.
    """

    fit: Fit
    curves: Curves
    verdict: Ints

    @classmethod
    def judged(cls, fit: Fit, curves: Curves, verdict: Ints) -> "Models":
        """With nothing but NaN in the groups that have no fit."""
        if any_of(verdict):
            fitted = verdict == Verdict.FITTED
            fit = fit.only(fitted)._replace(
                log_likelihood=np.where(fitted, fit.log_likelihood, np.nan)
            )
            location = np.where(curves.groups.expand(fitted), curves.location, np.nan)
            form = np.where(fitted[:, np.newaxis], curves.form, np.nan)
            curves = replace(curves, location=location, form=form)
        return cls(fit, curves, verdict)

    @property
    def fitted(self) -> Bools:
        return self.fit.converged

    @property
    def log_scale(self) -> WaldEstimate:
        """Only for models with a scale: their form begins with its log, or is empty if it is 1."""
        if not (size := self.curves.form.shape[1]):
            return WaldEstimate(np.where(self.fitted, 0, np.nan), np.zeros(self.fitted.size))
        return WaldEstimate(self.curves.form[:, 0], np.sqrt(self.fit.covariance[:, -size, -size]))

    def log_hazard_ratios(self, coefficients: Coefficients, spread: Floats) -> WaldEstimate:
        """Only for models with proportional hazards. `spread` is the standardiser's."""
        value, se = -coefficients.value, coefficients.se
        value[:, 0] = np.nan
        if not (isinstance(self.curves, LogLinear) and self.curves.form.size):
            return WaldEstimate(value, se)
        with_scale, own = self.fit.covariance[:, -1, :-1], self.fit.covariance[:, -1, -1:]
        variance = se * se + value * (2 * with_scale / spread + value * own)
        scale = np.exp(self.curves.form)
        return WaldEstimate(value / scale, np.sqrt(variance) / scale)

    def forecast(self, x: Matrix, known: Bools | bool = True) -> "Forecast":
        scored = known & x.groups.expand(self.fit.converged) & ~self.fit.undetermined(x)
        location = np.where(scored, x.times(self.fit.parameters), np.nan)
        return Forecast(replace(self.curves, groups=x.groups, location=location), self.fit, x)


@dataclass(frozen=True)
class Forecast:
    """A negative `critical` gives a lower limit, and a positive one an upper limit.

    They are by the delta method on z.
    """

    curves: Curves
    fit: Fit
    x: Matrix
    rows: Ints | None = None
    """The row of `x` for each curve, if not its own."""

    def repeated(self, rows: Ints) -> "Forecast":
        return replace(self, curves=self.curves.take(rows), rows=rows)

    @cached_property
    def _covariances(self) -> list[Floats]:
        """Of each location: with itself, and then with each parameter of the form."""
        x, covariance = self.x, self.fit.covariance
        with_form = (x.times(covariance[:, at]) for at in range(x.width, covariance.shape[1]))
        parts = [x.quadratic(covariance), *with_form]
        return parts if self.rows is None else [part[self.rows] for part in parts]

    def _z_error(self, time: Floats) -> Floats:
        of_location, *of_form = self.curves.z_gradient(time)
        own, *with_form = self._covariances
        among_form = self.fit.covariance[:, self.x.width :, self.x.width :]
        variance = of_location**2 * own
        for i, slope in enumerate(of_form):
            variance += 2 * of_location * slope * with_form[i]
            for j, other in enumerate(of_form):
                variance += slope * other * self.curves.groups.expand(among_form[:, i, j])
        return np.sqrt(positive(variance))

    def survival(self, time: Floats, critical: float = 0) -> Floats:
        if not critical:
            return self.curves.survival(time)
        z = self.curves.z(time)
        moved = np.where(np.isinf(z), z, z - critical * self._z_error(time))
        return np.exp(-self.curves.family.cumulative_hazard(moved))

    def quantile(self, share: float, critical: float = 0) -> Floats:
        time = self.curves.quantile(share)
        if not critical:
            return time
        return time * np.exp(critical * self._z_error(time) / np.exp(self.curves.log_slope(time)))

    def hazard(self, time: Floats) -> Floats:
        return self.curves.hazard(time)

    def restricted_mean(self, horizon: float) -> Floats:
        return self.curves.restricted_mean(horizon)


def reparameterised(fit: Fit, parameters: Floats, jacobian: Floats) -> Fit:
    """The covariance follows by the delta method."""
    covariance = jacobian @ fit.covariance @ jacobian.mT
    return fit._replace(parameters=parameters, covariance=covariance)

"""Linear, logistic and Poisson models for every group. They match R's lm, glm and vcovCL."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, all_of, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import ROUNDING_NOISE, means, positive, without_noise
from tabpy_visstat.stats.regression.families import POISSON, Family, fit_family
from tabpy_visstat.stats.regression.fit import Fit
from tabpy_visstat.stats.regression.least_squares import least_squares
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.robust import cluster_counts, score_products
from tabpy_visstat.stats.regression.stacks import weighted
from tabpy_visstat.stats.regression.standardiser import standardised
from tabpy_visstat.stats.regression.wald import Coefficients

# Residuals with less than this share of the outcome's variance are rounding error.
EXACT_FIT = 1e-24


@dataclass(frozen=True)
class Sample:
    """Each entry stands for `count` rows, or for one. Their outcomes have this `mean`, and
    `squares` is the sum of their squared distances from it. The rest are those of each row."""

    mean: Floats
    count: Floats | None = None
    squares: Floats | None = None
    exposure: Floats | None = None
    weight: Floats | None = None

    def take(self, rows: Bools | Ints | slice) -> "Sample":
        optional = self.count, self.squares, self.exposure, self.weight
        return Sample(self.mean[rows], *[part if part is None else part[rows] for part in optional])

    @property
    def mass(self) -> Floats | None:
        return self.count if self.weight is None else weighted(self.weight, self.count)

    def squared(self, residual: Floats) -> Floats:
        """For each entry, the sum of its rows' squared residuals, from their mean `residual`."""
        squares = weighted(residual * residual, self.count)
        return squares if self.squares is None else squares + self.squares


class Glm:
    """`x` starts with the intercept, and is overwritten. `clusters` make the errors robust.
    Without a `family`, the model is linear."""

    def __init__(
        self, family: Family | None, x: Matrix, sample: Sample, clusters: Groups | None
    ) -> None:
        if sample.weight is not None:
            usual = means(sample.weight, x.groups, sample.count)
            sample = replace(sample, weight=sample.weight / x.groups.broadcast(usual))
        self._family, self._sample, self._clusters = family, sample, clusters
        self._groups, self.is_linear = x.groups, family is None
        self.is_robust = clusters is not None or sample.weight is not None
        self.n = x.groups.counted(sample.count)
        self._size, self._rate = sample.mass, sample.mean
        self.scale, self.z = standardised(x, self._size)
        if (exposure := sample.exposure) is not None:
            self._size, self._rate = weighted(exposure, self._size), sample.mean / exposure
        if family is None:
            self._plain = self._least_squares()
        else:
            self._plain = fit_family(family, self.z, self._rate, self._size)
        self.converged = self._plain.converged

    def _least_squares(self) -> Fit:
        """Centring keeps the digits of an outcome that is far from 0."""
        groups, size = self._groups, self._size
        mass, self._centre = groups.counted(size), means(self._rate, groups, size)
        centred = self._rate - groups.broadcast(self._centre)
        squares = groups.dot(centred, weighted(centred, size))
        fit = least_squares(self.z, centred, size, squares)
        # The intercept's score is what rounding left of the mean.
        shift = fit.at_start.score[:, 0] / mass
        variance = np.maximum(squares / mass - shift * shift, 0)
        varies = without_noise(np.sqrt(variance), self._centre) > 0
        self._between = variance * mass * varies
        self._centred, self._centred_parameters = centred, fit.parameters
        parameters = fit.parameters * varies[:, np.newaxis]
        parameters[:, 0] += self._centre + shift * ~varies
        return fit._replace(parameters=parameters)

    @cached_property
    def terms(self) -> Floats:
        return np.add.reduce(self._plain.kept, axis=1, dtype=float)

    @cached_property
    def residual_df(self) -> Floats:
        return positive(self.n - self.terms)

    @property
    def is_uniform(self) -> Bools:
        """Whether every outcome is 0, or every one is true, so that the intercept is infinite."""
        return (self.n > 0) & ~np.isfinite(self._plain.at_start.log_likelihood)

    @cached_property
    def _fitted(self) -> Floats:
        return weighted(self.mean(self.z.times(self._plain.parameters)), self._sample.exposure)

    def mean(self, linear: Floats) -> Floats:
        return self._family.mean(linear) if self._family else linear

    @cached_property
    def _residual(self) -> Floats:
        if not self.is_linear:
            return self._sample.mean - self._fitted
        return self._centred - self.z.times(self._centred_parameters)

    @cached_property
    def _squares(self) -> Floats:
        return self._sample.squared(self._residual)

    @cached_property
    def _total_squares(self) -> Floats:
        sample, between = self._sample, self._between
        if sample.squares is None:
            return between
        return between + self._groups.dot(sample.squares, sample.weight)

    @cached_property
    def _unexplained(self) -> Floats:
        """A linear model's sum of squared residuals."""
        squares = self._groups.dot(self._squares, self._sample.weight)
        noise = EXACT_FIT * self._total_squares + self.n * (ROUNDING_NOISE * self._centre) ** 2
        squares *= (squares > noise) & (self._total_squares > 0)
        squares[~self.converged] = np.nan
        return squares

    @cached_property
    def subjects(self) -> Floats:
        """The number of independent units in each group."""
        return cluster_counts(self._groups, self._clusters) if self._clusters else self.n

    @cached_property
    def fit(self) -> Fit:
        fit, is_linear = self._plain, self.is_linear
        if not (is_linear or self.is_robust):
            return fit
        factor = np.ones(self.n.size)
        if is_linear:
            factor = positive(self._unexplained) / self.residual_df
        if self.is_robust:
            sample, clusters = self._sample, self._clusters
            residual = weighted(self._residual, sample.count) if clusters else self._squares**0.5
            meat = score_products(self.z, weighted(residual, sample.weight), clusters)
            fit = fit.robust(meat, dispersion=factor)
            spare = np.where(np.isnan(factor + self.residual_df), np.nan, self.subjects - 1)
            factor = self.subjects / positive(spare)
            factor *= (self.n - 1) / self.residual_df if is_linear else 1
        return fit._replace(covariance=fit.covariance * factor[:, np.newaxis, np.newaxis])

    @cached_property
    def coefficients(self) -> Coefficients:
        return self.scale.coefficients(self.fit, self.residual_df if self.is_linear else None)

    def linear_predictor(self, z: Matrix) -> Floats:
        """Of standardised rows; NaN where it is infinite, or the group has no fit."""
        linear = z.times(self._plain.parameters)
        if any_of(self._plain.separated) or not all_of(self.converged):
            linear[self._plain.undetermined(z) | ~z.groups.expand(self.converged)] = np.nan
        return linear

    @property
    def _gain(self) -> Floats:
        return np.maximum(self._plain.log_likelihood - self._plain.at_start.log_likelihood, 0)

    @cached_property
    def r_squared(self) -> Floats:
        """The share of the deviance that the predictors explain."""
        if self.is_linear:
            return np.maximum(1 - self._unexplained / positive(self._total_squares), 0)
        null = self._plain.at_start.log_likelihood
        best = np.zeros(self.n.size)
        if self._family is POISSON:
            rate = self._rate
            best = self._groups.dot(scipy.special.xlogy(rate, rate) - rate, self._size)
        room = np.where(best - null > 1e3 * ROUNDING_NOISE * np.abs(null), best - null, np.nan)
        return np.minimum(self._gain / room, 1)

    @cached_property
    def log_likelihood(self) -> Floats:
        """That of the rows. Sampling weights leave none."""
        sample, n = self._sample, self.n
        if sample.weight is not None:
            return np.full(n.size, np.nan)
        if self.is_linear:
            return -n / 2 * (np.log(2 * np.pi * positive(self._unexplained) / n) + 1)
        if self._family is not POISSON:
            return self._plain.log_likelihood
        constant = -scipy.special.gammaln(sample.mean + 1)
        if sample.exposure is not None:
            constant += sample.mean * np.log(sample.exposure)
        return self._plain.log_likelihood + self._groups.dot(constant, sample.count)

    @property
    def aic(self) -> Floats:
        return 2 * (self.terms + self.is_linear - self.log_likelihood)

    @cached_property
    def model_p(self) -> Floats:
        """Against the intercept alone: the F or likelihood-ratio test, or Wald's if robust."""
        if self.is_linear or self.is_robust:
            return self.coefficients.joint_p(np.arange(self.z.width) > 0)
        return scipy.special.chdtrc(positive(self.terms - 1), 2 * self._gain)

    @property
    def dispersion_p(self) -> tuple[Floats, Floats]:
        """For counts, Pearson's statistic over its degrees of freedom, and its p-value."""
        pearson = self._groups.sum(self._squares / np.maximum(self._fitted, ROUNDING_NOISE))
        return pearson / self.residual_df, scipy.special.chdtrc(self.residual_df, pearson)

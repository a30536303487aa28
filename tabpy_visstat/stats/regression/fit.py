"""A likelihood's maximum in every group, and what it determines where it lies at infinity."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, any_of, diagonals
from tabpy_visstat.stats.regression.collinearity import apply
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.wald import Coefficients

# A combination is finite if less than this share of its variance at the start was in directions
# that run to infinity.
UNDETERMINED_SHARE = 1e-9
# What rounding leaves of terms that should cancel.
CANCELLED_SHARE = 1e-13
# A robust variance below this share of the plain one is only rounding error, as for a term that
# rests on one subject.
VANISHED_SHARE = 1e-10


class Derivatives(NamedTuple):
    """One of each for every group. `information` is minus the matrix of second derivatives."""

    log_likelihood: Floats
    score: Floats
    information: Floats


class Fit(NamedTuple):
    """`parameters` are 0 if not `kept`, and merely large if infinite, so that the linear predictor
    has its limiting values, as in R. `covariance` is right for every finite combination.

    `escape` is 0 unless the group is `separated`. It then has a positive quadratic form for just
    those combinations of the parameters that are infinite.
    """

    parameters: Floats
    covariance: Floats
    kept: Bools
    converged: Bools
    separated: Bools
    escape: Floats
    log_likelihood: Floats
    at_start: Derivatives
    last_step: Floats
    """A tiny one, taken after the covariance was worked out."""

    @property
    def infinite(self) -> Bools:
        return diagonals(self.escape) > 0

    def undetermined(self, x: Matrix, origin: Floats | None = None) -> Bools:
        """The rows whose linear predictor is infinite, beside that of each group's `origin`."""
        if not any_of(self.separated):
            return np.zeros(x.groups.codes.size, bool)
        escape = self.escape[:, : x.width, : x.width]
        form = x.quadratic(escape)
        if origin is None:
            return form > 0
        pull = apply(escape, origin)
        form += x.groups.expand(np.vecdot(pull, origin)) - 2 * x.times(pull)
        # For a row at the origin, those three terms cancel, but only up to rounding.
        size = np.abs(origin) + 1
        return form > x.groups.expand(CANCELLED_SHARE * np.vecdot(apply(abs(escape), size), size))

    def combinations(self, forms: Floats, kept: Bools, df: Floats | None = None) -> Coefficients:
        """`forms` is groups by combinations by parameters."""
        finite = kept & self.converged[:, np.newaxis]
        if any_of(self.separated):
            finite &= ((forms @ self.escape) * forms).sum(axis=2) <= 0
        value = apply(forms, self.parameters)
        value[~finite] = np.nan
        return Coefficients(value, forms @ self.covariance @ forms.mT, kept, finite, df)

    def robust(self, meat: Floats, dispersion: Floats | float = 1.0) -> "Fit":
        """With the sandwich covariance, less a trace of the plain one. That leaves no positive
        variance to any combination whose own is only rounding error."""
        plain = self.covariance
        trace = VANISHED_SHARE * np.reshape(dispersion, (-1, 1, 1)) * plain
        return self._replace(covariance=plain @ meat @ plain - trace)

    def only(self, groups: Bools) -> "Fit":
        """With the other groups counted as not converged."""
        return self._replace(converged=self.converged & groups)

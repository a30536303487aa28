"""Coefficients with their covariance, and Wald's limits and tests, as groups by columns."""

from dataclasses import dataclass

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats, all_of, diagonals
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import normal_critical, t_critical, t_p_value
from tabpy_visstat.stats.core.groups import indices
from tabpy_visstat.stats.core.moments import positive
from tabpy_visstat.stats.regression.collinearity import apply, inverse, restricted, unexplained


@dataclass(frozen=True)
class Coefficients:
    """`kept` is false for a constant or collinear column. `finite` is also false where the
    likelihood has no maximum, or none was found, and `value` is then NaN.

    With `df`, one for each group, Student's t and F replace the normal and chi-squared.
    """

    value: Floats
    covariance: Floats
    kept: Bools
    finite: Bools
    df: Floats | None = None

    @classmethod
    def null(cls, groups: int, width: int) -> "Coefficients":
        none = np.zeros((groups, width), bool)
        return cls(np.full(none.shape, np.nan), np.zeros((groups, width, width)), none, none)

    @cached_property
    def se(self) -> Floats:
        se = np.sqrt(diagonals(self.covariance))
        se[~(self.finite & (se > 0))] = np.nan
        return se

    @cached_property
    def z(self) -> Floats:
        return self.value / self.se

    @cached_property
    def p(self) -> Floats:
        if self.df is None:
            return 2 * scipy.special.ndtr(-np.abs(self.z))
        return t_p_value(self.z, self.df[:, np.newaxis])

    def critical(self, confidence: float) -> Floats:
        """Each group's multiple of a standard error."""
        if self.df is None:
            return np.array([normal_critical(confidence)] * len(self.value))
        return t_critical(confidence, self.df)

    def margin(self, confidence: float) -> Floats:
        """From each value to its confidence limits."""
        return self.critical(confidence)[:, np.newaxis] * self.se

    def joint_p(self, chosen: Bools) -> Floats:
        """Each group's test that all of the chosen columns that it kept have coefficients of 0."""
        chosen = chosen & self.kept
        used = indices(np.logical_or.reduce(chosen))
        values, variance = self.value[:, used], self.covariance[:, used][:, :, used]
        if self.df is None:
            return chi_squared_p(values, variance, chosen[:, used])
        count = positive(np.add.reduce(chosen, 1, float))
        ratio = quadratic_form(values, variance, chosen[:, used]) / count
        return scipy.special.fdtrc(count, self.df, ratio)


def quadratic_form(values: Floats, variance: Floats, chosen: Bools) -> Floats:
    """v' V^-1 v over the chosen columns. NaN if there is none, or their variance is singular."""
    if not all_of(chosen):
        values, variance = np.where(chosen, values, 0), restricted(variance, chosen)
    sound = np.logical_or.reduce(chosen, 1) & np.logical_and.reduce(unexplained(variance), 1)
    if not all_of(sound):
        variance = restricted(variance, chosen & sound[:, np.newaxis])
    form = np.vecdot(values, apply(inverse(variance), values))
    form[~sound] = np.nan
    return form


def chi_squared_p(values: Floats, variance: Floats, chosen: Bools) -> Floats:
    return scipy.special.chdtrc(
        np.add.reduce(chosen, 1, float), quadratic_form(values, variance, chosen)
    )

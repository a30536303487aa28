"""Bland and Altman's limits of agreement, and the confidence intervals of those limits.

A model says what the bias and the SD of the differences are at each size of measurement, and how
well they are known. `Limits` turns any model into the lines of the plot.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import scipy

from tabpy_visstat.stats.agreement.lines import Line
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import normal_critical, once_each, t_critical
from tabpy_visstat.stats.core.estimates import Interval, mean_estimate
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import Moments, moments, positive

# The SD of normal values over their mean absolute deviation.
HALF_NORMAL = np.sqrt(np.pi / 2)
# A fitted spread below this share of the overall one is 0, but for rounding.
LEAST_SPREAD_SHARE = 1e-9


class Band(NamedTuple):
    bias: Floats
    bias_se: Floats
    sd: Floats


class Margins(NamedTuple):
    """A limit's margin is the hypotenuse of `of_bias` x bias_se and `inward` or `outward` x sd."""

    of_bias: Floats | float
    inward: Floats | float
    outward: Floats | float


class Variance(NamedTuple):
    """An estimate that is distributed as a multiple of chi-squared."""

    value: Floats
    df: Floats


class Model(Protocol):
    @property
    def df(self) -> Floats:
        """Of each group's bias."""

    def band(self, mean: Floats, groups: Groups) -> Band:
        """At each given mean of the two methods, in its group."""

    def margins(self, z: float, confidence: float, exact: bool) -> Margins:
        """Of each group's limits, which lie z SDs from the bias."""


@dataclass(frozen=True)
class Pairs:
    """One pair of readings for each subject, and the same limits at every size."""

    differences: Moments

    @property
    def df(self) -> Floats:
        return positive(self.differences.n - 1)

    def band(self, mean: Floats, groups: Groups) -> Band:
        bias = mean_estimate(self.differences)
        return Band(*map(groups.expand, (bias.value, bias.se, self.differences.sd)))

    def margins(self, z: float, confidence: float, exact: bool) -> Margins:
        if not exact:
            return _approximate_margins(z, confidence, self.df)

        def sds_from_bias(share: float) -> Floats:
            return once_each(
                lambda n: scipy.special.nctdtrit(n - 1, z * np.sqrt(n), share) / np.sqrt(n),
                self.df + 1,
            )

        tail = (1 - confidence) / 2
        return Margins(0, z - sds_from_bias(tail), sds_from_bias(1 - tail) - z)


@dataclass(frozen=True)
class Parallel:
    """The bias is a line in the mean, and the limits run parallel to it."""

    line: Line

    @property
    def df(self) -> Floats:
        return self.line.df

    def band(self, mean: Floats, groups: Groups) -> Band:
        line = self.line
        offset = line.offset(mean, groups)
        leverage = groups.expand(1 / line.n) + offset**2 / groups.expand(line.squares)
        sd = groups.expand(line.sd)
        return Band(line.at(mean, groups), sd * np.sqrt(leverage), sd)

    def margins(self, z: float, confidence: float, exact: bool) -> Margins:
        if exact:
            return mover_margins(z, confidence, [Variance(self.line.sd**2, self.df)])
        return _approximate_margins(z, confidence, self.df)


@dataclass(frozen=True)
class VShaped:
    """Bias and SD are both lines in the mean. `spread` is fitted to the absolute residuals."""

    line: Line
    spread: Line
    fitted_mean: Floats
    fitted_groups: Groups

    @property
    def df(self) -> Floats:
        return self.line.df

    def _sd(self, mean: Floats, groups: Groups) -> Floats:
        distance, least = self.spread.at(mean, groups), LEAST_SPREAD_SHARE * positive(self.line.sd)
        return np.where(distance > groups.expand(least), HALF_NORMAL * distance, np.nan)

    def band(self, mean: Floats, groups: Groups) -> Band:
        # The bias is a weighted sum of differences, and here each has a variance of its own.
        line, fitted = self.line, self.fitted_groups
        variance = np.nan_to_num(self._sd(self.fitted_mean, fitted)) ** 2
        pull = line.offset(self.fitted_mean, fitted) / fitted.expand(line.squares)
        constant = groups.expand(fitted.sum(variance) / line.n**2)
        linear = groups.expand(2 * fitted.sum(variance * pull) / line.n)
        quadratic = groups.expand(fitted.sum(variance * pull**2))
        offset = line.offset(mean, groups)
        bias_se = np.sqrt(constant + offset * (linear + offset * quadratic))
        return Band(line.at(mean, groups), bias_se, self._sd(mean, groups))

    def margins(self, z: float, confidence: float, exact: bool) -> Margins:
        # The SD's line has the same weights, and pi/2 - 1 times the variance, of the bias's line.
        return Margins(t_critical(confidence, self.df) * np.sqrt(1 + z**2 * (np.pi / 2 - 1)), 0, 0)


def _approximate_margins(z: float, confidence: float, df: Floats) -> Margins:
    """Bland and Altman's formula of 1999."""
    t = t_critical(confidence, df)
    of_sd = t * z / np.sqrt(2 * df)
    return Margins(t, of_sd, of_sd)


def mover_margins(z: float, confidence: float, parts: list[Variance]) -> Margins:
    """Zou's (2013) method of variance estimates recovery, for a variance that is a sum of parts."""
    total = sum(part.value for part in parts)

    def change(upper_tail: float) -> Floats:
        """The distance from the variance to one of its confidence limits, as a share of it."""
        squares = np.zeros_like(total)
        for value, df in parts:
            ratio = once_each(lambda df: df / scipy.special.chdtri(df, upper_tail), df)
            squares += np.where(value > 0, value / total * (ratio - 1), 0) ** 2
        return np.sqrt(squares)

    tail = (1 - confidence) / 2
    inward, outward = 1 - np.sqrt(1 - change(tail)), np.sqrt(1 + change(1 - tail)) - 1
    return Margins(normal_critical(confidence), z * inward, z * outward)


@dataclass(frozen=True)
class Limits:
    """A model's lines at each `mean`, in its group."""

    model: Model
    mean: Floats
    groups: Groups
    coverage: float
    confidence: float
    exact: bool

    @cached_property
    def band(self) -> Band:
        return self.model.band(self.mean, self.groups)

    @cached_property
    def agreement(self) -> Interval:
        reach = normal_critical(self.coverage) * positive(self.band.sd)
        return Interval(self.band.bias - reach, self.band.bias + reach)

    @cached_property
    def of_bias(self) -> Interval:
        critical = self.groups.expand(t_critical(self.confidence, self.model.df))
        margin = critical * positive(self.band.bias_se)
        return Interval(self.band.bias - margin, self.band.bias + margin)

    @property
    def of_lower(self) -> Interval:
        inward, outward = self._margins
        return Interval(self.agreement.lower - outward, self.agreement.lower + inward)

    @property
    def of_upper(self) -> Interval:
        inward, outward = self._margins
        return Interval(self.agreement.upper - inward, self.agreement.upper + outward)

    @cached_property
    def _margins(self) -> tuple[Floats, Floats]:
        margins = self.model.margins(normal_critical(self.coverage), self.confidence, self.exact)
        of_bias, inward, outward = (
            self.groups.expand(np.broadcast_to(part, self.groups.size)) for part in margins
        )
        of_bias = of_bias * self.band.bias_se
        return np.hypot(of_bias, inward * self.band.sd), np.hypot(of_bias, outward * self.band.sd)


def concordance(a: Floats, b: Floats, groups: Groups) -> Floats:
    """Lin's (1989) coefficient, written in the sums and differences, which keep their precision."""
    total, difference = moments(a + b, groups), moments(a - b, groups)
    shift = 2 * difference.mean**2 * total.n / (total.n - 1)
    spread = positive(total.sd**2 + difference.sd**2)
    return (total.sd**2 - difference.sd**2) / (spread + shift)

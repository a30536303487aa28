"""Beta distributions whose shapes range from far below 1 to trillions.

They are handled on the logit scale, where the density has one peak and no bounds.
"""

from typing import NamedTuple

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.critical import once_each

# SciPy slows as the root of the shapes. With both above this, the Cornish-Fisher expansion of the
# logit gives a probability to within 1e-8.
LARGE_SHAPE = 1e5
# With both from this up, a Newton step from that expansion is quicker than SciPy's betaincinv.
# In SciPy 1.17 that is also wrong where one shape is exactly 1,000 and the other above 10 million.
MEDIUM_SHAPE = 1000
# Beyond this logit, a rate rounds to 0.
LARGEST_LOGIT = 700


class Beta(NamedTuple):
    a: Floats
    b: Floats

    @property
    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    @property
    def mirrored(self) -> "Beta":
        """That of 1 minus the rate."""
        return Beta(self.b, self.a)

    def take(self, rows: Bools | Ints | slice) -> "Beta":
        return Beta(self.a[rows], self.b[rows])

    def quantile(self, share: float) -> Floats:
        small, result = ~(np.minimum(*self) >= MEDIUM_SHAPE), np.empty(self.a.size)
        # As complex numbers, pairs of shapes can be told apart in one pass.
        result[small] = once_each(
            lambda ab: scipy.special.betaincinv(ab.real, ab.imag, share),
            self.a[small] + 1j * self.b[small],
        )
        if not small.all():
            result[~small] = scipy.special.expit(self.take(~small)._logit_quantile(share))
        return result

    def _logit_quantile(self, share: float) -> Floats:
        mean, sd, skew, kurtosis = self._logit_moments()
        z = scipy.special.ndtri(share)
        logit = mean + sd * (
            z
            + skew * (z**2 - 1) / 6
            + kurtosis * (z**3 - 3 * z) / 24
            - skew**2 * (2 * z**3 - 5 * z) / 36
        )
        rough = np.minimum(*self) <= LARGE_SHAPE
        medium = self.take(rough)
        # Far out in a tail, the expansion is a poorer start.
        for _ in range(1 if abs(z) < 3 else 2):
            density = np.exp(medium.log_height(logit[rough]) + medium.log_peak)
            logit[rough] -= (medium._exactly_below(logit[rough]) - share) / density
        return logit

    def below(self, logit: Floats) -> Floats:
        """The chance that the rate's logit is below this."""
        large, result = np.minimum(*self) > LARGE_SHAPE, np.empty(self.a.size)
        mean, sd, skew, kurtosis = self.take(large)._logit_moments()
        z = np.clip((logit[large] - mean) / sd, -40, 40)
        z -= (
            skew * (z**2 - 1) / 6
            + kurtosis * (z**3 - 3 * z) / 24
            - skew**2 * (4 * z**3 - 7 * z) / 36
        )
        result[large] = scipy.special.ndtr(z)
        result[~large] = self.take(~large)._exactly_below(logit[~large])
        return result

    def _exactly_below(self, logit: Floats) -> Floats:
        """From the nearer of 0 and 1, where the rate keeps its digits."""
        high = logit > 0
        near, far = np.where(high, self.b, self.a), np.where(high, self.a, self.b)
        beyond = np.maximum(np.abs(logit) - LARGEST_LOGIT, 0)
        tail = scipy.special.betainc(near, far, scipy.special.expit(beyond - np.abs(logit)))
        tail *= np.exp(-near * beyond)
        return np.where(high, 1 - tail, tail)

    def _logit_moments(self) -> tuple[Floats, Floats, Floats, Floats]:
        """For large shapes: the mean, SD, skewness and excess kurtosis."""
        a, b = self.a - 0.5, self.b - 0.5
        sd = np.sqrt(1 / a + 1 / b)
        return np.log(a / b), sd, (b**-2 - a**-2) / sd**3, 2 * (a**-3 + b**-3) / sd**4

    @property
    def log_peak(self) -> Floats:
        """The log of the logit's greatest density."""
        a, b = self
        corrections = _stirling_error(a + b) - _stirling_error(a) - _stirling_error(b)
        return np.log(a * b / (2 * np.pi * (a + b))) / 2 + corrections

    def log_height(self, logit: Floats) -> Floats:
        """The log of the logit's density over its peak. Variables lie along the last axis."""
        a, b = self
        height = a * (scipy.special.log_expit(logit) + np.log1p(b / a))
        height += b * (scipy.special.log_expit(-logit) + np.log1p(a / b))
        # With large shapes those two terms nearly cancel, unless measured from the peak.
        large = np.minimum(a, b) > LARGE_SHAPE
        a, b = self.take(large)
        offset = logit[..., large] - np.log(a / b)
        height[..., large] = -a * np.log1p(b / (a + b) * np.expm1(-offset))
        height[..., large] -= b * np.log1p(a / (a + b) * np.expm1(offset))
        return height

    def highest_logit(self, fall: float) -> Floats:
        """A logit with a chance of about exp(-`fall`), or less, of being exceeded."""
        a, b = self
        logit = np.log(a / b) + np.sqrt(2 * fall * (1 / a + 1 / b))
        # The log density is concave, so each of Newton's steps ends on the safe side.
        for _ in range(4):
            slope = a * scipy.special.expit(-logit) - b * scipy.special.expit(logit)
            logit -= (self.log_height(logit) + fall) / slope
        return logit


def _stirling_error(z: Floats) -> Floats:
    """What Stirling's formula leaves out of the log of the gamma function."""
    direct = scipy.special.gammaln(z) - (z - 0.5) * np.log(z) + z - np.log(2 * np.pi) / 2
    return np.where(z < 100, direct, (1 / 12 - 1 / (360 * z**2)) / z)

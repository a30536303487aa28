"""Confidence intervals for `successes` out of `n` independent trials. NaN where `n` is 0."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.batches import in_blocks
from tabpy_visstat.stats.core.critical import normal_critical
from tabpy_visstat.stats.core.estimates import Interval
from tabpy_visstat.stats.intervals.beta import Beta


def wilson_interval(successes: Floats, n: Floats, confidence: float) -> Interval:
    """As R's prop.test without the continuity correction."""
    z = normal_critical(confidence)

    def limits(successes: Floats, n: Floats) -> Interval:
        centre, padded = successes + z**2 / 2, n + z**2
        margin = z * np.sqrt(successes * (n - successes) / n + z**2 / 4)
        return _closed((centre - margin) / padded, (centre + margin) / padded, successes, n)

    return Interval(*in_blocks(limits, successes, n))


def exact_interval(successes: Floats, n: Floats, confidence: float) -> Interval:
    """Clopper and Pearson's, as R's binom.test."""
    lower = Beta(successes, n - successes + 1).quantile((1 - confidence) / 2)
    upper = Beta(successes + 1, n - successes).quantile((1 + confidence) / 2)
    return _closed(lower, upper, successes, n)


def jeffreys_interval(successes: Floats, n: Floats, confidence: float) -> Interval:
    lower = Beta(successes + 0.5, n - successes + 0.5).quantile((1 - confidence) / 2)
    upper = Beta(successes + 0.5, n - successes + 0.5).quantile((1 + confidence) / 2)
    return _closed(lower, upper, successes, n)


def _closed(lower: Floats, upper: Floats, successes: Floats, n: Floats) -> Interval:
    """Sets the limits in place: 0 with no successes and 1 with no failures, as the estimate is."""
    lower[successes == 0], upper[successes == n] = 0, 1
    no_trials = ~(n > 0)
    lower[no_trials] = upper[no_trials] = np.nan
    return Interval(lower, upper)

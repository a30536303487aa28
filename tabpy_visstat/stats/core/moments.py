"""Size, mean and standard deviation by group, from rows or from summaries of rows."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.groups import Groups

# A spread this small beside the mean is rounding error, as between 0.3 and 0.1 + 0.2.
ROUNDING_NOISE = 16 * np.finfo(float).eps


class Moments(NamedTuple):
    n: Floats
    mean: Floats
    sd: Floats


def moments(
    value: Floats, groups: Groups, count: Floats | None = None, sd: Floats | None = None
) -> Moments:
    """Each `value` is the mean of `count` rows whose own spread is `sd`. SDs divide by n - 1."""

    n = groups.counted(count)
    rough_mean = groups.dot(value, count) / n
    deviation = value - groups.broadcast(rough_mean)
    # The corrected two-pass method keeps full precision for values far from zero.
    correction = groups.dot(deviation, count) / n
    deviation *= deviation
    squares = np.maximum(groups.dot(deviation, count) - n * correction**2, 0)
    if count is not None and sd is not None:
        squares += groups.sum(np.where(count > 1, (count - 1) * sd**2, 0))
    mean = rough_mean + correction
    spread = np.sqrt(squares / np.where(n > 1, n - 1, np.nan))
    return Moments(n, mean, without_noise(spread, mean))


def means(value: Floats, groups: Groups, count: Floats | None = None) -> Floats:
    """The means alone, for when no spread is needed. NaN for a group with no rows."""
    return groups.dot(value, count) / groups.counted(count)


def without_noise(spread: Floats, magnitude: Floats) -> Floats:
    """0 where a spread is only the rounding error of numbers as large as `magnitude`."""
    return np.where(spread <= ROUNDING_NOISE * np.abs(magnitude), 0, spread)


def positive(spread: Floats) -> Floats:
    """NaN in place of 0. Equal values say nothing of the spread, so no width would mislead."""
    return np.where(spread > 0, spread, np.nan)

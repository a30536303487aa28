"""Medians, robust spread and percentile ranks by group. A row may stand for `count` equal rows."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.batches import batches
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import Moments, without_noise
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.core.sorting import order_and_changes, places

# Makes the MAD estimate the SD of normal data. R's mad rounds it to the same digits.
MAD_TO_SD = 1.4826


def robust_moments(value: Floats, groups: Groups, count: Floats | None = None) -> Moments:
    """The median in place of the mean, and the scaled MAD in place of the SD."""
    median, mad = np.full((2, groups.size), np.nan)
    for codes, rows in batches(groups):
        values, counts = value[rows], None if count is None else count[rows]
        median[codes] = medians(values, counts)
        mad[codes] = medians(np.abs(values - median[codes, np.newaxis]), counts)
    n = groups.counted(count)
    return Moments(n, median, without_noise(np.where(n > 1, MAD_TO_SD * mad, np.nan), median))


def medians(values: Floats, counts: Floats | None = None) -> Floats:
    """Of each row of a matrix."""
    if counts is None:
        # Selecting one rank is several times faster than the two or three that np.median asks for.
        size = values.shape[1]
        parted = np.partition(values, size // 2, axis=1)
        high = parted[:, size // 2]
        return high if size % 2 else (parted[:, : size // 2].max(axis=1) + high) / 2
    group = np.arange(len(values))
    order = np.argsort(values, axis=1)
    running = counts[group[:, np.newaxis], order].cumsum(axis=1)
    half = running[:, -1:] / 2
    low, high = (running >= half).argmax(axis=1), (running > half).argmax(axis=1)
    return (values[group, order[group, low]] + values[group, order[group, high]]) / 2


def mid_rank_shares(value: Floats, groups: Groups, count: Floats) -> Floats:
    """The share of its group's `count` that lies below each value, plus half the share equal to it.

    A row with a count of 0 is ranked among the others and changes nothing for them.
    """
    order, changes = order_and_changes(value, groups)
    owners = groups.take(order[changes])
    ties = Groups(places(order, changes), owners.codes.size)
    counts = ties.sum(count)
    up_to = Runs.of_equal(owners.codes).accumulate(np.add, counts)
    return ties.expand((up_to - counts / 2) / owners.expand(groups.sum(count)))

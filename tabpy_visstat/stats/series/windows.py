"""Statistics of windows of `width` successive values, each named by the position of its first."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.batches import BLOCK, slices
from tabpy_visstat.stats.core.moments import without_noise
from tabpy_visstat.stats.core.ranks import MAD_TO_SD, medians

VALUES_AT_ONCE = 200_000


def window_moments(value: Floats, starts: Ints, width: int) -> tuple[Floats, Floats]:
    """The mean and SD, in a time that does not depend on `width`. `starts` must ascend."""
    mean, sd = np.empty((2, starts.size))
    for part in slices(starts.size, max(BLOCK, 8 * width)):
        first, stop = starts[part.start] // width * width, starts[part.stop - 1] + width
        mean[part], sd[part] = _moments(value[first:stop], starts[part] - first, width)
    return mean, sd


def _moments(value: Floats, starts: Ints, width: int) -> tuple[Floats, Floats]:
    """Cut into blocks of `width`, a window is the end of one block and the start of the next. Both
    are summed outwards from the cut, and about the last value before it. So no sum holds a value
    from outside its window, and none loses digits to a large level or to an outlier that has gone.
    """
    blocks = np.append(value, np.zeros(2 * width - value.size % width)).reshape(-1, width)
    pivot = blocks[:-1, -1:]
    ends, beginnings = (blocks[:-1] - pivot)[:, ::-1], blocks[1:, :-1] - pivot

    def summed(ends: Floats, beginnings: Floats) -> Floats:
        sums = ends.cumsum(axis=1)[:, ::-1].copy()
        sums[:, 1:] += beginnings.cumsum(axis=1)
        return sums.ravel()[starts]

    total, squares = summed(ends, beginnings), summed(ends**2, beginnings**2)
    mean = pivot.ravel()[starts // width] + total / width
    sd = np.sqrt(np.maximum(squares - total**2 / width, 0) / (width - 1))
    return mean, without_noise(sd, mean)


def robust_window_moments(value: Floats, starts: Ints, width: int) -> tuple[Floats, Floats]:
    """The median and scaled MAD."""
    median, mad = np.empty((2, starts.size))
    for part, windows in _windows(value, starts, width):
        median[part] = medians(windows)
        mad[part] = medians(np.abs(windows - median[part, np.newaxis]))
    return median, without_noise(MAD_TO_SD * mad, median)


def window_shares(value: Floats, starts: Ints, width: int, ranked: Floats) -> Floats:
    """The share of each window that lies below its own `ranked`, plus half the share equal."""
    shares = np.empty(starts.size)
    for part, windows in _windows(value, starts, width):
        shares[part] = (1 + np.sign(ranked[part, np.newaxis] - windows).mean(axis=1)) / 2
    return shares


def _windows(value: Floats, starts: Ints, width: int) -> Iterator[tuple[slice, Floats]]:
    for part in slices(starts.size, VALUES_AT_ONCE // width):
        yield part, sliding_window_view(value, width)[starts[part]]

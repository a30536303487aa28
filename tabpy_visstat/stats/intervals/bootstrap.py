"""Percentile bootstrap intervals for the mean of each group.

A group's answer depends only on the seed and on its values as a sorted list: not on their order,
on the other groups, or on whether equal values arrive one by one or with a count.
"""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.batches import batches, slices
from tabpy_visstat.stats.core.estimates import Interval
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.sorting import order_and_changes

# A large group with few distinct values is resampled by drawing how often each value occurs.
# One such draw takes about as long as this many draws of a row.
TALLY_COST = 32
MOST_ROWS_ALWAYS_DRAWN = 1000
# Finding a group's limits among its means takes about as long as drawing this many rows for each.
LEAST_COST = 10
# The most numbers held at once, beyond those of the data.
DRAWS_AT_ONCE = 2**17
MEANS_AT_ONCE = 2**20
# From this many groups of one size, a matrix product is faster than looking up each draw.
FEWEST_FOR_PRODUCT = 3
# This many rows stay in the processor's cache, and as a power of two are quick to draw from.
CHUNK = 2**14


class Tallies(NamedTuple):
    """Each group's distinct values in ascending order, and how often each occurs."""

    value: Floats
    times: Floats
    groups: Groups

    @property
    def tallied(self) -> Bools:
        """The groups that are resampled by tally and not row by row."""
        least = np.maximum(TALLY_COST * self.groups.rows, MOST_ROWS_ALWAYS_DRAWN)
        return self.groups.sum(self.times) > least

    @property
    def cost(self) -> float:
        """The work of one resample of every group, in draws of a row."""
        rows = np.maximum(self.groups.sum(self.times), LEAST_COST * (self.groups.rows > 0))
        return float(np.where(self.tallied, TALLY_COST * self.groups.rows, rows).sum())


def tallies(value: Floats, groups: Groups, count: Floats | None = None) -> Tallies:
    order, is_new = order_and_changes(value, groups)
    counts = np.bincount(np.cumsum(is_new) - 1, None if count is None else count[order])
    first = order[is_new]
    return Tallies(value[first], counts.astype(float), groups.take(first))


def bootstrap_interval(sample: Tallies, confidence: float, resamples: int, seed: int) -> Interval:
    limits = np.full((2, sample.groups.size), np.nan)
    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    tallied = sample.tallied
    starts, sizes = sample.groups.starts, sample.groups.rows
    for code in np.flatnonzero(tallied):
        rows = slice(starts[code], starts[code] + sizes[code])
        means = _tallied_means(sample.value[rows], sample.times[rows], resamples, seed)
        limits[:, code] = np.quantile(means, tails)
    repeats = np.where(sample.groups.expand(tallied), 0, sample.times).astype(np.intp)
    value = np.repeat(sample.value, repeats)
    for codes, positions in batches(Groups(np.repeat(sample.groups.codes, repeats), sizes.size)):
        for part in slices(codes.size, MEANS_AT_ONCE // resamples):
            means = _drawn_means(value[positions[part]], resamples, seed)
            # NumPy sorts many times faster than it selects several ranks from unsorted rows.
            means.sort(axis=1)
            limits[:, codes[part]] = [_sorted_quantile(means, tail) for tail in tails]
    return Interval(*limits)


def _tallied_means(value: Floats, count: Floats, resamples: int, seed: int) -> Floats:
    random, n = np.random.default_rng(seed), count.sum()
    centre = value[value.size // 2]
    sums = np.empty(resamples)
    for part in slices(resamples, DRAWS_AT_ONCE // value.size):
        drawn = random.multinomial(int(n), count / n, part.stop - part.start)
        sums[part] = (drawn * (value - centre)).sum(axis=1)
    return centre + sums / n


def _drawn_means(values: Floats, resamples: int, seed: int) -> Floats:
    """Groups of one size get the same draws, as they would in separate calls."""
    n = values.shape[1]
    centre = values[:, n // 2, np.newaxis]
    # Whole numbers add up exactly in any order, so every BLAS gives the same bytes.
    unit = np.ldexp(1.0, np.frexp((values[:, -1:] - values[:, :1]) * n)[1] - 52)
    whole = np.rint((values - centre) / unit)
    if n < 2 * CHUNK:
        sums = _sums_of_draws(whole, resamples, seed)
    else:
        sums = np.array([_sums_by_chunk(group, resamples, seed) for group in whole])
    sums *= unit / n
    sums += centre
    return sums


def _sums_of_draws(whole: Floats, resamples: int, seed: int) -> Floats:
    random, (groups, n) = np.random.default_rng(seed), whole.shape
    sums = np.empty((groups, resamples))
    for part in slices(resamples, DRAWS_AT_ONCE // n):
        drawn = random.integers(n, size=(part.stop - part.start, n))
        if groups < FEWEST_FOR_PRODUCT:
            sums[:, part] = whole.take(drawn, axis=1).sum(axis=2)
        else:
            drawn += np.arange(0, drawn.size, n)[:, np.newaxis]
            times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(-1, n)
            sums[:, part] = whole @ times.astype(float).T
    return sums


def _sums_by_chunk(whole: Floats, resamples: int, seed: int) -> Floats:
    """First draws how many rows each resample takes from each chunk, and then which."""
    random = np.random.default_rng(seed)
    chunks = np.split(whole, np.arange(1, whole.size // CHUNK) * CHUNK)
    taken = random.multinomial(whole.size, [chunk.size / whole.size for chunk in chunks], resamples)
    sums = np.zeros(resamples)
    for chunk, counts in zip(chunks, taken.T, strict=True):
        for part in slices(resamples, DRAWS_AT_ONCE // chunk.size):
            ends = counts[part].cumsum()
            drawn = _positions(random, chunk.size, ends[-1])
            sums[part] += np.add.reduceat(chunk.take(drawn), ends - counts[part])
    return sums


def _positions(random: np.random.Generator, size: int, count: int) -> np.ndarray:
    """Random positions below `size`. For a whole chunk, cutting them from raw bits gives the same
    numbers as `integers` in a third of the time."""
    if size != CHUNK:
        return random.integers(size, size=count, dtype=np.uint16)
    words = random.integers(2**32, size=(count + 1) // 2, dtype=np.uint32)
    return words.astype("<u4", copy=False).view("<u2")[:count] // (2**16 // CHUNK)


def _sorted_quantile(ordered: Floats, share: float) -> Floats:
    """Of each row, interpolated as by default in R and NumPy."""
    position = share * (ordered.shape[1] - 1)
    below = min(int(position), ordered.shape[1] - 2)
    return ordered[:, below] + (position - below) * (ordered[:, below + 1] - ordered[:, below])

"""Running sums and products within each of many consecutive stretches of an array."""

from itertools import pairwise

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups

MOST_RUNS_IN_A_LOOP = 100
# With this many values to a run, a step in Python costs less than padding the run.
LONG_RUN = 60
# Padding is worked out once for all the rows of a matrix, which spreads its cost up to this many.
MANY_ROWS = 10


class Runs:
    """Run `i` covers the positions from `bounds[i]` up to `bounds[i + 1]`. None is empty."""

    def __init__(self, bounds: Ints) -> None:
        self.bounds, self.first, self.size = bounds, bounds[:-1], bounds.size - 1

    @classmethod
    def of_equal(cls, keys: np.ndarray) -> "Runs":
        """A run for each stretch of equal keys."""
        edge = np.empty(keys.size + 1, bool)
        edge[0] = edge[-1] = True
        np.not_equal(keys[1:], keys[:-1], out=edge[1:-1])
        return cls(edge.nonzero()[0])

    @property
    def last(self) -> Ints:
        return self.bounds[1:] - 1

    @cached_property
    def lengths(self) -> Ints:
        return self.bounds[1:] - self.first

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.expand(np.arange(self.size)), self.size)

    @cached_property
    def reversed(self) -> "Runs":
        """The same runs in the array read backwards."""
        return Runs(self.bounds[-1] - self.bounds[::-1])

    def within(self, start: int, stop: int) -> "Runs":
        """What lies between two positions, counted from the first."""
        if stop - start == self.bounds[-1]:
            return self
        inner = self.bounds[(start < self.bounds) & (self.bounds < stop)]
        return Runs(np.concatenate([[start], inner, [stop]]) - start)

    def expand(self, per_run: np.ndarray) -> np.ndarray:
        return per_run.repeat(self.lengths, axis=-1)

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.first, -1)

    def first_value(self, values: Floats, where: Bools) -> Floats:
        """Each run's value at the first position where `where` holds, or NaN."""
        found = np.append(np.flatnonzero(where), where.size)
        position = found[np.searchsorted(found, self.first)]
        return np.where(position <= self.last, values.take(position, mode="clip"), np.nan)

    def accumulate(self, operation: np.ufunc, values: Floats, out: Floats | None = None) -> Floats:
        """Along the last axis. Restarts in each run, so that no run's rounding or infinity reaches
        another."""
        if self.size == 1:
            return operation.accumulate(values, -1, out=out)
        rows = max(values.size // max(values.shape[-1], 1), 1)
        if self.size <= max(MOST_RUNS_IN_A_LOOP, values.size // LONG_RUN // min(rows, MANY_ROWS)):
            result = np.empty_like(values) if out is None else out
            for start, stop in pairwise(self.bounds.tolist()):
                operation.accumulate(values[..., start:stop], -1, out=result[..., start:stop])
            return result
        source, position, shapes = self._padding
        padded, start = values.take(source, axis=-1), 0
        for count, width in shapes:
            block = padded[..., start : start + count * width].reshape(
                *values.shape[:-1], count, width
            )
            operation.accumulate(block, axis=-1, out=block)
            start += count * width
        return padded.take(position, axis=-1, out=out)

    def sum_from_each(self, values: Floats, out: Floats | None = None) -> Floats:
        """The sum over each position and the later ones of its run."""
        out = np.empty(values.shape) if out is None else out
        if self.size == 1:
            np.add.accumulate(values[..., ::-1], -1, out=out[..., ::-1])
        else:
            self.reversed.accumulate(np.add, values[..., ::-1], out[..., ::-1])
        return out

    @cached_property
    def _padding(self) -> tuple[Ints, Ints, list[tuple[int, int]]]:
        """Runs padded to a power of two stack into a few matrices, with a run in each row.

        The padding repeats a run's last value. It comes after the run, and so cannot affect it.
        """
        width = 2 ** np.ceil(np.log2(self.lengths)).astype(np.intp)
        order = np.argsort(width, kind="stable")
        start = np.empty(self.size, np.intp)
        start[order] = np.cumsum(width[order]) - width[order]
        widths, rows = np.unique(width, return_counts=True)
        position = np.arange(self.bounds[-1]) + self.expand(start - self.first)
        source = self.last[order].repeat(width[order])
        source[position] = np.arange(position.size)
        return source, position, list(zip(rows.tolist(), widths.tolist(), strict=True))


def numbered(sizes: Ints) -> tuple[Ints, Ints]:
    """For `sizes[i]` items of each i: that i, and the item's place among them."""
    owner = np.arange(sizes.size).repeat(sizes)
    return owner, np.arange(owner.size) - (sizes.cumsum() - sizes).take(owner)

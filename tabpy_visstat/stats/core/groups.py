"""Arithmetic on all groups at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, all_of
from tabpy_visstat.stats.core.caching import cached_property

# Up to this length, setting up a view that repeats a value, or np.add.at, outweighs its gain.
FEW_ROWS = 2000
EVERY_ROW = slice(None)


class Groups:
    """Assigns each row a code from 0 to `size` - 1. A group may have no rows."""

    def __init__(self, codes: Ints, size: int) -> None:
        self.codes, self.size = codes, size

    @classmethod
    def single(cls, rows: int) -> "Groups":
        return cls(repeated(np.zeros(1, np.intp), rows), 1)

    @classmethod
    def each(cls, rows: int) -> "Groups":
        """A group for each row."""
        return _Apart(np.arange(rows), rows)

    @classmethod
    def of_sizes(cls, sizes: Ints) -> "Groups":
        """Of rows that are sorted by group."""
        if sizes.size == 1:
            return cls.single(sizes[0])
        return cls(np.arange(sizes.size).repeat(sizes), sizes.size)

    @classmethod
    def with_rows(cls, codes: Ints, rows: Ints) -> "Groups":
        """For a caller that has counted each group's `rows`."""
        groups = cls(codes, rows.size)
        groups.rows = rows
        return groups

    @classmethod
    def occurring(cls, codes: Ints) -> "Groups":
        """One group for each of the codes that occurs, in their order."""
        occurs = np.bincount(codes) > 0
        return cls((np.cumsum(occurs) - 1)[codes], int(occurs.sum()))

    def take(self, rows: Bools | Ints | slice) -> "Groups":
        """The same groups, over some of the rows."""
        if rows is EVERY_ROW:
            return self
        return Groups(self.codes[rows], self.size)

    def crossed(self, other: "Groups") -> "Groups":
        """One group for each pair of codes that occurs, ordered by this code, then the other."""
        pairs = self.codes * other.size + other.codes
        if self.size * other.size > 4 * pairs.size:
            distinct, codes = np.unique(pairs, return_inverse=True)
            return Groups(codes, distinct.size)
        return Groups.occurring(pairs)

    @cached_property
    def rows(self) -> Ints:
        """The number of rows in each group."""
        if self.size == 1:
            return np.array([self.codes.size])
        return np.bincount(self.codes, minlength=self.size)

    def counted(self, count: Floats | None) -> Floats:
        """The size of each group, where a row stands for `count` rows, or else for one."""
        return self.rows.astype(float) if count is None else self.sum(count)

    @property
    def starts(self) -> Ints:
        """Where each group begins once the rows are in `order`."""
        return self.rows.cumsum() - self.rows

    @cached_property
    def first(self) -> Ints:
        """Each group's first row; one past the last row for an empty group."""
        if self.size == 1:
            return np.zeros(1, np.intp)
        first = np.full(self.size, self.codes.size)
        np.minimum.at(first, self.codes, np.arange(self.codes.size))
        return first

    def sum(self, values: NDArray[Any]) -> Floats:
        if self.size != 1 and 0 < values.size <= FEW_ROWS:
            return np.bincount(self.codes, values, self.size).astype(float, copy=False)
        if self.size != 1:
            total = np.zeros(self.size)
            np.add.at(total, self.codes, values.astype(float, copy=False))
            return total
        if values.dtype.kind == "b":
            return np.array([np.count_nonzero(values)], float)
        return np.add.reduce(values, dtype=float, keepdims=True)

    def dot(self, values: Floats, weight: Floats | None) -> Floats:
        """Each group's sum of the values, times their weights if there are any."""
        if weight is None:
            return self.sum(values)
        return values[np.newaxis].dot(weight) if self.size == 1 else self.sum(values * weight)

    def min(self, values: Floats) -> Floats:
        """Ignores NaN, and is NaN for a group with nothing else."""
        return self._reduce(np.fmin, values)

    def max(self, values: Floats) -> Floats:
        """Ignores NaN, and is NaN for a group with nothing else."""
        return self._reduce(np.fmax, values)

    def _reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        if self.size == 1:
            return operation.reduce(values, dtype=float, keepdims=True, initial=np.nan)
        result = np.full(self.size, np.nan)
        operation.at(result, self.codes, values)
        return result

    def expand(self, per_group: NDArray[Any]) -> NDArray[Any]:
        """Each row's value of its group. The result may be a read-only view."""
        if self.size == 1:
            return repeated(per_group, self.codes.size)
        return per_group.take(self.codes, axis=0)

    def broadcast(self, per_group: NDArray[Any]) -> NDArray[Any]:
        """As `expand`, for arithmetic with the rows: the value of a single group stays single."""
        return per_group if self.size == 1 else self.expand(per_group)

    def order(self) -> Ints:
        """Row positions by group. Within each they keep their order."""
        return np.arange(self.codes.size) if self.size == 1 else stable_order(self.codes)

    def members(self) -> list[Ints]:
        """Each group's row positions, for models that must be fitted one group at a time."""
        return np.split(self.order(), self.starts[1:])


class _Apart(Groups):
    """Row i is alone in group i, so nothing needs to be looked up."""

    def sum(self, values: NDArray[Any]) -> Floats:
        return values.astype(float)

    def expand(self, per_group: NDArray[Any]) -> NDArray[Any]:
        return per_group


def stable_order(keys: Ints) -> Ints:
    """For keys from 0 to a few times their number. Sorting each with its position packed in is
    several times faster than argsort."""
    bits = keys.size.bit_length()
    packed = keys << bits
    packed |= np.arange(keys.size)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def repeated(one: NDArray[Any], times: int) -> NDArray[Any]:
    """An array of one value, at any length. It may be a read-only view."""
    return one.repeat(times) if times <= FEW_ROWS else np.broadcast_to(one, times)


def is_one_value(values: np.ndarray) -> bool:
    """Whether an array is a view that repeats one value, as a single group's statistic is."""
    return values.size > 1 and values.strides == (0,)


def selection(keep: Bools) -> Bools | slice:
    """An index for the kept rows that copies nothing when all are kept."""
    return EVERY_ROW if all_of(keep) else keep


def indices(keep: Bools) -> Ints | slice:
    """As `selection`, but quicker to use many times."""
    return EVERY_ROW if all_of(keep) else keep.nonzero()[0]

"""Sorting values within groups. None may be NaN."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import numbered

FEWEST_FOR_PACKED_SORT = 600


def sorted_by_group(values: Floats, groups: Groups) -> tuple[Ints, Floats]:
    """A stable order by group and then value, and the values in that order.

    NumPy sorts integers several times faster than it finds an order. So each row's group, rounded
    value and position are packed into one integer, and rows that rounding confused are put right.
    """
    if values.size < FEWEST_FOR_PACKED_SORT:
        order = np.lexsort((values, groups.codes))
        return order, values[order]
    return _put_right(values, *_by_rounded_value(values, groups))


def order_and_changes(values: Floats, groups: Groups) -> tuple[Ints, Bools]:
    """The order of `sorted_by_group`, and where in it a new group or value starts."""
    if values.size < FEWEST_FOR_PACKED_SORT:
        order, ordered = sorted_by_group(values, groups)
        return order, _changes(ordered) | _changes(groups.codes[order])
    order, keys = _by_rounded_value(values, groups)
    changes = _changes(keys)
    # Fetching values in their order is slow, and tells something new only where keys tie.
    tied = ~(changes & np.append(changes[1:], True))
    rows = tied.nonzero()[0] if np.count_nonzero(tied) < tied.size / 4 else slice(None)
    order[rows], ordered = _put_right(values, order[rows], keys[rows])
    changes[rows] |= _changes(ordered)
    return order, changes


def places(order: Ints, changes: Bools) -> Ints:
    """From those two, where each row stands among the distinct pairs of group and value."""
    # Scattering is quicker in half the memory.
    place, rank = np.empty(order.size, np.int32), changes.astype(np.int32)
    place[order] = rank.cumsum(out=rank)
    return np.subtract(place, 1, dtype=np.intp)


def _changes(values: np.ndarray) -> Bools:
    changes = np.ones(values.size, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _by_rounded_value(values: Floats, groups: Groups) -> tuple[Ints, Ints]:
    """An order, and in it a key for each row's group and rounded value."""
    row_bits = values.size.bit_length()
    value_bits = 63 - row_bits - (groups.size - 1).bit_length()
    # The bits of a positive float rise with it, and tell small values apart as well as large ones.
    keys = np.abs(values, dtype=float).view(np.int64)
    keys >>= 1  # So that the range fits when there are both signs.
    if (negative := values < 0).any():
        keys *= 1 - 2 * negative.view(np.int8)
    keys -= keys.min()
    keys >>= max(int(keys.max()).bit_length() - value_bits, 0)
    if groups.size > 1:
        keys |= groups.codes << value_bits
    keys <<= row_bits
    keys |= np.arange(values.size, dtype=np.int32)
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    return order, keys


def _put_right(values: Floats, order: Ints, keys: Ints) -> tuple[Ints, Floats]:
    ordered = values.take(order)
    confused = np.unique(keys[1:][(ordered[1:] < ordered[:-1]) & (keys[1:] == keys[:-1])])
    if confused.size:
        start, stop = np.searchsorted(keys, confused), np.searchsorted(keys, confused, "right")
        stretch, place = numbered(stop - start)
        rows = start[stretch] + place
        right = rows[np.lexsort((ordered[rows], keys[rows]))]
        order[rows], ordered[rows] = order[right], ordered[right]
    return order, ordered

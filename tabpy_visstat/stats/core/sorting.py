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
    """The order of `sorted_by_group`, and where in it a new group or value starts. No group may
    be empty."""
    if values.size < FEWEST_FOR_PACKED_SORT:
        order, ordered = sorted_by_group(values, groups)
    else:
        order, keys = _by_rounded_value(values, groups)
        if (keys[1:] != keys[:-1]).all():
            # Fetching the values in their order is slow, and here would tell nothing new.
            return order, np.ones(values.size, bool)
        order, ordered = _put_right(values, order, keys)
    changes = np.append(True, ordered[1:] != ordered[:-1])
    changes[groups.starts] = True
    return order, changes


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
    keys |= np.arange(values.size)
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

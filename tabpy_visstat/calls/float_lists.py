"""Arrays of floats as lists, with None for NaN.

Making a Python float for each mark can take longer than the statistics. So where results repeat,
as a group's value or a curve's steps do, the marks share one object for each.
"""

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, any_of
from tabpy_visstat.stats.core.groups import Groups

FEWEST_TO_SHARE = 50_000
SAMPLE = slice(None, None, 61)
# Evenly spaced rows, this many for each group, include nearly every group.
TRIES = 8
# Multiplying by this stirs all the bits of a value into the highest ones.
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def float_list(values: Floats, groups: Groups | None = None) -> list[float | None]:
    """It is quicker if the values turn out to be one for each of the `groups`."""
    if values.size < FEWEST_TO_SHARE or not _mostly_repeats(values[SAMPLE]):
        return (_objects(values) if any_of(np.isnan(values)) else values).tolist()
    if groups is None or any_of(_one_of_each(values[SAMPLE], groups.take(SAMPLE))[1]):
        groups = _hashed(values)
    shared, differs = _one_of_each(values, groups)
    objects, others = _objects(shared).take(groups.codes), differs.nonzero()
    objects[others] = _objects(values[others])
    return objects.tolist()


def _objects(values: Floats) -> np.ndarray:
    objects = values.astype(object)
    objects[np.isnan(values)] = None
    return objects


def _mostly_repeats(values: Floats) -> bool:
    bits = np.sort(values.view(np.uint64))
    return bool(np.count_nonzero(bits[1:] == bits[:-1]) > bits.size / 2)


def _hashed(values: Floats) -> Groups:
    """Equal values are in one group, and few others with them."""
    code_bits = values.size.bit_length() - 4
    codes = values.view(np.uint64) * HASH_FACTOR
    codes >>= 64 - code_bits
    return Groups(codes.view(np.intp), 2**code_bits)


def _one_of_each(values: Floats, groups: Groups) -> tuple[Floats, Bools]:
    """A value from nearly every group, and the rows whose own differs from it in any bit."""
    # An odd step is less likely to keep time with groups that take turns.
    chosen, step = np.zeros(groups.size), values.size // (TRIES * groups.size) | 1
    chosen[groups.codes[::step]] = values[::step]
    return chosen, groups.expand(chosen).view(np.uint64) != values.view(np.uint64)

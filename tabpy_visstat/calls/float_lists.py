"""Arrays of floats as lists, with None for NaN.

Making a Python float for each mark can take longer than the statistics. So where results repeat,
as a group's value or a curve's steps do, the marks share one object for each.
"""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats

FEWEST_TO_SHARE = 50_000
SAMPLE_STEP = 61
# Multiplying by this stirs all the bits of a value into the highest ones.
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def float_list(values: Floats) -> list[float | None]:
    if values.size >= FEWEST_TO_SHARE:
        sample = np.sort(values[::SAMPLE_STEP].view(np.uint64))
        if np.count_nonzero(sample[1:] == sample[:-1]) > sample.size / 2:
            return _shared_objects(values).tolist()
    return (_objects(values) if np.count_nonzero(np.isnan(values)) else values).tolist()


def _objects(values: Floats) -> np.ndarray:
    objects = values.astype(object)
    objects[np.isnan(values)] = None
    return objects


def _shared_objects(values: Floats) -> np.ndarray:
    """Values are hashed into a table. One that loses its slot to another gets its own object."""
    bits, slot_bits = values.view(np.uint64), values.size.bit_length() - 4
    hashes = bits * HASH_FACTOR
    slots = np.right_shift(hashes, 64 - slot_bits, out=hashes).view(np.intp)
    table = np.zeros(2**slot_bits, np.uint64)
    table[slots] = bits
    lost = np.flatnonzero(table.take(slots) != bits)
    objects = _objects(table.view(float)).take(slots)
    objects[lost] = _objects(values[lost])
    return objects

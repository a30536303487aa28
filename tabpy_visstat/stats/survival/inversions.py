"""For each item of a permutation, the later items that rank lower."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints

BITS_IN_A_WORD = 64
# Up to this many, comparing every pair is the quicker.
FEW_ITEMS = 400
MOST_COMPARED_IN_PAIRS = 16


def later_and_lower(rank: Ints, mass: Floats | None) -> Floats:
    """Their total `mass`, or without one their number. `rank` is a permutation of 0, 1, 2 ..."""
    if mass is None and rank.size <= FEW_ITEMS:
        short, place = rank.astype(np.int16), np.arange(rank.size, dtype=np.int16)
        pairs = (short[:, np.newaxis] > short) & (place[:, np.newaxis] < place)
        counts = np.bitwise_count(np.packbits(pairs, axis=1))
        return counts.dot(np.ones(counts.shape[1]))
    side = _side(rank.size, mass)
    padding = np.arange(rank.size, -(-rank.size // side) * side)
    if mass is not None:
        mass = np.concatenate([mass, np.zeros(padding.size)])[np.newaxis]
    return _in_each_row(np.concatenate([rank, padding])[np.newaxis], mass)[0, : rank.size]


def _side(length: int, mass: Floats | None) -> int:
    """A power of two for which the grid has at most a few cells for each item."""
    shortest = BITS_IN_A_WORD if mass is None else MOST_COMPARED_IN_PAIRS
    return shortest if length <= 4 * shortest**2 else 1 << (length.bit_length() + 1) // 2


def _in_each_row(rank: Ints, mass: Floats | None) -> Floats:
    """Each row is a permutation. A grid of positions by ranks counts the pairs that differ in both
    its coordinates. The other pairs share a strip, which is a shorter permutation."""
    rows, length = rank.shape
    side = _side(length, mass)
    if length <= side:
        return _directly(rank, mass)
    strips, bits = length // side, side.bit_length() - 1
    strip = np.arange(rows * strips)[:, np.newaxis]
    band = rank.reshape(-1, side) >> bits
    cell = strip * strips + band
    grid = np.bincount(cell.ravel(), None if mass is None else mass.ravel(), strip.size * strips)
    grid = grid.reshape(rows, strips, strips)
    lower = grid.cumsum(2) - grid
    lower = lower[:, ::-1].cumsum(1)[:, ::-1] - lower
    total = lower.take(cell).astype(float).ravel()

    # In one strip of positions: ranked by band alone, so that pairs in one cell do not count.
    place = np.arange(side, dtype=np.int32)
    by_band = (np.sort((band.astype(np.int32) << bits) | place) & (side - 1)) + strip * side
    local = np.empty(rank.size, np.intp)
    local[by_band] = place
    of_strips = None if mass is None else mass.reshape(-1, side)
    total += _in_each_row(local.reshape(-1, side), of_strips).ravel()

    # In one band of ranks, in order of position.
    start, position = np.arange(rows)[:, np.newaxis] * length, np.empty(rank.size, np.int32)
    position[rank + start] = np.arange(rank.size).reshape(rank.shape)
    members = np.sort(position.reshape(-1, side)).astype(np.intp)
    of_bands = None if mass is None else mass.take(members)
    total[members] += _in_each_row(rank.take(members) & (side - 1), of_bands)
    return total.reshape(rank.shape)


def _directly(rank: Ints, mass: Floats | None) -> Floats:
    if mass is None:
        bit = np.uint64(1) << rank.view(np.uint64)
        return np.bitwise_count(~bit.cumsum(1) & (bit - np.uint64(1))).astype(float)
    ranks, masses = rank.T.astype(np.int8, "C"), mass.T.copy()
    total = np.zeros(ranks.shape)
    for later in range(1, len(ranks)):
        total[:later] += (ranks[:later] > ranks[later]) * masses[later]
    return total.T

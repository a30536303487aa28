"""Sums of a Cox model's terms over its risk sets, some cells at a time to bound the memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.batches import slices
from tabpy_visstat.stats.core.groups import EVERY_ROW, Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.stacks import Stack

# A block of this many stays in the processor's cache.
BLOCK_VALUES, FEWEST_BLOCK_CELLS = 65_536, 2048
# Below this many changes to a cell, np.bincount is faster than np.add.reduceat.
SHORT_CELL = 4
FEW_CHANGES = 1000
STRETCH = 16
_FROM_EACH = np.tri(STRETCH)


class Block(NamedTuple):
    """Some consecutive cells."""

    cells: slice
    groups: slice
    rows: slice
    rows_of_cells: Runs
    strata: Runs
    goes_on: bool
    """Whether its last stratum continues in the next block."""
    stack: Stack
    ties: slice
    tied: Ints
    """The places of those ties among its cells."""
    tie_stack: Stack


# A block, with sheets of the terms' sums over those who fail at each tie and over each risk set.
BlockSums = tuple[Block, Floats, Floats]


def cell_blocks(cells: Runs, strata: Runs, groups: Groups, tied: Ints, terms: int) -> list[Block]:
    """From the last cells to the first. `strata` and `groups` are of the cells."""
    most = max(BLOCK_VALUES // (terms + 1), FEWEST_BLOCK_CELLS)
    if 0 < cells.size <= most:
        whole = EVERY_ROW, EVERY_ROW, EVERY_ROW, cells, strata, False, Stack(groups)
        return [Block(*whole, EVERY_ROW, tied, Stack(groups.take(tied)))]
    blocks = []
    for some in slices(cells.size, most):
        first, last = groups.codes[some.start], groups.codes[some.stop - 1]
        own = Groups(groups.codes[some] - first, last - first + 1)
        start, stop = cells.bounds[some.start], cells.bounds[some.stop]
        ties = slice(*tied.searchsorted([some.start, some.stop]))
        places = tied[ties] - some.start
        block = Block(
            some,
            slice(first, last + 1),
            slice(start, stop),
            cells.within(start, stop),
            strata.within(some.start, some.stop),
            strata.bounds[strata.bounds.searchsorted(some.stop)] > some.stop,
            Stack(own),
            ties,
            places,
            Stack(own.take(places)),
        )
        blocks.append(block)
    return blocks[::-1]


def block_sums(z: Matrix, risk: Floats, blocks: list[Block]) -> Iterator[BlockSums]:
    carried = np.zeros(0)
    for block in blocks:
        sums = _cell_sums(z, risk, block)
        failing = block.tie_stack.spread(sums.take(block.tied, axis=1))
        if block.goes_on:
            sums[:, -1] += carried
        sums = _sums_from_each(sums, block.strata)
        carried = sums[:, 0]
        yield block, failing, block.stack.spread(sums)


def _cell_sums(z: Matrix, risk: Floats, block: Block) -> Floats:
    """Terms by the cells of a block."""
    cells, dense, risk = block.rows_of_cells, z.dense[:, block.rows], risk[block.rows]
    if not z.sparse and risk.size <= FEW_CHANGES:
        return cells.sum(dense * risk)
    sums = np.zeros((z.width, cells.size))
    for position, values in zip(z.positions, dense, strict=True):
        sums[position] = tally(cells, values * risk)
    for column, value in z.sparse:
        place = column[block.rows] * cells.size + cells.groups.codes
        np.add.at(sums.ravel(), place, value[block.rows] * risk)
    return sums


def _sums_from_each(sums: Floats, strata: Runs) -> Floats:
    """Overwrites `sums`. NumPy adds one value at a time, so BLAS does long rows in stretches."""
    terms, cells = sums.shape
    if strata.size > 1 or cells <= FEW_CHANGES or not terms:
        return strata.sum_from_each(sums, out=sums)
    odd, result = cells % STRETCH, np.empty(sums.shape)
    stretches, out = (each[:, odd:].reshape(terms, -1, STRETCH) for each in (sums, result))
    stretches[:, -2::-1, -1] += (stretches @ _FROM_EACH[:, 0])[:, :0:-1].cumsum(axis=1)
    np.matmul(stretches, _FROM_EACH, out=out)
    sums[:, odd] = result[:, odd]
    sums[:, odd::-1].cumsum(axis=1, out=result[:, odd::-1])
    return result


def tally(cells: Runs, values: Floats) -> Floats:
    if values.size <= FEW_CHANGES or values.size >= SHORT_CELL * cells.size:
        return cells.sum(values)
    return cells.groups.sum(values)

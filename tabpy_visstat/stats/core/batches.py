"""Groups of equal size as the rows of one matrix, for work that sorts or pairs inside each group.

n rows have fewer than sqrt(2n) different group sizes, so a loop over batches stays short.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.groups import Groups

# Temporary arrays of this many numbers stay in the processor's cache, and need no fresh memory.
BLOCK = 2**15


class Batch(NamedTuple):
    """`rows[i]` holds the row positions of the group whose code is `codes[i]`."""

    codes: Ints
    rows: Ints


def batches(groups: Groups) -> Iterator[Batch]:
    """Every group that has rows, smallest first."""
    order, sizes, starts = groups.order(), groups.rows, groups.starts
    by_size = np.argsort(sizes, kind="stable")
    for codes in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        size = sizes[codes[0]]
        if size and codes.size == 1:
            yield Batch(codes, order[np.newaxis, starts[codes[0]] : starts[codes[0]] + size])
        elif size:
            yield Batch(codes, order[starts[codes, np.newaxis] + np.arange(size)])


def sorted_rows(rows: Ints, value: np.ndarray) -> Ints:
    """A batch's row positions, with each group's in order of `value`."""
    order = np.argsort(value[rows], axis=1)
    order += np.arange(0, rows.size, rows.shape[1])[:, np.newaxis]
    return rows.ravel()[order]


def slices(total: int, most: int) -> Iterator[slice]:
    """Parts of a range with `most` items each, but at least one, to bound the memory in use."""
    most = max(most, 1)
    return (slice(start, min(start + most, total)) for start in range(0, total, most))


def in_blocks(by_row: Callable[..., Floats | tuple[Floats, ...]], *columns: np.ndarray) -> Floats:
    """`by_row(*columns)`, for arithmetic on each row by itself. Several results are stacked."""
    first = np.asarray(by_row(*(column[:BLOCK] for column in columns)))
    if (size := columns[0].size) <= BLOCK:
        return first
    result = np.empty((*first.shape[:-1], size))
    result[..., :BLOCK] = first
    for start in range(BLOCK, size, BLOCK):
        part = slice(start, start + BLOCK)
        result[..., part] = by_row(*(column[part] for column in columns))
    return result

"""Matrix products within each group, for all groups at once. Values are columns by rows."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.batches import slices
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups

# This many values stay in the processor's cache from one pass over them to the next.
CACHED_VALUES = 100_000
# Pieces are sized for at least this many columns, as work on them makes several more.
FEWEST_COLUMNS = 6
LONGEST_SHEET = 4096
FEW_COLUMNS = 12
SHORTEST_PIECE = 1024
SHORT_SHEET = 3000
_ONES = np.ones(CACHED_VALUES // FEWEST_COLUMNS)


class Stack:
    """Cuts each group's rows into sheets of one length, padded with 0, so that a single call of
    `matmul` serves every group. One group is a single sheet, which needs no copy."""

    def __init__(self, groups: Groups) -> None:
        self.groups = groups

    @cached_property
    def length(self) -> int:
        groups = self.groups
        longest, usual = int(groups.rows.max(initial=1)), -(-groups.codes.size // groups.size)
        return max(min(longest if longest <= 2 * usual else usual, LONGEST_SHEET), 1)

    @property
    def size(self) -> int:
        """The number of sheets."""
        return 1 if self.groups.size == 1 else self._owner.size

    @cached_property
    def _sheets(self) -> Ints:
        return np.maximum(-(-self.groups.rows // self.length), 1)

    @cached_property
    def _first(self) -> Ints:
        return np.cumsum(self._sheets) - self._sheets

    @cached_property
    def _owner(self) -> Ints:
        return np.repeat(np.arange(self.groups.size), self._sheets)

    @cached_property
    def _places(self) -> tuple[Ints, Ints]:
        """The rows in order of group, and the place of each in the sheets."""
        groups = self.groups
        offset = (self._first * self.length - groups.starts).repeat(groups.rows)
        return groups.order(), offset + np.arange(offset.size)

    @cached_property
    def _position(self) -> Ints:
        rows, places = self._places
        position = np.empty_like(places)
        position[rows] = places
        return position

    @cached_property
    def _source(self) -> tuple[Ints, Ints]:
        """The row at each place of the sheets, and the places that have none."""
        source, (rows, places) = np.full(self.size * self.length, -1), self._places
        source[places] = rows
        return source, (source < 0).nonzero()[0]

    @cached_property
    def _unit_weights(self) -> Floats:
        return (self._source[0] >= 0).astype(float).reshape(self.size, 1, self.length)

    def spread(self, values: Floats) -> Floats:
        """From columns by rows to sheets by columns by rows."""
        if self.groups.size == 1:
            return values[np.newaxis]
        if not values.size:
            return np.zeros((self.size, len(values), self.length))
        source, padding = self._source
        padded = values.take(source, axis=1)
        padded[:, padding] = 0
        return padded.reshape(len(values), self.size, self.length).transpose(1, 0, 2)

    def gather(self, of_sheets: Floats) -> Floats:
        """From sheets by rows back to the rows."""
        return of_sheets[0] if self.groups.size == 1 else of_sheets.ravel()[self._position]

    def of_sheets(self, per_group: Floats) -> Floats:
        return per_group if self.size == self.groups.size else per_group[self._owner]

    def first_rows(self, sheets: Floats) -> Floats:
        """Groups by columns; 0 for a group with no rows."""
        return sheets[:, :, 0] if self.groups.size == 1 else sheets[self._first, :, 0]

    def total(self, of_sheets: Floats) -> Floats:
        if len(of_sheets) == self.groups.size:
            return of_sheets
        return np.add.reduceat(of_sheets, self._first)

    def weights(self, weight: Floats | None) -> Floats | None:
        """As sheets. None weighs every row as 1, which will not do for padding."""
        if weight is None:
            return None if self.groups.size == 1 else self._unit_weights
        return self.spread(weight[np.newaxis])

    def totals(
        self, work: Callable[..., Sequence[Floats]], sheets: Floats, *more: Floats | None
    ) -> Sequence[Floats]:
        """Each group's totals of what `work` gives for each sheet. It works on pieces that stay in
        the processor's cache. Of `more`, an array with a single row has a value for each sheet."""
        count, width, length = sheets.shape
        most = max(CACHED_VALUES // max(width, FEWEST_COLUMNS), SHORTEST_PIECE)
        if count == 1 and length <= most:
            return work(sheets, *more)

        def of_piece(some: slice, rows: slice) -> Sequence[Floats]:
            own = (
                part if part is None else part[some] if part.shape[2] == 1 else part[some, :, rows]
                for part in (sheets, *more)
            )
            return work(*own)

        if count == 1:
            pieces = (of_piece(slice(None), rows) for rows in slices(length, most))
            return reduce(lambda total, piece: [*map(np.add, total, piece)], pieces)
        pieces = (of_piece(some, slice(None)) for some in slices(count, most // length))
        return [self.total(np.concatenate(parts)) for parts in zip(*pieces, strict=True)]

    def gram(self, sheets: Floats, weight: Floats | None) -> Floats:
        """Each group's X'WX. `weight` has a value for each row."""
        if len(sheets) == 1 and sheets.size <= CACHED_VALUES:
            return gram(sheets, weight)
        return self.totals(lambda *piece: [gram(*piece)], sheets, self.weights(weight))[0]


def weighted(values: Floats, weight: Floats | None) -> Floats:
    return values if weight is None else values * weight


def summed(sheets: Floats, weight: Floats | None) -> Floats:
    """Of a piece. A product with ones takes half the time of a plain sum."""
    return np.vecdot(sheets, _ONES[: sheets.shape[2]] if weight is None else weight)


def gram(sheets: Floats, weight: Floats | None) -> Floats:
    """Each sheet's X'WX. BLAS is slow at products of long, thin matrices, so those go in parts."""
    count, width, length = sheets.shape
    if count > 1 or width > FEW_COLUMNS:
        return weighted(sheets, weight) @ sheets.mT
    if length <= SHORT_SHEET:
        return np.vecdot(weighted(sheets, weight)[:, :, np.newaxis], sheets)
    columns, total = sheets[0], np.empty((width, width))
    for at, column in enumerate(columns):
        total[at, : at + 1] = total[: at + 1, at] = (
            columns[: at + 1] @ weighted(column, weight).ravel()
        )
    return total[np.newaxis]

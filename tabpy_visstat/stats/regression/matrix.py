"""The columns of a regression, with the products that a likelihood needs, in every group."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.batches import slices
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import EVERY_ROW, Groups
from tabpy_visstat.stats.regression.stacks import Stack, gram, weighted

MAPPED_VALUES = 2_000_000


class Sparse(NamedTuple):
    """Columns of which each row has only one, such as the categories of a predictor."""

    column: Ints
    value: Floats


class Matrix:
    """`dense` is columns by rows. Rows may be in any order, and a group may have none.

    With `sparse` columns, `positions` says where the dense ones stand among all `width`.
    """

    def __init__(
        self,
        dense: Floats,
        groups: Groups,
        sparse: tuple[Sparse, ...] = (),
        positions: Ints | None = None,
        width: int | None = None,
        stack: Stack | None = None,
    ) -> None:
        self.dense, self.groups, self.sparse = dense, groups, sparse
        self.positions = np.arange(len(dense)) if positions is None else positions
        self.width = len(dense) if width is None else width
        self.stack = stack or Stack(groups)
        self.is_plain = groups.size == 1 and not sparse

    @cached_property
    def sheets(self) -> Floats:
        return self.stack.spread(self.dense)

    @cached_property
    def extent(self) -> Floats:
        """For each column, a size that none of its values passes in any group."""
        of_dense = np.maximum(
            np.maximum.reduce(self.dense, 1, initial=0),
            -np.minimum.reduce(self.dense, 1, initial=0),
        )
        if not self.sparse:
            return of_dense
        extent = np.full(self.width, max(np.abs(part.value).max(initial=0) for part in self.sparse))
        extent[self.positions] = of_dense
        return extent

    @cached_property
    def cells(self) -> list[Ints]:
        """For each sparse part, every row's place in a flattened array of groups by columns."""
        return [self.groups.codes * self.width + part.column for part in self.sparse]

    def with_dense(self, values: Floats) -> "Matrix":
        """Other columns on the same rows."""
        return Matrix(values, self.groups, stack=self.stack)

    def with_values(self, dense: Floats, sparse: tuple[Sparse, ...]) -> "Matrix":
        """The same columns on the same rows, with other values."""
        return Matrix(dense, self.groups, sparse, self.positions, self.width, self.stack)

    def with_last(self, column: Floats) -> "Matrix":
        """With one more column."""
        dense = np.concatenate([self.dense, column[np.newaxis]])
        positions = np.concatenate([self.positions, [self.width]])
        return Matrix(dense, self.groups, self.sparse, positions, self.width + 1, self.stack)

    def take(self, rows: Bools | Ints | slice, groups: Groups | None = None) -> "Matrix":
        if rows is EVERY_ROW and groups is None:
            return self
        sparse = tuple(Sparse(part.column[rows], part.value[rows]) for part in self.sparse)
        if isinstance(rows, slice) or rows.dtype == bool:
            dense = np.ascontiguousarray(self.dense[:, rows])
        else:
            dense = self.dense.take(rows, axis=1)
        return Matrix(dense, groups or self.groups.take(rows), sparse, self.positions, self.width)

    def of_groups(self, chosen: Ints) -> tuple["Matrix", Ints]:
        """Only these groups, numbered from 0, and the positions of their rows."""
        code = np.full(self.groups.size, -1)
        code[chosen] = np.arange(chosen.size)
        codes = code[self.groups.codes]
        rows = np.flatnonzero(codes >= 0)
        return self.take(rows, Groups(codes[rows], chosen.size)), rows

    def column(self, at: int) -> Floats:
        if at in self.positions:
            return self.dense[np.searchsorted(self.positions, at)]
        return np.sum([part.value * (part.column == at) for part in self.sparse], axis=0)

    def block(self, rows: Ints | slice) -> Floats:
        """Every column of some rows."""
        dense = self.dense[:, rows]
        if not self.sparse:
            return dense
        whole = np.zeros((self.width, dense.shape[1]))
        whole[self.positions] = dense
        for part in self.sparse:
            whole[part.column[rows], np.arange(dense.shape[1])] += part.value[rows]
        return whole

    def times(self, coefficients: Floats) -> Floats:
        """Each row's linear predictor. Parameters past the columns are ignored."""
        if self.is_plain:
            return coefficients[0, : self.width].dot(self.dense)
        of_dense = self.stack.of_sheets(coefficients[:, np.newaxis, self.positions])
        linear = self.stack.gather((of_dense @ self.sheets)[:, 0])
        for part, cell in zip(self.sparse, self.cells, strict=True):
            linear += part.value * coefficients[:, : self.width].ravel()[cell]
        return linear

    def sums(self, weight: Floats) -> Floats:
        """X'w, as groups by columns."""
        if self.is_plain:
            return self.dense.dot(weight)[np.newaxis]
        of_sheets = self.sheets @ self.stack.spread(weight[np.newaxis]).mT
        sums = np.zeros((self.groups.size, self.width))
        sums[:, self.positions] = self.stack.total(of_sheets)[:, :, 0]
        for part, cell in zip(self.sparse, self.cells, strict=True):
            sums += self.sum_cells(cell, part.value * weight)
        return sums

    def sum_cells(self, cell: Ints, values: Floats) -> Floats:
        """Groups by columns, for one of `cells`."""
        shape = self.groups.size, self.width
        return np.bincount(cell, values, shape[0] * shape[1]).astype(float).reshape(shape)

    def gram(self, weight: Floats | None) -> Floats:
        """X'WX, as groups by columns by columns."""
        of_dense = self.stack.gram(self.sheets, weight)
        if not self.sparse:
            return of_dense
        # Half of each product goes in, and the transpose supplies the rest.
        half = np.zeros((self.groups.size, self.width, self.width))
        half[:, self.positions[:, np.newaxis], self.positions] = of_dense / 2
        for at, (part, cell) in enumerate(zip(self.sparse, self.cells, strict=True)):
            values = weighted(part.value, weight)
            for position, column in zip(self.positions, self.dense, strict=True):
                half[:, position] += self.sum_cells(cell, values * column)
            for other in self.sparse[at:]:
                pairs = cell * self.width + other.column
                sums = np.bincount(pairs, values * other.value, half.size).reshape(half.shape)
                half += sums / 2 if other is part else sums
        return half + half.mT

    def sums_and_gram(self, values: Floats, weight: Floats | None) -> Sequence[Floats]:
        """`sums(values)` and `gram(weight)`, reading the rows from memory only once."""
        if self.sparse:
            return self.sums(values), self.gram(weight)
        stack = self.stack
        return stack.totals(
            lambda columns, values, weight: (np.vecdot(columns, values), gram(columns, weight)),
            self.sheets,
            stack.weights(values),
            stack.weights(weight),
        )

    def mapped(self, matrix: Floats) -> Iterator[tuple[slice, Floats]]:
        """Its group's matrix times each row, as columns by some rows at a time. Only for dense."""
        for rows in slices(
            self.groups.codes.size if self.width else 0, MAPPED_VALUES // max(self.width, 1)
        ):
            some = self.take(rows)
            of_sheets = (some.stack.of_sheets(matrix) @ some.sheets).transpose(1, 0, 2)
            yield rows, np.array([some.stack.gather(column) for column in of_sheets])

    def quadratic(self, middle: Floats) -> Floats:
        """Each row's x'Mx, with its group's symmetric M, which may have further parameters."""
        middle = middle[:, : self.width, : self.width]
        of_dense = self.stack.of_sheets(middle[:, self.positions[:, np.newaxis], self.positions])
        total = self.stack.gather(np.einsum("spr,spr->sr", of_dense @ self.sheets, self.sheets))
        for part, cell in zip(self.sparse, self.cells, strict=True):
            for position, column in zip(self.positions, self.dense, strict=True):
                total += 2 * part.value * column * middle[:, position].ravel()[cell]
        for one, other in combinations_with_replacement(self.sparse, 2):
            pair = one.value * other.value * middle[self.groups.codes, one.column, other.column]
            total += pair if one is other else 2 * pair
        return total

"""Puts columns on one scale in each group, so that units and offsets cannot affect a fit."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.moments import ROUNDING_NOISE
from tabpy_visstat.stats.regression.collinearity import identity
from tabpy_visstat.stats.regression.fit import Fit
from tabpy_visstat.stats.regression.matrix import Matrix, Sparse
from tabpy_visstat.stats.regression.stacks import summed, weighted
from tabpy_visstat.stats.regression.wald import Coefficients

TINY = np.finfo(float).tiny


class Standardiser(NamedTuple):
    """`centre` and `spread` are groups by columns. An infinite spread turns a constant into 0.

    Sparse columns are not centred, which would fill them. With an intercept, it is column 0.
    """

    centre: Floats
    spread: Floats
    intercept: bool

    @classmethod
    def of(cls, x: Matrix, weight: Floats | None = None, intercept: bool = True) -> "Standardiser":
        total = np.maximum(x.groups.counted(weight), TINY)[:, np.newaxis]
        centre, spread = _dense_moments(x, weight, total)
        if x.sparse:
            of_dense, both = (centre, spread), np.zeros((2, x.groups.size, x.width))
            both[:, :, x.positions] = of_dense
            centre, spread = both
        for part, cell in zip(x.sparse, x.cells, strict=True):
            spread += np.sqrt(x.sum_cells(cell, weighted(part.value**2, weight)) / total)
        spread[spread <= ROUNDING_NOISE * np.abs(centre)] = np.inf
        if intercept:
            centre[:, 0], spread[:, 0] = 0, 1
        return cls(centre, spread, intercept)

    def __call__(self, x: Matrix, overwrite: bool = False) -> Matrix:
        """`overwrite` saves memory and time, if `x` is not needed again."""
        factor = np.reciprocal(self.spread)
        dense = np.subtract(x.dense, _of_rows(x, self.centre), out=x.dense if overwrite else None)
        dense *= _of_rows(x, factor)
        sparse = [
            Sparse(part.column, part.value * factor.ravel()[cell])
            for part, cell in zip(x.sparse, x.cells, strict=True)
        ]
        return x.with_values(dense, tuple(sparse))

    def coefficients(self, fit: Fit, df: Floats | None = None) -> Coefficients:
        """Those of the columns as they were given."""
        width = self.spread.shape[1]
        forms = identity(fit.kept.shape[1])[:width] / self.spread[:, :, np.newaxis]
        if self.intercept:
            forms[:, 0, :width] -= self.centre / self.spread
        return fit.combinations(forms, fit.kept[:, :width], df)


def _dense_moments(x: Matrix, weight: Floats | None, total: Floats) -> tuple[Floats, Floats]:
    """In one pass. Distances from a group's first row keep the digits, and are 0 for a constant."""
    stack, sheets = x.stack, x.sheets
    if not sheets.size:
        return np.zeros((x.groups.size, len(x.dense))), np.zeros((x.groups.size, len(x.dense)))
    first = stack.first_rows(sheets)
    origin = stack.of_sheets(first)[:, :, np.newaxis]
    once, twice = stack.totals(_distances, sheets, origin, stack.weights(weight))
    shift = once / total
    return first + shift, np.sqrt(np.abs(twice / total - shift * shift))


def _distances(sheets: Floats, origin: Floats, weight: Floats | None) -> tuple[Floats, Floats]:
    distance = sheets - origin
    return summed(distance, weight), np.vecdot(distance, weighted(distance, weight))


def _of_rows(x: Matrix, per_group: Floats) -> Floats:
    """From groups by columns to what broadcasts against the dense columns by rows."""
    per_group = per_group[:, x.positions].T if x.sparse else per_group.T
    return per_group if x.groups.size == 1 else per_group.take(x.groups.codes, axis=1)

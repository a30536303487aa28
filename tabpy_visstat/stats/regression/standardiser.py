"""Puts columns on one scale in each group, so that units and offsets cannot affect a fit."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, any_of
from tabpy_visstat.stats.core.moments import ROUNDING_NOISE
from tabpy_visstat.stats.regression.collinearity import identity
from tabpy_visstat.stats.regression.fit import Fit
from tabpy_visstat.stats.regression.matrix import Matrix, Sparse
from tabpy_visstat.stats.regression.stacks import summed, weighted
from tabpy_visstat.stats.regression.wald import Coefficients

TINY = np.finfo(float).tiny
# A variance below this share of the squared mean has lost too many digits to it.
FAINT_VARIANCE = 1e-6


class Standardiser(NamedTuple):
    """`centre` and `spread` are groups by columns. An infinite spread turns a constant into 0.

    Sparse columns are not centred, which would fill them. With an intercept, it is column 0.
    """

    centre: Floats
    spread: Floats
    intercept: bool

    def __call__(self, x: Matrix) -> Matrix:
        """Overwrites `x`."""
        _rescale(x, self.centre[:, x.positions], self.spread[:, x.positions])
        return _with_sparse_rescaled(x, self.spread)

    def coefficients(self, fit: Fit, df: Floats | None = None) -> Coefficients:
        """Those of the columns as they were given."""
        width = self.spread.shape[1]
        forms = identity(fit.kept.shape[1])[:width] / self.spread[:, :, np.newaxis]
        if self.intercept:
            forms[:, 0, :width] -= self.centre / self.spread
        return fit.combinations(forms, fit.kept[:, :width], df)


def standardised(
    x: Matrix, weight: Floats | None = None, intercept: bool = True
) -> tuple[Standardiser, Matrix]:
    """Overwrites `x`."""
    centre, spread = np.zeros(shape := (x.groups.size, x.width)), np.zeros(shape)
    if x.width > intercept and x.groups.codes.size:
        total = np.maximum(x.groups.counted(weight), TINY)[:, np.newaxis]
        varying = x.with_dense(x.dense[intercept:])
        places = x.positions[intercept:] if x.sparse else slice(intercept, None)
        centre[:, places], spread[:, places] = moments = _dense_moments(varying, weight, total)
        _rescale(varying, *moments)
        for part, cell in zip(x.sparse, x.cells, strict=True):
            spread += np.sqrt(x.sum_cells(cell, weighted(part.value**2, weight)) / total)
    spread[spread == 0] = np.inf
    if intercept:
        spread[:, 0] = 1
    return Standardiser(centre, spread, intercept), _with_sparse_rescaled(x, spread)


def _dense_moments(x: Matrix, weight: Floats | None, total: Floats) -> tuple[Floats, Floats]:
    stack, weights = x.stack, x.stack.weights(weight)

    def of(sheets: Floats) -> tuple[Floats, Floats]:
        once, twice = stack.totals(_powers, sheets, weights)
        return (mean := once / total), twice / total - mean * mean

    centre, variance = of(x.sheets)
    if any_of(variance < FAINT_VARIANCE * centre * centre):
        # Distances from a group's first row keep the digits, and are 0 for a constant.
        first = stack.first_rows(x.sheets)
        shift, variance = of(x.sheets - stack.of_sheets(first)[:, :, np.newaxis])
        centre = first + shift
    spread = np.sqrt(np.abs(variance))
    spread[spread <= ROUNDING_NOISE * np.abs(centre)] = np.inf
    return centre, spread


def _powers(sheets: Floats, weight: Floats | None) -> tuple[Floats, Floats]:
    return summed(sheets, weight), np.vecdot(sheets, weighted(sheets, weight))


def _rescale(x: Matrix, centre: Floats, spread: Floats) -> None:
    x.dense -= _of_rows(x, centre)
    x.dense *= _of_rows(x, np.reciprocal(spread))


def _of_rows(x: Matrix, per_group: Floats) -> Floats:
    """From groups by columns to what broadcasts against the columns by rows."""
    return per_group.T if x.groups.size == 1 else per_group.T.take(x.groups.codes, axis=1)


def _with_sparse_rescaled(x: Matrix, spread: Floats) -> Matrix:
    sparse = [
        Sparse(part.column, part.value / spread.ravel()[cell])
        for part, cell in zip(x.sparse, x.cells, strict=True)
    ]
    return x.with_values(x.dense, tuple(sparse))

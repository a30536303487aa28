"""Least squares in every group. Its likelihood is quadratic, so it needs no search."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, any_of, diagonals
from tabpy_visstat.stats.regression.collinearity import apply, independent_columns, inverse
from tabpy_visstat.stats.regression.fit import Derivatives, Fit
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.stacks import weighted

# Rounding counts for more where a column is nearly collinear, or the fit nearly exact. Past this
# variance inflation, divided by 1 - R squared, the solution is refined from its own residuals.
MOST_INFLATION = 1e3
REFINEMENTS = 2


def least_squares(x: Matrix, outcome: Floats, size: Floats | None, squares: Floats) -> Fit:
    """`squares` is each group's sum of `size` times the squared outcome. The covariance and the
    log-likelihood are those for errors with a variance of 1."""
    score, information = x.sums_and_gram(weighted(outcome, size), size)
    kept = independent_columns(information)
    covariance = inverse(information, kept)
    parameters = apply(covariance, score)
    left = squares - np.vecdot(parameters, score)
    inflation = diagonals(covariance) * diagonals(information)
    if any_of(inflation.T * squares > MOST_INFLATION * left):
        for _ in range(REFINEMENTS):
            parameters += apply(covariance, x.sums(weighted(outcome - x.times(parameters), size)))
    return Fit(
        parameters,
        covariance,
        kept,
        converged=(x.groups.rows > 0) & np.isfinite(left),
        separated=np.zeros(len(kept), bool),
        escape=np.zeros(covariance.shape),
        log_likelihood=-0.5 * left,
        at_start=Derivatives(-0.5 * squares, score, information),
        last_step=np.zeros(kept.shape),
    )

"""Linear, logistic and Poisson likelihoods, which are sums over the rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.moments import means
from tabpy_visstat.stats.regression.fit import Derivatives, Fit
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.newton import LONGEST_FIRST_MOVE, Likelihood, maximise
from tabpy_visstat.stats.regression.stacks import gram, summed, weighted

# For rows of size 1: the log-likelihood less constants, its slope, and minus its second derivative,
# which is None if it is always 1.
RowTerms = tuple[Floats, Floats, Floats | None]


class Family(NamedTuple):
    """`link` gives the linear predictor of a mean. `terms` takes that predictor and the outcome."""

    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    terms: Callable[[Floats, Floats], RowTerms]


def _linear_terms(linear: Floats, outcome: Floats) -> RowTerms:
    residual = outcome - linear
    return -0.5 * residual * residual, residual, None


def _logistic_terms(linear: Floats, share: Floats) -> RowTerms:
    # Working from the rarer outcome keeps the digits of chances that are close to 0 or 1.
    odds = np.exp(-np.abs(linear))
    likelier = 1 / (1 + odds)
    rarer, surprise = odds * likelier, share - 0.5 - np.copysign(0.5, linear)
    residual = surprise + np.copysign(rarer, linear)
    return surprise * linear + np.log(likelier), residual, rarer * likelier


def _poisson_terms(linear: Floats, rate: Floats) -> RowTerms:
    mean = np.exp(linear)
    return rate * linear - mean, rate - mean, mean


def _same(values: Floats) -> Floats:
    return values


LINEAR = Family(_same, _same, _linear_terms)
# The lambdas put off loading scipy.special until it is used.
LOGISTIC = Family(
    lambda mean: scipy.special.logit(mean),
    lambda linear: 1 / (1 + np.exp(-linear)),
    _logistic_terms,
)
POISSON = Family(np.log, np.exp, _poisson_terms)


def fit_family(family: Family, x: Matrix, outcome: Floats, size: Floats | None = None) -> Fit:
    """`outcome` is each row's mean over `size` units. The first column is the intercept, and the
    search starts from the model that has nothing else."""

    def narrow(groups: Ints) -> Likelihood:
        fewer, rows = x.of_groups(groups)
        return row_sums(family.terms, fewer, outcome[rows], size if size is None else size[rows])

    start = np.zeros((x.groups.size, x.width))
    with np.errstate(all="ignore"):
        start[:, 0] = family.link(means(outcome, x.groups, size))
    likelihood = row_sums(family.terms, x, outcome, size)
    first_move = np.inf if family is LINEAR else LONGEST_FIRST_MOVE
    return maximise(likelihood, x, start, narrow=narrow, first_move=first_move)


def row_sums(
    terms: Callable[[Floats, Floats], RowTerms], x: Matrix, outcome: Floats, size: Floats | None
) -> Likelihood:
    """A likelihood in which each row depends on the parameters only by its linear predictor."""
    stack = x.stack
    # The information of a linear model does not depend on the parameters.
    constant = [x.gram(size)] if terms is _linear_terms else []

    def all_at_once(parameters: Floats) -> Derivatives:
        value, slope, bend = terms(x.times(parameters), outcome)
        information = constant[0] if bend is None else x.gram(weighted(bend, size))
        return Derivatives(x.groups.dot(value, size), x.sums(weighted(slope, size)), information)

    if x.sparse:
        return all_at_once
    outcomes, sizes = stack.spread(outcome[np.newaxis]), stack.weights(size)

    def of_piece(
        columns: Floats, parameters: Floats, outcome: Floats, size: Floats | None
    ) -> list[Floats]:
        value, slope, bend = terms(parameters.mT @ columns, outcome)
        sums = [summed(value, size)[:, 0], np.vecdot(columns, weighted(slope, size))]
        return sums if bend is None else [*sums, gram(columns, weighted(bend, size))]

    def piece_by_piece(parameters: Floats) -> Derivatives:
        """This stays in the processor's cache, and takes less than half the time."""
        own = stack.of_sheets(parameters)[:, :, np.newaxis]
        return Derivatives._make(
            [*stack.totals(of_piece, x.sheets, own, outcomes, sizes), *constant]
        )

    return piece_by_piece

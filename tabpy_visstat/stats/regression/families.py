"""Logistic and Poisson likelihoods, which are sums over the rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.moments import means
from tabpy_visstat.stats.regression.fit import Derivatives, Fit
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.newton import Likelihood, maximise
from tabpy_visstat.stats.regression.stacks import gram, summed, weighted

# For rows of size 1: the log-likelihood less constants, its slope, and minus its second derivative.
RowTerms = tuple[Floats, Floats, Floats]
LARGEST_SHIFT = 3.0


class Family(NamedTuple):
    """`link` gives the linear predictor of a mean. `terms` takes that predictor and the outcome."""

    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    terms: Callable[[Floats, Floats], RowTerms]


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
        return _likelihood(family, fewer, outcome[rows], size if size is None else size[rows])

    start = np.zeros((x.groups.size, x.width))
    with np.errstate(all="ignore"):
        start[:, 0] = family.link(means(outcome, x.groups, size))
    return maximise(_likelihood(family, x, outcome, size), x, start, narrow=narrow)


def _likelihood(family: Family, x: Matrix, outcome: Floats, size: Floats | None) -> Likelihood:
    plain = row_sums(family.terms, x, outcome, size)
    if family is not POISSON:
        return plain
    events = x.groups.dot(outcome, size)

    def at_best_intercept(parameters: Floats) -> Derivatives:
        """Newton's steps overshoot an exponential. Scaling the fitted counts to add up to the
        events takes no pass over the rows, and often saves a step or two. It moves the intercept
        in `parameters` itself."""
        value, score, information = plain(parameters)
        ratio = events / information[:, 0, 0]
        # After a wild step, the subtractions below would leave nothing but rounding error.
        ratio[~(np.abs(np.log(ratio)) < LARGEST_SHIFT)] = 1
        shift = np.log(ratio)
        parameters[:, 0] += shift
        added = (ratio - 1)[:, np.newaxis] * information[:, 0]
        return Derivatives(
            value + events * shift - added[:, 0],
            score - added,
            information * ratio[:, np.newaxis, np.newaxis],
        )

    return at_best_intercept


def row_sums(
    terms: Callable[[Floats, Floats], RowTerms], x: Matrix, outcome: Floats, size: Floats | None
) -> Likelihood:
    """A likelihood in which each row depends on the parameters only by its linear predictor."""
    stack = x.stack

    def all_at_once(parameters: Floats) -> Derivatives:
        value, slope, bend = terms(x.times(parameters), outcome)
        score, information = x.sums_and_gram(weighted(slope, size), weighted(bend, size))
        return Derivatives(x.groups.dot(value, size), score, information)

    if x.sparse:
        return all_at_once
    outcomes, sizes = stack.spread(outcome[np.newaxis]), stack.weights(size)

    def of_piece(
        columns: Floats, parameters: Floats, outcome: Floats, size: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        value, slope, bend = terms(parameters.mT @ columns, outcome)
        if size is not None:
            slope, bend = slope * size, bend * size
        return summed(value, size)[:, 0], np.vecdot(columns, slope), gram(columns, bend)

    def piece_by_piece(parameters: Floats) -> Derivatives:
        """This stays in the processor's cache, and takes less than half the time."""
        own = stack.of_sheets(parameters)[:, :, np.newaxis]
        return Derivatives(*stack.totals(of_piece, x.sheets, own, outcomes, sizes))

    return piece_by_piece

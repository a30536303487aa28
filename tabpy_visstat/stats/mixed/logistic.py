"""Logistic regression with random intercepts for two factors, allowing for thin data."""

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.mixed.crossed_effects import Crossing
from tabpy_visstat.stats.mixed.laplace_logistic import Laplace
from tabpy_visstat.stats.mixed.laplace_search import Maximum
from tabpy_visstat.stats.regression.families import LOGISTIC, fit_family
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.standardiser import standardised
from tabpy_visstat.stats.regression.wald import Coefficients

ZERO_SD = 1e-4


class MixedLogistic:
    """One group, whose first column is the intercept.

    Trials that the columns predict perfectly would send coefficients to infinity. In that limit
    they add nothing to the likelihood, so the model is fitted to the others, and what those leave
    open is NaN. The model without random effects finds them.
    """

    def __init__(
        self, x: Matrix, outcome: Floats, factors: tuple[Groups, Groups], as_glmer: bool
    ) -> None:
        self._scale, z = standardised(x)
        self._fit = start = fit_family(LOGISTIC, z, outcome)
        self.separated = start.undetermined(z)
        rows = selection(~self.separated)
        if self.separated.any():
            z, outcome = z.take(rows), outcome[rows]
            start = fit_family(LOGISTIC, z, outcome)
        factors = factors[0].take(rows), factors[1].take(rows)
        self.free = _estimable(*factors)
        self.converged = False
        self.variance, self.log_likelihood = np.full(2, np.nan), np.nan
        if not start.converged[0]:
            return
        used = [
            f if free else Groups.single(outcome.size)
            for f, free in zip(factors, self.free, strict=True)
        ]
        order = slice(None, None, 1 if used[0].size >= used[1].size else -1)
        model = Laplace(z, outcome, Crossing(*used[order]))
        free = np.append(start.kept[0], self.free[order])
        self._best = best = Maximum(model, start.parameters[0], free)
        self.converged = best.converged
        if not self.converged:
            return
        if as_glmer:
            best.follow_glmer()
        self._fit = self._fit._replace(parameters=best.parameters[np.newaxis, :-2])
        sd = best.parameters[-2:][order]
        self.variance = np.where(self.free, np.where(np.abs(sd) < ZERO_SD, 0, sd * sd), np.nan)
        self.log_likelihood = best.evaluate(best.parameters)[0]
        modes = model.crossing.split(model.mode(best.parameters).effects)[order]
        self._effects = [
            sd[at] * modes[at] if self.free[at] else np.zeros(factors[at].size) for at in (0, 1)
        ]

    @property
    def df(self) -> int:
        return int(self._fit.kept.sum() + self.free.sum())

    def coefficients(self) -> Coefficients:
        """Not worked out with the fit, since their errors can take longer than it does."""
        if not self.converged:
            return Coefficients.null(*self._fit.kept.shape)
        covariance = self._best.covariance()[np.newaxis]
        return self._scale.coefficients(self._fit._replace(covariance=covariance))

    def probability(self, x: Matrix, factors: tuple[Groups, Groups]) -> Floats:
        """With each level's most likely effect, which is 0 for a level with no fitted trial."""
        if not self.converged:
            return np.full(x.groups.codes.size, np.nan)
        z = self._scale(x)
        log_odds = z.times(self._fit.parameters)
        for effects, factor in zip(self._effects, factors, strict=True):
            log_odds += factor.expand(effects)
        return np.where(self._fit.undetermined(z), np.nan, scipy.special.expit(log_odds))


def work(trials: int, many: int, few: int, terms: int, as_glmer: bool) -> float:
    """A rough count of the trials that a fit passes over, with its algebra counted as such.

    The search takes about 15 gradients, and the errors one more for each term.
    """
    coupling = few * min(many * few / 1_500, trials / 150)
    return (15 + terms) * (3 if as_glmer else 1) * (trials + coupling + few**3 / 6_000)


def _estimable(first: Groups, second: Groups) -> Bools:
    """A variance needs two levels, one with two trials, and not the other factor's very levels."""
    levels = [np.count_nonzero(factor.rows) for factor in (first, second)]
    free = np.array([1 < count < first.codes.size for count in levels])
    if free.all() and levels[0] == levels[1] == first.crossed(second).size:
        free[1] = False
    return free

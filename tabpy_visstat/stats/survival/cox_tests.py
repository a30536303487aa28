"""Tests of a Cox model as a whole, and of proportional hazards. They match R's coxph and cox.zph,
except that all are robust where the model's errors are."""

from dataclasses import dataclass

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats, diagonals
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import one_df_p
from tabpy_visstat.stats.core.moments import means
from tabpy_visstat.stats.regression.collinearity import (
    UNEXPLAINED_SHARE,
    apply,
    independent_columns,
    inverse,
    restricted,
)
from tabpy_visstat.stats.regression.wald import chi_squared_p
from tabpy_visstat.stats.survival.cox import CoxModel
from tabpy_visstat.stats.survival.cox_likelihood import Point
from tabpy_visstat.stats.survival.kaplan_meier import Curves
from tabpy_visstat.stats.survival.risk_sets import risk_sets


@dataclass(frozen=True)
class CoxTests:
    model: CoxModel

    @cached_property
    def _tested(self) -> Bools:
        return self.model.fit.kept & self.model.fitted[:, np.newaxis]

    @property
    def df(self) -> Floats:
        return np.where(self.model.fitted, self._tested.sum(axis=1), np.nan)

    @cached_property
    def _null_score_variance(self) -> Floats:
        model = self.model
        if not model.is_robust:
            return model.fit.at_start.information
        null = Point(model.likelihood, np.zeros_like(model.fit.parameters))
        return model.score_variance(model.unit_scores(null.score_residuals()))

    @property
    def lr_p(self) -> Floats:
        """If robust, with Rao and Scott's second-order correction for the design effects."""
        fit, df = self.model.fit, self.df
        statistic = 2 * np.maximum(fit.log_likelihood - fit.at_start.log_likelihood, 0)
        if not self.model.is_robust:
            return scipy.special.chdtrc(df, statistic)
        effects = inverse(fit.at_start.information, fit.kept) @ self._null_score_variance
        total, squares = np.einsum("gii->g", effects), np.einsum("gij,gji->g", effects, effects)
        return scipy.special.chdtrc(total**2 / squares + 0 * df, statistic * total / squares)

    @property
    def wald_p(self) -> Floats:
        return self.model.coefficients.joint_p(self._tested)

    @property
    def score_p(self) -> Floats:
        return chi_squared_p(self.model.fit.at_start.score, self._null_score_variance, self._tested)

    @cached_property
    def _elapsed(self) -> Floats:
        """At each node: 1 - Kaplan-Meier just before it, over all strata, centred on the events."""
        model, sets, likelihood = self.model, self.model.sets, self.model.likelihood
        pooled = sets
        if sets.line.runs.size > model.groups.size:
            pooled = risk_sets(sets.rows, model.groups)
        steps = pooled.exit_step[likelihood.changes.row[likelihood.first]]
        survival, groups = Curves(pooled).survival[steps - 1], likelihood.node_groups
        mean = means(survival, groups, likelihood.weight)
        return groups.broadcast(mean) - survival

    @cached_property
    def _drift(self) -> tuple[Floats, Floats]:
        """The score and its variance for coefficients that change with `_elapsed`."""
        model, likelihood, point = self.model, self.model.likelihood, self.model.near
        weights = [tilted := likelihood.weight * self._elapsed, tilted * self._elapsed]
        expected = [point.expected(weight) for weight in weights]
        once, twice = point.information(*zip(weights, expected, strict=True))
        score = likelihood.z.sums(likelihood.observed_at(self._elapsed) - expected[0])
        # The rest of the way to the maximum.
        score -= apply(once, model.fit.last_step)
        share = once @ self._plain_covariance()
        variance = twice - share @ once
        least = UNEXPLAINED_SHARE * diagonals(model.fit.at_start.information)
        testable = (diagonals(variance) > least) & model.coefficients.finite
        score[~testable] = np.nan
        if model.is_robust:
            scores = model.unit_scores(point.score_residuals())
            for units, explained in scores.mapped(share):
                scores.dense[:, units] = -explained
            scores = model.unit_scores(point.score_residuals(self._elapsed), onto=scores)
            variance = model.score_variance(scores)
        return score, variance

    def _plain_covariance(self) -> Floats:
        """The fit's, unless exact ties make that of another likelihood."""
        model = self.model
        if not model.has_exact_ties:
            return model.fit.covariance
        plain, finite = model.near.derivatives().information, model.coefficients.finite
        return inverse(plain, finite & independent_columns(restricted(plain, finite)))

    @cached_property
    def ph_p(self) -> Floats:
        score, variance = self._drift
        return one_df_p(np.square(score) / diagonals(variance))

    @cached_property
    def ph_global_p(self) -> Floats:
        return chi_squared_p(*self._drift, self._tested)

"""The arguments and the analysis of `rate_posterior`."""

from dataclasses import replace

import numpy as np
import scipy

from tabpy_visstat.calls import options
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.calls.notes import CHECK_COMPUTE_USING, Notes
from tabpy_visstat.calls.options import CONFIDENCE, FREQUENCY
from tabpy_visstat.functions.core import comparisons
from tabpy_visstat.functions.core.trials import SUCCESSES, read_trials
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.intervals.beta import Beta
from tabpy_visstat.stats.intervals.beta_prior import MOST_WEIGHT, fit_prior
from tabpy_visstat.stats.intervals.highest_rate import highest
from tabpy_visstat.stats.intervals.two_proportions import Arm

SHAPES = {"uniform": 1.0, "jeffreys": 0.5}
FEWEST_FOR_A_PRIOR = 5
FEWEST_FOR_FIRM_LIMITS = 30
MOST_CONDITIONS = 300_000

CONDITION = replace(
    comparisons.CONDITION,
    doc="What has a rate, such as a variant or a city; by default each mark.",
    required=False,
    pools_marks=True,
)
PRIOR = options.choice(
    "prior",
    "What is believed before the data. `empirical` learns it from all of the group's conditions.",
    *SHAPES,
    "empirical",
)


def _shape(name: str, doc: str) -> options.Option[float | None]:
    accepts = f"a number from 0.01 to {MOST_WEIGHT:,.0f}"
    return options.number(name, doc, None, accepts, lambda value: 0.01 <= value <= MOST_WEIGHT)


PRIOR_SUCCESSES = _shape("prior_successes", "Your own prior, as successes seen beforehand.")
PRIOR_FAILURES = _shape("prior_failures", "The failures seen with them.")
THRESHOLD = options.fraction(
    "threshold",
    "The rate for `probability_above`.",
    "a rate between 0 and 1, such as 0.05, or a percentage with its sign",
    lambda value: 0 < value < 1,
)
BEST = options.choice("best", "Which rate is the best one.", "highest", "lowest")


class Posteriors(Analysis):
    """Here each of `groups` is one condition of one of the call's groups."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.trials = read_trials(call)
        self.arms = Arm(*self.trials.totals(self.groups))
        self.n = self.arms.n
        self._refuse_misuse()
        first = self.groups.first
        self.families = call.groups.take(first)
        self.named = (
            ~call[CONDITION].null[first] if CONDITION in call else np.ones(first.size, bool)
        )
        self.entrants = self.named & (self.n > 0)
        self.rivals = self.families.expand(self.families.sum(self.entrants))
        self.prior, self.no_spread = self._prior()
        known = np.where(self.groups.sum(self.trials.usable) > 0, 0, np.nan)
        self.posterior = Beta(
            self.prior.a + self.arms.successes + known, self.prior.b + self.arms.failures + known
        )

    @cached_property
    def groups(self) -> Groups:
        if CONDITION in self.call:
            return self.call.grouped_by(GROUP, CONDITION)
        return Groups.each(self.call.size)

    def _refuse_misuse(self) -> None:
        if self.groups.size > MOST_CONDITIONS:
            raise InputError(
                f"there are {self.groups.size:,} rates, past the limit of {MOST_CONDITIONS:,}.",
                remedy="As condition, pass the field whose values you are comparing.",
                argument=CONDITION.name,
            )
        refuse_where(
            self.groups.expand(self.n > MOST_WEIGHT),
            f"the condition of {{mark}} has more than {MOST_WEIGHT:,.0f} trials.",
        )
        if CONDITION not in self.call and (self.call[SUCCESSES].are_flags or self.call[FREQUENCY]):
            raise InputError(
                f"successes is true/false, so each {self.call.noun} holds only one outcome.",
                remedy="Add condition, to say what has a rate.",
                argument=CONDITION.name,
            )

    def _prior(self) -> tuple[Beta, Bools]:
        call, size = self.call, self.groups.size
        if call[PRIOR] != "empirical":
            shapes = (call[own] or SHAPES[call[PRIOR]] for own in (PRIOR_SUCCESSES, PRIOR_FAILURES))
            return Beta(*(np.full(size, shape) for shape in shapes)), np.zeros(size, bool)
        mixed = self.entrants & (self.arms.successes > 0) & (self.arms.failures > 0)
        fittable = self.families.expand(self.families.sum(mixed) > 0)
        fittable = fittable & (self.rivals >= FEWEST_FOR_A_PRIOR)
        results = np.full((3, size), np.nan)
        if fittable.any():
            families = Groups.occurring(self.families.codes[fittable])
            arms, entrants = self.arms.take(fittable), self.entrants[fittable]
            beta, no_spread = fit_prior(arms.take(entrants), families.take(entrants))
            results[:, fittable] = np.array([*beta, no_spread])[:, families.codes]
        return Beta(results[0], results[1]), results[2] == 1

    def limit(self, side: int) -> Floats:
        return self.posterior.quantile((1 + side * self.call[CONFIDENCE]) / 2)

    @property
    def probability_above(self) -> Floats:
        logit = np.full(self.groups.size, scipy.special.logit(self.call[THRESHOLD]))
        return self.posterior.mirrored.below(-logit)

    @cached_property
    def contest(self) -> Floats:
        """Each condition's chance of being the best, and its expected loss."""
        racing = self.entrants & (self.rivals > 1) & ~np.isnan(self.prior.a)
        beta, families = self.posterior.take(racing), self.families.take(racing)
        if self.call[BEST] == "lowest":
            beta = beta.mirrored
        results = np.full((2, self.groups.size), np.nan)
        if racing.any():
            chance, mean = highest(beta, families)
            results[:, racing] = chance, np.maximum(families.expand(mean) - beta.mean, 0)
        return results

    def _leads_by_the_prior(self) -> Bools:
        """The best by its estimate, though no better than its group's pooled rate by its data."""
        sign, families = 1 if self.call[BEST] == "highest" else -1, self.families
        estimate = np.where(self.entrants, sign * self.posterior.mean, np.nan)
        totals = (families.sum(part * self.entrants) for part in (self.arms.successes, self.n))
        ahead = sign * (self.arms.successes / self.n - families.expand(np.divide(*totals)))
        return (estimate == families.expand(families.max(estimate))) & (ahead < 0)

    def explain(self, notes: Notes) -> None:
        self.trials.explain(notes)
        notes.groups(~self.named, comparisons.NULL_CONDITION)
        notes.groups(self.n == 0, "There are no trials, so this takes no part in the comparison.")
        if self.call[PRIOR] != "empirical":
            alone = self.entrants & (self.rivals < 2)
            notes.groups(alone, "There is no other rate to compare with.", CHECK_COMPUTE_USING)
            notes.groups(
                self._leads_by_the_prior(),
                "It leads only because it has few trials, and the prior draws it towards a rate "
                "far from the others.",
                "Wait for more trials, or give prior_successes and prior_failures that suit the "
                "usual rate.",
            )
            return
        few = self.rivals < FEWEST_FOR_A_PRIOR
        notes.groups(
            few,
            f"An empirical prior needs {FEWEST_FOR_A_PRIOR} rates or more.",
            CHECK_COMPUTE_USING,
        )
        notes.groups(
            ~few & np.isnan(self.prior.a),
            "Every rate is 0 or 1, so there is no empirical prior. Use larger conditions.",
        )
        notes.groups(
            ~np.isnan(self.prior.a) & (self.rivals < FEWEST_FOR_FIRM_LIMITS),
            f"A prior from fewer than {FEWEST_FOR_FIRM_LIMITS} rates makes results too sure.",
        )
        notes.groups(
            self.no_spread,
            "The rates differ no more than chance would make them, so all are near the average.",
        )

"""The difference between each condition's rate and that of a baseline: the A/B test."""

import numpy as np

from tabpy_visstat.calls import options, pictures
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE, FREQUENCY
from tabpy_visstat.calls.outputs import ROWS, per_group
from tabpy_visstat.functions.core.comparisons import (
    ADJUST,
    BASELINE,
    BASELINE_NAME,
    CONDITION,
    CONDITIONS,
    NO_BASELINE,
    P_OUTPUTS,
    Comparisons,
)
from tabpy_visstat.functions.core.trials import TRIAL_COLUMNS, read_trials
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.estimates import Interval
from tabpy_visstat.stats.intervals.fisher import fisher_p, possible_successes
from tabpy_visstat.stats.intervals.two_proportions import (
    Arm,
    chi_square,
    koopman_interval,
    needed_trials,
    newcombe_interval,
    paired_chi_square,
)

LEAST_EXPECTED = 5
MOST_TERMS_OF_A_TABLE = 5_000_000
MOST_TERMS = 150_000_000

METHOD = options.choice(
    "method",
    f"`auto` is chi-square, or Fisher's where an expected count is under {LEAST_EXPECTED}.",
    "auto",
    "chi-square",
    "fisher",
)
TARGET_LIFT = options.fraction(
    "target_lift",
    "The smallest lift worth finding, for `needed_count`: 0.1 takes a rate of 0.05 to 0.055.",
    "a number between -1 and 1 other than 0, such as 0.1, or a percentage with its sign",
    lambda value: value > -1 and value != 0,
)
POWER = options.level("power", "The chance of finding that lift, if it is there.", 0.8)


class ProportionDifferences(Comparisons):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.trials = read_trials(call).needing(CONDITION.name, call[CONDITION].null)
        self.arms = Arm(*self.trials.totals(self.groups))
        self.n = self.arms.n
        self.has_baseline = (self.versus != NO_BASELINE) & (self.n[self.versus] > 0)
        self.tested = self.compared & self.has_baseline & (self.n > 0)
        self.against = self.arms.take(self.versus).only(self.tested)

    @cached_property
    def interval(self) -> Interval:
        return newcombe_interval(self.arms, self.against, self.call[CONFIDENCE])

    @cached_property
    def ratio_interval(self) -> Interval:
        return koopman_interval(self.arms, self.against, self.call[CONFIDENCE])

    @cached_property
    def p(self) -> Floats:
        p, least_expected = paired_chi_square(self.arms, self.against)
        exact = self.tested & (self.call[METHOD] != "chi-square")
        if self.call[METHOD] == "auto":
            exact &= least_expected < LEAST_EXPECTED
        if exact.any():
            pair = self.arms.take(exact), self.against.take(exact)
            _, terms = possible_successes(*pair)
            if terms.max() > MOST_TERMS_OF_A_TABLE or terms.sum() > MOST_TERMS:
                raise InputError(
                    "these counts are too large, or too many, for Fisher's test.",
                    remedy="Leave method at auto, or send fewer groups.",
                    argument=METHOD.name,
                )
            p[exact] = fisher_p(*pair)
        return p

    @cached_property
    def _family_sizes(self) -> Floats:
        return self.families.expand(self.families.sum(self.n > 0))

    @cached_property
    def overall_p(self) -> Floats:
        tried = self.n > 0
        p, least_expected = chi_square(self.arms.take(tried), self.families.take(tried))
        if self.call[METHOD] != "chi-square":
            p[least_expected < LEAST_EXPECTED] = np.nan
        only_pair = self.families.expand(self.families.max(self.p))
        is_pair = (self._family_sizes == 2) & self.has_baseline
        return np.where(tried, np.where(is_pair, only_pair, self.families.expand(p)), np.nan)

    @property
    def _can_plan(self) -> Bools:
        return self.has_baseline & (self.condition >= 0)

    @cached_property
    def needed_count(self) -> Floats:
        rate = np.where(self._can_plan, self.arms.rate[self.versus], np.nan)
        target = rate * (1 + (self.call[TARGET_LIFT] or np.nan))
        return needed_trials(rate, target, self.call[CONFIDENCE], self.call[POWER])

    def explain(self, notes: Notes) -> None:
        self.trials.explain(notes)
        super().explain(notes)
        notes.groups((self.n == 0) & (self.condition >= 0), "There are no trials.")
        notes.groups(self.compared & ~self.has_baseline, "The baseline has no trials.")
        notes.groups(self.against.successes == 0, "The baseline has no successes, so no lift.")
        notes.groups(self.tested & np.isnan(self.p), "All trials ended alike, so there is no test.")
        notes.groups(
            (self._family_sizes > 2) & (self.n > 0) & np.isnan(self.overall_p),
            "There are too few successes or failures for overall_p. Read adjusted_p.",
        )
        if TARGET_LIFT in self.call:
            notes.groups(
                self._can_plan & np.isnan(self.needed_count),
                "There is no needed_count: the baseline's rate is 0, or would be lifted past 1.",
            )


FUNCTION = Function[ProportionDifferences](
    name="proportion_difference",
    guide="ab-tests",
    question="Did B beat A?",
    keywords="A/B test conversion rate lift uplift significance chi-square Fisher sample size",
    summary="How much each condition's rate differs from a baseline, with limits and a test.",
    details=f"""
        One bar for each condition is enough. The trials must be independent: one for each visitor,
        not for each visit. Results are on the marks of the compared condition, and null on those of
        the baseline. `n` counts the trials of the mark's own condition.

        The limits of `difference` are Newcombe's hybrid score interval, and those of `lift` are
        Koopman's score interval. Neither is adjusted for several comparisons, and in a close call
        they can disagree with `p`. P-values are two-sided: `chi-square` is R's prop.test without
        the continuity correction, and `fisher` is R's fisher.test, which takes up to some 30
        billion trials in a condition.

        With two conditions, `overall_p` is `p`. With more it is the chi-square test of them all,
        and is null where an expected count is under {LEAST_EXPECTED}, unless `method` is
        `chi-square`. `needed_count` is R's power.prop.test for one comparison, at the baseline's
        rate and a significance level of 1 - `confidence`.
    """,
    analysis=ProportionDifferences,
    columns=(*TRIAL_COLUMNS, CONDITION, GROUP),
    options=(BASELINE, CONFIDENCE, METHOD, ADJUST, TARGET_LIFT, POWER, FREQUENCY),
    own_outputs=(
        per_group(
            "difference",
            "The condition's rate minus the baseline's: 0.02 is two percentage points.",
            lambda a: a.arms.rate - a.against.rate,
        ),
        per_group("lower", "Its lower confidence limit.", lambda a: a.interval.lower),
        per_group("upper", "Its upper confidence limit.", lambda a: a.interval.upper),
        per_group(
            "lift",
            "The condition's rate over the baseline's, minus 1: 0.1 is a tenth more.",
            lambda a: a.arms.rate / a.against.rate - 1,
        ),
        per_group("lift_lower", "Its lower limit.", lambda a: a.ratio_interval.lower - 1),
        per_group("lift_upper", "Its upper limit.", lambda a: a.ratio_interval.upper - 1),
        *P_OUTPUTS,
        per_group(
            "overall_p",
            "The p-value for one rate in all of the group's conditions.",
            lambda a: a.overall_p,
        ),
        per_group(
            "needed_count",
            "The trials that each condition needs to find `target_lift`.",
            lambda a: np.where(a.needed_count < 2**53, a.needed_count, np.nan),
            type=int,
            needs=(TARGET_LIFT,),
        ),
        per_group("proportion", "The condition's own rate, from 0 to 1.", lambda a: a.arms.rate),
        BASELINE_NAME,
    ),
    default_output="difference",
    tables=(ROWS, CONDITIONS),
    picture=pictures.Picture(
        (
            pictures.Intervals(
                title="Difference in the rate of {successes}",
                axis="Difference in the rate of {successes}, in percentage points",
                estimate="difference",
                line=0,
                against="baseline",
                percent=True,
                tooltip=("proportion", "lift", "adjusted_p", "n"),
            ),
        ),
        (
            "The rate is {proportion:%} of {n}.",
            "It differs from that of {baseline} by {difference:points} percentage points "
            "({confidence:%} limits {lower:points} to {upper:points}; adjusted {adjusted_p:p}).",
            "That is a lift of {lift:%} ({lift_lower:%} to {lift_upper:%}).",
            "To find a lift of {target_lift:%}, each condition needs {needed_count} trials.",
        ),
        "This holds if conditions were assigned at random, and the test was not stopped because "
        "it looked good.",
    ),
    examples=(
        {"successes": [48, 56], "count": [80, 70], "condition": ["A", "B"]},
        {
            "successes": [0, 4, 9],
            "count": [20, 20, 25],
            "condition": [*"abc"],
            "baseline": "b",
            "target_lift": 0.25,
        },
        {"successes": [1, 0, 1, 1, 0, 0, 1, 0], "condition": [*"aabbabba"], "method": "fisher"},
    ),
    in_sight=("count", "target_lift"),
    leads_to={"target_lift": "needed_count"},
    formula={"successes": "[Converted]", "condition": "[Variant]"},
    one_row="one trial, such as a visitor",
    quick=lambda call, output: call[METHOD] != "fisher" and call.size <= 500,
)

"""Confidence intervals for a proportion."""

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE, FREQUENCY, POOL, choice
from tabpy_visstat.calls.outputs import ROWS, per_group
from tabpy_visstat.functions.core.own_intervals import (
    POOLED_GROUPS,
    OwnIntervals,
    each_on_its_own,
)
from tabpy_visstat.functions.core.trials import TRIAL_COLUMNS, read_trials
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.estimates import Interval
from tabpy_visstat.stats.intervals.proportions import (
    exact_interval,
    jeffreys_interval,
    wilson_interval,
)

METHODS = {"wilson": wilson_interval, "exact": exact_interval, "jeffreys": jeffreys_interval}
# SciPy inverts the beta distribution slowly and roughly beyond this many trials.
MOST_BETA_TRIALS = 1e12
# Intervals of few trials repeat, and each is worked out once. The others take their time.
FEW_TRIALS, MOST_BETA_INTERVALS = 1_000, 2_000_000

METHOD = choice("method", "How the limits are found.", *METHODS)


class Proportions(OwnIntervals):
    def __init__(self, call: Call, pooled: bool = False) -> None:
        super().__init__(call, pooled)
        self.trials = read_trials(call)
        self.successes, self.n = self.trials.totals(self.groups)

    @cached_property
    def interval(self) -> Interval:
        method = self.call[METHOD]
        if method != "wilson":
            refuse_where(
                self.groups.expand(self.n > MOST_BETA_TRIALS),
                f"method '{method}' takes at most {MOST_BETA_TRIALS:,.0f} trials, and the group of "
                "{mark} has more. Use method='wilson'.",
            )
            if np.count_nonzero(self.n > FEW_TRIALS) > MOST_BETA_INTERVALS:
                raise InputError(
                    f"method '{method}' is past the limit of {MOST_BETA_INTERVALS:,} intervals of "
                    f"more than {FEW_TRIALS:,} trials.",
                    remedy="Use method='wilson'.",
                )
        return METHODS[method](self.successes, self.n, self.call[CONFIDENCE])

    def explain(self, notes: Notes) -> None:
        self.trials.explain(notes)
        notes.groups(self.n == 0, "There are no trials.")
        if self.apart or self.call.size == 1:
            notes.groups(self.n == 1, "One trial says little about a proportion.")


FUNCTION = Function[Proportions](
    name="proportion_ci",
    guide="intervals",
    question="How sure is this rate?",
    keywords="error bars margin of error percentage share binomial Wilson",
    summary="A proportion, such as the share correct, with a confidence interval inside 0 to 1.",
    details=f"""
        With `count`, each mark gets the interval of its own trials; `group` or `pool` adds up those
        of several marks. A table whose `successes` is true/false, with a `count`, is a frequency
        table. The trials must be independent:
        with many trials for each participant, use `mean_ci` on the
        participants' own proportions.

        `wilson` is R's prop.test without the continuity correction. `exact` is Clopper and
        Pearson's interval, as in R's binom.test; it is wider, and never covers less often than
        stated. Every method reaches 0 with no successes and 1 with no failures. `exact` and
        `jeffreys` take at most {MOST_BETA_TRIALS:,.0f} trials in a group, and
        {MOST_BETA_INTERVALS:,} intervals of more than {FEW_TRIALS:,} trials in a call.
    """,
    analysis=Proportions,
    columns=(
        *TRIAL_COLUMNS,
        GROUP,
    ),
    options=(CONFIDENCE, METHOD, POOL, FREQUENCY),
    own_outputs=(
        per_group("proportion", "Successes over trials, from 0 to 1.", lambda a: a.successes / a.n),
        per_group("lower", "The lower confidence limit.", lambda a: a.interval.lower),
        per_group("upper", "The upper confidence limit.", lambda a: a.interval.upper),
    ),
    tables=(ROWS, POOLED_GROUPS),
    picture=pictures.Picture(
        (
            pictures.Intervals(
                pooled_by=POOL,
                title="Proportion of {successes}",
                axis="Proportion of {successes}",
                estimate="proportion",
                percent=True,
                tooltip=("n",),
            ),
        ),
        ("The share is {proportion:%} of {n} ({confidence:%} limits {lower:%} to {upper:%}).",),
        "The limits hold for independent trials: they are too narrow if one person gives many.",
    ),
    examples=(
        {"successes": [26], "count": [30], "output": "lower"},
        {"successes": [0, 7, 12], "count": [9, 10, 12], "group": [*"abc"], "method": "exact"},
        {"successes": [True, False, True, True, False], "method": "jeffreys"},
    ),
    in_sight=("count",),
    formula={"successes": "[Correct]", "output": "lower"},
    one_row="one trial",
    stands_alone=each_on_its_own,
    quick=lambda call, output: call[METHOD] == "wilson" or call.size <= 20,
)

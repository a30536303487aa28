"""The difference between each condition's mean and that of a baseline condition."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.outputs import ROWS, per_group
from tabpy_visstat.functions.core.comparisons import (
    ADJUST,
    BASELINE,
    BASELINE_NAME,
    CONDITION,
    CONDITIONS,
    P_OUTPUTS,
    Comparisons,
)
from tabpy_visstat.functions.core.measurements import (
    SUBJECT,
    SUMMARY_COLUMNS,
    SUMMARY_RULES,
    VALUE,
    own_values,
    read_subjects_measurements,
)
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import t_p_value
from tabpy_visstat.stats.core.estimates import Interval, mean_estimate, pooled_sd, welch_estimate
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.core.moments import Moments, positive
from tabpy_visstat.stats.intervals.subjects import paired_differences


class MeanDifferences(Comparisons):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.measurements = read_subjects_measurements(call).needing(
            CONDITION.name, call[CONDITION].null
        )
        self.used = self.measurements.usable
        if SUBJECT in call:
            self._compare_paired()
        else:
            self._compare_independent()

    def _compare_independent(self) -> None:
        sample = self.measurements.moments(self.groups)
        baseline = Moments(*(np.where(self.compared, part[self.versus], np.nan) for part in sample))
        self.estimate = welch_estimate(sample, baseline)
        self.sd = pooled_sd(sample, baseline)

    def _compare_paired(self) -> None:
        rows = selection(self.used)
        subjects = self.call.grouped_by(GROUP, SUBJECT)
        pairs = paired_differences(
            self.measurements.cells(self.groups, subjects, rows), self.is_baseline
        )
        self.used = np.zeros(self.call.size, bool)
        self.used[rows] = pairs.used
        self.estimate, self.sd = mean_estimate(pairs.sample), pairs.sample.sd
        self.pairs = np.where(self.is_baseline, np.nan, pairs.sample.n)

    @cached_property
    def n(self) -> Floats:
        return self.measurements.rows(self.groups, self.used)

    @cached_property
    def interval(self) -> Interval:
        return self.estimate.interval(self.call[CONFIDENCE])

    @property
    def t(self) -> Floats:
        return self.estimate.value / positive(self.estimate.se)

    @cached_property
    def p(self) -> Floats:
        return t_p_value(self.t, self.estimate.df)

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        notes.left_out(~self.used, "its subject has no value to pair it with")
        super().explain(notes)
        enough = "rows in each condition" if SUBJECT not in self.call else "pairs"
        notes.groups(
            self.compared & np.isnan(self.estimate.se),
            f"A test needs at least two {enough}.",
        )
        notes.groups(self.estimate.se == 0, "There is no spread, so there is no interval or test.")


SCORES = [71.0, 78.0, 55.0, 66.0, 90.0, 94.0, 62.0, 75.0, 81.0, 83.0]

FUNCTION = Function[MeanDifferences](
    name="mean_difference",
    guide="intervals",
    question="Do these averages really differ?",
    keywords="t-test Welch paired significance effect size experiment",
    summary="How much each condition's mean differs from a baseline, with an interval and a test.",
    details="""
        Without `subject` this is Welch's t-test, which allows unequal SDs, and one bar for each
        condition is enough if `value`, `sd` and `count` are AVG, STDEV and COUNT. `effect_size` is
        Cohen's d: the difference over the pooled SD.

        With `subject` it is the paired t-test, and `effect_size` is the difference over the SD of
        the subjects' differences (Cohen's dz). Repeated marks of a subject and condition are
        averaged. A subject who lacks the condition or the baseline is left out of that comparison.
        Pairing refuses an `sd` above 0.

        Results are on the marks of the compared condition, and null on those of the baseline. `n`
        counts the rows of the mark's own condition. P-values are two-sided.
    """,
    analysis=MeanDifferences,
    columns=(
        VALUE,
        CONDITION,
        GROUP,
        *SUMMARY_COLUMNS,
        replace(SUBJECT, doc="Who was measured, to pair the conditions."),
    ),
    options=(
        BASELINE,
        CONFIDENCE,
        ADJUST,
    ),
    rules=SUMMARY_RULES,
    own_outputs=(
        per_group(
            "difference", "The condition's mean minus the baseline's.", lambda a: a.estimate.value
        ),
        per_group("lower", "Its lower confidence limit.", lambda a: a.interval.lower),
        per_group("upper", "Its upper confidence limit.", lambda a: a.interval.upper),
        per_group("se", "Its standard error.", lambda a: a.estimate.se),
        per_group("t", "The difference over its standard error.", lambda a: a.t),
        per_group("df", "The degrees of freedom.", lambda a: a.estimate.df),
        *P_OUTPUTS,
        per_group(
            "effect_size",
            "The difference in standard deviations.",
            lambda a: a.estimate.value / positive(a.sd),
        ),
        BASELINE_NAME,
        per_group(
            "pairs", "The number of subjects paired.", lambda a: a.pairs, type=int, needs=(SUBJECT,)
        ),
    ),
    default_output="difference",
    tables=(ROWS, CONDITIONS),
    picture=pictures.Picture(
        (
            pictures.Intervals(
                title="Difference in mean {value}",
                axis="Difference in mean {value}",
                estimate="difference",
                line=0,
                against="baseline",
                tooltip=("adjusted_p", "n"),
            ),
        ),
        (
            "The mean differs from that of {baseline} by {difference} "
            "({confidence:%} limits {lower} to {upper}; adjusted {adjusted_p:p}).",
        ),
        "A difference shows a cause only if the conditions were assigned at random.",
        summarised=lambda call: SUBJECT not in call,
    ),
    examples=(
        {
            "value": [71.3, 86.7],
            "condition": ["control", "treated"],
            "sd": [12.0, 9.5],
            "count": [29, 29],
        },
        {"value": SCORES, "condition": [*"abcabcabca"], "baseline": "b", "confidence": 0.9},
        {"value": SCORES, "condition": [1, 2] * 5, "subject": [*"aabbccddee"]},
    ),
    formula={"value": "[Score]", "condition": "[Condition]", "sd": "[Score]", "count": "[Score]"},
    marks_are_rows=True,
    roles=own_values(lambda plan: SUBJECT in plan),
    one_row="one independent unit, such as a participant, under one condition",
    # Each of Welch's intervals inverts a t distribution of its own.
    quick=lambda call, output: (
        call.size <= 2000 or len(call[CONDITION].labels) * call.groups.size < 2000
    ),
)

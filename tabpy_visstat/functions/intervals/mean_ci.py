"""Confidence intervals for a mean."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.arguments import needs
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Advice, InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE, POOL, SEED, choice, whole
from tabpy_visstat.calls.outputs import ROWS, per_group
from tabpy_visstat.functions.core.measurements import (
    SUBJECT,
    SUMMARY_COLUMNS,
    SUMMARY_RULES,
    VALUE,
    own_values,
    read_subjects_measurements,
)
from tabpy_visstat.functions.core.own_intervals import (
    POOLED_GROUPS,
    OwnIntervals,
    each_on_its_own,
)
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.estimates import Interval, mean_estimate
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.intervals.bootstrap import (
    LEAST_COST,
    TALLY_COST,
    Tallies,
    bootstrap_interval,
    tallies,
)
from tabpy_visstat.stats.intervals.subjects import Scores, within_subject_scores

MOST_DRAWS = 2_000_000_000
MOST_RESAMPLED_ROWS = 10**15

METHOD = choice("method", "Student's t, the normal curve, or resampling.", "t", "z", "bootstrap")
RESAMPLES = whole("resamples", "The number of bootstrap samples.", 2000, 200, 100_000)


class MeanIntervals(OwnIntervals):
    def __init__(self, call: Call, pooled: bool = False) -> None:
        super().__init__(call, pooled)
        self.bootstrap = call[METHOD] == "bootstrap"
        self.measurements = read_subjects_measurements(call)
        if SUBJECT in call:
            self.measurements = self.measurements.needing(GROUP.name, call[GROUP].null)
        if self.bootstrap:
            self.measurements.refuse_summaries("method 'bootstrap'")
        self.used = self.measurements.usable
        self.scores = None if SUBJECT not in call else self._within_subject_scores()
        sample = self.scores.sample if self.scores else self.measurements.moments(self.groups)
        self.units, self.mean, self.sd = sample
        self.estimate = mean_estimate(sample)
        self.se = self.estimate.se

    def _within_subject_scores(self) -> Scores:
        rows: Ints = np.flatnonzero(self.used)
        if self.bootstrap:
            # Repeated marks must add up to the same bytes in whichever order they arrive.
            rows = rows[np.argsort(self.measurements.value[rows])]
        subjects = self.call.grouped_by(SUBJECT)
        scores = within_subject_scores(self.measurements.cells(self.groups, subjects, rows))
        self.used = np.zeros(self.call.size, bool)
        self.used[rows] = scores.used
        return scores

    @cached_property
    def n(self) -> Floats:
        return self.measurements.rows(self.groups, self.used) if self.scores else self.units

    @property
    def df(self) -> Floats:
        return self.estimate.df

    @property
    def critical(self) -> Floats:
        if self.bootstrap:
            return np.full(self.groups.size, np.nan)
        return self.estimate.critical(self.call[CONFIDENCE], self.call[METHOD] == "z")

    @cached_property
    def interval(self) -> Interval:
        call = self.call
        if not self.bootstrap:
            return self.estimate.interval(call[CONFIDENCE], call[METHOD] == "z")
        sample = self._tallies()
        draws = sample.cost * call[RESAMPLES]
        if draws > MOST_DRAWS or self.units.max() > MOST_RESAMPLED_ROWS:
            raise InputError(
                f"method 'bootstrap' is past its limit of {MOST_DRAWS:,} draws (rows times "
                "resamples). Lower resamples, or use method='t', which gives nearly the same "
                "limits for large groups."
            )
        return bootstrap_interval(sample, call[CONFIDENCE], call[RESAMPLES], call[SEED])

    def _tallies(self) -> Tallies:
        """Of the groups that have a spread."""
        varies = self.sd > 0
        if self.scores:
            kept = selection(self.scores.conditions.expand(varies))
            return tallies(self.scores.value[kept], self.scores.conditions.take(kept))
        rows = selection(self.measurements.fitted(self.groups.expand(varies)))
        return tallies(*self.measurements.take(self.groups, rows))

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        if self.scores is None:
            notes.groups(self.units < 2, "An interval needs at least two rows with a value.")
            notes.groups(self.sd == 0, "The values have no spread, so there is no interval.")
            return
        notes.left_out(~self.used, "its subject lacks a value in another group")
        notes.groups(self.units < 2, "An interval needs two subjects with a value in every group.")
        notes.groups(
            (self.units > 1) & np.isnan(self.sd),
            "A within-subject interval needs at least two groups.",
            Advice("", view="Tick the group's dimension under Compute Using."),
        )
        notes.groups(self.sd == 0, "Every subject changes alike, so there is no interval.")


SCORES = [71.0, 78.0, 55.0, 66.0, 90.0, 94.0, 62.0, 75.0, 81.0, 83.0]

FUNCTION = Function[MeanIntervals](
    name="mean_ci",
    guide="intervals",
    question="How sure is this average?",
    keywords="error bars margin of error confidence interval mean bootstrap",
    summary="A mean with its standard error and confidence interval.",
    details=f"""
        Intervals use Student's t at every n, as Tableau's own reference bands do. With `value`,
        `sd` and `count` as AVG, STDEV and COUNT, each mark gets the interval of its own rows.
        `group` or `pool` puts the rows of several marks together.

        With `subject`, the groups are conditions that each subject went through, and the intervals
        are Cousineau and Morey's: differences between subjects are taken out of `sd` and `se`.
        Repeated marks of a subject in a group are averaged. A subject who lacks a group is left
        out of all of them.

        `bootstrap` gives percentile limits. They depend only on `seed` and the group's values, not
        on the order of the marks. Rows times `resamples` may be at most {MOST_DRAWS:,}; a group
        counts as at least {LEAST_COST} rows, and a large one as at most {TALLY_COST} for each
        distinct value.

        `subject` and `bootstrap` need the rows' own values, so they refuse an `sd` above 0.
    """,
    analysis=MeanIntervals,
    columns=(
        VALUE,
        GROUP,
        *SUMMARY_COLUMNS,
        replace(SUBJECT, doc="Who was measured, for within-subject intervals."),
    ),
    options=(
        CONFIDENCE,
        METHOD,
        RESAMPLES,
        SEED,
        POOL,
    ),
    rules=(
        *SUMMARY_RULES,
        needs(SUBJECT, GROUP, "Pass the condition that changes within a subject as group."),
    ),
    own_outputs=(
        per_group("mean", "The mean.", lambda a: a.mean),
        per_group("lower", "The lower confidence limit.", lambda a: a.interval.lower),
        per_group("upper", "The upper confidence limit.", lambda a: a.interval.upper),
        per_group("se", "The standard error of the mean.", lambda a: a.se),
        per_group("se_lower", "The mean minus one standard error.", lambda a: a.mean - a.se),
        per_group("se_upper", "The mean plus one standard error.", lambda a: a.mean + a.se),
        per_group("sd", "The standard deviation of the rows, or within subjects.", lambda a: a.sd),
        per_group("df", "The degrees of freedom.", lambda a: a.df),
        per_group(
            "critical",
            "The multiple of `se` in the limits. Null for a bootstrap.",
            lambda a: a.critical,
        ),
        per_group(
            "subjects",
            "The number of subjects used.",
            lambda a: a.units,
            type=int,
            needs=(SUBJECT,),
        ),
    ),
    tables=(ROWS, POOLED_GROUPS),
    picture=pictures.Picture(
        (
            pictures.Intervals(
                pooled_by=POOL,
                title="Mean {value}",
                axis="Mean {value}",
                estimate="mean",
                tooltip=("n",),
            ),
        ),
        ("The mean is {mean} ({confidence:%} limits {lower} to {upper}).",),
        "The limits describe the mean, not single values, and hold for independent observations.",
        summarised=lambda call: call[METHOD] != "bootstrap" and SUBJECT not in call,
    ),
    examples=(
        {"value": [2.0, 4.0, 9.0, 5.0], "output": "lower"},
        {"value": [86.7, 71.3], "sd": [9.5, 12.0], "count": [29, 29], "method": "z"},
        {"value": SCORES, "group": ["before", "after"] * 5, "subject": [*"aabbccddee"]},
        {"value": SCORES, "method": "bootstrap", "resamples": 200, "seed": 3},
    ),
    formula={"value": "[Score]", "sd": "[Score]", "count": "[Score]", "output": "lower"},
    marks_are_rows=True,
    roles=own_values(lambda plan: SUBJECT in plan or plan[METHOD] == "bootstrap"),
    stands_alone=each_on_its_own,
    one_row="one independent unit, such as a participant",
    quick=lambda call, output: call[METHOD] != "bootstrap",
)

"""Confidence intervals for a mean."""

from tabpy_visstat.calls.analysis import Analysis, Notes
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.declaration import GROUP, GROUPS, ROWS, Function, Topic, always, per_group
from tabpy_visstat.calls.options import CONFIDENCE, choice
from tabpy_visstat.functions._measurements import (
    SUMMARY_COLUMNS,
    SUMMARY_RULES,
    VALUE,
    read_measurements,
)
from tabpy_visstat.stats.intervals import mean_interval


class MeanIntervals(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.measurements = read_measurements(call)
        sample = self.measurements.moments(self.groups)
        self.n, self.mean, self.sd = sample
        self.interval = mean_interval(sample, call["confidence"], normal=call["method"] == "z")

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        notes.groups(self.n < 2, "An interval needs at least two rows with a value.")
        notes.groups(self.sd == 0, "The values have no spread, so there is no interval.")


FUNCTION = Function(
    name="mean_ci",
    topic=Topic.INTERVALS,
    summary="A mean with its standard error and confidence interval.",
    details="""
        Intervals use Student's t at every n, as Tableau's own reference bands do. With `value`,
        `sd` and `count` as AVG, STDEV and COUNT, one bar is enough: the results are those of the
        underlying rows.
    """,
    analysis=MeanIntervals,
    columns=(VALUE, GROUP, *SUMMARY_COLUMNS),
    options=(CONFIDENCE, choice("method", "The distribution of the critical value.", "t", "z")),
    rules=SUMMARY_RULES,
    own_outputs=(
        per_group("mean", "The mean."),
        per_group("lower", "The lower confidence limit.", lambda a: a.interval.lower),
        per_group("upper", "The upper confidence limit.", lambda a: a.interval.upper),
        per_group("se", "The standard error of the mean.", lambda a: a.interval.se),
        per_group(
            "se_lower", "The mean minus one standard error.", lambda a: a.mean - a.interval.se
        ),
        per_group(
            "se_upper", "The mean plus one standard error.", lambda a: a.mean + a.interval.se
        ),
        per_group("sd", "The standard deviation of the rows."),
        per_group("df", "The degrees of freedom.", lambda a: a.interval.df),
        per_group("critical", "The multiple of `se` in the limits.", lambda a: a.interval.critical),
    ),
    tables=(ROWS, GROUPS),
    examples=(
        {"value": [2.0, 4.0, 9.0, 5.0], "output": "lower"},
        {"value": [86.7, 71.3], "sd": [9.5, 12.0], "count": [29, 29], "method": "z"},
    ),
    formula={"value": "[Score]", "sd": "[Score]", "count": "[Score]", "output": "lower"},
    one_mark="one independent unit, such as a participant",
    quick=always,
)

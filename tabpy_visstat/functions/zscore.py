"""Z-scores against a reference set."""

from functools import cached_property

import numpy as np

from tabpy_visstat.calls.analysis import Analysis, Notes
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.declaration import (
    GROUP,
    GROUPS,
    ROWS,
    SET,
    Column,
    Function,
    Topic,
    always,
    per_group,
    per_mark,
)
from tabpy_visstat.functions._measurements import (
    SUMMARY_COLUMNS,
    SUMMARY_RULES,
    VALUE,
    read_measurements,
)
from tabpy_visstat.stats.arrays import Floats


class ZScores(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.measurements = read_measurements(call)
        self.n, self.reference_mean, self.reference_sd = self.measurements.moments(
            self.groups, call["reference"]
        )

    @cached_property
    def z(self) -> Floats:
        z = self.measurements.value - self.groups.expand(self.reference_mean)
        z /= self.groups.expand(np.where(self.reference_sd > 0, self.reference_sd, np.nan))
        return z

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        notes.groups(self.n == 0, "There are no reference marks with a value.")
        notes.groups(self.n == 1, "One reference row has no spread; at least two are needed.")
        notes.groups(self.reference_sd == 0, "The reference values have no spread.")


FUNCTION = Function(
    name="zscore",
    topic=Topic.Z_SCORES,
    summary="How many standard deviations each mark lies from the mean of a reference set.",
    details="""
        The SD divides by n - 1, as Tableau's STDEV does. Every mark is scored, in the reference or
        not. With `value`, `sd` and `count` as AVG, STDEV and COUNT, the mean and SD are those of
        the underlying rows, and `z` is the z of the mark's mean.
    """,
    analysis=ZScores,
    columns=(
        VALUE,
        Column("reference", "The marks that define the mean and SD; by default all.", SET),
        GROUP,
        *SUMMARY_COLUMNS,
    ),
    options=(),
    rules=SUMMARY_RULES,
    own_outputs=(
        per_mark("z", "The value minus the reference mean, over the reference SD."),
        per_group("reference_mean", "The mean of the reference rows."),
        per_group("reference_sd", "The standard deviation of the reference rows."),
    ),
    default_output="z",
    tables=(ROWS, GROUPS),
    examples=(
        {"value": [1, 2, 3, 10], "reference": [True, True, True, False]},
        {"value": [4.5, 6.0, 9.5, 3.0], "count": [3, 1, 4, 2], "sd": [0.5, None, 2.0, 1.5]},
    ),
    formula={"value": "[Width]"},
    one_mark="one thing to score, such as a part or a customer",
    quick=always,
)

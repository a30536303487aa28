"""The difference between two sets of marks in mean z-score."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import CATEGORY, GROUP, SET, Column
from tabpy_visstat.calls.declaration import Function, always
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.outputs import GROUPS, ROWS, per_group, per_mark
from tabpy_visstat.functions.core.measurements import (
    SUMMARY_COLUMNS,
    SUMMARY_RULES,
    VALUE,
    read_measurements,
)
from tabpy_visstat.functions.z_scores.standardising import (
    METHOD,
    REFERENCE,
    reference_moments,
    standardised,
    unscored,
)
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.moments import means

ANALYSIS = Column(
    "analysis", "The rows in question, such as the part in progress.", SET, required=True
)
COMPARISON = Column(
    "comparison", "The rows to compare them with, such as the best parts.", SET, required=True
)
WITHIN = Column("within", "What has its own mean and SD, such as a measured dimension.", CATEGORY)


class ZScoreDifferences(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.measurements = read_measurements(call)
        self.within = call.grouped_by(WITHIN)
        if WITHIN in call:
            self.measurements = self.measurements.needing("within", call[WITHIN].null)
        self.reference = reference_moments(call, self.measurements, self.within)
        self.z = standardised(self.measurements.value, self.reference, self.within)
        self.scored = self.measurements.fitted(~np.isnan(self.z))

    def mean_z(self, members: Column[Bools]) -> Floats:
        rows = np.flatnonzero(self.scored & self.call[members])
        _, groups, count = self.measurements.take(self.groups, rows)
        return means(self.z[rows], groups, count)

    def rows_of(self, members: Column[Bools]) -> Floats:
        return self.measurements.rows(self.groups, self.scored & self.call[members])

    @property
    def difference(self) -> Floats:
        return self.mean_z(ANALYSIS) - self.mean_z(COMPARISON)

    @cached_property
    def n(self) -> Floats:
        in_either = self.call[ANALYSIS] | self.call[COMPARISON]
        return self.measurements.rows(self.groups, self.scored & in_either)

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        notes.left_out(~self.scored, "it has no z-score")
        for where, reason in unscored(self.call, self.reference):
            notes.marks(self.within.expand(where) & self.measurements.usable, reason)
        for members in (ANALYSIS, COMPARISON):
            notes.groups(
                self.rows_of(members) == 0, f"There are no {members.name} rows with a z-score."
            )


FUNCTION = Function[ZScoreDifferences](
    name="zscore_difference",
    guide="z-scores",
    question="Where does one set differ from another?",
    keywords="z-score profile benchmark compare sets",
    summary="How far one set of marks lies from another, in z-scores averaged over a group.",
    details="""
        Marks are standardised inside each `within`, such as a measured dimension, against its
        `reference` marks from all groups. Each `group`, such as a theme of dimensions, then gets
        the mean z of its `analysis` marks minus the mean z of its `comparison` marks. A mark may
        be in several of the three sets.

        With `value`, `sd` and `count` as AVG, STDEV and COUNT, every mean and SD is that of the
        underlying rows. `n` counts the analysis and comparison rows that have a z-score.
    """,
    analysis=ZScoreDifferences,
    columns=(
        VALUE,
        ANALYSIS,
        COMPARISON,
        REFERENCE,
        WITHIN,
        replace(GROUP, doc="What gets its own difference. Null is a group of its own."),
        *SUMMARY_COLUMNS,
    ),
    options=(METHOD,),
    rules=SUMMARY_RULES,
    own_outputs=(
        per_group("difference", "`analysis_mean` minus `comparison_mean`.", lambda a: a.difference),
        per_group("analysis_mean", "The analysis rows' mean z.", lambda a: a.mean_z(ANALYSIS)),
        per_group(
            "comparison_mean", "The comparison rows' mean z.", lambda a: a.mean_z(COMPARISON)
        ),
        per_mark("z", "The mark's own z-score.", lambda a: a.z),
    ),
    default_output="difference",
    tables=(ROWS, GROUPS),
    picture=pictures.Picture(
        (
            pictures.Bars(
                title="{analysis} compared with {comparison}",
                axis="Difference in the mean z-score of {value}",
                value="difference",
                diverging=True,
                tooltip=("analysis_mean", "comparison_mean"),
            ),
        ),
        (
            "The mean z-score is {analysis_mean} against {comparison_mean}: "
            "a difference of {difference}.",
        ),
        "This describes the rows at hand. It is not a test, and small sets differ by chance.",
        summarised=lambda call: call[METHOD] == "standard",
    ),
    examples=(
        {
            "value": [1, 2, 3, 5, 30, 20, 10, 10],
            "analysis": [False, False, False, True] * 2,
            "comparison": [True, False, False, False] * 2,
            "reference": [True, True, True, False] * 2,
            "within": ["bore"] * 4 + ["length"] * 4,
            "group": ["inside"] * 4 + ["outside"] * 4,
        },
        {
            "value": [4.5, 6.0, 9.5, 3.0],
            "count": [3, 1, 4, 2],
            "sd": [0.5, None, 2.0, 1.5],
            "analysis": [1, 1, 0, 0],
            "comparison": [0, 0, 1, None],
        },
        {
            "value": [5.1, 4.8, 5.3, 19.0, 4.6],
            "analysis": [1, 0, 0, 0, 0],
            "comparison": [0, 1, 1, 0, 0],
            "method": "robust",
        },
    ),
    formula={
        "value": "[Value]",
        "analysis": "[In Progress]",
        "comparison": "[Best Parts]",
        "reference": "[Reference Parts]",
        "within": "[Dimension]",
        "group": "[Theme]",
    },
    marks_are_rows=True,
    one_row="one measurement, such as one dimension of one part",
    quick=always,
)

"""Z-scores against a reference set."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.arguments import needs
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.outputs import GROUPS, ROWS, per_group, per_mark
from tabpy_visstat.functions.core.measurements import (
    SUMMARY_COLUMNS,
    SUMMARY_RULES,
    VALUE,
    read_measurements,
)
from tabpy_visstat.functions.core.points import ORDER, TIES, summed_if_tied
from tabpy_visstat.functions.z_scores.standardising import (
    METHOD,
    REFERENCE,
    reference_moments,
    standardised,
    unscored,
)
from tabpy_visstat.functions.z_scores.trailing import WINDOW, TrailingScores
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.core.ranks import mid_rank_shares


class ZScores(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.measurements = read_measurements(call)
        self.reference = reference_moments(call, self.measurements, self.groups)
        self.n, self.reference_mean, self.reference_sd = self.reference

    @property
    def z(self) -> Floats:
        return standardised(self.measurements.value, self.reference, self.groups)

    @property
    def percentile(self) -> Floats:
        value, count = self.measurements.value, self.measurements.count
        fitted = self.measurements.fitted(self.call.get(REFERENCE))
        weight = np.where(fitted, 1.0 if count is None else count, 0)
        ranked = selection(~np.isnan(value) & self.groups.expand(~self._summarised & (self.n > 1)))
        shares = np.full(self.call.size, np.nan)
        shares[ranked] = mid_rank_shares(value[ranked], self.groups.take(ranked), weight[ranked])
        return shares

    @cached_property
    def _summarised(self) -> Bools:
        """The groups whose reference rows cannot be ranked. `rows` still has the other outputs."""
        if self.measurements.sd is None:
            return np.zeros(self.groups.size, bool)
        return self.groups.sum(self.measurements.summarised(self.call.get(REFERENCE))) > 0

    def check_percentile(self) -> None:
        self.measurements.refuse_summaries("percentile", self.call.get(REFERENCE))

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        for where, reason in unscored(self.call, self.reference):
            notes.groups(where, reason)
        if self.call.in_table:
            notes.groups(self._summarised, "There is no percentile where sd is above 0.")


FUNCTION = Function[ZScores | TrailingScores](
    name="zscore",
    guide="z-scores",
    question="How unusual is this value?",
    keywords="outlier anomaly standard score standardise percentile",
    summary="How many standard deviations each mark lies from the mean of a reference set.",
    details="""
        The SD divides by n - 1, as Tableau's STDEV does. Every mark is scored, in the reference or
        not. With `value`, `sd` and `count` as AVG, STDEV and COUNT, the mean and SD are those of
        the underlying rows, and `z` is the z of the mark's mean.

        `robust` and `percentile` need the reference rows' own values, so they refuse a reference
        mark with an `sd` above 0. In the `rows` table, `percentile` is then null.

        With `order` and `window`, a group's marks with the same `order` make one point, which needs
        one value, or `ties`. Each point is scored against the `window` reference points before it,
        and is null until there are that many. Gaps are passed over: the window counts points with
        a value, not days. `n` is the number in it.
    """,
    analysis=lambda call: TrailingScores(call) if WINDOW in call else ZScores(call),
    columns=(VALUE, REFERENCE, GROUP, *SUMMARY_COLUMNS, ORDER),
    options=(METHOD, WINDOW, TIES),
    rules=(
        *SUMMARY_RULES,
        needs(ORDER, WINDOW, "Say how many earlier points to compare with, as in window=28."),
        needs(WINDOW, ORDER, "Pass the date: the order in which rows arrive is not used."),
        needs(TIES, ORDER, "It combines the values that have the same order."),
    ),
    own_outputs=(
        per_mark("z", "The value minus the reference mean, over the reference SD.", lambda a: a.z),
        per_group(
            "reference_mean",
            "The mean of the reference rows; if robust, their median.",
            lambda a: a.reference_mean,
        ),
        per_group(
            "reference_sd",
            "The SD of the reference rows; if robust, their scaled MAD.",
            lambda a: a.reference_sd,
        ),
        per_mark(
            "percentile",
            "The share of reference rows below the value, plus half of those equal to it: 0 to 1.",
            lambda a: a.percentile,
            check=lambda a: a.check_percentile(),
            unmixed=(VALUE,),
        ),
    ),
    default_output="z",
    tables=(
        ROWS,
        replace(GROUPS, doc=f"{GROUPS.doc} With `order`, for each point.", keys=(GROUP, ORDER)),
    ),
    picture=pictures.Picture(
        (
            pictures.Bars(
                title="Z-scores of {value}",
                axis="Standard deviations from the reference",
                table="rows",
                value="z",
                diverging=True,
                tooltip=("percentile",),
            ),
        ),
        ("Scores are measured from {reference_mean}, in steps of {reference_sd}.",),
        "Among many rows, a few lie beyond 2 or 3 by chance alone.",
    ),
    examples=(
        {"value": [1, 2, 3, 10], "reference": [True, True, True, False]},
        {
            "value": [4.5, 6.0, 9.5, 3.0],
            "count": [3, 1, 4, 2],
            "sd": [0, None, 0, 1.5],
            "reference": [1, 1, 1, 0],
        },
        {"value": [5.1, 4.8, 5.3, 4.8, 19.0, 5.0, 4.6], "method": "robust"},
        {"value": [4, 6, 5, 9, 7, 8], "order": [1, 2, 3, 5, 6, 6], "window": 3, "ties": "mean"},
    ),
    in_sight=("reference",),
    formula={"value": "[Width]"},
    marks_are_rows=True,
    one_row="one thing to score, such as a part or a customer",
    roles=summed_if_tied,
    quick=lambda call, output: (
        (call[WINDOW] or 0) <= 30 or (call[METHOD] == "standard" and output != "percentile")
    ),
)

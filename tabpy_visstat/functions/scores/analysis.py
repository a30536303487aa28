"""The arguments and the analysis of `roc`."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import NUMBER, Column
from tabpy_visstat.calls.notes import CHECK_COMPUTE_USING, Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.outputs import Rows
from tabpy_visstat.functions.bayes.inputs import read_labels
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import normal_critical
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.core.moments import positive
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.intervals.proportions import wilson_interval
from tabpy_visstat.stats.scores.ranking import Ranking

FEWEST_FOR_FIRM_LIMITS = 30
# In bins. A score on an edge goes in the upper one, however it was rounded.
ON_AN_EDGE = 1e-9

SCORE = Column(
    "score", "Any number that should be higher for positive cases.", NUMBER, required=True
)
THRESHOLD = options.number(
    "threshold",
    "A score at or above this is called positive; by default the mark's own.",
    None,
    "a number",
    lambda value: True,
)
BINS = options.whole("bins", "The number of bins in the `calibration` table.", 10, 2, 1000)


class Cut(NamedTuple):
    sensitivity: Floats
    specificity: Floats
    precision: Floats


class Scores(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.labels = read_labels(call)
        self.labels.require_positive()
        self.scored = ~np.isnan(call[SCORE])
        # A mark with no label is ranked too, with no weight, to be read off the curve.
        self._rows = selection(self.scored)
        self._score, self._groups = call[SCORE][self._rows], self.groups.take(self._rows)
        self._positives, self._negatives = (each[self._rows] for each in self.labels.two_classes())
        self.positives = self._groups.sum(self._positives)
        self.negatives = self._groups.sum(self._negatives)
        self.n = self.positives + self.negatives
        self.has_both = (self.positives > 0) & (self.negatives > 0)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self._score, self._groups, self._positives, self._negatives)

    @cached_property
    def _extremes(self) -> tuple[Floats, Floats]:
        labelled = selection((self._positives > 0) | (self._negatives > 0))
        groups, score = self._groups.take(labelled), self._score[labelled]
        return groups.min(score), groups.max(score)

    @cached_property
    def can_rank(self) -> Bools:
        """One score alone gives 0.5, but is far more often a mark that was sent on its own."""
        lowest, highest = self._extremes
        return self.has_both & (lowest < highest)

    @property
    def are_probabilities(self) -> Bools:
        lowest, highest = self._extremes
        return (lowest >= 0) & (highest <= 1)

    @cached_property
    def auc(self) -> Floats:
        return np.where(self.can_rank, self.ranking.auc, np.nan)

    def auc_limit(self, side: int) -> Floats:
        margin = normal_critical(self.call[CONFIDENCE]) * positive(self.ranking.auc_se)
        return np.clip(self.auc + side * margin, 0, 1)

    @property
    def brier(self) -> Floats:
        squares = self._positives * (1 - self._score) ** 2 + self._negatives * self._score**2
        known = self.are_probabilities & self.can_rank
        return np.where(known, self._groups.sum(squares) / self.n, np.nan)

    def _cut(self, true: Floats, false: Floats, groups: Groups) -> Cut:
        """From the cases that are rightly and wrongly called positive."""
        true = np.where(groups.expand(self.can_rank), true, np.nan)
        false = np.where(np.isnan(true), np.nan, false)
        return Cut(
            true / groups.expand(self.positives),
            1 - false / groups.expand(self.negatives),
            true / (true + false),
        )

    @cached_property
    def _curve(self) -> Cut:
        ranking = self.ranking
        return self._cut(ranking.true_positives, ranking.false_positives, ranking.groups)

    @cached_property
    def at_threshold(self) -> Cut:
        """By group."""
        threshold, size = self.call[THRESHOLD], self.groups.size
        called = self._score >= (np.nan if threshold is None else threshold)
        true, false = (
            self._groups.sum(each * called) for each in (self._positives, self._negatives)
        )
        return self._cut(true, false, Groups.each(size))

    @cached_property
    def of_marks(self) -> Cut:
        if THRESHOLD in self.call:
            return Cut(*map(self.groups.expand, self.at_threshold))
        results = np.full((3, self.call.size), np.nan)
        for result, curve in zip(results, self._curve, strict=True):
            result[self._rows] = curve[self.ranking.place]
        return Cut(*results)

    @cached_property
    def _steps(self) -> Bools:
        """The distinct scores that have cases, in the groups that have a curve."""
        ranking = self.ranking
        return (ranking.positives + ranking.negatives > 0) & ranking.groups.expand(self.can_rank)

    def curve(self) -> Rows:
        ranking, steps = self.ranking, self._steps
        columns = self._curve._asdict() | {
            "threshold": ranking.score,
            "true_positives": ranking.true_positives,
            "false_positives": ranking.false_positives,
        }
        source = np.flatnonzero(self.scored)[ranking.example[steps]]
        return Rows({name: values[steps] for name, values in columns.items()}, source)

    def calibration(self) -> Rows:
        ranking, steps, count = self.ranking, self._steps, self.call[BINS]
        group, score = ranking.groups.codes[steps], ranking.score[steps]
        lowest, highest = (end[group] for end in self._extremes)
        # Bins of equal size would part the nearly equal held-out scores of one segment by class.
        place = np.floor((score - lowest) / (highest - lowest) * count + ON_AN_EDGE)
        bins = Runs.of_equal(group * count + np.minimum(place, count - 1))
        cases = (ranking.positives + ranking.negatives)[steps]
        n, positives = bins.sum(cases), bins.sum(ranking.positives[steps])
        group = group[bins.first]
        columns = wilson_interval(positives, n, self.call[CONFIDENCE])._asdict() | {
            "lowest_score": score[bins.first],
            "highest_score": score[bins.last],
            "predicted": np.where(
                self.are_probabilities[group], bins.sum(score * cases) / n, np.nan
            ),
            "observed": positives / n,
            "n": n,
        }
        return Rows(columns, self.groups.first[group])

    def explain(self, notes: Notes) -> None:
        notes.null_inputs({SCORE.name: ~self.scored} | self.labels.null)
        notes.left_out(~self.labels.known, "count is 0")
        spelling = " Check its spelling." * (self.labels.positive_word is not None)
        notes.groups(
            self.positives == 0, f"No case is of the positive class.{spelling}", CHECK_COMPUTE_USING
        )
        notes.groups(
            (self.positives > 0) & (self.negatives == 0),
            "Every case is positive. A null label is unknown, not negative.",
            CHECK_COMPUTE_USING,
        )
        notes.groups(
            self.has_both & ~self.can_rank, "All the scores are equal.", CHECK_COMPUTE_USING
        )
        notes.groups(
            self.auc < 0.5,
            "Higher scores go with negative cases. If that is by design, pass minus the score, or "
            "1 minus a probability; otherwise check which class is positive.",
        )
        notes.groups(
            self.can_rank & np.isnan(self.ranking.best_threshold), "No threshold beats chance."
        )
        has_limits = self.can_rank & (self.ranking.auc_se > 0)
        notes.groups(
            self.can_rank & ~has_limits,
            "The AUC has no limits: a class has one case, or the score splits them perfectly.",
        )
        notes.groups(
            has_limits & (np.minimum(self.positives, self.negatives) < FEWEST_FOR_FIRM_LIMITS),
            f"With fewer than {FEWEST_FOR_FIRM_LIMITS} cases in a class, the limits run narrow.",
        )
        notes.groups(
            self.can_rank & ~self.are_probabilities,
            "The scores are not probabilities from 0 to 1, so there is no brier or predicted.",
        )

    def explain_scores(self, notes: Notes) -> None:
        has_cut = ~np.isnan(self.of_marks.sensitivity)
        notes.marks(
            has_cut & np.isnan(self.of_marks.precision),
            "No case reaches the threshold, so there is no precision.",
        )

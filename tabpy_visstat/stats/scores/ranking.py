"""The ROC curve of each group, and what follows from it. NaN where a group lacks either class."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.core.sorting import order_and_changes, places


class Ranking:
    """Each group's distinct scores, from the lowest up, with the cases of each class at them.

    A row holds whole numbers of `positives` and `negatives`. Scores no more than `tied` apart
    count as equal.
    """

    def __init__(
        self, score: Floats, groups: Groups, positives: Floats, negatives: Floats, tied: float = 0
    ) -> None:
        self._order, self._is_new = order_and_changes(score, groups)
        self._row_scores = score
        if tied:
            self._is_new[1:] = np.diff(score.take(self._order)) > tied
            self._is_new[groups.starts[groups.rows > 0]] = True
        self._first = selection(self._is_new)
        self.groups = Groups.of_sizes(groups.rows).take(self._first)
        self.positives, self.negatives = (self._at_each(cases) for cases in (positives, negatives))
        self.all_positives = self.groups.sum(self.positives)
        self.all_negatives = self.groups.sum(self.negatives)

    def _at_each(self, cases: Floats) -> Floats:
        # Whole numbers in their smallest type stay in the processor's cache as they are sorted.
        compact = cases.astype(np.min_scalar_type(int(cases.max(initial=0))))
        cases = compact.take(self._order).astype(float)
        if isinstance(self._first, slice):
            return cases
        return np.add.reduceat(cases, self._first.nonzero()[0])

    @cached_property
    def place(self) -> Ints:
        """Where each row's score stands among the distinct ones."""
        return places(self._order, self._is_new)

    @property
    def example(self) -> Ints:
        """A row with each distinct score."""
        return self._order[self._first]

    @cached_property
    def score(self) -> Floats:
        return self._row_scores.take(self.example)

    @cached_property
    def _runs(self) -> Runs:
        sizes = self.groups.rows
        return Runs(np.append(0, sizes[sizes > 0].cumsum()))

    @cached_property
    def true_positives(self) -> Floats:
        """The positive cases at or above each score."""
        return self._runs.sum_from_each(self.positives)

    @cached_property
    def false_positives(self) -> Floats:
        return self._runs.sum_from_each(self.negatives)

    @cached_property
    def auc(self) -> Floats:
        """The chance that a positive case outscores a negative one; a tie counts half."""
        at_least, ties = (
            self.groups.dot(self.negatives, each) for each in (self.true_positives, self.positives)
        )
        return (at_least - ties / 2) / (self.all_positives * self.all_negatives)

    @cached_property
    def auc_se(self) -> Floats:
        """DeLong's: from the spread, in each class, of the share of the other that a case beats."""

        def variance(cases: Floats, total: Floats, beaten: Floats) -> Floats:
            squares = self.groups.sum(cases * (beaten - self.groups.expand(self.auc)) ** 2)
            return np.where(total > 1, squares / (total * (total - 1)), np.nan)

        positives, negatives = self.all_positives, self.all_negatives
        above = (self.true_positives - self.positives / 2) / self.groups.expand(positives)
        below = 1 - (self.false_positives - self.negatives / 2) / self.groups.expand(negatives)
        return np.sqrt(
            variance(self.positives, positives, below) + variance(self.negatives, negatives, above)
        )

    @cached_property
    def best_threshold(self) -> Floats:
        """Youden's, and the highest of any that are as good. NaN if none beats chance."""
        gain = self.true_positives * self.groups.expand(self.all_negatives)
        gain -= self.false_positives * self.groups.expand(self.all_positives)
        best = (gain == self.groups.expand(self.groups.max(gain))) & (gain > 0)
        return self.groups.take(best).max(self.score[best])

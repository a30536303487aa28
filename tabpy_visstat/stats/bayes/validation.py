"""Cross-validation of naive Bayes, and forward selection of its predictors."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.bayes.accuracy import area_under_curve
from tabpy_visstat.stats.bayes.folds import stratified_folds
from tabpy_visstat.stats.bayes.model import Feature, NaiveBayes, Sample, best_class
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import means


class Selection(NamedTuple):
    """Step by group: the predictor added (-1 at step 0, the prior alone) and the accuracy then."""

    predictor: Ints
    accuracy: Floats


class Judged(NamedTuple):
    """Each held-out row, by the model of the other folds."""

    prediction: Ints
    log_odds: Floats


class CrossValidation:
    """`held_out` has the training rows again, fold after fold."""

    def __init__(
        self, model: NaiveBayes, training: Sample, smoothing: float, folds: int, seed: int
    ) -> None:
        self._model = model
        self._smoothing = smoothing
        self._features = [fitted.feature for fitted in model.fitted]
        rows = np.arange(model.groups.codes.size)[training.rows]
        columns = (_sortable(feature, rows) for feature in self._features)
        kinds, self._counts, self._kind_of_row = stratified_folds(
            columns, training.classes, training.groups, training.count, folds, seed
        )
        self._rows, self._classes = rows[kinds], training.classes[kinds]
        self._fold, self._kind = np.nonzero(self._counts)
        self.held_out = self._sample(self._kind, self._counts[self._fold, self._kind])

    def _sample(self, kinds: Ints, count: Floats) -> Sample:
        rows = self._rows[kinds]
        return Sample(rows, self._model.groups.take(rows), self._classes[kinds], count)

    def _fits(self) -> Iterator[tuple[NaiveBayes, Ints, slice]]:
        """Each fold's model, the rows that it did not see, and their place in `held_out`."""
        copies = self._counts.sum(0)
        for fold, counts in enumerate(self._counts):
            kept = np.flatnonzero(counts < copies)
            training = self._sample(kept, (copies - counts)[kept])
            model = NaiveBayes(
                self._features, self._model.groups, training, self._model.classes, self._smoothing
            )
            place = slice(*np.searchsorted(self._fold, [fold, fold + 1]))
            yield model, self._rows[counts > 0], place

    def judged(self, positive: int) -> Judged:
        """Both at once, since fitting the folds takes most of the time."""
        by_fold = [model.judged(positive, rows) for model, rows, _ in self._fits()]
        return Judged(*map(np.concatenate, zip(*by_fold, strict=True)))

    def on_training_rows(self, held_out: Floats) -> Floats:
        """Equal rows of one class fall in several folds, and share the mean of their values."""
        kinds = Groups(self._kind, self._rows.size)
        return means(held_out, kinds, self.held_out.count)[self._kind_of_row]

    def auc(self, log_odds: Floats, positive: int) -> Floats:
        """Only rows of one fold are compared, since each fold has a model of its own."""
        groups, is_positive = self.held_out.groups, self.held_out.classes == positive
        folds = groups.crossed(Groups(self._fold, len(self._counts)))
        by_fold = replace(self.held_out, groups=folds)
        area = area_under_curve(by_fold, log_odds, is_positive)
        known = ~np.isnan(area)
        pairs = by_fold.total(is_positive) * by_fold.total(~is_positive)
        return means(area[known], groups.take(folds.first[known]), pairs[known])

    def selection(self) -> Selection:
        """Of predictors that do equally well, the first is added first."""
        size, groups = len(self._features), self.held_out.groups
        scores = np.empty((self._model.classes, groups.codes.size))
        likelihoods = np.empty((size, *scores.shape))
        for model, rows, place in self._fits():
            scores[:, place] = model.by_row(model.log_prior, rows)
            for at in range(size):
                likelihoods[at, :, place] = model.log_likelihood(at, rows)

        def right(scores: Floats) -> Floats:
            return self.held_out.total(best_class(scores) == self.held_out.classes)

        every_group = np.arange(groups.size)
        added, rows_right = [np.full(groups.size, -1)], [right(scores)]
        unused = np.ones((size, groups.size), bool)
        for _ in range(size):
            trials = np.full(unused.shape, -1.0)
            for candidate in np.flatnonzero(unused.any(1)):
                trials[candidate] = right(scores + likelihoods[candidate])
            best = np.where(unused, trials, -1).argmax(0)
            unused[best, every_group] = False
            scores += _chosen(likelihoods, best, groups)
            added.append(best)
            rows_right.append(trials[best, every_group])
        return Selection(np.array(added), np.array(rows_right) / self._model.counts.sum(0))


def _chosen(likelihoods: Floats, per_group: Ints, groups: Groups) -> Floats:
    if groups.size == 1:
        return likelihoods[per_group[0]]
    return np.take_along_axis(likelihoods, groups.expand(per_group)[None, None], 0)[0]


def _sortable(feature: Feature, rows: Ints) -> Floats:
    """Numbers in the order of the predictor's values within each group."""
    values = np.full(rows.size, np.nan) if feature.values is None else feature.values[rows]
    if feature.levels is None:
        return values
    codes = feature.levels.codes[rows]
    return np.where(codes >= 0, codes, values)

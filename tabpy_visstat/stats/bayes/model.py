"""Naive Bayes for all groups at once, in logs. Arrays by class have the classes on axis 0."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.batches import slices
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import Moments, moments

# Log scores this close are equal but for rounding, which must not decide a prediction.
TIED_SCORES = 1e-9
# Scoring in blocks that fit the processor's cache is faster, and bounds memory.
BLOCK_CELLS = 65_536


class Levels(NamedTuple):
    """Each row's category, or -1 for null. Each category belongs to the one group in `owner`."""

    codes: Ints
    owner: Groups


class Feature(NamedTuple):
    """A predictor. It has both parts if it is a category in only some of the groups."""

    levels: Levels | None = None
    values: Floats | None = None


@dataclass(frozen=True)
class Sample:
    """Labelled rows: their positions (or a slice of all), classes, and counts above 0 if any."""

    rows: Ints | slice
    groups: Groups
    classes: Ints
    count: Floats | None

    def total(self, values: Floats | Bools) -> Floats:
        """The sum of `values` over each group's expanded rows."""
        return self.groups.sum(values if self.count is None else values * self.count)


@dataclass(frozen=True)
class Frequencies:
    """Class by category. The last column of `log_likelihood`, for null, is 0 like unseen ones."""

    counts: Floats
    seen: Bools
    log_likelihood: Floats


@dataclass(frozen=True)
class Normals:
    """Class by group. The SD is NaN throughout a group in which the predictor has no spread."""

    n: Floats
    mean: Floats
    sd: Floats
    borrowed: Bools
    """Where a class has no spread of its own and takes that of all the group's rows."""


class Fitted(NamedTuple):
    feature: Feature
    frequencies: Frequencies | None
    normals: Normals | None


class Posterior(NamedTuple):
    """The likeliest class and its probability: -1 and NaN where every class is impossible."""

    best: Ints
    probability: Floats


class _SortedGroups(Groups):
    """Sums over consecutive rows are several times faster than scattered ones."""

    @cached_property
    def _occupied_starts(self) -> Ints:
        return self.starts[self.rows > 0]

    def sum(self, values: np.ndarray) -> Floats:
        sums = np.zeros(self.size)
        sums[self.rows > 0] = np.add.reduceat(values, self._occupied_starts)
        return sums

    def expand(self, per_group: np.ndarray) -> np.ndarray:
        return per_group.repeat(self.rows)


class NaiveBayes:
    def __init__(
        self,
        features: Sequence[Feature],
        groups: Groups,
        training: Sample,
        classes: int,
        smoothing: float,
    ) -> None:
        self.groups = groups
        self.classes = classes
        cells = Groups(
            training.classes * groups.size + training.groups.codes, classes * groups.size
        )
        self._cells, self._training = cells, training
        self.counts = cells.counted(training.count).reshape(classes, -1)
        self.prior = self.counts / self.counts.sum(0)
        self.log_prior = np.log(np.nan_to_num(self.prior))
        self.fitted = [
            Fitted(
                feature,
                feature.levels and _frequencies(feature.levels, training, classes, smoothing),
                None if feature.values is None else self._normals(feature.values),
            )
            for feature in features
        ]

    def _normals(self, values: Floats) -> Normals:
        rows, cells, count = self._by_cell
        by_cell = _known_moments(values.take(rows), cells, count)
        n, mean, sd = (column.reshape(self.counts.shape) for column in by_cell)
        flat = ~(sd > 0)
        if flat.any():
            training = self._training
            overall = _known_moments(values[training.rows], training.groups, training.count)
            mean = np.where(n > 0, mean, overall.mean)
            sd = np.where(overall.sd > 0, np.where(flat, overall.sd, sd), np.nan)
        return Normals(n, mean, sd, flat & (self.counts > 0) & (sd > 0))

    @cached_property
    def _by_cell(self) -> tuple[Ints, Groups, Floats | None]:
        """The training rows sorted by class and group, with their cells and counts."""
        order, rows, count = self._cells.order(), self._training.rows, self._training.count
        cells = _SortedGroups(self._cells.codes[order], self._cells.size)
        rows = order if isinstance(rows, slice) else rows[order]
        return rows, cells, None if count is None else count[order]

    def by_row(self, by_group: Floats, rows: Ints | slice) -> Floats:
        """Class by row; with one group, a single column that broadcasts."""
        return by_group if self.groups.size == 1 else by_group.take(self.groups.codes[rows], 1)

    def log_likelihood(self, at: int, rows: Ints | slice) -> Floats:
        """Class by row, up to a constant per row. It is 0 where predictor `at` is skipped."""
        (levels, values), frequencies, normals = self.fitted[at]
        parts = []
        if levels and frequencies:
            parts.append(_looked_up(frequencies.log_likelihood, levels.codes[rows]))
        if values is not None and normals:
            sd = self.by_row(normals.sd, rows)
            density = values[rows] - self.by_row(normals.mean, rows)
            density *= np.sqrt(0.5) / sd
            np.square(density, out=density)
            np.subtract(-np.log(sd), density, out=density)
            if (skipped := np.isnan(density[0])).any():
                density[:, skipped] = 0
            parts.append(density)
        return parts[0] if len(parts) == 1 else parts[0] + parts[1]

    def scores(self, rows: Ints | slice, without: int | None = None) -> Floats:
        """The log of prior times likelihood, class by row."""
        scores = np.empty((self.classes, self.groups.codes[rows].size))
        scores[:] = self.by_row(self.log_prior, rows)
        for at in range(len(self.fitted)):
            if at != without:
                scores += self.log_likelihood(at, rows)
        return scores

    def _blocks(self, size: int) -> Iterator[slice]:
        return slices(size, max(BLOCK_CELLS // self.classes, 64))

    def judged(self, positive: int, rows: Ints) -> tuple[Ints, Floats]:
        """The likeliest class of some rows, and their log odds."""
        best, log_odds = np.empty(rows.size, np.intp), np.empty(rows.size)
        for block in self._blocks(rows.size):
            scores = self.scores(rows[block])
            best[block], log_odds[block] = best_class(scores), _log_odds(scores, positive)
        return best, log_odds

    def posterior(self) -> Posterior:
        size = self.groups.codes.size
        posterior = Posterior(np.empty(size, np.intp), np.empty(size))
        for block in self._blocks(size):
            scores = self.scores(block)
            posterior.best[block] = best_class(scores)
            posterior.probability[block] = 1 / np.exp(scores - scores.max(0)).sum(0)
        return posterior

    def log_odds(self, positive: int) -> Floats:
        """Of class `positive` against all the others."""
        log_odds = np.empty(self.groups.codes.size)
        for block in self._blocks(log_odds.size):
            log_odds[block] = _log_odds(self.scores(block), positive)
        return log_odds

    def contribution(self, at: int, positive: int) -> Floats:
        """The log odds with predictor `at` minus those without it."""
        contribution = np.empty(self.groups.codes.size)
        for block in self._blocks(contribution.size):
            rivals = np.delete(self.scores(block, without=at), positive, 0)
            # Where other predictors rule out every rival, only the priors can weigh them.
            priors = np.delete(self.by_row(self.log_prior, block), positive, 0)
            rivals = np.where(np.isneginf(rivals).all(0), priors, rivals)
            rivals -= _log_sum(rivals)
            likelihood = self.log_likelihood(at, block)
            rivals += np.delete(likelihood, positive, 0)
            contribution[block] = likelihood[positive] - _log_sum(rivals)
        return contribution


def best_class(scores: Floats) -> Ints:
    """The first class with the highest score, or -1 if all are impossible."""
    highest = scores.max(0)
    tied = scores >= highest - TIED_SCORES
    best = (~tied[0]).astype(np.intp) if len(scores) == 2 else tied.argmax(0)
    best[highest == -np.inf] = -1
    return best


def _log_odds(scores: Floats, positive: int) -> Floats:
    return scores[positive] - _log_sum(np.delete(scores, positive, 0))


def _looked_up(by_level: Floats, codes: Ints) -> Floats:
    by_row = np.empty((len(by_level), codes.size))
    for source, target in zip(by_level, by_row, strict=True):
        source.take(codes, out=target, mode="wrap")
    return by_row


def _log_sum(scores: Floats) -> Floats:
    """scipy.special.logsumexp, which takes several times as long as the rest of the scoring."""
    if len(scores) == 1:
        return scores[0].copy()
    shift = np.nan_to_num(scores.max(0, initial=-np.inf), neginf=0)
    return shift + np.log(np.exp(scores - shift).sum(0))


def _frequencies(levels: Levels, training: Sample, classes: int, smoothing: float) -> Frequencies:
    owner = levels.owner
    width = owner.codes.size + 1
    # Null, as -1, falls into a spare first column.
    cells = levels.codes[training.rows] + 1
    cells += training.classes * width
    counts = Groups(cells, classes * width).counted(training.count).reshape(classes, -1)[:, 1:]
    seen = counts.sum(0) > 0
    categories = owner.sum(seen)[owner.codes]
    rows = np.array([owner.sum(of_class) for of_class in counts])[:, owner.codes]
    likelihood = np.where(
        rows > 0, (counts + smoothing) / (rows + smoothing * categories), 1 / categories
    )
    log_likelihood = np.zeros((classes, width))
    np.log(likelihood, out=log_likelihood[:, :-1], where=seen)
    return Frequencies(counts, seen, log_likelihood)


def _known_moments(values: Floats, groups: Groups, count: Floats | None) -> Moments:
    if (null := np.isnan(values)).any():
        return moments(values[~null], groups.take(~null), None if count is None else count[~null])
    return moments(values, groups, count)

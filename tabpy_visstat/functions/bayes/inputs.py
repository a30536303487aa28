"""A naive Bayes call's labels and predictors, in the form that the model takes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.predictors import CONTINUOUS, Predictor, predictors_named
from tabpy_visstat.calls.values.categories import Categories, Label, as_label
from tabpy_visstat.calls.values.flags import flags, refuse_missing_else
from tabpy_visstat.functions.bayes.arguments import COUNT, LABEL, POSITIVE, POSITIVE_COUNT
from tabpy_visstat.functions.core.trials import Tallies, is_frequency_table
from tabpy_visstat.stats.bayes.model import Feature, Levels, Sample
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.groups import Groups

MOST_CLASSES = 1_000
MOST_WHOLE_NUMBERS = 10
MOST_ESTIMATES = 20_000_000
MOST_LIKELIHOODS = 1_000_000_000
# A continuous predictor nearly always shows it in this many rows, which saves reading the rest.
FIRST_ROWS = 64
# Whole numbers below this need no table of codes.
SMALL_CODES = 64


@dataclass(frozen=True)
class Labels:
    """With `positive_count`, the classes are false and true, and a mark may hold rows of both."""

    classes: Categories
    count: Floats | None
    positive_count: Floats | None
    null: dict[str, Bools]
    known: Bools
    positive_word: Label | None

    @property
    def size(self) -> int:
        return max(len(self.classes.labels), 1)

    def sample(self, groups: Groups, among: Bools) -> Sample:
        among = among & self.known
        if self.count is not None and self.positive_count is not None:
            counts = np.array([self.count - self.positive_count, self.positive_count])
            classes, rows = np.nonzero((counts > 0) & among)
            return Sample(rows, groups.take(rows), classes, counts[classes, rows])
        kept = slice(None) if among.all() else np.flatnonzero(among)
        count = None if self.count is None else self.count[kept]
        return Sample(kept, groups.take(kept), self.classes.codes[kept], count)

    def named(self, codes: Ints) -> np.ndarray:
        """The label's own values, and None for -1."""
        return np.array([*self.classes.labels, None], object)[codes]

    @property
    def is_flag(self) -> bool:
        flags = self.classes.matching(True) + self.classes.matching(False)
        return len(flags) == len(self.classes.labels)

    @property
    def knows_positive(self) -> bool:
        return self.positive_word is not None or self.is_flag

    def require_positive(self) -> None:
        if not self.knows_positive:
            raise InputError(
                "label is not true/false or 0/1, so add positive to name the class whose "
                "probability you want, as in positive='Churned'.",
                argument=POSITIVE.name,
            )

    @property
    def positive(self) -> int:
        """The positive class, or -1 if no mark has it or none is named."""
        if not self.knows_positive:
            return -1
        word = True if self.positive_word is None else self.positive_word
        code = self.classes.find(word, POSITIVE.name)
        return -1 if code is None else code

    def two_classes(self) -> tuple[Floats, Floats]:
        """Each mark's positive rows, and its other labelled ones."""
        count = np.where(self.known, 1.0 if self.count is None else self.count, 0)
        if self.positive_count is None:
            positives = count * (self.classes.codes == self.positive)
        else:
            positives = np.where(self.known, self.positive_count, 0)
        return positives, np.subtract(count, positives, out=count)


def read_labels(call: Call) -> Labels:
    label, count, positives = call.get(LABEL), call.get(COUNT), call.get(POSITIVE_COUNT)
    if label is None:
        positives, count = call[POSITIVE_COUNT], call[COUNT]
        if is_frequency_table(call, POSITIVE_COUNT.name, Tallies(positives, False), count):
            positives = flags(POSITIVE_COUNT.name, positives) * count
        refuse_missing_else("positive_count", positives, count > 0)
        refuse_where(
            positives > count,
            "positive_count is above count at {mark}.",
            Advice("Check that they are not swapped.", view="Pass a 0/1 field's SUM and COUNT."),
        )
        label = Categories(np.empty(0, np.intp), ["false", "true"])
        null = {"positive_count": np.isnan(positives)}
    else:
        null = {"label": label.null}
    if len(label.labels) > MOST_CLASSES:
        raise InputError(
            f"label has {len(label.labels):,} classes, past the limit of {MOST_CLASSES:,}. It must "
            "be a category, not a measure or an ID: group its values first."
        )
    known = ~next(iter(null.values()))
    if count is not None:
        null["count"] = np.isnan(count)
        known &= count > 0
    return Labels(label, count, positives, null, known, call[POSITIVE])


class Encoded(NamedTuple):
    """A predictor's feature, with the distinct values and which of them each level stands for."""

    feature: Feature
    values: list[Label] | Floats
    value_of_level: Ints

    @property
    def labels(self) -> list[Label]:
        return [label for value in self.values if (label := as_label(value)) is not None]


def encode(call: Call, training: Sample, classes: int) -> list[Encoded]:
    named = call[CONTINUOUS]
    continuous = predictors_named(call.predictors, named or ())
    _refuse_past(call.size * classes * len(call.predictors), MOST_LIKELIHOODS, f"{call.noun}s")
    encoded = [
        _encode(predictor, at in continuous, call.groups, training)
        for at, predictor in enumerate(call.predictors)
    ]
    width = sum(call.groups.size + each.value_of_level.size for each in encoded)
    _refuse_past(width * classes, MOST_ESTIMATES, "groups and categories")
    return encoded


def _refuse_past(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(
            f"{what} times classes, over all predictors, come to {size:,}, "
            f"past the limit of {limit:,}. Leave out IDs and dates, or group rare values."
        )


def _encode(predictor: Predictor, continuous: bool, groups: Groups, training: Sample) -> Encoded:
    values = predictor.values
    if isinstance(values, Categories):
        levels, value_of_level = _levels(values.codes, len(values.labels), groups)
        return Encoded(Feature(levels), values.labels, value_of_level)
    whole = np.array([False]) if continuous else _may_be_categories(values, training)
    if whole.any():
        codes, distinct = _factorized(_kept(values, whole, groups))
        levels, value_of_level = _levels(codes, distinct.size, groups)
        seen = np.bincount(levels.codes[training.rows] + 1, minlength=value_of_level.size + 1)[1:]
        fractional = (np.floor(distinct) < distinct)[value_of_level]
        few = levels.owner.sum(seen > 0) <= MOST_WHOLE_NUMBERS
        whole &= few & (levels.owner.sum(seen * fractional) == 0)
    if not whole.any():
        return Encoded(Feature(values=values), [], np.empty(0, np.intp))
    if whole.all():
        return Encoded(Feature(levels), distinct, value_of_level)
    levels, value_of_level = _levels(
        np.where(groups.expand(whole), codes, -1), distinct.size, groups
    )
    return Encoded(Feature(levels, _kept(values, ~whole, groups)), distinct, value_of_level)


def _may_be_categories(values: Floats, training: Sample) -> Bools:
    """Rules out, cheaply, most of the groups in which a predictor is continuous."""
    if training.groups.size > 1:
        trained = values[training.rows]
        return training.groups.sum(np.floor(trained) < trained) == 0
    first = slice(FIRST_ROWS) if isinstance(training.rows, slice) else training.rows[:FIRST_ROWS]
    distinct = {value for value in values[first].tolist() if value == value}
    return np.array([len(distinct) <= MOST_WHOLE_NUMBERS])


def _kept(values: Floats, of_groups: Bools, groups: Groups) -> Floats:
    return values if of_groups.all() else np.where(groups.expand(of_groups), values, np.nan)


def _factorized(values: Floats) -> tuple[Ints, Floats]:
    """Codes in sorted order. Small whole numbers are their own codes, which saves hashing them."""
    if values.min() >= 0 and (highest := values.max()) < SMALL_CODES:
        codes = values.astype(np.intp)
        if (codes == values).all():
            return codes, np.arange(highest + 1)
    return pd.factorize(values, sort=True)


def _levels(codes: Ints, size: int, groups: Groups) -> tuple[Levels, Ints]:
    """A level for each pair of group and value that occurs, and each level's value."""
    if groups.size == 1:
        return Levels(codes, Groups.single(size)), np.arange(size)
    known = np.flatnonzero(codes >= 0)
    pairs = groups.take(known).crossed(Groups(codes[known], size))
    levels = np.full(codes.size, -1)
    levels[known] = pairs.codes
    example = known[pairs.first]
    return Levels(levels, groups.take(example)), codes[example]

"""The naive Bayes tables whose rows are neither marks nor groups."""

from collections.abc import Iterator

import numpy as np

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.outputs import Field, Rows, Table
from tabpy_visstat.calls.values.categories import label_text
from tabpy_visstat.functions.bayes.analysis import Classifier
from tabpy_visstat.functions.bayes.arguments import LABEL
from tabpy_visstat.functions.core.training import TRAIN
from tabpy_visstat.stats.bayes.accuracy import class_pairs
from tabpy_visstat.stats.core.arrays import Ints

MOST_TABLE_ROWS = 5_000_000
MOST_SELECTION_VALUES = 50_000_000


def _refuse_too_long(table: str, rows: float) -> None:
    if rows > MOST_TABLE_ROWS:
        raise InputError(
            f"the {table} table would have {rows:,.0f} rows, past the limit of "
            f"{MOST_TABLE_ROWS:,}. Use fewer groups, classes or categories."
        )


def _confusion(analysis: Classifier) -> Rows:
    occurs = analysis.model.counts > 0
    occurs[analysis.test.classes, analysis.test.groups.codes] = True
    _refuse_too_long("confusion", (occurs.sum(0) ** 2).sum())
    pairs, validation = class_pairs(occurs), analysis.validation
    counts = {
        "n": pairs.counts(analysis.training, analysis.predicted(analysis.training)),
        "cv_n": pairs.counts(validation.held_out, analysis.judged.prediction),
        "test_n": pairs.counts(analysis.test, analysis.predicted(analysis.test)),
    }
    values = {
        "actual": analysis.labels.named(pairs.actual),
        "prediction": analysis.labels.named(pairs.predicted),
    } | {name: np.where(analysis.has_model[pairs.group], n, np.nan) for name, n in counts.items()}
    return Rows(values, analysis.groups.first[pairs.group])


def _terms(analysis: Classifier) -> Rows:
    classes = (analysis.model.counts > 0).sum(0)
    levels = (each.feature.levels for each in analysis.encoded)
    _refuse_too_long("terms", sum(classes[of.owner.codes if of else ...].sum() for of in levels))
    parts = [part for at in range(len(analysis.encoded)) for part in _estimates(analysis, at)]
    group = np.concatenate([group for group, _ in parts])
    order = np.argsort(group, kind="stable")
    values = {}
    for field in TERM_FIELDS:
        null = np.array(np.nan if field.type is float else None)
        pieces = [np.broadcast_to(part.get(field.name, null), of.size) for of, part in parts]
        values[field.name] = np.concatenate(pieces)[order]
    return Rows(values, analysis.groups.first[group[order]])


def _estimates(analysis: Classifier, at: int) -> Iterator[tuple[Ints, dict[str, np.ndarray]]]:
    """The groups and columns of a predictor's rows, as a category and as a continuous value."""
    name, encoded = analysis.call.predictors[at].name, analysis.encoded[at]
    (levels, _), frequencies, normals = analysis.model.fitted[at]
    occurs, predictor = analysis.model.counts > 0, np.array(name, object)
    if levels and frequencies:
        level, of_class = np.nonzero((occurs[:, levels.owner.codes] & frequencies.seen).T)
        category = [label_text(value) for value in encoded.labels]
        value = encoded.value_of_level[level]
        columns = {
            "term": np.array([f"{name}={text}" for text in category], object)[value],
            "predictor": predictor,
            "category": np.array(category, object)[value],
            "class": analysis.labels.named(of_class),
            "n": frequencies.counts[of_class, level],
            "probability": np.exp(frequencies.log_likelihood[of_class, level]),
        }
        yield levels.owner.codes[level], columns
    if normals:
        group, of_class = np.nonzero((occurs & normals.n.any(0)).T)
        columns = {
            "term": predictor,
            "predictor": predictor,
            "class": analysis.labels.named(of_class),
            "n": normals.n[of_class, group],
            "mean": normals.mean[of_class, group],
            "sd": normals.sd[of_class, group],
        }
        yield group, columns


def _selection(analysis: Classifier) -> Rows:
    names = [predictor.name for predictor in analysis.call.predictors]
    size = analysis.validation.held_out.classes.size * analysis.labels.size * len(names)
    if size > MOST_SELECTION_VALUES:
        raise InputError(
            f"selection would hold {size:,} values (distinct rows in each fold, times classes, "
            f"times predictors), past the limit of {MOST_SELECTION_VALUES:,}. Train on a sample, "
            "or use fewer predictors."
        )
    predictor, accuracy = analysis.validation.selection()
    accuracy = np.where(analysis.has_model, accuracy, np.nan)
    step = np.indices(accuracy.shape)[0]
    by_step = {
        "step": step,
        "predictor": np.array([*names, None], object)[predictor],
        "cv_accuracy": accuracy,
        "gain": np.diff(accuracy, axis=0, prepend=np.nan),
        "keep": np.where(analysis.has_model, step <= accuracy.argmax(0), np.nan),
    }
    values = {name: column.T.ravel() for name, column in by_step.items()}
    return Rows(values, analysis.groups.first.repeat(len(step)))


CONFUSION = Table(
    "confusion",
    "One row for each pair of actual and predicted class.",
    fields=(
        Field("actual", "The class in the label.", str, like=LABEL),
        "prediction",
        Field("n", "The number of training rows.", int),
        Field("cv_n", "The same, with each row predicted from the other folds.", int),
        Field("test_n", "The number of held-out rows.", int, (TRAIN,)),
    ),
    build=_confusion,
)
TERM_FIELDS = (
    Field("term", "The predictor, with its category if it has one.", str),
    Field("predictor", "The predictor.", str),
    Field("category", "The category; null for a continuous predictor.", str),
    Field("class", "The class.", str, like=LABEL),
    Field("n", "The class's training rows in the category, or with a value.", int),
    Field("probability", "The smoothed probability of the category, given the class."),
    Field("mean", "A continuous predictor's mean in the class."),
    Field("sd", "A continuous predictor's standard deviation in the class."),
)
TERMS = Table(
    "terms",
    "What the model learned: a row for each class and category or continuous predictor.",
    fields=TERM_FIELDS,
    build=_terms,
)
SELECTION = Table(
    "selection",
    "Adds the predictors one at a time, each time the one that gives the best `cv_accuracy`.",
    fields=(
        Field("step", "The number of predictors so far. Step 0 predicts the commonest class.", int),
        Field("predictor", "The predictor added at this step.", str),
        Field("cv_accuracy", "The cross-validated accuracy with the predictors so far."),
        Field("gain", "Its change from the step before."),
        Field("keep", "True up to the first step with the best accuracy.", bool),
    ),
    build=_selection,
)

"""One naive Bayes call: its model, the outputs and the reasons for their nulls."""

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import Advice, InputError, quoted
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import SEED
from tabpy_visstat.calls.predictors import TERM, Predictor, predictors_named
from tabpy_visstat.functions.bayes.arguments import FOLDS, SMOOTHING
from tabpy_visstat.functions.bayes.inputs import encode, read_labels
from tabpy_visstat.functions.core.training import TRAIN, in_training
from tabpy_visstat.stats.bayes.accuracy import area_under_curve, share
from tabpy_visstat.stats.bayes.model import Fitted, NaiveBayes, Posterior, Sample
from tabpy_visstat.stats.bayes.validation import CrossValidation, Judged
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import means

# With this many rows on each side, some fold has both, and the note need not fit the folds to see.
FILLS_THE_FOLDS = 100
# Training marks times predictors times folds, where there are more folds than by default.
MOST_REFITTED = 120_000_000
# Training marks times predictors times classes. A group takes as long as so many more marks.
MOST_VALIDATED_IN_GROUPS, MARKS_FOR_A_GROUP = 200_000_000, 10


class Classifier(Analysis):
    for_any_term = ("log_odds", "posterior", "validation", "judged")

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.labels = read_labels(call)
        self.in_training = in_training(call)
        self.training = self.labels.sample(self.groups, self.in_training)
        self.encoded = encode(call, self.training, self.labels.size)
        self.term = _term(call)
        features = [each.feature for each in self.encoded]
        self.model = NaiveBayes(
            features, self.groups, self.training, self.labels.size, call[SMOOTHING]
        )
        self.n = self.model.counts.sum(0)
        self.has_model = (self.model.counts > 0).sum(0) > 1

    @cached_property
    def test(self) -> Sample:
        comparable = ~self.groups.expand(self._coded_apart)
        return self.labels.sample(self.groups, ~self.in_training & comparable)

    @cached_property
    def _coded_apart(self) -> Bools:
        """The groups whose held-out rows have labels, but none that a training row has."""
        held_out = self.labels.sample(self.groups, ~self.in_training)
        shared = self.model.counts[held_out.classes, held_out.groups.codes] > 0
        return (held_out.groups.rows > 0) & (held_out.groups.sum(shared) == 0)

    @cached_property
    def positive(self) -> int:
        return self.labels.positive

    @cached_property
    def has_positive(self) -> Bools:
        return (self.model.counts[self.positive] > 0) & (self.positive >= 0) & self.has_model

    def _of_positive(self, per_mark: Floats) -> Floats:
        if self.has_positive.all():
            return per_mark
        return np.where(self.groups.expand(self.has_positive), per_mark, np.nan)

    @cached_property
    def log_odds(self) -> Floats:
        return self._of_positive(self.model.log_odds(self.positive))

    @property
    def probability(self) -> Floats:
        return 1 / (1 + np.exp(-self.log_odds))

    @property
    def prior(self) -> Floats:
        return np.where(self.has_positive, self.model.prior[self.positive], np.nan)

    @cached_property
    def contribution(self) -> Floats:
        if self.term is None:
            example = self.call.predictors[0].name
            raise InputError(
                f"contribution is of one predictor, so add term={example!r} or another."
            )
        return self._of_positive(self.model.contribution(self.term, self.positive))

    @cached_property
    def posterior(self) -> Posterior:
        posterior = self.model.posterior()
        no_model = self.groups.expand(~self.has_model)
        posterior.best[no_model], posterior.probability[no_model] = -1, np.nan
        return posterior

    @property
    def correct(self) -> Floats:
        best, labels = self.posterior.best, self.labels
        if labels.positive_count is None or labels.count is None:
            return np.where((best < 0) | labels.classes.null, np.nan, best == labels.classes.codes)
        positives = labels.positive_count / labels.count
        return np.select([best == 1, best == 0], [positives, 1 - positives], np.nan)

    def predicted(self, sample: Sample) -> Ints:
        return self.posterior.best[sample.rows]

    def accuracy_of(self, sample: Sample, predicted: Ints | None = None) -> Floats:
        predicted = self.predicted(sample) if predicted is None else predicted
        return np.where(self.has_model, share(sample, predicted == sample.classes), np.nan)

    def precision_of(self, sample: Sample) -> Floats:
        called = self.predicted(sample) == self.positive
        found = share(sample, sample.classes == self.positive, called)
        return np.where(self.has_positive, found, np.nan)

    def recall_of(self, sample: Sample) -> Floats:
        called = self.predicted(sample) == self.positive
        found = share(sample, called, sample.classes == self.positive)
        return np.where(self.has_positive, found, np.nan)

    def auc_of(self, sample: Sample) -> Floats:
        return area_under_curve(sample, self.log_odds[sample.rows], sample.classes == self.positive)

    @cached_property
    def validation(self) -> CrossValidation:
        call = self.call
        self._refuse_slow_validation()
        return CrossValidation(self.model, self.training, call[SMOOTHING], call[FOLDS], call[SEED])

    def _refuse_slow_validation(self) -> None:
        call = self.call
        values = self.training.classes.size * len(call.predictors)
        if call[FOLDS] > FOLDS.default and values * call[FOLDS] > MOST_REFITTED:
            raise InputError(
                f"training {call.noun}s times predictors times folds are past the limit of "
                f"{MOST_REFITTED:,}.",
                remedy=f"Leave folds at {FOLDS.default}, which is enough for this much data.",
                argument=FOLDS.name,
            )
        values += MARKS_FOR_A_GROUP * self.groups.size * len(call.predictors)
        if self.groups.size > 1 and values * self.labels.size > MOST_VALIDATED_IN_GROUPS:
            raise InputError(
                f"to cross-validate in groups, training {call.noun}s times predictors times "
                f"classes are past the limit of {MOST_VALIDATED_IN_GROUPS:,}. Each group counts as "
                f"{MARKS_FOR_A_GROUP} more.",
                remedy="Train on a sample, or send fewer groups at a time.",
            )

    @cached_property
    def judged(self) -> Judged:
        return self.validation.judged(self.positive)

    @property
    def cv_accuracy(self) -> Floats:
        return self.accuracy_of(self.validation.held_out, self.judged.prediction)

    @property
    def cv_auc(self) -> Floats:
        area = self.validation.auc(self.judged.log_odds, self.positive)
        return np.where(self.has_positive, area, np.nan)

    @property
    def cv_probability(self) -> Floats:
        """The model itself has left out the marks that it was not trained on."""
        held_out = self.validation.on_training_rows(1 / (1 + np.exp(-self.judged.log_odds)))
        marks = Groups(np.arange(self.call.size)[self.training.rows], self.call.size)
        own = means(held_out, marks, self.training.count)
        own[self._has_both_classes] = np.nan
        return self._of_positive(np.where(marks.rows > 0, own, self.probability))

    @cached_property
    def _has_both_classes(self) -> Bools:
        """Such a mark's rows fall in several folds, so its mean would echo its own outcomes."""
        positives, count = self.labels.positive_count, self.labels.count
        if positives is None or count is None:
            return np.zeros(self.call.size, bool)
        return self.in_training & (positives > 0) & (positives < count)

    def explain(self, notes: Notes) -> None:
        notes.null_inputs(self.labels.null)
        notes.groups(self.n == 0, "There are no training rows with a label.")
        notes.groups(
            (self.n > 0) & ~self.has_model,
            "All training rows are of one class, and at least two are needed.",
            Advice(
                "If a null label means no, add ELSE 0 to its calculation.",
                file="If an empty label means no, write that in its cell.",
            ),
        )
        modelled = self.groups.expand(self.has_model)
        for predictor, fitted in zip(self.call.predictors, self.model.fitted, strict=True):
            self._explain_predictor(notes, predictor, fitted, modelled)
        notes.marks(
            modelled & (self.posterior.best < 0),
            "Its values rule out every class. Use a smoothing above 0, and check for outliers.",
        )
        if TRAIN in self.call:
            untested = self.has_model & (self.test.groups.rows == 0)
            notes.groups(
                untested & ~self._coded_apart,
                "No held-out row has a label, so the test figures are null.",
            )
            notes.groups(
                untested & self._coded_apart,
                "No held-out label is among the training labels, so the test figures are null.",
                "Write the labels in the same way in both.",
            )
        if self.labels.knows_positive:
            self._explain_positive(notes)
        elif self.call.in_table:
            notes.groups(self.has_model, "Add positive to get the results that describe one class.")

    def _explain_predictor(
        self, notes: Notes, predictor: Predictor, fitted: Fitted, modelled: Bools
    ) -> None:
        name, ((levels, _), frequencies, normals) = predictor.name, fitted
        notes.marks(modelled & predictor.null, f"{name} is null, so it is skipped.")
        if levels and frequencies:
            unseen = np.append(~frequencies.seen, False)[levels.codes]
            notes.marks(
                modelled & unseen, f"No training row has this value of {name}, so it is skipped."
            )
        if normals:
            notes.groups(
                self.has_model & normals.n.any(0) & np.isnan(normals.sd[0]),
                f"{name} has no spread in the training rows, so it is skipped.",
            )
            notes.groups(
                self.has_model & normals.borrowed.any(0),
                f"{name} has no spread in one of the classes, which takes the SD of all of them.",
            )

    def _explain_positive(self, notes: Notes) -> None:
        notes.groups(
            self.has_model & ~self.has_positive,
            "No training row is of the positive class. Check its spelling, and any filters.",
        )
        notes.marks(
            self._has_both_classes & self.call.in_table,
            "It holds both classes, so it has no cv_probability.",
            "For one, give each class a row of its own, with label and count.",
        )
        certain = np.isinf(self.log_odds)
        if self.term is not None:
            certain |= np.isinf(self.contribution)
        notes.marks(
            certain,
            "A value rules out a class, so its log odds are infinite. Use a smoothing above 0.",
        )
        notes.groups(
            self.has_positive & np.isnan(self.precision_of(self.training)),
            "No training row is predicted to be positive, so precision is null.",
        )
        positives = self.model.counts[self.positive]
        scarce = self.has_positive & (np.minimum(positives, self.n - positives) < FILLS_THE_FOLDS)
        if scarce.any():
            notes.groups(
                scarce & np.isnan(self.cv_auc),
                "No fold holds both a positive row and another, so cv_auc is null.",
            )
        if TRAIN in self.call:
            undefined = np.isnan(self.precision_of(self.test) + self.auc_of(self.test))
            notes.groups(
                self.has_positive & (self.test.groups.rows > 0) & undefined,
                "Some test figures are null: the held-out rows are all of one class, or none is "
                "predicted to be positive.",
            )


def _term(call: Call) -> int | None:
    if (term := call[TERM]) is None:
        return 0 if len(call.predictors) == 1 else None
    named = predictors_named(call.predictors, [term])
    if len(named) != 1:
        raise InputError(f"term must name one predictor, not {quoted(term)}.")
    return named.pop()

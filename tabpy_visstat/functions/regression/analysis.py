"""The outputs and notes of `regression`."""

from functools import reduce

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.functions.core.sides import ESTIMATE, UPPER
from tabpy_visstat.functions.core.training import TRAIN, in_training
from tabpy_visstat.functions.regression.design import Design
from tabpy_visstat.functions.regression.model import (
    SUBJECT,
    UNSCORED,
    Ratios,
    TermModel,
    note_few_subjects,
)
from tabpy_visstat.functions.regression.outcomes import FAMILIES, MODEL, WEIGHT, read_outcomes
from tabpy_visstat.stats.core.arrays import Bools, Floats, all_of, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import indices, selection
from tabpy_visstat.stats.core.moments import positive
from tabpy_visstat.stats.regression.families import POISSON
from tabpy_visstat.stats.regression.glm import Glm
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.stacks import weighted
from tabpy_visstat.stats.regression.wald import Coefficients

OVERDISPERSED, OVERDISPERSED_P = 1.2, 0.001
# Past this share of held-out rows without a prediction, the others cannot speak for them.
MOST_UNTESTED = 0.05


class Regression(TermModel):
    for_any_term = ("glm", "coefficients", "factor_p")

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.family, self.to_train = FAMILIES[call[MODEL]], in_training(call)
        self.sample, unusable = read_outcomes(call, self.to_train)
        nulls = {f"{name} is null": null for name, null in self.nulls(SUBJECT).items()}
        self.unusable: dict[str, Bools] = {}
        for reason, where in (*nulls.items(), *unusable.items()):
            if any_of(where):
                self.unusable[reason] = where | self.unusable.get(reason, False)
        self.complete = ~reduce(np.logical_or, self.unusable.values(), np.zeros(call.size, bool))
        self.training = self.complete & self.to_train
        self.design = Design(call, self.training, intercept=True, count=self.sample.count)

    @cached_property
    def n(self) -> Floats:
        marks = selection(self.training)
        return self.groups.take(marks).counted(self.sample.take(marks).count)

    @cached_property
    def glm(self) -> Glm:
        marks = self.training
        if self.design.absent_baselines:
            marks = marks & ~self.groups.expand(self.design.lacks_baseline)
        rows = indices(marks)
        clusters = self.clusters and self.clusters.take(rows)
        return Glm(self.family, self.design.matrix(rows), self.sample.take(rows), clusters)

    @cached_property
    def coefficients(self) -> Coefficients:
        return self.glm.coefficients

    @cached_property
    def _columns(self) -> Matrix:
        if self.glm.z.groups.codes.size == self.call.size:
            return self.glm.z
        return self.glm.scale(self.design.matrix())

    @cached_property
    def _linear(self) -> Floats:
        linear = self.glm.linear_predictor(self._columns)
        if not all_of(self.design.known):
            linear[~self.design.known] = np.nan
        return linear

    @cached_property
    def _margin(self) -> Floats:
        se = np.sqrt(positive(self._columns.quadratic(self.glm.fit.covariance)))
        return se * self.groups.expand(self.coefficients.critical(self.call[CONFIDENCE]))

    def predicted(self, side: int) -> Floats:
        mean = self.glm.mean(self._linear + side * self._margin if side else self._linear)
        return weighted(mean, self.sample.exposure)

    @cached_property
    def residual(self) -> Floats:
        return self.sample.mean - self.predicted(ESTIMATE)

    @cached_property
    def _untested(self) -> Floats:
        """The share of each group's complete held-out rows that have no prediction."""
        held_out = weighted((self.complete & ~self.to_train).astype(float), self.sample.count)
        held_out, total = np.nan_to_num(held_out), self.groups.sum
        return total(held_out * ~np.isfinite(self.residual)) / total(held_out)

    @cached_property
    def test_error(self) -> Floats:
        held_out = np.flatnonzero(self.complete & ~self.to_train & np.isfinite(self.residual))
        sample, groups = self.sample.take(held_out), self.groups.take(held_out)
        squares = groups.dot(sample.squared(self.residual[held_out]), sample.weight)
        error = np.sqrt(squares / groups.counted(sample.mass))
        return np.where(self._untested > MOST_UNTESTED, np.nan, error)

    @cached_property
    def ratios(self) -> Ratios:
        return Ratios.null(self.coefs) if self.glm.is_linear else Ratios.of(self.coefs)

    def refuse_linear(self) -> None:
        if self.call[MODEL] == "linear":
            raise InputError("a linear model has no ratios.", remedy="Ask for coef instead.")

    def refuse_weights(self) -> None:
        if WEIGHT in self.call:
            raise InputError(
                "a fit with sampling weights has no likelihood.",
                remedy="Compare models by test_error, or test a predictor with factor_p.",
            )

    def explain_fit(self, notes: Notes) -> None:
        for reason, where in self.unusable.items():
            notes.left_out(where & self.to_train, reason)
        glm, noun, fitted = self.glm, self.call.noun, self.glm.converged
        self.explain_terms(
            notes,
            fitted,
            "some outcomes are predicted perfectly, as when a category has no events. Merge "
            "categories, leave the predictor out, or check it for extreme values.",
            self.ratios,
        )
        if not all_of(fitted):
            notes.groups(self.n == 0, f"No training {noun} has an outcome and every predictor.")
            notes.groups(glm.is_uniform, "Every outcome is the same, so there is nothing to fit.")
            notes.groups(
                (glm.n > 0) & ~glm.is_uniform & ~fitted,
                "The fit does not converge. Check the predictors for extreme values.",
            )
        notes.groups(
            self.lacks_errors,
            "There is no spread left to estimate errors from: the model fits exactly, or has too "
            "few rows or subjects for its terms.",
        )
        if SUBJECT in self.call:
            note_few_subjects(notes, fitted & ~self.lacks_errors, glm.subjects)
        if self.family is POISSON and not glm.is_robust:
            dispersion, p = glm.dispersion_p
            notes.groups(
                fitted & (dispersion > OVERDISPERSED) & (p < OVERDISPERSED_P),
                "The counts vary more than a Poisson model allows, so the errors are too small.",
                "Pass the field that identifies a row as subject, for robust errors.",
            )

    def explain_summaries(self, notes: Notes) -> None:
        glm, sound = self.glm, self.glm.converged & ~self.lacks_errors
        notes.groups(sound & np.isnan(glm.r_squared), "The outcome does not vary.")
        if self.call.predictors:
            untested = sound & (glm.terms > 1) & np.isnan(glm.model_p)
            notes.groups(untested, "The terms cannot all be tested together.")
        if TRAIN in self.call:
            notes.groups(
                glm.converged & np.isnan(self._untested),
                f"No held-out {self.call.noun} has an outcome and a prediction, so there is no "
                "test_error.",
            )
            notes.groups(
                glm.converged & (self._untested > 0),
                "Some held-out rows have no prediction, as in a category that was not trained on. "
                f"test_error leaves them out, and is null if they are over {MOST_UNTESTED:.0%}.",
            )

    def explain_scores(self, notes: Notes) -> None:
        fitted, scored = self.groups.expand(self.glm.converged), ~np.isnan(self._linear)
        notes.marks(fitted & ~scored, UNSCORED)
        exposure = self.sample.exposure
        if exposure is not None:
            notes.marks(scored & np.isnan(exposure), "It has no prediction: exposure is null.")
        lacking = scored & np.isnan(self._margin) & ~self.groups.expand(self.lacks_errors)
        notes.marks(lacking, "Too few subjects are like this one to give it limits.")
        notes.marks(np.isinf(self.predicted(UPPER)), "A limit is too large: check its predictors.")
        notes.marks(scored & ~self.to_train & np.isnan(self.sample.mean), "It has no outcome.")

"""The outputs, tables and notes of cox."""

from functools import partial

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.errors import InputError, listed
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.outputs import Rows
from tabpy_visstat.functions.core.sides import ESTIMATE, UPPER
from tabpy_visstat.functions.core.training import TRAIN, in_training
from tabpy_visstat.functions.regression.design import Design
from tabpy_visstat.functions.regression.model import UNSCORED, TermModel, note_few_subjects
from tabpy_visstat.functions.survival.arguments import STRATA, SUBJECT, WEIGHT
from tabpy_visstat.functions.survival.cox_limits import refuse_too_large
from tabpy_visstat.functions.survival.forecasts import SHARE, Forecasts
from tabpy_visstat.functions.survival.horizon import shared_horizon
from tabpy_visstat.functions.survival.subjects import NO_EVENTS, NO_TRAINING_MARKS, read_subjects
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, all_of, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import normal_critical
from tabpy_visstat.stats.core.groups import indices
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.wald import Coefficients
from tabpy_visstat.stats.survival.concordance import concordance
from tabpy_visstat.stats.survival.cox import CoxModel
from tabpy_visstat.stats.survival.cox_curves import CoxCurves
from tabpy_visstat.stats.survival.cox_tests import CoxTests
from tabpy_visstat.stats.survival.kaplan_meier import Curves
from tabpy_visstat.stats.survival.risk_changes import Changes, risk_changes
from tabpy_visstat.stats.survival.risk_sets import RiskSets, risk_sets

TIES = options.choice("ties", "How events at one time are handled.", "efron", "breslow", "exact")
# What a search leaves of a hazard that separation takes to 0.
NO_HAZARD = 1e-7
SEPARATES = (
    "it separates the events from the rest, as when a category has no events. Merge categories, "
    "or leave it out."
)


class CoxModels(TermModel, Forecasts):
    for_any_term = ("model", "tests", "concordance", "_curves")

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        for argument in (WEIGHT, SUBJECT):
            if call[TIES] == "exact" and argument in call:
                raise InputError(f"ties='exact' takes no {argument.name}. Use ties='efron'.")
        self.subjects = read_subjects(call)
        self.refuse_unclear_forecasts()
        self._null = self.nulls(STRATA)
        self._complete = self.subjects.usable
        for null in self._null.values():
            self._complete = self._complete & ~null
        self._to_train = in_training(call)
        self._used = self._complete & self._to_train
        self._training = indices(self._used)
        self._strata = call.grouped_by(GROUP, STRATA) if STRATA in call else call.groups
        self.design = Design(call, self._used, intercept=False, count=self.subjects.count)

    @cached_property
    def n(self) -> Floats:
        return self.subjects.total(self.groups, self._used)

    @cached_property
    def events(self) -> Floats:
        return self.groups.take(self._training).sum(self.subjects.events[self._training])

    def _sets(self, marks: Ints | slice) -> RiskSets:
        return risk_sets(self.subjects.follow_up.take(marks), self._strata.take(marks))

    def _weight(self, marks: Ints | slice) -> Floats | None:
        return self.call[WEIGHT][marks] if WEIGHT in self.call else None

    @cached_property
    def model(self) -> CoxModel:
        marks, ties, sets = self._training, self.call[TIES], self._sets(self._training)
        refuse_too_large(self.call, sets, self.design.width, ties)
        clusters = None if self.clusters is None else self.clusters.take(marks)
        columns, wanted = partial(self.design.matrix, marks), ~self.design.lacks_baseline
        return CoxModel(sets, columns, self._weight(marks), clusters, ties, wanted)

    @cached_property
    def coefficients(self) -> Coefficients:
        return self.model.coefficients

    @cached_property
    def tests(self) -> CoxTests:
        return CoxTests(self.model)

    @cached_property
    def _z(self) -> Matrix:
        if all_of(self._used):
            return self.model.z
        return self.model.standardised(self.design.matrix())

    @cached_property
    def linear_predictor(self) -> Floats:
        return np.where(
            self.design.known & self.model.has_risk(self._z), self.model.linear(self._z), np.nan
        )

    @cached_property
    def _kaplan_meier(self) -> Curves:
        return Curves(self.model.sets)

    @cached_property
    def _curves(self) -> CoxCurves:
        scored = self.design.known & self.model.has_curve(self._z)
        z = self.model.centred(self._z, self._strata)
        return CoxCurves(self.model, self._kaplan_meier, z, self._strata, scored)

    @cached_property
    def survival(self) -> Floats:
        return self._curves.survival(self.subjects.curve_times(self.call))

    def lasting(self, now: Floats, ahead: Floats) -> Floats:
        return self._curves.survival(now + ahead, now)

    def area_ahead(self, now: Floats, ahead: Floats, rate: float) -> Floats:
        return self._curves.area(now + ahead, now, rate)

    @cached_property
    def median(self) -> Floats:
        return self._curves.quantile(0.5)

    @cached_property
    def _quantiles(self) -> dict[int, Floats]:
        return {ESTIMATE: self.median} if self.call[SHARE] == 0.5 else {}

    def quantile(self, side: int) -> Floats:
        if side not in self._quantiles:
            z = side * normal_critical(self.call[CONFIDENCE])
            self._quantiles[side] = self._curves.quantile(self.call[SHARE], z)
        return self._quantiles[side]

    @cached_property
    def horizon(self) -> float:
        curves = self._kaplan_meier
        return shared_horizon(self.call, self._strata, curves.follow_up, curves.known_until)

    @cached_property
    def rmst(self) -> Floats:
        return self._curves.area(np.full(self.call.size, self.horizon))

    @property
    def martingale(self) -> Floats:
        residuals = np.full(self.call.size, np.nan)
        residuals[self._training] = self.model.martingale
        return np.where(self._curves.scored, residuals, np.nan)

    def _concordance(self, marks: Ints | slice, changes: Changes) -> Floats:
        score = self._z.times(self.model.fit.parameters)[marks]
        return np.where(self.model.fitted, concordance(changes, score[changes.row]), np.nan)

    @cached_property
    def concordance(self) -> Floats:
        return self._concordance(self._training, self.model.changes)

    @cached_property
    def test_concordance(self) -> Floats:
        marks = np.flatnonzero(self._complete & ~self._to_train & self.design.known)
        changes = risk_changes(self._sets(marks), self.groups.take(marks), self._weight(marks))
        # With no finite coefficient, new subjects' order depends on where the search stopped.
        return np.where(self.model.has_finite_term, self._concordance(marks, changes), np.nan)

    def baseline_table(self) -> Rows:
        sets, steps = self.model.sets, self._kaplan_meier.drawn_steps
        runs = sets.line.runs
        risk = self.model.reference_risk(self.groups.take(self._strata.first))
        cumulative = self.model.cumulative_hazard * runs.expand(risk)
        survival = np.exp(-cumulative)
        # An incomparable step adds nothing, or an amount that grows as long as the search goes on.
        unbounded = self.model.incomparable_steps & (np.diff(cumulative, prepend=0) > NO_HAZARD)
        lost = runs.accumulate(np.maximum, unbounded.astype(float)) > 0
        cumulative[lost], survival[lost & (survival > 0)] = np.nan, np.nan
        stratum = runs.groups.codes[steps]
        values = {
            "time": np.maximum(sets.line.time[steps], 0),
            "events": sets.events[steps],
            "cumulative_hazard": cumulative[steps],
            "survival": survival[steps],
        }
        return Rows(values, self._strata.first[stratum])

    def explain_fit(self, notes: Notes) -> None:
        self.subjects.explain(self.call, notes)
        notes.null_inputs({name: null & self._to_train for name, null in self._null.items()})
        model = self.model
        if not all_of(model.fitted):
            self._explain_failures(notes)
        self.explain_terms(notes, model.fitted, SEPARATES, self.ratios)
        has_errors = model.has_errors
        if model.is_robust:
            notes.groups(model.fitted & ~has_errors, "There are too few subjects to give errors.")
            note_few_subjects(notes, has_errors, model.cluster_count)
        if any_of(untested := np.isnan(self.tests.ph_p)):
            untested &= self.coefficients.finite & has_errors[:, np.newaxis]
            self.name_terms(notes, untested, "Too few event times to test proportionality: {}.")

    def explain_summaries(self, notes: Notes) -> None:
        model, each_tested = self.model, ~np.isnan(self.tests.ph_p) == self.coefficients.kept
        notes.groups(
            model.has_errors & each_tested.all(axis=1) & np.isnan(self.tests.ph_global_p),
            "Too few event times to test the proportionality of all terms at once.",
        )
        if TRAIN in self.call:
            notes.groups(
                model.has_finite_term & np.isnan(self.test_concordance),
                "No held-out event has a subject who outlives it, so there is no test_concordance.",
            )

    def _explain_failures(self, notes: Notes) -> None:
        call, fit = self.call, self.model.fit
        notes.groups(self.n == 0, NO_TRAINING_MARKS)
        notes.groups((self.n > 0) & (self.events == 0), NO_EVENTS)
        tried = (self.events > 0) & ~self.design.lacks_baseline
        names = listed(predictor.name for predictor in call.predictors)
        notes.groups(
            tried & ~fit.kept.any(axis=1),
            f"There is nothing to fit: no variation in {names} among the subjects at risk.",
        )
        size = np.abs(fit.parameters)
        largest = fit.kept & (size == size.max(axis=1, initial=0, keepdims=True))
        self.name_terms(
            notes,
            largest & (tried & ~fit.converged)[:, np.newaxis],
            "The fit does not converge: the coefficient of {} keeps growing. Check it for "
            "outliers, and that it is not derived from the time or the event.",
        )

    def explain_scores(self, notes: Notes) -> None:
        scored = self._curves.scored
        no_risk = np.isnan(self.linear_predictor)
        notes.marks(self.groups.expand(self.model.fitted) & no_risk & ~scored, UNSCORED)
        notes.marks(
            no_risk & scored,
            "It has a curve but no risk, as those at the baseline have no events.",
            "Choose another baseline.",
        )
        notes.marks(
            np.isinf(np.exp(self.linear_predictor)),
            "Its risk is too large to show: check its predictors.",
        )
        has_curve = self._strata.expand(~np.isnan(self._kaplan_meier.follow_up))
        notes.marks(
            (scored | ~no_risk) & ~has_curve,
            "No training row is in its stratum, so it has no curve.",
        )
        self._explain_curves(notes, scored & has_curve)

    def _explain_curves(self, notes: Notes, scored: Bools) -> None:
        untimed = self.subjects.explain_curve_times(self.call, notes, scored)
        past = {
            "Its time is past the follow-up.": np.isnan(self.survival) & ~untimed,
            "Its median is not reached.": np.isnan(self.median),
            "horizon is past the follow-up.": ~self._curves.is_known(self.horizon),
            "ahead reaches past the follow-up.": self.explain_forecasts(notes, scored),
        }
        if SHARE in self.call:
            past["Its quantile is not reached."] = np.isnan(self.quantile(ESTIMATE))
        for text, where in past.items():
            notes.marks(scored & where, text)
        notes.marks(
            scored & np.logical_or.reduce([*past.values()]),
            "survival_model can extend a curve past the follow-up.",
        )
        notes.marks(
            ~np.isnan(self.quantile(ESTIMATE)) & np.isnan(self.quantile(UPPER)),
            "The upper limit of its quantile is not reached.",
        )

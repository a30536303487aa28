"""Why a result of survival_model is null, or should not be trusted."""

import numpy as np

from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.values.categories import Categories
from tabpy_visstat.functions.core.sides import ESTIMATE, LOWER
from tabpy_visstat.functions.core.training import in_training
from tabpy_visstat.functions.regression.model import UNSCORED, note_few_subjects
from tabpy_visstat.functions.survival.arguments import WEIGHT
from tabpy_visstat.functions.survival.forecasts import AHEAD, REVENUE, SHARE
from tabpy_visstat.functions.survival.horizon import in_null_group
from tabpy_visstat.functions.survival.subjects import NO_EVENTS, NO_TRAINING_MARKS
from tabpy_visstat.functions.survival.survival_model_analysis import SurvivalModels
from tabpy_visstat.functions.survival.survival_model_arguments import WITH_KNOTS
from tabpy_visstat.stats.core.arrays import Bools, Floats, any_of
from tabpy_visstat.stats.survival.parametric.diagnostics import overtaken, shape_changes
from tabpy_visstat.stats.survival.parametric.models import Forecast, Verdict
from tabpy_visstat.stats.survival.turnbull import Turnbulls

# A forecast is flagged once its hazard is this many times that at the end of the follow-up.
HAZARD_DRIFT = 2
MOST_GROUPS_COMPARED = 200
# A predictor's categories are said to differ in shape if that is both clear and large.
SHAPE_P, SHAPE_CHANGE = 0.005, 0.2

WHY_NO_FIT = {
    Verdict.NO_EVENTS: NO_EVENTS,
    Verdict.NO_SPREAD: (
        "There are too few different times to fit this model. Use more subjects, fewer "
        "predictors, or model='exponential'."
    ),
    Verdict.NO_MAXIMUM: "The fit does not converge. Try another model, or fewer predictors.",
    Verdict.EMPTY_PIECE: (
        "Each piece between the knots needs events at times of its own. Pass other knots or "
        "fewer, or use model='weibull'."
    ),
    Verdict.NOT_FALLING: (
        "The fitted spline rises somewhere, which no survival curve can. Pass fewer knots, or use "
        "model='piecewise'."
    ),
}
POOR_FIT = (
    "The fitted curve leaves the Kaplan-Meier curve's band, so this model does not suit the data "
    "(see fit_gap)."
)
OWN_SHAPES = (
    "The categories of {} have curves of different shapes, as when one leaves only late. A "
    "predictor gives them all one shape, which misjudges their forecasts. Pass it as group "
    "instead, and to look far past the follow-up use model='piecewise'."
)
DRIFT = (
    "Past the follow-up, this model's hazard {} what it was at the end. The data cannot show "
    "that, so results that far out rest on the model's shape. Compare model='piecewise', which "
    "holds the hazard level."
)
OVERTAKEN = (
    "This group outlasts another within the follow-up, yet the model gives it the higher hazard "
    "later, as each group has a shape of its own. Do not rank the groups by this forecast: pass "
    "the field as a predictor in place of group, or use model='piecewise'."
)


class ExplainedModels(SurvivalModels):
    @property
    def _has_curve(self) -> Bools:
        return ~np.isnan(self.log_likelihood)

    def explain_fit(self, notes: Notes) -> None:
        self.subjects.explain(self.call, notes)
        nulls = self.nulls().items()
        notes.null_inputs({name: null & in_training(self.call) for name, null in nulls})
        notes.groups(self.n == 0, NO_TRAINING_MARKS)
        if self.model == "turnbull":
            notes.groups(~self._has_curve & (self.n > 0), WHY_NO_FIT[Verdict.NO_MAXIMUM])
            notes.groups(
                self._has_curve,
                "turnbull gives no hazard, coefficients, ratios, scale, shape, aic or fit_gap.",
            )
            return
        models = self.fitted.models
        if any_of(models.verdict):
            tried = (self.n > 0) & ~self.design.lacks_baseline
            for verdict, text in WHY_NO_FIT.items():
                notes.groups((models.verdict == verdict) & tried, text)
        infinite = "this happens when a category has no events. Merge it with another."
        self.explain_terms(notes, models.fitted, infinite, self.time_ratios, self.hazard_ratios)
        if self.fitted.sample.needs_robust_errors:
            notes.groups(self.lacks_errors, "There are too few subjects to give errors.")
        if self.clusters:
            with_errors = np.isfinite(self.coefficients.se).sum(axis=1) > 0
            note_few_subjects(notes, with_errors, self.fitted.sample.subjects)

    def explain_summaries(self, notes: Notes) -> None:
        if isinstance(self.typical, Turnbulls):
            self._explain_turnbull(notes, self.typical)
            return
        other = "model='piecewise' or model='spline'."
        if self.model in WITH_KNOTS:
            by_segment = ", or a curve for each segment with group" * (GROUP not in self.call)
            other = f"other knots{by_segment}."
        notes.groups(self.gap.leaves_band, POOR_FIT, f"Before you forecast, try {other}")
        notes.groups(
            self.fitted.models.fitted & np.isnan(self.gap.largest),
            "Inexact times give no fit_gap: compare the curve with that of model='turnbull'.",
        )
        if WEIGHT in self.call:
            notes.groups(self._has_curve, "Weights leave no aic: compare models by fit_gap.")
        self._explain_shapes(notes)
        self._explain_extrapolation(notes, self.typical)
        if REVENUE in self.call:
            notes.groups(
                self._has_curve & np.isnan(self.total_revenue_at_risk),
                "There is no total at risk: some subjects who may be live lack a revenue or a "
                "forecast.",
            )

    def _explain_turnbull(self, notes: Notes, curves: Turnbulls) -> None:
        reasons = {
            "The median is not reached: the curve stays above 0.5.": curves.quantile(0.5),
            "horizon is past the follow-up, so there is no rmst.": curves.restricted_mean(
                self.horizon
            ),
            "The quantile, or its upper limit, is not reached.": curves.quantile(
                self.call[SHARE], self.z
            ),
        }
        for text, values in reasons.items():
            notes.groups(self._has_curve & np.isnan(values), text)

    def _explain_shapes(self, notes: Notes) -> None:
        predictors, fitted = self.call.predictors, self.fitted
        segments = [at for at, p in enumerate(predictors) if isinstance(p.values, Categories)]
        if not segments:
            return
        changes = shape_changes(fitted.models.curves, fitted.sample)
        large = np.abs(changes.value / fitted.standardise.spread) > SHAPE_CHANGE
        for effect in self.design.effects:
            if len(effect.predictors) == 1 and effect.predictors[0] in segments:
                own = self.design.columns_of(effect)
                differ = (changes.joint_p(own) < SHAPE_P) & (large & own).any(axis=1)
                notes.groups(differ, OWN_SHAPES.format(effect.name))

    def _furthest(self, typical: Forecast) -> Floats:
        """The last time of which each group's results speak."""
        call, groups = self.call, self.groups
        times = [self.rows.follow_up, typical.quantile(max(call[SHARE], 0.5)), groups.max(self.at)]
        if AHEAD in call:
            times.append(
                groups.max(np.where(self.standing.live, self.subjects.time + call[AHEAD], np.nan))
            )
        return np.fmax(np.fmax.reduce(times), self.horizon)

    def _explain_extrapolation(self, notes: Notes, typical: Forecast) -> None:
        follow_up, furthest = self.rows.follow_up, self._furthest(typical)
        drift = typical.hazard(furthest) / typical.hazard(follow_up)
        notes.groups(drift > HAZARD_DRIFT, DRIFT.format("rises to more than twice"))
        notes.groups(drift < 1 / HAZARD_DRIFT, DRIFT.format("falls to less than half of"))
        if 1 < self.groups.size <= MOST_GROUPS_COMPARED:
            compared = self._has_curve & ~in_null_group(self.call, self.groups)
            seen = np.where(compared, follow_up[compared].min(initial=np.inf), np.nan)
            # A level hazard only carries on what the last piece of the data shows.
            past = (furthest > follow_up) & (self.model != "piecewise")
            notes.groups(past & overtaken(typical, seen, furthest, self.z), OVERTAKEN)

    def explain_scores(self, notes: Notes) -> None:
        fitted = self.groups.expand(self._has_curve)
        untimed = self.subjects.explain_curve_times(self.call, notes, fitted)
        if isinstance(self.own, Turnbulls):
            survival = self.survival(ESTIMATE)
            text = "This time is past the follow-up, where only the other models have a curve."
            notes.marks(fitted & ~untimed & np.isnan(survival), text)
            notes.marks(survival == 0, "The curve has reached 0, where it has no limits.")
            return
        scored = ~np.isnan(self.own.curves.location)
        notes.marks(fitted & ~scored, UNSCORED)
        extreme = self.explain_forecasts(notes, scored) | (scored & ~np.isfinite(self.median))
        notes.marks(extreme, "The model's times for this row are too extreme to work out.")
        if self.fitted.sample.needs_robust_errors:
            lacking = scored & ~extreme & np.isnan(self.quantile(LOWER))
            notes.marks(lacking, "Too few subjects are like this one to give it limits.")
        if self.model not in ("exponential", "piecewise"):
            notes.marks(scored & (self.at == 0), "This model has no hazard at time 0.")

"""The outputs and notes of km."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.functions.core.sides import ESTIMATE, LOWER, UPPER
from tabpy_visstat.functions.survival.arguments import INTERVAL, SUBJECT, WEIGHT
from tabpy_visstat.functions.survival.forecasts import SHARE, Forecasts
from tabpy_visstat.functions.survival.histories import continued
from tabpy_visstat.functions.survival.status import EVENT_COUNT
from tabpy_visstat.functions.survival.step_curves import StepCurves
from tabpy_visstat.functions.survival.subjects import read_subjects
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.estimates import WaldEstimate
from tabpy_visstat.stats.survival.kaplan_meier import (
    Curves,
    Reading,
    difference_from,
    median_time,
    quantile_time,
)
from tabpy_visstat.stats.survival.risk_sets import RiskSets
from tabpy_visstat.stats.survival.weighted_curves import WeightedCurves

BASELINE = options.label(
    "baseline", "The group that `rmst_difference` subtracts; by default the first."
)


class KaplanMeier(StepCurves, Forecasts):
    past_the_follow_up = "survival_model can extend it."

    def __init__(self, call: Call) -> None:
        super().__init__(call, read_subjects(call))
        self.refuse_unclear_forecasts()
        self._limits: dict[int, Floats] = {}

    @cached_property
    def curves(self) -> Curves:
        return self._curves_of(self.sets)

    def _curves_of(self, sets: RiskSets) -> Curves:
        call = self.call
        if not call.given.any(WEIGHT, SUBJECT):
            return Curves(sets)
        weight = call[WEIGHT][self.used] if WEIGHT in call else np.ones(sets.exit_step.size)
        subject = call[SUBJECT].groups().take(self.used) if SUBJECT in call else None
        # Only ratios of weights matter, and squares of very large or small ones would not fit.
        return WeightedCurves(sets, weight / weight.max(initial=0), subject)

    def survival(self, side: int) -> Floats:
        if side == ESTIMATE:
            return self.curves.survival
        if side not in self._limits:
            self._limits[side] = self.curves.limit(self.z(side), self.call[INTERVAL])
        return self._limits[side]

    def hazard_limit(self, side: int) -> Floats:
        return self.curves.cumulative_hazard_limit(self.z(side), self.call[INTERVAL])

    def median(self, side: int) -> Floats:
        return median_time(self.sets.line, self.survival(side))

    def quantile(self, side: int) -> Floats:
        return quantile_time(self.sets.line, self.survival(side), self.call[SHARE])

    @cached_property
    def median_follow_up(self) -> Floats:
        rows = self.sets.rows
        censored = (1 if rows.count is None else rows.count) - rows.events
        censored *= ~continued(self.call, self.subjects.clock)[self.used]
        curves = self._curves_of(replace(self.sets, rows=replace(rows, events=censored)))
        return median_time(self.sets.line, curves.survival)

    @cached_property
    def mean(self) -> WaldEstimate:
        mean = self.curves.restricted_mean(self.horizon)
        # A curve that falls from 1 to 0 at once has a variance of 0, however few its subjects.
        falls_at_once = (mean.se == 0) & (self.curves.known_until == np.inf)
        falls_at_once &= self.curves.follow_up < self.horizon
        return mean._replace(se=np.where(falls_at_once, np.nan, mean.se))

    @cached_property
    def baseline(self) -> int | None:
        if (baseline := self.call[BASELINE]) is not None:
            return self.call[GROUP].find(baseline, BASELINE.name)
        eligible = (self.n > 0) & ~self.null_group
        return int(eligible.argmax()) if eligible.any() else None

    @cached_property
    def difference(self) -> WaldEstimate:
        if self.baseline is None:
            return WaldEstimate.null(self.groups.size)
        covariance = self.curves.mean_covariance(self.horizon, self.baseline)
        compared = self.mean._replace(value=np.where(self.null_group, np.nan, self.mean.value))
        return difference_from(compared, self.baseline, covariance)

    def rmst_difference(self, side: int) -> Floats:
        return self.difference.limit(self.z(side))

    def _places_at(self, until: Floats) -> Reading:
        return self.curves.read_at(until, self.groups)

    def lasting(self, now: Floats, ahead: Floats) -> Floats:
        survival = self.curves.survival
        return self._places_at(now + ahead).level(survival) / self.own_places.level(survival)

    def area_ahead(self, now: Floats, ahead: Floats, rate: float) -> Floats:
        curves, until = self.curves, now + ahead
        beyond = np.exp(-rate * ahead) * curves.area_from(until, self._places_at(until), rate)
        area = curves.area_from(now, self.own_places, rate) - beyond
        return np.clip(area / self.own_places.level(curves.survival), 0, ahead)

    def explain(self, notes: Notes) -> None:
        super().explain(notes)
        fitted = self.n > 0
        if EVENT_COUNT in self.call and not self.sets.events.any():
            notes.groups(fitted, "No subject has the event; check the test in event_count.")
        if self.subjects.has_several_other_statuses:
            notes.groups(
                fitted,
                "Several other statuses count as censored, so the curve is that of a world with "
                "only this kind of event. For the share who really have it, use "
                "cumulative_incidence.",
            )
        self._explain_quantiles(notes)
        notes.groups(
            fitted & np.isnan(self.mean.value),
            "horizon is past the follow-up, so there is no rmst; survival_model can extend it.",
        )
        notes.groups(self.curves.independent == 1, "One subject gives no error, limits or p.")
        notes.groups(
            np.isnan(self.mean.se) & ~np.isnan(self.mean.value) & (self.curves.independent > 1),
            "Every subject has the event at one time, or the same history, which gives rmst no "
            "error, limits or p.",
        )
        if GROUP in self.call:
            self._explain_differences(notes)

    def _explain_quantiles(self, notes: Notes) -> None:
        fitted, reached = self.n > 0, ~np.isnan(self.median(ESTIMATE))
        notes.groups(fitted & ~reached, "The median is not reached: the curve stays above 0.5.")
        notes.groups(
            reached & np.isnan(self.median(LOWER) + self.median(UPPER)),
            "The median lacks a limit, because that limit of the curve does not reach 0.5.",
        )
        if SHARE in self.call:
            notes.groups(
                fitted & np.isnan(sum(map(self.quantile, (LOWER, ESTIMATE, UPPER)))),
                "The curve or a limit of it does not fall by share, so that quantile is null.",
            )
        notes.groups(
            fitted & np.isnan(self.median_follow_up), "Too few are censored for a median_follow_up."
        )

    def _explain_differences(self, notes: Notes) -> None:
        notes.groups(self.null_group, "A null group takes no part in the comparison.")
        compared = ~np.isnan(self.mean.value) & ~self.null_group
        notes.groups(
            compared & np.isnan(self.difference.value),
            "The baseline group is absent or has no rmst, so there is no difference from it.",
        )
        if self.baseline is not None and np.isnan(self.mean.se[self.baseline]):
            notes.groups(
                compared & ~np.isnan(self.difference.value),
                "The baseline has one subject or one time, so differences have no p.",
            )
        notes.groups(
            compared & (self.difference.se == 0),
            "Neither rmst has an error, so their difference has no p.",
        )

    def explain_scores(self, notes: Notes) -> None:
        super().explain_scores(notes)
        survival = self.marks.level(self.curves.survival)
        notes.marks(survival == 0, "The curve has reached 0, where it has no se or limits.")
        if self.call.given.any(SUBJECT, WEIGHT):
            no_error = (survival > 0) & np.isnan(self.marks.level(self.curves.se))
            notes.marks(
                no_error & self.groups.expand(self.curves.independent > 1),
                "Up to this time every subject has the same history, which gives no se or limits.",
            )
        notes.marks(
            (survival > 0) & (self.marks.at_risk == 0),
            "Nobody is at risk at this time, so there is no hazard.",
        )
        beyond = self.explain_forecasts(notes, self.groups.expand(self.n > 0))
        notes.marks(beyond, "ahead reaches past the curve's end.", self.past_the_follow_up)

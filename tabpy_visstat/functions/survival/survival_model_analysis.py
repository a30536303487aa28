"""The outputs and tables of survival_model, from each group's fit."""

from collections.abc import Callable

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError, listed
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.outputs import Rows
from tabpy_visstat.functions.core.sides import SUFFIXES
from tabpy_visstat.functions.core.training import trainable
from tabpy_visstat.functions.regression.design import Design
from tabpy_visstat.functions.regression.model import Ratios, TermModel, by_side
from tabpy_visstat.functions.survival.arguments import WEIGHT
from tabpy_visstat.functions.survival.forecasts import REVENUE, SHARE, TOTAL_AT_RISK, Forecasts
from tabpy_visstat.functions.survival.horizon import shared_horizon
from tabpy_visstat.functions.survival.survival_model_arguments import (
    HORIZON,
    MODEL,
    MODELS_WITH,
)
from tabpy_visstat.functions.survival.survival_model_fits import Fitted, Training, read_marks
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import normal_critical
from tabpy_visstat.stats.regression.wald import Coefficients
from tabpy_visstat.stats.survival.parametric.diagnostics import Gap, gap_from_kaplan_meier
from tabpy_visstat.stats.survival.parametric.models import Forecast
from tabpy_visstat.stats.survival.turnbull import Turnbulls

CURVE_POINTS = 201

Reader = Forecast | Turnbulls


class SurvivalModels(Forecasts, TermModel):
    for_any_term = ("fitted", "typical", "coefficients", "gap")

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.model = call[MODEL]
        self.subjects = read_marks(call)
        self.refuse_unclear_forecasts()
        training = self.subjects.usable & trainable(call)
        self.n = self.subjects.total(self.groups, training)
        self.rows = Training.of(call, self.subjects, training)
        self.design = Design(call, training, True, self.subjects.count)
        self.at = self.subjects.curve_times(call)
        self.z = normal_critical(call[CONFIDENCE])

    @cached_property
    def fitted(self) -> Fitted:
        """Not for turnbull."""
        return Fitted.of(self.call, self.rows, self.design, self.clusters)

    @cached_property
    def typical(self) -> Reader:
        """One curve for each group, with every term at its mean."""
        return self.rows.turnbull_curves() if self.model == "turnbull" else self.fitted.typical()

    @cached_property
    def own(self) -> Reader:
        """One curve for each mark."""
        if not self.call.predictors:
            return self.typical.repeated(self.groups.codes)
        x = self.fitted.standardise(self.design.matrix())
        return self.fitted.models.forecast(x, self.design.known)

    def _of_each_mark(self, read: Callable[[Reader], Floats]) -> Floats:
        """Without predictors, a group's marks share one curve, which is read once."""
        return read(self.own) if self.call.predictors else self.groups.expand(read(self.typical))

    def survival(self, side: int) -> Floats:
        return self.own.survival(self.at, side * self.z)

    def quantile(self, side: int) -> Floats:
        return self._of_each_mark(lambda curves: curves.quantile(self.call[SHARE], side * self.z))

    @cached_property
    def median(self) -> Floats:
        return self._of_each_mark(lambda curves: curves.quantile(0.5))

    @cached_property
    def rmst(self) -> Floats:
        return self._of_each_mark(lambda curves: curves.restricted_mean(self.horizon))

    @cached_property
    def horizon(self) -> float:
        """By default the same as in km, so that the two can be compared."""
        return shared_horizon(self.call, self.groups, self.rows.follow_up, self.rows.known_until)

    def lasting(self, now: Floats, ahead: Floats) -> Floats:
        assert isinstance(self.own, Forecast)
        return self.own.curves.survival_ahead(now, ahead)

    def area_ahead(self, now: Floats, ahead: Floats, rate: float) -> Floats:
        assert isinstance(self.own, Forecast)
        return self.own.curves.time_ahead(now, ahead, rate)

    @cached_property
    def coefficients(self) -> Coefficients:
        if self.model == "turnbull":
            return Coefficients.null(self.groups.size, 1)
        return self.fitted.standardise.coefficients(self.fitted.models.fit)

    def _lacks(self, output: str) -> bool:
        return self.model not in MODELS_WITH[output]

    def refuse_lacking(self, output: str) -> None:
        """turnbull gives null instead, and its note lists all that it lacks."""
        if self._lacks(output) and self.model != "turnbull":
            raise InputError(
                f"the {self.model} model has no {output}.",
                remedy=f"Choose {listed(MODELS_WITH[output], 'or')}, or ask for another output.",
                argument=MODEL.name,
            )

    def _with_lacking(self, notes: Notes, *outputs: str) -> Notes:
        """For a table that has these columns whatever the model."""
        if (lacking := [*filter(self._lacks, outputs)]) and self.model != "turnbull":
            notes.groups(self.fitted.models.fitted, f"This model has no {listed(lacking, 'or')}.")
        return notes

    def terms_notes(self) -> Notes:
        return self._with_lacking(super().terms_notes(), "time_ratio", "hazard_ratio")

    @cached_property
    def time_ratios(self) -> Ratios:
        return Ratios.null(self.coefs) if self._lacks("time_ratio") else self.ratios

    @cached_property
    def hazard_ratios(self) -> Ratios:
        if self._lacks("hazard_ratio"):
            return Ratios.null(self.coefs)
        models, spread = self.fitted.models, self.fitted.standardise.spread
        value, se = models.log_hazard_ratios(self.coefficients, spread)
        return Ratios.of(by_side(value, self.z * se))

    @property
    def _null(self) -> Floats:
        return np.full(self.groups.size, np.nan)

    @property
    def scale(self) -> Floats:
        if self._lacks("scale"):
            return self._null
        return np.exp(self.fitted.models.log_scale.value)

    def shape(self, side: int) -> Floats:
        if self._lacks("shape"):
            return self._null
        return np.exp(-self.fitted.models.log_scale.limit(-side * self.z))

    @property
    def log_likelihood(self) -> Floats:
        if isinstance(self.typical, Turnbulls):
            return self.typical.each(lambda curve: curve.log_likelihood)
        return self.fitted.log_likelihood

    @property
    def aic(self) -> Floats:
        if self.model == "turnbull" or WEIGHT in self.call:
            return self._null
        return 2 * (self.fitted.models.fit.kept.sum(axis=1) - self.log_likelihood)

    @cached_property
    def gap(self) -> Gap:
        if self.model == "turnbull":
            return Gap(self._null, np.zeros(self.groups.size, bool))
        return gap_from_kaplan_meier(self.fitted.models.curves, self.fitted.sample)

    def curve_table(self) -> Rows:
        if isinstance(self.typical, Turnbulls):
            times = [
                np.unique(np.concatenate([[0, end], curve.start, curve.stop]))
                if curve
                else np.empty(0)
                for curve, end in zip(self.typical.of_groups, self.rows.follow_up, strict=True)
            ]
            time = np.concatenate(times)
            group = np.repeat(np.arange(len(times)), [own.size for own in times])
        else:
            drawn = np.flatnonzero(self.fitted.models.fitted)
            ends = np.full(drawn.size, self.call[HORIZON] or self.rows.follow_up[drawn])
            time, group = np.linspace(0, ends, CURVE_POINTS).T.ravel(), drawn.repeat(CURVE_POINTS)
        curves = self.typical.repeated(group)
        values = {
            "time": time,
            "survival": curves.survival(time),
            "lower": curves.survival(time, -self.z),
            "upper": curves.survival(time, self.z),
            "hazard": curves.hazard(time),
            "note": np.where(time > self.rows.follow_up[group], self.notes.per_group()[group], ""),
        }
        return Rows(values, self.groups.first[group])

    def groups_table(self) -> Rows:
        values = {
            "median": self.typical.quantile(0.5),
            "rmst": self.typical.restricted_mean(self.horizon),
            "horizon": np.full(self.groups.size, self.horizon),
            "scale": self.scale,
            "log_likelihood": self.log_likelihood,
            "aic": self.aic,
            "fit_gap": self.gap.largest,
            "n": self.n,
            "note": self._with_lacking(self.notes.copy(), "scale", "shape").per_group(),
        }
        for side, suffix in SUFFIXES.items():
            values[f"quantile{suffix}"] = self.typical.quantile(self.call[SHARE], side * self.z)
            values[f"shape{suffix}"] = self.shape(side)
        if REVENUE in self.call:
            values[TOTAL_AT_RISK.name] = self.total_revenue_at_risk
        return Rows(values, self.groups.first)

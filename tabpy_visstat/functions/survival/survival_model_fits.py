"""From the marks of a survival_model call to one fitted model for each group."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.functions.regression.design import Design
from tabpy_visstat.functions.survival.arguments import ENTRY, SUBJECT, WEIGHT
from tabpy_visstat.functions.survival.forecasts import AHEAD
from tabpy_visstat.functions.survival.subjects import Subjects, read_subjects, with_half_days
from tabpy_visstat.functions.survival.survival_model_arguments import (
    KNOTS,
    MODEL,
    TIME_HIGH,
    TIME_LOW,
    WITH_KNOTS,
)
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, all_of, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import means
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.stacks import weighted
from tabpy_visstat.stats.regression.standardiser import Standardiser, standardised
from tabpy_visstat.stats.survival.event_bounds import Bounds
from tabpy_visstat.stats.survival.parametric.classic import fit_classic
from tabpy_visstat.stats.survival.parametric.flexible import FLEXIBLE, fit_flexible
from tabpy_visstat.stats.survival.parametric.models import Forecast, Models, Sample
from tabpy_visstat.stats.survival.timeline import TOLERANCE
from tabpy_visstat.stats.survival.turnbull import Turnbulls, turnbull


class Limits(NamedTuple):
    groups: int
    training_marks: int
    marks: int

    @property
    def as_cells(self) -> str:
        """For a table in the reference."""
        return " | ".join(f"{limit:,}" for limit in self)


CLASSIC_LIMITS = Limits(20_000, 2_000_000, 5_000_000)
FLEXIBLE_LIMITS = Limits(10, 100_000, 1_000_000)
GAMMA_LIMITS = Limits(6, 50_000, 200_000)
TURNBULL_LIMITS = Limits(1_000, 2_000_000, 5_000_000)
LIMITS = {
    "spline": FLEXIBLE_LIMITS,
    "piecewise": FLEXIBLE_LIMITS,
    "generalized-gamma": GAMMA_LIMITS,
    "turnbull": TURNBULL_LIMITS,
}
# Over all groups: lifelines makes a pass over the data for each.
MOST_FLEXIBLE_TERMS = 100
MOST_TURNBULL_BOUNDS = 500_000


def read_marks(call: Call) -> Subjects:
    """With bounds, a mark's own time is its `time_high`, or without one its `time_low`."""
    if call[MODEL] == "turnbull":
        if call.predictors:
            raise InputError("turnbull takes no predictors. Pass group, or choose another model.")
        for argument in (ENTRY, WEIGHT, SUBJECT, AHEAD):
            if argument in call:
                raise InputError(
                    f"turnbull takes no {argument.name}. Use km, or choose another model."
                )
    if KNOTS in call and call[MODEL] not in WITH_KNOTS:
        raise InputError("knots is for model='spline' or model='piecewise'.")
    if TIME_LOW not in call:
        subjects = read_subjects(call)
        return subjects if call[MODEL] == "turnbull" else with_half_days(call, subjects)
    low, high = call[TIME_LOW], call[TIME_HIGH]
    refuse_where(
        low > high * (1 + TOLERANCE),
        "time_low is above time_high at {mark}. Check that they are not swapped, and make "
        "time_high null where the event has not happened yet.",
    )
    subjects = read_subjects(call, np.where(np.isnan(high), low, high))
    return replace(subjects, events=subjects.events * ~np.isnan(high))


@dataclass(frozen=True)
class Training:
    """The rows to fit. A mark with both events and censored subjects makes two."""

    mark: Ints
    groups: Groups
    bounds: Bounds

    @classmethod
    def of(cls, call: Call, subjects: Subjects, training: Bools) -> "Training":
        mark = training.nonzero()[0]
        _refuse_too_large(call, mark.size)
        count = np.ones(mark.size) if subjects.count is None else subjects.count[mark]
        low, events = subjects.time[mark], subjects.events[mark]
        high = np.where(events > 0, low, np.inf)
        if TIME_LOW in call:
            low = np.nan_to_num(call[TIME_LOW][mark], nan=-np.inf)
            low = np.where(low >= high * (1 - TOLERANCE), high, low)
        elif subjects.count is not None and any_of(both := (events > 0) & (events < count)):
            mark, low = np.append(mark, mark[both]), np.append(low, low[both])
            high = np.append(high, np.full(mark.size - high.size, np.inf))
            count = np.append(np.where(events > 0, events, count), (count - events)[both])
        entry = np.zeros(mark.size) if subjects.entry is None else subjects.entry[mark].clip(0)
        if call[MODEL] != "turnbull" and not all_of(high):
            raise InputError(
                "the event is at time 0 at {mark}, which this model cannot have.",
                int(mark[high.argmin()]),
                "Give such events half the smallest time that is recorded, such as 0.5 for whole "
                "days. Leaving them out would make the curve too high.",
            )
        return cls(mark, call.groups.take(mark), Bounds(low, high, count, entry))

    @cached_property
    def follow_up(self) -> Floats:
        """Each group's last time, or NaN if it has none."""
        return self.groups.max(self.bounds.last_known)

    @property
    def known_until(self) -> Floats:
        """For ever, unless a subject was still without the event at the end of the follow-up."""
        last_live = self.groups.max(np.where(self.bounds.high == np.inf, self.bounds.low, -1))
        return np.where(last_live >= self.follow_up * (1 - TOLERANCE), self.follow_up, np.inf)

    def turnbull_curves(self) -> Turnbulls:
        closed = self.bounds.take(self.bounds.ended & ~self.bounds.exact)
        if np.unique([closed.low, closed.high]).size > MOST_TURNBULL_BOUNDS:
            raise InputError(
                f"turnbull takes up to {MOST_TURNBULL_BOUNDS:,} different bounds.",
                remedy="Round time_low down and time_high up, say to whole days.",
            )
        members = self.groups.members()
        curves = [turnbull(self.bounds.take(own)) if own.size else None for own in members]
        return Turnbulls(curves, Groups.each(self.groups.size))


class Fitted(NamedTuple):
    sample: Sample
    standardise: Standardiser
    models: Models
    log_likelihood: Floats

    @classmethod
    def of(cls, call: Call, rows: Training, design: Design, clusters: Groups | None) -> "Fitted":
        mark, bounds, model = rows.mark, rows.bounds, call[MODEL]
        if any_of(bounds.low < bounds.entry):
            bounds = replace(bounds, low=np.maximum(bounds.low, bounds.entry))
        # A subject who is censored at time 0 tells nothing.
        used = bounds.last_known > 0
        if design.absent_baselines:
            used &= ~rows.groups.expand(design.lacks_baseline)
        if not all_of(used):
            mark, bounds = mark[used], bounds.take(used)
        x, weight, unit = design.matrix(mark), None, np.ones(rows.groups.size)
        if WEIGHT in call:
            unit = means(call[WEIGHT][mark], x.groups, bounds.count)
            weight = call[WEIGHT][mark] / x.groups.expand(unit)
        standardise, x = standardised(x, weighted(bounds.count, weight))
        sample = Sample(x, bounds, weight, clusters and clusters.take(mark))
        if model not in FLEXIBLE:
            models = fit_classic(model, sample)
        elif x.width * x.groups.size > MOST_FLEXIBLE_TERMS:
            raise InputError(
                f"the groups times the terms are past the limit of {MOST_FLEXIBLE_TERMS} for "
                f"model={model!r}. Merge rare categories, or use model='weibull'."
            )
        else:
            models = fit_flexible(model, sample, call[KNOTS])
        return cls(sample, standardise, models, models.fit.log_likelihood * unit)

    def typical(self) -> Forecast:
        """One curve for each group, with every term at its mean."""
        x, total = self.sample.x, self.sample.total
        mean = x.sums(total).T / x.groups.sum(total)
        return self.models.forecast(Matrix(mean, Groups.each(x.groups.size)))


def _refuse_too_large(call: Call, training_marks: int) -> None:
    model, noun = call[MODEL], call.noun
    limits = LIMITS.get(model, CLASSIC_LIMITS)
    otherwise = "model='weibull'" if model in FLEXIBLE else "km"
    sizes = (
        (call.groups.size, "groups", "Merge groups"),
        (training_marks, f"training {noun}s", "Fit on a sample with train, or pass count"),
        (call.size, f"{noun}s", "Score them in parts"),
    )
    for limit, (size, what, remedy) in zip(limits, sizes, strict=True):
        if size > limit:
            raise InputError(
                f"{size:,} {what} is past the limit of {limit:,} for model={model!r}.",
                remedy=f"{remedy}, or use {otherwise}.",
            )

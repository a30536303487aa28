"""What lies ahead of each live subject, and quantiles: the outputs that the three curves share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.analysis import Analysis, Owed
from tabpy_visstat.calls.arguments import needs
from tabpy_visstat.calls.columns import NON_NEGATIVE, NUMBER, Column
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import Option
from tabpy_visstat.calls.outputs import Getter, Output, Per, per_group, per_mark
from tabpy_visstat.calls.values.categories import Label
from tabpy_visstat.calls.values.dates import SECONDS_IN, YEAR
from tabpy_visstat.functions.core.sides import Of, with_limits
from tabpy_visstat.functions.survival.arguments import START, UNIT
from tabpy_visstat.functions.survival.standing import Standing
from tabpy_visstat.functions.survival.status import EVENT
from tabpy_visstat.functions.survival.subjects import Subjects
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.survival.kaplan_meier import discounted


def _fraction(name: str, doc: str, default: float, accepts: str) -> Option[float]:
    def below(top: float) -> Option[float]:
        return options.number(name, doc, default, accepts, lambda v: 0 < v < top or v == default)

    def parse(value: Label) -> float:
        text = options.word(value)
        return below(100).parse(text[:-1]) / 100 if text.endswith("%") else below(1).parse(value)

    return replace(below(1), parse=parse)


AHEAD = Column(
    "ahead",
    "How far past its own time each live subject is forecast. With `as_of`, only one who is "
    "followed up to then is live.",
    NON_NEGATIVE,
    constant=True,
)
REVENUE = Column(
    "revenue",
    "What one subject brings in for each unit of time: for a monthly fee, time is in months. With "
    "dates, it needs `unit`.",
    NUMBER,
    constant=True,
)
DISCOUNT = _fraction(
    "discount",
    "The discount rate for each unit of time: 0.1 a year is 0.008 a month.",
    0.0,
    "a rate from 0 to below 1, such as 0.008, or a percentage",
)
SHARE = _fraction(
    "share",
    "The share who have had the event by `quantile`: 0.1 gives the B10 life.",
    0.5,
    "a share between 0 and 1, such as 0.25, or a percentage",
)
FORECAST_COLUMNS = (AHEAD, REVENUE)
FORECAST_OPTIONS = (SHARE, DISCOUNT)
FORECAST_RULES = (
    needs(REVENUE, AHEAD, "It says for how long the revenue is counted."),
    needs(DISCOUNT, REVENUE, "It applies to lifetime_value; revenue=1 gives a discounted time."),
)


class Forecasts(Analysis):
    """A subclass gives `subjects` and `horizon`, and reads its curves. NaN in gives NaN out."""

    subjects: Subjects

    @cached_property
    def horizon(self) -> float:
        raise NotImplementedError

    def lasting(self, now: Floats, ahead: Floats) -> Floats:
        """For each mark, S(now + ahead) / S(now)."""
        raise NotImplementedError

    def area_ahead(self, now: Floats, ahead: Floats, rate: float) -> Floats:
        """For each mark, the area under exp(-rate u) S(now + u) / S(now) for u up to `ahead`."""
        raise NotImplementedError

    @cached_property
    def standing(self) -> Standing:
        return Standing(self.call, self.subjects)

    def refuse_unclear_forecasts(self) -> None:
        call = self.call
        if REVENUE in call and START in call and call[START].are_dates and UNIT not in call:
            raise InputError(
                "revenue is for each unit of time, and ahead is in that unit.",
                remedy="Add unit='months' for a monthly fee, or name another unit.",
                argument=UNIT.name,
            )
        if AHEAD in call:
            self.standing.refuse_other_ways_to_leave()

    @cached_property
    def _now(self) -> Floats:
        return np.where(self.standing.live, self.subjects.time, np.nan)

    def _for_the_live(self, values: Floats) -> Floats:
        return np.where(self.standing.live, values, np.where(self.standing.gone, 0.0, np.nan))

    @cached_property
    def survival_ahead(self) -> Floats:
        return self._for_the_live(self.lasting(self._now, self.call[AHEAD]))

    @cached_property
    def remaining(self) -> Floats:
        return self._for_the_live(self.area_ahead(self._now, self.call[AHEAD], 0.0))

    @property
    def _discount_rate(self) -> float:
        """Compounded continuously."""
        return float(np.log1p(self.call[DISCOUNT]))

    @cached_property
    def lifetime_value(self) -> Floats:
        rate = self._discount_rate
        area = self.area_ahead(self._now, self.call[AHEAD], rate) if rate else self.remaining
        return self._for_the_live(area * self.call[REVENUE])

    def _at_risk(self, value: Floats) -> Floats:
        certain = discounted(self.call[AHEAD], self._discount_rate)
        return certain * self.call[REVENUE] - value

    @property
    def revenue_at_risk(self) -> Floats:
        return self._for_the_live(self._at_risk(self.lifetime_value))

    @cached_property
    def total_revenue_at_risk(self) -> Floats:
        """It counts the live on a mark with some who have left, and is NaN if any is unknown."""
        live, each = self.standing.live_count, self.revenue_at_risk
        if (mixed := (live > 0) & ~self.standing.live).any():
            now = np.where(mixed, self.subjects.time, np.nan)
            area = self.area_ahead(now, self.call[AHEAD], self._discount_rate)
            each = np.where(mixed, self._at_risk(area * self.call[REVENUE]), each)
        return self.groups.sum(np.where(live == 0, 0, live * each))

    def owed(self) -> Owed | None:
        if AHEAD not in self.call:
            return None
        forecast = self.revenue_at_risk if REVENUE in self.call else self.survival_ahead
        due = self.standing.latest & ~self.standing.gone
        return Owed(due, due & np.isnan(forecast))

    def explain_forecasts(self, notes: Notes, scored: Bools) -> Bools:
        """Gives those of the `scored` marks whose forecast is null for want of a curve that far."""
        call = self.call
        if AHEAD not in call:
            return np.zeros(call.size, bool)
        self.standing.explain(notes)
        incomplete = np.isnan(self._now + call[AHEAD])
        notes.marks(self.standing.live & incomplete, "A forecast needs both its time and ahead.")
        if REVENUE in call:
            notes.marks(self.standing.live & np.isnan(call[REVENUE]), "revenue is null.")
        if START in call and call[START].are_dates:
            periods = YEAR / SECONDS_IN[call[UNIT]]
            notes.marks(
                self.standing.live & (periods * self._discount_rate > np.log(2)),
                f"discount applies to each of the {call[UNIT]}, which makes over 100% a year.",
            )
        return scored & self.standing.live & ~incomplete & np.isnan(self.survival_ahead)


def _forecast(
    name: str, doc: str, get: Getter[Forecasts], *more: Column[Floats]
) -> Output[Forecasts]:
    return per_mark(name, f"{doc}; 0 after the event.", get, needs=(AHEAD, *more), unmixed=(EVENT,))


FORECAST_OUTPUTS = (
    _forecast(
        "survival_ahead",
        "A live subject's chance of lasting `ahead` more",
        lambda a: a.survival_ahead,
    ),
    _forecast(
        "remaining",
        "A live subject's mean further time within the next `ahead`",
        lambda a: a.remaining,
    ),
    _forecast(
        "lifetime_value",
        "The `revenue` that one live subject should bring in that time, less `discount`",
        lambda a: a.lifetime_value,
        REVENUE,
    ),
    _forecast(
        "revenue_at_risk",
        "How much more it would bring in if sure to last that long",
        lambda a: a.revenue_at_risk,
        REVENUE,
    ),
)
TOTAL_AT_RISK: Output[Forecasts] = per_group(
    "total_revenue_at_risk",
    "The sum of `revenue_at_risk` over the group's live subjects; null if one lacks a forecast.",
    lambda a: a.total_revenue_at_risk,
    needs=(AHEAD, REVENUE),
)
HORIZON_USED: Output[Forecasts] = per_group(
    "horizon", "The time up to which `rmst` runs.", lambda a: np.full(a.groups.size, a.horizon)
)


def quantile_outputs(per: Per, get: Callable[[Of, int], Floats]) -> tuple[Output[Of], ...]:
    return with_limits("quantile", "The time by which `share` have had the event.", get, per)

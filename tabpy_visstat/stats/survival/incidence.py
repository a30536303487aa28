"""Aalen-Johansen curves of one cause among several, and Gray's test. Matches cmprsk's cuminc."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.regression.stacks import gram
from tabpy_visstat.stats.survival.group_counts import GroupCounts, just_before
from tabpy_visstat.stats.survival.kaplan_meier import Curves, share_limit
from tabpy_visstat.stats.survival.logrank import ChiSquared, chi_squared


@dataclass(frozen=True)
class Incidence:
    """`curves` counts any cause as the event, and `own` is each row's events of this cause."""

    curves: Curves
    own: Floats

    @cached_property
    def events(self) -> Floats:
        return self.curves.sets.tally(self.curves.sets.exit_step, self.own)

    @cached_property
    def _per_event(self) -> Floats:
        return just_before(self.curves.survival, 1) / np.maximum(self.curves.sets.at_risk, 1)

    @cached_property
    def value(self) -> Floats:
        total = self.curves.sets.line.runs.accumulate(np.add, self._per_event * self.events)
        return np.minimum(total, 1, out=total)

    @cached_property
    def se(self) -> Floats:
        """Aalen's. An event at s moves the curve at t by [own cause] - (F(t) - F(s)) / S(s)."""
        sets, value, survival = self.curves.sets, self.value, self.curves.survival
        squared = self._per_event**2
        own = squared * _net_of_ties(self.events, sets.at_risk)
        both = own + squared * _net_of_ties(sets.events - self.events, sets.at_risk)
        inverse = np.divide(1, survival, out=np.zeros(survival.size), where=survival > 0)
        own_slope, square = own * inverse, both * inverse**2
        linear = own_slope + square * value
        terms = np.stack([own + value * (own_slope + linear), linear, square])
        constant, linear, square = sets.line.runs.accumulate(np.add, terms, out=terms)
        return np.sqrt(np.maximum(constant + value * (value * square - 2 * linear), 0))

    def limit(self, z: float, interval: str) -> Floats:
        """The lower limit if `z` is negative, otherwise the upper. 0 where the curve is."""
        limit = share_limit(self.value, self._log_se * z, interval)
        return np.where(self.value > 0, limit, 0)

    @cached_property
    def _log_se(self) -> Floats:
        return np.where(self.value < 1 - 1e-12, self.se / self.value, np.nan)


def _net_of_ties(events: Floats, at_risk: Floats) -> Floats:
    """The variance of a number of events, which ties make less than that number."""
    if not (tied := np.flatnonzero(events > 1)).size:
        return events
    variance = events.copy()
    variance.flat[tied] *= 1 - (events.flat[tied] - 1) / (at_risk.flat[tied] - 1)
    return variance


def gray_tests(counts: GroupCounts, causes: Iterable[Floats]) -> Iterator[ChiSquared]:
    """Gray (1988), Annals of Statistics 16, section 2, with equal weights at all times.

    Each of the `causes` has each row's events of that cause.
    """
    per_event, inverse = _event_weights(counts)
    for own in causes:
        yield _gray_test(counts, counts.tally(own), per_event, inverse)


def _event_weights(counts: GroupCounts) -> tuple[Floats, Floats]:
    """What one event adds to its group's incidence, and 1 over the survival after it."""
    divisor = np.maximum(counts.at_risk, 1)
    survival = (1 - counts.events / divisor).cumprod(axis=1)
    return just_before(survival, 1) / divisor, _ratio(np.ones(1), survival)


def _gray_test(
    counts: GroupCounts, events: Floats, per_event: Floats, inverse: Floats
) -> ChiSquared:
    # Only the origin and this cause's times need a column. Each gathers the variance of the other
    # causes up to the next.
    total = events.sum(axis=0)
    times = np.append(0, total.nonzero()[0])
    others = _net_of_ties(counts.events - events, counts.at_risk)
    others *= (per_event * inverse) ** 2
    others, total = np.add.reduceat(others, times, axis=1), total[times]
    at_risk, events, per_event, inverse = (
        matrix.take(times, axis=1) for matrix in (counts.at_risk, events, per_event, inverse)
    )
    # Each group's size, had it lost nobody to an event. The paper calls it h.
    size = np.where(at_risk > 0, 1 / per_event, 0)
    if np.isinf(size).any():
        return ChiSquared(np.nan, 0)
    score = _gray_scores(events, total, per_event, size)

    whole = size.sum(axis=0)
    per_subject = 1 / np.maximum(whole, 1)
    rise = total * per_subject
    spared = 1 - rise.cumsum()
    hazard = _ratio(rise, just_before(spared, 1))
    # Events of the cause count at their expected number, and others as they were seen.
    of_own = rise * per_event * (at_risk > 0)
    if (total > 1).any():
        of_own *= 1 - _ratio(total - 1, whole * per_event * at_risk - 1)
    others *= spared**2
    # The scores add up to 0, so that of the largest group can be left out.
    free = np.delete(np.arange(score.size), size.sum(axis=1).argmax())
    free_size, covariance = size[free], np.zeros((free.size, free.size))
    for group in np.flatnonzero(at_risk.any(axis=1)).tolist():
        # How this group's curve moves the scores: at once, and through the later times.
        share = size[group] * per_subject
        at_once = free_size * -share
        at_once[free == group] = size[group] * (1 - share)
        later = at_once * hazard
        later.cumsum(axis=1, out=later)
        np.subtract(later[:, -1:].copy(), later, out=later)
        at_once += later * (1 - spared * inverse[group])
        for effect, variance in ((at_once, of_own[group]), (later, others[group])):
            covariance += gram(effect[np.newaxis], variance.reshape(1, 1, -1))[0]
    return chi_squared(score[free], covariance)


def _gray_scores(events: Floats, total: Floats, per_event: Floats, size: Floats) -> Floats:
    own_rise = per_event * events
    eligible = size * (1 + own_rise - own_rise.cumsum(axis=1))
    return events.sum(axis=1) - eligible @ _ratio(total, eligible.sum(axis=0))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below != 0, below, np.inf)

"""Turnbull's estimate: the most likely survival curve, given bounds on each event time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.survival.event_bounds import Bounds
from tabpy_visstat.stats.survival.kaplan_meier import share_limit
from tabpy_visstat.stats.survival.timeline import TOLERANCE, timeline

MOST_ITERATIONS = 1000
# At the maximum, moving mass to any interval raises the mean log likelihood by no more than this.
GRADIENT_TOLERANCE = 1e-9
# Huge counts can hide that in rounding; then the search ends when the curve stops moving.
SMALLEST_CHANGE = 1e-13
SMALLEST_MASS = 1e-14
MOST_HALVINGS = 10
# With more levels than this, those between are taken to move with their neighbours.
MOST_FREE_LEVELS = 300


@dataclass(frozen=True)
class Turnbull:
    """The curve falls to `after[i]` between `start[i]` and `stop[i]`, here in a straight line."""

    start: Floats
    stop: Floats
    after: Floats
    known_until: float
    log_likelihood: float
    spans: tuple[Ints, Ints, Floats]
    """For each kind of bounds: the falls before it opens, those by its close, and its subjects."""

    @property
    def _before(self) -> Floats:
        return np.append(1, self.after)[:-1]

    def survival(self, at: Floats) -> Floats:
        reach = at * (1 + TOLERANCE)
        done = np.searchsorted(self.stop, reach, "right")
        level = np.append(1, self.after)[done]
        start, stop = np.append(self.start, np.inf)[done], np.append(self.stop, np.inf)[done]
        share = np.where(at > start, (at - start) / (stop - start), 0)
        level -= share * (level - np.append(self.after, 0)[done])
        return np.where(at * (1 - TOLERANCE) <= self.known_until, level, np.nan)

    @cached_property
    def _se(self) -> Floats:
        """Of each level in `after`, from the information (Turnbull 1976).

        For right-censored times it is Greenwood's.
        """
        first, beyond, count = self.spans
        levels = np.concatenate([[1], self.after, [0]])
        free = int((self.after > SMALLEST_MASS).sum())
        if not free:
            return np.zeros(self.after.size)
        chosen = np.arange(1, free + 1)
        if free > MOST_FREE_LEVELS:
            denser_at_ends = np.sin(np.linspace(0, np.pi / 2, MOST_FREE_LEVELS)) ** 2
            chosen = np.unique(chosen[((free - 1) * denser_at_ends).round().astype(np.intp)])
        anchors = -np.concatenate([[1], levels[chosen], [0]])
        moves = scipy.interpolate.BSpline.design_matrix(
            -levels.clip(0), np.pad(anchors, 1, "edge"), 1
        )[:, 1:-1]
        scores = scipy.sparse.diags_array(np.sqrt(count) / (levels[first] - levels[beyond])) @ (
            moves[first] - moves[beyond]
        )
        variance = np.linalg.inv((scores.T @ scores).toarray()).diagonal()
        return np.sqrt(np.interp(-self.after, anchors, np.pad(variance, 1)))

    def _limits(self, critical: float) -> Floats:
        """Of each level, on the log-log scale, as in km. NaN where the curve is 0."""
        level = np.where(self.after > SMALLEST_MASS, self.after, np.nan)
        return share_limit(level, critical * self._se / level, "log-log")

    def limit(self, at: Floats, critical: float) -> Floats:
        """The lower limit if `critical` is negative, else the upper.

        Inside a fall, the curve may be anywhere between the levels on either side.
        """
        done = np.searchsorted(self.stop, at * (1 + TOLERANCE), "right")
        falling = (critical < 0) & (at * (1 - TOLERANCE) > np.append(self.start, np.inf)[done])
        limits = np.append(1, self._limits(critical))[done + falling]
        return np.where(self.survival(at) > SMALLEST_MASS, np.nan_to_num(limits), np.nan)

    def quantile(self, share: float) -> float:
        """As for a Kaplan-Meier curve, a rest at that level gives the middle of the rest."""
        level = 1 - share
        reaches = np.flatnonzero(self.after < level + TOLERANCE)[:2]
        if not reaches.size:
            return np.nan
        at = reaches[0]
        if self.after[at] > level - TOLERANCE:
            return (self.stop[at] + (self.start[at + 1] if reaches[1:].size else self.stop[at])) / 2
        part = (self._before[at] - level) / (self._before[at] - self.after[at])
        return self.start[at] + part * (self.stop[at] - self.start[at])

    def quantile_limit(self, share: float, critical: float) -> float:
        """When that limit of the curve first reaches the level."""
        limits = self._limits(critical)
        if critical < 0:
            limits = np.nan_to_num(limits)
        times = (self.start if critical < 0 else self.stop)[limits < 1 - share + TOLERANCE]
        return times[0] if times.size else np.nan

    def restricted_mean(self, horizon: float) -> float:
        left = self.survival(np.array([horizon]))[0]
        lost = np.maximum(self._before, left) - np.maximum(self.after, left)
        return float(lost @ (self.start + np.minimum(self.stop, horizon)) / 2 + left * horizon)


@dataclass(frozen=True)
class Turnbulls:
    """Each row reads the curve of its group, if that has one. `critical` asks for a limit."""

    of_groups: list[Turnbull | None]
    groups: Groups

    def repeated(self, rows: Ints) -> "Turnbulls":
        return Turnbulls(self.of_groups, self.groups.take(rows))

    def each(self, get: Callable[[Turnbull], float]) -> Floats:
        values = np.array([get(curve) if curve else np.nan for curve in self.of_groups])
        return values[self.groups.codes]

    def survival(self, time: Floats, critical: float = 0) -> Floats:
        values = np.full(time.size, np.nan)
        for curve, rows in zip(self.of_groups, self.groups.members(), strict=True):
            if curve:
                at = time[rows]
                values[rows] = curve.limit(at, critical) if critical else curve.survival(at)
        return values

    def quantile(self, share: float, critical: float = 0) -> Floats:
        if critical:
            return self.each(lambda curve: curve.quantile_limit(share, critical))
        return self.each(lambda curve: curve.quantile(share))

    def hazard(self, time: Floats) -> Floats:
        return np.full(time.size, np.nan)

    def restricted_mean(self, horizon: float) -> Floats:
        return self.each(lambda curve: curve.restricted_mean(horizon))


def turnbull(bounds: Bounds) -> Turnbull | None:
    """None if the search does not converge. `entry` is not allowed for."""
    both = np.concatenate([bounds.low, bounds.high])
    finite = np.isfinite(both)
    line, known = timeline(both[finite], Groups.single(int(finite.sum())))
    time = np.append(np.maximum(line.time, 0), np.inf)
    step = np.where(both > 0, time.size - 1, 0)
    step[finite] = known
    low, high = np.split(step, 2)
    # On this scale, even places are times and odd places lie just after them.
    opens, closes = 2 * low + (low < high), 2 * high
    start, stop = _innermost(opens, closes, 2 * time.size)
    first = np.cumsum(np.bincount(start + 1, minlength=2 * time.size))[opens]
    beyond = np.cumsum(np.bincount(stop, minlength=2 * time.size))[closes]
    spans, codes = np.unique(first * (start.size + 1) + beyond, return_inverse=True)
    total = bounds.count.sum()
    first, beyond = np.divmod(spans, start.size + 1)
    search = _Search(first, beyond, np.bincount(codes, bounds.count) / total)
    if (fallen := search.run(start.size)) is None:
        return None
    falls = (np.diff(fallen) > SMALLEST_MASS) & (time[stop // 2] < np.inf)
    passed = np.append(0, falls.cumsum())
    passed[-1] += time[stop[-1] // 2] == np.inf
    return Turnbull(
        time[start // 2][falls],
        time[stop // 2][falls],
        1 - fallen[1:][falls],
        time[-2] if stop[-1] // 2 == time.size - 1 else np.inf,
        total * float(search.share @ np.log(search.chances(fallen))),
        (passed[first], passed[beyond], total * search.share),
    )


def _innermost(opens: Ints, closes: Ints, places: int) -> tuple[Ints, Ints]:
    """Only intervals from an opening bound to the very next closing one can hold any mass."""
    starts, stops = (np.flatnonzero(np.bincount(at, minlength=places)) for at in (opens, closes))
    latest = np.searchsorted(starts, stops, "right") - 1
    new = np.diff(latest, prepend=-1) > 0
    return starts[latest[new]], stops[new]


@dataclass(frozen=True)
class _Search:
    """Wellner and Zhan's hybrid: EM steps, one from each end, then a convex minorant step.

    A `share` of the subjects had the event in the intervals from `first` up to `beyond`.
    `fallen` is the distribution function, from 0 before the first interval to 1 after the last.
    """

    first: Ints
    beyond: Ints
    share: Floats

    def chances(self, fallen: Floats) -> Floats:
        return fallen.take(self.beyond) - fallen.take(self.first)

    def run(self, intervals: int) -> Floats | None:
        mirrored = _Search(intervals - self.beyond, intervals - self.first, self.share)
        fallen = np.linspace(0, 1, intervals + 1)
        for _ in range(MOST_ITERATIONS):
            previous = fallen
            fallen = 1 - mirrored._em_step(1 - self._em_step(fallen)[::-1])[::-1]
            if self._gain(self.share, fallen).max() < 1 + GRADIENT_TOLERANCE:
                return fallen
            fallen = self._minorant_step(fallen)
            if np.abs(fallen - previous).max() < SMALLEST_CHANGE:
                return fallen
        return None

    def _gain(self, share: Floats, fallen: Floats) -> Floats:
        """The slope of these shares' log likelihood in the mass of each interval."""
        opened, closed = self._tallies(share / self.chances(fallen), fallen.size)
        return np.cumsum(opened - closed)[:-1]

    def _em_step(self, fallen: Floats) -> Floats:
        """Shares out bounded events and takes the product limit: right censoring costs no steps."""
        censored = self.share * (self.beyond == fallen.size - 1)
        events = (np.diff(fallen) * np.maximum(self._gain(self.share - censored, fallen), 0))[:-1]
        leaving = events + np.bincount(self.first, censored, fallen.size)[1:-1]
        hazard = events / np.cumsum(leaving[::-1])[::-1]
        return np.concatenate([[0], 1 - np.cumprod(1 - hazard), [1]])

    def _tallies(self, values: Floats, size: int) -> tuple[np.ndarray, np.ndarray]:
        return np.bincount(self.first, values, size), np.bincount(self.beyond, values, size)

    def _minorant_step(self, fallen: Floats) -> Floats:
        chances = self.chances(fallen)
        opened, closed = self._tallies(self.share / chances, fallen.size)
        curvature = np.add(*self._tallies(self.share / chances**2, fallen.size))[1:-1]
        if not np.isfinite(curvature).all():
            return fallen
        wanted = fallen[1:-1] + (closed - opened)[1:-1] / curvature
        rising = scipy.optimize.isotonic_regression(wanted, weights=curvature).x
        move = np.concatenate([[0], np.clip(rising, 0, 1), [1]]) - fallen
        change = self.chances(move) / chances
        for halving in range(MOST_HALVINGS):
            size = 0.5**halving
            # A step may not all but empty a subject's interval, whatever it gains elsewhere.
            if size * change.min() > -0.999 and self.share @ np.log1p(size * change) > 0:
                return np.maximum.accumulate(fallen + size * move)
        return fallen

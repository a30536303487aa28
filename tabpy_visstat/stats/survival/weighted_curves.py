"""Kaplan-Meier curves of weighted or clustered rows, with the robust errors of R's survfit.

The variance is the sum over subjects of their squared influence (the infinitesimal jackknife).
A subject's influence has one form between any two of its own entries and exits, so running sums
give the variance at every time, with no matrix of subjects by times.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.survival.kaplan_meier import Curves

# A variance below this share of the terms that were summed for it is rounding noise.
NOISE = 1e-13


class _Spells(NamedTuple):
    """Stretches at risk. Each stands for `copies` subjects who are alike."""

    entry_step: Ints
    exit_step: Ints
    weight: Floats
    failed: Floats
    """The weight of the event that ends it, or 0."""
    copies: Floats
    subject: Groups


@dataclass(frozen=True)
class WeightedCurves(Curves):
    """`weight` is that of each of a row's subjects. Rows may share a `subject`."""

    weight: Floats
    subject: Groups | None

    @cached_property
    def _at_risk(self) -> Floats:
        return np.where(self.sets.at_risk > 0, self.sets.sum_over_subjects(self.weight), 1)

    @cached_property
    def _events(self) -> Floats:
        return self.sets.tally(self.sets.exit_step, self.weight * self.sets.rows.events)

    @cached_property
    def _survivors(self) -> Floats:
        """The plain counts say when there are none, as sums of weights do not cancel exactly."""
        sets = self.sets
        nobody = (sets.at_risk == sets.events) & (sets.events > 0)
        return np.where(nobody, 0, np.maximum(self._at_risk - self._events, 0))

    @cached_property
    def _spells(self) -> _Spells:
        sets, rows = self.sets, self.sets.rows
        entry = sets.entry_step
        if entry is None:
            entry = sets.strata.expand(sets.line.runs.first)
        count = np.ones(rows.time.size) if rows.count is None else rows.count
        if self.subject is not None:
            weights = self.weight * count, self.weight * rows.events
            subject = sets.strata.crossed(self.subject)
            return _Spells(entry, sets.exit_step, *weights, np.ones(count.size), subject)
        copies = np.concatenate([rows.events, count - rows.events])
        kept = np.flatnonzero(copies)
        row, each = kept % max(count.size, 1), Groups.each(kept.size)
        failed = self.weight[row] * (kept < count.size)
        return _Spells(
            entry[row], sets.exit_step[row], self.weight[row], failed, copies[kept], each
        )

    @cached_property
    def independent(self) -> Floats:
        return self._over_subjects(1.0)

    def _over_subjects(self, per_subject: Floats | float) -> Floats:
        """Each group's sum."""
        spells = self._spells
        one = spells.subject.first
        groups = self.sets.line.runs.groups.take(spells.exit_step[one])
        return groups.sum(spells.copies[one] * per_subject)

    @cached_property
    def _changes(self) -> tuple[Ints, Ints, Runs]:
        """All entries, then all exits, put in order of subject and step."""
        spells = self._spells
        step = np.concatenate([spells.entry_step, spells.exit_step])
        if self.subject is None:
            order = np.arange(step.size).reshape(2, -1).T.ravel()
            return order, step[order], Runs(np.arange(0, step.size + 1, 2))
        subject = np.tile(spells.subject.codes, 2)
        order = np.argsort(subject * self.sets.line.time.size + step)
        return order, step[order], Runs.of_equal(subject[order])

    def _running_variance(self, per_event: Floats) -> Floats:
        """Of the running sum, over steps, of `per_event` times events less expected events."""
        spells = self._spells
        if not spells.weight.size:
            return np.zeros(per_event.size)
        order, step, subjects = self._changes
        expected = self._running_sum(per_event * self.hazard)
        # After each change, a subject's influence is `settled` - `exposed` * `expected`.
        joins = np.concatenate([spells.weight, -spells.weight])[order]
        fails = np.concatenate([0 * spells.failed, spells.failed])[order]
        jumps = np.stack([fails * per_event[step] + joins * expected[step], joins])
        settled, exposed = subjects.accumulate(np.add, jumps)
        copies = np.tile(spells.copies, 2)[order]

        def total(per_subject: Floats) -> Floats:
            change = np.diff(per_subject, prepend=0)
            change[subjects.first] = per_subject[subjects.first]
            return self._running_sum(self.sets.tally(step, change * copies))

        squares = total(settled**2) + expected**2 * total(exposed**2)
        variance = squares - 2 * expected * total(settled * exposed)
        # Subjects who are all alike give a variance of 0, which is no ground for certainty.
        sound = self.sets.line.runs.expand(self.independent > 1) & (variance > NOISE * squares)
        return np.where(expected == 0, 0, np.where(sound, variance, np.nan))

    @cached_property
    def _log_variance(self) -> Floats:
        return self._running_variance(self._per_survivor)

    @cached_property
    def _hazard_variance(self) -> Floats:
        return self._running_variance(1 / self._at_risk)

    def _influences(self, later_area: Floats) -> tuple[Floats, Floats]:
        """On its group's restricted mean: of each subject's time at risk, and of its events."""
        spells, per_event = self._spells, later_area * self._per_survivor
        expected = self._running_sum(per_event * self.hazard)
        exposure = expected[spells.exit_step] - expected[spells.entry_step]
        own = spells.failed * per_event[spells.exit_step]
        return spells.subject.sum(spells.weight * exposure), -spells.subject.sum(own)

    def _mean_variance(self, later_area: Floats) -> Floats:
        at_risk, failing = self._influences(later_area)
        variance = self._over_subjects((at_risk + failing) ** 2)
        return np.where(variance < NOISE * self._over_subjects(failing**2), np.nan, variance)

    def mean_covariance(self, horizon: float, baseline: int) -> Floats | float:
        if self.subject is None:
            return 0.0
        one = self._spells.subject.first
        groups, subjects = self.sets.strata.take(one), self.subject.take(one)
        influence = np.add(*self._influences(self._later_area(horizon)))
        on_baseline = subjects.sum(influence * (groups.codes == baseline))
        return groups.sum(influence * subjects.expand(on_baseline))

"""How many subjects are at risk, have the event and leave at each time."""

from dataclasses import dataclass, replace

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import EVERY_ROW, Groups
from tabpy_visstat.stats.survival.timeline import Timeline, follow_up_steps


@dataclass(frozen=True)
class FollowUp:
    """Rows of `count` subjects (one if None) at risk on (entry, time], `events` of them failing."""

    time: Floats
    events: Floats
    count: Floats | None = None
    entry: Floats | None = None

    def take(self, rows: Bools | Ints | slice) -> "FollowUp":
        if rows is EVERY_ROW:
            return self
        count, entry = (None if part is None else part[rows] for part in (self.count, self.entry))
        return FollowUp(self.time[rows], self.events[rows], count, entry)


@dataclass(frozen=True)
class RiskSets:
    """Counts for each step of `line`. A row is at risk after `entry_step`, up to `exit_step`."""

    rows: FollowUp
    line: Timeline
    exit_step: Ints
    entry_step: Ints | None

    @property
    def strata(self) -> Groups:
        """The rows, grouped as the steps are."""
        return self.line.runs.groups.take(self.exit_step)

    def tally(self, step: Ints, per_row: Floats | None) -> Floats:
        """For each step, the sum of a value over the rows that name it, or else their number."""
        return np.bincount(step, per_row, self.line.time.size).astype(float, copy=False)

    @cached_property
    def events(self) -> Floats:
        return self.tally(self.exit_step, self.rows.events)

    @cached_property
    def exits(self) -> Floats:
        """Events and censorings together."""
        return self.tally(self.exit_step, self.rows.count)

    @cached_property
    def at_risk(self) -> Floats:
        return self._net_of_entries(self.exits, self.rows.count)

    @cached_property
    def hazard(self) -> Floats:
        """Zero where nobody is at risk."""
        return self.events / np.maximum(self.at_risk, 1)

    def sum_over_subjects(self, per_row: Floats) -> Floats:
        """For each step, the sum of a value over the subjects at risk."""
        totals = self._counted(per_row)
        return self._net_of_entries(self.tally(self.exit_step, totals), totals)

    def sum_over_steps(self, per_step: Floats) -> Floats:
        """For each row, the sum of a value over its subjects and their steps at risk."""
        running = self.line.runs.accumulate(np.add, per_step)
        totals = running.take(self.exit_step)
        if self.entry_step is not None:
            totals -= running.take(self.entry_step)
        return self._counted(totals)

    def _counted(self, per_subject: Floats) -> Floats:
        return per_subject if self.rows.count is None else per_subject * self.rows.count

    def _net_of_entries(self, leaving: Floats, per_row: Floats | None) -> Floats:
        if self.entry_step is not None:
            leaving = leaving - self.tally(self.entry_step, per_row)
        return self.line.runs.sum_from_each(leaving)


def risk_sets(rows: FollowUp, groups: Groups) -> RiskSets:
    line, exit_step, entry_step = follow_up_steps(rows.time, rows.entry, groups)
    # Merging near-ties can leave a row no time at risk. It is given just enough to count.
    if entry_step is not None and (merged := entry_step == exit_step).any():
        time = rows.time + merged * groups.expand(2 * line.tolerance)
        line, exit_step, entry_step = follow_up_steps(time, rows.entry, groups)
    # That fails only inside a long chain of near-ties.
    if entry_step is not None and not (followed := entry_step < exit_step).all():
        count = np.where(followed, 1.0 if rows.count is None else rows.count, 0)
        rows = replace(rows, events=rows.events * followed, count=count)
    return RiskSets(rows, line, exit_step, entry_step)

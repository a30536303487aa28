"""How many subjects are at risk, have the event and leave at each time."""

from dataclasses import dataclass

import numpy as np

from tabpy_visstat.stats.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.groups import Groups
from tabpy_visstat.stats.timeline import Timeline, follow_up_steps


@dataclass(frozen=True)
class FollowUp:
    """Rows of `count` subjects (one if None) at risk on (entry, time], `events` of them failing."""

    time: Floats
    events: Floats
    count: Floats | None = None
    entry: Floats | None = None

    def take(self, rows: Bools | Ints | slice) -> "FollowUp":
        count, entry = (None if part is None else part[rows] for part in (self.count, self.entry))
        return FollowUp(self.time[rows], self.events[rows], count, entry)


@dataclass(frozen=True)
class RiskSets:
    """Counts for each step of `line`. A row is at risk after `entry_step`, up to `exit_step`."""

    line: Timeline
    at_risk: Floats
    events: Floats
    exits: Floats
    """Events and censorings together."""
    exit_step: Ints
    entry_step: Ints | None

    @property
    def hazard(self) -> Floats:
        """Zero where nobody is at risk."""
        return self.events / np.maximum(self.at_risk, 1)


def risk_sets(rows: FollowUp, groups: Groups) -> RiskSets:
    line, exit_step, entry_step = follow_up_steps(rows.time, rows.entry, groups)
    events, count = rows.events, rows.count
    if entry_step is not None:
        # Merging near-ties can leave a row no time at risk.
        followed = entry_step < exit_step
        events, count = events * followed, np.where(followed, 1.0 if count is None else count, 0)

    def tally(step: Ints, weights: Floats | None) -> Floats:
        return np.bincount(step, weights, line.time.size).astype(float, copy=False)

    exits = tally(exit_step, count)
    change = exits if entry_step is None else exits - tally(entry_step, count)
    at_risk = sum_from_each_step(line, change)
    return RiskSets(line, at_risk, tally(exit_step, events), exits, exit_step, entry_step)


def sum_from_each_step(line: Timeline, values: Floats) -> Floats:
    """The sum over each step and the later ones of its group."""
    return line.runs.reversed.accumulate(np.add, values[::-1])[::-1]

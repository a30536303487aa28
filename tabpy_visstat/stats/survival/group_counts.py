"""The numbers at risk in each group at each event time, for tests between groups."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.survival.risk_sets import RiskSets


class Pooled(NamedTuple):
    """Sums over the groups. `at_risk` is 1 where nobody is, so that it can divide."""

    at_risk: Floats
    events: Floats
    hazard: Floats


@dataclass(frozen=True)
class GroupCounts:
    """Matrices with a row for each group, and a column for each origin and step with an event.

    `sets` pools the groups in each stratum.
    """

    sets: RiskSets
    groups: Groups

    @cached_property
    def _has_column(self) -> Bools:
        sets = self.sets
        kept = np.zeros(sets.line.time.size, bool)
        # Rows without an event point at the first origin.
        kept[sets.exit_step * (sets.rows.events > 0)] = True
        kept[sets.line.runs.first] = True
        return kept

    @cached_property
    def steps(self) -> Ints:
        return self._has_column.nonzero()[0]

    @property
    def cells(self) -> int:
        return self.groups.size * self.steps.size

    @cached_property
    def runs(self) -> Runs:
        """The columns of each stratum."""
        return Runs(self.steps.searchsorted(self.sets.line.runs.bounds))

    @cached_property
    def _column(self) -> Ints:
        """For each step, the last column at or before it."""
        column = self._has_column.astype(np.intp)
        column[0] = 0
        return column.cumsum(out=column)

    def _cell(self, step: Ints) -> Ints:
        return self._column.take(step) + self.groups.codes * self.steps.size

    @cached_property
    def _exit_cell(self) -> Ints:
        return self._cell(self.sets.exit_step)

    def tally(self, per_row: Floats | None, cell: Ints | None = None) -> Floats:
        """The sum of a value over the rows that leave at each column, or before the next."""
        total = np.bincount(self._exit_cell if cell is None else cell, per_row, self.cells)
        return total.astype(float, copy=False).reshape(self.groups.size, self.steps.size)

    @cached_property
    def events(self) -> Floats:
        return self.tally(self.sets.rows.events)

    @cached_property
    def at_risk(self) -> Floats:
        sets = self.sets
        leaving = self.tally(sets.rows.count)
        if sets.entry_step is not None:
            leaving -= self.tally(sets.rows.count, self._cell(sets.entry_step))
        return self.runs.sum_from_each(leaving, out=leaving)

    @cached_property
    def pooled(self) -> Pooled:
        at_risk, events = np.maximum(np.add.reduce(self.at_risk), 1), np.add.reduce(self.events)
        return Pooled(at_risk, events, events / at_risk)


def just_before(curve: Floats, start: float) -> Floats:
    """The curve moved on by one column. A stratum's origin gets the last value of the stratum
    before, which does no harm, as an origin has no events."""
    before = np.empty_like(curve)
    before[..., 0], before[..., 1:] = start, curve[..., :-1]
    return before

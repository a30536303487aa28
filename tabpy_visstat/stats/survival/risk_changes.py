"""Risk sets as a list of changes, so that counts and late entry need no code of their own."""

from dataclasses import dataclass, replace

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups, stable_order
from tabpy_visstat.stats.core.runs import Runs, numbered
from tabpy_visstat.stats.survival.risk_sets import RiskSets


@dataclass(frozen=True)
class Changes:
    """In order of stratum and time. Those at risk at an event time are the sum of its changes and
    the later ones of its stratum.

    A row gives a change for its subjects who fail and one for those who are censored, at the last
    event time that they see. If it enters late, it gives negative ones at the last that they miss.
    """

    row: Ints
    moment: Ints
    """Twice the number of the event time, plus 1 unless the subjects fail then."""
    subjects: Floats
    mass: Floats
    """`subjects` times their weight."""
    part: Ints | None
    """A code shared by the changes that are about the same subjects; None if each has its own."""
    strata: Groups
    groups: Groups

    @cached_property
    def failed(self) -> Bools:
        return (self.moment & 1) == 0

    def take(self, chosen: Ints, groups: Groups) -> "Changes":
        return replace(
            self,
            row=self.row[chosen],
            moment=self.moment[chosen],
            subjects=self.subjects[chosen],
            mass=self.mass[chosen],
            part=None if self.part is None else self.part[chosen],
            strata=self.strata.take(chosen),
            groups=groups,
        )

    @cached_property
    def _first_time(self) -> Ints:
        """The number of the first event time of each change's stratum."""
        strata = Runs.of_equal(self.strata.codes)
        return strata.expand(self.moment[strata.first] >> 1)

    @cached_property
    def times_at_risk(self) -> Ints:
        """The number of event times that each change's subjects see, or 0 for a negative change."""
        last_seen, last_missed = self.moment >> 1, self._first_time - 1
        if self.part is not None:
            of_parts, entering = np.full(self.part.max() + 1, -1), self.subjects < 0
            of_parts[self.part[entering]] = last_seen[entering]
            last_missed = np.maximum(last_missed, of_parts[self.part])
        return last_seen - last_missed

    def unfolded(self, groups: Bools) -> "Changes":
        """The same risk sets, but in these groups each is a stratum of its own, with every member
        written out. That takes far more changes, of which none is negative."""
        chosen = groups[self.groups.codes]
        change, earlier = numbered(np.where(chosen, self.times_at_risk, 1))
        moment = (self.moment[change] - 2 * earlier) | (earlier > 0)
        order = stable_order(moment)
        change, moment = change[order], moment[order]
        strata = np.where(chosen[change], moment >> 1, self._first_time[change])
        return replace(
            self.take(change, self.groups.take(change)),
            moment=moment,
            part=change if self.part is None else self.part[change],
            strata=Runs.of_equal(strata).groups,
        )


def risk_changes(sets: RiskSets, groups: Groups, weight: Floats | None) -> Changes:
    """`groups` are of the rows, and hold whole strata. Rows that see no event time are left out."""
    rows, runs = sets.rows, sets.line.runs
    latest = np.add.accumulate((sets.events > 0).astype(np.intp)) - 1
    if runs.size > 1:
        latest[latest == runs.expand(latest[runs.first])] = -1
    last_seen = latest[sets.exit_step]
    last_missed = None if sets.entry_step is None else latest[sets.entry_step]
    row = (last_seen > (-1 if last_missed is None else last_missed)).nonzero()[0]
    if rows.count is None:
        subjects, censored = np.ones(row.size), rows.events[row] == 0
    else:
        subjects = np.concatenate([rows.events[row], (rows.count - rows.events)[row]])
        real = subjects.nonzero()[0]
        row, subjects, censored = np.tile(row, 2)[real], subjects[real], real >= row.size
    moment, part = 2 * last_seen[row] + censored, None
    if last_missed is not None and (late := (last_missed[row] >= 0).nonzero()[0]).size:
        part = np.concatenate([np.arange(row.size), late])
        moment = np.concatenate([moment, 2 * last_missed[row[late]] + 1])
        row, subjects = row[part], np.concatenate([subjects, -subjects[late]])
    order = stable_order(moment)
    row, subjects = row[order], subjects[order]
    return Changes(
        row,
        moment[order],
        subjects,
        subjects if weight is None else subjects * weight[row],
        None if part is None else part[order],
        sets.strata.take(row) if runs.size > 1 else Groups.single(row.size),
        groups.take(row),
    )

"""What km and cumulative_incidence share: each group's risk sets, and each mark's place on them."""

from collections.abc import Mapping

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.outputs import Rows
from tabpy_visstat.functions.core.training import in_training
from tabpy_visstat.functions.survival.arguments import AT
from tabpy_visstat.functions.survival.horizon import in_null_group, shared_horizon
from tabpy_visstat.functions.survival.subjects import Subjects
from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import normal_critical
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.survival.kaplan_meier import Curves, Reading
from tabpy_visstat.stats.survival.risk_sets import RiskSets, risk_sets


class StepCurves(Analysis):
    past_the_follow_up = ""
    """What to do about a time at which the curve is unknown."""

    def __init__(self, call: Call, subjects: Subjects) -> None:
        super().__init__(call)
        self.subjects = subjects
        self.fitted = subjects.usable & in_training(call)
        self.used = selection(self.fitted)

    @cached_property
    def sets(self) -> RiskSets:
        return risk_sets(self.subjects.follow_up.take(self.used), self.groups.take(self.used))

    @cached_property
    def curves(self) -> Curves:
        return Curves(self.sets)

    @cached_property
    def n(self) -> Floats:
        return self.subjects.total(self.groups, self.fitted)

    @cached_property
    def null_group(self) -> Bools:
        return in_null_group(self.call, self.groups)

    @cached_property
    def horizon(self) -> float:
        curves = self.curves
        return shared_horizon(self.call, self.groups, curves.follow_up, curves.known_until)

    @cached_property
    def own_places(self) -> Reading:
        """Each mark's own time on its curve."""
        own = Reading(self.curves, self.sets.exit_step)
        if isinstance(self.used, slice):
            return own
        rest = ~self.used
        others = self.curves.read_at(self.subjects.time[rest], self.groups.take(rest))
        return own.interleaved(others, self.used)

    @cached_property
    def marks(self) -> Reading:
        """Where on its curve each mark is read."""
        if AT in self.call:
            return self.curves.read_at(self.call[AT], self.groups)
        return self.own_places

    def z(self, side: int) -> float:
        return side * normal_critical(self.call[CONFIDENCE])

    def rows_at(self, steps: Bools | Ints | slice, values: Mapping[str, np.ndarray]) -> Rows:
        """A table with a row for each of some steps."""
        line = self.sets.line
        source = line.runs.expand(self.groups.first)[steps] if GROUP in self.call else None
        return Rows({"time": np.maximum(line.time[steps], 0), **values}, source)

    def explain(self, notes: Notes) -> None:
        self.subjects.explain(self.call, notes)
        notes.groups(self.n == 0, "There are no subjects with a time and an event status.")
        if self.subjects.entry is not None:
            notes.groups(
                self.curves.emptied_early,
                "For a while nobody is at risk, so later values are unreliable.",
                "For those who last to a later time, raise each earlier entry to that time.",
            )

    def explain_scores(self, notes: Notes) -> None:
        # A training mark with no time already has the note that it was left out.
        noted = ~in_training(self.call) | (AT in self.call)
        untimed = self.subjects.explain_curve_times(self.call, notes, noted)
        known = ~np.isnan(self.marks.level(self.curves.survival))
        notes.marks(
            ~known & ~untimed & self.groups.expand(self.n > 0),
            "This time is past the follow-up, where the curve is unknown.",
            self.past_the_follow_up,
        )

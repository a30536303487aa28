"""Conditions, each compared with the baseline condition of its group."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import CATEGORY, GROUP, Column
from tabpy_visstat.calls.errors import Advice
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.outputs import Output, Table, per_group
from tabpy_visstat.stats.core.adjustment import ADJUSTMENTS, adjusted_p
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups

NO_BASELINE = -1
NULL_CONDITION = "A null condition takes no part in the comparison."

CONDITION = Column("condition", "What is compared, such as the treatment.", CATEGORY, required=True)
BASELINE = replace(
    options.label(
        "baseline", "The condition to compare with; by default each group's first, sorted."
    ),
    asked_with=CONDITION,
)
ADJUST = options.choice(
    "adjust",
    "How p-values allow for several comparisons: Holm's method, Benjamini and Hochberg's, or not.",
    *ADJUSTMENTS,
)


class Comparisons(Analysis):
    """Here each of `groups` is one condition of one of the call's groups."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.condition = call[CONDITION].codes[self.groups.first]
        self.families = call.groups.take(self.groups.first)
        self.versus = self._find_baselines()
        self.is_baseline = self.versus == np.arange(self.groups.size)
        self.compared = (self.versus != NO_BASELINE) & ~self.is_baseline & (self.condition >= 0)

    @cached_property
    def groups(self) -> Groups:
        return self.call.grouped_by(GROUP, CONDITION)

    def _find_baselines(self) -> Ints:
        """For each condition, the position of its group's baseline among `groups`."""
        eligible = self.condition >= 0
        if (baseline := self.call[BASELINE]) is not None:
            eligible &= self.condition == self.call[CONDITION].find(baseline, BASELINE.name)
        # Conditions are in sorted order inside each group, so the first is the default.
        first = self.families.take(eligible).first
        return self.families.expand(np.append(np.flatnonzero(eligible), NO_BASELINE)[first])

    @property
    def baseline(self) -> np.ndarray:
        names = np.array([*self.call[CONDITION].names, None], object)
        known = (self.versus != NO_BASELINE) & (self.condition >= 0)
        return names[np.where(known, self.condition[self.versus], -1)]

    @cached_property
    def p(self) -> Floats:
        """Of each condition against its baseline."""
        raise NotImplementedError

    def explain(self, notes: Notes) -> None:
        lost = self.versus == NO_BASELINE
        notes.groups(self.condition < 0, NULL_CONDITION)
        notes.groups(lost, "No row has the baseline condition. Check its spelling and filters.")
        notes.groups(self.is_baseline, "This is the baseline; other conditions have the result.")
        others = np.bincount(self.versus[self.compared], minlength=lost.size)
        notes.groups(
            self.is_baseline & (others == 0),
            "No other condition was sent.",
            Advice("", view="Tick the condition's dimension under Compute Using."),
        )
        if self.call[BASELINE] is None:
            notes.groups(
                ~lost & (self.condition[self.versus] > 0),
                "This group lacks the first condition, so it has another baseline.",
            )


P_OUTPUTS: tuple[Output[Comparisons], ...] = (
    per_group("p", "The p-value for no difference.", lambda a: a.p),
    per_group(
        "adjusted_p",
        "`p`, allowing for the number of conditions that the group compares.",
        lambda a: adjusted_p(a.p, a.families, a.call[ADJUST]),
    ),
)
BASELINE_NAME: Output[Comparisons] = per_group(
    "baseline", "The name of the baseline condition.", lambda a: a.baseline, type=str
)
CONDITIONS: Table[Analysis] = Table(
    "groups", "One row for each condition of each group.", (GROUP, CONDITION)
)

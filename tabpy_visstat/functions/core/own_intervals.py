"""Intervals for marks that each stand for many rows, as the bars of a chart do."""

from typing import Self

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.options import POOL
from tabpy_visstat.calls.outputs import Table
from tabpy_visstat.functions.core.measurements import COUNT, SUBJECT
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups


def each_on_its_own(call: Call) -> bool:
    return COUNT in call and not (call.given.any(GROUP, SUBJECT) or call[POOL])


class OwnIntervals(Analysis):
    def __init__(self, call: Call, pooled: bool = False) -> None:
        super().__init__(call)
        self.apart = each_on_its_own(call) and not pooled

    @cached_property
    def groups(self) -> Groups:
        return Groups.each(self.call.size) if self.apart else self.call.groups

    @cached_property
    def pooled(self) -> Self:
        return type(self)(self.call, pooled=True) if self.apart else self


POOLED_GROUPS: Table[OwnIntervals] = Table(
    "groups", "One row for each group, with all its rows pooled.", of=lambda a: a.pooled
)

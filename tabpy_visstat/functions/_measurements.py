"""Measurements that arrive as rows, or as the AVG, STDEV and COUNT of each mark's rows."""

from dataclasses import dataclass

import numpy as np

from tabpy_visstat.calls.analysis import Notes
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.declaration import NUMBER, ROW_COUNT, SPREAD, Column, needs
from tabpy_visstat.stats.arrays import Bools, Floats
from tabpy_visstat.stats.groups import Groups, selection
from tabpy_visstat.stats.moments import Moments, moments

VALUE = Column("value", "The measurement; with `count`, the mean of the mark's rows.", NUMBER, True)
SUMMARY_COLUMNS = (
    Column("count", "The number of independent rows that the mark stands for.", ROW_COUNT),
    Column("sd", "The STDEV of those rows. Null where `count` is 1.", SPREAD),
)
SUMMARY_RULES = (
    needs("count", "sd", "Pass the field's STDEV too, or the spread would be too small."),
    needs("sd", "count", "Pass the field's COUNT too."),
)


@dataclass(frozen=True)
class Measurements:
    value: Floats
    count: Floats | None
    sd: Floats | None
    null: dict[str, Bools]
    usable: Bools

    def moments(self, groups: Groups, among: Bools | None = None) -> Moments:
        rows = selection(self.usable if among is None else self.usable & among)
        if self.count is None or self.sd is None:
            return moments(self.value[rows], groups.take(rows))
        return moments(self.value[rows], groups.take(rows), self.count[rows], self.sd[rows])

    def explain(self, notes: Notes) -> None:
        notes.null_inputs(self.null)


def read_measurements(call: Call) -> Measurements:
    value, count, sd = call["value"], call["count"], call["sd"]
    null = {"value": np.isnan(value)}
    usable = ~null["value"]
    if count is not None:
        null |= {"count": np.isnan(count), "sd": np.isnan(sd) & (count > 1)}
        usable &= (count > 0) & ~null["sd"]
    return Measurements(value, count, sd, null, usable)

"""The one reader of the survival functions' time and event arguments."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import Advice
from tabpy_visstat.calls.notes import COMPUTE_USING, NoResults, Notes
from tabpy_visstat.calls.values.dates import DAY, SECONDS_IN
from tabpy_visstat.functions.core.training import TRAIN, in_training
from tabpy_visstat.functions.survival.arguments import AT, END, START, SUBJECT, UNIT, WEIGHT
from tabpy_visstat.functions.survival.clock import Clock, read_clock, refuse_unclear_events
from tabpy_visstat.functions.survival.histories import refuse_copied_status
from tabpy_visstat.functions.survival.status import (
    COUNT,
    EVENT,
    EVENT_COUNT,
    read_status,
)
from tabpy_visstat.stats.core.arrays import Bools, Floats, any_of
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.survival.risk_sets import FollowUp
from tabpy_visstat.stats.survival.timeline import TOLERANCE

NO_TRAINING_MARKS = "There are no training rows with a time, an event status and every predictor."
NO_EVENTS = "There are no events to fit a model to."
ONE_GROUP = (
    "The test needs subjects in at least two groups.",
    Advice("", view="Under Compute Using, tick the group's dimension too."),
)
MAKE_SMALLER = "Merge some groups, or round the times."
ONE_TIME = f"Every mark that Tableau sent has the same time, which makes no curve. {COMPUTE_USING}"


@dataclass(frozen=True)
class Subjects:
    """A value for every mark. `time` is NaN where unknown, and may be known on unusable marks."""

    time: Floats
    entry: Floats | None
    events: Floats
    count: Floats | None
    usable: Bools
    """The marks with subjects and a complete follow-up, whatever `train` or the predictors say."""
    left_out: dict[str, Bools]
    remarks: dict[str, Bools]
    other_statuses: int | None = None
    """How many values of `event` count as censored; 2 or more stands for several."""
    still_open: Bools | None = None
    in_doubt: Bools | None = None

    @property
    def has_several_other_statuses(self) -> bool:
        return (self.other_statuses or 0) > 1

    @property
    def clock(self) -> Clock:
        return Clock(self.time, self.entry, self.still_open)

    @property
    def follow_up(self) -> FollowUp:
        return FollowUp(self.time, self.events, self.count, self.entry)

    def curve_times(self, call: Call) -> Floats:
        """The time at which each mark reads its curve."""
        at = call.get(AT)
        return self.time if at is None else at

    def explain_curve_times(self, call: Call, notes: Notes, scored: Bools) -> Bools:
        """Gives the marks that have no time at which to read their curve."""
        untimed = np.isnan(self.curve_times(call))
        notes.marks(scored & untimed, "at is null." if AT in call else "It has no time: pass at.")
        return untimed

    def total(self, groups: Groups, among: Bools) -> Floats:
        """The number of usable subjects in each group."""
        used = self.usable & among
        return groups.sum(used if self.count is None else np.where(used, self.count, 0))

    def explain(self, call: Call, notes: Notes) -> None:
        for reason, where in self.left_out.items():
            notes.left_out(where & in_training(call), reason)
        for text, where in self.remarks.items():
            notes.marks(where, text)


@dataclass
class _LeftOut:
    reasons: dict[str, Bools] = field(default_factory=dict)

    def add(self, where: Bools, reason: str) -> None:
        if any_of(where):
            self.reasons[reason] = where

    def kept(self, size: int) -> Bools:
        return ~reduce(np.logical_or, self.reasons.values(), np.zeros(size, bool))


def read_subjects(call: Call, time: Floats | None = None) -> Subjects:
    """Marks that are only scored (a false `train`, say) may lack a time or an event.

    A function that has arguments of its own for the time passes it as `time`.
    """
    left_out = _LeftOut()
    time, entry, still_open, endless = clock = read_clock(call, time, left_out.add)
    if entry is not None:
        left_out.add(time - entry <= TOLERANCE * time, "its time is not after its entry")
    if SUBJECT in call:
        left_out.add(call[SUBJECT].null, "subject is null")
    if WEIGHT in call:
        left_out.add(np.isnan(call[WEIGHT]), "weight is null")
        left_out.add(call[WEIGHT] == 0, "weight is 0")
    if COUNT in call:
        left_out.add(np.isnan(call[COUNT]), "count is null")
    events, count, unknown, remarks, others, in_doubt = read_status(
        call, left_out.kept(call.size), still_open, endless
    )
    for reason, where in unknown.items():
        left_out.add(where, reason)
    usable = left_out.kept(call.size)
    if count is not None:
        usable &= count > 0
    if SUBJECT in call and START in call:
        refuse_unclear_events(call, time, entry, events, stated=call.given.any(EVENT, EVENT_COUNT))
    if SUBJECT in call:
        refuse_copied_status(call, clock, events, usable)
    if not call.in_table and _all_equal(time[in_training(call)] if TRAIN in call else time):
        raise NoResults(ONE_TIME)
    return Subjects(
        time, entry, events, count, usable, left_out.reasons, remarks, others, still_open, in_doubt
    )


def with_half_days(call: Call, subjects: Subjects) -> Subjects:
    """For models that cannot have an event at time 0. Plain dates do not say that it was."""
    if START not in call or not call[START].are_dates or subjects.time.all():
        return subjects
    start = call[START].values
    same_day = (subjects.time == 0) & (start == call[END].values) & (start % DAY == 0)
    if not (same_day & (subjects.events > 0) & in_training(call)).any():
        return subjects
    time = np.where(same_day, DAY / 2 / SECONDS_IN[call[UNIT]], subjects.time)
    remark = {"It ends on the day that it starts, which counts as half a day.": same_day}
    return replace(subjects, time=time, remarks=subjects.remarks | remark)


def _all_equal(time: Floats) -> bool:
    return bool(np.fmin.reduce(time, initial=np.inf) == np.fmax.reduce(time, initial=-np.inf))

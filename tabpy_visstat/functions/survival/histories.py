"""Subjects with several rows: which row is each one's last, and statuses that cannot be right."""

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import refuse_where
from tabpy_visstat.calls.values.dates import DAY, SECONDS_IN
from tabpy_visstat.functions.core.training import in_training
from tabpy_visstat.functions.survival.arguments import START, SUBJECT, UNIT
from tabpy_visstat.functions.survival.clock import Clock
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.survival.timeline import TOLERANCE

# Repeated events could hardly give this many of each kind of unchanging history, and no other.
FEWEST_COPIES = 2


def continued(call: Call, clock: Clock) -> Bools:
    """The rows after which their subject is at risk on another."""
    begins = _beginnings(call, clock)
    if begins is None:
        return np.zeros(call.size, bool)
    return _followed_by(call, clock, begins, begins < clock.time)


def superseded(call: Call, clock: Clock, current: Bools) -> Bools:
    """As `continued`, but a `current` row of no length counts too, as after a change on as_of.
    So does a row that is only scored, if it reaches as far."""
    earlier, begins = continued(call, clock), _beginnings(call, clock)
    if begins is None:
        return earlier
    if not (training := in_training(call)).all():
        subjects = call[SUBJECT].groups()
        scored = subjects.expand(subjects.max(np.where(training, np.nan, clock.time)))
        earlier |= training & (scored >= clock.time) & ~call[SUBJECT].null
    newest = current & ~earlier & (begins == clock.time)
    earlier |= ~newest & _followed_by(call, clock, begins, newest)
    if clock.still_open is not None:
        newest &= clock.still_open
        earlier |= ~newest & _followed_by(call, clock, begins, newest)
    return earlier


def _beginnings(call: Call, clock: Clock) -> Floats | None:
    """None unless a subject's rows may follow each other."""
    if SUBJECT not in call or (clock.entry is None and START not in call):
        return None
    return np.zeros(call.size) if clock.entry is None else clock.entry.clip(0)


def _followed_by(call: Call, clock: Clock, begins: Floats, later: Bools) -> Bools:
    """Training rows and rows that are only scored do not follow each other."""
    subjects, followed = call[SUBJECT].groups(), np.zeros(call.size, bool)
    for side in (in_training(call), ~in_training(call)):
        if (candidates := side & later).any():
            last = subjects.max(np.where(candidates, begins, np.nan))
            followed |= side & (subjects.expand(last) >= clock.time * (1 - TOLERANCE))
    return followed & ~call[SUBJECT].null


def refuse_copied_status(call: Call, clock: Clock, events: Floats, usable: Bools) -> None:
    """A join to a table of customers puts each one's final status on all of their rows."""
    if clock.entry is None:
        return
    subjects, used = call[SUBJECT].groups(), usable & in_training(call)
    rows, with_event = subjects.sum(used), subjects.sum(used & (events > 0))
    always, never = (rows > 1) & (with_event == rows), (rows > 1) & (with_event == 0)
    closed = rows if clock.still_open is None else subjects.sum(used & ~clock.still_open)
    changes = (with_event > 0) & (with_event < closed)
    if min(always.sum(), never.sum()) < FEWEST_COPIES or changes.any():
        return
    # One who left and came back has a gap. Rows that only change are at most a day apart.
    begins, time = (np.where(used, each, np.nan) for each in (clock.entry.clip(0), clock.time))
    gaps = subjects.max(time) - subjects.min(begins) - subjects.sum(np.nan_to_num(time - begins))
    day = DAY / SECONDS_IN[call[UNIT]] if START in call and call[START].are_dates else 1
    always &= gaps <= (rows - 1) * day * (1 + TOLERANCE)
    if always.sum() >= FEWEST_COPIES:
        refuse_where(
            used & subjects.expand(always) & continued(call, clock),
            "each subject has the event on all of its rows or on none, so the event at {mark} "
            "would be counted again on its subject's later rows.",
            "Make event true only on the row that ends in the event.",
            "event",
        )

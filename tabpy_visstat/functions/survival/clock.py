"""Each mark's time and entry, from durations or from dates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import Column
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.calls.values.dates import DAY, SECONDS_IN, Instants
from tabpy_visstat.calls.values.numbers import non_negative
from tabpy_visstat.functions.core.training import in_training, trainable
from tabpy_visstat.functions.survival.arguments import AS_OF, END, ENTRY, START, SUBJECT, TIME, UNIT
from tabpy_visstat.functions.survival.date_codes import DateCodes, refuse_dates_as_numbers
from tabpy_visstat.functions.survival.status import COUNT
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.sorting import sorted_by_group

# Well below the tolerance within which times are tied.
HARMLESS_NOISE = 1e-10

LeaveOut = Callable[[Bools, str], None]


class Clock(NamedTuple):
    time: Floats
    entry: Floats | None
    """Negative for a subject who was observed from the start, and so is at risk at time 0."""
    still_open: Bools | None = None
    """With `end`, whether the mark was cut short at `as_of`."""
    endless: Bools | None = None
    """Those of them whose end is not merely later."""


def read_clock(call: Call, time: Floats | None, leave_out: LeaveOut) -> Clock:
    """`time`, if given, stands in for the argument of that name."""
    time = call.get(TIME) if time is None else time
    if time is None:
        return _from_ends(call, leave_out)
    leave_out(np.isnan(time), "time is null")
    if ENTRY in call and call[ENTRY].are_dates:
        raise InputError("entry holds dates, so pass start and end as dates in place of time.")
    return Clock(time, _entry_as_duration(call, leave_out))


def _entry_as_duration(call: Call, leave_out: LeaveOut) -> Floats | None:
    if ENTRY not in call:
        return None
    leave_out(np.isnan(call[ENTRY].values), "entry is null")
    return non_negative("entry", call[ENTRY].values)


def _from_ends(call: Call, leave_out: LeaveOut) -> Clock:
    start, end = _starts_and_ends(call)
    endless = np.isnan(end)
    end, still_open = _followed_until(call, start, end, leave_out)
    origin = _first_starts(call, start, end) if SUBJECT in call else start
    time = _between(call, origin, end)
    if ENTRY in call and call[ENTRY].are_dates:
        leave_out(np.isnan(call[ENTRY].values), "entry is null")
        entry: Floats | None = _between(call, origin, _like_start(call, ENTRY))
    else:
        entry = _entry_as_duration(call, leave_out)
    if SUBJECT in call and (later := start > origin).any():
        # A subject with an event at time 0 must have entered before it, to be at risk.
        before_zero = -min(1, np.fmax.reduce(time)) if (time == 0).any() else 0
        own = _between(call, origin, start)
        if entry is None:
            entry = np.where(later, own, before_zero)
        else:
            entry = np.where(later, np.maximum(own, entry), entry)
    return Clock(time, entry, still_open, endless)


def _starts_and_ends(call: Call) -> tuple[Floats, Floats]:
    """With null in place of each code for "not known" or "still open"."""
    start, end, are_dates = call[START].values, _like_start(call, END), call[START].are_dates
    if UNIT in call and not are_dates and not np.isnan(start).all():
        raise InputError("unit is for dates, but start holds numbers. Pass dates, or leave it out.")
    codes = DateCodes(start, end, are_dates, in_training(call))
    is_open = codes.far_back(end) & ~(end >= start) | codes.far_ahead(end, surely=AS_OF in call)
    start = np.where(codes.far_back(start) | codes.far_ahead(start, surely=True), np.nan, start)
    end = np.where(is_open, np.nan, end)
    if not are_dates:
        refuse_dates_as_numbers(start, end)
    if AS_OF in call:
        refuse_where(
            codes.far_ahead(_like_start(call, AS_OF), surely=True),
            "as_of is a code for 'still open' at {mark}, such as 9999-12-31.",
            "Pass the date on which the data was taken.",
            AS_OF.name,
        )
    return start, end


def _followed_until(
    call: Call, start: Floats, end: Floats, leave_out: LeaveOut
) -> tuple[Floats, Bools]:
    """When each mark's follow-up stops, and whether that is at `as_of`."""
    refuse_where(
        end < start,
        "end is before start at {mark}.",
        "Check that they are not swapped, and correct that row. If only one of them has a time of "
        "day, make both plain dates.",
        END.name,
    )
    leave_out(np.isnan(start), "start is null")
    still_open = np.isnan(end)
    if AS_OF not in call:
        refuse_where(
            still_open & ~np.isnan(start) & trainable(call),
            "end is null at {mark}, or a code for 'still open' such as 9999-12-31.",
            "Add as_of, the date on which the data was taken, as in as_of='2024-12-31': such "
            "subjects are censored then.",
            AS_OF.name,
        )
        leave_out(still_open, "end is null")
        return end, still_open
    as_of = _like_start(call, AS_OF)
    still_open |= end > as_of
    if _takes_whole_day(call, start, end):
        is_day = as_of % DAY == 0
        as_of = as_of + DAY * is_day
        still_open &= ~(is_day & (end < as_of))
    end = np.where(still_open, as_of, end)
    leave_out(np.isnan(end), "end and as_of are null")
    leave_out(end < start, "it starts after as_of")
    return np.where(end < start, np.nan, end), still_open


def _takes_whole_day(call: Call, start: Floats, end: Floats) -> bool:
    """Whether `as_of` is a date among times of day, so that it lasts until the next midnight."""
    if not call[AS_OF].are_dates or call[AS_OF].clock_written:
        return False
    training = in_training(call)
    moments = end[training & (end < call[AS_OF].values + DAY)]
    days = (moments if moments.size else start[training]) / DAY
    return bool((np.floor(days) < days).any())


def _first_starts(call: Call, start: Floats, end: Floats) -> Floats:
    """When each row's subject began. Rows that are only scored move no training row's clock."""
    subjects, training = call[SUBJECT].groups(), in_training(call)
    _refuse_overlap(call, start, end, training & ~call[SUBJECT].null & ~np.isnan(start + end))
    of_all = subjects.expand(subjects.min(start))
    in_fit = subjects.expand(subjects.min(np.where(training, start, np.nan)))
    return np.where(call[SUBJECT].null | np.isnan(start), start, np.where(training, in_fit, of_all))


def _refuse_overlap(call: Call, start: Floats, end: Floats, checked: Bools) -> None:
    subject = call[SUBJECT].codes
    overlaps = np.zeros(call.size, bool)
    if COUNT in call:
        overlaps = checked & (call[COUNT] > 1) & (end > start)
        checked = checked & (call[COUNT] > 0)
    rows = np.flatnonzero(checked & (end > start))
    rows = rows[sorted_by_group(start[rows], call[SUBJECT].groups().take(rows))[0]]
    earlier, later = rows[:-1], rows[1:]
    overlaps[later] |= (subject[later] == subject[earlier]) & (start[later] < end[earlier])
    refuse_where(
        overlaps,
        "{mark} overlaps another row of its subject, who would be counted twice.",
        "Remove repeated rows, and end each row no later than the next one starts.",
        SUBJECT.name,
    )


def refuse_unclear_events(
    call: Call, time: Floats, entry: Floats | None, events: Floats, stated: bool
) -> None:
    """For subjects who have several rows with `start` and `end`."""
    if entry is None:
        return
    training = trainable(call) & ~call[SUBJECT].null
    if not stated and (np.bincount(call[SUBJECT].codes[training]) > 1).any():
        raise InputError(
            "a subject has several rows, so an end may be the event or only a change.",
            remedy="Pass event, true on the rows that end in the event.",
            argument="event",
        )
    refuse_where(
        training & (events > 0) & (time > 0) & (call[START].values == call[END].values),
        "{mark} has the event, but ends as it starts, so its subject is never at risk on it.",
        "Put the event on the subject's row before it.",
    )


def _between(call: Call, origin: Floats, moment: Floats) -> Floats:
    elapsed = moment - origin
    # Fractions of a large start, such as seconds since 1970, carry noise that would split ties.
    noise = 4 * np.spacing(np.fmax.reduce(np.abs(origin)))
    if HARMLESS_NOISE < noise < 0.1:
        elapsed = elapsed.round(int(-np.log10(noise)))
    return elapsed / (SECONDS_IN[call[UNIT]] if call[START].are_dates else 1)


def _like_start(call: Call, column: Column[Instants]) -> Floats:
    start, other = call[START], call[column]
    if start.are_dates != other.are_dates and not any(
        np.isnan(each.values).all() for each in (start, other)
    ):
        raise InputError(f"start and {column.name} must both be dates, or both be numbers.")
    return other.values

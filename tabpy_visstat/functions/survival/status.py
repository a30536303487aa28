"""Who had the event, who did not, and whose status is unknown."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.arguments import excludes, needs
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import CATEGORY, TALLY, WHOLE, Column, Holds, Kind, Role
from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.layout import WORDING, Slip
from tabpy_visstat.calls.values.categories import UNKNOWN_WORDS, Categories, categories
from tabpy_visstat.calls.values.flags import flags
from tabpy_visstat.calls.values.raw import Values
from tabpy_visstat.functions.core.training import in_training, trainable
from tabpy_visstat.functions.core.trials import ALL_ROWS
from tabpy_visstat.stats.core.arrays import Bools, Floats, any_of

# What ATTR shows for several values, should Tableau send that in place of a null.
SEVERAL = "*"
IF_UNKNOWN = "If nobody knows, add blank='unknown' to leave it out."

# How to read a status depends on event_value, so `read_status` does it.
STATUS: Kind[Values] = Kind(
    "true/false or 0/1, or any values", lambda name, raw: raw, Holds.STATUSES, "boolean"
)
EVENT_VALUE = replace(
    options.label("event_value", "The value of `event` that means the event, in any letter case."),
    prompt="Which of its values means that the event happened?",
)
BLANK = options.without_default(
    options.choice(
        "blank",
        "Whether an `event` that is null, or a word such as Unknown or N/A, means that it has not "
        "happened or that nobody knows. Beside exactly one other status, a null is unknown.",
        "censored",
        "unknown",
        fixed=True,
    )
)
EVENT = Column(
    "event",
    "Whether the subject had the event, such as churn. Without it, all did. An unknown status "
    "is left out.",
    STATUS,
    Role.STATUS,
    values_named_by=EVENT_VALUE,
    nulls_named_by=BLANK,
)
EVENT_COUNT = Column(
    "event_count", "How many of the mark's subjects had the event.", TALLY, Role.TALLY
)
COUNT = Column("count", "How many subjects the mark stands for.", WHOLE, Role.COUNT)
OTHER_STATUS = Column(
    "other_status",
    "The status of the subjects without the event, if they share one. Formulas add it.",
    CATEGORY,
    Role.OTHER_STATUS,
)
STATUS_COLUMNS = (EVENT, EVENT_COUNT, COUNT, ALL_ROWS, OTHER_STATUS)
STATUS_OPTIONS = (EVENT_VALUE, BLANK)
STATUS_RULES = (
    excludes(EVENT, EVENT_COUNT, "Pass event_count with count, or event alone."),
    needs(EVENT_COUNT, COUNT, "Pass the number of subjects, of whom those had the event."),
    needs(EVENT_VALUE, EVENT, "With event_count, count only the rows that have that value."),
    needs(ALL_ROWS, EVENT_COUNT, "It counts the rows of unknown status too."),
    needs(OTHER_STATUS, EVENT_COUNT, "It describes the rest of count."),
)


class Status(NamedTuple):
    events: Floats
    """NaN on a mark whose subjects are all of unknown status."""
    known: Floats | None
    """The subjects of known status, if the call has a count."""
    left_out: dict[str, Bools]
    remarks: dict[str, Bools]
    other_statuses: int | None = None
    in_doubt: Bools | None = None
    """The marks with subjects of whom the data does not say whether they are live."""


class _Stated(NamedTuple):
    """Each mark's subjects as the data has them, before any null is given a meaning."""

    name: str
    events: Floats
    known: np.ndarray
    null: np.ndarray
    other_statuses: int | None
    """How many there are beside the event, up to 2; None if the status is a flag."""
    remarks: dict[str, Bools]


def read_status(
    call: Call, followed: Bools, still_open: Bools | None, endless: Bools | None
) -> Status:
    """`followed` marks have a time. Those `still_open` are censored, whatever their status."""
    count = call.get(COUNT)
    if not call.given.any(EVENT, EVENT_COUNT):
        events = np.ones(call.size) if count is None else count
        return Status(events if still_open is None else events * ~still_open, count, {}, {})
    stated = _tallied(call) if EVENT_COUNT in call else _one_status_each(call)
    events, remarks, is_open = stated.events, stated.remarks, np.zeros(call.size, bool)
    in_doubt = None if endless is None else endless & (events > 0)
    if still_open is not None:
        text = "Censored at as_of in spite of its event, because its end is null or later."
        remarks[text] = still_open & (events > 0)
        events, is_open = events * ~still_open, still_open
    if not any_of(has_null := stated.null > 0):
        return Status(events, count, {}, remarks, stated.other_statuses, in_doubt)
    if call[BLANK] is None:
        _refuse_two_readings(call, stated, has_null & followed & ~is_open & trainable(call))
    censored = is_open | (call[BLANK] == "censored")
    known = stated.known + stated.null * censored
    unknown = has_null & followed & ~censored
    remarks["Its rows of unknown status are left out."] = unknown & (known > 0)
    left_out = {f"{stated.name} is null": unknown & (known == 0)}
    events = np.where(has_null & (known == 0), np.nan, np.nan_to_num(events))
    others = stated.other_statuses
    if others is not None and call[BLANK] == "censored":
        others += 1
    if call[BLANK] is None:
        in_doubt = (unknown & in_training(call)) | (False if in_doubt is None else in_doubt)
    return Status(events, None if count is None else known, left_out, remarks, others, in_doubt)


def _tallied(call: Call) -> _Stated:
    events, count = call[EVENT_COUNT], call[COUNT]
    refuse_where(
        events > count,
        "event_count is more than count at {mark}.",
        Advice(
            "Check that they are not swapped.",
            view="Generate the formula from the bare status, as event=[Status], with event_value "
            "if it is not 0/1.",
        ),
        EVENT_COUNT.name,
    )
    known = np.where(np.isnan(events), 0, count)
    rows = call.get(ALL_ROWS)
    null = (count if rows is None else rows) - known
    others = None
    if OTHER_STATUS in call:
        status, has_others = call[OTHER_STATUS], (events < count) & in_training(call)
        mixed = status.null | np.isin(status.codes, status.matching(SEVERAL))
        others = 2 if (has_others & mixed).any() else _distinct(status, has_others)
    return _Stated(EVENT_COUNT.name, events, known, null, others, {})


def _one_status_each(call: Call) -> _Stated:
    if COUNT in call and not call.in_table:
        raise InputError(
            "event cannot go with count: a flag cannot tell 1 of a mark's 5 subjects from all 5.",
            remedy="Generate the formula from the bare field, as event=[Churned], with "
            "count=SUM([N]) only if a row stands for N subjects.",
            argument=EVENT.name,
        )
    others, remarks = None, {}
    if (event_value := call[EVENT_VALUE]) is None:
        remedy = (
            "Name the value that means the event, as in event_value=2 or event_value='Churned'."
        )
        is_event = flags(EVENT.name, call[EVENT], remedy)
    else:
        status = categories(EVENT.name, call[EVENT])
        matches = np.zeros(len(status.labels))
        matches[status.matching(event_value)] = 1
        if not matches.any():
            remarks["No event matches event_value; check its spelling."] = ~status.null
        matches[_said_to_be_unknown(call, status, matches == 0)] = np.nan
        is_event = status.lookup(matches.tolist())
        others = _distinct(status, (is_event == 0) & in_training(call))
    null = np.isnan(is_event)
    if (count := call.get(COUNT)) is None:
        return _Stated(EVENT.name, is_event, ~null, null, others, remarks)
    return _Stated(EVENT.name, is_event * count, count * ~null, count * null, others, remarks)


def _said_to_be_unknown(call: Call, status: Categories, not_the_event: Bools) -> list[int]:
    """The codes of words such as N/A, if `blank` says to leave them out."""
    if call[BLANK] == "censored":
        return []
    words = enumerate(map(options.word, status.labels))
    codes = [code for code, word in words if word in UNKNOWN_WORDS and not_the_event[code]]
    if codes and call[BLANK] is None:
        problem, remedy = WORDING[Slip.UNKNOWN_STATUS]
        in_doubt = np.isin(status.codes, codes) & trainable(call)
        refuse_where(in_doubt, f"{EVENT.name} {problem}", remedy, BLANK.name)
    return codes


def _distinct(status: Categories, among: Bools) -> int:
    """0, 1, or 2 for more. Like event_value, it ignores letter case."""
    codes = status.codes[among]
    if not codes.size:
        return 0
    return 1 if np.isin(codes, status.matching(status.labels[codes[0]])).all() else 2


def _refuse_two_readings(call: Call, stated: _Stated, in_doubt: Bools) -> None:
    if stated.other_statuses is None:
        # Without `rows`, a mark's count may include nulls, so only a total of 0 proves a no.
        has_no = stated.events < (stated.known if ALL_ROWS in call else stated.known > 0)
        refuse_where(
            in_doubt & ~has_no.any(),
            f"{stated.name} is null at {{mark}} and is never false or 0.",
            Advice(
                f"If null means no event, add blank='censored'. {IF_UNKNOWN}",
                view="If null means no event, add ELSE 0 to its calculation, or add "
                f"blank='censored'. {IF_UNKNOWN}",
            ),
            BLANK.name,
        )
    elif stated.other_statuses != 1:
        refuse_where(
            in_doubt,
            "the status is null at {mark}, which may mean that the subject is still active.",
            f"If so, add blank='censored'. {IF_UNKNOWN}",
            BLANK.name,
        )

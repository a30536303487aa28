"""Dates and datetimes as Tableau, Prep, pandas and CSV files spell them."""

import calendar
import datetime
import re
from itertools import compress, repeat
from operator import is_
from typing import Any, NamedTuple

import numpy as np

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.values.numbers import numbers
from tabpy_visstat.calls.values.raw import Values, as_array, factorized, is_null
from tabpy_visstat.stats.core.arrays import Floats

SECONDS_IN = {
    "days": 86_400.0,
    "hours": 3_600.0,
    "minutes": 60.0,
    "seconds": 1.0,
    "weeks": 7 * 86_400.0,
    "months": 365.25 / 12 * 86_400,
    "years": 365.25 * 86_400,
}
DAY, YEAR = SECONDS_IN["days"], SECONDS_IN["years"]

SAMPLE = 20_000
FEWEST_FOR_PANDAS = 30

_EPOCH = datetime.datetime(1970, 1, 1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_CLOCK = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)?)?"
    r" ?(?:z|utc|(?P<sign>[+-])(?P<zone_hours>[01]\d)(?::?(?P<zone_minutes>[0-5]\d))?)?"
)
_SPELLINGS = [
    re.compile(date + _CLOCK, re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)[- ](?P<month>[a-z]{3,9})\.?[- ](?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]
_YEAR_LAST_OR_SHORT = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d")
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(?:(:\d\d)(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII
)
# What databases write for no date, and for one that never comes.
_NO_DATE = re.compile(r"|nat|0000-00-00.*")
_NEVER = re.compile(r"infinity|9999[-/.]?99[-/.]?99.*|(?:12[-/.]31|31[-/.]12)[-/.]9999.*")


class Instants(NamedTuple):
    """Points in time, NaN where null: plain numbers, or for dates seconds since 1970 in UTC."""

    values: Floats
    are_dates: bool
    clock_written: bool = False
    """Whether the first is text with a time of day, which tells midnight from a whole day."""


def instants(name: str, values: Values) -> Instants:
    """Numbers or dates, as the first value that is not null decides."""
    if _is_one_value_repeated(values):
        once = instants(name, values[:1])
        return once._replace(values=np.repeat(once.values, len(values)))
    first = next((value for value in values if not is_null(value)), None)
    if isinstance(first, datetime.date | np.datetime64) or (
        isinstance(first, str) and not _is_number(first)
    ):
        return Instants(dates(name, values), True, isinstance(first, str) and ":" in first)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return Instants(dates(name, values), True)
    return Instants(numbers(name, values), False)


def _is_one_value_repeated(values: Values) -> bool:
    """As a constant is, once it has been repeated for each mark."""
    return isinstance(values, list) and len(values) > 1 and all(map(is_, values, repeat(values[0])))


def _is_number(text: str) -> bool:
    try:
        return float(text) != np.inf
    except ValueError:
        return False


def dates(name: str, values: Values) -> Floats:
    """Seconds since 1970. A value without a time zone counts as UTC."""
    array = as_array(values)
    if array.dtype.kind == "M":
        return _seconds(array)
    array = array.astype(object, copy=False)
    try:
        # Days repeat, so each is read once. Timestamps do not, and finding that out is slow.
        if 2 * array.size > SAMPLE and 2 * factorized(array[:SAMPLE])[1].size > SAMPLE:
            seconds = _in_the_first_layout(array)
            rest = np.flatnonzero(np.isnan(seconds))
            codes, distinct = factorized(array[rest])
            of_distinct = np.full(distinct.size, np.nan)
        else:
            seconds, rest = np.empty(array.size), np.arange(array.size)
            codes, distinct = factorized(array)
            of_distinct = _in_the_first_layout(distinct)
    except TypeError:
        raise InputError(f"{name} must hold one date per mark.") from None
    for code in np.flatnonzero(np.isnan(of_distinct)).tolist():
        try:
            of_distinct[code] = _parse(distinct[code])
        except ValueError:
            position = int(rest[(codes == code).argmax()])
            raise InputError(_complaint(name, distinct[code]), position, argument=name) from None
    seconds[rest] = np.append(of_distinct, np.nan)[codes]
    return seconds


def _seconds(stamps: np.ndarray) -> Floats:
    elapsed = stamps.astype("datetime64[us]", copy=False) - np.datetime64(_EPOCH)
    return elapsed / np.timedelta64(1, "s")


def _in_the_first_layout(values: np.ndarray) -> Floats:
    """Reads at once the texts in the first one's ISO layout, as all are from Tableau. Else NaN.

    pandas is given one exact format. Left to itself it reads 2024-13-01 as 13 January and 2024-01
    as a day, and version 2 lends one value's time zone to the next.
    """
    seconds = np.full(values.size, np.nan)
    if values.size < FEWEST_FOR_PANDAS:
        return seconds
    import pandas as pd

    if pd.api.types.infer_dtype(values) != "string":
        return seconds
    present = pd.notna(values)
    texts = values[present]
    match = _ISO.fullmatch(next(filter(None, texts), ""))
    # In any format, pandas reads "today" and "now" from the clock.
    if not match or texts.max() > ":":
        return seconds
    before_clock, *parts = match.groups()
    layout = f"%Y-%m-%d{before_clock}%H:%M" if before_clock else "%Y-%m-%d"
    layout += "".join(compress((":%S", ".%f", "%z"), parts))
    stamps = pd.to_datetime(texts, format=layout, utc=True, errors="coerce", cache=False)
    seconds[present] = _seconds(stamps.to_numpy("datetime64[us]"))
    return seconds


def _parse(value: Any) -> float:
    if isinstance(value, str):
        if not _ISO.fullmatch(value) or value.startswith(("0000", "9999")):
            return _parse_text(value.strip().lower())
        value = datetime.datetime.fromisoformat(value)
    if isinstance(value, datetime.datetime):
        return value.timestamp() if value.tzinfo else (value - _EPOCH).total_seconds()
    if isinstance(value, datetime.date):
        return float(calendar.timegm(value.timetuple()))
    if isinstance(value, np.datetime64):
        return float(_seconds(np.array(value)))
    raise ValueError


def _parse_text(text: str) -> float:
    if _NO_DATE.fullmatch(text):
        return np.nan
    if _NEVER.fullmatch(text):
        text = "9999-12-31"
    match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if match is None:
        raise ValueError
    part = match.groupdict("0")
    hour = int(part["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (match["half"] == "pm")
    month = _MONTHS.get(part["month"]) or int(part["month"])
    moment = datetime.datetime(
        int(part["year"]), month, int(part["day"]), hour, int(part["minute"]), int(part["second"])
    )
    ahead = 3600 * int(part["zone_hours"]) + 60 * int(part["zone_minutes"])
    seconds = (moment - _EPOCH).total_seconds() + float(part["fraction"].replace(",", "."))
    return seconds + ahead if match["sign"] == "-" else seconds - ahead


def _complaint(name: str, value: object) -> str:
    if isinstance(value, str) and _YEAR_LAST_OR_SHORT.match(value.strip()):
        problem = "is ambiguous at {mark}: the day or the month could come first"
    else:
        problem = "must be all dates or all numbers, but {mark} holds something else"
    return f"{name} {problem}. Pass a date field, or text that starts with the year: 2024-12-31."

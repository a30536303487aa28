"""Columns of dates, and the order of day, month and year that their file uses."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tabpy_visstat.calls.errors import InputError, listed, quoted
from tabpy_visstat.calls.values.dates import dates
from tabpy_visstat.calls.values.raw import factorized
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.nulls import with_usual_nulls, without_nulls
from tabpy_visstat.files.number_cells import NumberReader
from tabpy_visstat.files.numerals import is_numeral
from tabpy_visstat.files.sheet import Cells, Sheet, cells_of
from tabpy_visstat.files.texts import MOMENT, Column, is_text
from tabpy_visstat.files.threads import in_chunks
from tabpy_visstat.stats.core.arrays import Floats

ORDERS = ("dmy", "mdy", "ymd")
# Excel's rule for years typed with two digits.
FIRST_SHORT_YEAR = 1930
SHORT_YEARS = f"Years with two digits are read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}."

COMPACT = re.compile(r"((?:19|20)\d\d|9999|2999)(0[1-9]|1[0-2])([0-3]\d)")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日일.]?")
_NO_DATE = re.compile(r"[0/.: -]*0|9{8}")
_MONTH = re.compile(r"\d{4}-\d\d|[A-Za-z]{3,9} \d{4}")
_ISO = re.compile(r"\d{4}-")
_NUMERIC = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)", re.ASCII)
_NAMED_MONTH = re.compile(r"(\d\d?)[-/ ]?([a-z]{3,9})[-/ ]?(\d{4}|\d\d)", re.ASCII | re.IGNORECASE)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
_CLOCK = re.compile(r",?(?<!\s)\s++(?=\d\d?:)")


class _Days(NamedTuple):
    """A column split into days and times of day, as each repeats even if timestamps do not."""

    cells: Cells
    days: list[str]
    codes: np.ndarray
    clock: Floats

    def first(self, day: int) -> int:
        return int((self.codes == day).argmax())


def read_instants(sheet: Sheet, names: Sequence[str], hints: Hints) -> dict[str, np.ndarray]:
    """Dates or numbers for each row of each of these columns."""
    read, spelled = {}, []
    for name in names:
        column = sheet.table[name]
        if not hints.null and (moments := _plain_dates(column)) is not None:
            read[name] = moments
            continue
        cells = without_nulls(cells_of([sheet], name), hints)
        dated = cells.without(_NO_DATE.fullmatch)
        dated = dated if dated.texts else cells
        # A month can order rows, but is too rough to be one end of a duration.
        if len(names) == 1 and all(map(_MONTH.fullmatch, dated.texts)):
            days = [f"{text}-01" if text[0].isdigit() else f"1 {text}" for text in dated.texts]
            dated = replace(dated, texts=days)
        if all(map(COMPACT.fullmatch, dated.texts)) or not is_numeral(dated.texts[0]):
            spelled.append(dated)
        else:
            read[name] = NumberReader(sheet, hints).column(name)
    for cells, moments in zip(spelled, _dates(spelled, hints.dates, sheet.remarks), strict=True):
        read[cells.name] = np.append(moments, np.datetime64("NaT", "us"))[cells.codes]
    return read


def is_date(text: str) -> bool:
    for order in ORDERS:
        with suppress(InputError):
            _dates([Cells("", [text], np.zeros(1, np.intp), str)], order, [])
            return bool(text)
    return False


def _plain_dates(column: Column) -> np.ndarray | None:
    """Dates that are stored as such, or written as 2024-12-31, which Arrow reads at once."""
    with suppress(pa.ArrowInvalid):
        if is_text(column):
            return in_chunks(lambda texts: with_usual_nulls(texts).cast(MOMENT), column)
        if pa.types.is_temporal(column.type):
            return column.cast(MOMENT).to_numpy()
    return None


def _dates(columns: Sequence[Cells], order: str | None, remarks: list[str]) -> list[np.ndarray]:
    """A datetime for each distinct text of each column. One column may settle another's order."""
    split = [*map(_split, columns)]
    order = _settled_order(split, [order] if order else [*ORDERS])
    read = []
    for column in split:
        _refuse_half_converted(column)
        spelled = [_year_first(day, order) or day for day in column.days]
        if SHORT_YEARS not in remarks and any(map(_has_short_year, column.days)):
            remarks.append(SHORT_YEARS)
        seconds = _seconds(column.cells, spelled, column.codes) + column.clock
        read.append(np.round(seconds * 1e6).astype("datetime64[us]"))
    return read


def _refuse_half_converted(column: _Days) -> None:
    """Excel reads 03/04 in its own country's order, and leaves 13/04 as text if that fails."""
    texts = {at: match for at, day in enumerate(column.days) if (match := _NUMERIC.fullmatch(day))}
    converted = [day[8:10] for day in column.days if _ISO.match(day)] if texts else []
    failed = all(max(int(match[1]), int(match[2])) > 12 for match in texts.values())
    if len(converted) > 1 and max(converted) <= "12" and failed:
        column.cells.refuse(
            column.first(min(texts)),
            "is text among dates whose day and month Excel may have swapped. Import the original "
            "data again, in the right order of day and month.",
        )


def _split(cells: Cells) -> _Days:
    texts = cells.texts
    if all(map(_ISO.match, texts)):
        return _Days(cells, texts, np.arange(len(texts)), np.zeros(len(texts)))
    parts = [[*_CLOCK.split(text, 1), "0:00"] for text in texts]
    codes, named = factorized([part[0] for part in parts])
    clock_codes, clocks = factorized([part[1] for part in parts])
    on_day_0 = ["1970-01-01 " + " ".join(clock.split()) for clock in clocks]
    days = [_WEEKDAY.sub("", day) for day in named]
    return _Days(cells, days, codes, _seconds(cells, on_day_0, clock_codes))


def _seconds(cells: Cells, parts: list[str], codes: np.ndarray) -> Floats:
    try:
        return dates(cells.name, parts)[codes]
    except InputError as error:
        code = int((codes == error.position).argmax())
        cells.refuse(
            code,
            "is not a date. Write it as 2024-12-31, or add "
            f"--null={quoted(cells.texts[code])} if it means no value.",
        )


def _settled_order(columns: Sequence[_Days], orders: list[str]) -> str:
    numeric = [
        (column, at, day)
        for column in columns
        for at, day in enumerate(column.days)
        if _NUMERIC.fullmatch(day)
    ]
    for column, at, day in numeric:
        if not (possible := [order for order in orders if _year_first(day, order)]):
            column.cells.refuse(
                column.first(at),
                f"is not a date in the order {listed(orders, 'or')}. Correct it, or write the "
                "column's dates as 2024-12-31.",
            )
        orders = possible
    for column, at, day in numeric:
        if len({_year_first(day, order) for order in orders}) > 1:
            meanings = listed((f"{_year_first(day, order)}" for order in orders), "or")
            options = listed((f"--dates {order}" for order in orders), "or")
            column.cells.refuse(column.first(at), f"could mean {meanings}. Add {options}.")
    return orders[0]


def _year_first(text: str, order: str) -> str | None:
    """A day as `dates` reads it, or None if this is no such spelling or no such day."""
    if match := _NUMERIC.fullmatch(text):
        part = dict(zip(order, match.groups(), strict=True))
        with suppress(ValueError):
            day = datetime.date(_year(part["y"]), int(part["m"]), int(part["d"]))
            return str(day) if len(part["y"]) > 1 else None
    elif match := _NAMED_MONTH.fullmatch(text):
        return f"{match[1]} {match[2]} {_year(match[3])}"
    elif match := COMPACT.fullmatch(text) or _EAST_ASIAN.fullmatch(text):
        return "-".join(match.groups())
    return None


def _year(digits: str) -> int:
    short = FIRST_SHORT_YEAR + (int(digits) - FIRST_SHORT_YEAR) % 100
    return int(digits) if len(digits) == 4 else short


def _has_short_year(text: str) -> bool:
    match = _NUMERIC.fullmatch(text) or _NAMED_MONTH.fullmatch(text)
    return match is not None and len(match[3]) == 2

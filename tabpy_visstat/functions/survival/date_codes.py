"""Starts and ends that are not what they seem: codes for no date, and dates written as numbers."""

import re
from dataclasses import dataclass

import numpy as np

from tabpy_visstat.calls.errors import Advice, InputError
from tabpy_visstat.calls.values.dates import DAY, YEAR
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property


def _seconds(*days: str) -> Floats:
    return np.array(days, "datetime64[s]").astype(float)


# The first dates of .NET, Windows, SQL Server, Access, Excel and Unix.
EARLY_DATES = _seconds(
    *("0001-01-01", "1000-01-01", "1601-01-01", "1753-01-01", "1800-01-01"),
    *("1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01"),
)
# The last of 32-bit time and of two-digit years, and round dates that may yet be real.
LATE_DATES = _seconds("2038-01-19", "2039-12-31", "2049-12-31", "2050-01-01", "2050-12-31")
# From SQL Server's last smalldatetime on, any date far from every start is a code.
LIKELY_NEVER, SURELY_NEVER = _seconds("2079-06-06", "2900-01-01")
# The last three are 9999-12-31 in Excel, and in seconds and milliseconds since 1970.
LATE_NUMBERS = np.array(
    [
        *(10.0**digits - 1 for digits in range(3, 15)),
        *(999912, 20991231, 29991231, 47121231, 99990101, 99991231, 99991231235959, 2**31 - 1),
        *(2958465, 253402214400, 253402300799, 253402214400_000, 253402300799_000),
    ]
)
EARLY_NUMBERS = np.array([-1.0, 0.0])


@dataclass(frozen=True)
class DateCodes:
    """A value is a code if it is a known one, and lies far from the `training` rows' real dates."""

    start: Floats
    end: Floats
    are_dates: bool
    training: Bools

    @cached_property
    def _starts(self) -> Floats:
        start = self.start[self.training]
        return start[start < SURELY_NEVER] if self.are_dates else start

    @cached_property
    def _range(self) -> tuple[float, float]:
        """Of the numbers that are no codes. A start of 0 is real."""
        end = self.end[self.training]
        real = np.concatenate([self._starts, end[end > 0]])
        real = real[~np.isin(real, LATE_NUMBERS)]
        return np.fmin.reduce(real, initial=np.nan), np.fmax.reduce(real, initial=np.nan)

    def far_ahead(self, values: Floats, surely: bool) -> Bools:
        """With `surely`, only what cannot be a real date."""
        highest = np.fmax.reduce(values, initial=-np.inf)
        if highest < (LATE_DATES[0] if self.are_dates else LATE_NUMBERS[0]):
            return np.zeros(values.size, bool)
        if not self.are_dates:
            if not (listed := np.isin(values, LATE_NUMBERS[2 * surely :])).any():
                return listed
            low, high = self._range
            return listed & (values - high > high - low)
        if surely:
            return values >= SURELY_NEVER
        since = values - np.fmax.reduce(self._starts, initial=np.nan)
        listed = np.isin(values // DAY * DAY, LATE_DATES) & (since > 5 * YEAR)
        return listed | (values >= LIKELY_NEVER) & (since > 40 * YEAR) | (values >= SURELY_NEVER)

    def far_back(self, values: Floats) -> Bools:
        if np.fmin.reduce(values, initial=np.inf) > 0:
            return np.zeros(values.size, bool)
        if not self.are_dates:
            low, high = self._range
            return np.isin(values, EARLY_NUMBERS) & (low > 10 * (high - low)) & (low > 1000)
        real = self._starts[~np.isin(self._starts, EARLY_DATES)]
        before = np.fmin.reduce(real, initial=np.nan) - values
        return np.isin(values, EARLY_DATES) & (before > 20 * YEAR)


_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
# Each with the share of the values that must fit it: plain numbers fit the short ones by chance.
DATES_AS_NUMBERS = {
    "yyyyMMdd": (rf"{_YEAR}{_MONTH}{_DAY}", 0.5),
    "yyyyMMddHHmmss": (rf"{_YEAR}{_MONTH}{_DAY}(?:[0-5]\d){{1,3}}", 0.7),
    "yyyyMM": (rf"{_YEAR}{_MONTH}", 0.7),
    "yyyy.MM": (rf"{_YEAR}\.(?:{_MONTH}|1)", 0.9),
    "yyyyww": (rf"{_YEAR}(?:0[1-9]|[1-4]\d|5[0-3])", 0.9),
    "yyyyDDD": (rf"{_YEAR}(?!000)(?:[0-2]\d\d|3[0-6]\d)", 0.9),
    "yyyyQ": (rf"{_YEAR}[1-4]", 1),
    "yyMMdd": (rf"\d\d{_MONTH}{_DAY}", 0.9),
    "ddMMyyyy or MMddyyyy": (rf"[1-3]?\d{_DAY}{_YEAR}", 0.9),
}
SAMPLE = 100


def refuse_dates_as_numbers(start: Floats, end: Floats) -> None:
    """Their differences are no durations: 202401 less 202312 is 89."""
    if not np.fmax.reduce(start, initial=0) > 1900:
        return
    known = np.concatenate([start, end])
    known = known[known > 0]
    texts = [f"{value:.15g}" for value in np.unique(known[:: known.size // SAMPLE + 1]).tolist()]
    for layout, (pattern, share) in DATES_AS_NUMBERS.items():
        if sum(map(bool, map(re.compile(pattern).fullmatch, texts))) >= share * len(texts):
            otherwise = (
                "Only if they are plain numbers, pass time and event, with a time for the "
                "subjects who have no end yet too."
            )
            raise InputError(
                f"start and end look like dates written as numbers ({layout}), whose differences "
                "are not durations.",
                remedy=Advice(
                    f"Change both to date fields, as DATEPARSE does. {otherwise}",
                    file=f"Write both as dates, such as 2024-12-31. {otherwise}",
                    page=f"Write both as dates, such as 2024-12-31. {otherwise}",
                ),
                argument="start",
            )

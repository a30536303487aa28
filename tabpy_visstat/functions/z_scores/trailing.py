"""Z-scores of the points of a series, each against those just before it."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import options
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import CHECK_COMPUTE_USING, Notes
from tabpy_visstat.functions.core.measurements import read_measurements
from tabpy_visstat.functions.core.points import ORDER, read_points
from tabpy_visstat.functions.z_scores.standardising import METHOD, REFERENCE, no_spread
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.core.moments import positive
from tabpy_visstat.stats.series.windows import robust_window_moments, window_moments, window_shares

# Points times the window, for the methods that rank each window's values.
MOST_RANKED = 1_000_000_000

WINDOW = replace(
    options.whole(
        "window", "With `order`: score each point against this many before it.", None, 2, 100_000
    ),
    asked_with=ORDER,
)


class TrailingScores(Analysis):
    """Here each of `groups` is one point, since each has a reference of its own."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.width, self.points = call[WINDOW] or 0, read_points(call)
        unordered = np.isnan(call[ORDER].values)
        self.measurements = read_measurements(call).needing(ORDER.name, unordered)
        self._value = self.points.single_values(call, self.measurements)
        reference = self.points.in_set(call, REFERENCE, self.measurements.usable)
        self._reference = self._value[selection(reference)]

        series = self.points.groups
        before: Ints = np.cumsum(reference)
        before -= reference
        self.n = before - series.expand(before[series.starts])
        np.minimum(self.n, self.width, out=self.n)
        self._ordered = np.ones(self.groups.size, bool)
        self._ordered[self.groups.codes[unordered]] = False
        self.n[~self._ordered] = 0
        self._full = self.n == self.width
        self._starts = before[self._full]
        self._starts -= self.width

        moments = window_moments
        if call[METHOD] == "robust":
            self._refuse_slow("method 'robust'")
            moments = robust_window_moments
        self.reference_mean, self.reference_sd = map(
            self._spread_out, moments(self._reference, self._starts, self.width)
        )

    @property
    def groups(self) -> Groups:
        return self.points.marks

    def _spread_out(self, of_full_windows: Floats) -> Floats:
        values = np.full(self.groups.size, np.nan)
        values[self._full] = of_full_windows
        return values

    @property
    def z(self) -> Floats:
        z = self._value - self.reference_mean
        z /= positive(self.reference_sd)
        return self.groups.expand(z)

    @cached_property
    def percentile(self) -> Floats:
        if self._is_slow:
            return np.full(self.call.size, np.nan)
        shares = window_shares(self._reference, self._starts, self.width, self._value[self._full])
        return self.groups.expand(self._spread_out(shares))

    @property
    def _is_slow(self) -> bool:
        return self._starts.size * self.width > MOST_RANKED

    def _refuse_slow(self, what: str) -> None:
        if self._is_slow:
            raise InputError(
                f"for {what}, the points times the window may come to at most {MOST_RANKED:,}.",
                remedy="Use a shorter window.",
                argument=WINDOW.name,
            )

    def check_percentile(self) -> None:
        self._refuse_slow("percentile")

    def explain(self, notes: Notes) -> None:
        self.measurements.explain(notes)
        series = self.points.groups
        early, never = self._ordered & ~self._full, series.expand(series.sum(self._full) == 0)
        too_few = f"Fewer than {self.width:,} reference points come before this one."
        notes.groups(early & ~never, too_few)
        notes.groups(early & never, too_few, CHECK_COMPUTE_USING)
        notes.groups(self.reference_sd == 0, no_spread(self.call))
        if self._is_slow and self.call.in_table:
            notes.groups(self._full, "The window is too long for a percentile of so many points.")

"""The work of one `bland_altman` call. The statistics run on the scale's working values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.functions.agreement.arguments import (
    COVERAGE,
    INTERVAL,
    LIMITS,
    REPLICATES,
    SCALE,
    SPAN,
    SUBJECT,
    A,
    B,
)
from tabpy_visstat.stats.agreement.limits import (
    Limits,
    Model,
    Pairs,
    Parallel,
    VShaped,
    concordance,
)
from tabpy_visstat.stats.agreement.lines import Line, fit_line
from tabpy_visstat.stats.agreement.lowess import FEWEST_POINTS, lowess
from tabpy_visstat.stats.agreement.replicates import (
    Readings,
    readings,
    replicated,
)
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.core.moments import means, moments, positive, without_noise

LOGARITHMS = {"ratio": np.log, "log2": np.log2}
# Lowess takes longest for each pair in groups of these sizes.
SLOW_TREND_SIZES = 150, 4_000
MOST_SLOW_TREND_PAIRS = 2_000_000


class Points(NamedTuple):
    """Independent points of the plot: pairs of readings, or subjects."""

    mean: Floats
    difference: Floats
    groups: Groups


class Agreement(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.has_subjects = SUBJECT in call
        self.unpaired = call[REPLICATES] == "constant"
        self.sloped = call[LIMITS] != "constant"
        if self.sloped and self.has_subjects:
            raise InputError(
                f"limits '{call[LIMITS]}' needs one pair for each subject, so it cannot go with "
                "subject. If differences grow with size, use scale='ratio' or 'percent'."
            )
        self.a, self.b = call[A], call[B]
        if logarithm := LOGARITHMS.get(call[SCALE]):
            self.a, self.b = logarithm(positive(self.a)), logarithm(positive(self.b))
        self.difference = self._in_percent(self.a - self.b, self.a, self.b)
        self.paired = ~np.isnan(self.difference)
        if self.has_subjects:
            self.paired &= ~call[SUBJECT].null
        self.pairs = selection(self.paired)
        self.pair_groups = self.groups.take(self.pairs)

    def _in_percent(self, value: Floats, a: Floats, b: Floats) -> Floats:
        """Of the mean of `a` and `b`, if that is the scale."""
        if self.call[SCALE] != "percent":
            return value
        total = a + b
        return np.where(without_noise(np.abs(total), a) > 0, 200 * value / total, np.nan)

    def shown(self, working: Floats) -> Floats:
        return np.exp(working) if self.call[SCALE] == "ratio" else working

    @cached_property
    def mean(self) -> Floats:
        return (self.a + self.b) / 2

    @cached_property
    def magnitude(self) -> Floats:
        """The size of the numbers whose rounding errors are in each group's differences."""
        if self.call[SCALE] == "percent":
            return np.full(self.groups.size, 100.0)
        rows = selection(self.used & ~np.isnan(self.a)) if self.unpaired else self.pairs
        size = means(np.abs(self.a[rows]), self.groups.take(rows))
        return size + 1 if self.call[SCALE] in LOGARITHMS else size

    @cached_property
    def subjects(self) -> Groups:
        return self.call.grouped_by(GROUP, SUBJECT)

    @cached_property
    def owners(self) -> Groups:
        """The group of each subject."""
        return self.groups.take(self.subjects.first)

    @cached_property
    def used(self) -> Bools:
        if not self.unpaired:
            return self.paired
        has_a, has_b = ~np.isnan(self.a), ~np.isnan(self.b)
        has_both = (self.subjects.sum(has_a) > 0) & (self.subjects.sum(has_b) > 0)
        return (has_a | has_b) & self.subjects.expand(has_both) & ~self.call[SUBJECT].null

    @cached_property
    def n(self) -> Floats:
        return self.groups.sum(self.used)

    def _subject_means(self, value: Floats) -> Floats:
        rows = selection(self.used & ~np.isnan(value))
        return means(value[rows], self.subjects.take(rows))

    def _readings(self, value: Floats) -> Readings:
        return readings(np.where(self.used, value, np.nan), self.subjects, self.owners)

    @cached_property
    def methods(self) -> tuple[Readings, Readings]:
        a, b = self.a, self.b
        if self.call[SCALE] == "percent":
            levels = [self.subjects.expand(self._subject_means(value)) for value in (a, b)]
            a, b = self._in_percent(a, *levels), self._in_percent(b, *levels)
        return self._readings(a), self._readings(b)

    def repeatability(self, method: int) -> Floats:
        return self.shown(self.methods[method].repeatability(self.call[COVERAGE]))

    @cached_property
    def points(self) -> Points:
        if not self.has_subjects:
            return Points(self.mean[self.pairs], self.difference[self.pairs], self.pair_groups)
        mean = (self._subject_means(self.a) + self._subject_means(self.b)) / 2
        if self.unpaired:
            difference = self.methods[0].mean - self.methods[1].mean
        else:
            difference = self._subject_means(self.difference)
        known = ~np.isnan(difference)
        return Points(mean[known], difference[known], self.owners.take(known))

    @cached_property
    def line(self) -> Line:
        return fit_line(*self.points, self.magnitude)

    @cached_property
    def spread_line(self) -> Line:
        mean, _, groups = self.points
        return fit_line(mean, np.abs(self.line.residual), groups, self.magnitude)

    @cached_property
    def model(self) -> Model:
        if self.call[LIMITS] == "regression":
            return Parallel(self.line)
        if self.call[LIMITS] == "v-shaped":
            return VShaped(self.line, self.spread_line, self.points.mean, self.points.groups)
        if self.unpaired:
            a, b = self.methods
            return replicated(a.mean - b.mean, (a, b), self.owners, self.magnitude)
        if self.has_subjects:
            pairs = self._readings(self.difference)
            return replicated(pairs.mean, (pairs,), self.owners, self.magnitude)
        sample = moments(self.difference[self.pairs], self.pair_groups)
        return Pairs(sample._replace(sd=without_noise(sample.sd, self.magnitude)))

    def _limits(self, mean: Floats, groups: Groups) -> Limits:
        call = self.call
        exact = call[INTERVAL] == "exact"
        return Limits(self.model, mean, groups, call[COVERAGE], call[CONFIDENCE], exact)

    @cached_property
    def group_limits(self) -> Limits:
        """Sloped limits are read at the middle of each group."""
        size = self.groups.size
        middle = self.line.x_mean if self.sloped else np.zeros(size)
        return self._limits(middle, Groups.each(size))

    @cached_property
    def sloped_limits(self) -> Limits:
        return self._limits(self.mean, self.groups)

    def at_marks(self, read: Callable[[Limits], Floats]) -> Floats:
        if self.sloped:
            return self.shown(read(self.sloped_limits))
        return self.groups.expand(self.shown(read(self.group_limits)))

    @property
    def outside(self) -> Floats:
        lower = self.at_marks(lambda limits: limits.agreement.lower)
        upper = self.at_marks(lambda limits: limits.agreement.upper)
        difference = self.shown(self.difference)
        outside = (difference < lower) | (difference > upper)
        return np.where(np.isnan(difference + lower), np.nan, outside)

    @cached_property
    def trend(self) -> Floats:
        sizes, (least, most) = self.pair_groups.rows, SLOW_TREND_SIZES
        if sizes[(least <= sizes) & (sizes <= most)].sum() > MOST_SLOW_TREND_PAIRS:
            raise InputError(
                f"the trend is past the limit of {MOST_SLOW_TREND_PAIRS:,} pairs in groups of "
                f"{least} to {most:,}.",
                remedy="Merge groups, send fewer, or ask for an output or table without the trend.",
            )
        trend = np.full(self.call.size, np.nan)
        trend[self.pairs] = lowess(
            self.mean[self.pairs], self.difference[self.pairs], self.pair_groups, self.call[SPAN]
        )
        return trend

    @property
    def concordance(self) -> Floats:
        return concordance(self.a[self.pairs], self.b[self.pairs], self.pair_groups)

    def explain(self, notes: Notes) -> None:
        self._explain_marks(notes)
        points = "subjects" if self.has_subjects else "pairs"
        count, sd = self.points.groups.rows, self.group_limits.band.sd
        notes.groups(count < 2, f"Limits of agreement need at least two {points}.")
        notes.groups(count == 2, f"A slope needs at least three {points}.")
        notes.groups(
            (count > 1) & (self.pair_groups.rows < FEWEST_POINTS), "A trend needs three pairs."
        )
        notes.groups(
            (count > 2) & np.isnan(self.line.slope), "The means have no spread to give a slope."
        )
        notes.groups(sd == 0, "The differences have no spread, so there are no limits.")
        notes.groups(
            (self.line.sd == 0) & (sd != 0), "The differences lie exactly on a line, with no error."
        )
        notes.groups(
            (self.spread_line.sd == 0) & (self.line.sd > 0),
            "The distances from the fitted line vary too evenly to give spread_p.",
        )
        if self.call[LIMITS] == "v-shaped":
            notes.marks(
                np.isnan(self.sloped_limits.band.sd)
                & self.paired
                & self.groups.expand(self.line.sd > 0),
                "The fitted spread is below 0 at this size. Try scale='ratio'.",
            )
        if self.has_subjects:
            for name, method in zip("ab", self.methods, strict=True):
                notes.groups(
                    (count > 0) & np.isnan(method.within.df),
                    f"No subject has two readings of {name}, so it has no repeatability.",
                )

    def _explain_marks(self, notes: Notes) -> None:
        call, unused = self.call, ~self.used
        if self.has_subjects:
            notes.null_inputs({"subject": call[SUBJECT].null})
        null = {method.name: np.isnan(call[method]) for method in (A, B)}
        if self.unpaired:
            has_reading = ~(np.isnan(self.a) & np.isnan(self.b))
            notes.left_out(unused & has_reading, "its subject has readings of only one method")
            notes.marks(self.used & ~self.paired, "This reading is used, but has no difference.")
        notes.null_inputs({name: where & unused for name, where in null.items()})
        if call[SCALE] == "percent":
            notes.left_out(unused, "a percent difference needs a mean other than 0")
        else:
            notes.left_out(unused, f"scale '{call[SCALE]}' needs readings above 0")

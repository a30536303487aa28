"""A control chart's points, limits and signals."""

import numpy as np
from numpy.typing import NDArray

from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError, refuse_where
from tabpy_visstat.calls.notes import CHECK_COMPUTE_USING, Notes
from tabpy_visstat.calls.values.flags import refuse_missing_else
from tabpy_visstat.calls.values.numbers import counts
from tabpy_visstat.functions.core.measurements import SD, Measurements, measurements_of
from tabpy_visstat.functions.core.points import read_points
from tabpy_visstat.functions.core.trials import Trials, read_trials
from tabpy_visstat.functions.series.arguments import (
    CHART,
    COUNT,
    LANEY,
    ORDER,
    REFERENCE,
    RULES,
    SIGMAS,
    VALUE,
    counts_events,
    refuse_idle_options,
)
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import selection
from tabpy_visstat.stats.core.moments import positive
from tabpy_visstat.stats.series import limits
from tabpy_visstat.stats.series.nelson import PATTERNS, Patterns

FEWEST_FOR_FIRM_LIMITS = 12
FEWEST_EVENTS_EXPECTED = 5
MOST_OVERDISPERSION = 1.5
# For each combination of rules, as bits.
RULE_NAMES = np.array(
    [
        "; ".join(f"{rule}: {text}" for rule, text in PATTERNS.items() if bits >> rule - 1 & 1)
        for bits in range(2 ** len(PATTERNS))
    ],
    object,
)


class ControlChart(Analysis):
    """Arrays are by point, but for `n`, `centre` and the sigma of `process`, which are by group."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        refuse_idle_options(call)
        self.points = read_points(call)
        self.data: Measurements | Trials
        self.process = self._events() if counts_events(call) else self._measurements()
        self.n = self.points.groups.sum(self.reference)
        self.centre = np.where(self.n > 1, self.process.centre, np.nan)

    def _measurements(self) -> limits.Process:
        call, points = self.call, self.points
        if (COUNT in call) != (SD in call):
            raise InputError(
                f"chart='{call[CHART]}' takes count and sd together.",
                remedy="If value is a number of events, add chart='proportion' or chart='rate'. "
                "If it is a mean, pass both sd and count.",
                argument=CHART.name,
            )
        if COUNT in call:
            counts(COUNT.name, call[COUNT])
        self.data = data = measurements_of(call, call[VALUE].values).needing(*self._unordered)
        self.reference = points.in_set(call, REFERENCE, data.usable)
        if call[CHART] == "mean":
            return limits.of_means(data.moments(points.marks), points.groups, self.reference)
        values = points.single_values(call, data)
        return limits.of_individuals(values, points.groups, self.reference)

    def _events(self) -> limits.Process:
        call, points, binomial = self.call, self.points, self.call[CHART] == "proportion"
        if SD in call:
            refuse_where(call[SD] > 0, "sd is not for events, but is above 0 at {mark}. Remove it.")
        events = call[VALUE].values
        refuse_where(
            (events < 0) | (np.floor(events) < events),
            "value must be a whole number of events, 0 or more, but is not at {mark}.",
            "Pass the events themselves, not their rate, with their trials or exposure as count. "
            "For a rate alone, use chart='individuals'.",
            VALUE.name,
        )
        if binomial and COUNT in call:
            counts(COUNT.name, call[COUNT])
        self.data = (read_trials(call, VALUE) if binomial else self._exposed()).needing(
            *self._unordered
        )
        events, size = self.data.totals(points.marks)
        if not binomial and COUNT not in call:
            size = np.minimum(size, 1)
        self.reference = points.in_set(call, REFERENCE, self.data.usable) & (size > 0)
        return limits.of_events(events, size, points.groups, self.reference, binomial)

    def _exposed(self) -> Trials:
        events = self.call[VALUE].values
        exposure = self.call[COUNT] if COUNT in self.call else np.ones(events.size)
        null = {VALUE.name: np.isnan(events), COUNT.name: np.isnan(exposure)}
        if null[VALUE.name].any():
            self._refuse_blanks_for_none(events, exposure)
        return Trials(events, exposure, null, ~np.isnan(events + exposure))

    def _refuse_blanks_for_none(self, events: Floats, exposure: Floats) -> None:
        # Without an exposure, a null matters only if its whole point is null.
        points = self.points.marks
        known = events if COUNT in self.call else points.expand(points.max(events))
        # Beside large counts, a null is a missing day and not a 0.
        if np.fmin.reduce(known, initial=np.inf) <= FEWEST_EVENTS_EXPECTED:
            refuse_missing_else(VALUE.name, known, (exposure > 0) & ~self._unordered[1])

    @property
    def _unordered(self) -> tuple[str, Bools]:
        return ORDER.name, np.isnan(self.call[ORDER].values)

    @cached_property
    def overdispersion(self) -> Floats:
        return limits.overdispersion(self.process, self.points.groups, self.reference)

    @cached_property
    def _group_sigma(self) -> Floats:
        factor = self.overdispersion if self.call[LANEY] else 1
        return np.where(self.n > 1, positive(self.process.sigma * factor), np.nan)

    @cached_property
    def sigma(self) -> Floats:
        size = positive(self.process.size)
        root = np.sqrt(size, out=size)
        return np.divide(self.points.groups.expand(self._group_sigma), root, out=root)

    @cached_property
    def z(self) -> Floats:
        deviation = self.process.value - self.points.groups.expand(self.centre)
        return np.divide(deviation, self.sigma, out=deviation)

    def limit(self, side: int) -> Floats:
        limit = self.points.groups.expand(self.centre) + side * self.call[SIGMAS] * self.sigma
        if counts_events(self.call):
            return np.clip(limit, 0, 1 if self.call[CHART] == "proportion" else np.inf)
        return limit

    @cached_property
    def _fired(self) -> NDArray[np.uint8]:
        """A bit for each rule."""
        known = selection(~np.isnan(self.z))
        patterns = Patterns(
            self.process.value[known],
            self.z[known],
            self.sigma[known],
            self.points.groups.take(known),
        )
        bits = np.zeros(self.z.size, np.uint8)
        for rule in map(int, self.call[RULES]):
            bits[known] += patterns.fired(rule, self.call[SIGMAS]) * np.uint8(2 ** (rule - 1))
        return bits

    @property
    def signal(self) -> Bools | Floats:
        """Floats only where some are null: flags are far quicker to hand out to the marks."""
        fired, null = self._fired > 0, np.isnan(self.z)
        return np.where(null, np.nan, fired) if null.any() else fired

    @property
    def rule(self) -> np.ndarray:
        return RULE_NAMES[self._fired]

    @property
    def judged(self) -> Floats:
        return self._counted(~np.isnan(self.z))

    @property
    def signals(self) -> Floats:
        return self._counted(self._fired > 0)

    def _counted(self, points: Bools) -> Floats:
        """How many each group has, or NaN if it has no limits."""
        return np.where(np.isnan(self._group_sigma), np.nan, self.points.groups.sum(points))

    def explain(self, notes: Notes) -> None:
        self.data.explain(notes)
        in_a_view = "" if REFERENCE in self.call else CHECK_COMPUTE_USING
        notes.groups(self.n < 2, "Limits need at least two reference points.", in_a_view)
        no_limits, is_mean = np.isnan(self._group_sigma), self.call[CHART] == "mean"
        notes.groups(
            (self.n > 1) & no_limits,
            "The reference has no spread" + " within its points" * is_mean + ", so no limits.",
            "With one value for each order, use chart='individuals'." * is_mean,
        )
        notes.groups(
            ~no_limits & (self.n < FEWEST_FOR_FIRM_LIMITS),
            f"Limits from fewer than {FEWEST_FOR_FIRM_LIMITS} points are rough.",
        )
        if self.call[CHART] != "individuals" and not self.call[LANEY]:
            notes.groups(
                (self.n >= FEWEST_FOR_FIRM_LIMITS) & (self.overdispersion > MOST_OVERDISPERSION),
                "The points vary more than these limits allow for, so many signals may be routine.",
                "Use chart='individuals' with ties='mean'." if is_mean else "Add laney=true.",
            )

    def explain_scores(self, notes: Notes) -> None:
        if not counts_events(self.call):
            return
        size, of_marks = self.process.size, self.points.marks.expand
        notes.marks(self.data.usable & of_marks(size == 0), "This point's count is 0.")
        rarer = self.centre
        if self.call[CHART] == "proportion":
            rarer = np.minimum(rarer, 1 - rarer)
        few = self.points.groups.expand(rarer) * size < FEWEST_EVENTS_EXPECTED
        notes.marks(
            of_marks(few & ~np.isnan(self.z)),
            "This point is too small for its limits, so false signals are likelier.",
            "Use longer periods.",
        )

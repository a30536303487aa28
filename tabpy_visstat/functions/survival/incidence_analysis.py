"""The outputs, tables and notes of cumulative_incidence."""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.errors import Advice, InputError
from tabpy_visstat.calls.limits import MOST_RESULT_CELLS
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.outputs import Rows
from tabpy_visstat.calls.values.categories import label_text
from tabpy_visstat.functions.core.sides import LOWER, UPPER
from tabpy_visstat.functions.survival.arguments import AT, INTERVAL
from tabpy_visstat.functions.survival.causes import CENSORED_VALUE, EVENT_VALUE, read_causes
from tabpy_visstat.functions.survival.step_curves import StepCurves
from tabpy_visstat.functions.survival.subjects import MAKE_SMALLER, ONE_GROUP
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.survival.group_counts import GroupCounts
from tabpy_visstat.stats.survival.incidence import Incidence, gray_tests
from tabpy_visstat.stats.survival.logrank import ChiSquared
from tabpy_visstat.stats.survival.risk_sets import risk_sets

MOST_TESTED_GROUPS = 200
# Groups times event times, which takes memory; and that times groups and causes, which takes time.
MOST_TEST_CELLS, MOST_TEST_WORK = 8_000_000, 200_000_000
# The code of a cause that no subject has, and whose curve is therefore 0.
ABSENT = -2

NAME_A_CAUSE = "Name the one to report as event_value. The tables groups and curve have them all."
TOO_LARGE = "There are too many groups and event times for Gray's test."

ALONG_THE_CURVE: dict[str, tuple[str, Callable[["Incidences", Incidence], Floats]]] = {
    "incidence": ("The share who have had this cause so far.", lambda a, curve: curve.value),
    "lower": ("Its lower limit.", lambda a, curve: a.limit(curve, LOWER)),
    "upper": ("Its upper limit.", lambda a, curve: a.limit(curve, UPPER)),
    "se": ("Its standard error.", lambda a, curve: curve.se),
}
OF_THE_TEST: dict[str, Callable[[ChiSquared], float]] = {
    "p": lambda test: test.p,
    "statistic": lambda test: test.statistic,
    "df": lambda test: test.df,
}


class Incidences(StepCurves):
    def __init__(self, call: Call) -> None:
        subjects, self.causes = read_causes(call)
        super().__init__(call, subjects)
        self.every_cause = [*range(len(self.causes.labels))] or [ABSENT]
        self.chosen = self.every_cause
        if (named := call[EVENT_VALUE]) is not None:
            self.chosen = self.causes.matching(named)[:1] or [ABSENT]
        self.is_one = len(self.chosen) == 1

    def refuse_several(self) -> None:
        if not self.is_one:
            raise InputError(
                "cause has several values.", remedy=NAME_A_CAUSE, argument=EVENT_VALUE.name
            )

    def refuse_untestable(self) -> None:
        self.refuse_several()
        if self._too_large:
            raise InputError(TOO_LARGE, remedy=MAKE_SMALLER, argument=GROUP.name)

    def _events(self, cause: int) -> Floats:
        return self.subjects.events * (self.causes.codes == cause)

    def _incidence(self, cause: int) -> Incidence:
        return Incidence(self.curves, self._events(cause)[self.used])

    @cached_property
    def _reported(self) -> Incidence:
        return self._incidence(self.chosen[0])

    def limit(self, curve: Incidence, side: int) -> Floats:
        return curve.limit(self.z(side), self.call[INTERVAL])

    def _columns(
        self,
        causes: list[int],
        of_curve: Callable[[Floats], Floats],
        of_events: Callable[[Floats], Floats],
    ) -> dict[str, Floats]:
        """Causes by whatever the two functions make of a value for each step."""
        columns: dict[str, list[Floats]] = {name: [] for name in (*ALONG_THE_CURVE, "events")}
        for curve in map(self._incidence, causes):
            columns["events"].append(of_events(curve.events))
            for name, (_, read) in ALONG_THE_CURVE.items():
                columns[name].append(of_curve(read(self, curve)))
        return {name: np.array(parts) for name, parts in columns.items()}

    def of_marks(self, name: str) -> Floats:
        if not self.is_one:
            return np.full(self.call.size, np.nan)
        return self.marks.level(ALONG_THE_CURVE[name][1](self, self._reported))

    @cached_property
    def _compared(self) -> np.ndarray | slice:
        return selection(self.fitted & ~self.call[GROUP].null)

    @cached_property
    def _counts(self) -> GroupCounts:
        rows = self.subjects.follow_up.take(self._compared)
        groups = Groups.occurring(self.groups.codes[self._compared])
        return GroupCounts(risk_sets(rows, Groups.single(rows.time.size)), groups)

    @cached_property
    def _too_large(self) -> bool:
        groups, cells = self._counts.groups.size, self._counts.cells
        work = cells * groups * len(self.chosen)
        return groups > MOST_TESTED_GROUPS or cells > MOST_TEST_CELLS or work > MOST_TEST_WORK

    @cached_property
    def _tests(self) -> list[ChiSquared]:
        if self._counts.groups.size < 2 or self._too_large:
            return [ChiSquared(np.nan, 0)] * len(self.chosen)
        return [*gray_tests(self._counts, (self._events(c)[self._compared] for c in self.chosen))]

    def of_tests(self, name: str) -> Floats:
        """A row for each chosen cause, and a column for each group."""
        values = [OF_THE_TEST[name](test) if test.df else np.nan for test in self._tests]
        return np.repeat(np.array(values, float)[:, np.newaxis], self.groups.size, axis=1)

    def of_test(self, name: str) -> Floats:
        return self.of_tests(name)[0] if self.is_one else np.full(self.groups.size, np.nan)

    def _names(self, causes: list[int]) -> np.ndarray:
        named = self.call[EVENT_VALUE]
        absent = None if named is None else label_text(named)
        return np.array([absent if c == ABSENT else self.causes.names[c] for c in causes], object)

    def groups_table(self) -> Rows:
        groups, time = self.groups, np.full(self.groups.size, self.horizon)
        if AT in self.call:
            earliest = groups.min(self.call[AT])
            time = np.where(earliest == groups.max(self.call[AT]), earliest, time)
        places = self.curves.read_at(time, Groups.each(groups.size))
        columns = self._columns(self.chosen, places.level, self.sets.line.runs.sum)
        values = {name: column.ravel("F") for name, column in columns.items()}
        if GROUP in self.call:
            values |= {name: self.of_tests(name).ravel("F") for name in OF_THE_TEST}
        notes = self.notes.copy()
        past = np.isnan(places.level(self.curves.survival)) & (self.n > 0)
        notes.groups(past, "This time is past the follow-up, where the curve is unknown.")
        each = np.arange(groups.size).repeat(len(self.chosen))
        values |= {"time": time[each], "n": self.n[each], "note": notes.per_group()[each]}
        values["cause"] = np.tile(self._names(self.chosen), groups.size)
        return Rows(values, groups.first[each])

    def curve_table(self) -> Rows:
        causes, line = self.every_cause, self.sets.line
        drawn: Ints = np.arange(line.time.size)[self.curves.drawn_steps]
        if drawn.size * len(causes) * (len(ALONG_THE_CURVE) + 4) > MOST_RESULT_CELLS:
            raise InputError(
                f"a curve for each cause would make {drawn.size * len(causes):,} rows.",
                remedy="Round the times, or merge rare causes into one.",
            )
        at_drawn = itemgetter(drawn)
        columns = self._columns(causes, at_drawn, at_drawn)
        steps = np.tile(drawn, len(causes))
        values: dict[str, np.ndarray] = {name: column.ravel() for name, column in columns.items()}
        values["cause"] = self._names(causes).repeat(drawn.size)
        return self.rows_at(steps, values | {"at_risk": self.sets.at_risk[steps]})

    def explain(self, notes: Notes) -> None:
        super().explain(notes)
        fitted = self.n > 0
        if self.chosen == [ABSENT] and self.call[EVENT_VALUE] is not None:
            notes.groups(fitted, "No cause matches event_value; check its spelling.")
        if CENSORED_VALUE not in self.call and self.sets.events.sum() == self.n.sum():
            notes.groups(
                fitted,
                "Every value of cause counts as an event.",
                "If one means that nothing has happened yet, name it as censored_value.",
            )
        if GROUP in self.call:
            notes.groups(self.null_group, "A null group takes no part in the test.")
            if not all(test.df for test in self._tests):
                notes.groups(np.ones(self.groups.size, bool), *self._why_no_test())

    def _why_no_test(self) -> tuple[str, str | Advice]:
        if self._counts.groups.size < 2:
            return ONE_GROUP
        if self._too_large:
            return TOO_LARGE, MAKE_SMALLER
        return "A cause that is too rare while two groups are at risk has no test.", ""

    def explain_scores(self, notes: Notes) -> None:
        super().explain_scores(notes)
        if not self.is_one:
            notes.marks(np.ones(self.call.size, bool), "There are several causes.", NAME_A_CAUSE)
        else:
            notes.marks(
                np.isnan(self.of_marks("lower")) & ~np.isnan(self.of_marks("incidence")),
                "The curve has reached 1, where it has no limits.",
            )

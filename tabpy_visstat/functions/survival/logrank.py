"""The log-rank test and its weighted forms."""

from dataclasses import replace

import numpy as np

from tabpy_visstat.calls import options, pictures
from tabpy_visstat.calls.analysis import Analysis
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import Advice, InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.outputs import GROUPS, ROWS, Field, Rows, Table, per_group
from tabpy_visstat.functions.core.comparisons import ADJUST
from tabpy_visstat.functions.survival.arguments import (
    ONE_SUBJECT,
    STRATA,
    SURVIVAL_COLUMNS,
    SURVIVAL_OPTIONS,
    SURVIVAL_RULES,
)
from tabpy_visstat.functions.survival.subjects import MAKE_SMALLER, ONE_GROUP, read_subjects
from tabpy_visstat.stats.core.adjustment import adjusted_p
from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.critical import one_df_p
from tabpy_visstat.stats.core.groups import Groups, selection
from tabpy_visstat.stats.survival.group_counts import GroupCounts
from tabpy_visstat.stats.survival.logrank import (
    WEIGHTS,
    ChiSquared,
    expected_events,
    logrank_test,
    pair_statistics,
)
from tabpy_visstat.stats.survival.risk_sets import risk_sets

# The solver takes at most about one pass over the marks for each group.
MOST_GROUPS_WHEN_QUICK = 20
MOST_PAIRS = 500_000
# Groups times event times, which takes memory; and pairs times event times, which takes time.
MOST_PAIR_CELLS, MOST_PAIR_WORK = 20_000_000, 200_000_000
TOO_MANY_PAIRS = "There are too many groups and event times to test each pair."

METHOD = options.choice("method", "The weight of each event time.", *WEIGHTS)
BASELINE = options.label(
    "baseline", "The group that `pair_p` compares each other with; by default the first."
)


class LogRank(Analysis):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.subjects = read_subjects(call)
        self.placed = ~call[GROUP].null
        if STRATA in call:
            self.placed &= ~call[STRATA].null
        used = selection(self.subjects.usable & self.placed)
        self.compared = self.groups.take(used)
        strata = call.grouped_by(STRATA).take(used)
        self.sets = risk_sets(self.subjects.follow_up.take(used), strata)
        self.counts = GroupCounts(self.sets, self.compared)

    @cached_property
    def n(self) -> Floats:
        return self.compared.counted(self.sets.rows.count)

    def _of_named_groups(self, values: Floats) -> Floats:
        """Null groups come after the others."""
        values[len(self.call[GROUP].labels) :] = np.nan
        return values

    @cached_property
    def observed(self) -> Floats:
        return self._of_named_groups(self.compared.sum(self.sets.rows.events))

    @property
    def expected(self) -> Floats:
        return self._of_named_groups(expected_events(self.counts))

    @cached_property
    def test(self) -> ChiSquared:
        return logrank_test(self.counts, self.call[METHOD])

    def for_all(self, value: float) -> Floats:
        return np.array([value], float).repeat(self.groups.size)

    @cached_property
    def _present(self) -> Ints:
        return self.n.nonzero()[0]

    @cached_property
    def baseline(self) -> int | None:
        if (named := self.call[BASELINE]) is None:
            return int(self._present[0]) if self._present.size else None
        found = self.call[GROUP].find(named, BASELINE.name)
        return found if found is not None and self.n[found] else None

    def _too_many(self, pairs: int) -> bool:
        work = pairs * self.counts.steps.size
        return pairs > MOST_PAIRS or self.counts.cells > MOST_PAIR_CELLS or work > MOST_PAIR_WORK

    def refuse_too_many(self, pairs: int | None = None) -> None:
        if self._too_many(self._present.size if pairs is None else pairs):
            raise InputError(TOO_MANY_PAIRS, remedy=MAKE_SMALLER, argument=GROUP.name)

    def _pair_tests(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Each pair's statistic and p-value."""
        if self._present.size == 2:
            statistic = np.full(first.size, self.test.statistic)
        else:
            statistic = pair_statistics(self.counts, first, second, self.call[METHOD])
        return statistic, one_df_p(statistic)

    @cached_property
    def pair_p(self) -> Floats:
        p = self.for_all(np.nan)
        if self.baseline is not None and not self._too_many(self._present.size):
            others = self._present[self._present != self.baseline]
            p[others] = self._pair_tests(others, np.full(others.size, self.baseline))[1]
        return p

    def adjusted(self, p: Floats) -> Floats:
        return adjusted_p(p, Groups.single(p.size), self.call[ADJUST])

    def pairs_table(self) -> Rows:
        groups = self._present.size
        self.refuse_too_many(groups * (groups - 1) // 2)
        first, second = (self._present[side] for side in np.triu_indices(groups, 1))
        statistic, p = self._pair_tests(second, first)
        names = np.array(self.call[GROUP].names, object)
        values = {"versus": names[first], "statistic": statistic, "p": p}
        return Rows(values | {"adjusted_p": self.adjusted(p)}, self.groups.first[second])

    def explain(self, notes: Notes) -> None:
        self.subjects.explain(self.call, notes)
        notes.left_out(self.call[GROUP].null, "a null group takes no part in the test")
        if STRATA in self.call:
            notes.left_out(self.call[STRATA].null, "strata is null")
        every = np.arange(self.groups.size)
        if np.isnan(self.test.statistic):
            notes.groups(every, *self._why_no_test())
        elif self.baseline is None:
            notes.groups(every, "No subject is in the baseline group. Check its spelling.")
        elif self._too_many(self._present.size):
            notes.groups(every, TOO_MANY_PAIRS, MAKE_SMALLER)
        else:
            untested = np.isnan(self.pair_p) & ~np.isnan(self.observed)
            untested[self.baseline] = False
            notes.groups(
                untested, "It and the baseline are never at risk at the same event: no pair_p."
            )

    def _why_no_test(self) -> tuple[str, str | Advice]:
        if self._present.size < 2:
            return ONE_GROUP
        if not self.sets.events.any():
            return "There are no events, so there is nothing to compare.", ""
        if self.test.df == 0:
            return (
                "No two groups are at risk together, in one stratum, at an event that some of "
                "their subjects outlast, so there is nothing to compare.",
                "",
            )
        return "These many groups share too few subjects at risk to be tested.", "Merge some."


FUNCTION = Function[LogRank](
    name="logrank",
    guide="survival",
    question="Does one group really last longer?",
    keywords="churn retention log-rank test compare survival curves",
    summary="Tests whether the survival curves of two or more groups differ.",
    details=f"""
        Results are those of R's survdiff. `logrank` weights all times equally, and the other
        methods stress early times: `peto` weights by the pooled survival just before each time in
        its stratum (survdiff with rho = 1), `wilcoxon` by the number at risk, and `tarone-ware` by
        its square root. `observed` and `expected` are plain numbers of events for every method.

        There may be any number of groups. One that is never at risk beside another adds nothing
        to `df`. The p-value is a chi-squared approximation, which wants about five expected events
        in each group.

        A pair is tested on its two groups alone, within `strata`. The more groups there are, the
        fewer different event times they may have. With 100 groups, `pair_p` takes about
        {MOST_PAIR_CELLS // 100:,} times and the `pairs` table {MOST_PAIR_WORK // 5_000:,}. That
        table takes at most 1,000 groups.
    """,
    analysis=LogRank,
    columns=(
        *SURVIVAL_COLUMNS,
        replace(GROUP, doc="The groups to compare. A null group is left out.", required=True),
        replace(STRATA, doc="Compares the groups only within each stratum."),
    ),
    options=(*SURVIVAL_OPTIONS, METHOD, BASELINE, ADJUST),
    rules=SURVIVAL_RULES,
    own_outputs=(
        per_group("p", "The p-value for no difference.", lambda a: a.for_all(a.test.p)),
        per_group("statistic", "The chi-squared value.", lambda a: a.for_all(a.test.statistic)),
        per_group(
            "df", "Its degrees of freedom.", lambda a: a.for_all(a.test.df or np.nan), type=int
        ),
        per_group("observed", "The group's number of events.", lambda a: a.observed, type=int),
        per_group(
            "expected",
            "The number that it would expect if all groups had the same hazard.",
            lambda a: a.expected,
        ),
        per_group(
            "pair_p",
            "The p-value of this group against the baseline alone. Null for the baseline.",
            lambda a: a.pair_p,
            check=LogRank.refuse_too_many,
        ),
        per_group(
            "pair_adjusted_p",
            "The same, allowing for the number of groups compared with the baseline.",
            lambda a: a.adjusted(a.pair_p),
            check=LogRank.refuse_too_many,
        ),
    ),
    default_output="p",
    tables=(
        ROWS,
        GROUPS,
        Table(
            "pairs",
            "A row for each pair of groups.",
            fields=(
                Field("versus", "The other group of the pair.", str),
                Field("statistic", "The chi-squared value, with one degree of freedom."),
                Field("p", "The p-value of the pair, on its subjects alone."),
                Field("adjusted_p", "The same, allowing for the number of pairs."),
            ),
            build=LogRank.pairs_table,
        ),
    ),
    picture=pictures.Picture(
        (
            pictures.Bars(
                title="Events",
                axis="Events",
                value="observed",
                beside="expected",
                caption="Expected is what each group would have if all had the same curve.",
                tooltip=("n",),
            ),
        ),
        ("The test of whether all the groups share one curve gives {p:p}.",),
        "The test can miss curves that cross, and it does not say how large a difference is.",
        overall=True,
    ),
    examples=(
        {
            "time": [1, 1, 2, 2, 3, 3],
            "event_count": [5, 2, 3, 3, 1, 0],
            "count": [5, 2, 3, 3, 1, 6],
            "group": ["Basic", "Gold"] * 3,
        },
        {
            "time": [3.5, 8, 2, 6.5, 4, 9, 1.5, 7, 5, 2, 6, 4],
            "entry": [0, 1, 0, 2, 0, 3, 0, 0, 1, 0, 0, 2],
            "event": [1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 1],
            "group": ["Basic", "Gold", "Silver"] * 4,
            "strata": ["East", "West"] * 6,
            "method": "peto",
        },
    ),
    formula={"time": "[Days]", "event": "[Churned]", "group": "[Plan]"},
    one_row=ONE_SUBJECT,
    quick=lambda call, output: len(call[GROUP].labels) <= MOST_GROUPS_WHEN_QUICK,
)

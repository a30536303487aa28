"""Kaplan-Meier curves, with quantiles, restricted means and forecasts."""

from collections.abc import Callable

import numpy as np

from tabpy_visstat.calls import options, pictures
from tabpy_visstat.calls.arguments import needs
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function, always
from tabpy_visstat.calls.outputs import (
    GROUPS,
    ROWS,
    Field,
    Output,
    Per,
    Rows,
    Table,
    per_group,
    per_mark,
)
from tabpy_visstat.functions.core.sides import LOWER, UPPER, with_limits
from tabpy_visstat.functions.core.training import TRAIN
from tabpy_visstat.functions.survival.arguments import (
    AT,
    CENSORING_CAVEAT,
    CLOCK,
    INTERVAL,
    ONE_SUBJECT,
    SUBJECT,
    SURVIVAL_COLUMNS,
    SURVIVAL_OPTIONS,
    SURVIVAL_RULES,
    WEIGHT,
)
from tabpy_visstat.functions.survival.forecasts import (
    FORECAST_COLUMNS,
    FORECAST_OPTIONS,
    FORECAST_OUTPUTS,
    FORECAST_RULES,
    HORIZON_USED,
    quantile_outputs,
)
from tabpy_visstat.functions.survival.horizon import HORIZON
from tabpy_visstat.functions.survival.km_analysis import BASELINE, KaplanMeier
from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.survival.kaplan_meier import EveryStep, Reading

# Each is an output, read at the marks, and a column of the curve table, read at the steps.
ALONG_THE_CURVE: dict[str, tuple[str, Callable[[KaplanMeier, Reading | EveryStep], Floats]]] = {
    "survival": ("The share still without the event.", lambda a, r: r.level(a.curves.survival)),
    "lower": ("The lower limit of `survival`.", lambda a, r: r.level(a.survival(LOWER))),
    "upper": ("The upper limit of `survival`.", lambda a, r: r.level(a.survival(UPPER))),
    "se": ("The standard error of `survival`.", lambda a, r: r.level(a.curves.se)),
    "at_risk": ("The subjects at risk just before this time.", lambda a, r: r.at_risk),
    "events": ("The group's events at this very time.", lambda a, r: r.jump(a.sets.events)),
    "censored": (
        "The group's subjects censored at this very time.",
        lambda a, r: r.jump(a.sets.exits - a.sets.events),
    ),
    "hazard": (
        "`events` over `at_risk`, each by `weight`.",
        lambda a, r: np.where(r.at_risk > 0, r.jump(a.curves.hazard), np.nan),
    ),
    "cumulative_hazard": (
        "The running sum of `hazard`: the Nelson-Aalen estimate.",
        lambda a, r: r.level(a.curves.cumulative_hazard),
    ),
    "cumulative_hazard_lower": ("Its lower limit.", lambda a, r: r.level(a.hazard_limit(LOWER))),
    "cumulative_hazard_upper": ("Its upper limit.", lambda a, r: r.level(a.hazard_limit(UPPER))),
}


def _curve_output(name: str) -> Output[KaplanMeier]:
    doc, read = ALONG_THE_CURVE[name]
    whole = name in ("at_risk", "events", "censored")
    return per_mark(name, doc, lambda a: read(a, a.marks), type=int if whole else float)


def _curve_table(analysis: KaplanMeier) -> Rows:
    drawn, steps = analysis.curves.drawn_steps, EveryStep(analysis.sets.at_risk)
    values = {name: read(analysis, steps)[drawn] for name, (_, read) in ALONG_THE_CURVE.items()}
    return analysis.rows_at(drawn, values)


def _at_risk(analysis: KaplanMeier, group: int, times: Floats) -> Floats:
    """The curve's own rows would not do: subjects may enter between them."""
    groups = Groups(np.full(times.size, group), analysis.groups.size)
    return np.nan_to_num(analysis.curves.read_at(times, groups).at_risk)


FUNCTION = Function[KaplanMeier](
    name="km",
    guide="survival",
    question="How long do they last?",
    keywords="churn retention Kaplan-Meier survival curve attrition time to event reliability B10",
    summary="Kaplan-Meier survival curves, with limits, quantiles, restricted means and forecasts.",
    details="""
        The Kaplan-Meier curve is the share of subjects still without the event. A censored subject
        counts for as long as it was followed, including any event at its own time. With `entry`,
        it counts only after that. Times that differ only by rounding are the same time.

        Past a group's follow-up the curve is null, or 0 if it has reached 0. A forecast that needs
        a null part of the curve is null: use survival_model. The curve's limits are 1 where it is
        1, and null where it is 0. One subject gives no error of `rmst`. A null group has its own
        curve, but no part in `rmst_difference` or the default `horizon`.

        The median is the first time with the curve at or below 0.5. If the curve stays at exactly
        0.5 until a later event, it is the middle of that stretch. `quantile` is found in the same
        way, but the end of the follow-up also ends such a stretch. The limits of both are the
        times at which the curve's limits first get there.

        To compare with R: results are those of survfit and its quantile, but with log-log limits
        by default. Those of the cumulative hazard are on the log scale unless `interval` is plain.
        Errors are Greenwood's. With `weight` or `subject` they are R's robust ones, and `n`,
        `at_risk`, `events` and `censored` stay plain counts. Where a limit of the curve rises
        again, R's limit of a quantile can be later than the first time that it gets there.
    """,
    analysis=KaplanMeier,
    columns=(*SURVIVAL_COLUMNS, GROUP, AT, *FORECAST_COLUMNS, WEIGHT, SUBJECT, TRAIN),
    options=(
        *SURVIVAL_OPTIONS,
        options.CONFIDENCE,
        INTERVAL,
        HORIZON,
        BASELINE,
        *FORECAST_OPTIONS,
    ),
    rules=(*SURVIVAL_RULES, *FORECAST_RULES, needs(BASELINE, GROUP, "It names one of the groups.")),
    own_outputs=(
        *map(_curve_output, ALONG_THE_CURVE),
        *FORECAST_OUTPUTS,
        *with_limits(
            "median", "The time by which half have had the event.", KaplanMeier.median, Per.GROUP
        ),
        *quantile_outputs(Per.GROUP, KaplanMeier.quantile),
        per_group(
            "median_follow_up",
            "How long half would have been followed, had none had the event: the reverse "
            "Kaplan-Meier median.",
            lambda a: a.median_follow_up,
        ),
        per_group(
            "rmst",
            "The restricted mean: the mean time without the event, up to `horizon`.",
            lambda a: a.mean.value,
        ),
        per_group("rmst_se", "Its standard error.", lambda a: a.mean.se),
        per_group("rmst_lower", "Its lower limit.", lambda a: a.mean.limit(a.z(LOWER))),
        per_group("rmst_upper", "Its upper limit.", lambda a: a.mean.limit(a.z(UPPER))),
        *with_limits(
            "rmst_difference",
            "`rmst` minus that of the baseline group, which gets 0 with null limits and p.",
            KaplanMeier.rmst_difference,
            Per.GROUP,
            needs=(GROUP,),
        ),
        per_group(
            "rmst_difference_p",
            "The two-sided p-value for no difference.",
            lambda a: a.difference.p,
            needs=(GROUP,),
        ),
        HORIZON_USED,
    ),
    default_output="survival",
    tables=(
        ROWS,
        Table(
            "curve",
            "For each group, a row at time 0 and at each time with an event or a censoring. Draw "
            "it as a line with the step type.",
            fields=(Field("time", "The time from which the row holds."), *ALONG_THE_CURVE),
            build=_curve_table,
        ),
        GROUPS,
    ),
    picture=pictures.Picture(
        (
            pictures.Curves(
                title="Survival",
                axis="Without the event",
                value="survival",
                clock=CLOCK,
                censored="censored",
                at_risk=_at_risk,
                tooltip=("at_risk", "events"),
            ),
            pictures.Curves(
                title="Numbers at risk",
                axis="Still followed",
                value="at_risk",
                limits=None,
                clock=CLOCK,
                percent=False,
                steps=False,
            ),
        ),
        (
            "At {at:time}, {survival:%} are without the event ({confidence:%} limits {lower:%} to "
            "{upper:%}).",
            "Half have had the event by {median:time}.",
            "Up to {horizon:time}, the mean time without it is {rmst:span} ({confidence:%} "
            "limits {rmst_lower} to {rmst_upper}).",
            "That differs from the baseline group's by {rmst_difference:span} "
            "({rmst_difference_p:p}).",
        ),
        CENSORING_CAVEAT,
    ),
    examples=(
        {"time": [1, 2, 4, 67, 90], "event_count": [1, 1, 0, 1, 0], "count": [1, 1, 1, 1, 6]},
        {"time": [1, 1, 6, 6, 8, 9], "event": [True, False, True, True, False, True]},
        {
            "time": [3.5, 8.0, 2.0, 6.5, 4.0, 9.0, 1.5, 7.0],
            "event": ["Churned", "Active", "Churned", "churned"] * 2,
            "event_value": "Churned",
            "group": ["Gold", "Gold", "Basic", "Basic", "Basic", "Gold", "Basic", "Gold"],
            "baseline": "Gold",
            "at": 5,
            "horizon": 6,
        },
        {
            "start": ["2024-01-01", "2024-01-15", "2024-02-01", "2024-02-10", "2024-03-05"],
            "end": ["2024-03-01", None, "2024-02-20", "2024-06-01", None],
            "as_of": "2024-06-30",
            "unit": "weeks",
            "interval": "log",
        },
        {"entry": [0, 0, 1, 1], "time": [1, 2, 2, 3], "event": [1, 1, 1, 0], "at": [0, 1.5, 2, 4]},
        {
            "time": [1, 2, 2, 3, 5, 6, 8, 9],
            "event": [1, 0, 1, 0, 1, 0, 1, 1],
            "weight": [1, 2.5, 1, 0.5, 2, 1, 1, 3],
            "revenue": [10, 20, 10, 30, 10, 20, 10, 30],
            "ahead": 3,
            "discount": 0.01,
            "share": 0.25,
        },
    ),
    in_sight=("at",),
    formula={"time": "[Days]", "event": "[Churned]"},
    one_row=ONE_SUBJECT,
    quick=always,
)

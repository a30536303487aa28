"""Parametric survival models, and Turnbull's curve for interval-censored times."""

from dataclasses import replace

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.arguments import Rule, excludes, needs
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.outputs import ROWS, Field, Table
from tabpy_visstat.functions.core.sides import SUFFIXES
from tabpy_visstat.functions.core.training import TRAIN
from tabpy_visstat.functions.regression.drivers import clearest_effects
from tabpy_visstat.functions.regression.model import MODEL_OPTIONS, MODEL_RULES, terms_table
from tabpy_visstat.functions.survival.arguments import (
    AT,
    CLOCK,
    COMBINATION_RULES,
    ONE_SUBJECT,
    START,
    SUBJECT,
    SURVIVAL_COLUMNS,
    SURVIVAL_OPTIONS,
    TIME,
    WEIGHT,
)
from tabpy_visstat.functions.survival.forecasts import (
    FORECAST_COLUMNS,
    FORECAST_OPTIONS,
    FORECAST_OUTPUTS,
    FORECAST_RULES,
    REVENUE,
    TOTAL_AT_RISK,
)
from tabpy_visstat.functions.survival.status import EVENT, EVENT_COUNT
from tabpy_visstat.functions.survival.survival_model_analysis import (
    CURVE_POINTS,
    SurvivalModels,
)
from tabpy_visstat.functions.survival.survival_model_arguments import (
    HORIZON,
    KNOTS,
    MODEL,
    TIME_HIGH,
    TIME_LOW,
    WITH_KNOTS,
)
from tabpy_visstat.functions.survival.survival_model_fits import (
    CLASSIC_LIMITS,
    FLEXIBLE_LIMITS,
    GAMMA_LIMITS,
    MOST_FLEXIBLE_TERMS,
    MOST_TURNBULL_BOUNDS,
    TURNBULL_LIMITS,
)
from tabpy_visstat.functions.survival.survival_model_notes import ExplainedModels
from tabpy_visstat.functions.survival.survival_model_outputs import OF_A_MARK, OF_A_MODEL, OF_A_TERM


def _forest(name: str, with_knots: bool) -> pictures.Forest:
    words = name.replace("_", " ").capitalize()
    return pictures.Forest(
        title=f"{words}s",
        axis=f"{words} (1 is no effect)",
        estimate=name,
        lower=f"{name}_lower",
        upper=f"{name}_upper",
        when=lambda call: (
            pictures.has_predictors(call) and (call[MODEL] in WITH_KNOTS) == with_knots
        ),
    )


CURVE = pictures.Curves(
    title="Modelled survival",
    axis="Without the event",
    value="survival",
    clock=CLOCK._replace(bounds=(TIME_HIGH, TIME_LOW), subject=SUBJECT),
    steps=False,
    caption="Past the follow-up, a curve is only the model's shape, and so is any crossing.",
)

FUNCTION = Function[SurvivalModels](
    name="survival_model",
    guide="customer-value",
    question="Which live customers are at risk, and what are they worth?",
    keywords="churn forecast revenue CLV LTV Weibull lifetime value reliability extrapolate",
    summary="Forecasts for each live subject, and curves beyond the data or from inexact times.",
    details=f"""
        In the weibull, exponential, lognormal and loglogistic models, predictors stretch or shrink
        time: a `time_ratio` of 2 means that the event takes twice as long. These accelerated
        failure time models match R's survreg. Every mark with its predictors is scored, also with a
        null time or a false `train`. An event at time 0 is refused, but with plain dates one on the
        day of its start counts as half a day. Constant, collinear and infinite terms are treated as
        in cox. With `weight`, the robust errors count each row's score by its weight, which
        survreg's in survival 3.5 do not.

        Three flexible models are fitted with lifelines. generalized-gamma also stretches time, and
        has weibull and lognormal as special cases. spline (Royston and Parmar's) bends smoothly at
        its `knots`. piecewise has a constant hazard between them, and keeps the last one for ever.
        In these two, predictors multiply the hazard, so read `hazard_ratio`. Their `coef` is minus
        its log, and their intercept is minus the log of the cumulative hazard at the first knot.

        Past the follow-up the answer rests on the choice of model. Compare `aic`, where lower is
        better, and `fit_gap`, and read `note`: it says when the fit leaves the band around the
        Kaplan-Meier curve, when a predictor's categories have curves of different shapes, and when
        a forecast doubles or halves the last hazard seen. The `terms` table leaves these out. With
        `group`, each group has a shape of its own, so forecasts can cross. To rank segments, pass
        them as a predictor.

        With `time_low` and `time_high`, the event came after the first and by the second, or at
        that time if they are equal. A mark's own time is then `time_high`, or else `time_low`.

        turnbull assumes no shape, and takes no predictors, `entry`, `weight`, `subject` or
        `ahead`. It gives `survival` and `quantile` with limits, `median`, `rmst` and
        `log_likelihood`, within the follow-up. Where the data says only that the curve falls
        somewhere between two times, it falls in a straight line, and the limits span that fall.
        They allow for the event times being unknown, and so are wider than those of R's survfit.

        Size limits, with few terms:

        | Model | Groups | Training marks | All marks |
        | --- | --- | --- | --- |
        | weibull, exponential, lognormal, loglogistic | {CLASSIC_LIMITS.as_cells} |
        | spline, piecewise | {FLEXIBLE_LIMITS.as_cells} |
        | generalized-gamma | {GAMMA_LIMITS.as_cells} |
        | turnbull | {TURNBULL_LIMITS.as_cells} |

        Many terms lower these, as in regression. A flexible model takes {MOST_FLEXIBLE_TERMS} terms
        over all its groups, and turnbull takes {MOST_TURNBULL_BOUNDS:,} different bounds.
    """,
    analysis=ExplainedModels,
    columns=(
        *SURVIVAL_COLUMNS,
        TIME_LOW,
        TIME_HIGH,
        WEIGHT,
        SUBJECT,
        TRAIN,
        GROUP,
        AT,
        *FORECAST_COLUMNS,
    ),
    options=(MODEL, KNOTS, *SURVIVAL_OPTIONS, *MODEL_OPTIONS, HORIZON, *FORECAST_OPTIONS),
    rules=(
        *COMBINATION_RULES,
        *MODEL_RULES,
        *FORECAST_RULES,
        needs(TIME_LOW, TIME_HIGH, "It may be null on some rows."),
        needs(TIME_HIGH, TIME_LOW, "It may be null on some rows."),
        *(
            excludes(TIME_LOW, other, "The bounds already say when and whether it happened.")
            for other in (TIME, START, EVENT, EVENT_COUNT)
        ),
        Rule(
            lambda given: not given.any(TIME, START, TIME_LOW),
            "pass time, or start and end, or time_low and time_high.",
        ),
    ),
    own_outputs=(*OF_A_MARK, *FORECAST_OUTPUTS, TOTAL_AT_RISK, *OF_A_TERM, *OF_A_MODEL),
    default_output="survival",
    tables=(
        ROWS,
        Table(
            "curve",
            f"Each group's curve at {CURVE_POINTS} times from 0 to `horizon` or the end of its "
            "follow-up, with every term at its mean. For turnbull, at the times where it bends.",
            fields=(
                Field("time", "The time."),
                "survival",
                "lower",
                "upper",
                "hazard",
                Field("note", "Past the follow-up, the group's note.", str),
            ),
            build=SurvivalModels.curve_table,
        ),
        Table(
            "groups",
            "One row for each group. Its times are with every term at its mean.",
            fields=(
                "median",
                "rmst",
                *(f"quantile{suffix}" for suffix in SUFFIXES.values()),
                *(output.name for output in OF_A_MODEL),
                TOTAL_AT_RISK.name,
                "n",
                "note",
            ),
            build=SurvivalModels.groups_table,
        ),
        terms_table(OF_A_TERM),
    ),
    picture=pictures.Picture(
        (
            pictures.Bars(
                title="Revenue at risk",
                axis="Revenue at risk",
                table="rows",
                value="revenue_at_risk",
                ranked=True,
                tooltip=("survival_ahead", "lifetime_value"),
                when=lambda call: REVENUE in call,
            ),
            replace(CURVE, when=lambda call: not pictures.has_predictors(call)),
            replace(
                CURVE,
                when=pictures.has_predictors,
                on_marks=False,
                caption=f"Every term is at its mean. {CURVE.caption}",
            ),
            _forest("time_ratio", with_knots=False),
            _forest("hazard_ratio", with_knots=True),
        ),
        (
            clearest_effects,
            "The {model} model is fitted to {n} subjects.",
            "It has half of them reach the event by {median:time}.",
            "Looking {ahead:span} ahead, the revenue at risk comes to {total_revenue_at_risk}.",
        ),
        "Beyond the longest follow-up, the curve rests on the model's shape alone.",
    ),
    examples=(
        {
            "time": [30, 60, 90, 120, 180],
            "event_count": [4, 3, 3, 1, 1],
            "count": [5, 4, 6, 3, 12],
            "at": 365,
        },
        {
            "time": [5, 8, 12, 3, 20, 15, 9, 25, None],
            "event": [1, 1, 0, 1, 1, 1, 1, 0, 0],
            "x1": ["Basic", "Gold"] * 4 + ["Gold"],
            "train": [True] * 8 + [False],
            "model": "exponential",
            "at": 10,
        },
        {
            "time_low": [None, 1, 2, 2, 4, 3, 6],
            "time_high": [2, 3, 2, 5, 6, None, None],
            "model": "turnbull",
        },
        {
            "time": [1, 2, 2, 4, 7, 9, 14, 20, 24, 24],
            "event": [1, 1, 1, 1, 0, 1, 0, 1, 0, 0],
            "model": "piecewise",
            "knots": 3,
            "ahead": 36,
            "revenue": 50,
        },
    ),
    in_sight=("ahead", "revenue", "model"),
    leads_to={"revenue": "revenue_at_risk", "ahead": "survival_ahead"},
    formula={"time": "[Days]", "event": "[Churned]", "at": "365"},
    one_row=ONE_SUBJECT,
)

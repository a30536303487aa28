"""Cox proportional hazards regression, and risk scores from it."""

import numpy as np

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.arguments import Rule
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.outputs import ROWS, Field, Per, Table, per_group, per_mark
from tabpy_visstat.calls.predictors import PREDICTORS
from tabpy_visstat.functions.core.training import TRAIN
from tabpy_visstat.functions.regression.drivers import clearest_effects
from tabpy_visstat.functions.regression.model import (
    MODEL_OPTIONS,
    MODEL_RULES,
    WALD_OUTPUTS,
    TermOutput,
    coef_output,
    ratio_outputs,
    term_output,
    terms_table,
)
from tabpy_visstat.functions.survival.arguments import (
    AT,
    CLOCK,
    ONE_SUBJECT,
    STRATA,
    SUBJECT,
    SURVIVAL_COLUMNS,
    SURVIVAL_OPTIONS,
    SURVIVAL_RULES,
    WEIGHT,
)
from tabpy_visstat.functions.survival.cox_analysis import TIES, CoxModels
from tabpy_visstat.functions.survival.cox_limits import LIMITS
from tabpy_visstat.functions.survival.forecasts import (
    FORECAST_COLUMNS,
    FORECAST_OPTIONS,
    FORECAST_OUTPUTS,
    FORECAST_RULES,
    HORIZON_USED,
    quantile_outputs,
)
from tabpy_visstat.functions.survival.horizon import HORIZON

OF_TERMS: tuple[TermOutput[CoxModels], ...] = (
    coef_output("The natural log of the term's hazard ratio."),
    *ratio_outputs(
        "hazard_ratio",
        "The factor by which one unit of the term multiplies the rate.",
        CoxModels.own_ratios,
    ),
    *WALD_OUTPUTS,
    term_output(
        "ph_p", "Small if the term's hazard ratio changes over time.", lambda a: a.tests.ph_p
    ),
)

FUNCTION = Function[CoxModels](
    name="cox",
    guide="survival-drivers",
    question="What makes them leave or fail sooner?",
    keywords="churn drivers hazard ratio proportional hazards risk score forest plot",
    summary="How much each predictor raises the rate of an event, and each subject's risk.",
    details=f"""
        Cox's proportional hazards model, as in R's coxph. Every mark with its predictors is scored,
        also with a null time or a false `train`. `risk` is 1 for a reference subject, who has the
        training mean of each number, the baseline of each category, and 0 for a predictor whose
        only values are 0, 1 or -1. Curves start at time 0 and end with the follow-up of their
        stratum. Past it, `survival` is null, or 0 if the Kaplan-Meier curve has reached 0.

        A term that is constant, or that the earlier terms determine, is left out. A term whose
        coefficient would be infinite, such as a category with no events, is null, and so are the
        scores that depend on it. The other terms keep their estimates. If it is the baseline
        category that has no events, the others have curves but no `risk`.

        For repeated events, or predictors that change over time, give each stretch of follow-up a
        row, with `start` and `end` (or `entry` and `time`), and name the `subject`. `n` then counts
        rows, and each row's curve holds its predictors fixed.

        `count` stands for repeated subjects and `weight` is each subject's sampling weight. With
        `weight` or `subject`, all errors, limits and tests allow for the weights, and for one
        subject's rows being alike. Only the ratios of the weights matter to them.

        To compare with R: `subject` is its cluster. The baseline hazard and the residuals follow
        `ties`, and are Breslow's for exact ties. `ph_p` is cox.zph's, on its Kaplan-Meier time
        scale. The limits of `quantile` are the times at which survfit's limits, on the log scale,
        first show that `share` have had the event. Unlike in R, those limits, `ph_p`, `ph_global_p`
        and `lr_p` are robust where the errors are: `lr_p` gets Rao and Scott's second-order
        correction.
        {LIMITS}""",
    analysis=CoxModels,
    columns=(*SURVIVAL_COLUMNS, STRATA, WEIGHT, SUBJECT, TRAIN, GROUP, AT, *FORECAST_COLUMNS),
    options=(*SURVIVAL_OPTIONS, *MODEL_OPTIONS, TIES, HORIZON, *FORECAST_OPTIONS),
    rules=(
        *SURVIVAL_RULES,
        *MODEL_RULES,
        *FORECAST_RULES,
        Rule(lambda given: PREDICTORS not in given, "pass a predictor, as x1, or use km."),
    ),
    own_outputs=(
        per_mark(
            "risk",
            "The mark's rate of the event, relative to a reference subject's.",
            lambda a: np.exp(a.linear_predictor),
        ),
        per_mark("linear_predictor", "The natural log of `risk`.", lambda a: a.linear_predictor),
        per_mark(
            "survival",
            "Such a subject's chance of lasting from time 0 to beyond `at`.",
            lambda a: a.survival,
        ),
        *FORECAST_OUTPUTS,
        per_mark(
            "median",
            "The time at which such a subject's `survival` falls to one half.",
            lambda a: a.median,
        ),
        *quantile_outputs(Per.MARK, CoxModels.quantile),
        per_mark(
            "rmst",
            "Such a subject's mean time without the event, up to `horizon`.",
            lambda a: a.rmst,
        ),
        per_mark(
            "martingale",
            "A training mark's events minus those that the model expects.",
            lambda a: a.martingale,
        ),
        *OF_TERMS,
        per_group(
            "concordance",
            "The share of pairs in which the riskier has the event first.",
            lambda a: a.concordance,
        ),
        per_group(
            "test_concordance",
            "The same among marks with a false `train`.",
            lambda a: a.test_concordance,
            needs=(TRAIN,),
        ),
        per_group(
            "log_likelihood",
            "The log partial likelihood of the training marks.",
            lambda a: a.model.log_likelihood,
        ),
        per_group(
            "lr_p", "The likelihood ratio test that no term matters.", lambda a: a.tests.lr_p
        ),
        per_group("wald_p", "The Wald test of the same.", lambda a: a.tests.wald_p),
        per_group("score_p", "The score test of the same.", lambda a: a.tests.score_p),
        per_group("df", "The degrees of freedom of those tests.", lambda a: a.tests.df, type=int),
        per_group(
            "ph_global_p",
            "Small if any of the hazard ratios changes over time.",
            lambda a: a.tests.ph_global_p,
        ),
        per_group(
            "events",
            "The number of events among the training subjects.",
            lambda a: a.events,
            type=int,
        ),
        HORIZON_USED,
    ),
    default_output="risk",
    tables=(
        ROWS,
        terms_table(OF_TERMS),
        Table("model", "One row for each group, with the tests and the concordance."),
        Table(
            "baseline",
            "The curve of a subject with a `risk` of 1, from time 0, for each group and stratum.",
            keys=(GROUP, STRATA),
            fields=(
                Field("time", "A time at which subjects have the event or are censored."),
                Field("events", "The number of events at this time.", int),
                Field(
                    "cumulative_hazard",
                    "The hazard summed up to this time. It is null once it depends on a term "
                    "with no finite coefficient.",
                ),
                Field("survival", "To the power of a subject's `risk`, that subject's survival."),
            ),
            build=CoxModels.baseline_table,
        ),
    ),
    picture=pictures.Picture(
        (
            pictures.Forest(
                title="Hazard ratios", axis="Hazard ratio (1 is no effect)", estimate="hazard_ratio"
            ),
            pictures.Curves(
                title="Baseline survival",
                axis="Without the event",
                table="baseline",
                value="survival",
                limits=None,
                clock=CLOCK,
                on_marks=False,
            ),
        ),
        (
            clearest_effects,
            "From {events} events, the test of all the predictors together gives {lr_p:p}.",
            "The model ranks {concordance:%} of pairs of subjects rightly, where chance gives 50%.",
            "The test that the ratios stay the same over time gives {ph_global_p:p}.",
        ),
        "Each ratio is an association with the other predictors held fixed, not a proven cause.",
    ),
    examples=(
        {
            "time": [30, 30, 60, 60, 90, 90],
            "x1": ["Basic", "Gold"] * 3,
            "x2": [3, 1, 0, 2, 1, 0],
            "event_count": [5, 2, 3, 3, 4, 1],
            "count": [5, 3, 4, 3, 6, 9],
            "term": "x1=Gold",
        },
        {
            "time": [2, 3, 6, 7, 8, 9, 9, 9, 14, 17],
            "entry": [1, 2, 5, 2, 1, 7, 3, 4, 8, 8],
            "event": [1, 1, 1, 1, 1, 1, 1, 0, 0, 0],
            "x1": [1, 0, 0, 1, 0, 1, 1, 1, 0, 0],
            "ties": "exact",
            "term": "x1",
        },
        {
            "time": [1, 1, 2, 2, 2, 2, 3, 4, 5, 3, 6, 2, 4, None],
            "event": [1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0],
            "x1": [2, 0, 1, 1, 0, 1, 0, 1, 0, 0.5, 1.5, 2, 0, 1],
            "weight": [1, 2, 3, 4, 3, 2, 1, 2, 1, 1, 1, 2, 1, 1],
            "strata": ["Web"] * 9 + ["Shop"] * 2 + ["Web"] * 3,
            "train": [True] * 11 + [False] * 3,
            "at": 3,
            "ahead": 1,
            "revenue": 20,
            "term": "x1",
        },
        {
            "subject": ["Ann", "Ann", "Bo", "Cy", "Cy", "Di", "Di", "Ed"],
            "entry": [0, 4, 0, 0, 2, 0, 1, 0],
            "time": [4, 7, 5, 2, 11, 1, 3, 9],
            "event": [0, 1, 1, 0, 0, 0, 1, 1],
            "x1": [0, 1, 0, 0, 1, 0, 1, 0],
        },
    ),
    formula={"time": "[Days]", "event": "[Churned]", "x1": "[Plan]", "x2": "[Tickets]"},
    one_row=ONE_SUBJECT,
)

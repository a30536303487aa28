"""Linear, logistic and Poisson regression."""

from collections.abc import Callable

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.arguments import needs
from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.limits import MOST_TERMS
from tabpy_visstat.calls.options import FREQUENCY
from tabpy_visstat.calls.outputs import ROWS, Per, Table, per_group, per_mark
from tabpy_visstat.calls.predictors import PREDICTORS
from tabpy_visstat.functions.core.sides import with_limits
from tabpy_visstat.functions.core.training import TRAIN
from tabpy_visstat.functions.core.trials import ALL_ROWS
from tabpy_visstat.functions.regression.analysis import Regression
from tabpy_visstat.functions.regression.design import MOST_COVARIANCES, MOST_GROUPS, MOST_VALUES
from tabpy_visstat.functions.regression.drivers import clearest_effects
from tabpy_visstat.functions.regression.model import (
    MODEL_OPTIONS,
    MODEL_RULES,
    SUBJECT,
    WALD_OUTPUTS,
    TermOutput,
    coef_output,
    ratio_outputs,
    terms_table,
)
from tabpy_visstat.functions.regression.outcomes import (
    COUNT,
    EXPOSURE,
    MODEL,
    OUTCOME,
    SD,
    WEIGHT,
    outcome_roles,
)


def _has_terms(*models: str) -> Callable[[Call], bool]:
    return lambda call: pictures.has_predictors(call) and call[MODEL] in models


_RATIO = "What the term multiplies the odds (logistic) or the rate (poisson) by. Not for linear."
TERM_OUTPUTS: tuple[TermOutput[Regression], ...] = (
    coef_output("The term's effect on the outcome, on its log odds, or on its log rate."),
    *WALD_OUTPUTS,
    *ratio_outputs("ratio", _RATIO, Regression.own_ratios, "ratio_", Regression.refuse_linear),
)

# Synthetic: twelve orders.
_ORDERS = {
    "x1": [0, 5, 10, 15, 20, 25, 0, 5, 10, 15, 20, 25],
    "x2": ["East"] * 6 + ["West"] * 6,
}

FUNCTION = Function[Regression](
    name="regression",
    guide="regression",
    question="What drives a number, a yes or no, or a count?",
    keywords="linear logistic poisson coefficient r squared odds ratio rate predict glm trend",
    summary="Linear, logistic or Poisson regression: effects, their limits, and predictions.",
    details=f"""
        Each group gets a model of its own, with an intercept. Results match R's lm and glm. Limits
        and p-values are Wald's, with Student's t for linear. A prediction is the mean outcome of
        one row with these predictors, and its limits are those of that mean: single rows vary
        more. A mark with a null `outcome` or a false `train` is scored but not fitted.

        With `count`, every result is that of the rows themselves. In a Poisson model of totals,
        such as claims over policies, pass the policies as `exposure`, and not as `count`.

        With `subject` or `weight`, the errors allow for one subject's rows being alike, and for the
        weights. They need about 30 subjects or more.

        A term that is constant, or that the earlier terms determine, is left out. Where some
        outcomes are predicted perfectly, as in a category with no events, the coefficients and
        predictions that would be infinite are null. The others keep their estimates.

        To compare with R: robust errors are those of sandwich::vcovCL with its defaults, with the
        degrees of freedom unchanged. With `count`, a logistic `log_likelihood` and `aic` lack the
        binomial constant that R adds for totals.

        Size limits: {MOST_TERMS} terms and {MOST_GROUPS:,} groups. Many terms lower the limits:
        100 of them allow {MOST_COVARIANCES // 100**2:,} groups and, unless most are categories of
        one predictor, {MOST_VALUES // 100:,} rows.
    """,
    analysis=Regression,
    columns=(OUTCOME, COUNT, SD, ALL_ROWS, EXPOSURE, WEIGHT, SUBJECT, TRAIN, GROUP),
    options=(MODEL, *MODEL_OPTIONS, FREQUENCY),
    rules=(*MODEL_RULES, needs(SD, COUNT, "Pass the number of rows that it describes too.")),
    roles=outcome_roles,
    own_outputs=(
        *with_limits(
            "prediction",
            "The expected outcome: a mean, a probability, or a number of events.",
            Regression.predicted,
            Per.MARK,
        ),
        per_mark(
            "residual",
            "The outcome minus `prediction`; with `count`, the mean of that over the mark's rows.",
            lambda a: a.residual,
        ),
        *TERM_OUTPUTS,
        per_group(
            "r_squared",
            "The share of the variance explained; for logistic and poisson, of the deviance.",
            lambda a: a.glm.r_squared,
        ),
        per_group(
            "aic",
            "Akaike's criterion; the lower of two models fits better. Not with `weight`.",
            lambda a: a.glm.aic,
            check=Regression.refuse_weights,
        ),
        per_group(
            "log_likelihood",
            "The log-likelihood of the rows. Not with `weight`.",
            lambda a: a.glm.log_likelihood,
            check=Regression.refuse_weights,
        ),
        per_group(
            "model_p",
            "The p-value of all the terms together: the F test for linear, otherwise the "
            "likelihood-ratio test, and Wald's with `subject` or `weight`.",
            lambda a: a.glm.model_p,
            needs=(PREDICTORS,),
        ),
        per_group(
            "test_error",
            "The root mean square of the residuals of the rows outside `train`.",
            lambda a: a.test_error,
            needs=(TRAIN,),
        ),
    ),
    default_output="prediction",
    tables=(
        ROWS,
        terms_table(TERM_OUTPUTS),
        Table(
            "model",
            "One row for each group, with the outputs that describe the whole fit.",
            fields=("r_squared", "aic", "log_likelihood", "model_p", "test_error", "n", "note"),
        ),
    ),
    picture=pictures.Picture(
        (
            pictures.Forest(
                title="Effects",
                axis="Change in {outcome} (0 is no effect)",
                estimate="coef",
                lower="coef_lower",
                upper="coef_upper",
                line=0,
                when=_has_terms("linear"),
            ),
            *(
                pictures.Forest(
                    title=f"{ratio}s",
                    axis=f"{ratio} (1 is no effect)",
                    estimate="ratio",
                    lower="ratio_lower",
                    upper="ratio_upper",
                    when=_has_terms(model),
                )
                for model, ratio in (("logistic", "Odds ratio"), ("poisson", "Rate ratio"))
            ),
            pictures.Scatter(
                title="Residuals",
                axis="Outcome minus prediction",
                x="prediction",
                x_axis="Predicted {outcome}",
                y="residual",
                line=0,
            ),
        ),
        (
            clearest_effects,
            "On {n} rows, the predictors explain {r_squared:%} of the variation, and their test "
            "together gives {model_p:p}.",
            "On the rows held out, a typical prediction is off by {test_error}.",
        ),
        "Each effect is an association with the other predictors held fixed, not a proven cause.",
    ),
    examples=(
        {"outcome": [52, 47, 35, 33, 21, 12, 61, 50, 49, 38, 30, 27]}
        | _ORDERS
        | {"term": "x1", "output": "coef"},
        {"outcome": [3, 5, 4, 8, 9, 13, 2, 2, 6, 5, 9, 8], "count": [20] * 12, "model": "logistic"}
        | _ORDERS,
        {
            "outcome": [1, 4, 2, 7, 4, 11, 0, 3, 1, 4, 3, 8],
            "exposure": [1, 2] * 6,
            "model": "poisson",
            "train": [True] * 11 + [False],
        }
        | _ORDERS,
    ),
    in_sight=("exposure",),
    formula={
        "outcome": "[Profit]",
        "x1": "[Discount]",
        "x2": "[Region]",
        "term": "x1",
        "output": "coef",
    },
    one_row="one observation, such as an order or a customer",
)

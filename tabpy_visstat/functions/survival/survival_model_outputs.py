"""The outputs of survival_model. In a table, one that the model lacks is null."""

from collections.abc import Callable

from tabpy_visstat.calls.errors import InputError, listed
from tabpy_visstat.calls.outputs import Output, Per, per_group, per_mark
from tabpy_visstat.calls.predictors import TERM
from tabpy_visstat.functions.core.sides import ESTIMATE, LOWER, UPPER, with_limits
from tabpy_visstat.functions.regression.model import (
    WALD_OUTPUTS,
    TermOutput,
    coef_output,
    ratio_outputs,
)
from tabpy_visstat.functions.survival.forecasts import HORIZON_USED, quantile_outputs
from tabpy_visstat.functions.survival.survival_model_analysis import SurvivalModels
from tabpy_visstat.functions.survival.survival_model_arguments import MODELS_WITH


def _refuse_term(analysis: SurvivalModels) -> None:
    if TERM in analysis.call:
        raise InputError(
            "lower and upper are the limits of the curve here, so they cannot go with term.",
            remedy="For a term, ask for time_ratio_lower or coef_lower, or their upper limits.",
            argument=TERM.name,
        )


def _needs(output: str) -> Callable[[SurvivalModels], None]:
    return lambda analysis: analysis.refuse_lacking(output)


OF_A_MARK: tuple[Output[SurvivalModels], ...] = (
    per_mark(
        "survival",
        "The chance of being without the event at this time.",
        lambda a: a.survival(ESTIMATE),
    ),
    per_mark(
        "lower", "The lower limit of `survival`.", lambda a: a.survival(LOWER), check=_refuse_term
    ),
    per_mark(
        "upper", "The upper limit of `survival`.", lambda a: a.survival(UPPER), check=_refuse_term
    ),
    per_mark(
        "hazard",
        "The rate of the event at this time, per unit of time.",
        lambda a: a.own.hazard(a.at),
    ),
    per_mark(
        "median", "The time by which half of such subjects have had the event.", lambda a: a.median
    ),
    per_mark("rmst", "Their mean time without the event, up to `horizon`.", lambda a: a.rmst),
    *quantile_outputs(Per.MARK, SurvivalModels.quantile),
)
OF_A_TERM: tuple[TermOutput[SurvivalModels], ...] = (
    coef_output(
        "The term's effect on the log of time, or for spline and piecewise on minus the log of "
        "the hazard. Positive means a later event."
    ),
    *WALD_OUTPUTS,
    *ratio_outputs(
        "time_ratio",
        "What one unit of the term multiplies the time by. Not for spline and piecewise.",
        lambda a: a.time_ratios,
        prefix="time_ratio_",
        check=_needs("time_ratio"),
    ),
    *ratio_outputs(
        "hazard_ratio",
        f"What it multiplies the hazard by. Only for {listed(MODELS_WITH['hazard_ratio'])}.",
        lambda a: a.hazard_ratios,
        prefix="hazard_ratio_",
        check=_needs("hazard_ratio"),
    ),
)
OF_A_MODEL: tuple[Output[SurvivalModels], ...] = (
    HORIZON_USED,
    per_group(
        "scale",
        "The spread of log time. Not for spline and piecewise.",
        lambda a: a.scale,
        check=_needs("scale"),
    ),
    *with_limits(
        "shape",
        "1 over `scale`: above 1 the hazard rises with time, and below 1 it falls. Only for "
        "weibull and exponential.",
        SurvivalModels.shape,
        Per.GROUP,
        check=_needs("shape"),
    ),
    per_group(
        "log_likelihood", "The log likelihood of the training marks.", lambda a: a.log_likelihood
    ),
    per_group(
        "aic",
        "Akaike's criterion: of models on the same marks, the lowest fits best. Null with "
        "`weight`, whose scale would decide the order.",
        lambda a: a.aic,
    ),
    per_group(
        "fit_gap",
        "The largest distance of `survival` from the Kaplan-Meier curve, at the subjects' own "
        "times. With predictors, that curve is of the Cox-Snell residuals. It needs exact times.",
        lambda a: a.gap.largest,
    ),
)

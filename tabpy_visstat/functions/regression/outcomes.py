"""The arguments of `regression`, and its outcome as a sample of rows."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import NON_NEGATIVE, WHOLE, Column, Role
from tabpy_visstat.calls.errors import Advice, InputError, refuse_where
from tabpy_visstat.calls.options import EACH_OR_TOTAL, FREQUENCY, choice
from tabpy_visstat.functions.core.trials import NUMBERS_OR_FLAGS, read_trials
from tabpy_visstat.stats.core.arrays import Bools
from tabpy_visstat.stats.regression.families import LOGISTIC, POISSON
from tabpy_visstat.stats.regression.glm import Sample

FAMILIES = {"linear": None, "logistic": LOGISTIC, "poisson": POISSON}


OUTCOME = Column(
    "outcome",
    "What is predicted; null for a row that is only to be scored. With `count`: for linear, the "
    "mean of that many rows; for logistic, how many of them are true; for poisson, the number of "
    "events on each of them, which a table must confirm with `frequency`.",
    NUMBERS_OR_FLAGS,
    Role.MEASURE,
    required=True,
    if_a_total="If it is their total, as with claims over policies, pass that number as exposure, "
    "and leave out count.",
)
COUNT = Column("count", "The number of rows that the mark stands for.", WHOLE, Role.COUNT)
SD = Column(
    "sd", "For linear, the STDEV of those rows. Null where `count` is 1.", NON_NEGATIVE, Role.SPREAD
)
EXPOSURE = Column(
    "exposure",
    "For poisson, the time or size over which a row's events were counted.",
    NON_NEGATIVE,
)
WEIGHT = Column(
    "weight",
    "The sampling weight of each row. Errors are robust. For a number of rows, use `count`.",
    NON_NEGATIVE,
)
MODEL = choice(
    "model", "For a measurement, for yes or no, or for a number of events.", *FAMILIES, fixed=True
)


def outcome_roles(plan: Call) -> dict[Column[object], Role]:
    return {OUTCOME: {"linear": Role.MEASURE, "logistic": Role.OUTCOME}.get(plan[MODEL], Role.KEY)}


class Outcomes(NamedTuple):
    """For every mark. `unusable` has the reasons for leaving marks out."""

    sample: Sample
    unusable: dict[str, Bools]


def read_outcomes(call: Call, training: Bools) -> Outcomes:
    model, mean, count, squares = call[MODEL], call[OUTCOME].values, call.get(COUNT), None
    if EXPOSURE in call and model != "poisson":
        raise InputError("exposure is only for model='poisson'.", argument=EXPOSURE.name)
    if SD in call and model != "linear":
        refuse_where(call[SD] > 0, "sd is only for model='linear', but is above 0 at {mark}.")
    unusable = {"outcome is null": np.isnan(mean)}
    if model == "logistic":
        _refuse_unless_whole(mean, "true/false, 0/1 or a number of positives")
        mean = positives = read_trials(call, OUTCOME).successes
        if count is not None:
            mean = positives / count
            squares = positives * (1 - mean)
    elif model == "poisson":
        _refuse_unless_whole(mean * training, "a whole number of events")
        if count is not None and call.in_table and not call[FREQUENCY] and (count > 1).any():
            raise InputError(
                "outcome beside a count has two readings in a Poisson model.",
                remedy=f"{EACH_OR_TOTAL} {OUTCOME.if_a_total}",
                argument=FREQUENCY.name,
            )
    elif count is not None:
        if SD not in call:
            raise InputError(
                "count needs sd in a linear model.",
                remedy=Advice(
                    "Pass the SD of the rows that each stands for: a column of 0 if all are equal.",
                    view="Pass the outcome's STDEV too, or 0 if the rows of a mark are all equal.",
                ),
                argument=SD.name,
            )
        squares = np.where(count > 1, (count - 1) * call[SD] ** 2, 0)
        unusable["sd is null"] = np.isnan(squares)
    for column in (COUNT, EXPOSURE, WEIGHT):
        if column in call:
            unusable[f"{column.name} is null"] = np.isnan(call[column])
            unusable[f"{column.name} is 0"] = call[column] == 0
    if EXPOSURE in call:
        refuse_where(
            (call[EXPOSURE] == 0) & (mean > 0) & training,
            "there are events with an exposure of 0 at {mark}.",
            "Correct the exposure, or exclude that row.",
            EXPOSURE.name,
        )
    return Outcomes(Sample(mean, count, squares, call.get(EXPOSURE), call.get(WEIGHT)), unusable)


def _refuse_unless_whole(outcome: np.ndarray, kind: str) -> None:
    refuse_where(
        (outcome < 0) | (np.floor(outcome) < outcome),
        f"outcome must be {kind} in this model, but at {{mark}} it is not.",
        "For a share, pass the positives with count; for a rate, the events with exposure.",
        OUTCOME.name,
    )

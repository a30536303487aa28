"""The marks that a model is meant to learn from."""

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.columns import SET, Column, Learning
from tabpy_visstat.stats.core.arrays import Bools

TRAIN = Column(
    "train",
    "The marks that the model learns from; by default all.",
    SET,
    learning=Learning.TO_PREDICT,
)


def in_training(call: Call) -> Bools:
    """Every mark, unless `train` is given."""
    return call[TRAIN] if TRAIN in call else np.ones(call.size, bool)


def trainable(call: Call) -> Bools:
    """Those of them that have every predictor."""
    marks = in_training(call).copy()
    for predictor in call.predictors:
        if predictor.has_nulls:
            marks &= ~predictor.null
    return marks

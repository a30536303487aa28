"""Confidence intervals for means."""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.arrays import Floats
from tabpy_visstat.stats.critical import normal_critical, t_critical
from tabpy_visstat.stats.moments import Moments


class MeanInterval(NamedTuple):
    lower: Floats
    upper: Floats
    se: Floats
    df: Floats
    critical: Floats


def mean_interval(sample: Moments, confidence: float, normal: bool = False) -> MeanInterval:
    """Student's t interval, as R's t.test gives it, or the same with the normal quantile."""
    df = np.where(sample.n > 1, sample.n - 1, np.nan)
    se = sample.sd / np.sqrt(sample.n)
    if normal:
        critical = np.where(sample.n > 1, normal_critical(confidence), np.nan)
    else:
        critical = t_critical(confidence, df)
    # Equal values say nothing of the spread, so an interval of no width would mislead.
    margin = np.where(se > 0, critical * se, np.nan)
    return MeanInterval(sample.mean - margin, sample.mean + margin, se, df, critical)

"""Two-sided critical values."""

import numpy as np
import scipy

from tabpy_visstat.stats.arrays import Floats


def normal_critical(confidence: float) -> float:
    return -float(scipy.special.ndtri((1 - confidence) / 2))


def t_critical(confidence: float, df: Floats) -> Floats:
    """NaN where `df` is not positive."""
    if df.size == 1:
        return -scipy.special.stdtrit(df, (1 - confidence) / 2)
    # Inverting the t distribution is slow, and many groups share a size.
    distinct, position = np.unique(df, return_inverse=True)
    return -scipy.special.stdtrit(distinct, (1 - confidence) / 2)[position]

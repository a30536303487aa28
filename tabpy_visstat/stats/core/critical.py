"""Two-sided critical values and p-values."""

from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Floats

FEW_GROUPS = 30


@lru_cache(maxsize=16)
def normal_critical(confidence: float) -> float:
    # Loading SciPy for this alone would take a quarter of a small command's time.
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def t_critical(confidence: float, df: Floats) -> Floats:
    """NaN where `df` is not positive."""
    return -once_each(lambda distinct: scipy.special.stdtrit(distinct, (1 - confidence) / 2), df)


def one_df_p(chi_squared: Floats) -> Floats:
    """By way of the normal curve, which is many times quicker."""
    return 2 * scipy.special.ndtr(-np.sqrt(chi_squared))


def t_p_value(t: Floats, df: Floats) -> Floats:
    return 2 * scipy.special.stdtr(df, -np.abs(t))


def once_each(quantile: Callable[[np.ndarray], Floats], sizes: np.ndarray) -> Floats:
    """`quantile(sizes)`. Inverting a distribution is slow, and many groups share a size."""
    if sizes.size <= FEW_GROUPS:
        return quantile(sizes)
    import pandas as pd

    position, distinct = pd.factorize(sizes, use_na_sentinel=False)
    return quantile(distinct)[position]

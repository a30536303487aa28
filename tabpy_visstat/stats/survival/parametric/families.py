"""The standard distributions of z, where log(time) = location + scale * z."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Floats

# Where the formulas for the restricted mean give way to slower ones that keep their digits.
LARGEST_EXPONENT = 100
LARGEST_SCALE_FOR_BETA = 0.9
NEARLY_WHOLE = 1e-8
LOG_ROOT_2PI = float(np.log(2 * np.pi) / 2)

# A function of z, its slope, and minus its second derivative.
Expansion = tuple[Floats, Floats, Floats]


class Family(NamedTuple):
    log_chance: Callable[[Floats, Floats], Expansion]
    """Of z and `ended`: the log density where that is 1, and the log survival where it is 0."""
    cumulative_hazard: Callable[[Floats], Floats]
    log_hazard: Callable[[Floats], Floats]
    quantile: Callable[[float], float]
    mean_share: Callable[[Floats, Floats], Floats]
    """Of z and the scale: the restricted mean as a share of its horizon."""


def _extreme_chance(z: Floats, ended: Floats) -> Expansion:
    spent = np.exp(z)
    return ended * z - spent, ended - spent, spent


def _logistic_chance(z: Floats, ended: Floats) -> Expansion:
    spent = _softplus(z)
    rate = np.exp(z - spent) * (1 + ended)
    return ended * (z - spent) - spent, ended - rate, rate * np.exp(-spent)


def _normal_chance(z: Floats, ended: Floats) -> Expansion:
    value, slope, bend = -0.5 * z * z - LOG_ROOT_2PI, -z, ended.copy()
    (running,) = np.logical_not(ended).ravel().nonzero()
    below = slope.take(running)
    log_survival = scipy.special.log_ndtr(below)
    rate = np.exp(value.take(running) - log_survival)
    value.put(running, log_survival)
    slope.put(running, -rate)
    bend.put(running, rate * (rate + below))
    return value, slope, bend


def _softplus(z: Floats) -> Floats:
    """log(1 + exp(z)), several times faster than np.logaddexp."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def _extreme_share(z: Floats, scale: Floats) -> Floats:
    hazard = np.exp(z)
    share = np.exp(scipy.special.gammaln(1 + scale) - scale * z)
    share *= scipy.special.gammainc(scale, hazard)
    # For a horizon this early, the first factor overflows and the second underflows.
    early = scale * z < -LARGEST_EXPONENT
    share[early] = scipy.special.hyp1f1(scale[early], 1 + scale[early], -hazard[early])
    return share


def _normal_share(z: Floats, scale: Floats) -> Floats:
    early = np.exp(scale * (scale / 2 - z) + scipy.special.log_ndtr(z - scale))
    return scipy.special.ndtr(-z) + early


def _logistic_share(z: Floats, scale: Floats) -> Floats:
    first = np.where(z < 0, scale, 1 - scale)
    part = scipy.special.betainc(first, 1 - first, scipy.special.expit(-np.abs(z)))
    share = np.where(z < 0, part, 1 - part) * np.exp(-scale * z) / np.sinc(scale)
    wide = scale > LARGEST_SCALE_FOR_BETA
    # SciPy's function loses its digits where the scale is all but a whole number.
    whole = scale[wide].round()
    power = np.where(np.abs(scale[wide] - whole) < NEARLY_WHOLE, whole + NEARLY_WHOLE, scale[wide])
    share[wide] = scipy.special.hyp2f1(1, power, 1 + power, -np.exp(z[wide]))
    return share


EXTREME_VALUE = Family(
    _extreme_chance, np.exp, lambda z: z, lambda share: np.log(-np.log1p(-share)), _extreme_share
)
FAMILIES = {
    "weibull": EXTREME_VALUE,
    "exponential": EXTREME_VALUE,
    "lognormal": Family(
        _normal_chance,
        lambda z: -scipy.special.log_ndtr(-z),
        lambda z: -0.5 * z * z - LOG_ROOT_2PI - scipy.special.log_ndtr(-z),
        lambda share: scipy.special.ndtri(share),
        _normal_share,
    ),
    "loglogistic": Family(
        _logistic_chance,
        _softplus,
        lambda z: -_softplus(-z),
        lambda share: np.log(share / (1 - share)),
        _logistic_share,
    ),
}

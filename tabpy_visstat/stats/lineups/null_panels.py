"""Null hypotheses for lineups. Each takes the data and gives a function that draws one panel.

Where the model has sufficient statistics, a panel is drawn given their observed values. The real
panel is then one more draw of the same kind, and not the most typical of them.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import ROUNDING_NOISE, moments
from tabpy_visstat.stats.core.sorting import sorted_by_group
from tabpy_visstat.stats.lineups.panel_lines import Lines
from tabpy_visstat.stats.lineups.repeatable import bits_for, normals, portable, positions

Draw = Callable[[RandomState], Floats]


def permuted(y: Floats, strata: Groups) -> Draw:
    places = strata.order()

    def draw(random: RandomState) -> Floats:
        if strata.size == 1:
            return random.permutation(y)
        shuffled = np.empty_like(y)
        shuffled[places] = y[sorted_by_group(random.permutation(y.size).astype(float), strata)[0]]
        return shuffled

    return draw


def residuals(y: Floats, lines: Lines) -> Floats:
    """Exactly zero in a group that its line fits up to rounding error."""
    groups, residual = lines.groups, lines.residual(y)
    exact = groups.max(np.abs(residual)) <= ROUNDING_NOISE * groups.max(np.abs(y))
    return np.where(groups.expand(exact | (lines.df < 1)), 0, residual)


def rotated(y: Floats, lines: Lines) -> Draw:
    """The same line and residual sum of squares, with normal residuals (Langsrud 2005)."""
    groups, residual = lines.groups, residuals(y, lines)
    fitted, squares = y - residual, groups.sum(residual * residual)

    def draw(random: RandomState) -> Floats:
        noise = lines.residual(normals(random, y.size))
        noise_squares = np.where(squares > 0, groups.sum(noise * noise), 1)
        return fitted + noise * groups.expand(np.sqrt(squares / noise_squares))

    return draw


def permuted_residuals(y: Floats, lines: Lines, strata: Groups) -> Draw:
    residual = residuals(y, lines)
    fitted, shuffle = y - residual, permuted(residual, strata)
    return lambda random: fitted + shuffle(random)


def bootstrapped_residuals(y: Floats, lines: Lines, strata: Groups) -> Draw:
    residual = residuals(y, lines)
    fitted, pool = y - residual, residual[strata.order()]
    sizes, starts = strata.expand(strata.rows), strata.expand(strata.starts)
    return lambda random: fitted + pool[starts + positions(random, sizes, y.size)]


def _normal(y: Floats, strata: Groups) -> Draw:
    return rotated(y, Lines(None, strata))


def _lognormal(y: Floats, strata: Groups) -> Draw:
    logs = _normal(np.log(y), strata)
    bits = strata.expand(bits_for(*moments(y, strata)[1:]))
    return lambda random: portable(np.exp(logs(random)), bits)


def _exponential(y: Floats, strata: Groups) -> Draw:
    rescale = _to_the_same_total(y, strata)
    return lambda random: rescale(portable(random.standard_exponential(y.size)))


def _gamma(y: Floats, strata: Groups) -> Draw:
    _, mean, sd = moments(y, strata)
    shape = strata.expand(np.where(sd > 0, np.square(mean / sd), 1))
    bits, rescale = strata.expand(bits_for(mean, sd)), _to_the_same_total(y, strata)
    return lambda random: rescale(portable(random.standard_gamma(shape), bits))


def _to_the_same_total(y: Floats, strata: Groups) -> Callable[[Floats], Floats]:
    total = strata.sum(y)
    return lambda drawn: drawn / strata.expand(strata.sum(drawn)) * strata.expand(total)


def _uniform(y: Floats, strata: Groups) -> Draw:
    lowest, highest = strata.expand(strata.min(y)), strata.expand(strata.max(y))

    def draw(random: RandomState) -> Floats:
        share = random.random_sample(y.size)
        share -= strata.expand(strata.min(share))
        share /= strata.expand(np.where(strata.rows > 1, strata.max(share), 1))
        return np.where(share == 1, highest, lowest + share * (highest - lowest))

    return draw


def _poisson(y: Floats, strata: Groups) -> Draw:
    """Given its total a stratum is multinomial: halve it, and its total, down to single rows."""
    places, totals = strata.order(), strata.sum(y).astype(np.int32)

    def draw(random: RandomState) -> Floats:
        sizes, counts = strata.rows, totals
        while sizes.size < y.size:
            half = sizes // 2
            left = random.binomial(counts, half / sizes)
            sizes = np.column_stack([half, sizes - half]).ravel()
            counts = np.column_stack([left, counts - left]).ravel()[sizes > 0]
            sizes = sizes[sizes > 0]
        drawn = np.empty_like(y)
        drawn[places] = counts
        return drawn

    return draw


DISTRIBUTIONS: dict[str, Callable[[Floats, Groups], Draw]] = {
    "normal": _normal,
    "lognormal": _lognormal,
    "exponential": _exponential,
    "gamma": _gamma,
    "uniform": _uniform,
    "poisson": _poisson,
}


def from_distribution(y: Floats, strata: Groups, name: str) -> Draw:
    """A stratum with no spread has nothing to fit, and stays as it is."""
    draw, varies = DISTRIBUTIONS[name](y, strata), strata.expand(moments(y, strata).sd > 0)
    return lambda random: np.where(varies, draw(random), y)

"""Separation: directions along which a likelihood rises for ever, as its information fades.

That happens when the predictors tell some outcomes perfectly, as for a category with no events.
Information is measured against a reference, such as that at the start. Matrices have the rows
and columns of the identity for parameters that are not kept.
"""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, all_of, diagonals
from tabpy_visstat.stats.regression.collinearity import apply, cholesky, inverse
from tabpy_visstat.stats.regression.fit import UNDETERMINED_SHARE

# If a search was still crawling when it stopped, a direction runs to infinity where less than
# FADED_SHARE of its information is left, and the next step along it is longer than STILL_MOVING
# standard errors of the start.
FADED_SHARE = 1e-5
STILL_MOVING = 1e-3
# Directions that fade at one rate can come out mixed, so one with up to this many times the share
# of a runaway one counts too.
ALIKE = 100
# A direction with less than this share left counts in any case: the rest is rounding error.
LOST_SHARE = 1e-12


class Limit(NamedTuple):
    """These become the fields of the same names in `Fit`."""

    covariance: Floats
    separated: Bools
    escape: Floats


def shares(information: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """Directions, as columns, in which the reference is 1, and the information in each."""
    whitening = np.linalg.inv(np.linalg.cholesky(reference))
    values, vectors = np.linalg.eigh(whitening @ information @ whitening.mT)
    return whitening.mT @ vectors, values


def limit(information: Floats, reference: Floats, step: Floats, crawling: Bools) -> Limit:
    """Newton's method speeds up near a finite maximum, but keeps `crawling` to an infinite one."""
    _, sound = cholesky(information - FADED_SHARE * reference, np.zeros(reference.shape[:2]))
    separated, escape = np.zeros(len(reference), bool), np.zeros(reference.shape)
    if all_of(sound):
        return Limit(inverse(information), separated, escape)
    doubted, covariance = ~sound.all(axis=1), np.empty(reference.shape)
    covariance[~doubted] = inverse(information[~doubted])
    directions, share = shares(information[doubted], reference[doubted])
    largest = diagonals(reference[doubted]).max(axis=1, keepdims=True)
    rounding = np.finfo(float).eps * largest * (directions * directions).sum(axis=1)
    along = np.einsum("gij,gi->gj", directions, apply(reference[doubted], step[doubted]))
    running = crawling[doubted, np.newaxis] & (share < FADED_SHARE) & (abs(along) > STILL_MOVING)
    alike = ALIKE * np.abs(share * running).max(axis=1, keepdims=True)
    faded = share < np.maximum(np.minimum(alike, FADED_SHARE), np.maximum(LOST_SHARE, rounding))
    separated[doubted] = faded.any(axis=1)
    covariance[doubted] = combined(directions, 1 / np.where(faded, np.inf, share))
    # Positive for a combination with more than UNDETERMINED_SHARE of its variance in `faded`.
    leaning = (faded - UNDETERMINED_SHARE) * faded.any(axis=1, keepdims=True)
    escape[doubted] = combined(directions, leaning)
    return Limit(covariance, separated, escape)


def combined(directions: Floats, weights: Floats) -> Floats:
    return (directions * weights[:, np.newaxis, :]) @ directions.mT

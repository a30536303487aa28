"""Newton's method for all groups at once. A model supplies its likelihood.

Tolerances are for standardised columns, and for weights that are not far below 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, all_of, any_of, diagonals
from tabpy_visstat.stats.regression import separation
from tabpy_visstat.stats.regression.collinearity import (
    apply,
    cholesky,
    independent_columns,
    pairs,
    restricted,
    solve_factored,
    solved_alone,
)
from tabpy_visstat.stats.regression.fit import Derivatives, Fit
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.regression.stacks import weighted

# It may move the parameters to a better point, if it then gives the derivatives there.
Likelihood = Callable[[Floats], Derivatives]

MOST_EVALUATIONS = 100
# This bounds the time of a search that fails. At the size limit it leaves 45 steps.
MOST_VALUES_VISITED = 2_700_000_000
MOST_HALVINGS = 30
# The search ends when the next step's squared length, in standard errors, is within this range.
# Where in it depends on the size of the log-likelihood, and so of the rounding.
SETTLED = 1e-12, 1e-9
ROUNDING = 1e-15
LIKELIHOOD_NOISE = 1e-11
# A rare term can ask for a step that would overflow. So a step longer than this many squared
# standard errors may move the linear predictor only as far as it has come, and a little further.
LONG_STEP = 0.1
LONGEST_FIRST_MOVE = 10.0
# Steps that shrink by less than this factor are not closing in on a maximum.
CRAWL = 1e-4
# The likelihood is narrowed to the unfinished groups once they have under this share of rows.
NARROW_AT = 0.4


class Inexact(NamedTuple):
    """For a likelihood that is itself approximate: what to add to SETTLED, and to the fall in the
    log-likelihood that is put down to noise."""

    settled: float
    noise: float


class _Point(NamedTuple):
    """`gain` is the squared length of the next `step`, in standard errors. `reach` is how far
    that step may change the linear predictor."""

    parameters: Floats
    log_likelihood: Floats
    information: Floats
    step: Floats
    gain: Floats
    last_gain: Floats
    reach: Floats


class _Criteria(NamedTuple):
    kept: Bools
    reference: Floats
    tolerance: Floats
    noise: Floats


@np.errstate(all="ignore")
def maximise(
    likelihood: Likelihood,
    x: Matrix,
    start: Floats,
    reference: Floats | None = None,
    size: Floats | None = None,
    narrow: Callable[[Ints], Likelihood] | None = None,
    inexact: Inexact | None = None,
    evaluations: int = MOST_EVALUATIONS,
    row_visits: float | None = None,
    hopeless: Bools | None = None,
) -> Fit:
    """Parameters are groups by the columns of `x`, and then any others, such as a log scale.

    Collinearity and separation are judged against `reference`. It is the information at `start`
    unless given, as it must be if the likelihood is not concave. For `size`, see
    `independent_columns`. `narrow` gives the likelihood of only some groups, which saves time
    when a few take many more steps than the rest. The search gives up after `evaluations`, or
    once the rows of all its evaluations would come to more than `row_visits`. It does not start in
    groups that are known to be `hopeless`.
    """
    at_start = likelihood(start)
    reference = at_start.information if reference is None else reference
    usable = _is_finite(at_start) & (x.groups.rows > 0)
    kept = independent_columns(reference, size) & usable[:, np.newaxis]
    magnitude = np.abs(at_start.log_likelihood) + 1
    rounding = ROUNDING * magnitude
    tolerance = np.minimum(rounding + SETTLED[0], SETTLED[1]) + rounding * rounding
    noise = LIKELIHOOD_NOISE * magnitude
    if inexact:
        tolerance, noise = tolerance + inexact.settled, noise + inexact.noise
    criteria = _Criteria(kept, restricted(reference, kept), tolerance, noise)
    zero = np.zeros(len(start))
    never, reach = zero + np.inf, zero + LONGEST_FIRST_MOVE
    point = _point(start, at_start, kept, criteria.reference, never, reach)
    if hopeless is not None:
        point.gain[hopeless] = np.nan
    if row_visits is None:
        row_visits = MOST_VALUES_VISITED / max(len(x.dense) + 2 * len(x.sparse), 1)
    point = _climb(likelihood, x, point, criteria, narrow, evaluations, row_visits)
    converged = usable & (point.gain <= tolerance)
    covariance, separated, escape = separation.limit(
        point.information, criteria.reference, point.step, point.gain > CRAWL * point.last_gain
    )
    last_step, log_likelihood = point.step, point.log_likelihood
    if not all_of(kept):
        covariance, escape = covariance * pairs(kept), escape * pairs(kept)
    if not all_of(settled := converged & ~separated):
        last_step = last_step * settled[:, np.newaxis]
        log_likelihood = np.where(converged, log_likelihood, np.nan)
    found = point.parameters + last_step
    return Fit(
        found, covariance, kept, converged, separated, escape, log_likelihood, at_start, last_step
    )


def _climb(
    likelihood: Likelihood,
    x: Matrix,
    point: _Point,
    criteria: _Criteria,
    narrow: Callable[[Ints], Likelihood] | None,
    evaluations: int,
    row_visits: float,
) -> _Point:
    """Each group's step is halved until its likelihood does not fall."""
    kept, reference, tolerance, noise = criteria
    share: Floats | None = None
    extent = np.concatenate([x.extent, [1] * (kept.shape[1] - x.width)])
    for left in range(evaluations, 0, -1):
        going = point.gain > tolerance
        if share is not None:
            going &= share > 0.5**MOST_HALVINGS
        if not (unfinished := np.count_nonzero(going)):
            break
        if (
            narrow
            and unfinished < going.size
            and going @ x.groups.rows < NARROW_AT * x.groups.codes.size
        ):
            return _climb_some(np.flatnonzero(going), x, point, criteria, narrow, left, row_visits)
        if (row_visits := row_visits - x.groups.codes.size) < 0:
            break
        step, reach = point.step, point.reach
        if any_of(point.gain > LONG_STEP):
            step, move = _within_reach(x, extent, step, reach)
            reach = reach + weighted(move, share)
        if share is not None or unfinished < going.size:
            step = step * weighted(going.astype(float), share)[:, np.newaxis]
        trial = point.parameters + step
        there = likelihood(trial)
        better = (there.log_likelihood >= point.log_likelihood - noise) & going & _is_finite(there)
        if all_of(better):
            point, share = _point(trial, there, kept, reference, point.gain, reach), None
            continue
        own = kept & better[:, np.newaxis]
        reached = _point(trial, there, own, restricted(reference, own), point.gain, reach)
        point = _replaced(point, better, _Point(*(part[better] for part in reached)))
        share = np.where(better, 1, 0.5 if share is None else share / 2)
    return point


def _climb_some(
    chosen: Ints,
    x: Matrix,
    point: _Point,
    criteria: _Criteria,
    narrow: Callable[[Ints], Likelihood],
    evaluations: int,
    row_visits: float,
) -> _Point:
    reached = _climb(
        narrow(chosen),
        x.of_groups(chosen)[0],
        _Point(*(part[chosen] for part in point)),
        _Criteria._make(part[chosen] for part in criteria),
        lambda fewer: narrow(chosen[fewer]),
        evaluations,
        row_visits,
    )
    return _replaced(point, chosen, reached)


def _replaced(point: _Point, groups: Bools | Ints, by: _Point) -> _Point:
    point = _Point(*(part.copy() for part in point))
    for whole, part in zip(point, by, strict=True):
        whole[groups] = part
    return point


def _point(
    parameters: Floats,
    at: Derivatives,
    kept: Bools,
    reference: Floats,
    last_gain: Floats,
    reach: Floats,
) -> _Point:
    score, information = at.score, at.information
    if not all_of(kept):
        score, information = np.where(kept, score, 0), restricted(information, kept)
    step = _step(score, information, reference)
    gain = np.vecdot(step, score)
    return _Point(parameters, at.log_likelihood, information, step, gain, last_gain, reach)


def _step(score: Floats, information: Floats, reference: Floats) -> Floats:
    """Where the likelihood curves upward, the step takes it to curve down, and so still climbs."""
    if (step := solved_alone(information, score[0])) is not None:
        return step
    least = separation.LOST_SHARE * diagonals(information)
    factor, positive = cholesky(information, np.abs(least))
    step, concave = solve_factored(factor, score), positive.all(axis=1)
    if not concave.all():
        directions, share = separation.shares(information[~concave], reference[~concave])
        inverse = separation.combined(directions, 1 / np.maximum(np.abs(share), ROUNDING))
        step[~concave] = apply(inverse, score[~concave])
    return step


def _within_reach(x: Matrix, extent: Floats, step: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """The step, shortened if it must be, and a bound on how far it changes any row's linear
    predictor, or a parameter past the columns. `extent` is `x.extent`, then 1 for each such."""
    move = np.abs(step).dot(extent)
    if not any_of(move > reach):
        return step, move
    further = np.abs(step[:, x.width :]).max(axis=1, initial=0)
    move = np.maximum(x.groups.max(np.abs(x.times(step))), further)
    return step * np.fmin(1, reach / move)[:, np.newaxis], np.fmin(move, reach)


def _is_finite(at: Derivatives) -> Bools:
    return np.isfinite(at.log_likelihood + np.add.reduce(at.information, (1, 2)))

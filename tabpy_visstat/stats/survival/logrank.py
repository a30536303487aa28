"""The weighted, stratified log-rank test. Matches R's survdiff.

With many groups, the covariance of their scores is never built. Multiplying by it takes one pass
over the rows, so conjugate gradients give the statistic in linear time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Floats, Ints, all_of
from tabpy_visstat.stats.core.batches import slices
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.regression.collinearity import inverse, unexplained
from tabpy_visstat.stats.regression.stacks import gram, weighted
from tabpy_visstat.stats.survival.group_counts import GroupCounts, just_before
from tabpy_visstat.stats.survival.risk_sets import RiskSets

MOST_ITERATIONS = 500
# The statistic's error is of the order of this squared.
RESIDUAL_TOLERANCE = 1e-8
# Eigenvalues of a correlation matrix below this are taken for 0.
RANK_TOLERANCE = 1e-10
MOST_GROUPS_FOR_A_MATRIX = 12
CELLS_AT_ONCE = 50_000

# From the numbers at risk, the hazard, and the steps of each stratum.
WEIGHTS: dict[str, Callable[[Floats, Floats, Runs], Floats | None]] = {
    "logrank": lambda at_risk, hazard, runs: None,
    "peto": lambda at_risk, hazard, runs: just_before(runs.accumulate(np.multiply, 1 - hazard), 1),
    "wilcoxon": lambda at_risk, hazard, runs: at_risk,
    "tarone-ware": lambda at_risk, hazard, runs: np.sqrt(at_risk),
}


class ChiSquared(NamedTuple):
    """`statistic` is NaN if `df` is 0, or if it was not found in MOST_ITERATIONS."""

    statistic: float
    df: int

    @property
    def p(self) -> float:
        return float(scipy.special.chdtrc(self.df, self.statistic))


def expected_events(counts: GroupCounts) -> Floats:
    """Each group's share of the events, had all the same hazard."""
    if counts.groups.size > MOST_GROUPS_FOR_A_MATRIX:
        return counts.groups.sum(counts.sets.sum_over_steps(counts.sets.hazard))
    return counts.at_risk.dot(counts.pooled.hazard)


def _variance(at_risk: Floats, events: Floats, hazard: Floats, weight: Floats | None) -> Floats:
    """The hypergeometric variance of a step, per subject at risk."""
    variance = at_risk - events
    variance *= hazard
    variance /= np.maximum(at_risk - 1, 1)
    return variance if weight is None else variance * weight**2


def pair_statistics(counts: GroupCounts, first: Ints, second: Ints, method: str) -> Floats:
    """The chi-squared of each pair of groups, on their rows alone. NaN with nothing to compare."""
    statistics = np.empty(first.size)
    for part in slices(first.size, CELLS_AT_ONCE // counts.steps.size):
        own, other = counts.at_risk[first[part]], counts.at_risk[second[part]]
        observed, events = counts.events[first[part]], counts.events[second[part]]
        events += observed
        at_risk = np.maximum(own + other, 1)
        hazard = events / at_risk
        weight = WEIGHTS[method](at_risk, hazard, counts.runs)
        observed -= own * hazard
        own *= other
        own /= at_risk
        variance = np.vecdot(_variance(at_risk, events, hazard, weight), own)
        variance[variance <= 0] = np.nan
        statistics[part] = np.square(np.add.reduce(weighted(observed, weight), 1)) / variance
    return statistics


def logrank_test(counts: GroupCounts, method: str) -> ChiSquared:
    if counts.groups.size > MOST_GROUPS_FOR_A_MATRIX:
        return _without_a_matrix(counts.sets, counts.groups, method)
    at_risk, events, hazard = counts.pooled
    weight = WEIGHTS[method](at_risk, hazard, counts.runs)
    score = np.add.reduce(weighted(counts.events, weight), 1) - counts.at_risk.dot(
        weighted(hazard, weight)
    )
    per_pair = _variance(at_risk, events, hazard, weight) / at_risk
    covariance = gram(counts.at_risk[np.newaxis], -per_pair)[0]
    diagonal = covariance.ravel()[:: score.size + 1]
    diagonal[:] = 0
    diagonal -= np.add.reduce(covariance, 1)
    # The scores add up to 0, so the last says nothing more.
    return chi_squared(score[:-1], covariance[:-1, :-1])


def chi_squared(score: Floats, covariance: Floats) -> ChiSquared:
    """The degrees of freedom are the rank of the covariance."""
    if score.size and all_of(unexplained(covariance[np.newaxis])):
        return ChiSquared(
            float(score.dot(inverse(covariance[np.newaxis])[0]).dot(score)), score.size
        )
    varies = covariance.diagonal() > 0
    scale = covariance.diagonal()[varies] ** -0.5
    values, vectors = np.linalg.eigh(covariance[varies][:, varies] * scale * scale[:, np.newaxis])
    kept = values > RANK_TOLERANCE
    if not kept.any() or values[0] < -RANK_TOLERANCE:
        return ChiSquared(np.nan, 0)
    along = (score[varies] * scale) @ vectors[:, kept]
    return ChiSquared(float(along**2 @ (1 / values[kept])), int(kept.sum()))


def _without_a_matrix(sets: RiskSets, groups: Groups, method: str) -> ChiSquared:
    at_risk = sets.at_risk
    weight = weighted(np.ones(at_risk.size), WEIGHTS[method](at_risk, sets.hazard, sets.line.runs))
    score = groups.sum(
        sets.rows.events * weight.take(sets.exit_step) - sets.sum_over_steps(weight * sets.hazard)
    )
    variance = _variance(at_risk, sets.events, sets.hazard, weight)
    exposure = groups.sum(sets.sum_over_steps(variance))
    free = _free_groups(sets, groups, variance, exposure)
    if not free.size:
        return ChiSquared(np.nan, 0)
    per_pair, scale = variance / np.maximum(at_risk, 1), exposure[free] ** -0.5

    def times_covariance(scaled: Floats) -> Floats:
        vector = np.zeros(groups.size)
        vector[free] = scaled * scale
        shared = per_pair * sets.sum_over_subjects(groups.expand(vector))
        return scaled - groups.sum(sets.sum_over_steps(shared))[free] * scale

    covariance = scipy.sparse.linalg.LinearOperator(
        (free.size, free.size), times_covariance, dtype=float
    )
    solution, failed = scipy.sparse.linalg.cg(
        covariance, score[free] * scale, rtol=RESIDUAL_TOLERANCE, maxiter=MOST_ITERATIONS
    )
    return ChiSquared(np.nan if failed else float(solution @ (score[free] * scale)), free.size)


def _free_groups(sets: RiskSets, groups: Groups, variance: Floats, exposure: Floats) -> Ints:
    """Scores sum to zero over groups that share risk sets, so the largest of each is left out."""
    exposed = np.flatnonzero(exposure > 0)
    exposed = exposed[np.argsort(-exposure[exposed])]
    if sets.entry_step is None and sets.line.runs.size == 1:
        return exposed[1:]
    _, largest = np.unique(_components(sets, groups, variance)[exposed], return_index=True)
    return np.delete(exposed, largest)


def _components(sets: RiskSets, groups: Groups, variance: Floats) -> Ints:
    """A label for each group, shared by those that meet in a risk set, directly or by others."""
    runs = sets.line.runs
    passed = np.cumsum(variance > 0)
    entered = runs.expand(passed[runs.first]) if sets.entry_step is None else passed
    first = entered.take(sets.exit_step if sets.entry_step is None else sets.entry_step)
    last = passed.take(sets.exit_step) - 1
    takes_part = first <= last
    first, last, codes = first[takes_part], last[takes_part], groups.codes[takes_part]
    # Steps form one block for as long as some row is at risk at both a step and the next.
    size = passed[-1] + 1
    spanning = np.cumsum(np.bincount(first, minlength=size) - np.bincount(last, minlength=size))
    block = groups.size + np.cumsum(spanning == 0) - (spanning == 0)
    nodes = int(block[-1]) + 1
    edges = scipy.sparse.coo_array((np.ones(codes.size), (codes, block[first])), (nodes, nodes))
    return scipy.sparse.csgraph.connected_components(edges, directed=False)[1][: groups.size]

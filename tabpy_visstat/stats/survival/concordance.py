"""Harrell's concordance of every group, with strata, late entry and weights. Matches R's."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints, any_of
from tabpy_visstat.stats.core.groups import stable_order
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.survival.inversions import later_and_lower
from tabpy_visstat.stats.survival.risk_changes import Changes
from tabpy_visstat.stats.survival.timeline import timeline


def concordance(changes: Changes, score: Floats) -> Floats:
    """Of the pairs of an event and a subject who outlives it in its stratum, the share in which
    the event has the higher score. Equal scores count half. NaN if there is no such pair."""
    groups, moment = changes.groups, changes.moment
    if not moment.size:
        return np.full(groups.size, np.nan)
    # Ranks rise with the stratum, as moments do, so no pair across strata looks concordant.
    rank = timeline(score, changes.strata)[1]
    # In order of rank, the events of one moment make no concordant pair with each other.
    order = stable_order(rank)
    order = order[stable_order(moment[order])]
    rank, mass = rank[order], changes.mass[order]
    by_rank = stable_order(rank)
    distinct_rank = np.empty_like(rank)
    distinct_rank[by_rank] = np.arange(rank.size)
    lower = later_and_lower(distinct_rank, mass if any_of(mass != 1) else None)
    tied = by_rank[(np.bincount(rank) > 1)[rank[by_rank]]]
    if tied.size:
        lower[tied] += _later(mass[tied], rank[tied], moment[tied]) / 2
    events = mass * changes.failed
    pairs = groups.dot(events, _later(mass, changes.strata.codes, moment))
    if changes.mass is not changes.subjects:
        # Late entries cancel weights only up to rounding, but numbers of subjects exactly.
        pairs *= groups.sum(events * _later(changes.subjects, changes.strata.codes, moment)) > 0
    return np.where(pairs > 0, (groups.dot(events, lower) / pairs).clip(0, 1), np.nan)


def _later(mass: Floats, block: Ints, moment: Ints) -> Floats:
    """For each item, the mass at later moments of its block. Both keys are sorted."""
    running, blocks, moments = (
        mass.cumsum(),
        Runs.of_equal(block),
        Runs.of_equal((block << 32) + moment),
    )
    return blocks.expand(running[blocks.last]) - moments.expand(running[moments.last])

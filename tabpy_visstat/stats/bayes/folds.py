"""Seeded cross-validation folds that depend only on which rows there are.

Rows are known by the ranks of their values within their group. So the folds are the same in any
order and any unit, beside any other groups, and whether equal rows come singly or with a count.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from tabpy_visstat.stats.core.arrays import Floats, Ints
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import numbered
from tabpy_visstat.stats.core.sorting import sorted_by_group

Hashes = NDArray[np.uint64]

# Up to this many equal rows are dealt out singly; more are shared out without expanding them.
MOST_DEALT_COPIES = 8


class Folds(NamedTuple):
    """One row of each distinct kind, and (fold by kind) how many such rows each fold holds."""

    rows: Ints
    counts: Floats
    kinds: Ints
    """The kind of every row."""


def stratified_folds(
    columns: Iterable[Floats],
    classes: Ints,
    groups: Groups,
    count: Floats | None,
    folds: int,
    seed: int,
) -> Folds:
    """Equal rows go their separate ways at random. Sharing them out evenly would make every fold
    a copy of the whole, and the cross-validated accuracy as optimistic as the training one."""
    hashes = _mixed(np.full(classes.size, seed, np.uint64), _ranks(classes, groups))
    for column in columns:
        hashes = _mixed(hashes, _ranks(column, groups))
    codes, distinct = pd.factorize(hashes)
    kinds = groups.crossed(Groups(codes, distinct.size))
    rows = kinds.first
    copies = kinds.counted(count)
    few = copies <= MOST_DEALT_COPIES
    singly = np.where(few, copies, 0).astype(np.intp)
    counts = _dealt(hashes[rows], singly, classes[rows], groups.take(rows), folds)
    counts[:, ~few] = _shared(hashes[rows[~few]], copies[~few], folds)
    return Folds(rows, counts, kinds.codes)


def _ranks(values: Floats | Ints, groups: Groups) -> Ints:
    """Dense ranks within each group, with NaN last."""
    distinct, ranks = np.unique(values, return_inverse=True)
    if groups.size == 1:
        return ranks
    ranks = groups.crossed(Groups(ranks, distinct.size)).codes
    return ranks - groups.expand(groups.min(ranks.astype(float))).astype(np.intp)


def _mixed(hashes: Hashes, more: Ints | int) -> Hashes:
    """pandas scrambles integers with the SplitMix64 finaliser, the same on every platform."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    return pd.util.hash_array((hashes + np.uint64(1)) * odd + np.asarray(more).astype(np.uint64))


def _dealt(hashes: Hashes, copies: Ints, classes: Ints, groups: Groups, folds: int) -> Floats:
    """Shuffle each class of each group, then deal the rows round the folds like cards."""
    kind, copy = numbered(copies)
    piles = groups.crossed(Groups(classes, classes.max(initial=0) + 1)).take(kind)
    kind = kind[sorted_by_group(_uniform(_mixed(hashes[kind], copy)), piles)[0]]
    dealt = groups.take(kind)
    turn = np.arange(kind.size) - dealt.expand(dealt.starts)
    counts = np.bincount(turn % folds * copies.size + kind, minlength=folds * copies.size)
    return counts.reshape(folds, -1).astype(float)


def _shared(hashes: Hashes, copies: Floats, folds: int) -> Floats:
    """A multinomial split, by the normal approximation to each fold's binomial share."""
    counts = np.empty((folds, copies.size))
    left = copies.copy()
    for fold in range(folds):
        share = 1 / (folds - fold)
        z = scipy.special.ndtri(_uniform(_mixed(hashes, fold)))
        drawn = left * share + z * np.sqrt(left * share * (1 - share))
        counts[fold] = np.clip(np.rint(drawn), 0, left)
        left -= counts[fold]
    return counts


def _uniform(hashes: Hashes) -> Floats:
    return ((hashes >> np.uint64(12)) + 0.5) / 2**52

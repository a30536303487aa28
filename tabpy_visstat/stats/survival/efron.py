"""Efron's average over tied events, in work that grows with the log of their number.

With d tied events, a smooth function is averaged over the fractions 0, 1/d, ... (d - 1)/d of them
that have left the risk set. Its pole lies at 1 or beyond. So the fractions are cut into panels that
double in length away from 1, and each panel is summed by the Gauss rule for equally spaced points.
"""

from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints, any_of
from tabpy_visstat.stats.core.runs import numbered

MOST_SUMMED_SINGLY = 64
NEAREST_THE_POLE = 15
# The error of a panel falls as 5.8 ** (-2 * nodes): under 1e-12.
PANEL_NODES = 8


class Nodes(NamedTuple):
    """For each node: which tie it is of, its fraction, and its share of that tie's average."""

    tie: Ints
    fraction: Floats
    share: Floats


def node_count(tied: Floats) -> float:
    singly, panels = _layout(tied)
    return float(singly.sum() + PANEL_NODES * panels.sum())


def efron_nodes(tied: Floats) -> Nodes:
    if not any_of(tied > MOST_SUMMED_SINGLY):
        tie, gone = numbered(tied.astype(np.intp))
        return Nodes(tie, gone / (size := tied[tie]), np.reciprocal(size))
    singly, panels = _layout(tied)
    (tie, place), (of_panel, panel) = numbered(singly), numbered(panels)
    start = NEAREST_THE_POLE + 1
    growth = ((tied[of_panel] + 1) / start) ** (1 / panels[of_panel])
    low = np.rint(start * growth**panel)
    high = np.where(panel + 1 < panels[of_panel], np.roll(low, -1), tied[of_panel] + 1)
    offsets, weights = _gauss_rules(high - low)
    tie = np.concatenate([tie, of_panel.repeat(PANEL_NODES)])
    remaining = np.concatenate([place + 1, (low[:, np.newaxis] + offsets).ravel()])
    weight = np.concatenate([np.ones(place.size), weights.ravel()])
    return Nodes(tie, 1 - remaining.astype(float) / tied[tie], weight / tied[tie])


def _layout(tied: Floats) -> tuple[Ints, Ints]:
    few = tied <= MOST_SUMMED_SINGLY
    panels = np.where(few, 0, np.ceil(np.log2((tied + 1) / (NEAREST_THE_POLE + 1))))
    return np.where(few, tied, NEAREST_THE_POLE).astype(np.intp), panels.astype(np.intp)


def _gauss_rules(lengths: Floats) -> tuple[Floats, Floats]:
    """Nodes and weights for sums over 0 ... length - 1, from Gram polynomials (Golub-Welsch)."""
    distinct, position = np.unique(lengths, return_inverse=True)
    length, k = distinct[:, np.newaxis], np.arange(1, PANEL_NODES)
    jacobi = np.zeros((distinct.size, PANEL_NODES, PANEL_NODES))
    jacobi[:, k, k - 1] = k / 2 * np.sqrt((length**2 - k**2) / (4 * k**2 - 1))
    nodes, vectors = np.linalg.eigh(jacobi)
    return (nodes + (length - 1) / 2)[position], (length * vectors[:, 0] ** 2)[position]

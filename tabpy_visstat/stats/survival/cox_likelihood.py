"""Cox's partial likelihood with Breslow's or Efron's ties, for all groups at once.

Changes are first added up in cells: one for each event time, and under Efron's method another for
those who outlive a tie. The sum from a cell to the end of its stratum is then a risk set. Each
term of the likelihood, a node, divides by one such sum, or in a tie by a blend of two neighbours.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, Ints, any_of
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.regression.fit import Derivatives
from tabpy_visstat.stats.regression.matrix import Matrix
from tabpy_visstat.stats.survival.cox_cells import Block, BlockSums, block_sums, cell_blocks, tally
from tabpy_visstat.stats.survival.efron import efron_nodes
from tabpy_visstat.stats.survival.risk_changes import Changes


class Blends(NamedTuple):
    """Efron's nodes. Each blends the risk sets of its tie's cell and the next."""

    tied: Ints
    """The cell of each tie."""
    ties: Groups
    """The nodes, by their tie."""
    pair: Groups
    """Each node's own cell, and then each one's next."""
    node: Ints
    """The node of each of those."""
    shares: Floats
    """Of those two cells. The second is 0 where nobody outlives the tie."""
    overlap: Floats
    """With a and b the sums from those cells, ((1 - f)a + fb)^2 is (1 - f)a^2 + fb^2 less
    f(1 - f)(a - b)^2. This is the factor of that last square."""
    share: Floats
    """Of its tie's events."""
    idle: Ints
    """The cells that these nodes stand in for."""

    @property
    def cell(self) -> Ints:
        return self.pair.codes[: self.share.size]


class PartialLikelihood:
    """`z` has a row for each of the changes. The nodes are the cells, and then any `blends`."""

    def __init__(self, changes: Changes, z: Matrix, efron: bool) -> None:
        self.changes, self.z = changes, z
        self.observed = changes.mass * changes.failed
        time = changes.moment >> 1
        events = np.bincount(time, changes.subjects * changes.failed).astype(float, copy=False)
        has_ties = efron and any_of(tied := events > 1)
        self.cells = Runs.of_equal(changes.moment | ~tied.take(time) if has_ties else time)
        self.first = self.cells.first
        """For each node, its first change, which fails unless the node is idle."""
        self.strata = Runs.of_equal(changes.strata.codes[self.first])
        self.blends = self._blends(events.take(time[self.first])) if has_ties else None
        if self.blends:
            self.first = np.concatenate([self.first, self.first[self.blends.cell]])
        self.weight = self.of_events(self.observed)
        self.node_groups = changes.groups.take(self.first)
        self.observed_sums = z.sums(self.observed)

    def _blends(self, events: Floats) -> Blends:
        """`events` are those at each cell's time."""
        failing = self.changes.failed[self.first]
        (tied,) = (failing & (events > 1)).nonzero()
        tie, fraction, share = efron_nodes(events[tied])
        outlived = self.strata.bounds[self.strata.bounds.searchsorted(tied, "right")] > tied + 1
        cell, outlived, rest = tied[tie], outlived[tie], 1 - fraction
        node = np.arange(self.cells.size, self.cells.size + tie.size)
        return Blends(
            tied,
            Groups(tie, tied.size),
            Groups(np.concatenate([cell, cell + outlived]), self.cells.size),
            np.concatenate([node, node]),
            np.concatenate([rest, fraction * outlived]),
            fraction * rest,
            share,
            np.concatenate([tied, (~failing).nonzero()[0]]),
        )

    def __call__(self, parameters: Floats) -> Derivatives:
        return Point(self, parameters).derivatives()

    def of_events(self, per_change: Floats) -> Floats:
        """Each node's share of a value that is 0 but for those who fail."""
        sums = tally(self.cells, per_change)
        if blends := self.blends:
            sums = np.concatenate([sums, sums[blends.cell] * blends.share])
            sums[blends.idle] = 0
        return sums

    def at_nodes(self, per_change: Floats) -> Floats:
        """The sum over those at risk, or a harmless 1 at an idle node."""
        sums = self.strata.sum_from_each(tally(self.cells, per_change))
        if blends := self.blends:
            parts, count = sums[blends.pair.codes] * blends.shares, blends.share.size
            sums[blends.idle] = 1
            return np.concatenate([sums, parts[:count] + parts[count:]])
        return sums

    def to_cells(self, per_node: Floats) -> Floats:
        """Shares a value among the cells as `at_nodes` blends them."""
        if blends := self.blends:
            return per_node[: self.cells.size] + blends.pair.sum(
                per_node[blends.node] * blends.shares
            )
        return per_node

    def while_at_risk(self, per_node: Floats) -> Floats:
        """For each change, the sum over the nodes whose risk sets it is in."""
        return self.strata.accumulate(np.add, self.to_cells(per_node)).take(self.cells.groups.codes)

    def observed_at(self, per_node: Floats) -> Floats:
        """Each change's weight of events, times the mean of a value over the nodes of its time."""
        if blends := self.blends:
            blended = blends.ties.dot(per_node[self.cells.size :], blends.share)
            per_node = per_node[: self.cells.size].copy()
            per_node[blends.tied] = blended
        return self.observed * per_node.take(self.cells.groups.codes)

    @cached_property
    def blocks(self) -> list[Block]:
        tied = self.blends.tied if self.blends else self.first[:0]
        groups = self.changes.groups.take(self.cells.first)
        return cell_blocks(self.cells, self.strata, groups, tied, self.z.width)


class Point:
    """The likelihood at one set of coefficients.

    Methods take a weight for each node: the likelihood's own, or that times a function of time.
    """

    def __init__(self, likelihood: PartialLikelihood, parameters: Floats) -> None:
        self.likelihood, self.parameters = likelihood, parameters
        self._kept_sums: list[BlockSums] = []
        self.risk = np.exp(likelihood.z.times(parameters))
        self.risk *= likelihood.changes.mass
        self.at_risk = likelihood.at_nodes(self.risk)

    def derivatives(self) -> Derivatives:
        likelihood, weight = self.likelihood, self.likelihood.weight
        value = np.vecdot(likelihood.observed_sums, self.parameters)
        value -= likelihood.node_groups.dot(np.log(self.at_risk), weight)
        expected = self.expected(weight)
        score = likelihood.z.sums(likelihood.observed - expected)
        return Derivatives(value, score, *self.information((weight, expected)))

    def expected(self, weight: Floats) -> Floats:
        """Each change's expected events."""
        return self.risk * self.likelihood.while_at_risk(weight / self.at_risk)

    def information(self, *weightings: tuple[Floats, Floats]) -> list[Floats]:
        """For each of some weights, paired with what is `expected` under it."""
        likelihood, blends = self.likelihood, self.likelihood.blends
        totals, of_risk_sets, of_ties = [], [], []
        for weight, expected in weightings:
            per_node = weight / np.square(self.at_risk)
            totals.append(likelihood.z.gram(expected))
            of_risk_sets.append(likelihood.to_cells(per_node))
            if blends:
                of_ties.append(blends.ties.dot(per_node[likelihood.cells.size :], blends.overlap))
        for block, failing, at_risk in self._sums():
            for total, weight in zip(totals, of_ties, strict=False):
                total[block.groups] += block.tie_stack.gram(failing, weight[block.ties])
            for total, weight in zip(totals, of_risk_sets, strict=False):
                total[block.groups] -= block.stack.gram(at_risk, weight[block.cells])
        return totals

    def _sums(self) -> Iterable[BlockSums]:
        """If there is only one block, it is kept for the test of proportional hazards."""
        blocks = self.likelihood.blocks
        sums = block_sums(self.likelihood.z, self.risk, blocks)
        if len(blocks) == 1:
            self._kept_sums = self._kept_sums or [*sums]
        return self._kept_sums or sums

    def means(self) -> Iterator[tuple[Floats, Floats]]:
        """For each term, its value on each change and its mean at each node."""
        for term in range(self.likelihood.z.width):
            values = self.likelihood.z.column(term)
            yield values, self.likelihood.at_nodes(values * self.risk) / self.at_risk

    def score_residuals(self, emphasis: Floats | float = 1.0) -> Iterator[Floats]:
        """For each term, each change's part in the score, with each node's times `emphasis`."""
        likelihood, weight = self.likelihood, self.likelihood.weight * emphasis
        observed = likelihood.observed_at(np.broadcast_to(emphasis, weight.shape))
        martingale, hazard = observed - self.expected(weight), weight / self.at_risk
        for values, mean in self.means():
            met = self.risk * likelihood.while_at_risk(hazard * mean)
            yield values * martingale - likelihood.observed_at(mean * emphasis) + met

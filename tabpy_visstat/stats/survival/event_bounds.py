"""What is known of each event time: that it lies between two bounds."""

from dataclasses import dataclass

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property


@dataclass(frozen=True)
class Bounds:
    """`count` events in (low, high], or exactly at both if equal. Open sides are infinite.

    The subjects are known only because they had no event up to `entry`, which is 0 for most.
    """

    low: Floats
    high: Floats
    count: Floats
    entry: Floats

    @property
    def exact(self) -> Bools:
        return self.low == self.high

    @cached_property
    def ended(self) -> Bools:
        return self.high < np.inf

    @cached_property
    def last_known(self) -> Floats:
        return np.where(self.ended, self.high, self.low)

    def take(self, rows: Bools | Ints | slice) -> "Bounds":
        return Bounds(self.low[rows], self.high[rows], self.count[rows], self.entry[rows])

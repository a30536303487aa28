"""Nelson's (1984) eight tests for special causes. Each marks the point that completes a pattern."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.batches import in_blocks
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.moments import ROUNDING_NOISE

PATTERNS = {
    1: "beyond a limit",
    2: "nine in a row on one side",
    3: "six in a row rising or falling",
    4: "fourteen in a row alternating",
    5: "two of three beyond 2 sigma",
    6: "four of five beyond 1 sigma",
    7: "fifteen in a row within 1 sigma",
    8: "eight in a row beyond 1 sigma, on both sides",
}


class Patterns:
    """Of points that are sorted by group and then in sequence, with no nulls."""

    def __init__(self, value: Floats, z: Floats, sigma: Floats, groups: Groups) -> None:
        self._value, self._z, self._sigma, self._groups = value, z, sigma, groups
        # In sigmas. Rounding must not push a point over a line that it lies on.
        self._distance = in_blocks(
            lambda value, z, sigma: np.abs(z) - _noise(value, sigma) / sigma, value, z, sigma
        )

    def fired(self, rule: int, sigmas: float) -> Bools:
        match rule:
            case 1:
                return self._distance > sigmas
            case 2:
                return self._most_of(self._side(0), 9, 9)
            case 3:
                return self._most_of(self._step, 5, 5)
            case 4:
                return self._among(self._step * np.roll(self._step, 1) < 0, 12) == 12
            case 5:
                return self._most_of(self._side(2), 2, 3)
            case 6:
                return self._most_of(self._side(1), 4, 5)
            case 7:
                return self._among(self._side(1) == 0, 15) == 15
            case _:
                side = self._side(1)
                return (self._among(side != 0, 8) == 8) & ~self._most_of(side, 8, 8)

    def _side(self, sigmas: float) -> Floats:
        """1 above that many sigmas, -1 as far below, and otherwise 0."""
        return np.sign(self._z) * (self._distance > sigmas)

    @cached_property
    def _first(self) -> Ints:
        return self._groups.expand(self._groups.starts)

    @cached_property
    def _step(self) -> Floats:
        """The direction from the point before."""
        change = self._value - np.roll(self._value, 1)
        follows = self._first < np.arange(change.size)
        return np.sign(change) * (follows & (np.abs(change) > _noise(self._value, self._sigma)))

    def _among(self, holds: Bools, last: int) -> Ints:
        """For how many of its group's `last` points, up to each, something holds."""
        running = np.append(0, np.cumsum(holds))
        return running[1:] - running[np.maximum(np.arange(holds.size) + 1 - last, self._first)]

    def _most_of(self, side: Floats, least: int, last: int) -> Bools:
        """Whether `least` of the `last` points, this one among them, have the same side."""
        up, down = side > 0, side < 0
        return up & (self._among(up, last) >= least) | down & (self._among(down, last) >= least)


def _noise(value: Floats, sigma: Floats) -> Floats:
    """A difference this small is rounding error."""
    return np.abs(value) * ROUNDING_NOISE + sigma * 1e-9

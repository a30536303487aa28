"""The distinct times of each group, with times that differ only by rounding merged."""

from dataclasses import dataclass

import numpy as np

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints, any_of
from tabpy_visstat.stats.core.groups import Groups, stable_order
from tabpy_visstat.stats.core.runs import Runs
from tabpy_visstat.stats.core.sorting import places, sorted_by_group

# R's aeqSurv ties neighbours this close, absolutely or relative to the mean distinct time.
TOLERANCE = float(np.sqrt(np.finfo(float).eps))
# Its absolute rule would tie all times in a very large unit, so here it stops at this share.
WIDEST_RELATIVE_TOLERANCE = 1e-6
MOST_CELLS_PER_ROW = 64
MOST_CELLS = 64_000_000
MOST_STEPS_TO_BISECT = 4096


@dataclass(frozen=True)
class Timeline:
    """Steps in order of group, then time. Each group starts with an origin at minus infinity."""

    time: Floats
    runs: Runs

    @property
    def tolerance(self) -> Floats:
        """For each group, how close a time must be to a step to be tied with it."""
        total = self.runs.sum(np.where(np.isfinite(self.time), np.abs(self.time), 0))
        return _tolerance(total, self.runs.lengths - 1)

    def locate(self, at: Floats, groups: Groups) -> tuple[Ints, Bools]:
        """The last step at or before each `at`, which is not NaN, and whether they are tied."""
        real = np.isfinite(self.time)
        tolerance = groups.expand(self.tolerance)
        reach = at + tolerance
        if groups.size == 1 and min(at.size, self.time.size) <= MOST_STEPS_TO_BISECT:
            step = np.searchsorted(self.time, reach, "right") - 1
        else:
            codes = np.concatenate([self.runs.groups.codes[real], groups.codes])
            order, _ = sorted_by_group(
                np.concatenate([self.time[real], reach]), Groups(codes, groups.size)
            )
            steps = order.size - at.size
            passed = np.empty(order.size, np.intp)
            passed[order] = np.cumsum(order < steps)
            step = passed[steps:] + groups.codes
        return step, at - self.time[step] <= tolerance


def timeline(times: Floats, groups: Groups) -> tuple[Timeline, Ints]:
    """The steps, and the step of each of the times, none of which is NaN."""
    return _by_counting(times, groups) or _by_sorting(times, groups)


def follow_up_steps(
    time: Floats, entry: Floats | None, groups: Groups
) -> tuple[Timeline, Ints, Ints | None]:
    """The steps of the exit and entry times together, and each row's step for both."""
    if entry is None:
        return *timeline(time, groups), None
    twice = Groups(np.tile(groups.codes, 2), groups.size)
    line, step = timeline(np.concatenate([time, entry]), twice)
    return line, step[: time.size], step[time.size :]


def _tolerance(total: Floats, distinct: np.ndarray) -> Floats:
    mean = total / np.maximum(distinct, 1)
    return np.maximum(TOLERANCE * mean, np.minimum(TOLERANCE, WIDEST_RELATIVE_TOLERANCE * mean))


def _by_counting(times: Floats, groups: Groups) -> tuple[Timeline, Ints] | None:
    """Whole numbers in a modest range, such as days, need no sorting and have no near-ties."""
    if not (times.size and times[0].is_integer() and times[-1].is_integer()):
        return None
    origin, highest = np.minimum.reduce(times).item() - 1, np.maximum.reduce(times).item()
    width = int(highest - origin) + 1
    most_cells = min(MOST_CELLS_PER_ROW * times.size + 4096, MOST_CELLS)
    if width * groups.size > most_cells or max(highest, -origin) * TOLERANCE >= 1:
        return None
    cell = times.astype(np.intp)
    if any_of(cell != times):
        return None
    cell -= int(origin)
    if groups.size > 1:
        cell += groups.codes * width
    origins = np.arange(0, width * groups.size + 1, width)
    cells, step = _occurring(cell, origins)
    runs = Runs(cells.searchsorted(origins))
    time = cells[:-1] + origin
    if groups.size > 1:
        time -= runs.expand(origins[:-1])
    time[runs.first] = -np.inf
    return Timeline(time, runs), step


def _occurring(cell: Ints, origins: Ints) -> tuple[Ints, Ints]:
    """The distinct cells with the origins, and the position of each `cell` among them."""
    if origins[-1] <= 4 * cell.size + 16_384:
        occurs = np.zeros(origins[-1] + 1, bool)
        occurs[cell] = occurs[origins] = True
        cells, rank = occurs.nonzero()[0], np.empty(occurs.size, np.intp)
        rank[cells] = np.arange(cells.size)
        return cells, rank.take(cell, out=cell, mode="clip")
    every = np.concatenate([cell, origins])
    order = stable_order(every)
    ordered = every.take(order)
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    return ordered[is_new], places(order, is_new)[: cell.size]


def _by_sorting(times: Floats, groups: Groups) -> tuple[Timeline, Ints]:
    """The origins are sorted along with the times."""
    codes = np.concatenate([groups.codes, np.arange(groups.size)])
    padded = np.empty(codes.size)
    padded[: times.size], padded[times.size :] = times, -np.inf
    order, ordered = sorted_by_group(padded, Groups(codes, groups.size))
    stretches = Runs(np.concatenate([[0], groups.rows + 1]).cumsum())
    gap, ordered[stretches.first] = padded, 0
    np.subtract(ordered[1:], ordered[:-1], out=gap[1:])
    gap[stretches.first], gap[stretches.first[groups.rows > 0] + 1] = 0, np.inf
    distinct = gap > 0
    tolerance = _tolerance(
        stretches.sum(np.abs(ordered) * distinct), np.add.reduceat(distinct, stretches.first)
    )
    new = gap > (tolerance if groups.size == 1 else stretches.expand(tolerance))
    new[stretches.first], ordered[stretches.first] = True, -np.inf
    starts = new.nonzero()[0]
    line = Timeline(ordered[starts], Runs(starts.searchsorted(stretches.bounds)))
    return line, places(order, new)[: times.size]

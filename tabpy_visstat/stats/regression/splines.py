"""Natural cubic splines with knots at each group's quantiles. The columns match R's ns."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.core.sorting import sorted_by_group

# As in R, a knot that falls on an end moves this share of the way to the next one.
KNOT_SHIFT = 1 / 8


def spline_knots(value: Floats, groups: Groups, count: Floats | None, df: int) -> Floats:
    """Groups by df + 1 knots, from the least value to the greatest. NaN where those are equal."""
    if not value.size:
        return np.full((groups.size, df + 1), np.nan)
    order, _ = sorted_by_group(value, groups)
    through = np.cumsum(np.ones(value.size) if count is None else count[order])
    size = groups.counted(count)[:, np.newaxis]
    place = (size - 1) * np.arange(df + 1) / df
    before = np.cumsum(size)[:, np.newaxis] - size
    low, high = (
        value[order.take(np.searchsorted(through, before + rank, "right"), mode="clip")]
        for rank in (np.floor(place), np.ceil(place))
    )
    knots = low + (high - low) * (place % 1)
    knots[(size[:, 0] == 0) | (knots[:, 0] == knots[:, -1])] = np.nan
    for view in (knots, knots[:, ::-1]):
        on_end = view == view[:, :1]
        following = np.take_along_axis(view, on_end.sum(axis=1, keepdims=True), axis=1)
        on_end[:, 0] = False
        np.copyto(view, view + (following - view) * KNOT_SHIFT, where=on_end)
    return knots


def natural_spline(value: Floats, groups: Groups, knots: Floats) -> Floats:
    """df by rows. It is straight past the outer knots, and 0 in a group without knots."""
    df, flat = knots.shape[1] - 1, np.isnan(knots[:, 0])
    knots = np.where(flat[:, np.newaxis], np.arange(df + 1), knots)
    weights = _natural_weights(knots) * ~flat[:, np.newaxis, np.newaxis]
    inside = np.clip(value, groups.expand(knots[:, 0]), groups.expand(knots[:, -1]))
    piece = np.zeros(value.size, np.intp)
    for knot in knots.T[1:-1]:
        piece += inside >= groups.expand(knot)
    padded = np.pad(knots, ((0, 0), (2, 2)), "edge")
    first_knot = groups.codes * padded.shape[1] + piece
    gaps = [inside - padded.take(first_knot + at) for at in range(6)]
    # De Boor's recurrence, for the four B-splines that are not 0 in a piece.
    heights = [np.ones(value.size)]
    for degree in (1, 2, 3):
        raised = [np.zeros(value.size)]
        for at, height in enumerate(heights):
            left, right = gaps[3 - degree + at], gaps[3 + at]
            share = height / (left - right)
            raised[-1] -= right * share
            raised.append(left * share)
        heights = raised
    if (beyond := value - inside).any():
        for at, side, (start, end) in ((0, np.minimum, (0, 1)), (2, np.maximum, (-2, -1))):
            rise = 3 * side(beyond, 0) / groups.expand(knots[:, end] - knots[:, start])
            heights[at] -= rise
            heights[at + 1] += rise
    first = groups.codes * (df + 3) + piece
    columns = np.zeros((df, value.size))
    for column, own in zip(columns, weights.transpose(2, 0, 1), strict=True):
        for at, height in enumerate(heights):
            column += height * own.ravel()[first + at]
    return columns


def _natural_weights(knots: Floats) -> Floats:
    """Groups by B-splines by df: the mixtures that are 0 at the start and unbent at both ends."""
    groups, df = len(knots), knots.shape[1] - 1
    bend = np.zeros((groups, df + 3, 2))
    for end, way in enumerate((1, -1)):
        ordered = knots[:, ::way]
        near, far = (1 / (ordered[:, at] - ordered[:, 0]) for at in (1, min(2, df)))
        bend[:, ::way, end][:, :3] = (near * np.array([near, -near - far, far])).T
    weights = np.zeros((groups, df + 3, df))
    weights[:, 1:] = np.linalg.qr(bend[:, 1:], "complete").Q[:, :, 2:]
    return weights

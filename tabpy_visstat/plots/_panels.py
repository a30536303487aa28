"""The grid of a lineup: numbered panels on one scale, with nothing else to tell them apart."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabpy_visstat.plots import _style as style

PANEL_INCHES = 1.45


def panel_grid(count: int, x: np.ndarray, y: np.ndarray) -> tuple[Figure, list[Axes]]:
    """`x` and `y` hold what all the panels draw. There are no axes, which viewers should ignore."""
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    inches = max(PANEL_INCHES, style.WIDTH / columns)
    height = rows * inches + 0.4
    figure = Figure(figsize=(columns * inches, height))
    grid = figure.add_gridspec(
        rows, columns, left=0.01, right=0.99, bottom=0.01, top=1 - 0.4 / height
    )
    grid.update(wspace=0.04, hspace=0.04)
    style.add_title(figure, "Which panel is the most different?", 1 - 0.1 / height)
    panels = [figure.add_subplot(grid[at]) for at in range(count)]
    limits = {"xlim": _limits(x), "ylim": _limits(y)}
    for number, axes in enumerate(panels, 1):
        axes.set(xticks=[], yticks=[], **limits)
        axes.spines[:].set_color("#c8c8c8")
        axes.text(0.03, 0.97, str(number), transform=axes.transAxes, va="top", size=9, zorder=5)
    return figure, panels


def _limits(values: np.ndarray) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.08 * (high - low) or 1
    return low - margin, high + margin


def dot_size(points: int) -> float:
    return float(np.clip(800 / points, 1, 12))

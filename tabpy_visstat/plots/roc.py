"""An ROC curve for each group."""

import numpy as np
from matplotlib.figure import Figure

from tabpy_visstat.calls.pictures import Roc
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import by_group

# Finer than a picture's dots.
MOST_POINTS = 4_000


def draw(tables: Tables, chart: Roc) -> Figure:
    results = tables.columns(chart.table)
    x, y = 1 - results[chart.specificity], results[chart.sensitivity]
    figure, plots, part = by_group(tables, chart, ~np.isnan(x + y))
    for axes, rows in plots:
        path = rows[np.argsort(x[rows] + y[rows])]
        path = np.append(path[:: 1 + path.size // MOST_POINTS], path[-1])
        axes.plot([0, *x[path]], [0, *y[path]], color=style.BLUE, linewidth=1.7)
        axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8)
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), xlabel="False alarms (1 - specificity)")
        style.in_percent(axes.xaxis, axes.yaxis)
    style.caption(figure, chart.caption, "The diagonal is chance.", part)
    return figure

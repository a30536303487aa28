"""A scatter plot for each group, such as of residuals or of calibration."""

import numpy as np
from matplotlib.figure import Figure

from tabpy_visstat.calls.pictures import Scatter
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import by_group

MOST_POINTS = 5_000


def draw(tables: Tables, chart: Scatter) -> Figure:
    x, y = (tables.columns(chart.table)[name].astype(float) for name in (chart.x, chart.y))
    figure, plots, part = by_group(tables, chart, ~np.isnan(x + y))
    for axes, rows in plots:
        shown = rows[style.sample(rows.size, MOST_POINTS)]
        style.dots(axes, x[shown], y[shown], style.BLUE)
        if chart.line is not None:
            axes.axhline(chart.line, color=style.INK, linewidth=0.8)
        if chart.diagonal:
            axes.axline((x[shown[0]], x[shown[0]]), slope=1, color=style.GREY, linewidth=0.8)
        if chart.percent:
            style.in_percent(axes.xaxis, axes.yaxis)
        axes.set_xlabel(names.words(tables.call, chart.x_axis))
    most = max(rows.size for _, rows in plots)
    sampled = style.part_shown(MOST_POINTS, most, "a sample of {} points")
    style.caption(figure, chart.caption, sampled, part)
    return figure

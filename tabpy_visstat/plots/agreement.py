"""A Bland-Altman plot for each group."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.pictures import Agreement
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import by_group

MOST_POINTS = 5_000
LINES = (("Upper", "--"), ("Bias", "-"), ("Lower", "--"))


def draw(tables: Tables, chart: Agreement) -> Figure:
    call, results = tables.call, tables.columns(chart.table)
    figure, plots, part = by_group(tables, chart, ~np.isnan(results[chart.x] + results[chart.y]))
    for axes, members in plots:
        rows = members[style.sample(members.size, MOST_POINTS)]
        rows = rows[np.argsort(results[chart.x][rows])]
        _plot(axes, chart, {name: values[rows] for name, values in results.items()})
        axes.set_xlabel(names.words(call, chart.x_axis))
        if chart.logarithmic(call):
            style.ratio_scale(axes, "y")
    bands = not np.isnan(results[f"{chart.lines[1]}_lower"]).all()
    style.caption(
        figure,
        f"Dashed: {style.percent(call[chart.coverage])} limits of agreement.",
        f"Bands: {style.percent(call[CONFIDENCE])} confidence intervals." * bands,
        "Green: the trend.",
        style.part_shown(MOST_POINTS, max(rows.size for _, rows in plots), "a sample of {} pairs"),
        part,
    )
    return figure


def _plot(axes: Axes, chart: Agreement, pairs: dict[str, np.ndarray]) -> None:
    x = pairs[chart.x]
    for name, (label, dashes) in zip(chart.lines, LINES, strict=True):
        limits = pairs[f"{name}_lower"], pairs[f"{name}_upper"]
        axes.fill_between(x, *limits, color=style.GREY, alpha=0.13, linewidth=0)
        axes.plot(x, pairs[name], dashes, color=style.INK, linewidth=1, zorder=3)
        if not np.isnan(end := pairs[name][-1]):
            level = f" {style.number(end)}" if pairs[name][0] == end else ""
            axes.annotate(
                label + level, (1, end), xycoords=("axes fraction", "data"), va="center", size=9
            )
    colours = np.where(pairs[chart.outside].astype(float) == 1, style.ORANGE, style.BLUE)
    style.dots(axes, x, pairs[chart.y], colours)
    axes.plot(x, pairs[chart.trend], color=style.COLOURS[2], linewidth=1.6, zorder=4)
    axes.margins(x=0.02)

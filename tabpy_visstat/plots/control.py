"""A control chart for each group, with limits that may vary by point, and its signals."""

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from tabpy_visstat.calls.pictures import Control
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.calls.values.dates import Instants
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import by_group

MOST_POINTS = 2_000


def draw(tables: Tables, chart: Control) -> Figure:
    results = tables.columns(chart.table)
    order: Instants = tables.call[chart.order]
    places = order.values[tables.source_rows(chart.table)]
    values, signal = results[chart.value], results[chart.signal].astype(float) == 1
    figure, plots, part = by_group(tables, chart, ~np.isnan(values + places))
    for axes, members in plots:
        rows = members[np.argsort(places[members], kind="stable")][-MOST_POINTS:]
        x = places[rows]
        if order.are_dates:
            x = (x * 1e3).astype("datetime64[ms]")
        for name, dashes in ((chart.upper, "--"), (chart.centre, "-"), (chart.lower, "--")):
            axes.step(x, results[name][rows], dashes, where="mid", color=style.GREY, linewidth=1)
        axes.plot(x, values[rows], ".-", color=style.BLUE, linewidth=0.9, markersize=4)
        axes.plot(x[signal[rows]], values[rows][signal[rows]], "o", color=style.ORANGE)
        if chart.percent:
            style.in_percent(axes.yaxis)
        axes.set_xlabel(names.column(tables.call, chart.order))
        if order.are_dates:
            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    most = max(rows.size for _, rows in plots)
    last = style.part_shown(MOST_POINTS, most, "the last {} points")
    style.caption(figure, "Dashed: control limits. Orange: signals.", chart.caption, last, part)
    return figure

"""Bars: plain, beside what each is compared with, or diverging from 0."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabpy_visstat.calls import labels
from tabpy_visstat.calls.pictures import Bars
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.calls.values.categories import as_label
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import drawable
from tabpy_visstat.stats.core.arrays import Bools, Floats


def draw(tables: Tables, chart: Bars) -> Figure:
    results, sources = tables.columns(chart.table), tables.source_rows(chart.table)
    values = results[chart.value].astype(float)
    beside = results[chart.beside].astype(float) if chart.beside else np.zeros(values.size)
    known = drawable(tables, ~np.isnan(values + beside) & _has_a_bar(tables, chart, values.size))
    if chart.ranked:
        known = known[np.argsort(-values[known], kind="stable")]
        known = known[: max(1, np.count_nonzero(values[known] > 0))]
    shown = known[: style.MOST_ROWS]
    if chart.diverging:
        shown = known[np.argsort(-np.abs(values[known]), kind="stable")[: style.MOST_ROWS]]
        shown = shown[np.argsort(-values[shown], kind="stable")]
    rows = [_name(tables, chart, row) for row in sources[shown]]
    figure, axes = style.named_rows(names.title(tables, chart), rows)
    if chart.diverging:
        _diverging(axes, values[shown])
    elif chart.beside:
        _paired(axes, {chart.value: values[shown], chart.beside: beside[shown]})
    else:
        bars = axes.barh(range(shown.size), values[shown], 0.7, color=style.BLUE)
        if chart.ranked:
            axes.bar_label(bars, [*map(labels.figure, values[shown])], padding=3, fontsize=8)
            axes.margins(x=0.1)
    axes.set_xlabel(names.words(tables.call, chart.axis))
    if chart.percent:
        style.in_percent(axes.xaxis)
    which = "the {} furthest from 0" if chart.diverging else "the first {}"
    part = style.part_shown(shown.size, known.size, which)
    style.caption(
        figure, names.overall_finding(tables), chart.caption, part, _lacking(tables, chart)
    )
    return figure


def _has_a_bar(tables: Tables, chart: Bars, size: int) -> Bools:
    """Not the rows that were only learned from, and only one of those that make a point."""
    if chart.table != "rows":
        return np.ones(size, bool)
    own = np.arange(size) >= tables.call.history
    if _pooled_by(tables):
        own &= np.isin(np.arange(size), tables.analysis.groups.first)
    return own


def _pooled_by(tables: Tables) -> list[str]:
    pooling = (column for column in tables.function.columns if column.pools_marks)
    return [name for column in pooling for name in tables.call.names_of(column)]


def _lacking(tables: Tables, chart: Bars) -> str:
    owed = tables.analysis.owed() if chart.table == "rows" else None
    count = owed.lacking[tables.call.history :].sum() if owed else 0
    return f"Rows with no result are left out: {count:,}." if count else ""


def _diverging(axes: Axes, values: Floats) -> None:
    colours = np.where(values < 0, style.ORANGE, style.BLUE)
    bars = axes.barh(range(values.size), values, 0.7, color=colours)
    axes.bar_label(bars, fmt="{:+.2f}", padding=3, fontsize=8)
    axes.axvline(0, color=style.INK, linewidth=0.8)
    reach = 1.18 * np.abs(values).max() or 1
    axes.set_xlim(-reach, reach)


def _paired(axes: Axes, both: dict[str, Floats]) -> None:
    looks = ((-0.19, style.BLUE), (0.19, "#b5b5b5"))
    for (name, values), (shift, colour) in zip(both.items(), looks, strict=True):
        label = name.replace("_", " ").capitalize()
        axes.barh(np.arange(values.size) + shift, values, 0.36, color=colour, label=label)
    axes.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))


def _name(tables: Tables, chart: Bars, row: int) -> str:
    call = tables.call
    group = names.label(call, row, *names.keys(tables, chart))
    if chart.table != "rows":
        return group or "All"
    # An export starts with the dimension that tells its rows apart.
    first = next(iter(call.table))
    own = f"Row {row + 1}" if first in call.column_names.values() else call.table[first][row]
    for name in _pooled_by(tables):
        own = as_label(call.table[name][row])
    return ", ".join(filter(None, (style.plain(own), group)))

"""Estimates with their intervals: a row for each group, or as a forest plot for each term."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabpy_visstat.calls.options import CONFIDENCE
from tabpy_visstat.calls.pictures import Forest, Intervals
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import drawable
from tabpy_visstat.stats.core.arrays import Floats

# An interval wider than this runs off the plot, so that the others stay legible.
FURTHEST_RATIO = 1e6


def draw(tables: Tables, chart: Intervals) -> Figure:
    call, results = tables.call, tables.columns(chart.table)
    sources, keys = tables.source_rows(chart.table), names.keys(tables, chart)
    terms = results[chart.term] if isinstance(chart, Forest) else np.full(sources.size, "")
    known = drawable(tables, (terms != "intercept") & ~np.isnan(results[chart.estimate]))
    if isinstance(chart, Forest):
        known = np.flatnonzero(terms != "intercept")
    shown = known[: style.MOST_ROWS]
    rows = [
        names.joined(names.label(call, sources[at], *keys), style.plain(terms[at])) for at in shown
    ]
    figure, axes = style.named_rows(names.title(tables, chart), rows)
    values = np.array([results[name][shown] for name in (chart.estimate, chart.lower, chart.upper)])
    _whiskers(axes, values, chart.percent)
    what = names.words(call, chart.axis)
    if chart.against:
        baselines = {*results[chart.against][shown]}
        what += f" from {style.plain(baselines.pop()) if len(baselines) == 1 else 'the baseline'}"
    axes.set_xlabel(what)
    if chart.line is not None:
        axes.axvline(chart.line, color=style.INK, linewidth=0.8)
    if chart.line == 1:
        _ratio_axis(axes, values)
    elif chart.percent:
        style.in_percent(axes.xaxis)
    style.caption(
        figure,
        chart.caption or f"Bars are {style.percent(call[CONFIDENCE])} confidence intervals.",
        style.part_shown(shown.size, known.size, "the first {}"),
    )
    return figure


def _whiskers(axes: Axes, values: Floats, percent: bool) -> None:
    estimate, lower, upper = values
    rows = np.arange(estimate.size)
    axes.hlines(rows, lower, upper, color=style.BLUE, linewidth=2)
    axes.plot(estimate, rows, "o", color=style.BLUE, markeredgecolor="white", markersize=8)
    texts = [_text(value, low, high, percent) for value, low, high in values.T]
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(rows, texts)
    beside.tick_params(length=0, labelsize=9, labelcolor=style.GREY, pad=8)
    beside.spines["right"].set_visible(False)


def _text(estimate: float, lower: float, upper: float, percent: bool) -> str:
    def number(value: float, digits: int = 3) -> str:
        return f"{style.number(100 * value, digits)}%" if percent else style.number(value, digits)

    if np.isnan(estimate):
        return "no estimate"
    if np.isnan(lower + upper):
        return f"{number(estimate)} (no interval)"
    # Enough digits to tell the limits apart.
    extra = np.log10(abs(estimate) / (upper - lower)) if upper > lower and estimate else 0
    digits = 3 + int(np.clip(extra, 0, 9))
    middle, low, high = (number(value, digits) for value in (estimate, lower, upper))
    return f"{middle} ({low} to {high})"


def _ratio_axis(axes: Axes, values: Floats) -> None:
    near = np.append(values[(values > 1 / FURTHEST_RATIO) & (values < FURTHEST_RATIO)], 1)
    margin = max(near.max() / near.min(), 1.01) ** 0.05
    axes.set_xlim(near.min() / margin, near.max() * margin)
    style.ratio_scale(axes, "x")

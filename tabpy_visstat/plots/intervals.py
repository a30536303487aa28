"""Interval bars for means, proportions and differences from a baseline."""

import numpy as np
from matplotlib.figure import Figure

from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import drawable, source_rows
from tabpy_visstat.plots._whiskers import whiskers

# Each function's estimate, the argument that it describes, and what to call it.
ESTIMATES = {
    "mean_ci": ("mean", "value", "Mean {}"),
    "proportion_ci": ("proportion", "successes", "Proportion of {}"),
    "mean_difference": ("difference", "value", "Difference in mean {}"),
}


def draw(tables: Tables) -> Figure:
    call, results, sources = tables.call, tables.columns("groups"), source_rows(tables, "groups")
    estimate, argument, wording = ESTIMATES[call.function.name]
    what = wording.format(names.column(call, argument))
    known = drawable(tables, ~np.isnan(results[estimate]))
    shown = known[: style.MOST_ROWS]
    rows = [names.label(call, row, "group", "condition") or "All" for row in sources[shown]]
    figure, axes = style.named_rows(what + names.by(call, "group", "condition"), rows)
    whiskers(axes, *(results[name][shown] for name in (estimate, "lower", "upper")))
    if estimate == "difference":
        axes.axvline(0, color=style.INK, linewidth=0.8)
        baselines = {*results["baseline"][shown]}
        what += f" from {style.plain(baselines.pop()) if len(baselines) == 1 else 'the baseline'}"
    axes.set_xlabel(what)
    style.caption(
        figure,
        f"Bars are {style.percent(call['confidence'])} confidence intervals.",
        style.part_shown(shown.size, known.size, "the first {}"),
    )
    return figure

"""Which rows of a result can be drawn, and a plot for each of the largest groups."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.pictures import Chart
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.stats.core.arrays import Bools, Ints

# Enough for the days of the week.
MOST_GROUPS = 7


def largest(codes: Ints, sizes: np.ndarray, most: int) -> tuple[list[int], int]:
    """The `most` largest of the groups that occur in `codes`, in order, and how many occur."""
    occurring = np.flatnonzero(np.bincount(codes))
    chosen = occurring[np.argsort(-sizes[occurring], kind="stable")[:most]]
    return np.sort(chosen).tolist(), occurring.size


def drawable(tables: Tables, known: Bools) -> Ints:
    """The positions that have a result, of which there must be some."""
    if not known.any():
        why = next(filter(None, tables.notes.per_mark()), "")
        raise InputError(f"there is nothing to draw, because the results are null. {why}".strip())
    return np.flatnonzero(known)


def by_group(
    tables: Tables, chart: Chart, known: Bools
) -> tuple[Figure, list[tuple[Axes, Ints]], str]:
    """The figure, each plot with its rows of the chart's table, and what was left out."""
    call, keys, rows = tables.call, names.keys(tables, chart), drawable(tables, known)
    groups = call.grouped_by(*keys)
    codes = groups.codes[tables.source_rows(chart.table)[rows]]
    chosen, total = largest(codes, np.bincount(groups.codes), MOST_GROUPS)
    figure, plots = style.facets(names.words(call, chart.title), len(chosen), 4.6)
    figure.supylabel(names.words(call, chart.axis), size=10)
    for axes, code in zip(plots, chosen, strict=True):
        style.styled(axes).set_title(names.label(call, groups.first[code], *keys), fontsize=10)
    members = [rows[codes == code] for code in chosen]
    part = style.part_shown(len(chosen), total, "the largest {} groups")
    return figure, [*zip(plots, members, strict=True)], part

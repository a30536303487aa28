"""A confusion matrix for each group, on rows that the model did not learn from."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tabpy_visstat.calls.columns import GROUP
from tabpy_visstat.calls.pictures import Confusion
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.calls.values.categories import label_text
from tabpy_visstat.plots import _names as names
from tabpy_visstat.plots import _style as style
from tabpy_visstat.plots._rows import MOST_GROUPS, drawable, largest

MOST_CLASSES = 12


def draw(tables: Tables, chart: Confusion) -> Figure:
    call, results = tables.call, tables.columns(chart.table)
    counts = {name: results[name].astype(float) for name in chart.counts if name in results}
    counted = next((name for name, values in counts.items() if (values > 0).any()), [*counts][-1])
    count = np.nan_to_num(counts[counted])
    known = drawable(tables, count > 0)
    codes = call.groups.codes[tables.source_rows(chart.table)]
    chosen, total = largest(codes[known], np.bincount(codes, count), MOST_GROUPS)
    figure, plots = style.facets(names.words(call, chart.title), len(chosen), 4.6)
    most_classes = 0
    for axes, code in zip(plots, chosen, strict=True):
        rows = codes == code
        actual, classes = pd.factorize(results[chart.actual][rows])
        matrix = np.zeros((classes.size, classes.size))
        matrix[actual, pd.Index(classes).get_indexer(results[chart.predicted][rows])] = count[rows]
        group = names.label(call, call.groups.first[code], GROUP)
        right = f"{matrix.trace() / matrix.sum():.1%} right"
        axes.set_title(f"{group}: {right}" if group else right, fontsize=10)
        _matrix(axes, matrix, classes)
        most_classes = max(most_classes, classes.size)
    style.caption(
        figure,
        chart.counts[counted],
        "Shading is the share of each actual class.",
        style.part_shown(len(chosen), total, "the largest {} groups"),
        style.part_shown(MOST_CLASSES, most_classes, "the largest {} classes"),
    )
    return figure


def _matrix(axes: Axes, matrix: np.ndarray, classes: np.ndarray) -> None:
    totals = matrix.sum(axis=1)
    kept = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES])
    matrix = matrix[np.ix_(kept, kept)]
    shares = matrix / np.maximum(totals[kept, None], 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    size = 13 if kept.size <= 4 else 7.5
    for (row, column), count in np.ndenumerate(matrix):
        colour = "white" if shares[row, column] > 0.55 else style.INK
        axes.text(column, row, f"{count:,.0f}", ha="center", va="center", color=colour, size=size)
    labels = [style.plain(label_text(name), 20) for name in classes[kept]]
    axes.set_xticks(range(kept.size), labels)
    if kept.size * max(map(len, labels)) > 36:
        axes.set_xticklabels(labels, rotation=40, ha="right")
    axes.set_yticks(range(kept.size), labels)
    axes.set(xlabel="Predicted", ylabel="Actual", frame_on=False)
    axes.tick_params(length=0, labelsize=9)

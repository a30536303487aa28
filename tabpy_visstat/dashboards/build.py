"""A finished workbook from a table and a call on it, live or with its results stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tabpy_visstat.calls import pictures
from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, listed
from tabpy_visstat.calls.labels import printable
from tabpy_visstat.calls.matching import match_name
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.dashboards import controls
from tabpy_visstat.dashboards.extracts import Extract, extract, identifies, numbered
from tabpy_visstat.dashboards.inputs import (
    Inputs,
    formula_arguments,
    has_summaries,
    workbook_inputs,
)
from tabpy_visstat.dashboards.layout import dashboard
from tabpy_visstat.dashboards.stored import StoredResults, stored_table, table_of
from tabpy_visstat.files.job import Job
from tabpy_visstat.tableau.charts.live import Data, LiveResults, live_charts
from tabpy_visstat.tableau.charts.sheets import REVEAL, finding_sheet, sheet
from tabpy_visstat.tableau.syntax import field as bracketed
from tabpy_visstat.tableau.workbook.fields import FileKind, free_name
from tabpy_visstat.tableau.workbook.package import packaged
from tabpy_visstat.tableau.workbook.views import Sheet, Workbook

MANY_MARKS = 100_000
NOT_KEPT = "The further columns are left out: these stored results are not about single rows."
STORED = "These results are stored: a filter hides some, and recomputes none."


class Made(NamedTuple):
    workbook: Workbook
    extracts: Sequence[Extract]
    remarks: Sequence[str] = ()

    def twbx(self) -> bytes:
        return packaged(self.workbook, {each.file.name: each.content() for each in self.extracts})


class Choices(NamedTuple):
    name: str = "Data"
    """What to call the data source."""
    static: bool = False
    keep: Sequence[str] = ()
    """Further columns, for filters and tooltips."""
    all_columns: bool = False
    kind: FileKind = "hyper"
    """With csv, a live workbook expects its rows beside it, as the examples have them."""


def for_workbook(function: Function, typed: Mapping[str, str]) -> dict[str, str]:
    """The arguments to prepare a job with: asking for a chart's own table saves reading more."""
    refuse_impossible(function)
    assert function.picture
    tables = [chart.table for chart in function.picture.charts]
    # With the rows, notes go to a column and so get no remarks.
    return {**typed, "output": next((name for name in tables if name != "rows"), tables[0])}


def refuse_impossible(function: Function) -> None:
    if not (function.picture and function.columns):
        raise InputError(f"{function.name} takes no data. `visstat run` writes its tables.")


def make(job: Job, choices: Choices) -> Made:
    """The job is prepared with the arguments of `for_workbook`."""
    function, call, rows = job.tables.function, job.tables.call, job.rows()
    with job.naming_rows():
        shown = [match_name("column", name, job.sheet.names) for name in choices.keep]
        name = printable(choices.name)
        inputs = workbook_inputs(name, function, call, rows, shown, choices.all_columns)
        # A live workbook is run too, so that bad data is refused here and not in Tableau.
        charts = charts_with_results(job.tables, choices.static)
        if choices.static:
            return _static(job, inputs, charts, choices.all_columns)
        return _live(job, inputs, charts, choices.kind)


def charts_with_results(tables: Tables, static: bool) -> list[pictures.Chart]:
    """A further chart with nothing in it is left out, but without the first there is no use."""
    assert tables.function.picture
    charts = tables.function.picture.charts_for(tables.call)
    if not (charts := charts if static else live_charts(charts)):
        raise InputError("there is no chart to draw for these arguments.")

    def has_results(chart: pictures.Chart) -> bool:
        drawn = _drawn_column(chart)
        return not (drawn and np.isnan(tables.columns(chart.table)[drawn].astype(float)).all())

    if not (np.nansum(tables.analysis.n) and has_results(charts[0])):
        why = next(filter(None, tables.notes.per_mark()), "")
        raise InputError(f"there is nothing to show, because the results are null. {why}".strip())
    return [*filter(has_results, charts)]


def _drawn_column(chart: pictures.Chart) -> str | None:
    match chart:
        case pictures.Bars() | pictures.Curves() | pictures.Control():
            return chart.value
        case pictures.Intervals():
            return chart.estimate
        case pictures.Scatter() | pictures.Agreement():
            return chart.x
        case pictures.Roc():
            return chart.sensitivity
    return None


def _static(job: Job, inputs: Inputs, drawable: Sequence[pictures.Chart], everything: bool) -> Made:
    function = job.tables.function
    assert function.picture
    charts = [*drawable, function.picture.in_words(job.tables.call)]
    first_of_table = {table_of(chart): chart for chart in reversed(charts)}
    stored = {name: stored_table(job.tables, inputs, c) for name, c in first_of_table.items()}
    *drawn, worded = (StoredResults(job.tables, inputs, c, stored[table_of(c)]) for c in charts)
    sheets = [*map(sheet, drawn), finding_sheet(worded)]
    extracts = [each.extract for each in stored.values()]
    if not everything:
        extracts = [_as_shown(each, sheets, inputs.kept) for each in extracts]
        sources = {each.source.name: each.source for each in extracts}
        sheets = [replace(each, source=sources[each.source.name]) for each in sheets]
    filters = controls.filters(inputs, drawn[0].keys)
    board = dashboard(job.tables, sheets, [], filters, STORED)
    is_dropped = bool(inputs.kept) and "rows" not in stored
    return Made(Workbook(function.name, [board]), extracts, [NOT_KEPT] * is_dropped)


def _as_shown(stored: Extract, sheets: Sequence[Sheet], kept: Sequence[str]) -> Extract:
    pills = (pill for each in sheets if each.source is stored.source for pill in each.pills())
    return stored.only({*stored.source.needed_by(pill.name for pill in pills), *kept})


def _live(job: Job, inputs: Inputs, charts: Sequence[pictures.Chart], kind: FileKind) -> Made:
    function, call = job.tables.function, job.tables.call
    assert function.picture
    parameters = controls.parameters(job.tables, charts)
    typed = formula_arguments(function, call, job.arguments, inputs)
    typed |= {name: str(parameter) for name, parameter in parameters.items()}
    offered = [*parameters.values()]
    table, row = numbered(_in_order(inputs, charts))
    dimensions = [row]
    for chart in charts:
        if isinstance(chart, pictures.Panels):
            table, panel = _in_every_panel(job.tables, chart, inputs.table, row)
            typed = {chart.id.name: bracketed(row)} | typed | {chart.panel.name: bracketed(panel)}
            dimensions.append(panel)
            offered.append(REVEAL)
    stored = extract(inputs.name, inputs.name if kind == "csv" else "data", table, dimensions, kind)
    summaries = has_summaries(function, call)
    data = Data(stored.source, row, summaries, partial(identifies, table), inputs.shown)
    *drawn, worded = (
        LiveResults(function, typed, c, data) for c in (*charts, function.picture.in_words(call))
    )
    sheets = [*map(sheet, drawn), finding_sheet(worded)]
    # Compute Using lists dimensions, and a time or an age starts as a measure.
    stored.source.make_dimensions(name for each in sheets for name in each.along)
    filters = controls.filters(inputs, drawn[0].keys, chain(*drawn[0].predictors.values()))
    board = dashboard(job.tables, sheets, offered, filters, _key(drawn[0].predictors))
    is_slow = table.num_rows > MANY_MARKS and any(row in each.along for each in sheets)
    slow = f"A chart has a mark for each of {table.num_rows:,} rows. With --static it opens sooner."
    return Made(Workbook(function.name, [board]), [stored], [slow] * is_slow)


def _key(predictors: Mapping[str, Sequence[str]]) -> str:
    """The server does not know the fields' names."""
    pairs = [f"{argument} is {field}" for argument, (field,) in predictors.items()]
    return f"In notes, {listed(pairs)}." if pairs else ""


def _in_order(inputs: Inputs, charts: Sequence[pictures.Chart]) -> pa.Table:
    """Where a control chart has a mark for each row, its line follows their numbers."""
    ordered = (chart for chart in charts if isinstance(chart, pictures.Control))
    order = [(name, "ascending") for c in ordered for name in inputs.fields[c.order.name]]
    return inputs.table.sort_by(order) if order else inputs.table


def _in_every_panel(
    tables: Tables, chart: pictures.Panels, table: pa.Table, row: str
) -> tuple[pa.Table, str]:
    """The rows once for each panel, numbered as the table form does, so that the draws match."""
    results, panel = tables.columns(chart.table), free_name("Panel", table.column_names)
    repeated = table.take(tables.source_rows(chart.table))
    for name, values in ((row, results["row"]), (panel, results["panel"])):
        repeated = repeated.append_column(name, pa.array(values, pa.int64()))
    return repeated, panel

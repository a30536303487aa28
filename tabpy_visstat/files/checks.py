"""The checks that stop a scheduled job on a bad night."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from tabpy_visstat.calls.columns import Role
from tabpy_visstat.calls.errors import InputError, listed, quoted
from tabpy_visstat.calls.matching import match_name, split_names
from tabpy_visstat.calls.options import word
from tabpy_visstat.calls.outputs import NOTE, Output, Per
from tabpy_visstat.files.job import Job
from tabpy_visstat.files.sheet import Sheet
from tabpy_visstat.files.texts import dictionary_encoded, is_text
from tabpy_visstat.stats.core.arrays import Bools
from tabpy_visstat.stats.core.groups import Groups

ROWS_NAMED = 3


def refuse_repeats(job: Job, key: str) -> None:
    """`key` is a column, or several with commas. With --score, both inputs that have it count."""
    asked = split_names([key], job.sheet.names)
    for sheet in job.sheets:
        if sheet is job.sheet or {*map(word, asked)} <= {*map(word, sheet.names)}:
            names = [match_name("column for --unique called", name, sheet.names) for name in asked]
            _refuse_repeats(sheet, names)


def _refuse_repeats(sheet: Sheet, names: Sequence[str]) -> None:
    fields = []
    for name in names:
        column = sheet.table[name]
        column = pc.utf8_trim_whitespace(column) if is_text(column) else column
        own = dictionary_encoded(column)
        fields.append(Groups(own.indices.to_numpy().astype(np.intp), len(own.dictionary)))
    keys = reduce(Groups.crossed, fields)
    first = keys.expand(keys.first)
    if (repeats := np.flatnonzero(first != np.arange(first.size))).size:
        pairs = (
            f"{sheet.place(row)} repeats {sheet.place(first[row])}" for row in repeats[:ROWS_NAMED]
        )
        raise InputError(
            f"the check --unique failed: {repeats.size:,} of {first.size:,} rows have an earlier "
            f"row's {listed(map(quoted, names))}: {listed(pairs)}."
        )


def refuse_left_out(job: Job, most: float) -> None:
    """A row with a count stands for that many. The rows to score are judged apart."""
    tables = job.tables
    if not tables.function.outputs:
        return
    sheet = job.sheets[0]
    size, notes = sheet.lines.size, tables.analysis.notes
    weights = np.ones(size)
    for column in tables.function.columns:
        if column.role is Role.COUNT and column in tables.call:
            weights = np.nan_to_num(np.asarray(tables.call[column])[:size], nan=1.0)
    unused = notes.unused[:size]
    if (share := weights[unused].sum() / max(weights.sum(), 1)) > most:
        row = int(unused.argmax())
        why = " ".join(text for text, where in notes.of_marks if np.asarray(where)[row])
        _refuse(sheet, unused, share, most, "were left out", why)
    if (unscored := _unscored(job)).share > most:
        _refuse(job.sheet, *unscored, most, "to score got no score", unscored.why(job))


def _refuse(sheet: Sheet, bad: Bools, share: float, most: float, what: str, why: str) -> None:
    places = listed(map(sheet.place, np.flatnonzero(bad)[:ROWS_NAMED].tolist()))
    raise InputError(
        f"the check --max-left-out {100 * most:g}% failed: {100 * share:.3g}% of the rows {what}, "
        f"starting with {places}. {why}"
    )


class _Unscored(NamedTuple):
    """The rows to score that got no score, and their share."""

    rows: Bools
    share: float

    def why(self, job: Job) -> str:
        return job.tables.notes.per_mark()[job.own_rows][self.rows.argmax()]


def _unscored(job: Job) -> _Unscored:
    if owed := job.tables.analysis.owed():
        due, lacking = (marks[job.own_rows] for marks in owed)
        return _Unscored(lacking, lacking.sum() / max(due.sum(), 1))
    lacking = _without_result(job) if len(job.sheets) > 1 else np.zeros(1, bool)
    return _Unscored(lacking, float(lacking.mean()))


def _without_result(job: Job) -> Bools:
    """The rows without the main result, or with none if the file lacks what that one needs."""
    table = job.tables["rows"]
    null = {
        field.name: _is_null(table.results[name][job.own_rows])
        for name, field in table.fields.items()
        if isinstance(field, Output) and field.per is Per.MARK and field is not NOTE
    }
    main = null.get(job.tables.function.default_output or "")
    return main if main is not None and not main.all() else np.all([*null.values()], axis=0)


def _is_null(results: np.ndarray) -> Bools:
    return np.equal(results, np.array(None)) if results.dtype == object else np.isnan(results)


def refuse_no_results(job: Job) -> None:
    """As when a column arrives empty, or no model can be fitted."""
    tables, main = job.tables, job.tables.function.default_output
    if not tables.function.outputs:
        return
    table = tables[tables.wanted.name]
    fields = table.fields.items()
    judged = [name for name, field in fields if field.name == main]
    judged = judged or [name for name, field in fields if field.type is float]
    known = not (judged and all(_is_null(table.results[name]).all() for name in judged))
    if not (known and np.nansum(tables.analysis.n)):
        why = next(filter(None, tables.notes.per_mark()), "")
    elif (unscored := _unscored(job)).share == 1:
        why = unscored.why(job)
    else:
        return
    raise InputError(f"the check for results failed: they are null on every row. {why}")

"""What the page gets for a file that an analyst has dropped on it: a preview, or a download."""

import base64
import codecs
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat import plots
from tabpy_visstat.calls.columns import Column, Holds
from tabpy_visstat.calls.declaration import Formula
from tabpy_visstat.calls.errors import Edge, InputError, quoted, unknown
from tabpy_visstat.calls.findings import findings
from tabpy_visstat.calls.names import choose_table
from tabpy_visstat.calls.options import word
from tabpy_visstat.calls.pictures import Chart, InWords
from tabpy_visstat.calls.tables import Tables
from tabpy_visstat.calls.values.categories import FLAG_WORDS
from tabpy_visstat.dashboards.build import Choices as WorkbookChoices
from tabpy_visstat.dashboards.build import for_workbook, make
from tabpy_visstat.dashboards.inputs import formula_arguments, workbook_inputs
from tabpy_visstat.extras import require
from tabpy_visstat.files.conditions import conditions
from tabpy_visstat.files.formats.delimited_output import blocks
from tabpy_visstat.files.hints import HINTS, Hints
from tabpy_visstat.files.job import Job, prepare
from tabpy_visstat.files.reading import read_sheet
from tabpy_visstat.files.source import Source, Wanted
from tabpy_visstat.files.texts import is_text
from tabpy_visstat.tableau import syntax
from tabpy_visstat.tableau.page.boxes import Box, Columns
from tabpy_visstat.tableau.page.view import Choices, refusal, view
from tabpy_visstat.tableau.page.wording import of_rows, on_the_page

MOST_UNPACKED_BYTES = 200_000_000
MOST_VALUES_OFFERED, ROWS_SAMPLED = 30, 20_000
MOST_FINDINGS = 8
HINT_BOXES = [
    Box(name, f"--{name}", hint.doc, True, choices=hint.choices)._asdict()
    for name, hint in HINTS.items()
]


def preview(choices: Choices, name: str, hinted: Mapping[str, str], data: bytes) -> dict[str, Any]:
    """The page's view, with the file's columns to pick from, and the charts once there are any."""
    source = Source(name, data, MOST_UNPACKED_BYTES)
    columns: Columns = {}
    try:
        hints = _hints(hinted)
        columns = _columns(source, choices.entries, hints)
        shown = _form_alone(choices, columns)
        if choices.entries:
            job = _job(choices, source, hints)
            shown = view(choices, columns, partial(_in_tableau, job, choices.entries))
            shown |= _result(job)
    except InputError as error:
        shown = _form_alone(choices, columns) | _refused(error, choices, columns)
    return shown | {"hints": HINT_BOXES, "columns": [*columns]}


def _form_alone(choices: Choices, columns: Columns) -> dict[str, Any]:
    of_a_formula = ("text", "steps", "charts", "error", "argument")
    return {key: value for key, value in view(choices, columns).items() if key not in of_a_formula}


def _refused(error: InputError, choices: Choices, columns: Columns) -> dict[str, Any]:
    entries, as_formula = choices.entries, view(choices, columns)
    box = choices.function.arguments.get(as_formula.get("argument", ""))
    is_typed_in = isinstance(box, Column) and box.constant and box.name in entries
    if columns and is_typed_in and entries[as_formula["argument"]] not in columns:
        # Such as "12 months", which is no fault of any row.
        return {key: as_formula[key] for key in ("error", "argument")}
    refused = refusal(error, choices)
    if not refused["argument"]:
        text = refused["error"]
        named = ((name, syntax.FIELD.match(entry)) for name, entry in entries.items())
        about = (name for name, at in named if at and quoted(syntax.field_name(at[0])) in text)
        refused["argument"] = next(about, None)
    options = (option for option in re.findall(r"--(\w+)", refused["error"]) if option in HINTS)
    return refused | {"hint": next(options, None)}


def workbook(
    choices: Choices, name: str, hinted: Mapping[str, str], static: bool, keep: str, data: bytes
) -> bytes:
    require("tableauhyperapi", "a workbook")
    job = _job(choices, Source(name, data, MOST_UNPACKED_BYTES), _hints(hinted))
    return make(job, WorkbookChoices(PurePath(name).stem, static, [keep] if keep else [])).twbx()


def results(choices: Choices, name: str, hinted: Mapping[str, str], data: bytes) -> bytes:
    """The chosen table as CSV. The table of rows has the file's own columns too."""
    job = _job(choices, Source(name, data, MOST_UNPACKED_BYTES), _hints(hinted))
    table = job.result(choose_table(choices.function, choices.table or None).name, as_typed=True)
    return b"".join([codecs.BOM_UTF8, *blocks(table, job.style)])


def _hints(hinted: Mapping[str, str]) -> Hints:
    values: dict[str, Any] = {}
    for name, text in hinted.items():
        if name not in HINTS:
            raise InputError(unknown("option", name, HINTS))
        if HINTS[name].choices and text not in HINTS[name].choices:
            raise InputError(unknown(name, text, HINTS[name].choices))
        values[name] = syntax.listed_fields(text) if HINTS[name].many else text
    return Hints(**values)


def _columns(source: Source, entries: Formula, hints: Hints) -> Columns:
    named = [syntax.field_name(text) for text in entries.values() if syntax.FIELD.fullmatch(text)]
    table = read_sheet(source, Wanted(named), hints).table[:ROWS_SAMPLED]
    return {name: _few_values(table[name]) for name in table.column_names}


def _few_values(column: pa.ChunkedArray) -> list[str]:
    if len(values := pc.unique(column)) > MOST_VALUES_OFFERED:
        return []
    return sorted({str(value).strip() for value in values.drop_null().to_pylist()} - {""})


def _job(choices: Choices, source: Source, hints: Hints) -> Job:
    typed = for_workbook(choices.function, choices.entries)
    return prepare(choices.function, source, typed, hints, edge=Edge.PAGE)


def _result(job: Job) -> dict[str, Any]:
    function, pictures = job.tables.function, []
    remarks: list[str] = []
    assert function.picture
    with job.naming_rows():
        first, *others = plots.charts(job.tables)
        pictures.append(_png(job.tables, first, remarks))
        for chart in others:
            # Such as the calibration of scores that are no probabilities. A note says why.
            with suppress(InputError):
                pictures.append(_png(job.tables, chart, remarks))
        sentences = _findings(job.tables)
    # A finding ends with its group's notes.
    notes = (on_the_page(text, function) for text in job.remarks())
    remarks += [text for text in notes if text.split(" (")[0] not in " ".join(sentences)]
    said = dict.fromkeys([*sentences, function.picture.caveat, *remarks])
    return {
        "pictures": pictures,
        "findings": [*filter(None, said)],
        "tables": {t.name: of_rows(on_the_page(t.doc, function)) for t in function.tables},
    }


def _png(tables: Tables, chart: Chart, remarks: list[str]) -> str:
    file = io.BytesIO()
    remarks += plots.save(tables, file, ".png", chart)
    return base64.b64encode(file.getvalue()).decode()


def _findings(tables: Tables) -> list[str]:
    """Those of the first few groups, each after its name."""
    function, call, analysis = tables.function, tables.call, tables.whole
    assert function.picture
    keys = [] if function.picture.overall else function.keys(InWords(), call.given)
    if any(key.kind.holds is Holds.INSTANTS for key in keys):
        # A sentence for each point of a series would say less than its chart.
        return []
    texts = findings(function, analysis)[: None if keys else 1]
    said = []
    for row, text in zip(analysis.groups.first, texts[:MOST_FINDINGS], strict=False):
        name = ", ".join([*call[key].names, "Null"][call[key].codes[row]] for key in keys)
        said += [f"{name}: " * bool(keys) + on_the_page(text, function)] if text else []
    more = f"Those are the first {MOST_FINDINGS} of {len(texts):,}. The downloads have them all."
    return said + [more] * (len(texts) > MOST_FINDINGS)


def _in_tableau(job: Job, entries: Formula) -> Formula:
    """The arguments for the analyst's own data source, where a flag may still say Yes or No."""
    function, call, rows = job.tables.function, job.tables.call, job.rows()
    inputs = workbook_inputs("", function, call, rows, (), everything=False)
    typed = formula_arguments(function, call, job.arguments, inputs)
    tests = {test.name: test.formula for test in conditions(function, entries).values()}
    for argument, name in call.column_names.items():
        field = syntax.field(name)
        test = tests.get(name) or _yes_or_no(field, job.sheet.table[name], rows[name])
        if argument in typed and test:
            typed[argument] = typed[argument].replace(field, test)
    return typed


def _yes_or_no(field: str, stored: pa.ChunkedArray, read: pa.ChunkedArray) -> str | None:
    """The calculation that reads a column of words as we did, if we read it as a flag."""
    if not is_text(stored) or is_text(read) or len(pc.unique(stored)) > MOST_VALUES_OFFERED:
        return None
    meanings = dict(zip(stored.to_pylist(), read.to_pylist(), strict=True))
    words = {text: flag for text, flag in meanings.items() if text and text.strip()}
    if not {*words.values()} <= {0, 1, None} or not any(
        flag is not None and text.strip().isalpha() and word(text) not in FLAG_WORDS
        for text, flag in words.items()
    ):
        return None

    def is_one_of(meaning: bool) -> str:
        texts = (syntax.tableau_string(text) for text in sorted(words) if words[text] == meaning)
        return " OR ".join(f"{field} = {text}" for text in texts) or "FALSE"

    if None not in words.values():
        return is_one_of(True)
    return f"IF {is_one_of(True)} THEN 1 ELSEIF {is_one_of(False)} THEN 0 END"

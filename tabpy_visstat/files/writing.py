"""A typed table as a file, in the format that the file's name asks for."""

import codecs
from pathlib import Path

import pyarrow as pa

from tabpy_visstat.calls.errors import InputError, listed
from tabpy_visstat.extras import require
from tabpy_visstat.files.formats import delimited_output, excel, hyper, parquet
from tabpy_visstat.files.formats.delimited_output import Style
from tabpy_visstat.files.replacing import is_device
from tabpy_visstat.files.source import Progress

TEXT_SUFFIXES = (".csv", ".tsv")
WRITERS = {".xlsx": excel.write, ".parquet": parquet.write, ".hyper": hyper.write}


def refuse_unknown_format(target: Path) -> None:
    suffix = target.suffix.lower()
    if suffix == ".hyper":
        require("tableauhyperapi", "writing an extract")
    if not (suffix in (*TEXT_SUFFIXES, *WRITERS) or (is_device(target) and not suffix)):
        raise InputError(
            f"cannot tell which format {target} should have. End its name in "
            f"{listed([*TEXT_SUFFIXES, *WRITERS], 'or')}."
        )


def stores_types(target: Path) -> bool:
    return target.suffix.lower() in WRITERS


def write(table: pa.Table, path: Path, style: Style, progress: Progress) -> None:
    progress(f"Writing {table.num_rows:,} rows")
    if stores_types(path):
        WRITERS[path.suffix.lower()](table, path)
        return
    if path.suffix.lower() == ".tsv":
        style = style._replace(delimiter="\t")
    with path.open("wb") as file:
        # Without the byte-order mark, Excel garbles accents.
        file.write(codecs.BOM_UTF8)
        for at, block in enumerate(delimited_output.blocks(table, style)):
            file.write(block)
            done = min(at * delimited_output.ROWS_AT_ONCE, table.num_rows)
            progress(f"Writing row {done:,} of {table.num_rows:,}")

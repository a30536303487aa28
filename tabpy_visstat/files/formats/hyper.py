"""Tableau extracts. Rows travel as Parquet, which Hyper reads and writes without Python."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from tabpy_visstat.calls.errors import InputError, listed
from tabpy_visstat.calls.matching import match_name
from tabpy_visstat.calls.options import word
from tabpy_visstat.extras import require
from tabpy_visstat.files.formats import parquet
from tabpy_visstat.files.grid import column_names, from_table, to_read
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.sheet import Sheet
from tabpy_visstat.files.source import Source, Wanted

MOST_DIGITS = 18
# Hyper's names for the types that Parquet can carry. Any other is read as text.
PLAIN_TYPES = "BOOL SMALL_INT INT BIG_INT NUMERIC FLOAT DOUBLE DATE TIMESTAMP TIMESTAMP_TZ"


def read(source: Source, wanted: Wanted, hints: Hints) -> Sheet:
    require("tableauhyperapi", "reading an extract")
    import pyarrow.parquet as pq
    from tableauhyperapi import CreateMode, escape_string_literal

    with TemporaryDirectory() as folder:
        # Hyper locks a file and may change it, and Tableau may have it open, so it gets a copy.
        copy, rows = Path(folder, "input.hyper"), Path(folder, "rows.parquet")
        _copy_extract(source, copy)
        with _connected(copy, CreateMode.NONE, f"read {source.name}") as hyper:
            table = _chosen_table(hyper.catalog, hints.table)
            columns = hyper.catalog.get_table_definition(table).columns
            names = column_names((column.name.unescaped for column in columns), wanted)
            read = to_read(names, wanted)
            wanted.count(hyper.execute_scalar_query(f"SELECT COUNT(*) FROM {table}"), len(read))
            chosen = ", ".join(
                f"{column.name}{'' if column.type.tag.name in PLAIN_TYPES.split() else '::TEXT'}"
                for name, column in zip(names, columns, strict=True)
                if name in read
            )
            hyper.execute_command(
                f"COPY (SELECT {chosen} FROM {table}) TO {escape_string_literal(str(rows))} "
                "WITH (FORMAT => 'parquet')"
            )
        with rows.open("rb") as file:
            found = pq.ParquetFile(file).read()
    return from_table(found.rename_columns(read), names, wanted, hints)


def _copy_extract(source: Source, copy: Path) -> None:
    with source.open() as file, copy.open("wb") as written:
        if source.suffix == ".hyper":
            shutil.copyfileobj(file, written)
            return
        package = zipfile.ZipFile(file)
        extracts = [part for part in package.filelist if part.filename.lower().endswith(".hyper")]
        if len(extracts) != 1:
            raise InputError(
                f"{source.name} holds {len(extracts) or 'no'} extracts, and must hold one. In "
                "Tableau, give the data source an extract and save it alone, as .tdsx or .hyper."
            )
        source.refuse_too_large(extracts[0].file_size)
        shutil.copyfileobj(package.open(extracts[0]), written)


def _chosen_table(catalog: Any, asked: str | None) -> Any:
    tables = {
        f"{schema.name.unescaped}.{table.name.unescaped}": table
        for schema in catalog.get_schema_names()
        for table in catalog.get_table_names(schema)
    }
    if asked:
        named = [key for key, table in tables.items() if word(table.name.unescaped) == word(asked)]
        return tables[named[0] if len(named) == 1 else match_name("table called", asked, tables)]
    if not tables:
        raise InputError("the extract has no table.")
    if len(tables) > 1:
        choices = listed(map(repr, tables), "or")
        raise InputError(
            f"the extract has several tables. Choose {choices} with --table (or, for the file to "
            "score, --score-table)."
        )
    return next(iter(tables.values()))


def write(table: pa.Table, path: Path) -> None:
    """Creates or replaces the file, with the one table Extract.Extract."""
    require("tableauhyperapi", "writing an extract")
    from tableauhyperapi import CreateMode, escape_name, escape_string_literal

    stored = [_stored_as(field.type) for field in table.schema]
    columns = [
        f"{escape_name(name)} {sql}"
        for name, (_, sql) in zip(table.column_names, stored, strict=True)
    ]
    # Parquet's names are only for matching, so the user's need not suit it.
    plain = pa.table(
        {f"c{at}": table[at].cast(arrow, safe=False) for at, (arrow, _) in enumerate(stored)}
    )
    with (
        TemporaryDirectory() as folder,
        _connected(path, CreateMode.CREATE_AND_REPLACE, "write the extract") as hyper,
    ):
        rows = Path(folder, "rows.parquet")
        parquet.write(plain, rows)
        hyper.execute_command('CREATE SCHEMA "Extract"')
        hyper.execute_command(f'CREATE TABLE "Extract"."Extract" ({", ".join(columns)})')
        hyper.execute_command(
            'INSERT INTO "Extract"."Extract" SELECT * FROM '
            f"external({escape_string_literal(str(rows))}, FORMAT => 'parquet')"
        )


def _stored_as(arrow: pa.DataType) -> tuple[pa.DataType, str]:
    """Only types that every version of Tableau reads."""
    if pa.types.is_boolean(arrow):
        return arrow, "BOOLEAN"
    if pa.types.is_integer(arrow):
        return pa.int64(), "BIGINT"
    if pa.types.is_decimal(arrow) and arrow.precision <= MOST_DIGITS:
        return arrow, f"NUMERIC({arrow.precision}, {arrow.scale})"
    if pa.types.is_floating(arrow) or pa.types.is_decimal(arrow):
        return pa.float64(), "DOUBLE PRECISION"
    if pa.types.is_date(arrow):
        return pa.date32(), "DATE"
    if pa.types.is_timestamp(arrow):
        return pa.timestamp("us"), "TIMESTAMP"
    return pa.string(), "TEXT"


@contextmanager
def _connected(path: Path, mode: Any, task: str) -> Iterator[Any]:
    from tableauhyperapi import Connection, HyperException, HyperProcess, Telemetry

    # Hyper would otherwise leave a log in the working folder.
    settings = {"log_config": "", "default_database_version": "2"}
    try:
        with (
            HyperProcess(Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU, parameters=settings) as hyper,
            Connection(hyper.endpoint, path.resolve(), mode) as connection,
        ):
            yield connection
    except HyperException as error:
        # What follows is the path of our temporary copy.
        reason = error.main_message.partition(": DatabaseId")[0]
        raise InputError(f"Tableau's Hyper cannot {task}: {reason}") from None

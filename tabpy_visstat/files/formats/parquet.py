"""Parquet files. Their library is slow to load, so only they load it."""

from pathlib import Path

import pyarrow as pa

from tabpy_visstat.files.grid import column_names, from_table, to_read
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.sheet import Sheet
from tabpy_visstat.files.source import Source, Wanted


def read(source: Source, wanted: Wanted, hints: Hints) -> Sheet:
    import pyarrow.parquet as pq

    with source.open() as opened:
        # Spark's timestamps would otherwise be nanoseconds, in which 9999-12-31 overflows.
        file = pq.ParquetFile(opened, coerce_int96_timestamp_unit="us")
        about, stored = file.metadata, file.schema_arrow.names
        names = dict(zip(column_names(stored, wanted), stored, strict=True))
        chosen = to_read([*names], wanted)
        wanted.count(about.num_rows, len(chosen))
        groups = map(about.row_group, range(about.num_row_groups))
        source.refuse_too_large(sum(group.total_byte_size for group in groups))
        table = file.read(None if wanted.every_column else [names[name] for name in chosen])
    return from_table(table.rename_columns(chosen), [*names], wanted, hints)


def write(table: pa.Table, path: Path) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, path)

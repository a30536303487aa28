"""Where rows come from, and which of their columns a call needs."""

import io
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.limits import MOST_COLUMNS, MOST_FILE_CELLS, MOST_MARKS
from tabpy_visstat.calls.options import word
from tabpy_visstat.files.texts import tidy

STANDARD_STREAM = "-"
MOST_BYTES = 2_000_000_000

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """A file. With `data`, as for an upload, `name` only tells the format and is never opened."""

    name: str
    data: bytes | None = None
    most_bytes: int = MOST_BYTES
    """The limit on its size once it is unpacked."""

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def open(self) -> BinaryIO:
        if self.data is not None:
            return io.BytesIO(self.data)
        return sys.stdin.buffer if self.name == STANDARD_STREAM else Path(self.name).open("rb")

    def refuse_too_large(self, unpacked_bytes: int) -> None:
        if unpacked_bytes > self.most_bytes:
            raise InputError(
                f"{self.name} holds more than the limit of {self.most_bytes // 10**6:,} MB. "
                "Export fewer columns or rows."
            )


@dataclass(frozen=True)
class Query:
    sql: str


@dataclass(frozen=True)
class Wanted:
    """`words` may name columns. They show which row is the header, and what must be read."""

    words: Collection[str] = ()
    every_column: bool = True
    progress: Progress = lambda step: None

    @cached_property
    def _plain_words(self) -> set[str]:
        return {word(tidy(text)) for text in self.words}

    def names(self, column: str) -> bool:
        return word(column) in self._plain_words

    def keeps(self, column: str) -> bool:
        return self.every_column or self.names(column)

    def count(self, rows: int, columns: int) -> None:
        """A reader calls this as it goes, so that too large an input is refused early."""
        if rows > MOST_MARKS or columns > MOST_COLUMNS or rows * columns > MOST_FILE_CELLS:
            raise InputError(
                f"the input is past the limit of {MOST_MARKS:,} rows, {MOST_COLUMNS:,} columns or "
                f"{MOST_FILE_CELLS:,} cells. Read fewer, or total the rows first and pass count."
            )
        self.progress(f"Reading row {rows:,}")

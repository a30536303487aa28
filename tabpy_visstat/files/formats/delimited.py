"""Text with a delimiter between its cells: CSV, TSV and Tableau's crosstabs, gzipped or not."""

import codecs
import csv
import gzip
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from tabpy_visstat.calls.errors import InputError, quoted
from tabpy_visstat.files import grid
from tabpy_visstat.files.grid import Block, Header
from tabpy_visstat.files.hints import Hints
from tabpy_visstat.files.sheet import Sheet, Types
from tabpy_visstat.files.source import Source, Wanted
from tabpy_visstat.files.texts import blank
from tabpy_visstat.files.threads import in_threads
from tabpy_visstat.stats.core.arrays import Bools, Ints

DELIMITERS = ",;\t|"
HEADER_WITHIN_CHARACTERS = 200_000
CHARACTERS_AT_ONCE = 4_000_000
MOST_CELLS_AT_ONCE = 20 * CHARACTERS_AT_ONCE
_DECLARED_DELIMITER = re.compile(r'"?sep=([!#-/:-@|\t])"?\W*?\n', re.IGNORECASE)


class Piece(NamedTuple):
    """Whole lines in UTF-8, ending in LF or CR LF."""

    data: bytes
    line: int
    """The number of the first."""
    size: int
    """How many there are."""


def read(source: Source, wanted: Wanted, hints: Hints) -> Sheet:
    with source.open() as file:
        unpacked = gzip.GzipFile(fileobj=file) if source.suffix == ".gz" else file
        pieces = _pieces(source, unpacked, hints)
        first = next(pieces, Piece(b"", 1, 0))
        header, end = _header(_text(first.data[:HEADER_WITHIN_CHARACTERS]).read(), wanted)
        if below := b"".join(first.data.split(b"\n", end)[end:]):
            pieces = chain([Piece(below, end + 1, first.size - end)], pieces)
        blocks = _blocks(pieces, header, wanted)
        return grid.from_blocks(header, blocks, Types.NOTHING, wanted, hints)


def _text(data: bytes) -> io.StringIO:
    return io.StringIO(data.decode(errors="ignore"), newline=None)


def _pieces(source: Source, file: Any, hints: Hints) -> Iterator[Piece]:
    line, size = 1, 0
    try:
        for data in _as_utf8(io.BufferedReader(file), hints.encoding, source.most_bytes):
            data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")
            if b"\r" in data and _has_lone_return(data):
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if not data.isascii():
                data.decode()  # To refuse what is not UTF-8.
            if b"\0" in data:
                raise InputError(
                    f"{source.name} is not a text file. Save it as CSV, or name its --encoding."
                )
            source.refuse_too_large(size := size + len(data))
            if data:
                count = int(np.count_nonzero(_is(data, "\n"))) + (not data.endswith(b"\n"))
                yield Piece(data, line, count)
                line += count
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError) and error.encoding == "utf-8":
            line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"line {line} of {source.name} is not {hints.encoding or 'UTF-8'} text. Name the "
            "file's encoding, as in --encoding cp1252 for Excel's plain CSV on Western Windows, "
            "or save it as CSV UTF-8."
        ) from None


def _as_utf8(file: io.BufferedReader, encoding: str | None, longest: int) -> Iterator[bytes]:
    """Some whole lines at a time. What is not in the encoding stays invalid."""
    start = file.peek(4)
    encoding = encoding or json.detect_encoding(start)
    lines_end_in_lf = b"\n" in start and not _has_lone_return(start.rstrip(b"\r"))
    if encoding in ("utf-8", "utf-8-sig") and lines_end_in_lf:
        while data := file.read(CHARACTERS_AT_ONCE) + file.readline(longest):
            yield data
        return
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError:
        raise InputError(f"there is no encoding {quoted(encoding)}. Try cp1252.") from None
    while lines := text.read(CHARACTERS_AT_ONCE) + text.readline(longest):
        yield lines.encode(errors="surrogatepass")


def _is(data: bytes, letter: str) -> Bools:
    return np.frombuffer(data, np.uint8) == ord(letter)


def _has_lone_return(data: bytes) -> bool:
    return data.endswith(b"\r") or bool((_is(data, "\r")[:-1] > _is(data, "\n")[1:]).any())


def _header(start: str, wanted: Wanted) -> tuple[Header, int]:
    """The header, and its last line."""
    declared = _DECLARED_DELIMITER.match(start)
    rows = (
        row
        for delimiter in (declared[1] if declared else DELIMITERS)
        for row in islice(_first_rows(start, delimiter), bool(declared), grid.HEADER_WITHIN_ROWS)
    )
    header = grid.find_header(rows, wanted)
    last_line = header.line + "".join(header.cells).count("\n")
    # In a single column, a comma is part of a number.
    return header._replace(delimiter="\t") if len(header.cells) == 1 else header, last_line


def _first_rows(start: str, delimiter: str) -> Iterator[Header]:
    reader, line = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True), 1
    with suppress(csv.Error):
        for row in reader:
            yield Header(line, row, delimiter)
            line = reader.line_num + 1


def _blocks(pieces: Iterator[Piece], header: Header, wanted: Wanted) -> Iterator[Block]:
    ragged, needed = _RaggedRows(header), grid.needed(header, wanted)

    def parse(at: int, piece: Piece) -> tuple[Piece, Block | None]:
        return piece, _even_rows(piece, header, needed if at else header.names)

    parsed = in_threads(lambda numbered: parse(*numbered), enumerate(pieces))
    for piece, block in parsed:
        yield ragged.note(block) if block else ragged.read(piece, (later for later, _ in parsed))


def _even_rows(piece: Piece, header: Header, names: Sequence[str]) -> Block | None:
    """Arrow is quick, but takes no short rows, open quotes or spaces before a quote."""
    if piece.size * len(header.cells) > MOST_CELLS_AT_ONCE:
        raise InputError(
            f"the header has {len(header.cells):,} cells, and the lines from {piece.line} on have "
            "far fewer. Remove the empty lines or columns."
        )
    data = piece.data
    quote = '"' if b'"' in data else False  # Arrow is quicker if it need not look for quotes.
    if quote and _has_open_or_padded_quotes(data, header.delimiter):
        return None
    try:
        table = read_csv(
            pa.BufferReader(data),
            ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=header.names),
            ParseOptions(delimiter=header.delimiter, quote_char=quote, ignore_empty_lines=False),
            ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    lines: Any = np.arange(piece.line, piece.line + piece.size, dtype=np.int32)
    if table.num_rows != piece.size:
        lines = lines[_row_starts(data, header.delimiter)[: piece.size]]
        if table.num_rows != lines.size:
            return None
        if b"\r" in data:
            table = pa.table({n: pc.replace_substring(table[n], "\r\n", "\n") for n in names})
    kinds = grid.kinds_of_row(table, header)
    # Any of the other cells may show that a row is not empty.
    if kinds.any() and len(names) < len(header.names):
        return _even_rows(piece, header, header.names)
    return Block(table, lines, kinds)


def _has_open_or_padded_quotes(data: bytes, delimiter: str) -> bool:
    # A stray quote, as in 5" pipe, would make up an even count with an open one.
    last_line = delimiter.encode() + data[data.rfind(b"\n", 0, -1) + 1 :]
    if re.search(rf'{re.escape(delimiter)}"(?:[^"]|"")++$'.encode(), last_line):
        return True
    quotes = _is(data, '"')
    spaces = np.flatnonzero(_is(data, " ")[:-1] & quotes[1:])
    return bool(np.count_nonzero(quotes) % 2 or _at_edge(data, spaces - 1, f" {delimiter}").any())


def _row_starts(data: bytes, delimiter: str) -> Bools:
    """Which lines start a row. None do if a quote is in mid-cell, where Arrow may join rows."""
    quotes = np.flatnonzero(_is(data, '"'))
    beside = np.append(quotes[::2] - 1, quotes[1::2] + 1)
    starts = np.append(True, np.searchsorted(quotes, np.flatnonzero(_is(data, "\n"))) % 2 == 0)
    return starts & _at_edge(data, beside, f'"{delimiter}').all()


def _at_edge(data: bytes, places: Ints, letters: str) -> Bools:
    """Whether each place has one of the letters, or is just outside a line."""
    found = np.frombuffer(data, np.uint8).take(places, mode="clip")
    return np.isin(found, [*f"\r\n{letters}".encode()]) | (places < 0) | (places == len(data))


def _has_text(*cells: str) -> bool:
    return bool("".join(cells).replace("\0", " ").strip())


class _RaggedRows:
    """Rows that are short, long or on several lines."""

    def __init__(self, header: Header) -> None:
        self._header, self._width = header, len(header.cells)
        # Extra empty cells are harmless, unless a stray delimiter may have pushed an empty one out.
        self._maybe_shifted: tuple[int, int] | None = None
        self._may_end_empty = False
        self._rows = self._short_rows = 0

    def note(self, block: Block) -> Block:
        """Even rows, too, bear on how the ragged ones are read."""
        self._rows += block.lines.size
        ends_empty = blank(block.table[self._header.names[-1]]) & (block.kinds != grid.Kind.EMPTY)
        self._may_end_empty |= bool(ends_empty.any())
        self._refuse_shifted_row()
        return block

    def read(self, piece: Piece, later: Iterator[Piece]) -> Block:
        """A quoted cell may run on into the `later` pieces."""
        delimiter, rows, starts, last = self._header.delimiter, [], [piece.line], piece
        # The csv module drops a cell's first spaces, and Arrow does not. Only those before a quote
        # should go, so NUL stands in for the others.
        first_space = re.compile(rf' (?<![^\n{re.escape(delimiter)}] )(?! *")'.encode())

        def lines() -> Iterator[str]:
            nonlocal last
            for last in chain([piece], later):
                yield from _text(first_space.sub(b"\0", last.data))

        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                rows.append(self._fitted(row, starts[-1]))
                if piece.line + reader.line_num == last.line + last.size:
                    break
                starts.append(piece.line + reader.line_num)
        except csv.Error:
            raise InputError(
                f"a double quote on line {starts[-1]} is not closed at the end of its cell. Remove "
                "it, or put the cell in quotes and type each quote inside it twice."
            ) from None
        self._rows += len(rows)
        only_last_is_short = self._short_rows == 1 and 1 < len(row) < self._width
        if only_last_is_short and self._rows > 1 and not last.data.endswith(b"\n"):
            raise InputError(
                f"the file stops in the middle of line {starts[-1]}, so it may have been cut "
                "short. Export it again, or complete that line."
            )
        self._refuse_shifted_row()
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        columns = [pc.replace_substring(column, "\0", " ") for column in columns]
        return grid.block_of(columns, np.array(starts, np.int32), self._header)

    def _fitted(self, row: list[str], line: int) -> list[str]:
        width = self._width
        if len(row) <= width:
            self._may_end_empty |= len(row) == width and not _has_text(row[-1]) and _has_text(*row)
            self._short_rows += 1 < len(row) < width
            return row + [""] * (width - len(row))
        if _has_text(*row[width:]):
            self._refuse_long_row(line, len(row))
        if _has_text(row[width - 1]):
            self._maybe_shifted = self._maybe_shifted or (line, len(row))
        return row[:width]

    def _refuse_shifted_row(self) -> None:
        if self._maybe_shifted and self._may_end_empty:
            self._refuse_long_row(*self._maybe_shifted)

    def _refuse_long_row(self, line: int, cells: int) -> None:
        raise InputError(
            f"line {line} has {cells} cells, but the header on line {self._header.line} has "
            f"{self._width}. Put double quotes around a value that holds "
            f"{self._header.delimiter!r}."
        )

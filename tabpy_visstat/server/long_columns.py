"""Parse a request without making a Python object for every value of its long columns.

Tableau sends a parameter once for each mark, and a formula's counts and checks are usually the
same on every mark too: such a column is read once. A field of numbers goes into an array a piece
at a time, since a list of them all would take five times the memory.
"""

import re
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import orjson

from tabpy_visstat.calls.values.numbers import numbers

FEWEST_REPEATS = 1000
PIECE_BYTES = 128 << 10
FIRST_ITEM = re.compile(rb'\[("[^"\\]{0,200}+"|[-+.\w]{1,40}+)(, ?)')
# No request can hold this by chance or design.
PLACEHOLDER = secrets.token_hex(16)
# The request, its data, a field. Deeper are a table's columns, which go back as they came.
FIELD_DEPTH = 2
LARGEST_EXACT = 2**53


class _Column(NamedTuple):
    """The list at `body[start:end]`. It is `item` so many `times`, or else numbers."""

    start: int
    end: int
    item: bytes = b""
    times: int = 0


def loads(body: bytes | bytearray) -> Any:
    """What orjson.loads gives, but a long field of numbers may be an array, with NaN for null."""
    columns = {f"{PLACEHOLDER}{at}": column for at, column in enumerate(_columns(body))}
    if not columns:
        return orjson.loads(body)
    view, position = memoryview(body), 0
    pieces: list[bytes | memoryview] = []
    for name, column in columns.items():
        pieces += [view[position : column.start], orjson.dumps(name)]
        position = column.end
    try:
        request = orjson.loads(b"".join([*pieces, view[position:]]))
        _fill(request, body, columns)
    except (ValueError, RecursionError):
        return orjson.loads(body)
    # A list that is left over was not a named column: it may have been part of a text.
    return orjson.loads(body) if columns else request


def _fill(
    value: object, body: bytes | bytearray, columns: dict[str, _Column], depth: int = 1
) -> None:
    if not isinstance(value, dict):
        return
    for name, inner in value.items():
        if isinstance(inner, str) and (column := columns.pop(inner, None)):
            value[name] = _values(body, column, is_field=depth == FIELD_DEPTH)
        else:
            _fill(inner, body, columns, depth + 1)


def _values(body: bytes | bytearray, column: _Column, is_field: bool) -> list[Any] | np.ndarray:
    start, end, text, times = column
    may_be_array = is_field and end - start > PIECE_BYTES
    if times:
        item = orjson.loads(text)
        if may_be_array and type(item) in (int, float) and abs(item) < LARGEST_EXACT:
            return np.broadcast_to(item, times)
        return [item] * times
    array = _array(body, start, end) if may_be_array else None
    return orjson.loads(memoryview(body)[start:end]) if array is None else array


@np.errstate(over="ignore")
def _array(body: bytes | bytearray, start: int, end: int) -> np.ndarray | None:
    """None for numbers that a list holds better."""
    are_whole = not _holds_any(body, b".", start, end)
    if are_whole and _holds_any(body, b"neE", start, end):
        return None
    view, pieces = memoryview(body), []
    while start < end - 1:
        comma = body.find(b",", start + PIECE_BYTES, end)
        stop = end - 1 if comma < 0 else comma
        pieces.append(numbers("", orjson.loads(b"".join([b"[", view[start + 1 : stop], b"]"]))))
        start = stop
    largest = max(np.fmax.reduce(np.abs(piece), initial=0) for piece in pieces)
    # A piece is empty after a comma too many.
    if largest >= LARGEST_EXACT or not all(map(len, pieces)):
        return None
    dtype = np.min_scalar_type(-1 - int(largest)) if are_whole else np.dtype(float)
    return np.concatenate(pieces, dtype=dtype, casting="unsafe")


def _holds_any(body: bytes | bytearray, characters: bytes, start: int, end: int) -> bool:
    return any(body.find(character, start, end) >= 0 for character in characters)


def _columns(body: bytes | bytearray) -> Iterator[_Column]:
    view, start = memoryview(body), body.find(b"[")
    while start >= 0 and (end := body.find(b"]", start)) >= 0:
        if found := FIRST_ITEM.match(body, start, end):
            step = found.end() - start - 1
            times, rest = divmod(end - start - 1 + len(found[2]), step)
            # Text that equals itself moved on by one item is that item repeated.
            is_long = times >= FEWEST_REPEATS and not rest
            if is_long and body.startswith(view[start + 1 : end - step], start + 1 + step):
                yield _Column(start, end + 1, found[1], times)
            elif end - start > PIECE_BYTES and not _holds_any(body, b'"tf[{', start + 1, end):
                yield _Column(start, end + 1)
        start = body.find(b"[", end)

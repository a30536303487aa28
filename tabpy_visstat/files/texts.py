"""Arrow columns as text, and columns from loose Python values."""

import datetime
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabpy_visstat.files.threads import in_threads
from tabpy_visstat.stats.core.arrays import Bools

Column: TypeAlias = pa.Array | pa.ChunkedArray

SAMPLE_ROWS = 200
MOMENT = pa.timestamp("us")
# A float, and so Excel, holds every whole number of up to 15 digits.
LARGEST_WHOLE = 10**15
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))


def tidy(text: str) -> str:
    """One spelling for texts that look the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return " ".join(text.split())


def is_text(column: Column) -> bool:
    return column.type == pa.string()


def is_number(column: Column) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def mask(flags: Column) -> Bools:
    return pc.fill_null(flags, False).to_numpy(zero_copy_only=False)


def blank(column: Column) -> Bools:
    if not is_text(column):
        return mask(pc.is_null(column))
    # No cell is blank if each starts with a visible ASCII letter. Other bytes are negative as int8.
    if not column.null_count and (_outer_bytes(column).view(np.int8) > ord(" ")).all():
        return np.zeros(len(column), bool)
    return ~mask(pc.and_not(pc.not_equal(column, ""), pc.utf8_is_space(column)))


def _bytes(texts: Column) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each chunk's bytes, and the offsets that part its cells. It spares a look at each cell."""
    for chunk in getattr(texts, "chunks", [texts]):
        if len(chunk):
            _, offsets, data = chunk.buffers()
            cuts = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
            yield np.frombuffer(data or b"\0", np.uint8), cuts


def may_hold(texts: Column, letters: str) -> bool:
    """False if no cell has any of these ASCII letters."""
    joined = (data[cuts[0] : cuts[-1]].tobytes() for data, cuts in _bytes(texts))
    return any(letter in text for text in joined for letter in letters.encode())


def _outer_bytes(texts: Column, last: bool = False) -> np.ndarray:
    """Each cell's first or last byte, or 0 if it is empty."""
    found = [
        data.take(cuts[1:] - 1 if last else cuts[:-1], mode="clip") * (cuts[1:] > cuts[:-1])
        for data, cuts in _bytes(texts)
    ]
    return np.concatenate([np.empty(0, np.uint8), *found])


def starts_with_one_of(texts: Column, letters: str) -> Bools:
    return np.isin(np.arange(256), [*letters.encode()]).take(_outer_bytes(texts))


def ends_in_digit(texts: Column) -> Bools:
    last = _outer_bytes(texts, last=True)
    return (last >= ord("0")) & (last <= ord("9"))


def mostly_repeats(column: Column) -> bool:
    """Whether it pays to work on the distinct values, to judge by the first rows."""
    return 2 * len(pc.unique(column[:SAMPLE_ROWS])) < min(len(column), SAMPLE_ROWS)


def dictionary_encoded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """The distinct values are in the order in which they first occur, and null is one of them."""
    if is_text(column) and len(column) and not column.null_count:
        # Most flags are one letter, and bytes are far quicker to tell apart than texts.
        with suppress(pa.ArrowInvalid):
            letters = (
                column.cast(pa.binary(1)).combine_chunks().view(pa.uint8()).dictionary_encode()
            )
            texts = letters.dictionary.view(pa.binary(1)).cast(pa.string())
            return pa.DictionaryArray.from_arrays(letters.indices, texts, safe=False)
        if mostly_repeats(column):
            parts = in_threads(pc.dictionary_encode, column.chunks)
            return pa.chunked_array([*parts]).combine_chunks()
    return pc.dictionary_encode(column, null_encoding="encode").combine_chunks()


def as_text(column: Column) -> Column:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    return column.cast(pa.string())


def days_if_whole(moments: Column) -> Column:
    """Dates, unless some have a time of day."""
    days = moments.cast(pa.date32())
    return moments if mask(pc.not_equal(days.cast(moments.type), moments)).any() else days


def whole_if_possible(numbers: Column) -> Column:
    whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), LARGEST_WHOLE))
    return numbers.cast(pa.int64()) if pc.all(whole).as_py() else numbers


def plain(column: Column) -> Column:
    """As text, numbers, true/false, dates or moments in UTC: the types that every format has."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return plain(column.cast(kind.value_type))
    if pa.types.is_timestamp(kind):
        return column.cast(MOMENT, safe=False)
    if pa.types.is_date(kind):
        return column.cast(pa.date32())
    if kind == pa.uint64() or (pa.types.is_decimal(kind) and kind.scale == 0):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    elif is_number(column) or pa.types.is_boolean(kind):
        return column
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column.cast(pa.string())
    pa.nulls(0).to_pandas()  # Arrow needs pandas for nanoseconds, and `visstat run` hid it.
    return _texts(column.to_pylist())


def column_of(values: Sequence[Any]) -> Column:
    """The type that all the values share, or else text."""
    types = {*map(type, values)} - {type(None)}
    if types == {datetime.date, datetime.datetime}:
        return _texts(values).cast(MOMENT)
    if types in ({str}, {bool}, {datetime.date}, {datetime.datetime}, {Decimal}) or (
        types and types <= {int, float}
    ):
        with suppress(pa.ArrowInvalid, OverflowError, TypeError):
            return plain(pa.array(values))
    return _texts(values)


def _texts(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else cell_text(value) for value in values], pa.string())


def cell_text(value: object) -> str:
    """A number is written so that its point cannot be taken for a thousands separator."""
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text

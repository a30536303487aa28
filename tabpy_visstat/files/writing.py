"""Results as CSV that a spreadsheet opens safely, in files that are never half written."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson

from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.files.numerals import is_numeral

ROWS_AT_ONCE = 20_000
# A cell, after a NUL, that starts as a formula does and is not a plain negative number.
_FORMULA = re.compile(r"\0(?!-\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?(?:\0|\Z))\s*[-=+@][^\0]")


def refuse_unwritable(target: Path, source: Path | None) -> None:
    """Said before the work starts."""
    with _explaining(target):
        if source and _same_file(target, source):
            raise InputError(f"{target} is also the input. Choose another name.")
        if target.is_dir():
            raise InputError(f"{target} is a folder. Add a file name.")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {target}: there is no folder {target.parent}.")


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


@contextmanager
def _explaining(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        in_use = " If it is open in Excel, close it." * isinstance(error, PermissionError)
        raise InputError(f"cannot write {target}: {error.strerror}.{in_use}") from None


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `target` once it is whole."""
    with _explaining(target):
        if target.exists() and not target.is_file():
            with suppress(BrokenPipeError), target.open("wb") as device:
                yield device
            return
        real = target.resolve()
        draft = real.with_name(f".visstat-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                if real.exists():
                    shutil.copymode(real, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


def csv_blocks(columns: Mapping[str, np.ndarray], delimiter: str, mark: str) -> Iterator[bytes]:
    """The header, then `ROWS_AT_ONCE` rows at a time. `mark` is the decimal mark."""
    yield _lines([[cell] for cell in _texts([*columns], delimiter, mark)], delimiter)
    size = len(next(iter(columns.values())))
    for start in range(0, size, ROWS_AT_ONCE):
        block = (values[start : start + ROWS_AT_ONCE] for values in columns.values())
        yield _lines([_cells(values, delimiter, mark) for values in block], delimiter)


def _lines(columns: list[list[str]], delimiter: str) -> bytes:
    return "\n".join([*map(delimiter.join, zip(*columns, strict=True)), ""]).encode()


def _cells(values: np.ndarray, delimiter: str, mark: str) -> list[str]:
    if values.dtype.kind not in "fiub":
        return _texts(values.tolist(), delimiter, mark)
    # orjson gives the shortest digits that read back exactly, many times faster than repr.
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    text = text[1:-1].replace("null", "").upper()
    if mark == ".":
        return text.split(",")
    return text.replace(",", ";").replace(".", mark).split(";")


def _texts(values: list[Any], delimiter: str, mark: str) -> list[str]:
    special = f'"\n\t;{delimiter}'
    with suppress(TypeError):
        # Most columns are texts that need nothing, which one look at all of them shows.
        joined = "\0".join(["", *values])
        if not (any(letter in joined for letter in special) or _FORMULA.search(joined)):
            return values
    cells = {}
    for value in set(values):
        text = value if isinstance(value, str) else _other(value, mark)
        if _FORMULA.match(f"\0{text}") and not is_numeral(text.strip()):
            text = f"'{text}"
        if any(letter in text for letter in special):
            text = '"' + text.replace('"', '""') + '"'
        cells[value] = text
    return [*map(cells.__getitem__, values)]


def _other(value: object, mark: str) -> str:
    return "" if value is None else str(value).upper().replace(".", mark)

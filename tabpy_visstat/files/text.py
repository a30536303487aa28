"""A file's text."""

import json
import sys
from pathlib import Path

from tabpy_visstat.calls.errors import InputError, quoted

STANDARD_STREAM = "-"
MOST_BYTES = 500_000_000
WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".twb", ".twbx", ".hyper")


def read_text(name: str, encoding: str | None) -> str:
    """Every line ends in a line feed, but for the last."""
    data = _read_bytes(name)
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except LookupError:
        raise InputError(f"there is no encoding {quoted(encoding)}. Try cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"line {line} of {name} is not {encoding or 'UTF-8'} text. Name the file's encoding, "
            "as in --encoding cp1252 for Excel's plain CSV on Western Windows, or save it as "
            "CSV UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{name} is not a text file. Save it as CSV, or name its --encoding.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\n\x1a")


def _read_bytes(name: str) -> bytes:
    if Path(name).suffix.lower() in WORKBOOKS:
        raise InputError(f"{name} is not a text file. Save or export its data as CSV.")
    try:
        with sys.stdin.buffer if name == STANDARD_STREAM else Path(name).open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise InputError(
            f"{name} is past the limit of {MOST_BYTES // 10**6} MB. Export fewer columns or rows."
        )
    return data

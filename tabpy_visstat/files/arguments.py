"""The words of a `visstat run` command, as the arguments of a call."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from tabpy_visstat.calls.declaration import Function
from tabpy_visstat.calls.errors import InputError, quoted
from tabpy_visstat.calls.options import Option
from tabpy_visstat.calls.typed import FIELD, field_name, unquoted
from tabpy_visstat.files.grid import tidy
from tabpy_visstat.tableau.arguments import for_table
from tabpy_visstat.tableau.formula import typed_arguments


def file_and_arguments(
    function: Function, words: Sequence[str]
) -> tuple[str | None, dict[str, str]]:
    first = words[0] if words else ""
    is_file = bool(first) and ("=" not in first or _exists(first))
    if is_file and not function.columns:
        raise InputError(
            f"{function.name} makes its own data, so it takes no file such as {quoted(first)}. "
            "To write one, use -o."
        )
    if function.columns and not is_file:
        usual = for_table(function, function.formula)
        example = (f'"{name}={value}"' for name, value in usual.items())
        raise InputError(
            f"name the file first, as in: visstat run {function.name} data.csv {' '.join(example)}"
        )
    typed = typed_arguments(words[is_file:])
    if "table" in typed:
        raise InputError("leave out table: the file is the table. Choose the result with output.")
    return first if is_file else None, {name: unquoted(text) for name, text in typed.items()}


def _exists(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False


def column_words(function: Function, typed: Mapping[str, str]) -> set[str]:
    """The words that may name columns, with and without brackets."""
    words = {
        text
        for name, text in typed.items()
        if name != "output" and not isinstance(function.arguments.get(name), Option)
    }
    predictors = typed.get("predictors", "")
    words.update([predictors, *predictors.split(",")])
    return (words | {FIELD.sub(_inside, word) for word in words}) - {""}


def _inside(match: re.Match[str]) -> str:
    return field_name(match[0])


def without_brackets(typed: Mapping[str, str], columns: Collection[str]) -> dict[str, str]:
    """[Days] becomes Days, unless the brackets are part of a name, as in Width [mm]."""
    known = {name.lower() for name in columns}

    def name(match: re.Match[str]) -> str:
        is_column = tidy(_inside(match)).lower() in known or match[0] == match.string
        return _inside(match) if is_column else match[0]

    return {
        argument: tidy(text if text.lower() in known else FIELD.sub(name, text))
        for argument, text in typed.items()
    }

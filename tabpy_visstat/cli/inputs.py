"""The words and options by which a command takes a function, its input and its arguments."""

import argparse
import os
from typing import TYPE_CHECKING

from tabpy_visstat.calls.errors import Edge, InputError, quoted
from tabpy_visstat.files.hints import HINTS, Hints
from tabpy_visstat.functions import NAMES, declaration

if TYPE_CHECKING:
    from tabpy_visstat.calls.declaration import Function
    from tabpy_visstat.files.source import Query, Source


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("function", help=", ".join(NAMES))
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="INPUT NAME=VALUE",
        help="a .csv, .tsv, .txt, .gz, .xlsx, .parquet, .hyper, .twbx or .tdsx file, or - for "
        "standard input; then arguments such as time=Days output=curve",
    )
    parser.add_argument(
        "--query", metavar="SQL", help="in place of INPUT; reads from VISSTAT_DATABASE_URL"
    )
    add = parser.add_argument_group("if the file can be read in more than one way").add_argument
    for name, (doc, choices, many) in HINTS.items():
        if many:
            add(f"--{name}", action="append", default=[], metavar="TEXT", help=doc)
        else:
            add(f"--{name}", choices=choices or None, metavar=None if choices else "NAME", help=doc)


def read_input(
    options: argparse.Namespace, command: str = "run"
) -> tuple["Function", "Source | Query | None", dict[str, str], Hints]:
    """The arguments' names are checked, and nothing is opened yet."""
    from tabpy_visstat.calls import names
    from tabpy_visstat.files.source import Query, Source
    from tabpy_visstat.tableau.arguments import for_table
    from tabpy_visstat.tableau.formula import typed_arguments
    from tabpy_visstat.tableau.syntax import unquoted

    function, words = declaration(options.function), options.arguments
    first = words[0] if words else ""
    # Path would fail on a word that is too long for a file's name.
    has_file = bool(first) and ("=" not in first or os.path.isfile(first))  # noqa: PTH113
    source = Source(first) if has_file else Query(options.query) if options.query else None
    if has_file and options.query:
        raise InputError(f"--query takes the place of a file, so leave out {quoted(first)}.")
    if source and not function.columns:
        raise InputError(f"{function.name} makes its own data, so it takes no file or query.")
    if function.columns and not source:
        usual = for_table(function, function.formula)
        example = " ".join(f'"{name}={value}"' for name, value in usual.items())
        raise InputError(
            f"name the file first, as in: visstat {command} {function.name} data.csv {example}"
        )
    typed = {name: unquoted(text) for name, text in typed_arguments(words[has_file:]).items()}
    if "table" in typed:
        raise InputError("leave out table: the file is the table. Choose the result with output.")
    try:
        names.refuse_unknown(function, typed)
        names.checked_names(function, typed)
    except InputError as error:
        raise InputError(error.worded(Edge.FILE)) from None
    hints = Hints(**{name: value for name, value in vars(options).items() if name in Hints._fields})
    return function, source, typed, hints

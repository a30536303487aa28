"""The `visstat` command. Each subcommand imports what it needs, so that help appears at once."""

import argparse
import sys
from collections.abc import Sequence

from tabpy_visstat import InputError, __version__
from tabpy_visstat.functions import NAMES, declaration
from tabpy_visstat.tableau import FORMS


def main(words: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(words)
    try:
        return options.command(options)
    except InputError as error:
        print(f"visstat: {error}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="visstat", description="Statistics for Tableau.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    formula = commands.add_parser("formula", help="print text to paste into Tableau")
    formula.add_argument("function", help=", ".join(NAMES))
    formula.add_argument("arguments", nargs="*")
    formula.add_argument("--as", dest="form", choices=FORMS)
    formula.set_defaults(command=_formula)
    return parser


def _formula(options: argparse.Namespace) -> int:
    from tabpy_visstat.tableau.formula import formula, typed_arguments

    pasteable = formula(
        declaration(options.function), typed_arguments(options.arguments), options.form
    )
    print(pasteable.text, flush=True)
    print("", *pasteable.steps, sep="\n", file=sys.stderr)
    return 0

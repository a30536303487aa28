"""The `visstat` command. Each subcommand imports what it needs, so that help appears at once."""

import argparse
import io
import sys
from collections.abc import Sequence

from tabpy_visstat import InputError, __version__
from tabpy_visstat.cli import check, deploy, formula, run, serve, workbook
from tabpy_visstat.functions import NAMES
from tabpy_visstat.streams import discard, reader_has_gone

COMMANDS = (serve, formula, run, workbook, check, deploy)
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    options = _parse(words)
    # Redirected output would otherwise fail on names outside the Windows code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        options.command(options)
    except InputError as error:
        print(f"visstat: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        if not reader_has_gone(error):
            raise
        discard(sys.stdout)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options, extra = parser.parse_known_args(words)
    # argparse stops collecting name=value words at the first option among them.
    if extra and (not hasattr(options, "arguments") or any(w.startswith("-") for w in extra)):
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    if extra:
        options.arguments += extra
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="visstat",
        description="Statistics for Tableau, served by TabPy.",
        epilog=f"Functions: {', '.join(NAMES)}.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.add_parser(commands)
    return parser

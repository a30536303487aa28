"""`visstat check`."""

import argparse

from tabpy_visstat.cli.connection import add_connection, client
from tabpy_visstat.cli.parsing import Commands, add_command


def add_parser(commands: Commands) -> None:
    parser = add_command(
        commands, "check", _check, "call every function on a server and verify the answers"
    )
    add_connection(parser)


def _check(options: argparse.Namespace) -> None:
    from tabpy_visstat.client.check import check

    check(client(options))

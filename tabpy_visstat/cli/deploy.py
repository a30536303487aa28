"""`visstat deploy`."""

import argparse

from tabpy_visstat.cli.connection import add_connection, client
from tabpy_visstat.cli.parsing import Commands, add_command


def add_parser(commands: Commands) -> None:
    parser = add_command(
        commands, "deploy", _deploy, "deploy every function to a stock server that is running"
    )
    add_connection(parser)
    parser.add_argument("--remove", action="store_true", help="remove the functions instead")


def _deploy(options: argparse.Namespace) -> None:
    from tabpy_visstat.client.deploy import deploy, remove

    (remove if options.remove else deploy)(client(options))

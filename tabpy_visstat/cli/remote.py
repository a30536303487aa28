"""`visstat check` and `visstat deploy`, which call a server."""

import argparse
from pathlib import Path

from tabpy_visstat.cli.parsing import Commands, add_command

SUMMARIES = {
    "check": "call every function on a server and verify the answers",
    "deploy": "deploy every function to a stock server that is running",
}


def add_parser(commands: Commands) -> None:
    for name, action in (("check", _check), ("deploy", _deploy)):
        add = add_command(commands, name, action, SUMMARIES[name]).add_argument
        add("--url", default="http://localhost:9004", help="default: %(default)s")
        add("--username", help="the password comes from VISSTAT_PASSWORD or a prompt")
        add("--ca-bundle", type=Path, metavar="FILE", help="CA certificates to trust")
        if action is _deploy:
            add("--remove", action="store_true", help="remove the functions instead")


def _check(options: argparse.Namespace) -> None:
    from tabpy_visstat.client.check import check
    from tabpy_visstat.client.connection import Client

    check(Client(options.url, options.username, options.ca_bundle))


def _deploy(options: argparse.Namespace) -> None:
    from tabpy_visstat.client.connection import Client
    from tabpy_visstat.client.deploy import deploy, remove

    (remove if options.remove else deploy)(Client(options.url, options.username, options.ca_bundle))

"""The options of the commands that call a server."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tabpy_visstat.client.connection import Client


def add_connection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", default="http://localhost:9004", help="default: %(default)s")
    parser.add_argument("--username", help="the password comes from VISSTAT_PASSWORD or a prompt")
    parser.add_argument("--ca-bundle", type=Path, metavar="FILE", help="CA certificates to trust")


def client(options: argparse.Namespace) -> "Client":
    from tabpy_visstat.client.connection import Client

    return Client(options.url, options.username, options.ca_bundle)

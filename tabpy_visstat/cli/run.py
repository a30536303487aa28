"""`visstat run`."""

import argparse
import atexit
import gc
import os
import re
import sys
from pathlib import Path

from tabpy_visstat.cli.inputs import add_input_options
from tabpy_visstat.cli.parsing import Commands, add_command

OBJECTS_BETWEEN_COLLECTIONS = 200_000


def add_parser(commands: Commands) -> None:
    parser = add_command(
        commands, "run", _run, "apply a function to a file or a query, with no server"
    )
    add_input_options(parser)
    result = parser.add_argument_group("the result").add_argument
    result(
        "-o",
        "--out",
        metavar="FILE",
        help="a .csv, .tsv, .xlsx, .parquet or .hyper file; - is CSV on standard output",
    )
    result("--plot", type=Path, metavar="FILE", help="draw a .png, .svg or .pdf picture")
    result("--publish", metavar="PROJECT/NAME", help="replace this data source on TABLEAU_SERVER")
    result("--score", metavar="FILE", help="fit on the input, and return this file's rows, scored")
    result("--score-sheet", "--score-table", metavar="NAME", help="in the file to score")
    check = parser.add_argument_group("checks that stop a scheduled job").add_argument
    check("--unique", action="append", default=[], metavar="COLUMN", help="no value may repeat")
    check("--max-left-out", type=_share, metavar="PERCENT", help="of the rows, as 5%%")


def _share(text: str) -> float:
    # In a batch file and in a crontab the percent sign is special, so it may be left off.
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(%*)", text)
    if not match or float(match[1]) > 100 or (0 < float(match[1]) < 1 and not match[2]):
        raise argparse.ArgumentTypeError("must be a percentage, as 5% or 0.5%")
    return float(match[1]) / 100


def _run(options: argparse.Namespace) -> None:
    # Searching the libraries for garbage, as they load and at exit, takes a fifth of a second.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # NumPy's threads would wait for work by spinning, a tenth of a second on each core.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    _load_arrow_alone()
    from tabpy_visstat.cli.running import run

    run(options)


def _load_arrow_alone() -> None:
    """Arrow looks for pandas once, at its first array, and would load it for nothing.

    That takes as long as reading 200 MB. Arrow then acts as if there were none, until a call of
    `to_pandas` loads it.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, hiding := _HidingPandas())
    pa.array([])
    sys.meta_path.remove(hiding)


class _HidingPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)

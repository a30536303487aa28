"""The libraries that only some commands need, and the line that installs them."""

import sys
from importlib import util
from pathlib import Path

from tabpy_visstat.calls.errors import InputError

PROJECT = "tabpy-visstat"
EXTRAS = {"tableauhyperapi": "tableau", "tableauserverclient": "tableau", "sqlalchemy": "database"}
LIMITS = {"tableauhyperapi": " Tableau makes no Hyper library for Linux on ARM."}


def require(module: str, purpose: str) -> None:
    """Call before importing `module`. `purpose` starts the message: "reading a .hyper file"."""
    if util.find_spec(module) is None:
        extra = EXTRAS[module]
        raise InputError(
            f"{purpose} needs the extra '{extra}'.{LIMITS.get(module, '')} To install it, run:\n"
            f"  {_install_line(extra)}"
        )


def _install_line(extra: str) -> str:
    from importlib import metadata

    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    copies = metadata.distributions(name=PROJECT)
    installers = {(copy.read_text("INSTALLER") or "").strip() for copy in copies} - {""}
    # An environment made by uv has no pip.
    install = (
        f"uv pip install --python {python}" if "uv" in installers else f"{python} -m pip install"
    )
    # The project is not on PyPI: its bare name finds only a copy that is already installed.
    source = "" if installers else f" @ {Path(__file__).resolve().parent.parent.as_uri()}"
    return f'{install} "{PROJECT}[{extra}]{source}"'
